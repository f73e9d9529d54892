"""From a study to a `Fit`: choose the model, find its peak, sample, and judge the result."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from glvpinn.core.arrays import Floats
from glvpinn.core.errors import InputError
from glvpinn.core.fit import Fit
from glvpinn.core.noise import Noise
from glvpinn.core.parameters import Parameters
from glvpinn.core.seeds import stream
from glvpinn.core.study import Study
from glvpinn.estimators.posterior.chain import Chain, Draws
from glvpinn.estimators.posterior.course import NoiseKind, rescale
from glvpinn.estimators.posterior.dynamics import Dynamics
from glvpinn.estimators.posterior.knowledge import gather
from glvpinn.estimators.posterior.likelihood import Likelihood
from glvpinn.estimators.posterior.mixing import rhat_and_ess
from glvpinn.estimators.posterior.old_selection import (
    Candidate,
    choose_noise,
    is_approximate,
    restrain,
)
from glvpinn.estimators.posterior.optimise import Point, climb
from glvpinn.estimators.posterior.prior import Prior
from glvpinn.estimators.posterior.settings import PosteriorSettings
from glvpinn.estimators.posterior.smoothing import trajectories

log = logging.getLogger(__name__)

MAX_ROUNDS = 60
NUTS_CHAINS, NUTS_DRAWS = 4, 1000
FEWEST_DRAWS, MOST_DRAWS = 300, 2000
STUCK_RHAT = 1.5
WILD_LOG_SD = 1.0  # the filter is linearised, and covers too little at larger errors


def fit_posterior(study: Study, settings: PosteriorSettings, seed: int) -> Fit:
    with small_matrices():
        return sample_around(find_peak(study, settings), settings, seed)


@contextmanager
def small_matrices() -> Iterator[None]:
    """More threads would only slow them. Wild proposals overflow harmlessly."""
    with threadpool_limits(1), np.errstate(all="ignore"):
        yield


def find_peak(study: Study, settings: PosteriorSettings) -> Candidate:
    scaled = rescale(study)
    knowledge = gather(scaled, settings)
    if not knowledge.free.any():
        raise InputError("`ranges` and `priors` fix every parameter. Leave some to estimate.")
    kinds: list[NoiseKind] = ["log", "additive"] if settings.noise == "auto" else [settings.noise]
    log.info("Searching for the best fit")
    model = choose_noise(scaled, Prior(knowledge), kinds)
    log.info("Measurement noise: %s", model.likelihood.kind)
    restrained = restrain(model) if is_approximate(model) else None
    model = restrained or model
    peak, found = climb(model.likelihood, model.prior, model.point, MAX_ROUNDS, knowledge.coupled)
    return replace(model, point=peak, at_peak=found)


def sample_around(model: Candidate, settings: PosteriorSettings, seed: int) -> Fit:
    likelihood, knowledge = model.likelihood, model.prior.knowledge
    scaled, restrained = likelihood.scaled, model.prior.held_levels is not None
    chains = _sample(Dynamics(likelihood, model.prior), model.point, settings, seed)
    mixing, trouble = _judge(chains, knowledge.free, settings.sampler == "nuts")
    theta = np.concatenate([chain.theta for chain in chains])
    levels = np.concatenate([chain.levels for chain in chains])
    draws = likelihood.parameters(theta)
    warnings = [trouble] if trouble else []
    if not trouble and (stuck := mixing["stuck_parameters"]):
        warnings.append(
            f"The sampler explored {stuck} of {knowledge.free.sum()} parameters poorly (R-hat "
            f"above {STUCK_RHAT}), so their intervals may be too narrow. More `draws` would help."
        )
    if divergences := mixing["divergences"]:
        warnings.append(f"NUTS diverged in {divergences} moves, so it may have missed some values.")
    if faulty := int(model.faulty.sum()):
        taxa = [scaled.study.taxa[i] for i in np.flatnonzero(model.faulty.any(axis=0))]
        warnings.append(
            f"Left out {faulty} of the readings as faulty, because the rest of the series "
            f"contradicts each by more than five SDs. The taxa concerned: {', '.join(taxa)}."
        )
    noise = _noise(likelihood, levels)
    if noise.kind == "log" and (wild := np.median(noise.measurement, axis=0) > WILD_LOG_SD).any():
        warnings.append(
            f"The readings of {wild.sum()} taxa typically err by a factor of about 3 or more. "
            "At such noise the intervals are too narrow; `glvpinn calibrate` measures by how much."
        )
    if restrained:
        warnings.append(
            "These data follow the gLV model only roughly, so the prior holds the interactions "
            "back. The strongest are likely to be understated."
        )
    return Fit(
        model.study,
        likelihood.parameters(theta.mean(axis=0)),
        status="not_converged" if trouble else "ok",
        sd=Parameters.from_matrix(draws.as_matrix().std(axis=0)),
        draws=draws,
        noise=noise,
        trajectories=trajectories(likelihood, theta, levels),
        warnings=tuple(warnings),
        diagnostics={
            "noise": likelihood.kind,
            "prior": "restrained" if restrained else "free",
            "faulty_readings": faulty,
            "peak_found": model.at_peak,
            "sampler": settings.sampler,
            **mixing,
        },
    )


def _sample(dynamics: Dynamics, peak: Point, settings: PosteriorSettings, seed: int) -> list[Draws]:
    nuts, chains = settings.sampler == "nuts", []
    for index in range(NUTS_CHAINS if nuts else 1):
        log.info("Sampling chain %d", index + 1)
        chain = Chain(dynamics, peak, nuts, stream(seed, "chain", index))
        draws = settings.draws or (NUTS_DRAWS if nuts else None)
        chain.warm_up(max((draws or _affordable_draws(chain, leaps=6)) // 4, 100))
        chains.append(chain.sample(draws or _affordable_draws(chain, chain.leaps)))
    return chains


def _affordable_draws(chain: Chain, leaps: int) -> int:
    """About a second's worth for 50 parameters, rising to 22 seconds' worth.

    The work is counted and not timed, so that the result does not depend on the machine.
    """
    likelihood = chain.dynamics.likelihood
    likelihood.value(*chain.dynamics.split(chain.position))
    taxa, size = likelihood.taxa, int(chain.dynamics.prior.knowledge.free.sum())
    gradient = 4e-5 + likelihood.tape.steps[-1] * taxa * (5e-8 + 8e-10 * taxa)
    move = 1.5e-4 + 4e-11 * size**3 + (leaps + 1) * gradient
    seconds = np.clip((size / 50) ** 1.4, 0.7, 22)
    return int(np.clip(seconds / move, FEWEST_DRAWS, MOST_DRAWS))


def _judge(chains: list[Draws], free: np.ndarray, nuts: bool) -> tuple[dict[str, Any], str]:
    """Diagnostics, and a warning if the draws cannot be trusted."""
    rhat, ess = rhat_and_ess(np.stack([chain.theta[:, free] for chain in chains]))
    acceptance = float(np.mean([chain.acceptance for chain in chains]))
    draws = len(chains[0].theta)
    diagnostics = {
        "chains": len(chains),
        "draws": draws,
        "rhat_max": float(rhat.max()),
        "stuck_parameters": int((rhat > STUCK_RHAT).sum()),
        "ess_min": float(ess.min()),
        "ess_median": float(np.median(ess)),
        "acceptance": acceptance,
        "divergences": sum(chain.divergences for chain in chains),
    }
    # Among thousands of parameters in one short chain, a few look bad by chance.
    worst = float(rhat.max() if nuts else np.quantile(rhat, 0.9))
    mixed = worst < 1.05 and ess.min() >= 100 if nuts else worst < 1.2 and np.median(ess) >= 20
    if mixed and acceptance > 0.1:
        return diagnostics, ""
    return diagnostics, (
        f"The sampler has not converged (R-hat {worst:.2f}, typically {np.median(ess):.0f} "
        f"effective draws), so the intervals may be too narrow. Set `draws` to {5 * draws}."
    )


def _noise(likelihood: Likelihood, levels: Floats) -> Noise:
    scaled, taxa = likelihood.scaled, likelihood.taxa
    sds = np.sqrt(likelihood.variances(levels))
    additive = likelihood.kind == "additive"
    censored = not additive and scaled.floor > 0
    return Noise(
        likelihood.kind,
        measurement=sds[:, :taxa] * (scaled.abundance_units if additive else 1),
        floor=scaled.abundance_units * (scaled.limits.clip(scaled.floor) if censored else 0),
        process=sds[:, taxa:-1] / np.sqrt(scaled.time_unit),
        shared=sds[:, -1],
    )
