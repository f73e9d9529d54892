"""The result of training: every start, with its status."""

from collections import Counter
from dataclasses import dataclass, fields, replace
from enum import StrEnum

import numpy as np
from jax import Array
from numpy.typing import ArrayLike, NDArray

from glvpinn.core.arrays import Flags, Floats
from glvpinn.hybrid.adaptive import simulate
from glvpinn.hybrid.model import Model
from glvpinn.hybrid.series import Series
from glvpinn.hybrid.xla import compiled


class Status(StrEnum):
    CONVERGED = "converged"
    ITERATION_LIMIT = "iteration_limit"
    STALLED = "stalled"  # no lower point was found
    INACCURATE = "inaccurate"  # a tighter solver does not confirm the objective
    FAILED = "failed"  # the model could not be integrated


@dataclass(frozen=True, eq=False)
class Starts:
    """Arrays have one row a start. Objectives are a tight solver's; infinite if failed."""

    model: Model  # with its scales filled in
    initial: Floats
    parameters: Floats
    objective: Floats
    misfit: Floats
    status: NDArray[np.str_]
    iterations: NDArray[np.int_]  # after Adam

    def __len__(self) -> int:
        return len(self.status)

    def __repr__(self) -> str:
        counts = ", ".join(f"{count} {status}" for status, count in self.counts().items())
        lowest = self.objective.min(initial=np.inf)
        return f"Starts({counts or 'none'}; lowest objective {lowest:.4g})"

    def counts(self) -> dict[str, int]:
        return dict(Counter(self.status.tolist()).most_common())

    def select(self, rows: NDArray[np.intp] | Flags) -> "Starts":
        arrays = [field.name for field in fields(self) if field.name != "model"]
        return replace(self, **{name: getattr(self, name)[rows] for name in arrays})

    def best(self, count: int) -> "Starts":
        """Up to `count` starts that did not fail, lowest objective first."""
        order = np.argsort(self.objective, kind="stable")
        return self.select(order[np.isfinite(self.objective[order])][:count])

    def unknowns(self) -> dict[str, Floats]:
        """The estimates by name, with starts on the first axis."""
        values = _unknowns(self.model, self.parameters.T) if len(self) else {}
        return {name: np.moveaxis(np.asarray(value), -1, 0) for name, value in values.items()}

    def simulate(self, series: Series, times: ArrayLike) -> dict[str, Floats]:
        """States and network outputs by name, each (starts, times). Failed starts are NaN."""
        usable = np.isfinite(self.objective)[:, None]
        return simulate(self.model, np.where(usable, self.parameters, np.nan), series, times)


@compiled
def _unknowns(model: Model, flat: Array) -> dict[str, Array]:
    return model.unpack(flat).unknowns
