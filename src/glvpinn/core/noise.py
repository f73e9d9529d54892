"""How observations scatter around a gLV model."""

from dataclasses import dataclass
from typing import Literal

from glvpinn.core.arrays import Floats


@dataclass(frozen=True, eq=False)
class Noise:
    """Noise levels in the user's units. Rows pair with the draws of the parameters."""

    kind: Literal["additive", "log"]
    measurement: Floats  # (draws, taxa): the SD of x, or of log(x + floor)
    floor: Floats  # (taxa,)
    process: Floats  # (draws, taxa): the SD of log x gained per square root of time
    shared: Floats | None = None  # (draws,): the SD of a log error common to a sample's taxa
