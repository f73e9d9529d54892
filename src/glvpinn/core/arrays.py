"""Array types, and evenly spaced indices."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Flags = NDArray[np.bool_]
Indices = NDArray[np.integer]


def spaced(count: int, available: int) -> Indices:
    """Evenly spaced indices, since neighbouring draws of a chain are alike."""
    return np.arange(count) * available // count
