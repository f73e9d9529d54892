"""Draw one figure of the UDE study, from the saved scores or by running the saved networks."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from glvpinn.report.style import notice, plain, save_figure, styled
from glvpinn.report.ude_errors import error_clouds, errors_by_duration
from glvpinn.studies.ude.settings import UdeFigure
from glvpinn.studies.ude.stored import GOOD_LOG10_ERROR, Stored, mean_and_error, read_rows


def draw_figure(task_json: str, outputs: Sequence[str]) -> None:
    task = json.loads(task_json)
    figure, settings = UdeFigure.model_validate(task["figure"]), read_rows(task["rows"])
    recipes = list(dict.fromkeys(setting.labels["recipe"] for setting in settings))
    settings.sort(key=lambda s: (recipes.index(s.labels["recipe"]), *list(s.labels.values())[1:]))
    with styled():
        drawn = _drawn(figure, settings)
        labels = (axis.label for axes in drawn.axes for axis in (axes.xaxis, axes.yaxis))
        for label in (*labels, *drawn.texts):
            if unit := figure.units.get(label.get_text()):
                label.set_text(f"{label.get_text()} ({plain(unit)})")
        save_figure(drawn, outputs)


def _drawn(figure: UdeFigure, settings: list[Stored]) -> Figure:
    if figure.kind in ("errors", "durations"):
        if not all("log10_error" in setting.arrays for setting in settings):
            return notice("Errors need a case that simulates its data from a truth.")
        zero = settings[0].columns["zero_forecast_log10_error"]
        return (_errors if figure.kind == "errors" else _durations)(settings, zero)
    # JAX loads only for the figures that need it.
    from glvpinn.studies.ude.replay import replayed

    names = _varying(settings) or list(settings[0].weights)
    return replayed(figure, {_title(setting, names): setting for setting in settings})


def _errors(settings: list[Stored], zero: float) -> Figure:
    """Of the labels that vary, the one with most values runs along the axis."""
    *others, along = sorted(
        _varying(settings) or ["recipe"], key=lambda n: len({s.labels.get(n) for s in settings})
    )
    groups: dict[str, dict[str, Any]] = {}
    for setting in settings:
        position = _text(setting.labels.get(along))
        groups.setdefault(_title(setting, others), {})[position] = setting.scores("log10_error")
    return error_clouds(groups, along, zero, GOOD_LOG10_ERROR)


def _durations(settings: list[Stored], zero: float) -> Figure:
    others = [name for name in _varying(settings) if name not in ("interval", "duration")]
    lines: dict[str, dict[str, Any]] = {}
    for setting in settings:
        panel, label = lines.setdefault(_title(setting, ["interval"]), {}), _title(setting, others)
        point = [setting.labels["duration"], *mean_and_error(setting.scores("log10_error"))]
        panel[label] = np.vstack([panel.get(label, np.empty((0, 3))), point])
    return errors_by_duration(lines, zero)


def _varying(settings: list[Stored]) -> list[str]:
    names = dict.fromkeys(name for setting in settings for name in setting.labels)
    return [name for name in names if len({s.labels.get(name) for s in settings}) > 1]


def _title(setting: Stored, names: Iterable[str]) -> str:
    return ", ".join(f"{name} {_text(setting.labels.get(name))}" for name in names)


def _text(value: Any) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)
