import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from glvpinn.core.parameters import Parameters
from glvpinn.estimators.method import named_method
from glvpinn.estimators.pinn import compiled, fitting
from glvpinn.estimators.pinn.backend import dde, tf
from glvpinn.estimators.pinn.loss import physics_weight, total_loss
from glvpinn.estimators.pinn.model import Pinn
from glvpinn.estimators.pinn.network import input_with_slope, output_with_slope
from glvpinn.estimators.pinn.points import training_points
from glvpinn.estimators.run import run_method
from glvpinn.estimators.spline import SplineSettings, fit_spline
from glvpinn.simulation.named import named_generator
from glvpinn.simulation.simulate import simulate

SIMULATION = simulate(named_generator("single"), 0)
STUDY, TRUTH = SIMULATION.study, SIMULATION.truth
SUBJECT = STUDY.subjects[0]
EVERY_TERM = {
    "physics_weight": 3,
    "network_l2": 0.01,
    "parameter_l2": 0.02,
    "interaction_l1": 0.5,
    "anchor_weight": 2,
    "sign_constraints": True,
}


def fit(name, seed=0, study=STUDY, **changes):
    return run_method(study, named_method(name, {"rescale": False, **changes}), seed)


def model(seed=0, **changes):
    return Pinn(TRUTH, named_method("scaling", {"precision": "float64", **changes}).settings, seed)


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {**EVERY_TERM, "data_only_share": 0.1, "ramp_share": 0.3, "added_points": 20, "width": 32},
    ],
    ids=["scaling", "every term and stage"],
)
def test_both_trainers_take_the_same_300_steps(changes):
    ours, stock = (
        fit("scaling", steps=300, precision="float64", trainer=trainer, **changes)
        for trainer in ("compiled", "deepxde")
    )
    moved = ours.estimate.as_matrix() - fit("scaling", steps=1, width=4).estimate.as_matrix()
    assert np.abs(moved).max() > 0.02
    # What remains is Keras rounding Adam's constants to float32.
    np.testing.assert_allclose(ours.estimate.as_matrix(), stock.estimate.as_matrix(), atol=5e-6)
    np.testing.assert_allclose(ours.trajectories[0].mean, stock.trajectories[0].mean, atol=2e-3)


def test_carried_slope_is_deepxdes_jacobian():
    pinn = model()
    times = tf.constant(SUBJECT.times[:, None])

    @tf.function(autograph=False)
    def stock(times):
        x = pinn.net(times)
        return x, tf.concat([dde.grad.jacobian(x, times, i=i) for i in range(6)], axis=1)

    ours = output_with_slope(pinn.variables[:-1], input_with_slope(times, pinn.settings))
    np.testing.assert_allclose(ours, stock(times), atol=1e-12)


def test_slope_under_dropout_is_the_slope_of_the_thinned_network():
    pinn = model(width=16)
    masks = np.random.default_rng(0).integers(0, 2, (3, 1, 16)) * 2.0

    def at(time):
        inputs = input_with_slope(tf.constant([[time]], "float64"), pinn.settings)
        return np.array(output_with_slope(pinn.variables[:-1], inputs, masks))

    np.testing.assert_allclose(at(3.0)[1], (at(3.0001)[0] - at(2.9999)[0]) / 2e-4, atol=1e-7)


def test_loss_is_the_papers_equation():
    pinn = model(width=8, **EVERY_TERM)
    points = training_points(STUDY, pinn.settings, np.array([2.05, 7.05])).astype("float64")
    x, slope = np.random.default_rng(0).uniform(5, 15, (2, 103, 6))
    growth, interactions, susceptibility = TRUTH.blocks
    step = np.append(SUBJECT.times, [2.05, 7.05])[:, None] >= 5
    residual = slope - x * (growth + x @ interactions.T + step * susceptibility.T)
    misfit = ((x[:101] - SUBJECT.abundances) ** 2).sum(axis=1)
    expected = (
        misfit.mean()
        + 3 * (residual**2).sum(axis=1).mean()
        + 2 * misfit[[0, 50]].mean()
        + 0.01 * sum(np.sum(layer.kernel.numpy() ** 2) for layer in pinn.net.denses)
        + 0.02 * np.sum(TRUTH.as_matrix() ** 2)
        + 0.5 * (np.abs(interactions).sum() - np.abs(np.diag(interactions)).sum())
    )
    outputs = tf.constant(x), tf.constant(slope)
    loss = total_loss(pinn.variables, outputs, points, 0, pinn.settings)
    assert float(loss) == pytest.approx(expected, rel=1e-9)


def test_optimiser_holds_scaled_parameters():
    held = Parameters.from_matrix(model(width=4).unknowns.numpy())
    np.testing.assert_allclose(held.interactions, 10 * TRUTH.interactions)
    np.testing.assert_allclose(held.susceptibility, 5 * TRUTH.susceptibility)


def test_physics_is_off_then_ramps():
    settings = named_method("split_training", {"ramp_share": 0.5}).settings
    steps = tf.constant([0.0, 999, 1000, 5999, 10999, 19999])
    np.testing.assert_allclose(physics_weight(steps, settings), [0, 0, 1e-4, 0.5, 1, 1], rtol=1e-6)


def test_seeds_control_the_weights():
    first, again, other = (model(seed).net.denses for seed in (1, 1, 2))
    np.testing.assert_array_equal(first[1].kernel, again[1].kernel)
    assert not np.allclose(first[1].kernel, other[1].kernel)
    assert not np.allclose(first[1].kernel, first[2].kernel)
    assert np.std(first[1].kernel.numpy()) == pytest.approx(np.sqrt(1 / 128), rel=0.03)


def test_pausing_between_steps_keeps_adams_state(monkeypatch):
    whole = fit("scaling", steps=60, width=8)
    monkeypatch.setattr(fitting, "STEPS_AT_A_TIME", 7)
    paused = fit("scaling", steps=60, width=8)
    np.testing.assert_array_equal(whole.estimate.as_matrix(), paused.estimate.as_matrix())


def test_fits_of_one_method_share_one_trace():
    method = named_method("scaling", {"steps": 5, "width": 9, "members": 3})
    run_method(STUDY, method, 0)
    assert compiled._loop(method.settings).experimental_get_tracing_count() == 1


@pytest.mark.parametrize("trainer", ["compiled", "deepxde"])
def test_dropout_bands_have_width_and_repeat(trainer):
    first, again = (fit("mc_dropout", steps=50, width=16, trainer=trainer) for _ in range(2))
    assert first.trajectories[0].sd.min() > 1e-3
    np.testing.assert_array_equal(first.trajectories[0].sd, again.trajectories[0].sd)


def test_training_masks_drop_the_stated_share_and_change_every_step():
    settings = named_method("mc_dropout", {"dropout": 0.2}).settings
    masks_at = compiled._dropout_masks(101, 1, 0, settings)
    first, second = (masks_at(step).numpy() for step in (0, 1))
    assert np.mean(first == 0) == pytest.approx(0.2, abs=0.01)
    assert first.mean() == pytest.approx(1, abs=0.02)
    assert abs(np.corrcoef(first.ravel(), second.ravel())[0, 1]) < 0.03


def test_sign_constraints_hold_against_the_data():
    dying = replace(SUBJECT, abundances=10 * np.exp(-np.outer(SUBJECT.times, np.ones(6))))
    options = {"steps": 600, "width": 16, "learning_rate": 0.03, "network_l2": 0}
    study = STUDY.with_subjects([dying])
    assert fit("tuned", study=study, **options).estimate.growth.min() < 0
    constrained = fit("function_constraints", study=study, **options).estimate
    assert constrained.growth.min() > 0
    assert np.diag(constrained.interactions).max() < 0


def test_added_points_are_where_the_residual_is_largest():
    pinn = model(width=4, added_points=10)
    # A constant network at 1 has the residual −(μ + M·1 + ε u), which only the step changes.
    pinn.assign([*(0 * v for v in pinn.variables[:-2]), np.ones(6), pinn.unknowns])
    before = TRUTH.growth + TRUTH.interactions.sum(axis=1)
    worse_after = np.linalg.norm(before + TRUTH.susceptibility[:, 0]) > np.linalg.norm(before)
    added = fitting._largest_residuals(pinn, STUDY)
    assert len(added) == 10
    assert ((added >= 5) == worse_after).all()


def test_lbfgs_lowers_the_loss_and_says_why_it_stopped():
    adam = fit("scaling", steps=60, width=8)
    both = fit("adam_lbfgs", steps=60, width=8, lbfgs_steps=100)
    assert both.diagnostics["loss"] < adam.diagnostics["loss"] / 5
    assert "LIMIT" in both.diagnostics["lbfgs_stop"]


def test_spline_start_begins_at_the_spline_estimate():
    started = fit("spline_start", steps=1, width=4, learning_rate=1e-9).estimate
    expected = fit_spline(STUDY, SplineSettings(), 0).estimate
    np.testing.assert_allclose(started.as_matrix(), expected.as_matrix(), atol=1e-6)


def test_divergence_is_a_status():
    result = fit("scaling", steps=50, width=8, learning_rate=1e12)
    assert result.status == "diverged"
    assert np.isnan(result.estimate.growth).all()


def test_a_network_far_from_the_data_has_not_converged():
    assert fit("scaling", steps=1, width=4).status == "not_converged"


def test_it_recovers_logistic_growth_counted_in_billions():
    design = {
        "species": 1,
        "ranges": {"self_interaction": [-1e-9, -1e-9], "susceptibility": [-0.4, -0.4]},
        "initial": [5e7, 5e7],
        "noise": 1e6,
        "ceiling": 1e12,
    }
    simulation = simulate(named_generator("single", {"single": design}), 0)
    changes = {"steps": 8000, "width": 32, "learning_rate": 3e-3}
    result = run_method(simulation.study, named_method("scaling", changes), 0)
    assert result.status == "ok"
    np.testing.assert_allclose(result.estimate.as_matrix(), simulation.truth.as_matrix(), rtol=0.05)


def test_loading_is_silent_and_ignores_the_users_backend(tmp_path):
    environment = {"HOME": str(tmp_path), "DDE_BACKEND": "pytorch", "OMPI_COMM_WORLD_SIZE": "2"}
    code = (
        "from glvpinn.simulation import named, simulate;"
        "from glvpinn.estimators import method, run;"
        "study = simulate.simulate(named.named_generator('single'), 0).study;"
        "run.run_method(study, method.named_method('scaling', {'steps': 2, 'width': 2}), 0)"
    )
    done = subprocess.run(
        [sys.executable, "-c", code], env=os.environ | environment, capture_output=True, text=True
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert not (tmp_path / ".deepxde").exists()
