"""The glucose minimal model, with a network for the rate at which a meal appears in the blood.

The data are the means of 903 participants of PREDICT UK (Berry et al. 2020, Nature Medicine 26:
964–973), as used by de Rooij et al. (2025). Time is in minutes, glucose G in mmol/L and insulin in
µIU/mL. X is insulin action, and Ra the share of the meal that appears each minute.
"""

from dataclasses import replace
from functools import cache
from math import gamma
from typing import Any

import numpy as np
from scipy.optimize import least_squares

from glvpinn.core.arrays import Floats
from glvpinn.hybrid.model import Model
from glvpinn.hybrid.network import Network
from glvpinn.hybrid.penalties import area, non_negative
from glvpinn.hybrid.series import Forcing, Series
from glvpinn.hybrid.starts import Starts
from glvpinn.studies.ude.case import Case, Truth

TIMES = np.array([0.0, 15, 30, 60, 120, 180, 240])
GLUCOSE = np.array([4.9663, 6.0828, 7.1148, 5.7109, 5.4273, 4.7285, 4.6543])
GLUCOSE_ERRORS = np.array([0.0174, 0.0272, 0.0394, 0.0505, 0.0440, 0.0304, 0.0205])
INSULIN = {0: 6.0337, 15: 32.0066, 30: 63.2456, 60: 48.1828, 120: 36.0140, 240: 7.6931}
# The spline is tied to the fasting level well before and after the meal.
FASTING = dict.fromkeys([-60, -50, -40, -30, 300, 360, 480, 600, 720], INSULIN[0])
MEAL = 85_500 * 0.005551 / 18.57  # mg of carbohydrate × mmol/mg ÷ litres of distribution
FIRST_GUESS = {"k1": 0.019, "k2": 2.65e-4, "k3": 0.026}
MINUTES = np.arange(481.0)

_knots = np.array(sorted((INSULIN | FASTING).items()))
MEASURED = Series(
    TIMES,
    {"G": GLUCOSE},
    start={"X": 0},
    forcings={"insulin": Forcing.through(_knots[:, 0], _knots[:, 1], "spline")},
)


def equations(G: Any, X: Any, Ra: Any, insulin: Any, k1: Any, k2: Any, k3: Any) -> Any:
    return -G * X - k3 * (G - GLUCOSE[0]) + MEAL * Ra, -k1 * X + k2 * (insulin - INSULIN[0])


def reference_appearance(t: Any, shape: float = 1.4, rate: float = 0.014) -> Any:
    """A gamma density."""
    return rate**shape * t ** (shape - 1) * np.exp(-rate * t) / gamma(shape)


REFERENCE = Truth(reference_appearance, {"G": GLUCOSE[0], "X": 0}, MINUTES, {}, MEASURED.forcings)
UNFITTED = Model(equations, ("G", "X"), Network("t", "Ra"), FIRST_GUESS, forcings="insulin")


@cache
def fitted_rates() -> tuple[dict[str, float], float]:
    """k1 to k3 by least squares under the reference appearance, and their squared error."""

    def misfits(rates: Floats) -> Floats:
        model = replace(UNFITTED, constants=dict(zip(FIRST_GUESS, rates, strict=True)))
        return REFERENCE.solve(model, TIMES)["G"] - GLUCOSE

    guess = list(FIRST_GUESS.values())
    fit = least_squares(misfits, guess, bounds=(0, 5), x_scale=guess, diff_step=1e-4)
    # Rounded, so that the last digits of one machine's optimiser do not steer the training.
    return {k: float(f"{x:.4g}") for k, x in zip(FIRST_GUESS, fit.x, strict=True)}, 2 * fit.cost


def glucose() -> Case:
    return Case(
        replace(UNFITTED, constants=fitted_rates()[0]),
        penalties={
            "area_penalty": area("Ra", 1, MINUTES),
            "negative_penalty": non_negative("Ra", MINUTES),
        },
        measured=MEASURED,
        truth=REFERENCE,
        standard_errors={"G": GLUCOSE_ERRORS},
        summary=_appearance,
    )


def _appearance(top: Starts) -> dict[str, float]:
    curves = top.simulate(MEASURED, MINUTES)["Ra"]
    rates, squared_error = fitted_rates()
    areas = np.trapezoid(curves, MINUTES)
    return {
        "area_min": areas.min(),
        "area_median": np.median(areas),
        "area_max": areas.max(),
        "area_sd": areas.std(ddof=1),
        "final_appearance_sd": curves[:, -1].std(ddof=1),
        "negative_curves": int((curves.min(axis=1) < 0).sum()),
        "lowest_appearance": curves.min(),
        **rates,
        "reference_squared_error": squared_error,
    }
