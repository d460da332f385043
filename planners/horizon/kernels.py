"""What the kernels of the mesh solvers share. They are compiled all together or not at all."""

from typing import Any

import numpy as np

from automata.jit import compiled, kernel_with, unsigned, worth_compiling
from automata.types import Array

_PATIENCE = 35
"""Compiling them takes as long as some seconds of interpreting, which small meshes never need."""
_LARGE_CALL = 15 * 10**5

mesh_kernel = kernel_with(_nrt=False)
"""These allocate nothing, and counting references to their many arrays would slow them."""


def prepared(function: Any, steps: float) -> Any:
    """Like `sized`, with one count of steps for every kernel. One large call settles it."""
    counted = steps if steps > _LARGE_CALL else steps / _PATIENCE
    return compiled(function) if worth_compiling(prepared, counted) else _on_views(function)


def _on_views(function: Any) -> Any:
    """Memory views give Python's own numbers, which interpret faster and round the same."""
    return lambda *values: function(
        *(value.data if isinstance(value, np.ndarray) else value for value in values)
    )


@kernel_with(forceinline=True, _nrt=False)
def dot(left: Array, left_row: int, right: Array, right_row: int) -> float:
    """Return the inner product of a row of each of two tables."""
    total, one, other = 0.0, unsigned(left_row), unsigned(right_row)
    for column in range(left.shape[1]):
        total += left[one, column] * right[other, column]
    return total
