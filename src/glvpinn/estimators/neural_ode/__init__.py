"""A black box to compare with: networks supply the whole of every per-capita rate."""

from pydantic import Field, NonNegativeInt

from glvpinn.core.fit import Fit
from glvpinn.core.settings import Settings
from glvpinn.core.study import Study
from glvpinn.estimators.interface import Estimator


class NeuralOdeSettings(Settings):
    """An ensemble of networks with one hidden layer, each trained through the solver."""

    networks: int = Field(4, ge=2, le=100)
    """Their mean gives the forecast, and their spread its bands."""
    width: int = Field(24, ge=1, le=256)
    """Hidden units."""
    adam_steps: NonNegativeInt = 300
    """Steps on short stretches of the series."""
    iterations: NonNegativeInt = 400
    """The most L-BFGS iterations on whole series. A fifth of the times decides when to stop."""


def _fit(study: Study, settings: NeuralOdeSettings, seed: int) -> Fit:
    from glvpinn.estimators.neural_ode.fitting import fit_neural_ode

    return fit_neural_ode(study, settings, seed)


ESTIMATOR = Estimator(NeuralOdeSettings, _fit, preload=f"{__name__}.fitting", poolable=False)
