"""Linear algebra on small matrices, in place."""

import numpy as np

from glvpinn.core.arrays import Floats
from glvpinn.inference.kernels.jit import compiled


@compiled
def product(left: Floats, right: Floats, out: Floats) -> None:
    """A call to BLAS costs more than the work where a block has one state."""
    if len(right) > 1:
        np.dot(left, right, out)
        return
    for i in range(len(left)):
        for j in range(right.shape[1]):
            out[i, j] = left[i, 0] * right[0, j]


@compiled
def invert(matrix: Floats, out: Floats) -> None:
    """Gauss–Jordan elimination with partial pivoting. It destroys `matrix`."""
    size = len(matrix)
    for i in range(size):
        for j in range(size):
            out[i, j] = i == j
    for column in range(size):
        best = column
        for i in range(column + 1, size):
            if abs(matrix[i, column]) > abs(matrix[best, column]):
                best = i
        scale = 1 / matrix[best, column]
        for j in range(size):
            matrix[best, j], matrix[column, j] = matrix[column, j], matrix[best, j] * scale
            out[best, j], out[column, j] = out[column, j], out[best, j] * scale
        for i in range(size):
            factor = matrix[i, column]
            if i != column and factor != 0:
                for j in range(size):
                    matrix[i, j] -= factor * matrix[column, j]
                    out[i, j] -= factor * out[column, j]
