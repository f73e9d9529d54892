"""The figures that run saved networks."""

from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure

from glvpinn.hybrid.adaptive import simulate
from glvpinn.hybrid.scaling import scaled
from glvpinn.report import ude_curves
from glvpinn.report.style import notice
from glvpinn.report.ude_curves import Curves
from glvpinn.studies.ude.fitting import Trial
from glvpinn.studies.ude.settings import UdeFigure
from glvpinn.studies.ude.stored import Stored

# Bands are drawn on fewer times than areas are measured on, which keeps their PDFs small.
POINTS, BAND_POINTS = 481, 151


def replayed(figure: UdeFigure, settings: dict[str, Stored]) -> Figure:
    """`settings` is keyed by the panels' titles."""
    for title, setting in settings.items():
        if not len(setting.networks()):
            return notice(f"Every start failed at {title}.")
    # Settings of one data set and recipe share a model, and so its compiled code.
    tasks = {title: s.task.model_copy(update={"weights": ()}) for title, s in settings.items()}
    trials = {task: Trial(task) for task in set(tasks.values())}
    curves = [_curves(figure, title, s, trials[tasks[title]]) for title, s in settings.items()]
    trial = trials[next(iter(tasks.values()))]
    state, output = next(iter(trial.data.observed)), trial.model.network.outputs[0]
    if figure.kind == "forecast":
        return ude_curves.forecast_bands(curves, trial.model.states)
    if figure.kind == "curves":
        return ude_curves.fits_and_outputs(curves, state, output)
    if figure.kind == "areas":
        areas = {c.title: np.array(np.trapezoid(c.fitted[output], c.times)) for c in curves}
        return ude_curves.area_boxes(areas, output)
    columns = len({list(setting.labels.values())[-1] for setting in settings.values()})
    return ude_curves.curve_grid(curves, columns, state)


def _curves(figure: UdeFigure, title: str, setting: Stored, trial: Trial) -> Curves:
    model, series, truth = trial.model, trial.seen, trial.case.truth
    if setting.task.recipe.scaled:
        model, _ = scaled(model, [series])
    series = replace(series, start={**series.start, **figure.start})
    points = BAND_POINTS if figure.kind == "forecast" else POINTS
    times = np.linspace(series.times[0], figure.until or trial.data.times[-1], points)
    networks = setting.networks(None if figure.kind == "grid" else setting.task.top)
    if truth:
        truth = replace(truth, start={**truth.start, **figure.start})
    return Curves(
        title,
        times,
        simulate(model, networks, series, times),
        truth.solve(model, times) if truth and figure.kind != "grid" else {},
        "Reference" if trial.case.measured else "Truth",
        trial.data.times,
        {} if figure.start else trial.data.observed,
        trial.case.standard_errors,
        None if figure.start else series.times[-1],
    )
