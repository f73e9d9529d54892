"""Values as JSON that any reader takes."""

import math
from collections.abc import Callable, Mapping
from typing import Any


def plain(value: Any, not_finite: Callable[[float], Any]) -> Any:
    """JSON has no NaN or infinity, so `not_finite` gives what stands for them."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: plain(part, not_finite) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [plain(part, not_finite) for part in value]
    return not_finite(value) if isinstance(value, float) and not math.isfinite(value) else value
