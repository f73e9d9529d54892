"""`glvpinn validate`: does the model forecast held-out data better than the baselines?"""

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
from glvpinn.cli.terminal import without_fitting_progress
from glvpinn.io.files import atomic_folder, write_csv

FILES = ("scores.csv", "score_summary.csv", "negative_control.csv", "validation.txt")


@takes_data
def validate(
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
    """Forecast held-out subjects, beside four baselines, and run a negative control."""
    from glvpinn.evaluation import validation
    from glvpinn.evaluation.control_signs import NO_INTERVALS, NegativeControl, negative_control
    from glvpinn.evaluation.validation_summary import summarise_scores
    from glvpinn.evaluation.validation_text import describe_folds, findings

    chosen = chosen_method(method, noise, settings, changes, false_sign_rate)
    check_output(out, overwrite, FILES)
    reading = data.read()
    plan = describe_folds(reading.study)
    typer.echo(plan)
    with without_fitting_progress():
        scores = validation.validate(reading.study, chosen, seed)
        own = scores[scores.method == chosen.name]
        # Forecasts without bands show that the method has no intervals, which spares a fit.
        if own.log10_rmse.notna().any() and own.coverage90.isna().all():
            control = NegativeControl(note=NO_INTERVALS)
        else:
            control = negative_control(reading.study, chosen, seed)
    forecasts = findings(scores, chosen.name, len(reading.study.taxa) > 1)
    result = "\n".join([*forecasts, "", *control.findings(), *reading.warnings])
    with atomic_folder(out, overwrite, FILES) as folder:
        write_csv(scores, folder / "scores.csv")
        write_csv(summarise_scores(scores), folder / "score_summary.csv")
        write_csv(control.table(), folder / "negative_control.csv")
        text = "\n\n".join([result, plan, "\n".join(reading.lines)])
        (folder / "validation.txt").write_text(f"{text}\n", encoding="utf-8")
    typer.echo(f"\n{result}\n\nWrote {', '.join(FILES)} to {out}.")
