"""What the data say about each parameter."""

from typing import TYPE_CHECKING

import numpy as np

from glvpinn.core.arrays import Floats
from glvpinn.core.fit import Fit
from glvpinn.core.parameters import by_block

if TYPE_CHECKING:
    import pandas as pd

NEGLIGIBLE_SHARE = 0.1
PRESSING_SHARE = 0.05  # of an interval's width


def parameter_table(fit: Fit) -> "pd.DataFrame":
    """The rows of parameters.csv: growth, then interactions by target, then susceptibilities.

    The verdict is `positive` or `negative` where the 95% interval excludes zero, `negligible`
    where it holds zero and lies within `negligible_limits`, and otherwise `undetermined`. So is
    a parameter on which the design cannot act, since its interval is only the prior's.
    Where a term beyond gLV links two taxa, their linear effect gets `nonlinear`.
    """
    import pandas as pd

    study = fit.study
    estimate = fit.estimate.as_matrix()
    sd = lower = upper = p_positive = np.full(estimate.shape, np.nan)
    verdict = np.full(estimate.shape, "not_assessed")
    if fit.draws is not None:
        draws = fit.draws.as_matrix()
        sd = draws.std(axis=0)
        lower, upper = np.quantile(draws, [0.025, 0.975], axis=0)
        p_positive = (draws > 0).mean(axis=0)
        small = np.maximum(-lower, upper) <= negligible_limits(fit)
        # A prior can forbid one sign. An interval that then presses on zero counts as holding it.
        margin = np.isin(p_positive, (0, 1)) * PRESSING_SHARE * (upper - lower)
        verdict = np.select(
            [~study.informed & (lower < upper), lower > margin, upper < -margin, small],
            ["undetermined", "positive", "negative", "negligible"],
            "undetermined",
        )
    for target, source in fit.estimate.correction.links() if fit.estimate.correction else ():
        verdict[target, 1 + source] = "nonlinear"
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
    return pd.DataFrame(
        {name: by_block(np.broadcast_to(cells, estimate.shape)) for name, cells in columns.items()}
    )


def negligible_limits(fit: Fit) -> Floats:
    """The size, laid out as [μ | M | ε], below which a parameter hardly matters to its target.

    At its source's typical abundance or largest dose, it then changes the target's growth by
    less than a tenth of the target's own pace. That pace is the largest of its growth rate, its
    self-limitation and one e-fold over the study.
    """
    study = fit.study
    typical = study.typical_abundances
    limitation = np.diagonal(fit.estimate.interactions) * typical
    pace = np.abs([fit.estimate.growth, limitation]).max(axis=0).clip(min=1 / study.duration)
    sources = np.concatenate([[1.0], typical, study.largest_doses])
    return NEGLIGIBLE_SHARE * pace[:, None] / sources
