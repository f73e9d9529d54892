"""Training from many starts, with every result confirmed by a second, tighter solver."""

import warnings
from collections.abc import Sequence

import numpy as np

from glvpinn.core.arrays import Floats, Indices
from glvpinn.core.errors import InputError
from glvpinn.hybrid.adam import adam
from glvpinn.hybrid.bfgs import Bfgs
from glvpinn.hybrid.descent import Outcome
from glvpinn.hybrid.gauss_newton import GaussNewton
from glvpinn.hybrid.model import Model
from glvpinn.hybrid.names import listed
from glvpinn.hybrid.objective import Objective
from glvpinn.hybrid.origin import origin_of
from glvpinn.hybrid.penalties import Penalty
from glvpinn.hybrid.scaling import scaled
from glvpinn.hybrid.series import Series, check_observed
from glvpinn.hybrid.settings import Training
from glvpinn.hybrid.starts import Starts, Status

# Starts run in groups whose dense size × size matrices hold at most this many numbers.
MATRIX_ENTRIES = 2**24
# An objective this far below the data's sum of squares is a perfect fit by any solver.
NEGLIGIBLE = 1e-8


def train(
    model: Model,
    series: Series | Sequence[Series],
    penalties: Penalty | Sequence[Penalty] = (),
    settings: Training | None = None,
    seed: int = 0,
) -> Starts:
    """Fit the model to all the series. Each penalty applies to each of them."""
    settings = settings or Training()
    series, penalties = listed(series), listed(penalties)
    _check(model, series)
    if settings.scaled:
        model, series = scaled(model, series)
    initial = model.draw(settings.starts, seed)
    count = len(initial)
    starts = Starts(
        model,
        initial,
        parameters=initial.copy(),
        objective=np.full(count, np.inf),
        misfit=np.full(count, np.inf),
        status=np.full(count, Status.FAILED, f"U{max(map(len, Status))}"),
        iterations=np.zeros(count, int),
    )
    group = MATRIX_ENTRIES // model.size**2
    with np.errstate(all="ignore"):  # overflow is how a failed integration shows
        for rows in np.split(np.arange(count), range(group, count, group)):
            _train_rows(starts, rows, series, penalties, settings)
    if np.isinf(starts.objective).all():
        warnings.warn(
            f"All {count} starts failed: each blew up, or needed over {settings.max_steps} steps. "
            "Check the equations, narrow the unknowns' bounds, or raise `max_steps`.",
            stacklevel=2,
        )
    return starts


def _check(model: Model, series: Sequence[Series]) -> None:
    for one in series:
        origin_of(model, one)
    check_observed(series)
    if model.size**2 > MATRIX_ENTRIES:
        raise InputError(
            f"the model has {model.size} parameters, and the limit is {MATRIX_ENTRIES**0.5:.0f}. "
            "Use a narrower network."
        )


def _train_rows(
    starts: Starts,
    rows: Indices,
    series: Sequence[Series],
    penalties: Sequence[Penalty],
    settings: Training,
) -> None:
    """Fill in these rows of `starts`."""
    objective = Objective(starts.model, series, penalties, settings)
    outcome = _optimised([objective], starts.initial[rows], settings)
    stages = [Objective(starts.model, series, penalties, settings, h) for h in settings.horizons]
    if early := {stage.samples: stage for stage in stages if 0 < stage.samples < objective.samples}:
        # A fit to the beginning can also mislead, so each start keeps the better of both ways.
        growing = [*(early[samples] for samples in sorted(early)), objective]
        outcome.keep_lower(_optimised(growing, starts.initial[rows], settings))
    _record(starts, rows, objective, outcome, settings)

    if settings.refine and len(rows := rows[starts.status[rows] == Status.INACCURATE]):
        tighter = settings.model_copy(update={"tolerance": settings.tolerance / 100})
        objective = Objective(starts.model, series, penalties, tighter)
        rows = rows[np.isfinite(objective.value_and_gradient(starts.parameters[rows])[0])]
        if len(rows):
            outcome = _descend(objective, starts.parameters[rows], settings)
            _record(starts, rows, objective, outcome, settings)


def _optimised(stages: Sequence[Objective], points: Floats, settings: Training) -> Outcome:
    steps = settings.adam_steps // len(stages)
    brief = settings.model_copy(update={"iterations": settings.horizon_iterations})
    for stage in stages:
        points = adam(stage.value_and_gradient, points, steps, settings.learning_rate)
        outcome = _descend(stage, points, settings if stage is stages[-1] else brief)
        points = outcome.point
    return outcome


def _descend(objective: Objective, points: Floats, settings: Training) -> Outcome:
    if settings.finish == "gauss_newton":
        return GaussNewton(objective, points, settings).run()
    return Bfgs(objective.value_and_gradient, points, settings).run()


def _record(
    starts: Starts, rows: Indices, objective: Objective, outcome: Outcome, settings: Training
) -> None:
    """Check the outcome with the second solver, and write it into these rows."""
    trained = np.isfinite(outcome.value)[:, None]
    value, misfit = objective.accurate(np.where(trained, outcome.point, np.nan))
    squares = sum(np.sum((plan.observed * plan.precision) ** 2) for _, plan in objective.plans)
    slack = settings.agreement * value + NEGLIGIBLE * squares
    outcome.status[np.abs(value - outcome.value) > slack] = Status.INACCURATE
    outcome.status[np.isinf(value)] = Status.FAILED
    starts.parameters[rows], starts.status[rows] = outcome.point, outcome.status
    starts.objective[rows], starts.misfit[rows] = value, misfit
    starts.iterations[rows] += outcome.iterations
