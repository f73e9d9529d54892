"""Pool the fits of an ensemble's members, or of a study's subjects."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from glvpinn.core.arrays import Floats
from glvpinn.core.fit import Fit, Trajectory
from glvpinn.core.parameters import Parameters
from glvpinn.core.seeds import derive_seed
from glvpinn.core.study import Study

log = logging.getLogger(__name__)


def pool_members(members: Sequence[Fit]) -> Fit:
    """Mean ± SD over the members that gave estimates."""
    usable = [member for member in members if member.usable]
    if len(members) == 1 or not usable:
        return replace(members[0], **_totals(members))
    estimate, sd = _mixture(
        [member.estimate.as_matrix() for member in usable],
        [None if member.sd is None else member.sd.as_matrix() for member in usable],
    )
    trajectories = tuple(
        Trajectory(paths[0].times, *_mixture([p.mean for p in paths], [p.sd for p in paths]))
        for paths in zip(*(member.trajectories for member in usable), strict=True)
    )
    return Fit(
        members[0].study,
        Parameters.from_matrix(estimate),
        sd=None if sd is None else Parameters.from_matrix(sd),
        trajectories=trajectories,
        **_outcome(members, "members"),
    )


def fit_each_subject(
    study: Study, fit_one: Callable[[Study, Any, int], Fit], settings: Any, seed: int
) -> Fit:
    """Fit subjects one by one, and average each parameter over the subjects in which it acts.

    A control subject says nothing about a drug, so its fit of that ε is only its starting value.
    """
    fits = []
    for subject in study.subjects:
        if len(study.subjects) > 1:
            log.info("Subject %s", subject.name)
        alone = study.with_subjects([subject])
        fits.append(fit_one(alone, settings, derive_seed(seed, subject.name)))
    usable = [fit for fit in fits if fit.usable]
    if len(fits) == 1 or not usable:
        return replace(fits[0], study=study)
    estimates = np.stack([fit.estimate.as_matrix() for fit in usable])
    weights = np.stack([fit.study.informed for fit in usable])
    mean = (estimates * weights).sum(axis=0) / np.maximum(weights.sum(axis=0), 1)
    complete = all(fit.trajectories for fit in fits)
    return Fit(
        study,
        Parameters.from_matrix(mean),
        trajectories=tuple(fit.trajectories[0] for fit in fits) if complete else (),
        **_outcome(fits, "subjects"),
    )


def _mixture(means: list[Floats], sds: list[Floats | None]) -> tuple[Floats, Floats | None]:
    """Mean and SD over members, with the spread that each has of its own, such as dropout's."""
    variances = [np.var(means, axis=0, ddof=1)] if len(means) > 1 else []
    if own := [sd**2 for sd in sds if sd is not None]:
        variances.append(np.mean(own, axis=0))
    return np.mean(means, axis=0), np.sqrt(np.sum(variances, axis=0)) if variances else None


def _totals(parts: Sequence[Fit]) -> dict[str, Any]:
    return {
        "seconds": sum(part.seconds for part in parts),
        "core_seconds": sum(part.core_seconds for part in parts),
    }


def _outcome(parts: Sequence[Fit], noun: str) -> dict[str, Any]:
    warnings = list(dict.fromkeys(warning for part in parts for warning in part.warnings))
    if lost := sum(not part.usable for part in parts):
        warnings.append(f"The fits of {lost} of {len(parts)} {noun} failed and are left out.")
    return {
        "status": "ok" if all(part.status == "ok" for part in parts) else "not_converged",
        "warnings": tuple(warnings),
        "diagnostics": {noun: [{"status": part.status, **part.diagnostics} for part in parts]},
        "false_sign_rate": parts[0].false_sign_rate,
        **_totals(parts),
    }
