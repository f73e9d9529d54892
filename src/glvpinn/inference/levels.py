"""The sizes of every kind of noise and variation, as named blocks of log SDs in scaled units."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag

from glvpinn.core.arrays import Floats
from glvpinn.inference.normal import whitener


class Level(NamedTuple):
    start: float  # large, so that a search begins with a model that simply follows the data
    likely: float
    overall: float  # the prior SD of the log, for all taxa together
    between: float = 0.0  # and between them; with 0, one value serves them all


LEVELS = {
    "measurement": Level(0.2, 0.1, 2.0, 0.7),
    "counting": Level(0.01, 0.003, 2.0, 1.0),
    "shared": Level(0.1, 0.02, 2.0),
    "process": Level(0.7, 0.03, 2.5, 0.5),
    "upset": Level(
        0.05, 0.003, 1.5, 2.0
    ),  # further process noise, one for each step of the courses
    "drift": Level(0.5, 0.01, 2.5, 0.5),
    "growth_spread": Level(0.3, 0.01, 2.5, 0.5),
    "limitation_spread": Level(0.1, 0.01, 2.0, 0.5),
    "influence": Level(0.7, 0.04, 1.0),
}
SMALLEST = 1e-4  # about the solver's own error
REVIVED = 0.5  # of the measurement error
LONGEST_STEP = 1.5
LEAST_CURVATURE = 2.0  # of a block
SHARE_OF_STEP = 0.6  # of Newton's, when sampling


class Evidence(NamedTuple):
    """What the data say of a level. Its log-likelihood rises by squares − freedom with the log.

    Twice the effective degrees of freedom bound the curvature from above (MacKay 1992).
    """

    squares: Floats
    freedom: Floats


class Levels:
    """Which blocks a model has, and their prior."""

    def __init__(self, names: list[str], taxa: int, steps: int) -> None:
        chosen = [LEVELS[name] for name in names]
        sizes = [steps if n == "upset" else taxa if LEVELS[n].between else 1 for n in names]
        ends = np.cumsum(sizes)
        self.blocks = {n: slice(e - s, e) for n, s, e in zip(names, sizes, ends, strict=True)}
        self.start, self.mean = np.log(np.repeat([level[:2] for level in chosen], sizes, 0)).T
        covariances = [
            level.overall**2 + level.between**2 * np.eye(size)
            for level, size in zip(chosen, sizes, strict=True)
        ]
        self.precision = block_diag(*map(np.linalg.inv, covariances))
        if "influence" in names:
            # Its prior is about the process noise, so that disturbances can always be correlated.
            apart = np.eye(len(self.mean))
            apart[self.blocks["influence"], self.blocks["process"]] = -1 / taxa
            self.precision = apart.T @ self.precision @ apart
        self._least = np.repeat(LEAST_CURVATURE / np.array(sizes), sizes)

    def variances(self, logs: Floats) -> dict[str, Floats]:
        """A block that the model lacks has none."""
        squares = np.exp(2 * logs)
        return {n: squares[self.blocks[n]] if n in self.blocks else np.zeros(1) for n in LEVELS}

    def log_prior(self, logs: Floats) -> float:
        return float(-(logs - self.mean) @ self.precision @ (logs - self.mean) / 2)

    def gathered(self, evidence: Mapping[str, Evidence]) -> Evidence:
        squares, freedom = np.zeros((2, len(self.mean)))
        for name, block in self.blocks.items():
            if name in evidence:
                pooled = block.stop - block.start == 1
                squares[block], freedom[block] = (p.sum() if pooled else p for p in evidence[name])
        return Evidence(squares, freedom)

    def revived(self, logs: Floats) -> Floats:
        """A search drives weak levels to nothing, from where a chain would be slow to return."""
        logs, least = logs.copy(), np.median(logs[self.blocks["measurement"]]) + np.log(REVIVED)
        for name in self.blocks.keys() & {"process", "growth_spread", "limitation_spread"}:
            logs[self.blocks[name]] = logs[self.blocks[name]].clip(least)
        return logs

    def toward_peak(self, logs: Floats, evidence: Evidence) -> Floats:
        """A step that is never too long, since the curvature is overstated."""
        root = self._whitener(evidence.squares + evidence.freedom)
        return root @ self._slope(logs, evidence) @ root

    def drawn(
        self, logs: Floats, evidence: Evidence, usual: Floats, rng: np.random.Generator
    ) -> Floats:
        """After a Langevin step, scaled by the `usual` freedom.

        A step that followed the present freedom would linger where the levels are too large.
        """
        root = self._whitener(np.maximum(2 * usual, evidence.freedom))
        white = SHARE_OF_STEP * root @ self._slope(logs, evidence)
        white += np.sqrt(SHARE_OF_STEP * (2 - SHARE_OF_STEP)) * rng.standard_normal(len(logs))
        return moved(logs, white @ root)

    def _slope(self, logs: Floats, evidence: Evidence) -> Floats:
        return evidence.squares - evidence.freedom - self.precision @ (logs - self.mean)

    def _whitener(self, curvature: Floats) -> Floats:
        return whitener(self.precision + np.diag(curvature + self._least))


def moved(logs: Floats, step: Floats) -> Floats:
    return np.maximum(logs + step.clip(-LONGEST_STEP, LONGEST_STEP), np.log(SMALLEST))
