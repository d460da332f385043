"""A table given by rules with wildcards, where a later rule overwrites an earlier one."""

import math
from collections.abc import Iterator
from typing import TypeAlias

import numpy as np

from automata.errors import LimitError
from automata.types import Array, FloatArray, IntArray

MAX_ENTRIES = 3 * 10**7
"""The most entries other than 0 that rules may set in one table."""

Index: TypeAlias = tuple[int | None, ...]
"""None stands for every position on its axis."""


class Rules:
    """Only the entries that are asked for are worked out, so a wildcard costs nothing to store."""

    def __init__(self, *shape: int) -> None:
        self.shape = shape
        self._strides = [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
        self._lines = [0]
        # For each choice of wild axes: flat positions with those axes at 0, values, rule numbers.
        self._groups: dict[tuple[bool, ...], tuple[list[int], list[float], list[int]]] = {}

    def set(self, index: Index, value: float, line: int) -> None:
        """Add the rule that ``line`` gives."""
        keys, values, ranks = self._groups.setdefault(tuple(i is None for i in index), ([], [], []))
        keys.append(sum(i * stride for i, stride in zip(index, self._strides, strict=True) if i))
        values.append(value)
        ranks.append(len(self._lines))
        self._lines.append(line)

    def at(self, *index: IntArray) -> tuple[FloatArray, IntArray]:
        """Return some entries, and the line that set each; both are 0 where no rule applies."""
        entries, latest = np.zeros(len(index[0])), np.zeros(len(index[0]), np.int64)
        for wild, keys, values, ranks in self._standing():
            wanted = np.zeros_like(latest)
            for positions, stride, is_wild in zip(index, self._strides, wild, strict=True):
                wanted += 0 if is_wild else positions.astype(np.int64) * stride
            places = np.searchsorted(keys[:-1], wanted)
            applies = (keys[places] == wanted) & (ranks[places] > latest)
            entries[applies], latest[applies] = values[places[applies]], ranks[places[applies]]
        return entries, np.array(self._lines)[latest]

    def nonzero(self) -> tuple[tuple[IntArray, ...], FloatArray]:
        """Return the indices and values of the entries that are not 0, in ascending order."""
        parts, count = [np.zeros(0, np.int64)], 0
        for wild, keys, values, _ in self._standing():
            keys = keys[values != 0]
            count += len(keys) * math.prod(np.compress(wild, self.shape).tolist())
            if count > MAX_ENTRIES:
                raise LimitError(f"a table may have at most {MAX_ENTRIES:,} entries other than 0")
            for axis in np.flatnonzero(wild):
                keys = (keys[:, None] + np.arange(self.shape[axis]) * self._strides[axis]).ravel()
            parts.append(keys)
        keys = np.sort(np.concatenate(parts))
        index = np.unravel_index(keys[np.diff(keys, prepend=-1) > 0], self.shape)
        values = self.at(*index)[0]
        return tuple(axis[values != 0] for axis in index), values[values != 0]

    def _standing(self) -> Iterator[tuple[tuple[bool, ...], Array, Array, Array]]:
        """Yield each group with only the last rule for each position, sorted by position."""
        for wild, (keys, values, ranks) in self._groups.items():
            distinct, last = np.unique(keys[::-1], return_index=True)
            yield wild, distinct, np.array(values[::-1])[last], np.array(ranks[::-1])[last]
