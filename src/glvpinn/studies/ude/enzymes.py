"""The two simulated cases: Michaelis–Menten kinetics, alone and with competitive inhibition.

Time is in minutes and concentrations are in mM.
"""

from typing import Any

import numpy as np

from glvpinn.hybrid.model import Model
from glvpinn.hybrid.network import Network
from glvpinn.hybrid.penalties import non_negative
from glvpinn.hybrid.series import Series
from glvpinn.studies.ude.case import Case, Truth
from glvpinn.studies.ude.task import Design

V_MAX, K_M, K_I = 0.2, 1.1, 0.06

# The noisy sample behind Figures 2 and 3 of de Rooij et al. (2025).
PAPER_SAMPLE = Series(
    np.arange(0.0, 41, 5),
    {
        "S": np.array([2.0519, 1.9354, 1.5019, 1.3450, 1.1941, 0.9708, 0.8236, 0.5917, 0.2680]),
        "P": np.array([0.0000, 0.4709, 0.9579, 1.0501, 1.1411, 1.2333, 1.1314, 1.1358, 1.0411]),
    },
)


def michaelis_menten() -> Case:
    def equations(S: Any, P: Any, v: Any, k_S: Any, k_P: Any) -> Any:
        return k_S * S - v, v - k_P * P

    states = ("S", "P")
    return Case(
        Model(equations, states, Network(states, "v"), constants={"k_S": 0.05, "k_P": 0.08}),
        penalties={"penalty": non_negative(states, np.arange(201))},
        truth=Truth(lambda S: V_MAX * S / (K_M + S), {"S": 2, "P": 0}, np.linspace(0, 400, 4001)),
        substrates="S",
        samples={Design(interval=5, duration=40, noise=0.05, draw=0): PAPER_SAMPLE},
    )


def inhibition() -> Case:
    def equations(S: Any, P: Any, I: Any, v: Any, k_S: Any, k_P: Any, e_I: Any) -> Any:  # noqa: E741
        return k_S * S - v, v - k_P * P, k_P * P - e_I * I

    def flux(S: Any, I: Any) -> Any:  # noqa: E741
        return V_MAX * S / (K_M * (1 + I / K_I) + S)

    states = ("S", "P", "I")
    constants = {"k_S": 0.009, "k_P": 0.08, "e_I": 0.03}
    return Case(
        Model(equations, states, Network(states, "v"), constants),
        penalties={"penalty": non_negative(states, np.arange(801))},
        truth=Truth(flux, {"S": 2, "P": 0, "I": 0}, np.linspace(0, 800, 8001)),
        substrates="S",
    )
