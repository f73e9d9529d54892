"""Fits built by hand around known parameters, and a way to run commands."""

from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

import glvpinn
from glvpinn.cli import app
from glvpinn.core.fit import Fit, Trajectory
from glvpinn.core.noise import Noise
from glvpinn.core.parameters import Parameters
from glvpinn.core.study import Perturbation, Study, Subject
from glvpinn.estimators.method import named_method

AWKWARD_NAMES = (
    "<script>document.title='run'</script>",
    '=HYPERLINK("x") & &amp; "quoted"',
    r"$\frac{ [bold]大腸菌[/oops] {{ 7*7 }}",
)


def around(simulation, spread=0.05, draws=200):
    """A fit whose draws scatter around the truth by `spread` of each parameter."""
    study, truth = simulation.study, simulation.truth.as_matrix()
    scatter = np.random.default_rng(0).normal(1, spread, (draws, *truth.shape))
    levels = np.ones((draws, len(study.taxa)))
    return Fit(
        study,
        simulation.truth,
        draws=Parameters.from_matrix(truth * scatter),
        noise=Noise("additive", 0.3 * levels, np.zeros(len(study.taxa)), 0.001 * levels),
        trajectories=tuple(
            Trajectory(subject.times, clean, 0.02 * clean)
            for subject, clean in zip(study.subjects, simulation.clean, strict=True)
        ),
        method="posterior",
        settings=named_method("posterior").as_entry(),
        diagnostics={"rhat": float("nan"), "nested": [{"steps": 3}]},
    )


@pytest.fixture(scope="session")
def fit_around():
    return around


@pytest.fixture(scope="session")
def full_fit():
    pulse = [{"name": "drug", "start": 3, "end": 5}]
    return around(
        glvpinn.simulate("different_ic", seed=1, species=3, samples=21, perturbations=pulse)
    )


@pytest.fixture(scope="session")
def bare_fit(full_fit):
    """Only estimates, as `ridge` gives."""
    settings = named_method("ridge").as_entry()
    return Fit(full_fit.study, full_fit.estimate, method="ridge", settings=settings)


@pytest.fixture(scope="session")
def awkward_fit(full_fit):
    """Names that a page, a spreadsheet, a terminal or a figure might take for instructions."""
    drug = AWKWARD_NAMES[0]
    subjects = tuple(
        replace(subject, name=name, group=name, perturbations=(Perturbation(drug, 3, 5),))
        for subject, name in zip(full_fit.study.subjects, AWKWARD_NAMES, strict=True)
    )
    return replace(full_fit, study=Study(AWKWARD_NAMES, subjects, (drug,)), warnings=AWKWARD_NAMES)


@pytest.fixture(scope="session")
def logistic_fit():
    """Two taxa with capacities 10 and 4. A unit of `prey` adds 0.1 to the growth of `guest`."""
    times = np.arange(11.0)
    abundances = np.column_stack([10 / (1 + 9 * np.exp(-times)), np.full(11, 2.0)])
    subject = Subject("A", times, abundances, np.full(2, -np.inf), (Perturbation("drug", 20, 21),))
    estimate = Parameters(
        np.array([1.0, 2.0]), np.array([[-0.1, 0], [0.1, -0.5]]), np.array([[-0.25], [0.0]])
    )
    return Fit(Study(("prey", "guest"), (subject,), ("drug",)), estimate, method="by_hand")


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Runs `glvpinn ...` in an empty folder, checks its status and returns its output."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        result = CliRunner().invoke(app, [str(part) for part in arguments], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    return run
