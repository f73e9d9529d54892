"""Run a method on a study."""

import logging
import time
from dataclasses import replace
from importlib import import_module

import numpy as np

from glvpinn.core.detection import detection_warnings
from glvpinn.core.errors import InputError
from glvpinn.core.fit import Fit
from glvpinn.core.seeds import derive_seed
from glvpinn.core.study import Study
from glvpinn.estimators.combine import fit_each_subject, pool_members
from glvpinn.estimators.interface import Estimator, load_estimator
from glvpinn.estimators.method import Method
from glvpinn.estimators.order import in_name_order

log = logging.getLogger(__name__)


def run_method(study: Study, method: Method, seed: int) -> Fit:
    """A fit that breaks down is returned with its status. Bad input raises `InputError`."""
    members = [run_member(study, method, seed, member) for member in range(method.wrapping.members)]
    fit = pool_members(members)
    warnings = (*fit.warnings, *detection_warnings(study))
    return replace(
        fit, method=method.name, seed=seed, settings=method.as_entry(), warnings=warnings
    )


def run_member(study: Study, method: Method, seed: int, member: int) -> Fit:
    """One member of an ensemble. Member 0 is the method's fit without an ensemble."""
    if method.wrapping.members > 1:
        log.info("Member %d of %d", member + 1, method.wrapping.members)
    seed = derive_seed(seed, "member", member)
    estimator = load_estimator(method.wrapping.estimator)
    _check(study, estimator)
    if estimator.preload:
        import_module(estimator.preload)

    def fit_to(ordered: Study) -> Fit:
        if method.wrapping.average_subjects:
            return fit_each_subject(ordered, estimator.fit, method.settings, seed)
        return estimator.fit(ordered, method.settings, seed)

    clock, cpu = time.perf_counter(), time.process_time()
    try:
        fit = in_name_order(fit_to, study)
    except (np.linalg.LinAlgError, ArithmeticError) as error:
        fit = Fit.without_estimate(study, "failed", f"The fit broke down: {error}")
    if fit.usable and not np.isfinite(fit.estimate.as_matrix()).all():
        fit = Fit.without_estimate(study, "diverged", "The fit gave estimates that are not finite.")
    return replace(fit, seconds=time.perf_counter() - clock, core_seconds=time.process_time() - cpu)


def _check(study: Study, estimator: Estimator) -> None:
    if study.duration <= 0:
        raise InputError("No subject was sampled at two different times. Rates need a series.")
    if estimator.most_taxa and len(study.taxa) > estimator.most_taxa:
        raise InputError(
            f"There are {len(study.taxa)} taxa, and this method takes at most "
            f"{estimator.most_taxa}. Keep the most abundant with --top."
        )
