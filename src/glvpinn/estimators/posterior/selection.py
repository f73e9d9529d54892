"""Set up the model that suits a study, and find its peak."""

import logging
from contextlib import suppress
from dataclasses import replace

import numpy as np

from glvpinn.core.errors import InputError
from glvpinn.core.noise import NoiseKind
from glvpinn.core.study import Study
from glvpinn.estimators.posterior.settings import PosteriorSettings
from glvpinn.inference.courses import Courses
from glvpinn.inference.grid import lay_out
from glvpinn.inference.knowledge import gather
from glvpinn.inference.prior import Prior
from glvpinn.inference.scaling import rescale
from glvpinn.inference.search import BREAKDOWNS, Peak, climb, refined, with_courses
from glvpinn.inference.state import Model, State
from glvpinn.model.measurement import MODELS

log = logging.getLogger(__name__)

FIRST_STEPS, IDLE_STEPS, BUSY_STEPS = 10, 3, 64  # of a time course
NEEDED = 1.0  # effective degrees of freedom in a taxon's course
STRONG = 0.06  # its drift, in scaled units
LARGE_SHARED = 0.3  # an SD, in log abundance
JOINT_SEARCH, JOINT_CHAIN = 5e8, 8e9  # the most `joint_work`


def find_peak(study: Study, settings: PosteriorSettings) -> Peak:
    scaled, full = rescale(study, study.robust_abundances), settings.model == "full"
    knowledge = gather(scaled, settings.ranges, settings.priors, settings.interactions)
    if not knowledge.free.any():
        raise InputError("`ranges` and `priors` fix every parameter. Leave some to estimate.")
    grid = lay_out(scaled, Courses(scaled, FIRST_STEPS * full))
    log.info("Searching for the best fit")
    peaks = []
    for kind in _kinds(study, settings):
        model = Model(grid, MODELS[kind], Prior(knowledge), full, joint=False)
        model = replace(model, joint=model.joint_work < JOINT_SEARCH)
        with suppress(*BREAKDOWNS):  # A kind of noise that does not suit the data may lead nowhere.
            peak = climb(*refined(model, State.first(model)), 5, shaped=False)
            peaks.append(climb(*refined(peak.model, peak.state), 10))
    if not peaks:
        raise ArithmeticError("the model cannot follow these data")
    best = max(peaks, key=lambda peak: (_plausible(peak), peak.log_evidence))
    log.info("Measurement noise: %s", best.model.measurement.kind)
    return with_suited_course(best)


def with_suited_course(best: Peak) -> Peak:
    """With as many steps as the data ask for, and the filter that goes with them."""
    model, state, busy = best.model, best.state, False
    scaled = model.grid.scaled
    if model.grid.courses.size:
        best = climb(best.model, best.state, 8)
        steps = _steps_for(best)
        (model, state), busy = with_courses(best, Courses(scaled, steps)), steps == BUSY_STEPS
    # Where unrecorded causes drive the data, no path may be bent to explain another taxon's. But
    # only the joint filter can tell a large error that taxa share from their own movements.
    apart = busy and model.levels.variances(state.levels)["shared"][0] < LARGE_SHARED**2
    best = climb(replace(model, joint=model.joint_work < JOINT_CHAIN and not apart), state, 1)
    return climb(*refined(best.model, best.state), 8)


def _plausible(peak: Peak) -> bool:
    """Additive errors can vanish and leave all scatter to the dynamics, as factors."""
    freedom = peak.freedom[peak.model.levels.blocks["measurement"]].sum()
    return peak.model.measurement.kind != "additive" or freedom > peak.model.grid.seen.sum() / 2


def _steps_for(peak: Peak) -> int:
    drift = peak.model.levels.blocks["drift"]
    if peak.freedom[drift].mean() < NEEDED:
        return IDLE_STEPS
    return BUSY_STEPS if np.exp(peak.state.levels[drift]).mean() > STRONG else FIRST_STEPS


def _kinds(study: Study, settings: PosteriorSettings) -> list[NoiseKind]:
    sequenced = all(subject.sequencing is not None for subject in study.subjects)
    if settings.noise == "reads" and not sequenced:
        raise InputError(
            "noise: `reads` needs counts of reads and a total for each sample, and these data "
            "hold abundances. Leave the noise at `auto`."
        )
    if settings.noise != "auto":
        return [settings.noise]
    return ["reads"] if sequenced and len(study.taxa) > 1 else ["log", "additive"]
