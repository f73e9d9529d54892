"""What the data say about each parameter."""

from typing import TYPE_CHECKING

import numpy as np

from glvpinn.core.arrays import Flags, Floats
from glvpinn.core.detection import rarely_detected
from glvpinn.core.fit import Fit
from glvpinn.core.lookup import look_up
from glvpinn.core.parameters import Parameters, by_block
from glvpinn.evaluation.signs import INTERVAL, signs_at_rate, signs_by_interval

if TYPE_CHECKING:
    import pandas as pd

NEGLIGIBLE_SHARE = 0.1


def parameter_table(fit: Fit) -> "pd.DataFrame":
    """The rows of parameters.csv: growth, then interactions by target, then susceptibilities.

    The verdict is `positive` or `negative` by the rules in `signs`, else `negligible` where the
    95% interval lies within `negligible_limits`, and otherwise `undetermined`. Where a term
    beyond gLV links two taxa, their linear effect gets `nonlinear`.
    """
    import pandas as pd

    study = fit.study
    estimate = fit.estimate.as_matrix()
    sd = lower = upper = p_positive = p_nonzero = np.full(estimate.shape, np.nan)
    verdict = np.where(nonlinear(fit.estimate), "nonlinear", "not_assessed")
    if fit.draws is not None:
        draws = fit.draws.as_matrix()
        sd = draws.std(axis=0)
        lower, upper = np.quantile(draws, INTERVAL, axis=0)
        p_positive, p_nonzero = (draws > 0).mean(axis=0), (draws != 0).mean(axis=0)
        verdict = _verdicts(fit, draws, np.maximum(-lower, upper))
    if fit.sd is not None:
        sd = fit.sd.as_matrix()

    taxa = len(study.taxa)
    kinds = ["growth"] + ["interaction"] * taxa + ["susceptibility"] * len(study.perturbations)
    columns = {
        "kind": np.array(kinds),
        "target": np.array(study.taxa)[:, None],
        "source": np.array(["", *study.taxa, *study.perturbations]),
        "estimate": estimate,
        "sd": sd,
        "lower": lower,
        "upper": upper,
        "p_positive": p_positive,
        "verdict": verdict,
    }
    if fit.false_sign_rate is not None:
        columns["p_nonzero"] = p_nonzero
    return pd.DataFrame(
        {name: by_block(np.broadcast_to(cells, estimate.shape)) for name, cells in columns.items()}
    )


def _verdicts(fit: Fit, draws: Floats, largest: Floats) -> np.ndarray:
    """`largest` is the size of each interval's farther end."""
    study, linked = fit.study, nonlinear(fit.estimate)
    # Where the design cannot act on a parameter, its interval is only the prior's.
    known = study.informed
    if fit.false_sign_rate is None:
        signs = signs_by_interval(draws)
    elif fit.status != "ok":
        return np.full(known.shape, "undetermined")
    else:
        rare = rarely_detected(study)
        known = known & ~_laid_out(rare[:, None] | rare, rare[:, None], len(study.perturbations))
        cross = _laid_out(~np.eye(len(rare), dtype=bool), False, len(study.perturbations))
        signs = signs_at_rate(draws, fit.false_sign_rate, cross, known & ~linked)
    small = largest <= negligible_limits(fit)
    return np.select(
        [linked, ~known & ~fixed_by_settings(fit), signs > 0, signs < 0, small],
        ["nonlinear", "undetermined", "positive", "negative", "negligible"],
        "undetermined",
    )


def _laid_out(interactions: Flags, others: Flags | bool, perturbations: int) -> Flags:
    matrix = np.full((len(interactions), 1 + len(interactions) + perturbations), others)
    matrix[:, 1 : 1 + len(interactions)] = interactions
    return matrix


def nonlinear(parameters: Parameters) -> Flags:
    """The entries of [μ | M | ε] whose two taxa a term beyond gLV links."""
    linked = np.zeros(parameters.as_matrix().shape, dtype=bool)
    for target, source in parameters.correction.links() if parameters.correction else ():
        linked[target, 1 + source] = True
    return linked


def fixed_by_settings(fit: Fit) -> Flags:
    """The entries of [μ | M | ε] that were not estimated.

    The data too can put every draw of an interaction at zero, so there the settings must tell.
    """
    taxa, settings = fit.study.taxa, fit.settings
    if fit.draws is None:
        return np.zeros(fit.estimate.as_matrix().shape, dtype=bool)
    if fit.false_sign_rate is None:
        return np.equal(*np.quantile(fit.draws.as_matrix(), INTERVAL, axis=0))
    low, high = (settings.get("ranges") or {}).get("cross_interaction", (0, 1))
    stated = np.eye(len(taxa), dtype=bool) | (low == high or settings.get("interactions") is False)
    for belief in settings.get("priors", ()):
        if (belief["kind"], belief.get("sign")) == ("interaction", "zero"):
            target, source = (
                taxa.index(look_up(name, taxa, "priors", "taxon")) if name else slice(None)
                for name in (belief.get("target"), belief.get("source"))
            )
            stated[target, source] = True
    still = np.ptp(fit.draws.as_matrix(), axis=0) == 0
    return still & _laid_out(stated, True, len(fit.study.perturbations))


def negligible_limits(fit: Fit) -> Floats:
    """The size, laid out as [μ | M | ε], below which a parameter hardly matters to its target.

    At its source's typical abundance or largest dose, it then changes the target's growth by
    less than a tenth of the target's own pace. That pace is the largest of its growth rate, its
    self-limitation and one e-fold over the study.
    """
    study = fit.study
    typical = study.typical_abundances if fit.false_sign_rate is None else study.robust_abundances
    limitation = np.diagonal(fit.estimate.interactions) * typical
    pace = np.abs([fit.estimate.growth, limitation]).max(axis=0).clip(min=1 / study.duration)
    sources = np.concatenate([[1.0], typical, study.largest_doses])
    return NEGLIGIBLE_SHARE * pace[:, None] / sources
