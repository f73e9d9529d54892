"""Whether the draws can be trusted."""

from typing import Any, NamedTuple

import numpy as np

from glvpinn.core.arrays import Floats
from glvpinn.inference.mixing import rhat_and_ess

STUCK_RHAT = 1.5
ENOUGH_DRAWS = 1000  # as a rule
FEWEST_DRAWS = 100  # with fewer, no chance of a false sign near 5% can be told from one of 1%


class Convergence(NamedTuple):
    diagnostics: dict[str, Any]
    converged: bool
    warnings: tuple[str, ...]


def judge(draws: Floats) -> Convergence:
    """Of (chains, draws, parameters)."""
    chains, length, count = draws.shape
    rhat, ess = rhat_and_ess(draws)
    stuck = int((rhat > STUCK_RHAT).sum())
    diagnostics = {
        "chains": chains,
        "draws": length,
        "rhat_max": float(rhat.max()),
        "stuck_parameters": stuck,
        "ess_min": float(ess.min()),
        "ess_median": float(np.median(ess)),
    }
    # Among thousands of parameters in one short chain, a few look bad by chance.
    worst = float(rhat.max() if chains > 1 else np.quantile(rhat, 0.9))
    mixed = (
        worst < 1.05 and ess.min() >= 100 if chains > 1 else worst < 1.2 and np.median(ess) >= 20
    )
    if not mixed or chains * length < FEWEST_DRAWS:
        more = max(5 * length, ENOUGH_DRAWS)
        trouble = (
            f"The sampler has not converged (R-hat {worst:.2f}, typically {np.median(ess):.0f} "
            f"effective draws), so nothing gets a sign. Set `draws` to {more}."
        )
        return Convergence(diagnostics, False, (trouble,))
    caution = (
        f"The sampler explored {stuck} of {count} parameters poorly (R-hat above {STUCK_RHAT}), "
        "so their intervals may be too narrow. More `draws` would help."
    )
    return Convergence(diagnostics, True, (caution,) if stuck else ())
