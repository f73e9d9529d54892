"""What every estimator must do, and the wrappers around them."""

from dataclasses import replace

import numpy as np
import pytest

from glvpinn.core.errors import InputError
from glvpinn.core.fit import Fit, Trajectory
from glvpinn.core.parameters import Parameters
from glvpinn.core.study import Perturbation, Study, Subject
from glvpinn.estimators.combine import fit_each_subject, pool_members
from glvpinn.estimators.interface import NAMES
from glvpinn.estimators.method import method_catalogue, named_method, parse_method
from glvpinn.estimators.run import run_member, run_method
from glvpinn.estimators.units import Units
from glvpinn.simulation.named import named_generator
from glvpinn.simulation.simulate import simulate

GENERATOR = named_generator(
    "small", {"small": {"extends": "different_ic", "species": 3, "samples": 25, "replicates": 2}}
)
BRIEF = {
    "fast_pinn": {},
    "grey_box": method_catalogue().single("grey_box") | {"draws": 100},
    "neural_ode": {"networks": 2, "width": 4, "adam_steps": 10, "iterations": 10},
    "no_data": {"ranges": GENERATOR.ranges},
    "pinn": method_catalogue().single("scaling") | {"steps": 30, "width": 8},
    "posterior": {"draws": 100},
    "ridge": {},
    "spline": {},
}
each_estimator = pytest.mark.parametrize("estimator", NAMES)


def fit(estimator, study, seed=0):
    return run_method(
        study, parse_method("test", {"estimator": estimator, **BRIEF[estimator]}), seed
    )


@pytest.fixture(scope="module")
def study():
    return simulate(GENERATOR, 0).study


@each_estimator
def test_equal_seeds_give_equal_fits_and_the_data_are_left_alone(estimator, study):
    before = study.subjects[0].abundances.copy()
    first, second = fit(estimator, study), fit(estimator, study)
    assert first.usable
    assert first.estimate.as_matrix().shape == (3, 5)
    np.testing.assert_array_equal(first.estimate.as_matrix(), second.estimate.as_matrix())
    np.testing.assert_array_equal(study.subjects[0].abundances, before)
    for path, subject in zip(first.trajectories, study.subjects, strict=False):
        assert np.isin(subject.times, path.times).all()


@each_estimator
def test_gaps_repeats_introductions_and_no_perturbation(estimator, study):
    first, second = study.subjects
    gappy = first.abundances.copy()
    gappy[[0, 7, 8], [0, 1, 1]] = np.nan
    times = first.times.copy()
    times[4] = times[3]
    introductions = np.array([-np.inf, np.inf, 2.0])
    late = second.abundances * (second.times[:, None] >= introductions)
    subjects = (
        replace(first, times=times, abundances=gappy, perturbations=()),
        replace(second, abundances=late, introductions=introductions, perturbations=()),
    )
    result = fit(estimator, Study(study.taxa, subjects))
    assert result.usable
    assert result.estimate.as_matrix().shape == (3, 4)


@pytest.mark.parametrize("estimator", ["fast_pinn", "pinn", "spline"])
def test_other_units_only_rescale_the_answer(estimator, study):
    units = Units(1 / 24, np.array([1e-9, 1e3, 1e-8]), np.array([1 / 500]))
    converted = units.restore(fit(estimator, units.rescale(study)), study).estimate
    np.testing.assert_allclose(
        converted.as_matrix(), fit(estimator, study).estimate.as_matrix(), rtol=2e-3, atol=1e-5
    )


@pytest.mark.parametrize(
    ("method", "changes", "tolerance"),
    [("spline", {"shrinkage": 1e-9, "knots": 60}, 0.05), ("fast_pinn", {}, 0.01)],
)
def test_nearly_exact_data_give_the_true_parameters(method, changes, tolerance):
    exact = GENERATOR.model_copy(update={"noise": 1e-4, "samples": 201, "initial": (1, 20)})
    simulation = simulate(exact, 1)
    estimate = run_method(simulation.study, named_method(method, changes), 0).estimate
    for found, true in zip(estimate.blocks, simulation.truth.blocks, strict=True):
        assert np.abs(found - true).max() < tolerance * np.abs(true).max()


@pytest.mark.parametrize(("estimator", "most"), [("posterior", 200), ("fast_pinn", 40)])
def test_too_many_taxa_are_refused(estimator, most, study):
    with pytest.raises(InputError, match=f"at most {most}"):
        fit(estimator, replace(study, taxa=tuple(map(str, range(most + 1)))))


def test_every_shipped_method_is_valid():
    names = method_catalogue().entries
    assert [named_method(name).name for name in names] == list(names)


def test_an_ensemble_is_the_mean_and_sd_of_its_members(study):
    method = named_method("scaling", {"steps": 30, "width": 8, "members": 3})
    members = [run_member(study, method, 5, member).estimate.growth for member in range(3)]
    ensemble = run_method(study, method, 5)
    np.testing.assert_allclose(ensemble.estimate.growth, np.mean(members, axis=0))
    np.testing.assert_allclose(ensemble.sd.growth, np.std(members, axis=0, ddof=1))
    assert ensemble.sd.growth.min() > 0
    assert ensemble.trajectories[1].sd.min() > 0


def constant_fit(study, value, **fields):
    return Fit(study, Parameters.from_matrix(np.full(study.informed.shape, value)), **fields)


def test_a_failed_member_is_left_out_and_reported(study):
    failed = Fit.without_estimate(study, "diverged", "It blew up.")
    pooled = pool_members([constant_fit(study, 1.0), failed, constant_fit(study, 3.0)])
    assert pooled.estimate.growth.tolist() == [2, 2, 2]
    assert pooled.status == "not_converged"
    assert "1 of 3" in pooled.warnings[-1]
    assert pool_members([failed, failed]).status == "diverged"


def test_members_own_bands_add_to_the_spread_between_them(study):
    paths = [
        Trajectory(np.zeros(1), np.full((1, 3), mean), np.full((1, 3), 2.0)) for mean in (0, 2)
    ]
    pooled = pool_members([constant_fit(study, 1.0, trajectories=(path,)) for path in paths])
    np.testing.assert_allclose(pooled.trajectories[0].sd, np.sqrt(2 + 4))


def test_a_control_subject_does_not_dilute_the_effect_of_a_drug():
    def subject(name, perturbations):
        return Subject(name, np.arange(4.0), np.ones((4, 1)), np.array([-np.inf]), perturbations)

    study = Study(("a",), (subject("1", (Perturbation("drug", 1),)), subject("3", ())), ("drug",))
    averaged = fit_each_subject(
        study, lambda alone, *_: constant_fit(alone, float(alone.subjects[0].name)), None, 0
    )
    assert averaged.estimate.as_matrix().tolist() == [[2, 2, 1]]
