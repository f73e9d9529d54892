"""From a study to a `Fit`."""

import logging

import numpy as np
import scipy.interpolate  # noqa: F401  # The basis imports it late; this keeps it off the clock.
from threadpoolctl import threadpool_limits

from glvpinn.core.arrays import Floats
from glvpinn.core.fit import Fit, Trajectory
from glvpinn.core.noise import Noise
from glvpinn.core.parameters import Parameters
from glvpinn.core.study import Study
from glvpinn.estimators.fast_pinn.network import Network
from glvpinn.estimators.fast_pinn.prior import NormalPrior
from glvpinn.estimators.fast_pinn.settings import FastPinnSettings
from glvpinn.estimators.fast_pinn.training import Training
from glvpinn.estimators.grid import refined
from glvpinn.estimators.units import Units

log = logging.getLogger(__name__)


def fit_fast_pinn(study: Study, settings: FastPinnSettings, seed: int) -> Fit:
    units = Units.for_sizes(study)
    scaled = units.rescale(study)
    readings = np.vstack([np.where(s.observed, s.abundances, np.inf) for s in scaled.subjects])
    floors = np.where(readings > 0, readings, np.inf).min(axis=0).clip(max=1) / 2
    kinds = [settings.noise]
    if settings.noise == "auto":
        kinds = ["additive"] if (readings < 0).any() else ["additive", "log"]
    prior = NormalPrior(study, units, settings.ranges, seed)
    # The matrices are small, so more threads only slow them. Trial steps overflow harmlessly.
    with threadpool_limits(1), np.errstate(over="ignore", invalid="ignore"):
        trained = [
            _train(scaled, prior, settings.units, floors if k == "log" else None) for k in kinds
        ]
        best = max(trained, key=lambda state: state.log_evidence)
        draws = best.prior.draws(best.information, best.theta, settings.draws)
        trajectories = _trajectories(best, scaled)
    matrices = draws.reshape(-1, *best.shape)
    additive = best.networks[0].additive
    noise = Noise(
        "additive" if additive else "log",
        measurement=np.tile(best.sds * (units.abundances if additive else 1), (len(draws), 1)),
        floor=np.zeros(len(floors)),
        process=np.full((len(draws), len(floors)), (best.physics * units.time) ** -0.5),
    )
    log.info("Measurement noise: %s", noise.kind)
    warnings = {
        "The training stopped before it had converged.": not best.converged,
        "Without stated ranges, fast_pinn's intervals are too narrow where data are few. "
        "Check its verdicts with the method posterior.": settings.ranges is None,
    }
    fit = Fit(
        scaled,
        Parameters.from_matrix(matrices.mean(axis=0)),
        status="ok" if best.converged else "not_converged",
        sd=Parameters.from_matrix(matrices.std(axis=0)),
        draws=Parameters.from_matrix(matrices),
        noise=noise,
        trajectories=trajectories,
        warnings=tuple(warning for warning, applies in warnings.items() if applies),
        diagnostics={"noise": noise.kind, "physics_weight": float(best.physics)},
    )
    return units.restore(fit, study)


def _train(study: Study, prior: NormalPrior, units: int, floors: Floats | None) -> Training:
    networks = [
        Network(study, subject, units, floors)
        for subject in study.subjects
        if np.ptp(subject.times) > 0
    ]
    return Training(networks, prior).run()


def _trajectories(state: Training, study: Study) -> tuple[Trajectory, ...]:
    if len(state.networks) < len(study.subjects):
        return ()
    covariance, paths = state.covariance, []
    for network, weights, system in zip(state.networks, state.weights, state.systems, strict=True):
        subject = network.subject
        basis = network.basis(times := refined(subject.times))
        x = np.exp(basis @ weights) * subject.present_at(times)
        paths.append(Trajectory(times, x, x * np.sqrt(system.output_variances(basis, covariance))))
    return tuple(paths)
