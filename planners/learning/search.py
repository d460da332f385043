"""The search for the best table: restarts of a `SoftTable` at many sizes, each then polished."""

import math
from dataclasses import dataclass

import numpy as np

from automata.types import FloatArray, IntArray, Progress
from planners.learning.hypothesis import Hypothesis, Record
from planners.learning.misfit import misfits
from planners.learning.polish import polish

SIZES = (8, 16, 32, 48, 64, 96, 128, 192, 256)
"""A soft table finds an automaton most often when it has about twice its states."""
MOST_JOINT_SYMBOLS = 64

_ROUNDS_PER_STATE = 300
_SWEEPS_PER_LOOK = 4
_LOOKS = 8
_LOCKED = 0.85
"""The certainty above which a soft table is worth hardening."""
_CONVINCING = 5.0
"""The log-odds over a single coin that make a model more than a fluke."""


@dataclass
class _Arm:
    """One size and kind of soft table, and the work that has gone into it."""

    states: int
    joint: bool
    rounds: int
    runs: int = 0
    spent: float = 0.0


class Search:
    """Holds the best hypothesis so far. Work is counted in nominal seconds, never by the clock.

    The soft tables see only the ``explored`` rounds; hypotheses are scored on all of them.
    """

    def __init__(
        self,
        record: Record,
        explored: IntArray,
        effort: float,
        rng: "np.random.Generator",
        progress: Progress | None,
    ) -> None:
        self._record, self._explored, self._rng = record, explored, rng
        self._effort, self._spent, self._progress = effort, 0.0, progress
        self._kinds = [False, True][: 1 + (record.n_symbols(True) <= MOST_JOINT_SYMBOLS)]
        self._soft_scores: dict[tuple[int, bool], float] = {}
        self.coin = self.best = Hypothesis(record, np.zeros((1, record.n_ours), int), 0, False)
        self._best_misfits = misfits(self.best)

    @property
    def is_trusted(self) -> bool:
        """Whether the best hypothesis is no fluke, and nothing suggests that it misses anything."""
        best = self.best
        if best is self.coin:
            return best.is_exact and len(self._record) * math.log(2) > _CONVINCING
        is_convincing = best.score > self.coin.score + _CONVINCING
        return is_convincing and not self._best_misfits and max(self._soft_leads()) <= 0

    def run(self, previous: Hypothesis | None, was_trusted: bool) -> None:
        """Search until the best hypothesis is trusted and has stood a challenge, or work is out."""
        if previous:
            self._consider(previous)
        if not (was_trusted and self.is_trusted):
            for joint in self._kinds:
                n_symbols = self._record.n_symbols(joint)
                last_symbol = np.tile(np.arange(n_symbols), (n_symbols, 1))
                self._consider(Hypothesis(self._record, last_symbol, 0, joint))
        if previous:
            self._grow()
        if was_trusted and self.is_trusted:
            return
        largest = max(1.3 * math.sqrt(len(self._explored)), SIZES[1])
        arms = [
            _Arm(states, joint, min(_ROUNDS_PER_STATE * states, len(self._explored)))
            for states in SIZES
            for joint in self._kinds
            if states <= largest
        ]
        while self._spent < self._effort and not self._is_beyond_doubt():
            if self.is_trusted:
                arms_left = [arm for arm in arms if arm.states <= 32 and not arm.runs]
                if not arms_left:
                    return
                self._restart(arms_left[0])
            else:
                self._restart(min(arms, key=self._turn_of))

    def _is_beyond_doubt(self) -> bool:
        """An exact fit that halves the record's length is not going to be beaten."""
        return self.coin.is_exact or (self.best.is_exact and self.best.score >= self.coin.score / 2)

    def _turn_of(self, arm: _Arm) -> float:
        """Work is shared in proportion to size, and mostly goes to the kind that predicts best."""
        leads = self._soft_leads()
        handicap = 4 if leads[not arm.joint] > leads[arm.joint] - 3 * arm.joint else 1
        next_run = _LOOKS * _SWEEPS_PER_LOOK * _sweep_cost(arm.states, arm.rounds)
        return handicap * (arm.spent + next_run) / arm.states

    def _soft_leads(self) -> list[float]:
        """Return, for each kind, the most that a soft table has predicted better than the best."""
        leads = [-math.inf, -math.inf]
        so_far = np.cumsum(self.best.log_chances[self._explored][::-1])
        # The best hypothesis has seen these rounds, which flatters it by about this much.
        flattery = self.best.n_states * (self._record.n_theirs - 1)
        for (rounds, joint), score in self._soft_scores.items():
            lead = score - so_far[rounds - 1] + flattery - _CONVINCING
            leads[joint] = max(leads[joint], lead)
        return leads

    def _restart(self, arm: _Arm) -> None:
        before, states = self._spent, arm.states
        moves = self._rng.normal(0, 2, (self._record.n_symbols(arm.joint), states, states))
        coins = self._rng.dirichlet(np.ones(self._record.n_theirs), states)
        sharpness = (2.0, 1.5, 2.5)[arm.runs % 3]
        has_improved = self._refine(arm.rounds, arm.joint, moves, coins, sharpness)
        arm.runs, arm.spent = arm.runs + 1, arm.spent + self._spent - before
        if arm.runs % 4 == 0:  # faint structure may need more rounds to show
            arm.rounds = min(2 * arm.rounds, len(self._explored), 4 * _ROUNDS_PER_STATE * states)
        if has_improved:
            self._grow()

    def _grow(self) -> None:
        """Give the best table spare copies of its states and refine it, for as long as it helps."""
        failures = 0
        while failures < 2 and self._spent < self._effort and not self._is_beyond_doubt():
            best, rng = self.best, self._rng
            states = min((best.n_states * 4 // 3 + 8) // 4 * 4, SIZES[-1])
            if states < best.n_states:
                return
            spares = rng.choice(best.path[:-1], states - best.n_states)
            originals = np.concatenate([np.arange(best.n_states), spares])
            is_target = best.table[originals].T[:, :, None] == originals
            moves = (4 - failures) * is_target + rng.normal(0, 1, is_target.shape)
            rounds = min(2 * _ROUNDS_PER_STATE * states, len(self._explored))
            has_improved = self._refine(rounds, best.joint, moves, best.coins[originals], 1.5)
            failures = 0 if has_improved else failures + 1

    def _refine(
        self, rounds: int, joint: bool, moves: FloatArray, coins: FloatArray, sharpness: float
    ) -> bool:
        """Refine a soft table from a hint, and say whether that led to a much better hypothesis."""
        from planners.learning.soft_table import SoftTable, palette

        window = self._record.part(self._explored[-rounds:])
        soft = SoftTable(window, joint, moves, 8 * coins @ np.log(palette(window.n_theirs)).T)
        cost = _sweep_cost(len(coins), rounds)
        score = -math.inf
        for _ in range(_LOOKS):
            last_score, score = score, soft.refine(_SWEEPS_PER_LOOK, sharpness)
            self._spend(_SWEEPS_PER_LOOK * cost)
            if soft.certainty > _LOCKED and score < last_score + 2:
                break
        score = soft.refine(2, 1.0)
        self._spend(2 * cost)
        self._soft_scores[rounds, joint] = max(score, self._soft_scores.get((rounds, joint), score))
        hard_score = self.best.log_chances[self._explored[-rounds:]].sum()
        is_near = score > hard_score - 0.01 * rounds - 2 * self.best.n_states
        if soft.certainty < _LOCKED or not is_near:
            return False
        before = self.best.score
        self._consider(Hypothesis(self._record, soft.table, soft.start, joint))
        return self.best.score > before + 1

    def _consider(self, rough: Hypothesis) -> None:
        found = polish(rough)
        self._spend(_polish_cost(rough))
        if found.score > self.best.score + 1e-6:
            if len(self._kinds) == 2:
                found = max(found, polish(found.other_kind()), key=lambda each: each.score)
            self.best, self._best_misfits = found, misfits(found)

    def _spend(self, work: float) -> None:
        self._spent += work
        if self._progress and self._spent < self._effort:
            self._progress(self._spent / self._effort)


def _sweep_cost(states: int, rounds: int) -> float:
    return 1e-10 * rounds * (states**2 + 40 * states + 300) + 5e-5


def _polish_cost(hypothesis: Hypothesis) -> float:
    return hypothesis.table.size * (2e-4 + 3e-8 * len(hypothesis.record))
