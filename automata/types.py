"""Type names that the whole project shares."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any, Protocol, TypeAlias, runtime_checkable

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
FloatArray: TypeAlias = NDArray[np.float64]
IntArray: TypeAlias = NDArray[np.integer[Any]]

Number: TypeAlias = float | Fraction
Table: TypeAlias = Any
"""Nested lists or an array. Numbers may be ints, floats, Fractions or text such as ``"1/3"``."""

Seed: TypeAlias = "int | np.random.Generator | None"
Progress: TypeAlias = Callable[[float], None]
"""Called now and then with the share of the work that is done, from 0 to 1."""


@runtime_checkable
class Player(Protocol):
    """One side of a match. On either side, ``ours`` is the learner's move."""

    def act(self) -> int:
        """Choose this round's action."""

    def observe(self, ours: int, theirs: int) -> None:
        """Take note of the moves that were really played."""


@runtime_checkable
class Adversary(Protocol):
    """A frozen description of the other side."""

    def player(self, seed: Seed = None) -> Player:
        """Return a fresh player, at its start."""
