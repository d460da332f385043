"""Backward induction over the reachable beliefs in whole numbers, with no rounding at all."""

from fractions import Fraction
from functools import partial
from typing import NamedTuple

import numpy as np

from automata.errors import LimitError
from automata.types import Array, IntArray
from planners.clock import Clock
from planners.horizon.beliefs import BeliefGraph, as_integers, whole_numbers
from planners.horizon.model import Bounds, Model
from planners.mdp.schedule import Schedule, SchedulePlayer

MAX_BELIEFS = 5 * 10**6
"""The most pairs of a belief and a round."""
_TIME_SHARE = 0.9
"""The rest of the time is kept for finding bounds instead."""


class _Round(NamedTuple):
    """The actions of the few nodes that a round can begin in."""

    nodes: IntArray
    actions: IntArray

    def item(self, stage: int, node: int) -> int:
        return self.actions.item(int(np.searchsorted(self.nodes[:-1], node)))


def solve_in_fractions(model: Model, rounds: int, clock: Clock) -> Bounds | None:
    """Return the optimum of an exact model, or None if time runs out."""
    too_many = LimitError(
        f"exact fractions are limited to {MAX_BELIEFS:,} beliefs over all rounds, and this "
        "problem has more; plan for fewer rounds, or ask for bounds"
    )
    graph = BeliefGraph(model)

    def should_stop() -> bool:
        clock.report(0.7 * graph.depth / rounds)
        return clock.is_up(_TIME_SHARE)

    if rounds > MAX_BELIEFS or not graph.explore(rounds - 1, MAX_BELIEFS, should_stop):
        if rounds <= MAX_BELIEFS and clock.is_up(_TIME_SHARE):
            return None
        raise too_many
    children, factors = graph.edges()
    layers: list[IntArray] = [np.zeros(1, np.int32)]
    count = 1
    while len(layers) < rounds:
        layers.append(np.unique(children[layers[-1]]))
        if (count := count + len(layers[-1])) > MAX_BELIEFS:
            raise too_many
        if clock.is_up(_TIME_SHARE):
            return None
    return _induct(graph, children, factors, layers, clock)


def _induct(
    graph: BeliefGraph, children: IntArray, factors: Array, layers: list[IntArray], clock: Clock
) -> Bounds | None:
    """``values[side][node]`` is a numerator; a round's denominator is the same for every node."""
    model, rewards = graph.model, graph.rewards()
    flips, flip_denominator = (None, 1) if model.flips is None else whole_numbers(model.flips)
    values = np.zeros(rewards.shape[:2], object)
    schedule: Schedule[_Round] = Schedule()
    scale = 1
    for nodes in reversed(layers):
        scale *= graph.move_denominator * flip_denominator if schedule.rounds else 1
        totals = as_integers(rewards[:, nodes]) * scale
        if schedule.rounds:
            for signal in range(model.n_signals):
                places, actions = np.nonzero(factors[nodes, :, signal])
                edges = nodes[places], actions, signal
                totals[:, places, actions] += (
                    as_integers(factors[edges]) * values[:, children[edges]]
                )
        if flips is not None:
            totals = totals @ flips.T
        is_best = totals[0] == totals[0].max(axis=1, keepdims=True)
        actions = np.where(is_best, totals[-1], -np.inf).argmax(axis=1)
        values[:, nodes] = totals[:, np.arange(len(nodes)), actions]
        schedule.add(_Round(nodes, actions), 1)
        clock.report(0.7 + 0.3 * schedule.rounds / len(layers))
        if clock.is_up(_TIME_SHARE):
            return None
    denominator = scale * flip_denominator * graph.reward_denominator * graph.start_denominator
    total = Fraction(values[0, 0], denominator)
    player = partial(SchedulePlayer, schedule, graph.successors(children))
    return Bounds(total, total, "exact", player, partial(Fraction, values[-1, 0], denominator))
