"""The upper bound: backward induction on the mesh, and how often its policy takes each edge."""

import math
from functools import cached_property

import numpy as np

from automata.jit import unsigned
from automata.types import Array, FloatArray, IntArray
from planners.clock import Clock
from planners.horizon.kernels import mesh_kernel, prepared
from planners.horizon.leaps import most_added
from planners.horizon.mesh import Mesh
from planners.horizon.model import FOREVER
from planners.mdp.process import later_blocks
from planners.mdp.schedule import Schedule
from planners.mdp.sweeps import Sweep, Sweeper, likely_period

_WINDOW = 64
_FAR = 2048
"""Fewer rounds than this cost less to plan than a search for leaps does."""
_STEPS_PER_CALL = 1 << 28
_MAX_DECISIONS = 10**8
_MAX_STAGES = 200_000


class UpperBound:
    """One pass over a mesh. Extrapolation may add about ``tolerance`` to the total."""

    def __init__(self, mesh: Mesh, rounds: int, tolerance: float, clock: Clock) -> None:
        self._mesh, self._rounds, self._tolerance = mesh, rounds, tolerance
        self._sweeper = Sweeper(mesh.process(), prepared)
        self._discount = mesh.model.discount
        self._schedule: Schedule[IntArray] = Schedule()
        self._values = np.zeros((1, len(mesh)))
        self._sums = np.zeros(len(mesh))
        self.stages = self.leaps = 0
        """How many stages were planned one by one, and how often rounds were skipped."""
        self.period = 1
        self._plan(clock)
        self.total = float(self._values[0, mesh.start])
        self.mean_values = (self._sums - self._sums.min()) / rounds
        """Each point's value, averaged over the rounds left, less a constant."""

    @property
    def _rounds_left(self) -> int:
        return self._rounds - self._schedule.rounds

    def _plan(self, clock: Clock) -> None:
        longest = max(8, _STEPS_PER_CALL // len(self._sweeper.rows[1]))
        most_stages = min(
            _MAX_STAGES // (50 if self._rounds == FOREVER else 1), _MAX_DECISIONS // len(self._mesh)
        )
        while self._rounds_left:
            is_far = self._rounds_left > _FAR
            window = min(max(_WINDOW, self.stages // 64) if is_far else _FAR, longest)
            even = self._tolerance / max(later_blocks(self._discount, 1, self._rounds_left), 1)
            sweep = self._advance(min(window, self._rounds_left), even)
            if len(sweep.actions) < window:
                self._leap(sweep.actions[-1:], sweep.last_gains, math.inf, self._rounds_left)
            elif (is_last := clock.is_up() or self.stages > most_stages) or is_far:
                self._try_leap(sweep, is_last)

    def _advance(self, stages: int, even: float = -1.0) -> Sweep:
        sweep = self._sweeper.run(self._values, stages, even)
        self._values = sweep.values
        self._sums += sweep.sums
        self.stages += len(sweep.actions)
        self._schedule.add(sweep.actions, len(sweep.actions))
        return sweep

    def _try_leap(self, latest: Sweep, is_last: bool) -> None:
        """Skip as many blocks as their bend allows, if that is worth while."""
        if self._rounds_left < 2 * len(latest.actions):
            return
        period = self.period = likely_period(latest.fingerprints)
        block = period * max(1, len(latest.actions) // (8 * period))
        self._advance(self._rounds_left % block)
        before = self._values[0]
        actions = self._advance(block).actions
        gains, repeats = self._values[0] - before, self._rounds_left // block
        drift = float(self._sweeper.drift(gains, block).max())
        bends = self._sweeper.run(self._values, block).values[0] - self._values[0] - gains
        bend = max(drift, float(np.abs(bends).max()), 1e-300)
        if (
            not is_last
            and np.ptp(gains) * later_blocks(self._discount, block, repeats) > self._tolerance
        ):
            if self._rounds == FOREVER:
                return
            repeats = int(min(repeats, 8 * self._tolerance / self._rounds * block / bend))
            if repeats * block < 2 * len(latest.actions) and repeats * block < self._rounds_left:
                return
        self._leap(actions, gains, drift, repeats)

    def _leap(self, actions: IntArray, gains: FloatArray, drift: float, repeats: int) -> None:
        block = len(actions)
        added = most_added(gains, drift, repeats, block, self._discount)
        # Constants are left out, as they would swamp the differences.
        middle = self._values[0] + (gains - gains.min()) * (repeats / 2 if drift < math.inf else 0)
        self._sums += float(repeats * block) * (middle - middle.min())
        self._values = self._values + added
        self._schedule.add(actions, block, repeats)
        self.leaps += 1

    @cached_property
    def edge_visits(self) -> FloatArray:
        """About how often the best policy on the mesh takes each edge."""
        model = self._mesh.model
        mass, spare = np.zeros((2, len(self._mesh)))
        mass[self._mesh.start] = 1
        visits = np.zeros((len(mass), model.n_actions))
        sample = max(16, self.stages // max(4 * self.leaps, 1))
        for actions, length, repeats in reversed(list(self._schedule)):
            cycles = min(repeats, 1 + sample // length)
            weight = repeats / cycles if model.discount == 1 else 1.0
            follow = prepared(
                _follow, cycles * length * len(self._sweeper.rows[1]) / model.n_actions
            )
            follow(*self._sweeper.rows, actions, cycles, weight, mass, spare, visits)
        played = visits if model.flips is None else visits @ model.flips
        return np.asarray(played.repeat(model.n_signals) * self._mesh.chances)


@mesh_kernel
def _follow(
    offsets: Array,
    targets: Array,
    probabilities: Array,
    actions: Array,
    cycles: int,
    weight: float,
    mass: Array,
    spare: Array,
    visits: Array,
) -> None:
    """Move ``mass`` through a block of stages, ``cycles`` times. ``spare`` is 0 between stages."""
    n_points, n_actions = visits.shape
    for step in range(cycles * len(actions)):
        stage = len(actions) - 1 - step % len(actions)
        for point in range(n_points):
            here = mass[unsigned(point)]
            if here > 1e-30:
                action = int(actions[unsigned(stage), unsigned(point)])
                visits[unsigned(point), unsigned(action)] += weight * here
                row = point * n_actions + action
                first, stop = offsets[unsigned(row)], offsets[unsigned(row + 1)]
                for entry in range(unsigned(first), unsigned(stop)):
                    spare[unsigned(targets[entry])] += here * probabilities[entry]
        for point in range(n_points):
            mass[point], spare[point] = spare[point], 0.0
