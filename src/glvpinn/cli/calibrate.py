"""`glvpinn calibrate`: how far to trust a method on a study of this design."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from glvpinn.cli.output_options import FitFolder, Overwrite, check_output
from glvpinn.cli.setting_options import Seed
from glvpinn.cli.terminal import show_table, warn, without_fitting_progress
from glvpinn.core.words import counted
from glvpinn.report.words import number, percent

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)

SHARES = {
    "coverage95": "Coverage",
    "power": "Power",
    "detected": "Detected",
    "wrong_sign": "False signs",
}


def calibrate(
    folder: FitFolder,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where to write; by default into FIT_DIR.")
    ] = None,
    simulations: Annotated[
        int, typer.Option(min=1, metavar="N", help="Each takes about as long as the fit did.")
    ] = 10,
    seed: Seed = 0,
    overwrite: Overwrite = False,
) -> None:
    """Simulate from a fit at your own times and noise, refit, and report coverage and power."""
    from glvpinn.evaluation import calibration
    from glvpinn.io.files import atomic_folder, write_csv
    from glvpinn.io.saved import CALIBRATION, load_fit

    fit, out = load_fit(folder), out or folder
    check_output(out, overwrite, CALIBRATION)
    log.info("Refitting %s. The fit took %.1f s", counted(simulations, "simulation"), fit.seconds)
    with without_fitting_progress():
        result = calibration.calibrate(fit, simulations, seed)
    with atomic_folder(out, overwrite, CALIBRATION) as scratch:
        for name, table in zip(CALIBRATION, (result.summary, result.parameters), strict=True):
            write_csv(table, scratch / name)
    _show(result.summary)
    if fit.draws is None:
        warn([f"The method '{fit.method}' gives no intervals, so only its errors are measured."])
    else:
        typer.echo(
            "Coverage: how often a 95% interval held the truth.\n"
            "Power: how often an effect that is not negligible got the right sign as its verdict.\n"
            "Detected: the same for all effects, however small.\n"
            "False signs: the share of signed verdicts whose truth was zero or of the other sign."
        )
    typer.echo("The simulations obey the model. `glvpinn validate` tests the model itself.")
    typer.echo(f"Wrote {' and '.join(CALIBRATION)} to {out}.")


def _show(summary: "pd.DataFrame") -> None:
    rows = summary.to_dict("records")
    cells = [
        (
            row["block"].replace("_", "-"),
            *(_share(row[key], row[f"{key}_se"]) for key in SHARES),
            number(row["rmse"], 2),
            number(row["true_rms"], 2),
        )
        for row in rows
    ]
    show_table(("Parameters", *SHARES.values(), "RMSE", "True RMS"), cells)
    whole = rows[-1]
    for row in rows:
        if row["block"] == "interaction" and row["detected"] >= 0:
            false = "Nothing was signed"
            if row["wrong_sign"] >= 0:
                false = f"{percent(row['wrong_sign'])} of the signs were false"
            typer.echo(
                f"Between taxa, {percent(row['detected'])} of the true links were found, and "
                f"{percent(row['nonzero_coverage'])} lay in their intervals. {false}."
            )
    typer.echo(
        f"{counted(whole['n'], 'simulation')}: {whole['n_failed']} failed and "
        f"{whole['n_not_converged']} did not converge. ± is one standard error."
    )
    if whole["blow_up_share"]:
        warn([f"{percent(whole['blow_up_share'])} of the draws blew up and were not used."])
    if whole["coverage95"] + 2 * whole["coverage95_se"] < 0.9:
        warn(["The intervals cover too rarely on this design, so the verdicts are overconfident."])


def _share(share: float, error: float) -> str:
    return f"{percent(share)} ± {percent(error)}" if error > 0 else percent(share)
