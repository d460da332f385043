"""Learn a past-sacrifice adversary's indices as far as that can be done without silencing it.

A history is a set of bits, with bit ``i - 1`` for a sacrifice ``i`` rounds ago. So is a candidate
set of indices, which plays 1 where the two meet. A history is safe if it has a sacrifice no older
than every candidate's largest index, for then each candidate has another 1 to play.
"""

import numpy as np

from automata.types import IntArray
from planners.cycles.solve import max_mean_cycle

MAX_PROBED_LENGTH = 14
"""Time and memory for each experiment grow as ``2**length``."""
_DISPUTED = 2


class SafeProber:
    """Visits the safe histories where candidates disagree, then repeats the best safe cycle."""

    _plan: dict[int, int]
    """Our move after each history on the way."""

    def __init__(self, length: int) -> None:
        self._length = length
        self._all_ages = (1 << length) - 1
        self._history = 1
        sets = np.arange(1 << length)
        # A single index pays once at most, so nothing is lost by leaving those out.
        self._keep(sets[sets & (sets - 1) != 0])

    def act(self) -> int:
        if not len(self._candidates):
            return 1
        if self._history not in self._plan:
            self._plan = self._next_plan()
        return self._plan[self._history]

    def observe(self, ours: int, theirs: int) -> None:
        if len(self._candidates) and self._verdicts[self._history] != theirs:
            self._keep(self._candidates[(self._candidates & self._history != 0) == theirs])
        self._history = (self._history << 1 | int(theirs > ours)) & self._all_ages

    def _keep(self, candidates: IntArray) -> None:
        """Tabulate what the candidates play after each history: 0, 1 or `_DISPUTED`."""
        self._candidates = candidates
        self._plan = {}
        holds_one = np.zeros(self._all_ages + 1, np.bool_)
        holds_one[candidates] = True
        for bit in range(self._length):
            halves = holds_one.reshape(-1, 2, 1 << bit)
            halves[:, 1] |= halves[:, 0]
        some_say_zero = holds_one[::-1]  # a candidate lies within the history's complement
        some_say_one = np.arange(len(holds_one)) & np.bitwise_or.reduce(candidates) != 0
        self._verdicts: list[int] = (some_say_one * (1 + some_say_zero)).tolist()

    def _next_plan(self) -> dict[int, int]:
        """Return moves that lead to the nearest experiment, or else round the best cycle."""
        safe_ages = _safe_ages(self._candidates)
        histories, places = [self._history], {self._history: 0}
        parents: list[tuple[int, int]] = [(0, 0)]
        transitions, rewards = [], []
        for place, history in enumerate(histories):
            verdict = self._verdicts[history]
            aged = history << 1 & self._all_ages
            if verdict == _DISPUTED:
                saying_one = self._candidates[self._candidates & history != 0]
                plan = {history: int(aged & _safe_ages(saying_one) != 0)}
                while place:
                    place, move = parents[place]
                    plan[histories[place]] = move
                return plan
            can_cash = bool(verdict and aged & safe_ages)
            after = aged | verdict, aged if can_cash else aged | verdict
            for move in (1, 0):
                if after[move] not in places:
                    places[after[move]] = len(histories)
                    histories.append(after[move])
                    parents.append((place, int(move and can_cash)))
            transitions.append([places[after[0]], places[after[1]]])
            rewards.append([0, int(can_cash)])
        return _best_cycle(histories, transitions, rewards)


def _safe_ages(candidates: IntArray) -> int:
    return (1 << int(candidates.min()).bit_length()) - 1


def _best_cycle(
    histories: list[int], transitions: list[list[int]], rewards: list[list[int]]
) -> dict[int, int]:
    best = max_mean_cycle(transitions, rewards)
    plan, place = {}, 0
    for move in (*best.prefix, *best.cycle):
        plan[histories[place]] = rewards[place][move]  # it plays 1 only where that pays
        place = transitions[place][move]
    return plan
