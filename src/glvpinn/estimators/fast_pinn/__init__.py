"""A small physics-informed network on log-abundance, trained by Gauss–Newton."""

from glvpinn.core.fit import Fit
from glvpinn.core.study import Study
from glvpinn.estimators.fast_pinn.settings import FastPinnSettings
from glvpinn.estimators.interface import Estimator


def _fit(study: Study, settings: FastPinnSettings, seed: int) -> Fit:
    from glvpinn.estimators.fast_pinn.fitting import fit_fast_pinn

    return fit_fast_pinn(study, settings, seed)


ESTIMATOR = Estimator(FastPinnSettings, _fit, preload=f"{__name__}.fitting", most_taxa=40)
