from dataclasses import replace

import numpy as np
import pytest

import glvpinn
from glvpinn import Fit
from glvpinn.core.parameters import Parameters
from glvpinn.core.solver import solve
from glvpinn.evaluation import calibration
from glvpinn.evaluation.calibration import rough_noise, simulated_studies


def test_simulations_keep_the_design_and_follow_their_own_truth(full_fit):
    first, *others = full_fit.study.subjects
    abundances = first.abundances.copy()
    abundances[4, 1] = np.nan
    study = full_fit.study.with_subjects([replace(first, abundances=abundances), *others])
    studies, blow_up_share = simulated_studies(replace(full_fit, study=study), 4, seed=1)
    assert (len(studies), blow_up_share) == (4, 0)
    errors = []
    for truth, simulated in studies:
        assert np.argwhere(np.isnan(simulated.subjects[0].abundances)).tolist() == [[4, 1]]
        for subject, curve in zip(simulated.subjects, full_fit.trajectories, strict=True):
            clean = solve(truth, curve.mean[0], subject.times, subject.perturbations, ["drug"], 1e4)
            errors.append(subject.abundances - clean)
    assert np.nanstd(errors) == pytest.approx(0.3, rel=0.1)


@pytest.mark.parametrize(
    ("generator", "kind", "noise"), [("same_ic", "additive", 0.3), ("sparse", "log", 0.8)]
)
def test_noise_is_measured_where_the_method_gives_none(generator, kind, noise):
    simulation = glvpinn.simulate(generator, seed=1, samples=150, noise=noise)
    found = rough_noise(Fit(simulation.study, simulation.truth))
    assert found.kind == kind
    assert np.median(found.measurement) == pytest.approx(noise, rel=0.1)


@pytest.mark.parametrize(("claimed", "coverage"), [(1, 0.95), (0.344, 0.5)])
def test_coverage_of_an_estimator_with_known_errors(monkeypatch, full_fit, claimed, coverage):
    truth, rng = full_fit.estimate.as_matrix(), np.random.default_rng(1)
    error, calls = 0.01 * np.abs(truth), iter(range(100))

    def noisy_oracle(study, method, seed):
        if next(calls) < 2:
            return Fit.without_estimate(study, "diverged", "NaN")
        estimate = rng.normal(truth, error)
        draws = rng.normal(estimate, claimed * error, (1000, *truth.shape))
        return Fit(study, Parameters.from_matrix(estimate), draws=Parameters.from_matrix(draws))

    monkeypatch.setattr(calibration, "run_method", noisy_oracle)
    summary = glvpinn.calibrate(replace(full_fit, draws=None), 42).summary.set_index("block")
    whole = summary.loc["all"]
    binomial = np.sqrt(coverage * (1 - coverage) / (40 * truth.size))
    assert whole.coverage95 == pytest.approx(coverage, abs=3 * binomial)
    assert whole.coverage95_se == pytest.approx(binomial, rel=0.35)
    assert (whole.power, whole.wrong_sign, whole.n, whole.n_failed) == (1, 0, 42, 2)
    assert summary.rmse.growth == pytest.approx(0.01 * summary.true_rms.growth, rel=0.2)


def test_a_method_without_intervals_has_errors_only(bare_fit):
    result = glvpinn.calibrate(bare_fit, simulations=2)
    assert result.summary.coverage95.isna().all()
    assert (result.parameters.rmse > 0).all()
    assert len(result.parameters) == 15
