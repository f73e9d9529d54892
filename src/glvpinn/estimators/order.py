"""Fit with taxa, subjects and perturbations sorted by name, so that order changes no result."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from glvpinn.core.correction import Correction, Term
from glvpinn.core.fit import Fit, Trajectory
from glvpinn.core.parameters import Parameters
from glvpinn.core.study import Study


def in_name_order(fit_to: Callable[[Study], Fit], study: Study) -> Fit:
    """The fit comes back in the order of `study`."""
    taxa, subjects = _by_name(study.taxa), _by_name([subject.name for subject in study.subjects])
    doses = _by_name(study.perturbations)
    names = tuple(study.perturbations[p] for p in doses)
    fit = fit_to(replace(reordered(study, taxa, subjects), perturbations=names))
    back = np.argsort(taxa)
    paths = [fit.trajectories[k] for k in np.argsort(subjects) if fit.trajectories]
    changes: dict[str, Any] = {
        name: _parameters(block, back, np.argsort(doses))
        for name in ("estimate", "sd", "draws", "members")
        if (block := getattr(fit, name))
    }
    if fit.noise:
        levels = {n: getattr(fit.noise, n)[..., back] for n in ("measurement", "floor", "process")}
        changes["noise"] = replace(fit.noise, **levels)
    trajectories = tuple(
        Trajectory(path.times, path.mean[:, back], None if path.sd is None else path.sd[:, back])
        for path in paths
    )
    return replace(fit, study=study, trajectories=trajectories, **changes)


def reordered(study: Study, taxa: Sequence[int], subjects: Sequence[int]) -> Study:
    limits = study.detection_limits
    return Study(
        tuple(study.taxa[i] for i in taxa),
        tuple(
            replace(s, abundances=s.abundances.take(taxa, 1), introductions=s.introductions[taxa])
            for s in (study.subjects[k] for k in subjects)
        ),
        study.perturbations,
        None if limits is None else limits[taxa],
    )


def _by_name(names: Sequence[str]) -> list[int]:
    """Numbers within names count by value, so taxon_9 comes before taxon_10."""
    padded = [(re.sub(r"\d+", lambda digits: digits[0].zfill(20), name), name) for name in names]
    return sorted(range(len(names)), key=padded.__getitem__)


def _parameters(parameters: Parameters, order: np.ndarray, doses: np.ndarray) -> Parameters:
    return Parameters(
        parameters.growth[..., order],
        parameters.interactions[..., order[:, None], order],
        parameters.susceptibility[..., order[:, None], doses],
        parameters.correction and _correction(parameters.correction, order, doses),
    )


def _correction(correction: Correction, order: np.ndarray, doses: np.ndarray) -> Correction:
    places = np.argsort(order).tolist()

    def moved(terms: tuple[Term, ...]) -> tuple[Term, ...]:
        return tuple(
            replace(t, target=places[t.target], sources=tuple(places[j] for j in t.sources))
            for t in terms
        )

    if network := correction.network:
        inputs = np.append(order, len(order) + doses)
        network = replace(
            network,
            scales=network.scales[inputs],
            weights=network.weights[..., inputs],
            outputs=network.outputs[..., order, :],
        )
    return replace(
        correction,
        terms=moved(correction.terms),
        network=network,
        unnamed=moved(correction.unnamed),
    )
