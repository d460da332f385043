"""The lower bound: a plan made by point-based backups, which repeats a block to skip rounds."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from automata.types import Array, FloatArray, IntArray
from planners.clock import Clock
from planners.horizon.backups import NO_REWARDS, Backups, Stages
from planners.horizon.controller import Controller, ControllerPlayer
from planners.horizon.leaps import is_endless, most_added, repeated
from planners.horizon.mesh import Mesh
from planners.horizon.model import Bounds
from planners.mdp.process import later_blocks
from planners.mdp.schedule import Schedule

MAX_LINKS = 4 * 10**7
"""The most links that a plan stores, at four bytes each."""
SQUARED_PAIRS = 900
"""Up to this many pairs of a node and a state, repeating a block can be worked out exactly."""
_STEPS_PER_CALL = 3 * 10**8
_FEW_TRIALS, _MOST_TRIALS = 3, 24
"""How often a block is played through for its gains to settle: before squaring, and at all."""


class Itinerary(NamedTuple):
    """Choose ``stages`` stages, repeat the last ``block`` up to the next goal, and so on."""

    stages: int
    block: int
    goals: list[int]
    """Counts of rounds, ascending to the length of the match."""
    stride: int = 1
    """A choice may be kept for up to this many stages."""


class LowerBound:
    """One pass over a mesh. Extrapolation may take about ``tolerance`` from the total."""

    def __init__(
        self, mesh: Mesh, itinerary: Itinerary, tolerance: float, clock: Clock, scan: bool = False
    ) -> None:
        self._backups, self._model, self._moves = (
            Backups(mesh, scan, itinerary.stride),
            mesh.model,
            mesh.moves,
        )
        self._rounds, self._tolerance, self._clock = itinerary.goals[-1], tolerance, clock
        self._room = max(16, MAX_LINKS // len(mesh.chances))
        self._schedule: Schedule[Stages] = Schedule()
        self._values = np.zeros(mesh.points.shape)
        self._first = 0
        self.vectors = self._values
        """What each node's plan earned at the last stage that was chosen."""
        self.loss = 0.0
        """About how much repeating stages lost against choosing each of them."""
        for goal in itinerary.goals:
            if goal > self._schedule.rounds:
                self._travel(itinerary, goal)
        self.total = float(self._values[self._first] @ self._model.start)
        self.excess = self._backups.excess

    def bounds(self, upper: float, method: str) -> Bounds:
        """Return this bound and its player, with a bound from above."""
        model = self._model
        moves = self._moves.reshape(model.n_states, model.n_actions, -1, model.n_states)
        plan = Controller(
            self._schedule, self._first, self.vectors, moves, model.start, model.flips is not None
        )
        return Bounds(
            self.total, upper, method, partial(ControllerPlayer, plan), self._second_total
        )

    def _travel(self, itinerary: Itinerary, goal: int) -> None:
        """Plan until ``goal`` rounds are covered, or all of them if time or room runs out."""
        per_call = max(4, int(_STEPS_PER_CALL // self._backups.search_steps))
        block = max(1, min(itinerary.block, per_call, self._room // 8))
        distance = goal - self._schedule.rounds
        ahead = distance if distance < 2 * itinerary.stages else itinerary.stages - block
        while ahead > 0:
            if self._room < 4 * block or (self._schedule.rounds and self._clock.is_up()):
                goal = self._rounds
                break
            count = min(ahead, per_call, self._room - 3 * block)
            self._search(count)
            ahead -= count
        distance = goal - self._schedule.rounds
        self._search(distance if distance < 3 * block else distance % block)
        if goal > self._schedule.rounds:
            self._search_and_repeat(block, distance // block - 1)

    def _search(self, count: int, weight: float = 1.0) -> None:
        if count:
            self._values, stages = self._backups.search(self._values, count, weight)
            self.vectors = self._values
            self._first = int((self._values @ self._model.start).argmax())
            self._schedule.add(stages, count)
            self._room -= count

    def _search_and_repeat(self, block: int, repeats: int) -> None:
        start, weight = self._model.start, later_blocks(self._model.discount, block, repeats)
        before = self._values[self._first] @ start
        self._search(block, 1.0 + weight)
        after = self._values[self._first] @ start
        stages, _ = self._schedule.at(self._schedule.rounds)
        self._schedule.add(stages, block, repeats)
        self._values = self._repeated(self._values, stages, repeats, self._schedule.rounds, 0)
        self.loss += after + weight * (after - before) - self._values[self._first] @ start

    def _repeated(
        self, values: FloatArray, stages: Stages, repeats: int, rounds_then: int, side: int
    ) -> FloatArray:
        """Return a bound on the values after the repeats, at the nodes that play can reach."""
        block, discount = len(stages.actions), self._model.discount
        entries = (np.arange(len(values)) == self._first) | (rounds_then < self._rounds)
        live, seam = self._backups.live_nodes(stages, entries)
        allowed = self._tolerance * repeats * block / self._rounds
        gains = None
        for trial in range(1, repeats):
            after = self._backups.evaluate(values, stages, live, side)
            earlier, gains, values = gains, after[seam] - values[seam], after
            left = repeats - trial - 1
            drift = math.inf if earlier is None else float((earlier - gains).max())
            error = float(gains.max() - gains.min()) * later_blocks(discount, block, left)
            if left and earlier is not None and not is_endless(left, block):
                error = min(error, drift * left * left / 2)
            is_last = trial == _MOST_TRIALS or self._clock.is_up()
            if error > allowed and trial >= _FEW_TRIALS and gains.size <= min(SQUARED_PAIRS, left):
                values[seam] = self._squared(values[seam], stages, live, seam, left, side)
                break
            if error <= allowed or is_last:
                least = values[seam] - most_added(-gains, drift, left, block, discount)
                values[seam] = np.maximum(least, 0)
                break
        return self._backups.evaluate(values, stages, live, side)

    def _squared(
        self,
        values: FloatArray,
        stages: Stages,
        live: Array,
        seam: IntArray,
        repeats: int,
        side: int,
    ) -> FloatArray:
        probe = np.zeros(self._values.shape)
        rewards = self._backups.evaluate(probe, stages, live, side)[seam].ravel()
        moves = np.empty((values.size, values.size))
        for pair, (place, state) in enumerate(np.ndindex(values.shape)):
            probe[seam[place], state] = 1
            moves[:, pair] = self._backups.evaluate(probe, stages, live, NO_REWARDS)[seam].ravel()
            probe[seam[place], state] = 0
        return repeated(moves, rewards, values.ravel(), repeats, len(live)).reshape(values.shape)

    def _second_total(self) -> float:
        """Return what side 1 earns against the plan, extrapolated as side 0 was."""
        values, rounds = np.zeros(self._values.shape), 0
        self._clock = Clock()
        for stages, length, repeats in self._schedule:
            rounds += length * repeats
            if repeats > 1:
                values = self._repeated(values, stages, repeats, rounds, 1)
            else:
                values = self._backups.evaluate(
                    values, stages, np.ones(stages.actions.shape, bool), 1
                )
        return float(values[self._first] @ self._model.start)
