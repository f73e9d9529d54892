"""The Python front: fit, validate, forecast, simulate, save and export."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from glvpinn.core.catalogue import merged
from glvpinn.core.errors import InputError
from glvpinn.core.fit import Fit
from glvpinn.core.settings import parse
from glvpinn.core.study import Study
from glvpinn.estimators.method import Method, named_method
from glvpinn.estimators.run import run_method
from glvpinn.io.export import export_fit
from glvpinn.io.files import atomic_file
from glvpinn.io.read import Reading, Source, read_and_log
from glvpinn.io.saved import REPORT, load_fit, save_fit
from glvpinn.report.page import render_report
from glvpinn.simulation.generator import Generator
from glvpinn.simulation.named import generator_catalogue

if TYPE_CHECKING:
    from glvpinn.evaluation.control_signs import NegativeControl
    from glvpinn.forecasting.what_if import WhatIf
    from glvpinn.simulation.simulate import Simulation

Place = str | PathLike[str]


def fit(
    data: Study | Source,
    method: str = "posterior",
    *,
    seed: int = 0,
    noise: str | None = None,
    settings: Mapping[str, Any] | None = None,
    **options: Any,
) -> Fit:
    """Fit a study, a file, a folder or a pandas frame.

    `settings` changes those of the named method, and `options` are those of `read_study`.
    Bad input raises `InputError`. A fit that breaks down is returned, with its `status`.
    """
    chosen = choose_method(method, noise, settings)
    return fit_reading(_reading(data, options), chosen, seed)


def fit_reading(reading: Reading, method: Method, seed: int) -> Fit:
    """A fit that remembers how its data were read, and any warning about them."""
    result = run_method(reading.study, method, seed)
    notes = {"reading": list(reading.lines)} if reading.lines else {}
    warnings = (*reading.warnings, *result.warnings)
    return replace(result, warnings=warnings, diagnostics=result.diagnostics | notes)


def validate(
    data: Study | Source,
    method: str = "posterior",
    *,
    seed: int = 0,
    noise: str | None = None,
    settings: Mapping[str, Any] | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Errors of forecasts for held-out data, beside four baselines: the rows of scores.csv."""
    from glvpinn.evaluation import validation

    chosen = choose_method(method, noise, settings)
    return validation.validate(_reading(data, options).study, chosen, seed)


def negative_control(
    data: Study | Source,
    method: str = "posterior",
    *,
    seed: int = 0,
    noise: str | None = None,
    settings: Mapping[str, Any] | None = None,
    **options: Any,
) -> "NegativeControl":
    """How many signs the data give, and how many remain once their taxa are uncoupled."""
    from glvpinn.evaluation import control_signs

    chosen = choose_method(method, noise, settings)
    return control_signs.negative_control(_reading(data, options).study, chosen, seed)


def forecast(
    fit: Fit, *, bands: str = "draws", draws: int = 500, seed: int = 0, **scenario: Any
) -> "WhatIf":
    """As `Fit.forecast`. `bands="mod"` widens the bands by models that disagree where it goes."""
    from glvpinn.forecasting.scenario import Scenario
    from glvpinn.forecasting.what_if import what_if

    question = parse(Scenario, scenario)
    if bands not in ("draws", "mod"):
        raise InputError(f"bands: choose draws or mod, not '{bands}'.")
    # This comes first in any case, so that a bad question fails before the long search.
    answer = what_if(fit, question, draws, seed)
    if bands == "mod":
        from glvpinn.estimators.neural_ode.disagreement import with_mod_members

        answer = what_if(with_mod_members(fit, question, seed), question, draws, seed)
    return answer


def simulate(generator: str = "single", *, seed: int = 0, **changes: Any) -> "Simulation":
    """A `study` and the `truth` behind it, from a named generator with some settings changed."""
    from glvpinn.simulation import simulate as simulation

    return simulation.simulate(choose_generator(generator, changes), seed)


def save(fit: Fit, folder: Place, *, overwrite: bool = False) -> None:
    """Write parameters.csv, fit.json, fit.npz and report.html, and for `grey_box` terms.csv."""
    # The report comes second, so that no trouble in drawing it can cost the fit.
    save_fit(fit, _path(folder), overwrite)
    write_report(fit, _path(folder) / REPORT)


def load(folder: Place) -> Fit:
    """The fit that `save` or `glvpinn fit` wrote."""
    return load_fit(_path(folder))


def write_report(fit: Fit, path: Place, *, overwrite: bool = False) -> None:
    """Write the HTML report alone."""
    with atomic_file(_path(path), overwrite) as scratch:
        scratch.write_text(render_report(fit), encoding="utf-8", errors="replace")


def export(
    fit: Fit, path: Place, format: str, *, subject: str | None = None, overwrite: bool = False
) -> None:
    """Write `sbml` (with the start and schedule of `subject`), `graphml` or `netcdf`."""
    export_fit(fit, _path(path), format, subject, overwrite)


def _path(place: Place) -> Path:
    return Path(place).expanduser()


def choose_method(name: str, noise: str | None, settings: Mapping[str, Any] | None) -> Method:
    """The named method with `settings` changed, and then its noise."""
    estimator = named_method(name).wrapping.estimator
    given = settings or {}
    if "extends" in given or given.get("estimator", estimator) != estimator:
        raise InputError(
            f"These settings belong to another method than '{name}'. Name that one as the "
            "method, and leave 'extends' and 'estimator' out of the settings."
        )
    method = named_method(name, given)
    if noise is None or (noise == "auto" and "noise" not in method.as_entry()):
        return method
    if "noise" not in method.as_entry():
        raise InputError(f"noise: the method '{name}' has no choice of noise. Leave it out.")
    return named_method(name, merged(given, {"noise": noise}))


def choose_generator(name: str, changes: Mapping[str, Any]) -> Generator:
    """The named generator with `changes`, whose `extends` may name another."""
    own = dict(changes)
    base = generator_catalogue().single(str(own.pop("extends", name)))
    return parse(Generator, merged(base, own))


def _reading(data: Study | Source, options: dict[str, Any]) -> Reading:
    if isinstance(data, Study):
        if options:
            raise InputError(
                f"'{next(iter(options))}' does not apply to a Study. Give options for reading to "
                "read_study, and those of the method as settings={...}."
            )
        return Reading(data, ())
    return read_and_log(data, options)
