"""The halving algorithm L2, which learns a line in the plane of p11 and p00 (Theorem 4.1)."""

from itertools import product

from planners.learning.cones import Vector
from planners.learning.version_space import VersionSpace


def all_lines() -> VersionSpace:
    """Return every rule ``b * n00 + a * n11 + c * rounds > 0`` with ``b >= 0``."""
    return VersionSpace(product([1], (1, -1), (1, -1)))


def next_example(example: Vector, is_first: bool, ours: int, theirs: int) -> Vector:
    """Return ``(n00, n11, rounds)`` after one more round. At the start it is ``(0, 0, 1)``."""
    n00, n11, rounds = example
    return n00 + (not ours and not theirs), n11 + bool(ours and theirs), rounds + (not is_first)


class LinearLearner:
    """Plays the move that it expects of a `LinearStatistical` adversary, for any alpha and beta.

    In N rounds it makes at most ``6 log2(N) + 10`` mistakes, and each costs about
    ``1 / (1 + alpha)`` payoffs at contract, so it nears the optimum (Theorem 4.1). The arithmetic
    is exact, and a round costs no more late in the match than early.

    >>> from automata.game import CONTRACT
    >>> from automata.match import play
    >>> from automata.statistical import LinearStatistical
    >>> round(play(LinearLearner(), LinearStatistical(2, 0.1), CONTRACT, 5000).payoff, 2)
    0.3
    """

    def __init__(self) -> None:
        self._lines = all_lines()
        self._example: Vector = (0, 0, 1)
        self._is_first = True

    def act(self) -> int:
        return self._lines.predict(self._example)

    def observe(self, ours: int, theirs: int) -> None:
        self._lines.learn_or_restart(self._example, theirs)
        self._example = next_example(self._example, self._is_first, ours, theirs)
        self._is_first = False
