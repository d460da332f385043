"""The exact cover time, by a backward recurrence over (states seen, current state)."""

import math
from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from automata.automaton import Automaton
from automata.cover.chain import random_walk
from automata.pta import SparseRows
from automata.types import Array, IntArray

_POSITION_BITS = 6
MAX_STATES = 62 - _POSITION_BITS
"""A set and a position share one 64-bit integer."""
_ROUNDING = 1e-9
_STEP_OVERHEAD = 2000


def exact_cover_time(automaton: Automaton, at_least: int, effort: int) -> int | None:
    """Return the cover time, or None if that takes more than about ``effort`` operations."""
    walk, n = random_walk(automaton), automaton.n_states
    # Up to 16 states every set fits; beyond, only ring-like automata reach few enough of them.
    product = _product(walk, max_entries=4_000_000 if n <= 16 else 50_000)
    if product is None:
        return None
    offsets, targets, entries, starts = product
    max_steps = effort // (len(targets) + _STEP_OVERHEAD)
    if at_least > max_steps:
        return None
    chances = walk.probabilities[entries] / automaton.n_ours
    worst = _worst_chances(SparseRows(offsets, targets, chances), starts, 1)
    for steps, chance in zip(range(max_steps), worst, strict=False):
        if chance > 0.5 + _ROUNDING:
            return steps
        if chance > 0.5 - _ROUNDING:
            break
    else:
        return None

    # A chance of exactly a half does not count, and floats cannot tell: count in integers.
    fractions = [Fraction(p, automaton.n_ours) for p in random_walk(automaton, True).probabilities]
    ways = math.lcm(*(fraction.denominator for fraction in fractions))
    counts = np.array([int(fraction * ways) for fraction in fractions], object)[entries]
    worst = _worst_chances(SparseRows(offsets, targets, counts), starts, ways)
    return next(steps for steps, count in enumerate(worst) if 2 * count > ways**steps)


def _worst_chances(rows: SparseRows, starts: IntArray, row_sum: int) -> Iterator[float]:
    """Yield, for 0, 1, 2, ... steps, the least weight of covering walks from any start."""
    covered: Array = np.zeros(len(rows.offsets) - 1, rows.probabilities.dtype)
    covered[-1] = 1
    while True:
        yield covered[starts].min()
        done = covered[-1] * row_sum
        covered = np.add.reduceat(rows.probabilities * covered[rows.targets], rows.offsets[:-1])
        covered[-1] = done


def _product(walk: SparseRows, max_entries: int) -> tuple[Array, Array, Array, Array] | None:
    """Return the rows over reachable pairs, each entry's place in ``walk``, and the starts.

    The last pair stands for all in which every state has been seen.
    """
    n = len(walk.offsets) - 1
    everything = ((1 << n) - 1) << _POSITION_BITS

    def arrive(seen: Array, state: Array) -> Array:
        pairs: Array = seen | ((1 << _POSITION_BITS) << state) | state
        return pairs.clip(max=everything)

    def step(pairs: Array) -> tuple[Array, Array, Array]:
        position = pairs & ((1 << _POSITION_BITS) - 1)
        offsets, entries = walk.entries_of(position)
        seen = np.repeat(pairs - position, np.diff(offsets))
        return offsets, arrive(seen, walk.targets[entries].astype(np.int64)), entries

    starts = arrive(np.zeros(n, np.int64), np.arange(n))
    known = frontier = np.unique(starts)
    while len(frontier):
        if len(known) * len(walk.targets) > max_entries * n:
            return None
        frontier = np.setdiff1d(step(frontier)[1], known)
        known = np.sort(np.concatenate([known, frontier]), kind="stable")
    offsets, after, entries = step(known)
    return offsets, np.searchsorted(known, after), entries, np.searchsorted(known, starts)
