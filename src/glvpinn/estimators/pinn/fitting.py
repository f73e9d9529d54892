"""One PINN fit: the start, the training schedule and the result."""

import logging
from typing import Any

import numpy as np

from glvpinn.core.arrays import Floats
from glvpinn.core.fit import Fit, Trajectory
from glvpinn.core.parameters import Parameters, draw_uniform
from glvpinn.core.seeds import stream
from glvpinn.core.study import Study, Subject
from glvpinn.estimators.grid import refined
from glvpinn.estimators.pinn.backend import tf
from glvpinn.estimators.pinn.compiled import CompiledTrainer
from glvpinn.estimators.pinn.lbfgs import polish
from glvpinn.estimators.pinn.loss import residual, total_loss
from glvpinn.estimators.pinn.model import Pinn, StockTrainer
from glvpinn.estimators.pinn.network import input_with_slope, output_with_slope
from glvpinn.estimators.pinn.points import Points, collocation_points, training_points
from glvpinn.estimators.pinn.settings import PinnSettings
from glvpinn.estimators.pinn.unknowns import decode
from glvpinn.estimators.spline import SplineSettings, fit_spline

log = logging.getLogger(__name__)

# Control returns this often, to show progress, to notice NaN and to let Ctrl-C through.
STEPS_AT_A_TIME = 2000
FAR_OFF = (
    "The network fits the data no better than each taxon's mean, so the estimates mean little. "
    "Try more steps, or a lower learning_rate."
)


def fit_subject(study: Study, settings: PinnSettings, seed: int) -> Fit:
    with tf.device("CPU"):
        model = Pinn(_start(study, settings, seed), settings, seed)
        points = _train(model, study, seed)
        diagnostics = {}
        if settings.lbfgs_steps and _is_finite(model):
            log.info("L-BFGS")
            diagnostics = polish(model, points)
        outputs = _outputs(model, points)
        loss = float(total_loss(model.variables, outputs, points, settings.steps, settings))
        if not np.isfinite(loss):
            reason = "The loss stopped being finite. Try a lower learning_rate."
            return Fit.without_estimate(study, "diverged", reason)
        path = _trajectory(model, study)
        follows = _follows_the_data(path, study.subjects[0])
        return Fit(
            study,
            model.parameters,
            status="ok" if follows else "not_converged",
            trajectories=(path,),
            warnings=() if follows else (FAR_OFF,),
            diagnostics={"loss": loss, "collocation_points": len(points.times), **diagnostics},
        )


def _follows_the_data(path: Trajectory, subject: Subject) -> bool:
    readings = np.ma.masked_array(subject.abundances, ~subject.observed)
    fitted = path.mean[path.times.searchsorted(subject.times)]
    return bool(((readings - fitted) ** 2).sum() < (readings.anom(axis=0) ** 2).sum())


def _start(study: Study, settings: PinnSettings, seed: int) -> Parameters:
    if settings.start == "spline":
        return fit_spline(study, SplineSettings(), seed).estimate
    sizes = len(study.taxa), len(study.perturbations)
    return draw_uniform(settings.start_ranges, *sizes, stream(seed, "start"))


def _train(model: Pinn, study: Study, seed: int) -> Points:
    """Run Adam, and return the points that it ended on."""
    settings = model.settings
    trainer = (CompiledTrainer if settings.trainer == "compiled" else StockTrainer)(model, seed)
    points = training_points(study, settings, np.empty(0)).astype(settings.precision)
    add_at = round(settings.add_points_after * settings.steps) if settings.added_points else None
    stops = {*range(0, settings.steps, STEPS_AT_A_TIME), settings.steps, add_at or 0}
    done = 0
    for stop in sorted(stops):
        if stop > done:
            trainer.train(points, done, stop)
            log.info("Step %d of %d", stop, settings.steps)
        if not _is_finite(model):
            break
        if stop == add_at:
            added = _largest_residuals(model, study)
            points = training_points(study, settings, added).astype(settings.precision)
        done = stop
    return points


def _is_finite(model: Pinn) -> bool:
    return all(np.isfinite(variable.numpy()).all() for variable in model.variables)


def _outputs(model: Pinn, points: Points) -> tuple[Any, Any]:
    inputs = input_with_slope(tf.constant(points.times), model.settings)
    return output_with_slope(model.variables[:-1], inputs)


def _largest_residuals(model: Pinn, study: Study) -> Floats:
    settings, times = model.settings, study.subjects[0].times
    candidates = np.linspace(times[0], times[-1], settings.candidate_points)
    points = collocation_points(study, candidates).astype(settings.precision)
    errors = residual(*_outputs(model, points), decode(model.unknowns, settings), points)
    order = np.argsort(-np.linalg.norm(errors, axis=1), kind="stable")
    return candidates[order[: settings.added_points]]


def _trajectory(model: Pinn, study: Study) -> Trajectory:
    settings = model.settings
    times = refined(study.subjects[0].times)
    points = collocation_points(study, times).astype(settings.precision)
    # `Model.predict` would turn dropout off, and the band would have no width.
    passes = [
        model.net(points.times, training=True).numpy() * points.present
        for _ in range(settings.dropout_passes if settings.dropout else 1)
    ]
    sd = np.std(passes, axis=0, ddof=1, dtype=float) if settings.dropout else None
    return Trajectory(times, np.mean(passes, axis=0, dtype=float), sd)
