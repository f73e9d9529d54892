"""How observations scatter around a gLV model."""

from dataclasses import dataclass, replace
from typing import Literal, Self

from glvpinn.core.arrays import Floats, Indices

NoiseKind = Literal["additive", "log", "reads"]


@dataclass(frozen=True, eq=False)
class Noise:
    """Noise levels in the user's units. Rows pair with the draws of the parameters."""

    kind: NoiseKind
    measurement: Floats  # (draws, taxa): the scale of the error of x, or of its logarithm
    floor: Floats  # (taxa,): without `limits`, that is the logarithm of x + floor
    process: Floats  # (draws, taxa): the SD of log x gained per square root of time
    shared: Floats | None = None  # (draws,): the SD of a log error common to a sample's taxa
    tails: Floats | None = None  # (draws,): Student's degrees of freedom; None is normal
    # (draws, taxa): the abundance, or for reads the share, below which readings grow noisier
    counting: Floats | None = None
    limits: Floats | None = None  # (taxa,): a reading below its limit is reported as zero

    def of_taxa(self, order: Indices) -> Self:
        return replace(
            self,
            measurement=self.measurement[:, order],
            floor=self.floor[order],
            process=self.process[:, order],
            counting=None if self.counting is None else self.counting[:, order],
            limits=None if self.limits is None else self.limits[order],
        )
