"""Karp's dynamic program for the largest cycle mean: the method that the paper has in mind."""

import numpy as np

from automata.digraph import Digraph
from automata.errors import LimitError
from automata.types import Array
from planners.cycles.howard import IntegerCycle

MAX_NODES = 5000
"""The table has n squared entries."""


def karp(graph: Digraph, weights: Array, span: int) -> IntegerCycle:
    """Return what `howard` does, in time n times the number of edges."""
    n, first_edges = graph.n_nodes, graph.first_edges()
    if n > MAX_NODES:
        raise LimitError(f"Karp's method takes at most {MAX_NODES:,} reachable states, not {n:,}")
    heaviest = np.zeros((n + 1, n), weights.dtype)  # [steps][node]: the best walk of that length
    for steps in range(n):
        offers = weights + heaviest[steps][graph.targets]
        heaviest[steps + 1] = np.maximum.reduceat(offers, first_edges[:-1])

    means = np.full(n, span, weights.dtype)
    for steps in range(n):
        means = np.minimum(means, -((heaviest[steps] - heaviest[n]) // (n - steps)))
    node = int(means.argmax())
    gain = int(means[node])
    heights = heaviest[0]
    for steps in range(1, n):
        heights = np.maximum(heights, heaviest[steps] - steps * gain)

    # Every cycle on the best walk of n steps from that node is a best cycle.
    walk: list[int] = []
    place_of: dict[int, int] = {}
    while node not in place_of:
        place_of[node] = len(walk)
        edges = np.arange(first_edges[node], first_edges[node + 1])
        offers = weights[edges] + heaviest[n - 1 - len(walk)][graph.targets[edges]]
        walk.append(edges[offers.argmax()])
        node = int(graph.targets[walk[-1]])
    return IntegerCycle(np.array(walk[place_of[node] :]), gain, heights)
