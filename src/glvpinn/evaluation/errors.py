"""Score one fit against the truth."""

import numpy as np

from glvpinn.core.arrays import Floats
from glvpinn.core.parameters import Parameters

BLOCKS = ("mu", "M", "eps")


def block_means(matrix: Floats, suffix: str) -> dict[str, float]:
    """The mean over each block of [μ | M | ε]; NaN for ε where there is no perturbation."""
    blocks = zip(BLOCKS, Parameters.from_matrix(matrix).blocks, strict=True)
    return {f"{name}_{suffix}": float(b.mean()) if b.size else np.nan for name, b in blocks}


def rmse(estimate: Parameters, truth: Parameters) -> dict[str, float]:
    squares = block_means((estimate.as_matrix() - truth.as_matrix()) ** 2, "rmse")
    return {name: float(np.sqrt(value)) for name, value in squares.items()}


def sign_accuracy(estimate: Parameters, truth: Parameters) -> float:
    """The share of the non-zero off-diagonal interactions whose estimate has the right sign."""
    scored = (truth.interactions != 0) & ~np.eye(len(truth.growth), dtype=bool)
    right = np.sign(estimate.interactions) == np.sign(truth.interactions)
    return float(right[scored].mean()) if scored.any() else np.nan


def interval_scores(lower: Floats, upper: Floats, truth: Parameters) -> dict[str, float]:
    """Coverage and width of intervals laid out as [μ | M | ε], and what they settle about M."""
    true = truth.as_matrix()
    inside = ((lower <= true) & (true <= upper)).astype(float)
    cross = ~np.eye(len(true), dtype=bool)
    real = cross & (truth.interactions != 0)
    holds = Parameters.from_matrix(inside).interactions
    excludes_zero = Parameters.from_matrix(((lower > 0) | (upper < 0)).astype(float)).interactions
    return {
        "coverage": float(inside.mean()),
        **block_means(inside, "coverage"),
        "nonzero_coverage": float(holds[real].mean()) if real.any() else np.nan,
        **block_means(upper - lower, "width"),
        "determined_share": float(excludes_zero[real].mean()) if real.any() else np.nan,
    }


def band_scores(mean: Floats, sd: Floats, truth: Floats) -> dict[str, float]:
    """How often mean ± SD and mean ± 1.96 SD hold the truth, and how wide the second is."""
    error = np.abs(mean - truth)
    return {
        "coverage_1sd": float(np.mean(error <= sd)),
        "coverage_95": float(np.mean(error <= 1.96 * sd)),
        "width_95": float(2 * 1.96 * sd.mean()),
    }
