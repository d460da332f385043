"""Extrapolation: what many further blocks of rounds add, without playing through them.

Let a block of stages add d to the values, and let the next block's moves raise the mean of d by
at most e anywhere. Then k more blocks add at most ``k max(d)``, and at most
``k d + e k (k + 1) / 2``. The first suits a match with one long-run gain, and the second one
with traps. Both follow by induction, as a backup is monotone and keeps constants.
"""

import math

import numpy as np

from automata.pta import SparseRows
from automata.types import FloatArray
from planners.horizon.model import FOREVER
from planners.mdp.chains import evaluate
from planners.mdp.process import Process, later_blocks, without_zeros


def most_added(
    gains: FloatArray, drift: float, repeats: int, block: int, discount: float
) -> FloatArray:
    """Return a bound on what ``repeats`` further blocks add, where one added ``gains``.

    For a bound from below on a fixed plan, negate the gains and the result.
    """
    even = later_blocks(discount, block, repeats) * gains.max()
    if drift == math.inf or is_endless(repeats, block):
        return np.full(gains.shape, even)
    return np.asarray(np.minimum(even, repeats * (gains + max(drift, 0.0) * (repeats + 1) / 2)))


def is_endless(repeats: int, block: int) -> bool:
    """Say whether blocks repeat for good. A drift too small to see would then matter."""
    return repeats * block > FOREVER / 2


def repeated(
    moves: FloatArray, rewards: FloatArray, values: FloatArray, repeats: int, block: int
) -> FloatArray:
    """Return the values after ``values = rewards + moves @ values`` is repeated, by squaring."""
    if is_endless(repeats, block):
        n = len(moves)
        rows = SparseRows(np.arange(n + 1) * n, np.tile(np.arange(n), n), moves.ravel())
        return np.asarray(
            repeats * evaluate(Process(without_zeros(rows), rewards[None, :, None])).gains
        )
    while repeats:
        if repeats % 2:
            values = rewards + moves @ values
        repeats //= 2
        rewards, moves = rewards + moves @ rewards, moves @ moves
        moves[moves < 1e-100] = 0  # denormal numbers are slow
    return values
