"""How the filter's loops are compiled."""

from numba import njit

# Everything of `fastmath` but the promise that no value is NaN or infinite.
FAST = {"contract", "reassoc", "arcp", "nsz"}
compiled = njit(cache=True, error_model="numpy", fastmath=FAST)
# For calls inside the innermost loops, where counting references would cost more than the work.
# Such a function cannot make arrays.
uncounted = njit(cache=True, error_model="numpy", fastmath=FAST, _nrt=False)  # type: ignore[call-overload]
