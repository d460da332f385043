"""A proof that no reachable cycle is better, and a check that shares no code with the solvers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from automata.digraph import Digraph
from automata.types import Array, IntArray, Number


@dataclass(frozen=True, eq=False, repr=False)
class Certificate:
    """Shows that ``value`` is earned, and that nothing earns more than ``value + error``.

    ``states`` holds the start and is closed under every move. On each edge among them,
    ``reward + potential[next] - potential[state] <= value + error``; round any cycle the
    potentials cancel. The edges ``prefix`` lead from the start into the edges ``cycle``, whose
    mean is ``value``. In an n x k table, edge ``state * k + ours`` is that move.
    """

    graph: Digraph
    rewards: Array
    start: int
    value: Number
    error: Number
    prefix: IntArray
    cycle: IntArray
    states: IntArray
    heights: Array
    unit: Number

    @cached_property
    def potential(self) -> Array:
        """The potential of each of `states`."""
        return np.asarray(self.heights.astype(self.rewards.dtype) * self.unit)

    def check(self) -> bool:
        """Verify the proof in time linear in the edges: exactly, or up to float rounding."""
        rounding = 0 if self.rewards.dtype == object else 1e-14
        return self._is_attained(rounding) and self._is_upper_bound(rounding)

    def _is_attained(self, rounding: float) -> bool:
        walk = np.concatenate([self.prefix, self.cycle, self.cycle[:1]])
        visited = np.concatenate([[self.start], self.graph.targets[walk[:-1]]])
        earned = self.rewards[self.cycle]
        shortfall = abs(earned.sum() / len(earned) - self.value)
        is_connected = np.array_equal(self.graph.sources()[walk], visited)
        return is_connected and bool(shortfall <= rounding * abs(earned).max())

    def _is_upper_bound(self, rounding: float) -> bool:
        place = np.full(self.graph.n_nodes, -1)
        place[self.states] = np.arange(len(self.states))
        sources, targets = place[self.graph.sources()], place[self.graph.targets]
        inside = sources >= 0
        if place[self.start] < 0 or (targets[inside] < 0).any():
            return False
        before, after = self.potential[sources[inside]], self.potential[targets[inside]]
        rewards = self.rewards[inside]
        allowed = self.error + rounding * (abs(rewards) + abs(before) + abs(after))
        return bool((rewards - self.value + (after - before) <= allowed).all())

    def __repr__(self) -> str:
        return f"Certificate({len(self.states):,} states, error={float(self.error):.2g})"
