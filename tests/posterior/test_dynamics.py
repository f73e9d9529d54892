"""The equation between nodes, against another solver."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from glvpinn.core.study import Perturbation, Study, Subject
from glvpinn.inference.courses import Courses
from glvpinn.inference.dynamics import steps_of
from glvpinn.inference.grid import lay_out
from glvpinn.inference.knowledge import gather
from glvpinn.inference.prior import Prior
from glvpinn.inference.scaling import rescale
from glvpinn.inference.state import Model, State
from glvpinn.model.measurement import MODELS

THETA = np.array([[1.0, -0.5, -0.4, -0.6], [0.3, 0.5, -0.8, 0.4]])  # [μ | M | ε]
START, ONSET, END, DOSE = [0.1, 0.6], 2, 4, 1.5


def exact_logs(times, growth_offsets, limitation_offsets):
    matrix = THETA[:, 1:3] * np.exp(np.diag(limitation_offsets))

    def solved(span, start, dose):
        growth = THETA[:, 0] + growth_offsets + dose * THETA[:, 3]
        settings = {"method": "DOP853", "dense_output": True, "rtol": 1e-13, "atol": 1e-13}
        return solve_ivp(lambda _, y: growth + matrix @ np.exp(y), span, start, **settings).sol

    before = solved((0, ONSET), np.log(START), 0)
    after = solved((ONSET, END), before(ONSET), DOSE)
    return np.hstack([before(times[times < ONSET]), after(times[times >= ONSET])]).T


def unexplained_rate(steps, offsets):
    times = np.linspace(0, END, steps + 1)
    x = np.exp(exact_logs(times, *offsets))
    subject = Subject("a", times, x, np.full(2, -np.inf), (Perturbation("d", ONSET, dose=DOSE),))
    scaled = rescale(Study(("x", "y"), (subject,), ("d",)), np.array([3.0, 0.2]))
    grid = lay_out(scaled, Courses(scaled, 0))
    model = Model(grid, MODELS["log"], Prior(gather(scaled)), full=True, joint=True)
    state = replace(
        State.first(model),
        theta=THETA * scaled.factors,
        path=np.log(x / scaled.abundance_units),
        offsets=offsets[None] * [[scaled.time_unit], [1]],
    )
    return np.abs(steps_of(model, state).disturbance[1:]).max() * steps / END


@pytest.mark.parametrize("offsets", [[[0, 0], [0, 0]], [[0.2, -0.1], [-0.3, 0.4]]])
def test_disturbances_vanish_at_fourth_order_along_a_solution(offsets):
    rates = np.array([unexplained_rate(steps, np.array(offsets, float)) for steps in (16, 32, 64)])
    np.testing.assert_allclose(np.log2(rates[:-1] / rates[1:]), 4, atol=0.3)
