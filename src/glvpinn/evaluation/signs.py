"""Which signs a fit's draws support. Arrays are laid out as [μ | M | ε]."""

import numpy as np

from glvpinn.core.arrays import Flags, Floats

INTERVAL = (0.025, 0.975)
PRESSING_SHARE = 0.05  # of an interval's width
LENIENCY = 4  # times the rate: many sure signs must not carry a doubtful one


def signs_at_rate(draws: Floats, rate: float, cross: Flags, eligible: Flags) -> Floats:
    """+1, −1 or 0. The `cross` entries are judged together, and the others each by itself."""
    eligible = eligible & ~_pressing(draws)
    lower, upper = np.quantile(draws, [rate / 2, 1 - rate / 2], axis=0)
    by_interval = (lower > 0) * 1.0 - (upper < 0)
    signs = np.where(eligible & ~cross, by_interval, 0.0)
    positive, negative = (draws > 0).mean(axis=0), (draws < 0).mean(axis=0)
    # A value that never moves was stated, and must not make room for doubtful signs.
    pool = eligible & cross & (positive != negative) & (np.ptp(draws, axis=0) > 0)
    chosen = surest(1 - np.maximum(positive, negative)[pool], rate)
    if not (draws[:, pool] == 0).any():
        # Then the chances leave out that a value may be zero, which also makes a sign false.
        chosen &= by_interval[pool] != 0
    signs[pool] = np.sign(positive - negative)[pool] * chosen
    return signs


def signs_by_interval(draws: Floats) -> Floats:
    """The rule of format 1: the 95% interval excludes zero, and does not press on it."""
    lower, upper = np.quantile(draws, INTERVAL, axis=0)
    margin = np.isin((draws > 0).mean(axis=0), (0, 1)) * PRESSING_SHARE * (upper - lower)
    return (lower > margin) * 1.0 - (upper < -margin)


def surest(chances: Floats, rate: float) -> Flags:
    """The largest set of the smallest chances of a false sign whose mean is at most `rate`.

    Equal chances go in or stay out together, so their order cannot matter.
    """
    levels, counts = np.unique(chances, return_counts=True)
    means = np.cumsum(levels * counts) / np.cumsum(counts)
    slack = 1e-12  # for rounding, since shares of draws often equal the rate
    allowed = (means <= rate + slack) & (levels <= largest_chance(rate) + slack)
    return chances <= levels[allowed].max(initial=-1)


def largest_chance(rate: float) -> float:
    """The most that one signed interaction may risk."""
    return min(LENIENCY * rate, 0.5)


def _pressing(draws: Floats) -> Flags:
    """A prior can forbid one sign. Draws that then crowd against zero do not exclude it."""
    one_sided = (draws > 0).any(axis=0) != (draws < 0).any(axis=0)
    pressing = np.zeros(one_sided.shape, dtype=bool)
    if one_sided.any():
        sizes = np.abs(draws[:, one_sided])
        near, far = np.nanquantile(np.where(sizes > 0, sizes, np.nan), INTERVAL, axis=0)
        pressing[one_sided] = near <= PRESSING_SHARE * (far - near)
    return pressing
