"""The shipped cases against their published check values."""

import numpy as np
import pytest
from scipy.integrate import quad

from glvpinn.hybrid import Network
from glvpinn.studies.ude import glucose
from glvpinn.studies.ude.fitting import SHIPPED, load_case
from glvpinn.studies.ude.plan import CASES
from glvpinn.studies.ude.task import Design


def true_curves(name):
    case = load_case(name)
    return case.truth.solve(case.model, case.truth.times)


def test_the_plan_knows_the_shipped_cases():
    assert set(CASES) == set(SHIPPED)


def test_michaelis_menten():
    curves = true_curves("michaelis_menten")
    assert curves["P"].max() == pytest.approx(1.2015, abs=2e-4)
    assert curves["P"].argmax() / 10 == pytest.approx(25.5, abs=0.11)
    assert (curves["S"][400], curves["P"][400]) == pytest.approx((0.4132, 1.0006), abs=2e-4)
    assert np.log10(np.sum(curves["S"] ** 2 + curves["P"] ** 2)) == pytest.approx(3.09, abs=0.005)


def test_inhibition():
    curves = true_curves("inhibition")
    assert [curves[name].max() for name in "SPI"] == pytest.approx([2, 0.4881, 0.6412], abs=2e-4)


def test_glucose_inputs_and_rates():
    insulin = glucose.MEASURED.forcings["insulin"].at(np.array([45.0, 90, 180, 270]))
    assert insulin == pytest.approx([64.17, 34.08, 24.96, 5.50], abs=0.006)
    assert pytest.approx(25.558, abs=1e-3) == glucose.MEAL
    assert quad(glucose.reference_appearance, 0, 480)[0] == pytest.approx(0.9969, abs=1e-4)
    rates, squared_error = glucose.fitted_rates()
    assert list(rates.values()) == pytest.approx([0.04910, 2.751e-5, 0.04607], rel=1e-3)
    assert squared_error == pytest.approx(0.2312, abs=1e-4)
    fitted = true_curves("glucose")["G"][glucose.TIMES.astype(int)]
    assert fitted == pytest.approx([4.966, 6.419, 6.978, 5.820, 5.265, 4.687, 4.898], abs=1e-3)


def test_noise_has_the_stated_size_and_differs_between_draws():
    case = load_case("michaelis_menten")
    one, other = (
        case.data(Design(interval=0.02, duration=30, noise=0.05, draw=d), 1) for d in (1, 2)
    )
    late = one.times > 5
    truth = case.truth.solve(case.model, one.times)
    spreads = [np.std((one.observed[name] - truth[name])[late]) for name in "SP"]
    assert spreads == pytest.approx([0.100, 0.0601], rel=0.06)
    assert one.observed["P"].min() == 0
    assert not np.allclose(one.observed["S"], other.observed["S"])


@pytest.mark.parametrize(
    ("inputs", "hidden", "size"), [("SP", (3, 3, 3), 37), ("SPI", (3, 3, 3), 40), ("t", (3, 3), 22)]
)
def test_network_sizes(inputs, hidden, size):
    assert Network(list(inputs), "v", hidden).size == size


@pytest.mark.parametrize(
    ("scheme", "weight_sd", "bias_sd"),
    [("glorot", 0.1, 0), ("fan_in", 50**-0.5, 150**-0.5), ("small_normal", 0.01, 0)],
)
def test_initialisations(scheme, weight_sd, bias_sd):
    network = Network([f"x{i}" for i in range(50)], "v", (150,), initialisation=scheme)
    weights, biases, _ = np.split(network.draw(np.random.default_rng(0)), [7500, 7650])
    assert (weights.std(), biases.std()) == pytest.approx((weight_sd, bias_sd), rel=0.1)
