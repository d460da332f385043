"""Learn contract against a past-sacrifice adversary (Theorem 3.1)."""

import math

from automata.arguments import whole_number
from automata.errors import ArgumentError
from automata.game import CONTRACT
from automata.history import MAX_COMPILED_BITS, MAX_LENGTH, PastSacrifice
from automata.types import Player
from planners.cycles.solve import optimal_cycle
from planners.learning.safe_probing import MAX_PROBED_LENGTH, SafeProber


class SacrificeLearner:
    """Earns at least half the long-run optimum at contract against any `PastSacrifice`.

    It alternates blocks of sacrifice and payoff, and earns ``1 / (2 * gcd(indices))``
    (Theorem 3.1) from about round ``max(indices)**2`` at the latest, in constant time a round. It
    needs no bound on the indices, but what it is told can improve its payoff:

    - ``length`` bounds the indices. If it is at most 14, the learner tries every experiment that
      cannot silence the adversary, and mostly finds the optimum; ``probing=False`` turns that off.
    - ``largest`` is the largest index itself, at most 24. The learner then finds the optimum.

    >>> from automata.match import play
    >>> learners = SacrificeLearner(), SacrificeLearner(5), SacrificeLearner(largest=5)
    >>> [round(play(one, PastSacrifice([2, 3, 5]), CONTRACT, 1000).payoff, 1) for one in learners]
    [0.5, 0.6, 0.6]
    """

    def __init__(
        self, length: int | None = None, *, largest: int | None = None, probing: bool = True
    ) -> None:
        if length is not None:
            length = whole_number(length, "length", 1, MAX_LENGTH)
        self._method: Player
        if largest is not None:
            largest = whole_number(largest, "largest", 1, MAX_COMPILED_BITS)
            if length is not None and largest > length:
                raise ArgumentError(f"largest is {largest}, but length is only {length}")
            self._method = _IndexReader(largest)
        elif probing and length is not None and length <= MAX_PROBED_LENGTH:
            self._method = SafeProber(length)
        else:
            self._method = _BlockPlayer()

    def act(self) -> int:
        return self._method.act()

    def observe(self, ours: int, theirs: int) -> None:
        self._method.observe(ours, theirs)


class _BlockPlayer:
    """Finds the two smallest indices, floods the history with sacrifices, then plays in blocks.

    The blocks are as long as the two indices are apart, so every round has a block of sacrifices
    one index or the other behind it. Hence once the adversary has played 1 at each multiple of the
    gcd for as long as the second index, it does so for ever, and the flood can end. Every index is
    itself a round with a 1, so the gcd of those rounds becomes the gcd of the indices.
    """

    def __init__(self) -> None:
        self._indices: list[int] = []
        self._round = 1
        self._gcd = 0
        self._last_gap = 0

    def act(self) -> int:
        if len(self._indices) < 2:
            return int(not self._indices)
        first, second = self._indices
        if self._round <= self._last_gap + second:
            return 0
        return (self._round - second) // (second - first) % 2

    def observe(self, ours: int, theirs: int) -> None:
        is_due = math.gcd(self._gcd, self._round) == self._gcd
        if is_due != bool(theirs):  # a 1 that was due is missing, or the gcd is smaller than it was
            self._last_gap = self._round
        if theirs:
            self._gcd = math.gcd(self._gcd, self._round)
            if len(self._indices) < 2:
                self._indices.append(self._round)
        self._round += 1


class _IndexReader:
    """Cashes every 1 before the largest index, so that the rounds with a 1 are the indices.

    Sacrificing the last of them puts the adversary back at its start, where the best plan begins.
    """

    def __init__(self, largest: int) -> None:
        self._largest = largest
        self._indices = [largest]
        self._round = 1
        self._plan: Player | None = None

    def act(self) -> int:
        return self._plan.act() if self._plan else int(self._round < self._largest)

    def observe(self, ours: int, theirs: int) -> None:
        if self._plan:
            self._plan.observe(ours, theirs)
            return
        if theirs:
            self._indices.append(self._round)
        if self._round == self._largest:
            self._plan = optimal_cycle(PastSacrifice(self._indices), CONTRACT).player()
        self._round += 1
