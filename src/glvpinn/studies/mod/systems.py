"""The paper's four systems: their equations, their data, and the hybrid models that learn them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import jax.numpy as jnp
import numpy as np
from scipy.integrate import solve_ivp

from glvpinn.core.arrays import Floats
from glvpinn.hybrid.model import Model
from glvpinn.hybrid.names import asked_by
from glvpinn.hybrid.network import Network

# An estimated constant starts between these multiples of its true value, and stays below the last.
LOWEST_START, HIGHEST_START, HIGHEST = 0.5, 2.0, 10.0


@dataclass(frozen=True, eq=False)
class System:
    equations: Callable[..., Any]  # of the states, in order, and the constants by name
    constants: Mapping[str, Any]
    states: Sequence[str]
    starts: Sequence[Sequence[float]]
    times: Floats
    partial: Callable[..., Any]  # with `outputs` for the parts that are not known
    outputs: Sequence[str]
    test_span: float = 0.0  # of the trajectories from random starts, which apoptosis has not
    positive: bool = True
    network: Mapping[str, Any] = field(default_factory=dict)
    stiff: bool = False

    def slopes(self, states: Floats) -> Floats:
        """The true field at (states, ...)."""
        return np.array(self.equations(*states, **self.constants))

    def solve(self, starts: Floats, times: Floats) -> Floats:
        """The truth from (starts, states), as (times, states, starts)."""
        shape = starts.T.shape
        solution = solve_ivp(
            lambda _, y: self.slopes(y.reshape(shape)).ravel(),
            (times[0], times[-1]),
            starts.T.ravel(),
            "LSODA" if self.stiff else "DOP853",
            times,
            rtol=1e-10,
            atol=1e-12,
        )
        assert solution.success, solution.message
        return np.asarray(solution.y.T.reshape(-1, *shape))


def _lotka_volterra(x: Any, y: Any, alpha: float, beta: float, gamma: float, delta: float) -> Any:
    return alpha * x - beta * x * y, gamma * x * y - delta * y


def _oscillator(x: Any, y: Any, alpha: float, beta: float) -> Any:
    return -alpha * x**3 - beta * y**3, beta * x**3 - alpha * y**3


def _lorenz(x: Any, y: Any, z: Any, sigma: float, r: float, b: float) -> Any:
    return sigma * (y - x), x * (r - z) - y, x * y - b * z


def _apoptosis(*y: Any, k: Any) -> Any:
    a, b = k[0] * y[0] * y[3] - k[1] * y[4], k[2] * y[4]
    c, d = k[3] * y[1] * y[2] - k[4] * y[5], k[5] * y[5]
    e, f = k[6] * y[3] * y[6] - k[7] * y[7], k[8] * y[7]
    return -a, b - c + d, -c, -a + b + d - e, a - b, c - d, f - e, e - f


def _hybrid_apoptosis(k: Any, dy4: Any, **named: Any) -> Any:
    # A negative y4 would turn the fastest decay into growth.
    slopes = _apoptosis(*(jnp.maximum(named[name], 0) for name in SPECIES), k=k)
    return *slopes[:3], dy4, *slopes[4:]


SPECIES = [f"y{index}" for index in range(1, 9)]
SURVIVAL, DEATH = ([1.34, 1, 2.67, 0, 0, 0, inhibitor, 0] for inhibitor in (0.29, 0.029))
SYSTEMS = {
    "lotka_volterra": System(
        _lotka_volterra,
        {"alpha": 1.3, "beta": 0.9, "gamma": 0.8, "delta": 1.8},
        ["x", "y"],
        [[3, 1.5], [3.382658, 1.376448], [3.279174, 1.579938]],
        np.linspace(0, 10, 101),
        lambda x, y, u, v, alpha, delta: (alpha * x + u, v - delta * y),
        ["u", "v"],
        test_span=10,
    ),
    "damped_oscillator": System(
        _oscillator,
        {"alpha": 0.1, "beta": 2},
        ["x", "y"],
        [[1, 1], [0.976809, 1.094039], [1.059676, 1.199782]],
        np.linspace(0, 25, 101),
        lambda x, y, u, v, alpha: (u - alpha * x**3, v - alpha * y**3),
        ["u", "v"],
        test_span=25,
    ),
    "lorenz": System(
        _lorenz,
        {"sigma": 10, "r": 28, "b": 8 / 3},
        ["x", "y", "z"],
        [
            [1.4671326613, -4.4353653924, 28.7099812983],
            [1.433109, -4.852463, 30.423283],
            [1.760240, -4.412496, 32.075494],
        ],
        np.linspace(0, 2, 101),
        lambda x, y, z, dz, sigma, r: (*_lorenz(x, y, z, sigma, r, 0)[:2], dz),
        ["dz"],
        test_span=0.1,
        positive=False,
    ),
    "apoptosis": System(
        _apoptosis,
        {"k": np.array([0.9612, 36, 28.8, 24.48, 180, 3.6, 25200, 0.06012, 0.6012])},
        SPECIES,
        [SURVIVAL],
        np.linspace(0, 16, 120),
        _hybrid_apoptosis,
        ["dy4"],
        network={"inputs": [SPECIES[0], *SPECIES[3:]], "initialisation": "glorot"},
        stiff=True,
    ),
}


@cache
def hybrid_model(name: str, scenario: str, hidden: tuple[int, ...]) -> Model:
    system = SYSTEMS[name]
    full = scenario == "full"
    outputs = [f"d{state}" for state in system.states] if full else system.outputs
    layout = {"inputs": system.states, "initialisation": "fan_in", **system.network}
    network = Network(outputs=outputs, hidden=hidden, activation="gelu", **layout)
    if full:
        return Model(lambda **named: [named[n] for n in outputs], system.states, network)
    constants = {n: v for n, v in system.constants.items() if n in asked_by(system.partial)}
    if scenario == "partial_known":
        return Model(system.partial, system.states, network, constants, stiff=system.stiff)
    unknowns = {n: (0, HIGHEST * value) for n, value in constants.items()}
    return Model(system.partial, system.states, network, unknowns=unknowns, stiff=system.stiff)


def initial_parameters(model: Model, count: int, seed: int) -> Floats:
    initial = model.draw(count, seed)
    logits = initial[:, model.network.size :]
    multiples = LOWEST_START + (HIGHEST_START - LOWEST_START) / (1 + np.exp(-logits))
    logits[:] = np.log(multiples / (HIGHEST - multiples))
    return initial
