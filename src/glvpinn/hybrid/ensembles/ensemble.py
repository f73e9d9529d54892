"""An ensemble of hybrid models, and what it predicts."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from glvpinn.core.arrays import Floats
from glvpinn.hybrid.adaptive import simulate
from glvpinn.hybrid.ensembles.bands import Band, Ellipsoids, trajectory_band
from glvpinn.hybrid.ensembles.field import Field
from glvpinn.hybrid.model import Model
from glvpinn.hybrid.series import Series


@dataclass(frozen=True, eq=False, repr=False)
class Ensemble:
    model: Model
    parameters: Floats  # (members, size)
    losses: Floats
    threshold: float
    facts: dict[str, Any] = field(default_factory=dict)  # how the search went
    waypoints: Floats | None = None  # points that the members passed, under `Routing`

    def __len__(self) -> int:
        return len(self.parameters)

    def __repr__(self) -> str:
        return f"Ensemble({len(self)} members; highest loss {self.losses.max():.3g}; {self.facts})"

    def simulate(self, series: Series, times: ArrayLike) -> dict[str, Floats]:
        """States and network outputs by name, each (members, times), from the start of `series`."""
        return simulate(self.model, self.parameters, series, times)

    def bands(self, series: Series, times: ArrayLike) -> dict[str, Band]:
        """The mean and 95% band of each of those curves."""
        return {name: trajectory_band(c) for name, c in self.simulate(series, times).items()}

    def vector_field(self, points: Mapping[str, ArrayLike]) -> Ellipsoids:
        """The 95% regions for the slopes at points, which give each state's values by name."""
        at_points = Field(self.model, points)
        return Ellipsoids(np.array([at_points(flat) for flat in self.parameters]))
