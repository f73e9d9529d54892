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
from glvpinn.core.solver import solve
from glvpinn.core.study import Perturbation, Study, Subject
from glvpinn.core.variation import TimeCourse, Variation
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
def varied_fit():
    """A step that the study does not record, and subjects whose growth rates differ."""
    rng, draws, times = np.random.default_rng(0), 200, np.linspace(0, 10, 41)
    truth = Parameters(np.full(3, 2.0), -np.eye(3) - 0.4 * np.eye(3, k=1), np.c_[[1.0, 0, 0]])
    offsets, subjects = np.array([[0.5, -0.5, 0.4], [-0.5, 0.5, -0.4]]), []
    for name, offset in zip("AB", offsets, strict=True):
        own, step = replace(truth, growth=truth.growth + offset), (Perturbation("step", 4),)
        clean = solve(own, np.ones(3), times, step, ["step"], 1e4)
        readings = clean + rng.normal(0, 0.02, clean.shape)
        subjects.append(Subject(name, times, readings, np.full(3, -np.inf)))
    known = replace(truth, susceptibility=np.zeros((3, 0)))
    rates = rng.normal(np.outer(np.arange(10) >= 4, [1, 0, 0]), 0.02, (draws, 10, 3))
    ones = np.ones((draws, 3))
    variation = Variation(
        offsets * ones[:, None],
        0 * offsets * ones[:, None],
        0.5 * ones,
        0.01 * ones,
        (TimeCourse(("",), np.arange(11.0), rates),),
        0.1 * ones,
        5 * ones[:, 0],
        np.zeros((draws, 3, 0)),
        ones[:, 0],
    )
    scatter = Parameters.from_matrix(known.as_matrix() * rng.normal(1, 0.05, (draws, 3, 4)))
    return Fit(Study(tuple("abc"), tuple(subjects)), known, draws=scatter, variation=variation)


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
