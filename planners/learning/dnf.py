"""Mistake-bounded penny-matching against a k-DNF over the recent history (section 3)."""

import math
from itertools import pairwise

import numpy as np

from automata.arguments import whole_number
from automata.errors import LimitError
from automata.history import MAX_LENGTH, read_start
from automata.types import Array, Table

MAX_WEIGHTS = 2**25
"""There is a weight for each sequence of k literals: ``(4 * length)**k``."""
_REMEMBERED = 1 << 14
"""How many predictions are kept. Between mistakes a match soon repeats itself."""
_ROUND = [bytes([not ours, ours, not theirs, theirs]) for ours in (0, 1) for theirs in (0, 1)]
"""The truth of a round's four literals, by ``2 * ours + theirs``."""


class _TermLearner:
    """Predicts 1 when the terms that are true weigh enough, and reweighs them after a mistake."""

    _threshold: float
    _factors: tuple[float, float]
    """What the true terms' weights are multiplied by when the move was really 0, and really 1."""

    def __init__(self, length: int, k: int = 2, start: Table = ()) -> None:
        length = whole_number(length, "length", 1, MAX_LENGTH)
        k = min(whole_number(k, "k", 1), 2 * length)
        if not fits_in_memory(length, k):
            raise LimitError(
                f"terms of {k:,} literals over {length:,} rounds need (4 * length)**k weights, "
                f"above the limit of {MAX_WEIGHTS:,}"
            )
        self._weights = _each_term_once(4 * length, k).astype(np.float64)
        self.n_terms = int(np.count_nonzero(self._weights))
        self._literals = _ROUND[0] * length  # one byte each, the latest round first
        for ours, theirs in reversed(read_start(start, length)):
            self._shift(ours, theirs)
        self._predictions: dict[bytes, int] = {}

    def act(self) -> int:
        if self._literals not in self._predictions:
            if len(self._predictions) == _REMEMBERED:
                self._predictions.clear()
            truths = np.frombuffer(self._literals, np.uint8).astype(np.float64)
            weight = self._weights
            for _ in range(weight.ndim):
                weight = weight.reshape(-1, len(truths)).dot(truths)
            self._predictions[self._literals] = int(weight[0] >= self._threshold)
        return self._predictions[self._literals]

    def observe(self, ours: int, theirs: int) -> None:
        if self.act() != theirs and self._factors[theirs] != 1:
            true = np.frombuffer(self._literals, np.uint8).nonzero()[0]
            self._weights[np.ix_(*[true] * self._weights.ndim)] *= self._factors[theirs]
            self._predictions.clear()
        self._shift(ours, theirs)

    def _shift(self, ours: int, theirs: int) -> None:
        self._literals = _ROUND[2 * ours + theirs] + self._literals[:-4]


def fits_in_memory(length: int, k: int) -> bool:
    """Say whether the learners take terms of ``k`` literals over ``length`` rounds."""
    return k * math.log2(4 * length) <= math.log2(MAX_WEIGHTS)


def _each_term_once(n_literals: int, k: int) -> Array:
    """Mark the sequences of k literals whose variables rise, after repeats of the first literal."""
    literals = np.indices((n_literals,) * k, sparse=True)
    is_term = np.ones((n_literals,) * k, np.bool_)
    for earlier, later in pairwise(literals):
        is_term &= (earlier // 2 < later // 2) | (earlier == later) & (later == literals[0])
    return is_term


class EliminationLearner(_TermLearner):
    """Matches any DNF with terms of at most ``k`` literals over the last ``length`` rounds.

    It plays 1 if a term that has never been wrong is true. It makes at most ``n_terms`` mistakes,
    which is ``8 * length**2`` for k = 2, however long the match. A history that it has not met
    lately costs ``(4 * length)**k`` steps. ``start`` is as in `RecentHistory`.

    >>> from automata.game import PENNY_MATCHING
    >>> from automata.history import RecentHistory
    >>> from automata.match import play
    >>> adversary = RecentHistory("~u1 & v3 | ~v2", 3)
    >>> play(EliminationLearner(3), adversary, PENNY_MATCHING, 1000).payoff > 0.99
    True
    """

    _threshold = 1
    _factors = 0, 1


class WinnowLearner(_TermLearner):
    """Like `EliminationLearner`, but by Littlestone's Winnow, which suits a DNF with few terms.

    Against r terms it makes at most ``2 + 3 * r * (1 + log2(n_terms))`` mistakes.

    >>> from automata.game import PENNY_MATCHING
    >>> from automata.history import RecentHistory
    >>> from automata.match import play
    >>> adversary = RecentHistory("~u1 & v30 | ~v20", 30)
    >>> play(WinnowLearner(30), adversary, PENNY_MATCHING, 1000).payoff > 0.9
    True
    """

    _factors = 0.5, 2

    def __init__(self, length: int, k: int = 2, start: Table = ()) -> None:
        super().__init__(length, k, start)
        self._threshold = self.n_terms
