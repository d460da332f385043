"""What the cycle solvers return."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from automata.types import IntArray, Number
from planners.cycles.certificate import Certificate


@dataclass(frozen=True, eq=False, repr=False)
class MeanCycle:
    """A cycle of the largest mean, and a shortest way into it from the start.

    For a table, moves are actions. For a networkx graph, moves are edges and states are nodes.
    """

    certificate: Certificate
    node_labels: Sequence[Hashable] | None
    edge_labels: Sequence[Hashable] | None

    @property
    def value(self) -> Number:
        """The mean reward per round on the cycle."""
        return self.certificate.value

    @property
    def lower(self) -> Number:
        """The same as `value`, since the cycle earns it."""
        return self.value

    @property
    def upper(self) -> Number:
        """What no cycle exceeds. In exact arithmetic it equals `value`."""
        return self.value + self.certificate.error

    @cached_property
    def prefix(self) -> tuple[Any, ...]:
        """The moves that lead from the start to the cycle."""
        return self._moves(self.certificate.prefix)

    @cached_property
    def cycle(self) -> tuple[Any, ...]:
        """The moves to repeat after the prefix."""
        return self._moves(self.certificate.cycle)

    @cached_property
    def prefix_states(self) -> tuple[Any, ...]:
        """The state in which each move of the prefix is made."""
        return self._states(self.certificate.prefix)

    @cached_property
    def cycle_states(self) -> tuple[Any, ...]:
        """The state in which each move of the cycle is made."""
        return self._states(self.certificate.cycle)

    def _moves(self, edges: IntArray) -> tuple[Any, ...]:
        if self.edge_labels is None:
            return tuple((edges % self.certificate.graph.degree).tolist())
        return tuple(self.edge_labels[edge] for edge in edges)

    def _states(self, edges: IntArray) -> tuple[Any, ...]:
        states = self.certificate.graph.sources_of(edges).tolist()
        return tuple(states if self.node_labels is None else (self.node_labels[q] for q in states))

    def __repr__(self) -> str:
        def short(edges: IntArray) -> str:
            return repr(self._moves(edges)) if len(edges) <= 12 else f"<{len(edges):,} moves>"

        value = f"{self.value:.10g}" if isinstance(self.value, float) else self.value
        moves = f"prefix={short(self.certificate.prefix)}, cycle={short(self.certificate.cycle)}"
        return f"{type(self).__name__}(value={value}, {moves})"
