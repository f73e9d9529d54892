"""The middle of stated ranges: the score to beat without looking at the data."""

from glvpinn.core.fit import Fit
from glvpinn.core.parameters import Parameters, bounds
from glvpinn.core.settings import Ranges, Settings
from glvpinn.core.study import Study
from glvpinn.estimators.interface import Estimator


class NoDataSettings(Settings):
    """Guesses the middle of each range."""

    ranges: Ranges
    """The ranges. In the workflow, `generator` stands for the generator's own."""


def fit_midpoints(study: Study, settings: NoDataSettings, seed: int) -> Fit:
    limits = bounds(settings.ranges, len(study.taxa), len(study.perturbations))
    return Fit(study, Parameters.from_matrix(limits.mean(axis=0)))


ESTIMATOR = Estimator(NoDataSettings, fit_midpoints)
