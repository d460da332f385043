"""How a mesh gains points. A refinement adds so few that array operations would be all overhead."""

import math

from automata.types import Array
from planners.horizon.kernels import dot, mesh_kernel
from planners.horizon.simplex import NEIGHBOURS

_SAME = 1e-13
"""Beliefs are one if their entries differ by no more than this share, ..."""
_NOTHING = 1e-48
"""... or this amount. Near a trap even a minute chance matters."""


@mesh_kernel
def branch_out(
    first: int,
    moves: Array,
    points: Array,
    norms: Array,
    successors: Array,
    chances: Array,
    supports: Array,
    weights: Array,
    is_open: Array,
) -> None:
    """Give the points from ``first`` on their edges, each leading to a mixture of the corners."""
    n, n_branches, _ = moves.shape
    for point in range(first, len(points)):
        norms[point] = dot(points, point, points, point)
        for branch in range(n_branches):
            edge, chance, likeliest = point * n_branches + branch, 0.0, 0
            for after in range(n):
                mass = 0.0
                for state in range(n):
                    mass += points[point, state] * moves[state, branch, after]
                successors[edge, after] = mass
                chance += mass
                likeliest = after if mass > successors[edge, likeliest] else likeliest
            for state in range(n):
                # A plan that sees the impossible takes every state to be as likely.
                share = successors[edge, state] / chance if chance > 0 else 1 / n
                successors[edge, state] = weights[edge, state] = share
                supports[edge, state] = state if share > 0 else likeliest
            chances[edge] = chance
            is_open[edge] = chance > 0 and successors[edge, likeliest] < 1


@mesh_kernel
def close_edges(
    edges: Array,
    size: int,
    slots: Array,
    points: Array,
    successors: Array,
    supports: Array,
    weights: Array,
    is_open: Array,
    neighbours: Array,
    parents: Array,
    origins: Array,
    shares: Array,
) -> int:
    """Lead each edge to the point at its belief, added after ``size`` if need be. Count the new.

    Each new point gets a row in ``parents``, ``origins`` and ``shares``: an edge to it, and that
    edge's old mixture. ``slots`` is an empty hash table.
    """
    n, count = points.shape[1], 0
    for point in range(size):
        slots[_slot(points, point, points, slots)] = point
    for index in range(len(edges)):
        edge = edges[index]
        slot = _slot(successors, edge, points, slots)
        if slots[slot] < 0:
            slots[slot] = point = size + count
            parents[count] = edge
            for place in range(n):
                points[point, place] = successors[edge, place]
                origins[count, place] = origin = supports[edge, place]
                shares[count, place] = weights[edge, place]
                neighbours[point, origin & (NEIGHBOURS - 1)] = origin
                neighbours[origin, point & (NEIGHBOURS - 1)] = point
            count += 1
        for place in range(n):
            supports[edge, place], weights[edge, place] = slots[slot], 0.0 if place else 1.0
        is_open[edge] = False
    return count


@mesh_kernel
def _slot(beliefs: Array, row: int, points: Array, slots: Array) -> int:
    """Return the slot of the point that equals a belief, or the free one where it belongs."""
    n, mark = points.shape[1], 0.0
    for state in range(n):
        mark += math.sqrt(math.sqrt(beliefs[row, state]) * (state + math.pi))
    slot = int(mark * 1e9) % len(slots)
    while slots[slot] >= 0:
        is_same = True
        for state in range(n):
            share = beliefs[row, state]
            is_same &= abs(share - points[slots[slot], state]) <= _SAME * share + _NOTHING
        if is_same:
            break
        slot = (slot + 1) % len(slots)
    return slot
