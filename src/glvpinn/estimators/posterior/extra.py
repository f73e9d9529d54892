"""Rates beyond gLV inside the filter: `core.correction` at one point, in scaled units.

Numba renews its cache only when a function's own file changes. After editing this one, delete
the `__pycache__` beside it.
"""

from math import exp, log, sqrt, tanh
from typing import NamedTuple

import numpy as np

from glvpinn.core.arrays import Floats
from glvpinn.core.correction import ABSENT, NETWORK_SCALE
from glvpinn.estimators.posterior.jit import uncounted

NUDGE = 1e-7
# The columns of `Extra.terms`. The first three are the taxa that the formula reads.
TARGET, COLUMN, CONSTANTS, FIRST_STEP, END_STEP = range(2, 7)


class Extra(NamedTuple):
    """Each term and each unit of the network has its coefficient in its target's row of `theta`."""

    terms: np.ndarray  # (terms, 7)
    values: Floats  # (terms, 4): the coefficient, K, L, and what the formula is divided by
    steps: np.ndarray  # (steps, 3): every term's `formula.Step`s
    numbers: Floats  # (steps,)
    abundance_units: Floats  # formulas are in the user's units
    wiring: np.ndarray  # (units, 2): the target and the column
    weights: Floats  # (taxa + 1, units): the last row holds the biases
    outputs: Floats  # (units,)
    work: Floats


@uncounted
def add_rates(extra: Extra, x: Floats, rates: Floats) -> None:
    for t in range(len(extra.terms)):
        _load(extra, t, x)
        rates[extra.terms[t, TARGET]] += extra.values[t, 0] * _formula(extra, t)
    _activate(extra, x)
    for unit in range(len(extra.outputs)):
        rates[extra.wiring[unit, 0]] += extra.outputs[unit] * extra.work[unit]


@uncounted
def linearise(extra: Extra, x: Floats, by_state: Floats, by_theta: Floats) -> None:
    """The slopes of those rates by each abundance, and by the parameters of their own rows."""
    terms, work = extra.terms, extra.work
    for i in range(len(x)):
        for j in range(len(x)):
            by_state[i, j] = 0.0
    for t in range(len(terms)):
        target, column = terms[t, TARGET], terms[t, COLUMN]
        _load(extra, t, x)
        by_theta[target, column] = value = _formula(extra, t)
        for variable in range(3 + terms[t, CONSTANTS]):
            before = work[variable]
            work[variable] *= 1 + NUDGE
            by_log = extra.values[t, 0] * (_formula(extra, t) - value) / NUDGE
            work[variable] = before
            if variable >= 3:
                by_theta[target, column + variable - 2] = by_log
            elif x[terms[t, variable]] > 0:
                by_state[target, terms[t, variable]] += by_log / x[terms[t, variable]]
    _activate(extra, x)
    for unit in range(len(extra.outputs)):
        by_theta[extra.wiring[unit, 0], extra.wiring[unit, 1]] = work[unit]
        work[unit] = extra.outputs[unit] * (1 - work[unit] * work[unit])
    for j in range(len(x) if len(extra.outputs) else 0):
        squashing = 1 / sqrt(NETWORK_SCALE**2 + x[j] * x[j])
        for unit in range(len(extra.outputs)):
            if extra.weights[j, unit] != 0:
                by_state[extra.wiring[unit, 0], j] += (
                    work[unit] * extra.weights[j, unit] * squashing
                )


@uncounted
def _load(extra: Extra, t: int, x: Floats) -> None:
    for variable in range(3):
        taxon = extra.terms[t, variable]
        extra.work[variable] = max(x[taxon] * extra.abundance_units[taxon], ABSENT)
    extra.work[3], extra.work[4] = extra.values[t, 1], extra.values[t, 2]


@uncounted
def _formula(extra: Extra, t: int) -> float:
    """Operations are numbered as in `formula.OPERATIONS`."""
    work, place, result = extra.work, 5, 0.0
    for step in range(extra.terms[t, FIRST_STEP], extra.terms[t, END_STEP]):
        operation = extra.steps[step, 0]
        a, b = work[extra.steps[step, 1]], work[extra.steps[step, 2]]
        if operation == 0:
            result = extra.numbers[step]
        elif operation <= 2:
            result = a + b if operation == 1 else a - b
        elif operation <= 4:
            result = a * b if operation == 3 else a / b
        elif operation <= 6:
            result = a**b if operation == 5 else exp(a)
        else:
            result = log(a) if operation == 7 else sqrt(a) if operation == 8 else tanh(a)
        work[place] = result
        place += 1
    return result / extra.values[t, 3]


@uncounted
def _activate(extra: Extra, x: Floats) -> None:
    """Leaves the hidden units in `work`."""
    work, weights, units = extra.work, extra.weights, len(extra.outputs)
    for unit in range(units):
        work[unit] = weights[len(x), unit]
    for j in range(len(x) if units else 0):
        ratio = x[j] / NETWORK_SCALE
        squashed = log(ratio + sqrt(1 + ratio * ratio))
        for unit in range(units):
            work[unit] += weights[j, unit] * squashed
    for unit in range(units):
        # tanh to eight digits, by arithmetic that vector instructions can do.
        y = min(max(work[unit], -12.0), 12.0) / 128
        power = 1 + y * (1 + y * (1 / 2 + y * (1 / 6 + y / 24)))
        for _ in range(8):
            power *= power
        work[unit] = (power - 1) / (power + 1)
