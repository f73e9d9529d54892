"""From a study to a `Fit`: choose the model, find its peak, sample, and judge the result."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from glvpinn.core.arrays import Floats
from glvpinn.core.fit import Fit
from glvpinn.core.parameters import Parameters
from glvpinn.core.seeds import stream
from glvpinn.core.study import Study
from glvpinn.core.words import listing
from glvpinn.estimators.posterior.conflicts import conflict_warnings
from glvpinn.estimators.posterior.convergence import Convergence, judge
from glvpinn.estimators.posterior.selection import find_peak
from glvpinn.estimators.posterior.settings import PosteriorSettings
from glvpinn.inference.chain import Draws, sample
from glvpinn.inference.knowledge import fastest_limitation
from glvpinn.inference.results import noise_of, trajectories_of, variation_of
from glvpinn.inference.search import BREAKDOWNS, Peak
from glvpinn.inference.state import Model

log = logging.getLogger(__name__)

DRAWS, WARM_UP = 300, 90
DOUBLINGS = 2  # of a short chain that has not converged, unless the user set its length
LONG_CHAINS, LONG_DRAWS = 4, 1000
PRESSING = 0.7  # of the fastest self-limitation that the prior allows


def fit_posterior(study: Study, settings: PosteriorSettings, seed: int) -> Fit:
    with small_matrices():
        return sample_around(find_peak(study, settings), settings, seed)


@contextmanager
def small_matrices() -> Iterator[None]:
    """More threads would only slow them. Wild steps overflow harmlessly."""
    with threadpool_limits(1), np.errstate(all="ignore"):
        yield


def sample_around(peak: Peak, settings: PosteriorSettings, seed: int) -> Fit:
    model, (chains, verdict) = peak.model, _chains(peak, settings, seed)
    states = [state for chain in chains for state in chain.states]
    theta = np.array([state.theta for state in states])
    paths = np.concatenate([chain.paths for chain in chains])
    draws, study = model.parameters(theta), model.grid.scaled.study
    return Fit(
        study,
        model.parameters(theta.mean(axis=0)),
        status="ok" if verdict.converged else "not_converged",
        sd=Parameters.from_matrix(draws.as_matrix().std(axis=0)),
        draws=draws,
        noise=noise_of(model, states),
        variation=variation_of(model, states, paths) if model.full else None,
        false_sign_rate=settings.false_sign_rate,
        trajectories=trajectories_of(model, paths),
        warnings=(*verdict.warnings, *_too_fast(model, theta), *conflict_warnings(study, settings)),
        diagnostics={
            "noise": model.measurement.kind,
            "filter": "joint" if model.joint else "by_taxon",
            "sampler": settings.sampler,
            **verdict.diagnostics,
        },
    )


def _too_fast(model: Model, theta: Floats) -> tuple[str, ...]:
    scaled = model.grid.scaled
    limitations = np.median(np.diagonal(theta[..., 1:], axis1=1, axis2=2), axis=0)
    pressing = limitations < PRESSING * fastest_limitation(scaled)
    if not pressing.any():
        return ()
    names = listing([scaled.study.taxa[taxon] for taxon in np.flatnonzero(pressing)])
    return (
        f"The samples are too far apart to show how fast these taxa settle: {names}. Their rates "
        "may be much larger than estimated, and only ratios of them are known.",
    )


def _chains(peak: Peak, settings: PosteriorSettings, seed: int) -> tuple[list[Draws], Convergence]:
    long, free = settings.sampler != "short", peak.model.prior.knowledge.free
    length = settings.draws or (LONG_DRAWS if long else DRAWS)
    levels = peak.model.levels.revived(peak.state.levels)
    peak = replace(peak, state=replace(peak.state, levels=levels))
    starts, warm_up = [peak] * (LONG_CHAINS if long else 1), max(WARM_UP, length // 5)
    streams = [stream(seed, "chain", index) for index in range(len(starts))]
    for _ in range(1 if long or settings.draws else 1 + DOUBLINGS):
        log.info("Sampling")
        chains = [_chain(s, warm_up, length, rng) for s, rng in zip(starts, streams, strict=True)]
        verdict = judge(np.array([[state.theta[free] for state in c.states] for c in chains]))
        if verdict.converged:
            break
        starts, warm_up, length = [replace(peak, state=chains[0].last)], 0, 2 * length
    return chains, verdict


def _chain(start: Peak, warm_up: int, length: int, rng: np.random.Generator) -> Draws:
    """A rare wild step can break a chain, which then gets one more try."""
    try:
        return sample(start, warm_up, length, rng)
    except BREAKDOWNS:
        log.info("The chain broke down, and starts again")
        return sample(start, warm_up, length, rng)
