"""How far a sweep follows its linear model, which holds only near the state it began at."""

from dataclasses import replace

import numpy as np

from glvpinn.core.arrays import Floats
from glvpinn.inference.normal import add_prior
from glvpinn.inference.regression import Regression
from glvpinn.inference.state import Model, State

# In log abundance:
HEADROOM = 1.5  # how far a path may rise in one sweep, above its reading or itself
HIGHEST = 2.0  # and above its taxon's highest reading
FARTHEST_FALL = 4.0
MOST_STRAIN = 0.5  # the error of the linear model in one step
CURVED_STRIDE = 0.2  # of the logarithm of a term's constant
WIDEST_OFFSET = 3.0  # of a log self-limitation


def trusted_path(model: Model, old: State, change: Floats) -> Floats:
    """A change that strains the linear model is made only in part."""
    grid = model.grid
    highest = np.maximum(old.path, grid.guess) + HEADROOM
    highest = highest.clip(max=grid.guess.max(axis=0) + HIGHEST)
    change = np.minimum(change.clip(-FARTHEST_FALL), highest - old.path) * grid.present
    effects = np.abs(old.theta[:, 1 : 1 + model.taxa]).max(axis=0)
    strains = grid.span[:, None] * effects * np.exp(old.path) * (np.expm1(change) - change)
    return old.path + change * np.sqrt(MOST_STRAIN / strains.clip(MOST_STRAIN))


def hold_curved(model: Model, regression: Regression, rng: np.random.Generator) -> None:
    """Keep the constants of terms near their last values, so that each draw is a sound model.

    A normal about an auxiliary point near those values leaves their posterior as it is.
    """
    assert model.terms is not None
    curved = np.pad(model.terms.curved, [(0, 0), (model.influences, 0)])[regression.block.cells]
    nearby = regression.rest + CURVED_STRIDE * rng.standard_normal(len(curved))
    add_prior(regression.likelihood, curved / CURVED_STRIDE**2, nearby)


def with_exact_limitation(model: Model, old: State, new: State) -> State:
    """Offsets that give each subject the self-limitation that the linear model meant."""
    if not model.varied:
        return new
    before, after = (np.diagonal(state.theta[:, 1:]) for state in (old, new))
    factors, offsets = old.offsets[:, 1], new.offsets.copy()
    ratio = np.divide(before, after, np.ones(len(after)), where=before * after > 0)
    change = ratio.clip(max=2) * (offsets[:, 1] - factors)
    offsets[:, 1] = (factors + np.log1p(change.clip(-0.8))).clip(-WIDEST_OFFSET, WIDEST_OFFSET)
    return replace(new, offsets=offsets)
