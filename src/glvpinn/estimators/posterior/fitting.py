"""From a study to a `Fit`: choose the model, find its peak, sample, and judge the result."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from threadpoolctl import threadpool_limits

from glvpinn.core.fit import Fit
from glvpinn.core.parameters import Parameters
from glvpinn.core.seeds import stream
from glvpinn.core.study import Study
from glvpinn.estimators.posterior.conflicts import conflict_warnings
from glvpinn.estimators.posterior.convergence import judge
from glvpinn.estimators.posterior.selection import find_peak
from glvpinn.estimators.posterior.settings import PosteriorSettings
from glvpinn.inference.chain import sample
from glvpinn.inference.results import noise_of, trajectories_of, variation_of
from glvpinn.inference.search import Peak

log = logging.getLogger(__name__)

DRAWS, WARM_UP = 300, 80
LONG_CHAINS, LONG_DRAWS = 4, 1000


def fit_posterior(study: Study, settings: PosteriorSettings, seed: int) -> Fit:
    with small_matrices():
        return sample_around(find_peak(study, settings), settings, seed)


@contextmanager
def small_matrices() -> Iterator[None]:
    """More threads would only slow them. Wild steps overflow harmlessly."""
    with threadpool_limits(1), np.errstate(all="ignore"):
        yield


def sample_around(peak: Peak, settings: PosteriorSettings, seed: int) -> Fit:
    model, long = peak.model, settings.sampler != "short"
    length, chains = settings.draws or (LONG_DRAWS if long else DRAWS), []
    for index in range(LONG_CHAINS if long else 1):
        log.info("Sampling chain %d", index + 1)
        chains.append(sample(peak, max(WARM_UP, length // 4), length, stream(seed, "chain", index)))
    states = [state for chain in chains for state in chain.states]
    theta = np.array([state.theta for state in states])
    free = theta[:, model.prior.knowledge.free].reshape(len(chains), length, -1)
    mixing, converged, warnings = judge(free)
    draws, study = model.parameters(theta), model.grid.scaled.study
    return Fit(
        study,
        model.parameters(theta.mean(axis=0)),
        status="ok" if converged else "not_converged",
        sd=Parameters.from_matrix(draws.as_matrix().std(axis=0)),
        draws=draws,
        noise=noise_of(model, states),
        variation=variation_of(model, states) if model.full else None,
        false_sign_rate=settings.false_sign_rate,
        trajectories=trajectories_of(model, np.concatenate([chain.paths for chain in chains])),
        warnings=(*warnings, *conflict_warnings(study, settings)),
        diagnostics={
            "noise": model.measurement.kind,
            "filter": "joint" if model.joint else "by_taxon",
            "sampler": settings.sampler,
            **mixing,
        },
    )
