"""gLV, plus terms from a library and a small network, where held-out subjects call for them."""

from glvpinn.core.fit import Fit
from glvpinn.core.study import Study
from glvpinn.estimators.grey_box.settings import GreyBoxSettings
from glvpinn.estimators.interface import Estimator


def _fit(study: Study, settings: GreyBoxSettings, seed: int) -> Fit:
    from glvpinn.estimators.grey_box.fitting import fit_grey_box

    return fit_grey_box(study, settings, seed)


ESTIMATOR = Estimator(
    GreyBoxSettings, _fit, preload=f"{__name__}.fitting", poolable=False, most_taxa=40
)
