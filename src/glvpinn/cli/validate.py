"""`glvpinn validate`: does the model forecast held-out data better than the baselines?"""

import typer

from glvpinn.cli.data_options import Data, takes_data
from glvpinn.cli.method_options import (
    DEFAULT_METHOD,
    MethodName,
    NoiseScale,
    SettingsFile,
    chosen_method,
)
from glvpinn.cli.output_options import OutFolder, Overwrite, check_output
from glvpinn.cli.setting_options import Changes, Seed
from glvpinn.cli.terminal import without_fitting_progress
from glvpinn.io.files import atomic_folder, write_csv

FILES = ("scores.csv", "score_summary.csv", "validation.txt")


@takes_data
def validate(
    data: Data,
    out: OutFolder,
    method: MethodName = DEFAULT_METHOD,
    seed: Seed = 0,
    noise: NoiseScale = None,
    settings: SettingsFile = None,
    changes: Changes = None,
    overwrite: Overwrite = False,
) -> None:
    """Forecast held-out subjects, and compare the model with four baselines."""
    from glvpinn.evaluation import validation
    from glvpinn.evaluation.validation_summary import summarise_scores
    from glvpinn.evaluation.validation_text import describe_folds, findings

    chosen = chosen_method(method, noise, settings, changes)
    check_output(out, overwrite, FILES)
    reading = data.read()
    plan = describe_folds(reading.study)
    typer.echo(plan)
    with without_fitting_progress():
        scores = validation.validate(reading.study, chosen, seed)
    result = "\n".join(
        [*findings(scores, chosen.name, len(reading.study.taxa) > 1), *reading.warnings]
    )
    with atomic_folder(out, overwrite, FILES) as folder:
        write_csv(scores, folder / "scores.csv")
        write_csv(summarise_scores(scores), folder / "score_summary.csv")
        text = "\n\n".join([result, plan, "\n".join(reading.lines)])
        (folder / "validation.txt").write_text(f"{text}\n", encoding="utf-8")
    typer.echo(f"\n{result}\n\nWrote {', '.join(FILES)} to {out}.")
