"""Simulate a fitted community under any design, with the fit's uncertainty and noise."""

from dataclasses import dataclass, replace

import numpy as np

from glvpinn.core.arrays import Flags, Floats, spaced
from glvpinn.core.errors import InputError
from glvpinn.core.fit import Fit
from glvpinn.core.parameters import Parameters
from glvpinn.core.seeds import stream
from glvpinn.core.study import Study, Subject, edges_within
from glvpinn.forecasting.starts import likely_starts
from glvpinn.forecasting.surroundings import Surroundings, is_uncertain, with_offsets
from glvpinn.model.measurement import measure

STEP = 0.1  # as a share of the community's fastest time scale
MAX_STEPS = 5000  # over a whole series, so that no draw can hang
CEILING = 10  # times the largest total
START_RANGE = 5.0  # a reading's error must not wipe out a taxon that was put in
TINY = 1e-100


@dataclass(frozen=True, eq=False)
class Forecast:
    """Abundances in the user's units. A taxon is exactly zero while absent."""

    times: Floats  # (times,)
    states: Floats  # (draws, times, taxa), with process noise
    observations: Floats  # the same with measurement noise
    point: Floats  # (times, taxa): the states averaged as log(x + floor)
    capped: Flags  # (draws,): which draws ran into the ceiling


def simulate_forward(
    fit: Fit,
    design: Subject,
    *,
    draws: int,
    seed: int,
    ceiling: float | None = None,
    measured_start: bool = False,
) -> Forecast:
    """Forecast at the design's times, from each taxon's abundance at its first sample present.

    No abundance passes `ceiling`, by default ten times the largest total that the fit has seen.
    With `measured_start`, those abundances are readings, and each draw starts at a value that
    they make likely. A fit with nothing uncertain in it gives a single draw.
    """
    fit.require_estimates("forecast from")
    rng = stream(seed, "forecast")
    noise, variation = fit.noise, fit.variation
    count = draws if fit.draws or noise or fit.members or is_uncertain(variation) else 1
    available = fit.draws or fit.some_draws(1)
    parameters = available.map(lambda block: block[spaced(count, len(block))])
    surroundings = None
    if variation is not None:
        surroundings = Surroundings(variation, fit.study, design, parameters, seed)
        parameters = with_offsets(variation, fit.study, design, parameters, seed)
    depths = _depths(fit.study, design)
    process: Floats = np.zeros(parameters.growth.shape)
    if noise is not None:
        levels = spaced(count, len(noise.process))
        process = noise.process[levels]
    if ceiling is None:
        ceiling = CEILING * fit.study.largest_total
    starts = np.tile(_starts(fit.study, design), (count, 1))
    learnt = measured_start and variation is not None
    if learnt and (likely := likely_starts(fit, design.group, starts[0], count, rng)) is not None:
        starts = likely
    elif noise is not None and measured_start:
        first = None if depths is None else depths[:1]
        moved = measure(noise, levels, starts[:, None], rng, first)[:, 0]
        starts = np.where(starts > 0, moved.clip(starts / START_RANGE, starts * START_RANGE), 0)
    states, capped = _paths(
        fit.study, design, starts, parameters, process, ceiling, rng, surroundings
    )
    if fit.members is not None:
        states = _widened(states, fit.members, fit.study, design, ceiling, stream(seed, "members"))
    observations = states
    if noise is not None:
        observations = np.where(design.present, measure(noise, levels, states, rng, depths), 0.0)
    floor = fit.study.floor
    point = floor * np.expm1(np.log1p(states / floor).mean(axis=0))
    return Forecast(design.times, states, observations, point.clip(max=states.max(axis=0)), capped)


def median_depth(study: Study) -> float | None:
    """The reads of a usual sample, if the study was sequenced."""
    depths = [d for s in study.subjects if s.sequencing for d in s.sequencing.depths if d > 0]
    return float(np.ceil(np.median(depths))) if depths else None


def _depths(study: Study, design: Subject) -> Floats | None:
    own: Floats = np.zeros(len(design.times))
    if design.sequencing is not None and len(design.sequencing.depths) == len(own):
        own = design.sequencing.depths
    if (own > 0).all():
        return own
    usual = median_depth(study)
    return None if usual is None else np.where(own > 0, own, usual)


def _entering(design: Subject) -> Flags:
    return design.present & (design.present.cumsum(axis=0) == 1)


def _starts(study: Study, design: Subject) -> Floats:
    starts = np.where(_entering(design), design.abundances, 0).sum(axis=0)
    if np.isnan(starts).any():
        taxon = study.taxa[int(np.isnan(starts).argmax())]
        raise InputError(f"Subject '{design.name}': give '{taxon}' an abundance to start from.")
    return starts.clip(0)


def _paths(
    study: Study,
    design: Subject,
    starts: Floats,
    parameters: Parameters,
    process: Floats,
    ceiling: float,
    rng: np.random.Generator,
    surroundings: Surroundings | None = None,
) -> tuple[Floats, Flags]:
    times, entering = design.times, _entering(design)
    edges = edges_within(design.perturbations, times[0], times[-1])
    if surroundings is not None:
        edges = np.union1d(edges, surroundings.knots)
    shortest = (times[-1] - times[0]) / MAX_STEPS
    x = np.zeros(process.shape)
    states = np.empty((len(x), *entering.shape))
    capped = np.zeros(len(x), dtype=bool)
    now, strengths = times[0], np.abs(parameters.interactions)
    growth = parameters.growth
    for sample, time in enumerate(times):
        for end in [*edges[(edges > now) & (edges < time)], time]:
            u = study.inputs(design, np.array([now])).T
            if surroundings is not None and end > now:
                parameters = replace(parameters, growth=growth + surroundings.over(now, end))
            left = np.full(len(x), end - now, dtype=float)
            while (late := left > 0).any():
                # Picking rows copies their matrices, which costs as much as a step.
                moving = slice(None) if late.all() else late
                some = parameters.at(moving)
                longest = _step_length(some, strengths[moving], x[moving], u)
                step = np.minimum(longest.clip(shortest), left[moving])
                # Half of the noise on either side of the step keeps the stationary variance.
                sds = process[moving] * np.sqrt(step / 2)[:, None]
                moved = _advance(some, _kicked(x[moving], sds, rng), u, step, ceiling)
                capped[moving] |= (moved >= ceiling).any(axis=1)
                x[moving] = _kicked(moved, sds, rng).clip(max=ceiling)
                left[moving] -= step
            now = end
        x[:, entering[sample]] = starts[:, entering[sample]]
        states[:, sample] = x
    return states, capped


def _widened(
    states: Floats,
    members: Parameters,
    study: Study,
    design: Subject,
    ceiling: float,
    rng: np.random.Generator,
) -> Floats:
    """Scatter log abundances by Student's distribution for one more model like the members.

    Each draw is one mixture of their deviations, so that it is consistent between designs.
    """
    count, still = len(members.growth), np.zeros(members.growth.shape)
    starts = _starts(study, design) + still
    weights = rng.standard_normal((len(states), count))
    weights *= np.sqrt((1 + 1 / count) / rng.chisquare(count - 1, (len(states), 1)))
    paths = np.log(_paths(study, design, starts, members, still, ceiling, rng)[0].clip(TINY))
    deviations = np.tensordot(weights, paths - paths.mean(axis=0), 1)
    return _times_exp(states, deviations).clip(max=ceiling)


def _kicked(x: Floats, sds: Floats, rng: np.random.Generator) -> Floats:
    return _times_exp(x, sds * rng.standard_normal(x.shape)) if sds.any() else x


def _times_exp(x: Floats, exponent: Floats) -> Floats:
    return x * np.exp(exponent.clip(-50, 50))


def _step_length(parameters: Parameters, strengths: Floats, x: Floats, u: Floats) -> Floats:
    feedback = (strengths @ x[..., None])[..., 0]
    if parameters.correction and not parameters.correction.alone:
        feedback += np.abs(parameters.correction.rate(x[..., None], u)[..., 0])
    rate = np.abs(parameters.rate(x[..., None], u)[..., 0])
    return STEP / np.where(x > 0, np.maximum(feedback, rate) / 2, 0).max(axis=1).clip(TINY)


def _advance(parameters: Parameters, x: Floats, u: Floats, step: Floats, ceiling: float) -> Floats:
    """A midpoint step that solves each taxon's logistic part exactly, so it is stable if stiff."""
    own = np.diagonal(parameters.interactions, axis1=1, axis2=2).clip(max=0)

    def logistic(others: Floats, length: Floats) -> Floats:
        growth = parameters.rate(others[..., None], u)[..., 0] - own * others
        growth[growth == 0] = TINY
        decay = (-growth * length).clip(-50, 50)
        return (x / (np.exp(decay) + own * x * np.expm1(decay) / growth)).clip(max=ceiling)

    return logistic(logistic(x, step[:, None] / 2), step[:, None])
