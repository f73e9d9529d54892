"""An accurate solution of the gLV equation for one set of parameters."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy.integrate import solve_ivp

from glvpinn.core.arrays import Floats
from glvpinn.core.parameters import Parameters
from glvpinn.core.study import Perturbation, edges_within, inputs_at

TOLERANCE = 1e-10


def solve(
    parameters: Parameters,
    start: Floats,
    times: Floats,
    windows: Sequence[Perturbation],
    names: Sequence[str],
    ceiling: float,
) -> Floats | None:
    """Abundances at increasing `times`, as (times, taxa), or None once any reaches `ceiling`.

    Several starts, as (starts, taxa), give (times, starts, taxa), and may each have parameters.
    The solver restarts at every jump of the input, and works on log(x / start), which keeps
    rare taxa accurate and absent ones at zero.
    """

    def abundances(log_change: Floats) -> Floats:
        return start * np.exp(log_change.reshape(*log_change.shape[:-1], *start.shape))

    def slope(_: float, log_change: Floats, u: Floats) -> Floats:
        return parameters.rate(abundances(log_change)[..., None], u).ravel()

    def escaped(_: float, log_change: Floats, u: Floats) -> float:
        return float(np.max(abundances(log_change)) - ceiling)

    escaped.terminal = True  # type: ignore[attr-defined]
    if start.max() >= ceiling:
        return None
    state = np.zeros(start.size)
    path = np.zeros((len(times), start.size))
    for begin, end in pairwise([times[0], *edges_within(windows, times[0], times[-1]), times[-1]]):
        with np.errstate(over="ignore", invalid="ignore"):
            piece = solve_ivp(
                slope,
                (begin, end),
                state,
                method="DOP853",
                args=(inputs_at(np.array([begin]), windows, names).T,),
                events=escaped,
                dense_output=True,
                rtol=TOLERANCE,
                atol=TOLERANCE,
            )
        if piece.status != 0:
            return None
        if (inside := (times > begin) & (times <= end)).any():
            path[inside] = piece.sol(times[inside]).T
        state = piece.y[:, -1]
    return abundances(path)
