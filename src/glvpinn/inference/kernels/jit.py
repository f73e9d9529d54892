"""How the loops are compiled, and when compiled code is reused."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from numba import njit
from numba.core.caching import FunctionCache

F = TypeVar("F", bound=Callable[..., Any])

# Everything of `fastmath` but the promise that no value is NaN or infinite.
FAST = {"contract", "reassoc", "arcp", "nsz"}
SOURCES = b"".join(file.read_bytes() for file in sorted(Path(__file__).parent.glob("*.py")))
DIGEST = hashlib.sha256(SOURCES).hexdigest()


class _Cache(FunctionCache):
    """Numba looks only at a function's own file, and would keep the old code of its callees."""

    def _index_key(self, sig: Any, codegen: Any) -> tuple[Any, ...]:
        return (*super()._index_key(sig, codegen), DIGEST)


def compiled(function: F) -> F:
    dispatcher: Any = njit(function, error_model="numpy", fastmath=FAST)
    # Where no folder can be written, each process compiles for itself.
    with suppress(RuntimeError):
        dispatcher._cache = _Cache(function)
    return dispatcher
