"""Learn contract against the three-dimensional form of a linear statistical adversary.

A round in which both sign spends the adversary's balance. Any of the three other pairs of moves
may raise it fastest, so prediction is not enough: the pairs must be tried against each other.
"""

from itertools import product

from planners.learning.cones import Vector
from planners.learning.version_space import VersionSpace

# A pair of moves is 2 * ours + theirs.
_MATCH, _SACRIFICE, _OFFER, _CASH = range(4)
_RAISERS = _MATCH, _OFFER, _SACRIFICE


class WeightsLearner:
    """Nears the contract optimum against ``LinearStatistical(weights=...)`` that has no trap.

    No trap means ``max(w00, w10) > 0``; no learner can cope with the rest of the class. It predicts
    by halving on the four weights, with O(log N) mistakes. It gives turns of doubling length to the
    ways of raising the balance, and drops each as soon as another is sure to be as good.

    >>> from automata.game import CONTRACT
    >>> from automata.match import play
    >>> from automata.statistical import LinearStatistical
    >>> adversary = LinearStatistical(weights=[[1, 0], [3, -1]])  # penny-matching earns 1/2
    >>> round(play(WeightsLearner(), adversary, CONTRACT, 5000).payoff, 2)
    0.75
    """

    def __init__(self) -> None:
        self._weights = VersionSpace(product((1, -1), repeat=4))
        self._counts: Vector = (0, 0, 0, 0)
        self._last_pair = _CASH
        self._rescuer: int | None = None  # a pair that has turned its 0 into a 1
        self._search, self._search_ends = _MATCH, 2  # what stands in for it until there is one
        self._turns: list[int] = []
        self._turn_length = 1
        self._raiser, self._tries_left = _MATCH, 0
        # A pair that might lower the balance is tried only once between payoffs.
        self._is_sure = self._has_tried = False

    def act(self) -> int:
        if not any(self._counts):
            return 1
        may_try = self._tries_left > 0 and (self._is_sure or not self._has_tried)
        if self._weights.predict(self._counts):
            if may_try and self._raiser == _SACRIFICE:
                return self._weights.guess(_after(self._counts, _CASH))  # cash if it can bear it
            return 1
        if self._rescuer is None:
            return self._search // 2
        return (self._raiser if may_try and self._raiser != _SACRIFICE else self._rescuer) // 2

    def observe(self, ours: int, theirs: int) -> None:
        if any(self._counts):  # its first move does not follow from the weights
            self._weights.learn_or_restart(self._counts, theirs)
            if theirs and self._last_pair in (_MATCH, _OFFER):
                self._rescuer = self._last_pair
        pair = int(2 * ours + theirs)
        if self._rescuer is None:
            self._continue_search()
        elif not theirs and self._last_pair == _CASH and self._tries_left <= 0:
            self._start_turn(self._rescuer)  # back at zero, so the last turn has been measured
        if pair == self._raiser:
            self._tries_left -= 1
        self._has_tried = pair == self._raiser or (self._has_tried and pair != _CASH)
        self._counts, self._last_pair = _after(self._counts, pair), pair

    def _continue_search(self) -> None:
        """Look for the pair that ends a run of 0s.

        The wrong one may undo the right one's work at any rate, so each attempt must be longer
        than all before it by a factor that grows without bound.
        """
        rounds, other = sum(self._counts), _MATCH + _OFFER - self._search
        if self._could_raise(other) and (
            rounds >= self._search_ends or not self._could_raise(self._search)
        ):
            self._search, self._search_ends = other, max(rounds, 2) ** 2

    def _start_turn(self, rescuer: int) -> None:
        contenders = [pair for pair in _RAISERS if not self._is_beaten(pair)]
        if rescuer not in contenders and not all(map(self._surely_raises, contenders)):
            # A doubtful pair is tried along with the rescuer, so that must be measured too.
            contenders.append(rescuer)
        self._turns = [pair for pair in self._turns if pair in contenders]
        if not self._turns:
            self._turns, self._turn_length = contenders, 2 * self._turn_length
        self._raiser, self._tries_left = self._turns.pop(0), self._turn_length
        self._is_sure = self._surely_raises(self._raiser)

    def _could_raise(self, pair: int) -> bool:
        return any(weights[pair] > 0 for weights in self._weights.corners)

    def _surely_raises(self, pair: int) -> bool:
        return all(weights[pair] >= 0 for weights in self._weights.corners)

    def _is_beaten(self, pair: int) -> bool:
        return any(
            all(weights[rival] >= weights[pair] for weights in self._weights.corners)
            for rival in _RAISERS
            if rival != pair
        )


def _after(counts: Vector, pair: int) -> Vector:
    return (*counts[:pair], counts[pair] + 1, *counts[pair + 1 :])
