from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import norm

from glvpinn import Fit, InputError
from glvpinn.core.noise import Noise
from glvpinn.core.parameters import Parameters


def course(answer, taxon, column="median"):
    table = answer.table()
    return table[table.taxon == taxon].set_index("time")[column]


def logistic(times, start, growth=1.0, capacity=10.0):
    return capacity / (1 + (capacity / start - 1) * np.exp(-growth * np.asarray(times)))


def with_draws(fit, row, column, values):
    matrices = np.repeat(fit.estimate.as_matrix()[None], len(values), axis=0)
    matrices[:, row, column] = values
    return replace(fit, draws=Parameters.from_matrix(matrices))


def test_the_default_runs_on_past_the_study(logistic_fit):
    answer = logistic_fit.forecast()
    prey = course(answer, "prey")
    assert (prey.index[0], prey.index[-1]) == (0, 15)
    np.testing.assert_allclose(prey, logistic(prey.index, 1), rtol=1e-6)
    assert course(answer, "prey", "lower").isna().all()


def test_another_start_and_the_last_sample(logistic_fit):
    prey = course(logistic_fit.forecast(start={"Prey": 25}, begin="last"), "prey")
    np.testing.assert_allclose(prey, logistic(prey.index - 10, 25), rtol=1e-6)


def test_removal_leaves_the_other_at_its_own_capacity(logistic_fit):
    answer = logistic_fit.forecast(remove="prey")
    assert not course(answer, "prey").any()
    last = [course(answer, "guest", key).iloc[-1] for key in ("median", "as_studied", "change")]
    np.testing.assert_allclose(last, [4, 6, -2], rtol=1e-4)


def test_an_added_taxon_enters_at_its_time(logistic_fit):
    answer = logistic_fit.forecast(add={"taxon": "prey", "time": 3.21, "abundance": 0.5})
    prey = course(answer, "prey")
    expected = np.where(prey.index >= 3.21, logistic(prey.index - 3.21, 0.5), 0)
    np.testing.assert_allclose(prey, expected, rtol=1e-6)


@pytest.mark.parametrize(("dose", "capacity"), [(0, 10), (1, 7.5), (2, 5)])
def test_dose_and_schedule(logistic_fit, dose, capacity):
    answer = logistic_fit.forecast(
        schedule=[{"name": "drug", "start": 2}], dose={"drug": dose}, until=60
    )
    assert course(answer, "prey").iloc[-1] == pytest.approx(capacity)
    assert any("exceeds" in warning for warning in answer.warnings) == (dose > 1)
    assert any("say nothing about" in warning for warning in answer.warnings) == (dose > 0)


def test_a_change_that_falls_outside_the_forecast_is_pointed_out(logistic_fit):
    for until, pointed_out in ((20, True), (20.5, False)):
        warnings = logistic_fit.forecast(dose={"drug": 0.5}, until=until, points=3).warnings
        assert any("as it was studied" in warning for warning in warnings) == pointed_out


def test_bands_hold_95_percent_of_the_draws(logistic_fit):
    fit = with_draws(logistic_fit, 0, 0, norm.ppf(np.arange(0.5, 400) / 400, 1, 0.1))
    answer = fit.forecast(draws=400, until=19, points=3)
    assert course(answer, "prey").iloc[-1] == pytest.approx(10, rel=1e-4)
    ends = [course(answer, "prey", key).iloc[-1] for key in ("lower", "upper")]
    np.testing.assert_allclose(ends, [10 - 1.96, 10 + 1.96], rtol=0.005)


def test_the_share_that_blows_up(logistic_fit):
    fit = with_draws(logistic_fit, 0, 1, [0.1, -0.1, -0.1, -0.1])
    answer = fit.forecast(draws=8, until=3, points=3)
    assert answer.blow_up_share == 0.25
    assert np.isfinite(answer.forecast.states).all()
    assert logistic_fit.forecast(start={"prey": 1e4}, until=1).blow_up_share == 0


def test_chance_is_no_part_of_the_effect_of_a_change(logistic_fit):
    levels = np.full((1, 2), 0.3)
    fit = replace(logistic_fit, noise=Noise("log", levels, np.zeros(2), levels))
    answer = fit.forecast(remove="guest", draws=50, points=5)
    np.testing.assert_allclose(course(answer, "prey", "change"), 0, atol=1e-9)


def test_an_undetected_taxon_can_still_grow(logistic_fit):
    (subject,) = logistic_fit.study.subjects
    abundances = subject.abundances.copy()
    abundances[0] = [0, np.nan]
    study = logistic_fit.study.with_subjects([replace(subject, abundances=abundances)])
    point = replace(logistic_fit, study=study).forecast().forecast.point
    np.testing.assert_allclose(point[-1], [10, 6], rtol=1e-3)


@pytest.mark.parametrize(
    ("scenario", "message"),
    [
        ({"remove": "pray"}, "Did you mean 'prey'"),
        ({"remove": "prey, guest"}, "No taxon is left"),
        ({"remove": "prey", "start": {"prey": 1}}, "changed twice"),
        ({"subject": "B"}, "no subject 'B'"),
        ({"start": {"prey": -1}}, "start.prey"),
        ({"until": -1}, "must come after"),
        ({"until": 1e9}, "Choose earlier times"),
        ({"add": {"taxon": "prey", "time": -2}}, "at or after the start"),
        ({"schedule": {"name": "drug", "start": 3, "end": 2}}, "must come after the start"),
        ({"doses": {"drug": 2}}, "Did you mean 'dose'"),
        ({"draws": 10**9}, "draws"),
    ],
)
def test_bad_questions(logistic_fit, scenario, message):
    with pytest.raises(InputError, match=message):
        logistic_fit.forecast(**scenario)


def test_a_failed_fit_forecasts_nothing(logistic_fit):
    with pytest.raises(InputError, match="diverged"):
        Fit.without_estimate(logistic_fit.study, "diverged", "NaN").forecast()
