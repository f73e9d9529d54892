"""The states at which members should disagree."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from glvpinn.core.arrays import Floats
from glvpinn.core.errors import InputError
from glvpinn.core.seeds import stream


@dataclass(frozen=True, eq=False)
class Region:
    """A box, as (lower, upper) for each state and forcing, and for `t` if the model reads it.

    It is filled with `points` random points, of which a step of `Routing` looks at a tenth, or
    with a grid of `nodes` a side, of which it looks at a block half as wide.
    """

    bounds: Mapping[str, tuple[float, float]]
    points: int = 1000
    nodes: int | None = None

    def __post_init__(self) -> None:
        for name, bounds in self.bounds.items():
            if np.shape(bounds) != (2,) or not -np.inf < bounds[0] <= bounds[1] < np.inf:
                raise InputError(f"region.{name}: give finite (lower, upper), not {bounds!r}.")
        size = self.nodes ** len(self.bounds) if self.nodes else self.points
        if not 1 <= size <= 1_000_000:
            raise InputError(f"region: it would have {size} points, and 1 to a million can be.")

    @classmethod
    def around(
        cls, values: Mapping[str, ArrayLike], margin: float = 0.2, nodes: int | None = None
    ) -> "Region":
        """The range of each name's values, widened on both sides by `margin` times its width."""
        bounds = {}
        for name, seen in values.items():
            lower, upper = (float(f(np.asarray(seen, float))) for f in (np.nanmin, np.nanmax))
            bounds[name] = (lower - margin * (upper - lower), upper + margin * (upper - lower))
        return cls(bounds, nodes=nodes)

    def filled(self, seed: int) -> dict[str, Floats]:
        """Each name's value at every point."""
        if self.nodes:
            shares = self._indices() / max(self.nodes - 1, 1)
        else:
            shares = stream(seed, "region").random((len(self.bounds), self.points))
        pairs = zip(self.bounds.items(), shares, strict=True)
        return {name: lower + (upper - lower) * share for (name, (lower, upper)), share in pairs}

    def subset(self, rng: np.random.Generator) -> Floats:
        """Weights that average over a random part of the points."""
        if self.nodes:
            centre = rng.integers(self.nodes, size=(len(self.bounds), 1))
            chosen = (np.abs(self._indices() - centre) <= self.nodes // 4).all(axis=0)
        else:
            chosen = rng.permutation(self.points) < self.points / 10
        return chosen / chosen.sum()

    def _indices(self) -> Floats:
        return np.indices([self.nodes or 1] * len(self.bounds), float).reshape(len(self.bounds), -1)
