"""Worlds: adversaries that are known in full, each with what every action costs against it."""

import math
from typing import NamedTuple

import numpy as np

from automata.jit import compiled
from automata.types import FloatArray, IntArray
from planners.learning.online.machines import inlined_kernel, lean_kernel

_ENDGAME = 12
"""With this many rounds left they are planned one by one; with more, they are discounted."""
_WARM_UP_STEPS, _MOST_STEPS = 3, 40


class Worlds(NamedTuple):
    """A row for each world. A node has a coin, and moves on as its state does."""

    states: IntArray
    """``[world][node]``, negative for a node that cannot be reached."""
    successors: IntArray
    """``[world][state][ours * m + theirs]``: the next node."""
    chances: FloatArray
    """``[world][node][theirs]``."""
    regrets: FloatArray
    """``[world][node][ours]``: what the action loses over the rest of the match; see `solve`."""
    nodes: IntArray
    """Where each world is now."""


def solve(worlds: Worlds, rewards: FloatArray, horizon: int) -> None:
    """Fill in the regrets, given ``rewards[world][node][ours]`` of at least 0 and the rounds left.

    A move that springs a trap has a regret in proportion to the horizon.
    """
    n_nodes, most_live = worlds.states.shape[1], int((worlds.states >= 0).sum(axis=1).max())
    live, places = np.empty((2, n_nodes), np.int64)
    system = np.empty((most_live, most_live + 1))
    compiled(_solve)(worlds, rewards, horizon, live, places, np.empty(n_nodes), system)


def rounds_until_stale(horizon: int) -> int:
    """Return for how long regrets that were found for this horizon may be used."""
    return horizon // 2 if horizon > _ENDGAME // 2 else 1


@inlined_kernel
def node_after(worlds: Worlds, i: int, node: int, ours: int, theirs: int) -> int:
    """Return where world ``i`` goes from ``node``."""
    pair = ours * worlds.chances.shape[2] + theirs
    return int(worlds.successors[i, worlds.states[i, node], pair])


@inlined_kernel
def best_action(worlds: Worlds, i: int, node: int) -> int:
    """Return the first action that has no regret in world ``i``."""
    action = 0
    while worlds.regrets[i, node, action] > 0:
        action += 1
    return action


@lean_kernel
def safest_action(worlds: Worlds, nodes: IntArray, weights: FloatArray) -> int:
    """Return the action with the least weighted regret."""
    best, least = 0, math.inf
    for ours in range(worlds.regrets.shape[2]):
        regret = 0.0
        for i in range(len(nodes)):
            regret += weights[i] * worlds.regrets[i, nodes[i], ours]
        if regret < least:
            best, least = ours, regret
    return best


@lean_kernel
def follow(
    worlds: Worlds, nodes: IntArray, weights: FloatArray, ours: int, theirs: int
) -> tuple[float, float]:
    """Move and reweigh the worlds. Return the chance of ``theirs``, and how many still count."""
    total = squares = 0.0
    for i in range(len(nodes)):
        weights[i] *= worlds.chances[i, nodes[i], theirs] + 1e-9
        total += weights[i]
        nodes[i] = node_after(worlds, i, nodes[i], ours, theirs)
    for i in range(len(nodes)):
        weights[i] = weights[i] / total + 1e-30  # subnormal numbers are slow
        squares += weights[i] * weights[i]
    return total, 1 / squares


@lean_kernel
def _back_up(
    worlds: Worlds, i: int, live: IntArray, rewards: FloatArray, discount: float, values: FloatArray
) -> float:
    """Look one round further ahead, and return the most that a node's value rose."""
    for node in live:
        for ours in range(rewards.shape[2]):
            later = 0.0
            for theirs in range(worlds.chances.shape[2]):
                after = node_after(worlds, i, node, ours, theirs)
                later += worlds.chances[i, node, theirs] * values[after]
            worlds.regrets[i, node, ours] = rewards[i, node, ours] + discount * later
    rise = 0.0
    for node in live:
        best = 0.0
        for ours in range(rewards.shape[2]):
            best = max(best, worlds.regrets[i, node, ours])
        for ours in range(rewards.shape[2]):
            worlds.regrets[i, node, ours] = best - worlds.regrets[i, node, ours]
        rise, values[node] = max(rise, best - values[node]), best
    return rise


@lean_kernel
def _evaluate(
    worlds: Worlds,
    i: int,
    live: IntArray,
    places: IntArray,
    rewards: FloatArray,
    discount: float,
    values: FloatArray,
    system: FloatArray,
) -> None:
    """Find the values of the best actions so far. The system is diagonally dominant, and sparse."""
    n = len(live)
    for row in range(n):
        node, ours = live[row], best_action(worlds, i, live[row])
        for column in range(n):
            system[row, column] = row == column
        system[row, n] = rewards[i, node, ours]
        for theirs in range(worlds.chances.shape[2]):
            column = places[node_after(worlds, i, node, ours, theirs)]
            system[row, column] -= discount * worlds.chances[i, node, theirs]
    for pivot in range(n):
        for row in range(n):
            if row != pivot and system[row, pivot] != 0:
                factor = system[row, pivot] / system[pivot, pivot]
                for column in range(pivot + 1, n + 1):
                    system[row, column] -= factor * system[pivot, column]
    for row in range(n):
        values[live[row]] = system[row, n] / system[row, row]


@lean_kernel
def _solve(
    worlds: Worlds,
    rewards: FloatArray,
    horizon: int,
    live: IntArray,
    places: IntArray,
    values: FloatArray,
    system: FloatArray,
) -> None:
    """Use backward induction in the endgame, and policy iteration before it."""
    is_endgame = horizon <= _ENDGAME
    discount = 1.0 if is_endgame else 1 - 1 / horizon
    for i in range(len(worlds.nodes)):
        n_live = 0
        for node in range(len(values)):
            values[node] = 0.0
            if worlds.states[i, node] >= 0:
                live[n_live], places[node] = node, n_live
                n_live += 1
        for step in range(horizon if is_endgame else _MOST_STEPS):
            is_exact = not is_endgame and step >= _WARM_UP_STEPS
            if is_exact:
                _evaluate(worlds, i, live[:n_live], places, rewards, discount, values, system)
            rise = _back_up(worlds, i, live[:n_live], rewards, discount, values)
            if is_exact and rise < 1e-11 * horizon:
                break
