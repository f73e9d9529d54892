"""The gLV PINN paper's estimator. No other part imports DeepXDE or TensorFlow."""

from glvpinn.core.fit import Fit
from glvpinn.core.study import Study
from glvpinn.estimators.combine import fit_each_subject
from glvpinn.estimators.interface import Estimator
from glvpinn.estimators.pinn.settings import PinnSettings
from glvpinn.estimators.units import Units

# The sizes of the paper's simulations, which its features, starts and learning rates suit.
PAPER_DURATION = 10.0
PAPER_ABUNDANCE = 20.0


def fit_pinn(study: Study, settings: PinnSettings, seed: int) -> Fit:
    from glvpinn.estimators.pinn.fitting import fit_subject

    if not settings.rescale:
        return fit_each_subject(study, fit_subject, settings, seed)
    # One set of units for all subjects: in units of its own, a subject in which a taxon is rare
    # would give that taxon huge interactions, and they would swamp the average.
    units = Units.for_sizes(study, PAPER_DURATION, PAPER_ABUNDANCE)
    return units.restore(fit_each_subject(units.rescale(study), fit_subject, settings, seed), study)


ESTIMATOR = Estimator(PinnSettings, fit_pinn, preload="glvpinn.estimators.pinn.fitting")
