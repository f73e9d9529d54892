"""The default method: one joint Bayesian fit of a gLV model with measurement and process noise."""

from glvpinn.core.fit import Fit
from glvpinn.core.study import Study
from glvpinn.estimators.interface import Estimator
from glvpinn.estimators.posterior.settings import PosteriorSettings


def _fit(study: Study, settings: PosteriorSettings, seed: int) -> Fit:
    # Numba and SciPy load only when there is something to fit.
    from glvpinn.estimators.posterior.fitting import fit_posterior

    return fit_posterior(study, settings, seed)


ESTIMATOR = Estimator(PosteriorSettings, _fit, most_taxa=200)
