"""Reduce float and exact rewards to the integer weights that the cycle methods take.

With integers every improvement is a strict one, so the methods need no tolerance and must stop.
"""

import math
import sys
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple, TypeAlias

import numpy as np

from automata.digraph import Digraph, Search, edges_from
from automata.errors import ModelError
from automata.game import LARGEST_PAYOFF
from automata.jit import kernel, prefetch, sized, unsigned
from automata.types import Array, FloatArray, IntArray, Number
from planners.cycles.howard import HEADROOM, IntegerCycle

Method: TypeAlias = Callable[[Digraph, Array, int], IntegerCycle]

RELATIVE_ERROR = 1e-9
"""A float value is within this share of the largest reward on its cycle."""


class Solution(NamedTuple):
    """A best cycle, by the search's numbering. A node's potential is ``heights * unit``."""

    value: Number
    edges: IntArray
    heights: Array
    unit: Number
    error: Number


def solve_floats(search: Search, rewards: FloatArray, method: Method) -> Solution:
    """Solve on a grid, and again on finer ones if rewards of very different sizes need it."""
    graph = search.graph
    excess, potential = rewards, None
    while True:
        edges, heights, unit = _solve_on_grid(search, excess, method)
        on_cycle = rewards[search.old_edges(edges)]
        value = float(on_cycle.sum()) / len(edges)
        # For a cycle that pays nothing, the yardstick is the smallest reward that is not 0.
        size = np.abs(on_cycle).max() or np.abs(rewards[rewards != 0]).min(initial=math.inf)
        is_fine = unit <= max(RELATIVE_ERROR * size / 2, sys.float_info.min)
        if is_fine and potential is None:
            return Solution(value, edges, heights, unit, 2 * unit)
        if potential is None:
            potential, rises = np.zeros(graph.n_nodes), np.zeros(len(graph.targets))
        potential += heights * unit
        if is_fine:
            return Solution(value, edges, potential, 1.0, 2 * unit)
        # Shifting by a potential keeps every cycle's mean. No edge then exceeds the value by
        # more than 2 units, so one that is 2n units short is on no better cycle.
        rises += (heights[graph.targets] - heights[graph.sources()]) * unit
        excess, reached = np.zeros(len(rewards)), search.old_edges()
        excess[reached] = np.maximum(rewards[reached] - value + rises, -4 * unit * graph.n_nodes)


def _solve_on_grid(
    search: Search, rewards: FloatArray, method: Method
) -> tuple[IntArray, Array, float]:
    low, high = float(rewards.min()), float(rewards.max())
    if max(-low, high) > 2 * LARGEST_PAYOFF:
        raise ModelError(f"rewards must lie within plus or minus {LARGEST_PAYOFF:g}")
    bits = min(50, 62 - (HEADROOM * search.graph.n_nodes).bit_length())
    unit = math.ldexp(1, math.frexp(high - low)[1] - bits) if high > low else 0
    unit = max(unit, sys.float_info.min)
    weights = np.empty(len(search.graph.targets), np.int64)
    rewards = rewards.view()
    rewards.flags.writeable = False  # one array type, so one compilation
    round_to_grid = sized(_round_to_grid, 10 * len(weights))
    round_to_grid(search.nodes, *search.old_graph.layout, rewards, low, 1 / unit, weights)
    best = method(search.graph, weights, 2**bits)
    return best.edges, best.heights, unit


@kernel
def _round_to_grid(
    nodes: Array,
    degree: int | None,
    offsets: Array,
    rewards: Array,
    low: float,
    scale: float,
    weights: Array,
) -> None:
    new_edge = 0
    for place in range(len(nodes)):
        if place + 12 < len(nodes):
            prefetch(rewards, edges_from(int(nodes[place + 12]), degree, offsets)[0])
        edge, stop = edges_from(int(nodes[place]), degree, offsets)
        while edge < stop:
            weights[unsigned(new_edge)] = int((rewards[unsigned(edge)] - low) * scale + 0.5)
            new_edge += 1
            edge += 1


def solve_exactly(search: Search, rewards: Array, guess: IntArray, method: Method) -> Solution:
    """Starting from the cycle ``guess``, look for a better one in integers until there is none."""
    fractions = rewards[search.old_edges()].tolist()
    denominator = math.lcm(*{fraction.denominator for fraction in fractions})
    whole = np.array([f.numerator * (denominator // f.denominator) for f in fractions], object)
    low = whole.min()
    whole -= low
    edges = guess
    while True:
        mean = Fraction(whole[edges].sum(), len(edges))
        weights = whole * mean.denominator
        span = weights.max()
        if span * HEADROOM * search.graph.n_nodes < 2**62:
            weights = weights.astype(np.int64)
        best = method(search.graph, weights, span)
        if best.gain <= mean.numerator:
            unit = Fraction(1, denominator * mean.denominator)
            return Solution((mean + low) / denominator, edges, best.heights, unit, Fraction(0))
        edges = best.edges
