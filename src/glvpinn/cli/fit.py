"""`glvpinn fit`: from a data file to parameters and a report."""

import logging

import typer

from glvpinn.cli.data_options import Data, takes_data
from glvpinn.cli.method_options import (
    DEFAULT_METHOD,
    FalseSignRate,
    MethodName,
    NoiseScale,
    SettingsFile,
    chosen_method,
)
from glvpinn.cli.output_options import OutFolder, Overwrite, check_output
from glvpinn.cli.setting_options import Changes, Seed
from glvpinn.cli.terminal import warn

log = logging.getLogger(__name__)

NO_ESTIMATES = 1


@takes_data
def fit(
    data: Data,
    out: OutFolder,
    method: MethodName = DEFAULT_METHOD,
    seed: Seed = 0,
    noise: NoiseScale = None,
    false_sign_rate: FalseSignRate = None,
    settings: SettingsFile = None,
    changes: Changes = None,
    overwrite: Overwrite = False,
) -> None:
    """Estimate growth, interactions and responses, and write a report."""
    from glvpinn import api
    from glvpinn.io.saved import FIT_FILES, REPORT
    from glvpinn.report.effects import effects_of
    from glvpinn.report.equations import equations, misfit_verdict
    from glvpinn.report.findings import cautions, headline, sign_rule

    chosen = chosen_method(method, noise, settings, changes, false_sign_rate)
    check_output(out, overwrite, FIT_FILES)
    reading = data.read()
    log.info("Fitting with the method %s", chosen.name)
    result = api.fit_reading(reading, chosen, seed)
    log.info("Writing the results")
    api.save(result, out, overwrite=overwrite)
    effects = effects_of(result)
    typer.secho(headline(result, effects), bold=True)
    if rule := sign_rule(result, effects):
        typer.echo(rule)
    if verdict := misfit_verdict(result):
        typer.echo(verdict)
    for equation in equations(result):
        typer.echo(f"  {equation.text}")
    warn(caution for caution in cautions(result) if caution not in reading.warnings)
    typer.echo(f"Wrote {out}. Open {out / REPORT} in a browser.")
    if not result.usable:
        raise typer.Exit(NO_ESTIMATES)
