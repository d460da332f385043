"""The search for the best table: restarts of a `SoftTable` at many sizes, each then polished."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from automata.types import FloatArray, IntArray, Progress
from planners.learning.hypothesis import Hypothesis, Record
from planners.learning.misfit import misfits
from planners.learning.polish import polish

if TYPE_CHECKING:
    from planners.learning.soft_table import SoftTable

SIZES = (8, 16, 32, 48, 64, 96, 128, 192, 256)
"""A soft table finds an automaton most often when it has about twice its states."""
MOST_JOINT_SYMBOLS = 64

_ROUNDS_PER_STATE = 300
_SWEEPS_PER_LOOK = 4
_LOOKS = 8
_SHARPNESSES = (2.0, 1.5, 2.5)
_LOCKED = 0.85
"""The certainty above which a soft table is worth hardening."""
_CONVINCING = 5.0
"""Log-odds that are taken to be no fluke."""
_CHALLENGE = 0.25
"""The work that must fail to improve on a trusted hypothesis before the search ends."""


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

    Soft tables see only the latest of the ``explored`` rounds; hypotheses are scored on all.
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
        self._effort, self._progress = effort, progress
        self._spent = self._improved_at = 0.0
        kinds = (False, True) if record.n_symbols(True) <= MOST_JOINT_SYMBOLS else (False,)
        # A joint table can mimic a plain one that lacks a state, so each kind keeps its own best.
        self._best_of = {
            joint: Hypothesis(record, np.zeros((1, record.n_symbols(joint)), int), 0, joint)
            for joint in kinds
        }
        self._soft_scores: dict[int, float] = {}  # the best for each length of window
        self.coin = self.best = self._best_of[False]
        self._best_misfits = misfits(self.best)

    @property
    def is_trusted(self) -> bool:
        """Whether the best hypothesis is no fluke, and nothing suggests that it misses anything."""
        if self.coin.is_exact:
            return len(self._record) * math.log(2) > _CONVINCING
        is_outpredicted = any(
            score > self._score_as_soft(self.best, rounds) + _CONVINCING
            for rounds, score in self._soft_scores.items()
        )
        is_fluke = self.best.score < self.coin.score + _CONVINCING
        return not (is_fluke or is_outpredicted or self._best_misfits)

    def run(self, previous: Hypothesis | None, was_trusted: bool) -> None:
        """Search until the best hypothesis is trusted and has stood a challenge, or work is out."""
        if previous:
            self._consider(previous)
            self._grow(self.best.joint)
            if was_trusted and self.is_trusted:
                return
        for joint in self._best_of:
            n_symbols = self._record.n_symbols(joint)
            remembers_last = np.tile(np.arange(n_symbols), (n_symbols, 1))
            self._consider(Hypothesis(self._record, remembers_last, 0, joint))
        arms = [
            _Arm(states, joint, min(_ROUNDS_PER_STATE * states, len(self._explored)))
            for states in SIZES
            for joint in self._best_of
            if states <= max(1.3 * math.sqrt(len(self._explored)), SIZES[1])
        ]
        while self._can_go_on():
            if self._spent > self._improved_at + _CHALLENGE and self.is_trusted:
                return
            roomy = [arm for arm in arms if arm.states >= self.best.n_states] or arms[-1:]
            self._restart(min(roomy, key=self._turn_of))

    def _can_go_on(self) -> bool:
        # An exact fit that halves the record's code length is not going to be beaten.
        is_final = self.best.is_exact and self.best.score >= self.coin.score / 2
        return self._spent < self._effort and not is_final and not self.coin.is_exact

    def _turn_of(self, arm: _Arm) -> float:
        """Work is shared in proportion to size. Joint tables get less while a plain one leads."""
        next_run = _LOOKS * _SWEEPS_PER_LOOK * self._sweep_cost(arm.states, arm.joint, arm.rounds)
        return (3 if arm.joint and not self.best.joint else 1) * (arm.spent + next_run) / arm.states

    def _score_as_soft(self, hypothesis: Hypothesis, rounds: int) -> float:
        """Estimate how well a hypothesis would have predicted a window without having seen it."""
        parameters = np.count_nonzero(hypothesis.plays) - hypothesis.n_states
        # Having seen it is worth a nat for each parameter, give or take their root.
        flattery = parameters - 2 * math.sqrt(parameters)
        return float(hypothesis.log_chances[self._explored[-rounds:]].sum() - flattery)

    def _restart(self, arm: _Arm) -> None:
        """Refine a soft table from a random hint, until it locks on to something."""
        spent_before, states = self._spent, arm.states
        moves = self._rng.normal(0, 2, (self._record.n_symbols(arm.joint), states, states))
        coins = self._rng.dirichlet(np.ones(self._record.n_theirs), states)
        soft, score = self._soft_table(arm.rounds, arm.joint, moves, coins), -math.inf
        sharpness = _SHARPNESSES[arm.runs % len(_SHARPNESSES)]
        for _ in range(_LOOKS):
            last_score, score = score, self._refine(soft, _SWEEPS_PER_LOOK, sharpness)
            if self._spent > self._effort or (score < last_score + 2 and soft.certainty > _LOCKED):
                break
        leader = self.best
        has_improved = self._harden(soft, least_certainty=_LOCKED)
        arm.runs, arm.spent = arm.runs + 1, arm.spent + self._spent - spent_before
        if arm.runs % 4 == 0:  # faint structure may need more rounds to show
            arm.rounds = min(2 * arm.rounds, len(self._explored), 4 * _ROUNDS_PER_STATE * states)
        if has_improved:
            self._grow(arm.joint if self.best is leader else self.best.joint)

    def _grow(self, joint: bool) -> None:
        """Give a kind's best table spare copies of its states and refine it, while that helps."""
        failures = 0
        while failures < 2 and self._can_go_on():
            base, leader = self._best_of[joint], self.best
            states = min(base.n_states * 3 // 8 * 4 + 8, SIZES[-1])
            if states < base.n_states:
                return
            originals = np.resize(self._rng.permutation(base.n_states), states)
            is_target = base.table[originals].T[:, :, None] == originals
            moves = 4 * is_target + self._rng.normal(0, 1.5, is_target.shape)
            rounds = min(2 * _ROUNDS_PER_STATE * states, len(self._explored))
            soft = self._soft_table(rounds, joint, moves, base.coins[originals])
            self._refine(soft, 3 * _SWEEPS_PER_LOOK, _SHARPNESSES[0])
            # Copies that stay alike share their traffic, so certainty says nothing here.
            failures = 0 if self._harden(soft, least_certainty=0.0) else failures + 1
            if self.best is not leader:
                joint = self.best.joint
        if joint and self.best.joint:
            self._grow(joint=False)

    def _soft_table(
        self, rounds: int, joint: bool, moves: FloatArray, coins: FloatArray
    ) -> "SoftTable":
        from planners.learning.soft_table import SoftTable  # only now is Numba needed

        return SoftTable(self._record.part(self._explored[-rounds:]), joint, moves, coins)

    def _refine(self, soft: "SoftTable", sweeps: int, sharpness: float) -> float:
        self._spend(sweeps * self._sweep_cost(soft.n_states, soft.joint, len(soft.record)))
        return soft.refine(sweeps, sharpness)

    def _harden(self, soft: "SoftTable", least_certainty: float) -> bool:
        """Polish a promising soft table's likeliest table; say if it beat the best of its kind."""
        rounds, rival = len(soft.record), self._best_of[soft.joint]
        # With many coins to tune, a block's own influence comes back by way of the others.
        echo = soft.n_states * max(self._record.n_theirs - 2, 0) / 2
        score = self._refine(soft, 2, sharpness=1.0)
        self._soft_scores[rounds] = max(score - echo, self._soft_scores.get(rounds, -math.inf))
        # A soft table pays for its leak, and for doubt about transitions that it has right.
        handicap = 0.015 * rounds + rival.n_states
        is_near = score + handicap > self._score_as_soft(rival, rounds)
        if is_near and soft.certainty >= least_certainty:
            self._consider(Hypothesis(self._record, soft.table, soft.start, soft.joint))
        return self._best_of[soft.joint].score > rival.score + 1

    def _consider(self, rough: Hypothesis) -> None:
        while self._keep(rough) and len(self._best_of) == 2:
            rough = self.best.other_kind()

    def _keep(self, rough: Hypothesis) -> bool:
        """Polish a hypothesis, keep it if it is the best of its kind, and say if it is the best."""
        found = polish(rough)
        self._spend(rough.table.size * (2e-4 + 3e-8 * len(self._record)))
        if found.score > self._best_of[found.joint].score:
            self._best_of[found.joint] = found
        if found.score <= self.best.score + 1e-6:
            return False
        self.best, self._best_misfits, self._improved_at = found, misfits(found), self._spent
        return True

    def _sweep_cost(self, states: int, joint: bool, rounds: int) -> float:
        per_round = (states + 24) * states + 300
        per_sheet = 6 * self._record.n_symbols(joint) * states**2
        return 1e-10 * (rounds * per_round + 32 * per_sheet) + 5e-5

    def _spend(self, work: float) -> None:
        self._spent += work
        if self._progress and self._spent < self._effort:
            self._progress(self._spent / self._effort)
