"""What all of a subject's samples say about each of its states and readings."""

from typing import NamedTuple

import numpy as np

from glvpinn.core.arrays import Flags, Floats
from glvpinn.core.fit import Trajectory
from glvpinn.estimators.posterior.kalman import ERROR, SMALLEST, WEIGHT
from glvpinn.estimators.posterior.likelihood import Likelihood

GRID = 61
DRAWS = 40
OUTLIER_SDS = 5.0


class Smoothed(NamedTuple):
    """Each is (nodes, draws, taxa)."""

    mean: Floats  # of log x
    variance: Floats
    surprise: Floats  # how far a reading is from what all the others predict, in SDs


def smooth(likelihood: Likelihood, thetas: Floats, levels: Floats) -> Smoothed | None:
    """De Jong's backward pass, for those draws that do not blow up."""
    passes = [_filtered(likelihood, *draw) for draw in zip(thetas, levels, strict=True)]
    if not (finite := [fields for fields in passes if fields is not None]):
        return None
    predicted, variance, error, slope, weight, carried = np.stack(finite, axis=2)
    gain = variance * slope * weight
    pull, precision = np.zeros((2, len(error) + 1, *error.shape[1:]))
    for k in range(len(error) - 1, -1, -1):
        kept = carried[k] * (1 - gain[k] * slope[k])
        pull[k] = slope[k] * weight[k] * error[k] + kept * pull[k + 1]
        precision[k] = slope[k] ** 2 * weight[k] + kept**2 * precision[k + 1]
    onward = gain * carried
    spread = np.sqrt(weight + onward**2 * precision[1:]).clip(SMALLEST)
    return Smoothed(
        np.log(predicted.clip(SMALLEST)) + variance * pull[:-1],
        (variance - variance**2 * precision[:-1]).clip(0),
        np.abs(weight * error - onward * pull[1:]) / spread,
    )


def outliers(likelihood: Likelihood, theta: Floats, levels: Floats) -> Flags:
    """(nodes, taxa): readings, such as failed assays, that the rest of their series contradicts.

    One bad reading makes its neighbours look odd too, so only the worst of a stretch counts.
    """
    flagged = np.zeros(likelihood.course.seen.shape, dtype=bool)
    if (smoothed := smooth(likelihood, theta[None], levels[None])) is not None:
        surprise = smoothed.surprise[:, 0]
        padded = np.pad(surprise, [(2, 2), (0, 0)])
        nearby = np.lib.stride_tricks.sliding_window_view(padded, 5, axis=0).max(axis=-1)
        flagged = (surprise > OUTLIER_SDS) & (surprise == nearby)
    return flagged


def trajectories(fitted: Likelihood, thetas: Floats, levels: Floats) -> tuple[Trajectory, ...]:
    """Each subject's noise-free abundances, pooled over some of the draws."""
    scaled, paths = fitted.scaled, []
    chosen = np.linspace(0, len(thetas) - 1, DRAWS).astype(int)
    for subject in scaled.study.subjects:
        likelihood = fitted.on(scaled.only([subject]), GRID)
        if (smoothed := smooth(likelihood, thetas[chosen], levels[chosen])) is None:
            return ()
        present = np.logical_or.accumulate(likelihood.course.entry > 0)
        x = np.exp(smoothed.mean) * present[:, None] * scaled.abundance_units
        sd = np.sqrt(x.var(axis=1) + (x**2 * smoothed.variance).mean(axis=1))
        times, nodes = np.unique(scaled.node_times(subject, GRID), return_index=True)
        paths.append(Trajectory(times, x.mean(axis=1)[nodes], sd[nodes]))
    return tuple(paths)


def _filtered(likelihood: Likelihood, theta: Floats, levels: Floats) -> Floats | None:
    """The filter's record of each node, and the share of a deviation that lasts to the next."""
    if likelihood.value(theta, levels) == np.inf:
        return None
    tape, course = likelihood.tape, likelihood.course
    steps = tape.steps[-1]
    own = np.diagonal(theta[:, 1:]).clip(max=0)
    decay = -2 * own * tape.length[:steps, None] * tape.stages[:steps, 1]
    lost = np.cumsum(decay, axis=0)
    lost = np.vstack([np.zeros(len(own)), lost])[tape.steps]
    carried = np.exp(-np.diff(lost, axis=0) / 2) * (course.entry == 0) * ~course.first[:, None]
    fields = tape.nodes[:, : WEIGHT + 1].transpose(1, 0, 2).copy()
    fields[ERROR] = likelihood.own_errors(levels)
    return np.concatenate([fields, np.roll(carried, -1, axis=0)[None]])
