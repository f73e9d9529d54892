"""Student's distribution as a normal one whose precision has a random local weight."""

import numpy as np
from scipy.special import gammaln

from glvpinn.core.arrays import Floats
from glvpinn.inference.prior import choose

TAILS = np.array([2.5, 3.2, 4.2, 6.0, 9.0, 16.0, 40.0, 200.0])
CONSTANTS = gammaln((TAILS + 1) / 2) - gammaln(TAILS / 2) - np.log(TAILS) / 2


def weights_for(squares: Floats, tails: float, rng: np.random.Generator | None) -> Floats:
    """A draw given standardised squares or, without `rng`, the mean."""
    shape = (tails + 1) / 2
    return (shape if rng is None else rng.standard_gamma(shape, squares.shape)) / (
        (tails + squares) / 2
    )


def log_weight_prior(weights: Floats, tails: float) -> float:
    """With the normal density at their means, this gives Student's, up to a constant."""
    return float(tails / 2 * (np.log(weights) - weights + 1).sum())


def log_student(squares: Floats, tails: Floats | float) -> Floats:
    """Up to a constant that depends on the tails."""
    return -(tails + 1) / 2 * np.log1p(squares / tails)


def draw_tails(squares: Floats, rng: np.random.Generator) -> float:
    fits = log_student(squares, TAILS[:, None]).sum(axis=1) + len(squares) * CONSTANTS
    return float(TAILS[choose(fits, rng)])
