"""Policy iteration for the largest cycle mean of a graph with integer weights.

One gain, the best mean so far rounded up, serves the whole graph. A node's height is what the
policy earns from it, net of the gain, if it may stop whenever it likes; stopping is what lets
one gain serve many components. The search ends when no edge can raise a height, and then the
heights prove that no cycle beats the gain.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from automata.digraph import Digraph
from automata.jit import compiled, worth_compiling
from automata.types import Array, IntArray
from planners.cycles.evaluation import evaluate
from planners.cycles.improvement import (
    choose_greedily,
    finishing_order,
    link_by_target,
    propagate,
    sweep,
)

_FEW = 6
"""Once under one node in this many rises in a sweep, only their predecessors are revisited."""
_PATIENCE = 20
"""After this many rounds they are revisited in any case, since sweeps are making slow progress."""
_TURNS_PER_RISE = 4
_LONG = 64
"""A cycle is long if it holds more than one node in this many."""

HEADROOM = 5
"""No sum exceeds this many times the number of nodes times the range of the weights."""


class IntegerCycle(NamedTuple):
    """A best cycle. On every edge, ``heights[source] >= weight - gain + heights[target]``."""

    edges: IntArray
    gain: int
    heights: Array


def howard(graph: Digraph, weights: Array, span: int) -> IntegerCycle:
    """Return a cycle whose mean, rounded up, is the largest.

    Weights lie from 0 to ``span``. Every node has an edge and can be reached from node 0.
    """
    search = _PolicySearch(graph, weights, span)
    rounds = 0
    while True:
        rounds += 1
        # A loop on one node is often the best cycle, which one sweep can prove.
        if rounds > 1 or not search.length:
            search.evaluate()
        risen = search.sweep()
        if risen and (risen * _FEW < graph.n_nodes or rounds >= _PATIENCE):
            # A short turn at first: if a better cycle has closed, the rises never die out.
            turns = _TURNS_PER_RISE * risen + graph.n_nodes * rounds**2 // _PATIENCE**2
            risen = search.propagate(risen, min(turns, graph.n_nodes))
        if not risen:
            edges = np.array(search.cycle[: search.length], np.int64)
            return IntegerCycle(edges, search.gain, np.array(search.heights, weights.dtype))


class _PolicySearch:
    """The work arrays, and the three steps of a round."""

    def __init__(self, graph: Digraph, weights: Array, span: int) -> None:
        self.is_compiled = weights.dtype != object and worth_compiling(howard, 50 * len(weights))
        self.n = n = graph.n_nodes
        self.lift = n * span
        self.targets, self.weights = self.table(graph.targets), self.table(weights)
        self.layout = graph.layout[0], self.table(graph.offsets)

        # Page faults cost as much as a sweep. NumPy gives one large block huge pages.
        self.block = np.empty(10 * n + len(weights) + 1, np.uint32)
        self.heights = self.blank(2 * n, zeroed=True, view=np.int64)
        self.policy, self.cycle, self.scratch, self.queue = map(self.blank, (n, n, n, n + 1))
        self.in_degrees = self.blank(n, zeroed=True)
        self.order = self.blank(0)
        self.links: tuple[Any, ...] = ()

        self.gain, self.length, self.anchor = -1, 0, -1
        loop = self.run(choose_greedily, self.targets, *self.layout, self.weights, self.policy)
        if loop >= 0:
            self.gain, self.length, self.cycle[0] = int(weights[loop]), 1, loop

    def run(self, kernel: Callable[..., Any], *arguments: Any) -> Any:
        return (compiled(kernel) if self.is_compiled else kernel)(*arguments)

    def table(self, array: Array) -> Any:
        # Lists are quicker to interpret than arrays, and their integers are unbounded.
        return array if self.is_compiled else array.tolist()

    def blank(self, size: int, zeroed: bool = False, view: type = np.uint32) -> Any:
        piece, self.block = self.block[:size], self.block[size:]
        if zeroed:
            piece.fill(0)
        return self.table(piece.view(view))

    def evaluate(self) -> None:
        """Adopt the policy's best cycle, and set the heights to what the policy earns."""
        self.gain, self.length, self.anchor = self.run(
            evaluate,
            self.targets,
            self.weights,
            self.policy,
            self.heights,
            self.scratch,
            self.in_degrees,
            self.queue,
            self.cycle,
            self.length,
            self.gain,
            self.anchor,
            self.n // _LONG,
            self.lift,
        )

    def sweep(self) -> int:
        """Offer every node its edges. Return how many rose; the queue lists them."""
        graph = self.targets, *self.layout
        # A long cycle means that improvements have far to travel. In depth-first finishing order
        # one sweep carries them all the way round, so each round is a Newton step on the gain.
        if self.length > self.n // _LONG and not len(self.order):
            self.order, tried = self.blank(self.n), self.blank(self.n, zeroed=True)
            self.run(finishing_order, *graph, self.policy, self.scratch, tried, self.order)
        return int(self.run(sweep, *graph, self.order, *self.solution()))

    def propagate(self, risen: int, turns: int) -> int:
        """Pass the queued rises back along the edges. Return how many are left."""
        if not self.links:
            self.links = self.blank(self.n, zeroed=True), self.blank(len(self.weights))
            self.run(link_by_target, self.targets, *self.links)
        is_queued = self.table(np.zeros(self.n, np.uint8))
        arguments = *self.layout, *self.links, is_queued, risen, turns, *self.solution()
        return int(self.run(propagate, *arguments))

    def solution(self) -> tuple[Any, ...]:
        return self.weights, self.gain, self.heights, self.policy, self.queue
