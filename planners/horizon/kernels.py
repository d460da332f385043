"""What the kernels of the mesh solvers share. They are compiled all together or not at all."""

from typing import Any

from automata.jit import compiled, kernel_with, unsigned, worth_compiling
from automata.types import Array

_PATIENCE = 25
"""Compiling them takes as long as some seconds of interpreting, which small meshes never need."""
_LARGE_CALL = 6 * 10**5


def prepared(function: Any, steps: float) -> Any:
    """Like `sized`, with one count of steps for every kernel. One large call settles it."""
    counted = steps if steps > _LARGE_CALL else steps / _PATIENCE
    return compiled(function) if worth_compiling(prepared, counted) else function


@kernel_with(forceinline=True)
def dot(left: Array, left_row: int, right: Array, right_row: int) -> float:
    """Return the inner product of a row of each of two tables."""
    total = 0.0
    for column in range(left.shape[1]):
        total += left[unsigned(left_row), column] * right[unsigned(right_row), column]
    return total
