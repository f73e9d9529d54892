"""The generalised Lotka–Volterra equation: dx/dt = x (μ + M x + ε u).

`M[i, j]` is the effect of taxon j on taxon i, and `ε[i, p]` that of perturbation p.
"""

from typing import Any


def per_capita_rate(x: Any, u: Any, growth: Any, interactions: Any, susceptibility: Any) -> Any:
    """d log(x)/dt, for NumPy, TensorFlow or JAX arrays.

    Points are columns, because the three libraries share `@` but no way to transpose:
    `x` is (..., taxa, points) and `u` is (..., perturbations, points).
    """
    return growth[..., None] + interactions @ x + susceptibility @ u
