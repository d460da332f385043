"""The best play of a process for N rounds, by backward induction.

The growth of the values over a block of stages, d, ends up the same for every block. If three
blocks in a row show the same d, and no actions raise the mean of d, then every later block adds
d too, and the middle block's actions earn it (values are convex in the values that follow).
From there on a longer match costs nothing. Before that, every later block adds between the
least and the largest entry of d, which bounds a plan that is cut short.
"""

from typing import NamedTuple

import numpy as np

from automata.types import FloatArray, IntArray
from planners.clock import Clock
from planners.mdp.process import Process, later_blocks
from planners.mdp.schedule import Schedule
from planners.mdp.sweeps import TIE, Sweeper, likely_period

MAX_DECISIONS = 2**30
"""The most pairs of a state and a round that a plan stores, at a byte each."""
_STEPS_PER_CALL = 1 << 26
_FIRST_WINDOW = 32


class Induction(NamedTuple):
    """A plan from every state, and what it is worth."""

    totals: FloatArray
    """``[side][state]``: what the schedule earns at least."""
    shortfall: float
    """How much more side 0 might earn; 0 unless the plan was cut short."""
    schedule: Schedule[IntArray]


def induct(process: Process, rounds: int, clock: Clock, tolerance: float = 0.0) -> Induction:
    """Solve ``rounds`` rounds, exactly unless time or memory runs out.

    A ``tolerance`` allows that much shortfall in the total.
    """
    run = _Run(process, rounds, clock, tolerance)
    window = _FIRST_WINDOW
    while run.rounds_left > 8 * window:
        fingerprints = run.advance(window)
        if run.rounds_left:
            period = likely_period(fingerprints)
            run.try_leap(period * max(1, window // (8 * period)))
        window *= 2
    run.advance(run.rounds_left)
    return Induction(run.values, run.shortfall, run.schedule)


class _Run:
    def __init__(self, process: Process, rounds: int, clock: Clock, tolerance: float) -> None:
        self.values = np.zeros(process.rewards.shape[:2])
        self.shortfall = 0.0
        self.schedule: Schedule[IntArray] = Schedule()
        self._process = process
        self._sweeper = Sweeper(process)
        self._rounds = rounds
        self._clock = clock
        self._tolerance = tolerance

    @property
    def rounds_left(self) -> int:
        return self._rounds - self.schedule.rounds

    def advance(self, stages: int) -> FloatArray:
        """Plan stages one by one and return their fingerprints, or finish if there is no room."""
        per_call = max(1, _STEPS_PER_CALL // len(self._process.rows.targets))
        series = [np.zeros(0)]
        while stages and self.rounds_left:
            length = min(per_call, stages)
            series.append(self._plan(length)[2])
            stages -= length
            self._clock.report(self.schedule.rounds / self._rounds)
            is_full = self.schedule.rounds * self._process.n_states > MAX_DECISIONS
            if (is_full or self._clock.is_up()) and self.rounds_left > 2 * length:
                self._plan(self.rounds_left % length)
                self._repeat_within_bounds(*self._plan(length)[:2])
        return np.concatenate(series)

    def try_leap(self, block: int) -> None:
        """Plan all the remaining rounds, if a block of this length has begun to repeat."""
        self._plan(self.rounds_left % block)
        gains, actions, _ = self._plan(block)
        if self._tolerance and np.ptp(gains[0]) * self._later_blocks(block) <= self._tolerance:
            self._repeat_within_bounds(gains, actions)
            return
        # Rounding grows with the values and, at worst, with each stage.
        slack = TIE / 8 * block * float(self.values.max())
        middle, actions, *_ = self._sweeper.run(self.values, block)
        if (
            np.abs(middle - self.values - gains).max() <= slack
            and np.abs(self._sweeper.run(middle, block).values - middle - gains).max() <= slack
            and self._sweeper.drift(gains[0], block).max() <= slack
        ):
            self.values = self.values + self._later_blocks(block) * gains
            self.schedule.add(actions, block, self.rounds_left // block)

    def _plan(self, stages: int) -> tuple[FloatArray, IntArray, FloatArray]:
        before = self.values
        self.values, actions, _, _, fingerprints = self._sweeper.run(before, stages)
        self.schedule.add(actions, stages)
        return self.values - before, actions, fingerprints

    def _later_blocks(self, block: int) -> float:
        return later_blocks(self._process.discount, block, self.rounds_left // block)

    def _repeat_within_bounds(self, gains: FloatArray, actions: IntArray) -> None:
        weight = self._later_blocks(len(actions))
        self.shortfall = weight * float(np.ptp(gains[0]))
        gains[0] = gains[0].min()
        self.values = self.values + weight * gains
        self.schedule.add(actions, len(actions), self.rounds_left // len(actions))
