"""`glvpinn forecast`: what-if questions to a saved fit."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from glvpinn.cli.output_options import FitFolder, OutFolder, Overwrite, check_output
from glvpinn.cli.setting_options import Seed, changed_settings
from glvpinn.cli.terminal import show_table, warn
from glvpinn.core.errors import InputError
from glvpinn.report.words import number, percent

if TYPE_CHECKING:
    from glvpinn.forecasting.what_if import WhatIf

FILES = ("forecast.csv", "forecast.json", "forecast.png")
FORMS = {
    "start": "TAXON=X",
    "add": "TAXON=TIME[:X]",
    "dose": "NAME=DOSE",
    "schedule": "NAME=START[:END[:DOSE]]",
}
SHOWN = 16
Repeated = list[str] | None


class Bands(StrEnum):
    draws = "draws"
    mod = "mod"


def _what_if(metavar: str, text: str) -> Any:
    return typer.Option(
        metavar=metavar, help=text, rich_help_panel="What if (each may be repeated)"
    )


def forecast(
    folder: FitFolder,
    out: OutFolder,
    subject: Annotated[
        str | None, typer.Option(metavar="NAME", help="Whose start and design to take.")
    ] = None,
    from_end: Annotated[
        bool, typer.Option("--from-end", help="Start at the last sample instead of the first.")
    ] = False,
    until: Annotated[float | None, typer.Option(metavar="TIME", help="When to stop.")] = None,
    start: Annotated[Repeated, _what_if(FORMS["start"], "Another starting abundance.")] = None,
    remove: Annotated[Repeated, _what_if("TAXON,TAXON", "Leave taxa out.")] = None,
    add: Annotated[Repeated, _what_if(FORMS["add"], "Give a taxon only then.")] = None,
    dose: Annotated[Repeated, _what_if(FORMS["dose"], "Another dose; 0 is none.")] = None,
    schedule: Annotated[Repeated, _what_if(FORMS["schedule"], "Another timing.")] = None,
    scenario: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The same choices in YAML.")
    ] = None,
    bands: Annotated[
        Bands,
        typer.Option(
            case_sensitive=False,
            help="mod also allows for terms that the data cannot rule out. It takes a minute.",
        ),
    ] = Bands.draws,
    draws: Annotated[int, typer.Option(min=2, metavar="N", help="Simulations to run.")] = 500,
    seed: Seed = 0,
    overwrite: Overwrite = False,
) -> None:
    """Forecast with bands: another start, dose or schedule, a taxon removed or added."""
    from glvpinn import api
    from glvpinn.core.catalogue import merged
    from glvpinn.core.settings import parse
    from glvpinn.forecasting.scenario import Scenario
    from glvpinn.io.saved import load_fit

    typed = {
        "subject": subject,
        "begin": "last" if from_end else None,
        "until": until,
        "remove": remove,
        "start": {e["key"]: e["x"] for e in _entries("start", start, "key", "x")},
        "dose": {e["key"]: e["x"] for e in _entries("dose", dose, "key", "x")},
        "add": _entries("add", add, "taxon", "time", "abundance"),
        "schedule": _entries("schedule", schedule, "name", "start", "end", "dose"),
    }
    given = {key: value for key, value in typed.items() if value not in (None, [], {})}
    question = parse(Scenario, merged(changed_settings(scenario, None), given))
    fit = load_fit(folder)
    check_output(out, overwrite, FILES)
    answer = api.forecast(fit, bands=bands, draws=draws, seed=seed, **question.model_dump())
    origin = {"fit": str(folder), "method": fit.method, "bands": bands, "seed": seed}
    _save(answer, out, overwrite, origin)
    _show(answer)
    typer.echo(f"Wrote {', '.join(FILES)} to {out}.")


def _entries(option: str, texts: Repeated, key: str, *fields: str) -> list[dict[str, Any]]:
    """NAME=1:2 as {key: NAME, first field: 1, second field: 2}. Names may hold any character."""
    entries = []
    for text in texts or ():
        name, _, numbers = text.rpartition("=")
        problem = InputError(f"--{option} {text}: write {FORMS[option]}, with numbers after the =.")
        try:
            values = [float(part) if part.strip() else None for part in numbers.split(":")]
        except ValueError:
            raise problem from None
        if not name or values[0] is None or len(values) > len(fields):
            raise problem
        entries.append({key: name} | dict(zip(fields, values, strict=False)))
    return entries


def _save(answer: "WhatIf", out: Path, overwrite: bool, origin: dict[str, Any]) -> None:
    from glvpinn.io.files import atomic_folder, write_csv
    from glvpinn.io.saved import write_json
    from glvpinn.report.forecast_figure import draw_forecast

    summary = origin | {
        "scenario": answer.scenario.model_dump(mode="json"),
        "draws": len(answer.forecast.capped),
        "blow_up_share": answer.blow_up_share,
        "ceiling": answer.ceiling,
        "warnings": answer.warnings,
    }
    with atomic_folder(out, overwrite, FILES) as scratch:
        write_csv(answer.table(), scratch / "forecast.csv")
        write_json(summary, scratch / "forecast.json")
        draw_forecast(answer, scratch / "forecast.png")


def _show(answer: "WhatIf") -> None:
    from glvpinn.report.forecast_figure import leading_taxa

    times, draws = answer.forecast.times, len(answer.forecast.capped)
    typer.echo(f"Subject {answer.design.name}, forecast from time {times[0]:g} to {times[-1]:g}:")
    last = answer.table().tail(len(answer.study.taxa)).iloc[leading_taxa(answer, SHOWN)]
    columns = {"At the end (95% band)": ("median", "lower", "upper")}
    if answer.as_studied is not None:
        columns["Effect of the change, without noise"] = ("change", "change_lower", "change_upper")
    rows = [
        (row["taxon"], *(_with_band(*(row[key] for key in keys)) for keys in columns.values()))
        for row in last.to_dict("records")
    ]
    show_table(("Taxon", *columns), rows)
    limit = f"an abundance of {number(answer.ceiling, 2)}"
    if draws > 1:
        typer.echo(f"{percent(answer.blow_up_share)} of {draws} draws blow up (reach {limit}).")
    else:
        typer.echo(
            f"The forecast {'blows up to' if answer.blow_up_share else 'stays below'} {limit}."
        )
    warn(answer.warnings)


def _with_band(middle: float, lower: float, upper: float) -> str:
    return number(middle) + (f" ({number(lower)} to {number(upper)})" if lower < upper else "")
