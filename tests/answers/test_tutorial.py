import re
import shlex
from pathlib import Path

import pandas as pd
import typer

from glvpinn.cli import app
from glvpinn.cli.method_options import chosen_method

DOCS = Path(__file__).parents[2] / "docs"


def follow(page, command):
    text = (DOCS / page).read_text(encoding="utf-8")
    for language, block in re.findall(r"```(\w*)\n(.*?)```", text, re.DOTALL):
        if language == "yaml":
            Path(block.split()[1]).write_text(block)
        elif language == "python":
            exec(block, {})
        elif language == "sh":
            for line in block.splitlines():
                command(*shlex.split(line, comments=True)[1:])


def test_the_page_on_grey_boxes_runs(command):
    follow("beyond-glv.md", command)
    found, true = (pd.read_csv(file) for file in ("grey/terms.csv", "community/true_terms.csv"))
    assert len(found[:3].merge(true, on=["target", "form", "source"])) == 3
    method = chosen_method("grey_box", None, Path("forms.yaml"), None)
    assert set(method.settings.formulas) == {"saturating", "sigmoid", "shared_resource"}


def test_the_tutorial_runs(command):
    follow("own-data.md", command)
    fitted, informed, from_python = (
        pd.read_csv(f"{folder}/parameters.csv") for folder in ("fit", "informed", "from-python")
    )
    truth = pd.read_csv("study/true_parameters.csv").value
    assert truth.between(fitted.lower, fitted.upper).mean() > 0.8
    assert from_python.estimate.between(fitted.lower, fitted.upper).all()
    assert informed.query("source == 'species_3' and target == 'species_4'").upper.item() == 0
    assert pd.read_csv("fit/calibration.csv").coverage95.iloc[-1] > 0.8
    assert not pd.read_csv("invasion/forecast.csv").query("taxon == 'species_1'").upper.any()


def test_the_reference_names_only_options_that_exist():
    commands = typer.main.get_command(app).commands.values()
    known = {flag for command in commands for option in command.params for flag in option.opts}
    named = set(re.findall(r"--[a-z][a-z-]*", (DOCS / "commands.md").read_text(encoding="utf-8")))
    assert named - known == {"--help"}
