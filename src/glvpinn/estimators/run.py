"""Run a method on a study."""

import logging
import time
from dataclasses import replace

import numpy as np

from glvpinn.core.fit import Fit
from glvpinn.core.seeds import derive_seed
from glvpinn.core.study import Study
from glvpinn.estimators.combine import average_subjects, pool_members
from glvpinn.estimators.interface import load_estimator
from glvpinn.estimators.method import Method

log = logging.getLogger(__name__)


def run_method(study: Study, method: Method, seed: int) -> Fit:
    """A fit that breaks down is returned with its status. Bad input raises `InputError`."""
    members = [run_member(study, method, seed, member) for member in range(method.wrapping.members)]
    return replace(pool_members(members), method=method.name, seed=seed, settings=method.as_entry())


def run_member(study: Study, method: Method, seed: int, member: int) -> Fit:
    """One member of an ensemble. Member 0 is the method's fit without an ensemble."""
    if method.wrapping.members > 1:
        log.info("Member %d of %d", member + 1, method.wrapping.members)
    seed = derive_seed(seed, "member", member)
    if method.wrapping.replicates == "joint":
        return _timed(study, method, seed)
    fits = []
    for subject in study.subjects:
        log.info("Subject %s", subject.name)
        fits.append(_timed(study.with_subjects([subject]), method, derive_seed(seed, subject.name)))
    return average_subjects(study, fits)


def _timed(study: Study, method: Method, seed: int) -> Fit:
    estimator = load_estimator(method.wrapping.estimator)
    clock, cpu = time.perf_counter(), time.process_time()
    try:
        fit = estimator.fit(study, method.settings, seed)
    except (np.linalg.LinAlgError, ArithmeticError) as error:
        fit = Fit.without_estimate(study, "failed", f"The fit broke down: {error}")
    if fit.usable and not np.isfinite(fit.estimate.as_matrix()).all():
        fit = Fit.without_estimate(study, "diverged", "The fit gave estimates that are not finite.")
    return replace(fit, seconds=time.perf_counter() - clock, core_seconds=time.process_time() - cpu)
