"""The moves of a match so far, and a guess at how many are to come."""

from array import array

import numpy as np

from automata.types import IntArray

_LEAST_GUESS, _GUESS_PER_ROUND = 200, 3
_LONGEST_HORIZON = 10**7
"""A longer one would call for the same play, and lose precision in the discount."""


class Moves:
    """A record that grows by a round at a time. ``rounds`` is its final length, if known."""

    def __init__(self, rounds: int | None) -> None:
        self._ours, self._theirs, self._rounds = array("b"), array("b"), rounds

    def __len__(self) -> int:
        return len(self._ours)

    def add(self, ours: int, theirs: int) -> None:
        """Record a round."""
        self._ours.append(ours)
        self._theirs.append(theirs)

    def arrays(self) -> tuple[IntArray, IntArray]:
        """Return copies of our moves and the adversary's."""
        return np.array(self._ours, np.int64), np.array(self._theirs, np.int64)

    @property
    def rounds_left(self) -> int | None:
        """None if the length is unknown, or if the match has outlasted it."""
        return self._rounds - len(self) if self._rounds and self._rounds > len(self) else None

    @property
    def horizon(self) -> int:
        """The rounds to plan for. A match that has gone on for long is expected to go on longer."""
        guess = max(_LEAST_GUESS, _GUESS_PER_ROUND * len(self))
        return min(self.rounds_left or guess, _LONGEST_HORIZON)
