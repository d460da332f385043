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
from planners.cycles import evaluation, improvement

_SWEEPS = 4
_FEW = 8
"""Once under one node in this many rises in a sweep, only their predecessors are revisited."""
_PATIENCE = 9
"""After this many rounds they are revisited in any case, since sweeps are making slow progress."""
_LONG = 64
"""A cycle is long if it holds more than one node in this many."""

HEADROOM = _SWEEPS + 4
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
        search.evaluate()
        risen = search.sweep()
        if risen and (risen * _FEW < graph.n_nodes or rounds >= _PATIENCE):
            risen = search.propagate(risen)
        if not risen:
            edges = np.array(search.cycle[: search.length], np.int64)
            return IntegerCycle(edges, search.gain, np.asarray(search.heights, weights.dtype))


class _PolicySearch:
    """The work arrays, and the three steps of a round."""

    def __init__(self, graph: Digraph, weights: Array, span: int) -> None:
        self.is_compiled = weights.dtype != object and worth_compiling(howard, 50 * len(weights))
        self.n = n = graph.n_nodes
        self.lift = n * span
        self.graph = self.table(graph.targets), graph.degree, self.table(graph.offsets)
        self.weights = self.table(weights)
        self.gain, self.length = -1, 0
        self.heights = self.blank(n, np.int64)
        self.policy, self.cycle, self.in_degrees, self.scratch = (self.blank(n) for _ in range(4))
        self.queue, self.order = self.blank(n + 1), self.blank(0)
        self.links: tuple[Any, ...] = ()
        self.run(improvement.choose_greedily, *self.graph[1:], self.weights, self.policy)

    def run(self, kernel: Callable[..., Any], *arguments: Any) -> Any:
        return (compiled(kernel) if self.is_compiled else kernel)(*arguments)

    def table(self, array: Array) -> Any:
        # Lists are quicker to interpret than arrays, and their integers are unbounded.
        return array if self.is_compiled else array.tolist()

    def blank(self, size: int, dtype: type = np.uint32) -> Any:
        return np.zeros(size, dtype) if self.is_compiled else [0] * size

    def evaluate(self) -> None:
        """Adopt the policy's best cycle, and set the heights to what the policy earns."""
        self.gain, self.length = self.run(
            evaluation.evaluate,
            *(self.graph[0], self.weights, self.policy, self.heights),
            *(self.scratch, self.in_degrees, self.queue),
            *(self.cycle, self.length, self.gain, self.n // _LONG, self.lift),
        )

    def sweep(self) -> int:
        """Offer every node its edges. Return how many rose last; the queue lists them."""
        # A long cycle means that improvements have far to travel. In depth-first finishing order
        # one sweep carries them all the way round, so each round is a Newton step on the gain.
        is_long = self.length > self.n // _LONG
        if is_long and not len(self.order):
            self.order = self.blank(self.n)
            stack, tried = self.scratch, self.blank(self.n)
            self.run(
                improvement.finishing_order, *self.graph, self.policy, stack, tried, self.order
            )
        for _ in range(1 if is_long else _SWEEPS):
            risen: int = self.run(improvement.sweep, *self.graph, self.order, *self.solution())
            if risen * _FEW < self.n:
                break
        return risen

    def propagate(self, risen: int) -> int:
        """Pass the queued rises back along the edges for a while. Return how many are left."""
        if not self.links:
            self.links = self.blank(self.n), self.blank(len(self.weights))
            self.run(improvement.link_by_target, self.graph[0], *self.links)
        is_queued = self.blank(self.n, np.uint8)
        arguments = *self.graph[1:], *self.links, is_queued, risen, *self.solution()
        return int(self.run(improvement.propagate, *arguments))

    def solution(self) -> tuple[Any, ...]:
        return self.weights, self.gain, self.heights, self.policy, self.queue
