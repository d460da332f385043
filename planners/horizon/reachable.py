"""Planning on the graph of reachable beliefs, for PTAs of any size.

If every belief that the match can reach is found, the graph is a decision process and its
optimum is exact. Otherwise the frontier is valued twice: from above as if the state were shown
from then on, and from below by keeping to one action for good.
"""

from functools import partial

import numpy as np

from automata.pta import SparseRows
from automata.types import FloatArray, IntArray
from planners.clock import Clock
from planners.horizon.beliefs import BeliefGraph
from planners.horizon.model import FOREVER, Bounds, Model
from planners.mdp.induction import Induction, induct
from planners.mdp.long_run import kindest, long_run
from planners.mdp.process import Process, without_zeros
from planners.mdp.schedule import Schedule, SchedulePlayer

_DECISIONS = 3 * 10**8
_STAGES = (50, 2000)
"""A node costs a decision a round, but no less than it took to find, and long matches leap."""


def explore(model: Model, rounds: int, clock: Clock, effort: float) -> tuple[BeliefGraph, bool]:
    """Return the graph that a share of the full effort finds, and whether the match stays in it."""
    graph = BeliefGraph(model)
    max_nodes = int(effort * _DECISIONS / np.clip(rounds, *_STAGES))

    def should_stop() -> bool:
        clock.report(effort / 2 * graph.n_nodes / max_nodes)
        return clock.is_up(effort / 5)

    return graph, graph.explore(rounds - 1, max_nodes, should_stop)


def solve_whole(graph: BeliefGraph, rounds: int, clock: Clock) -> Bounds:
    """Return the optimum on a graph that holds every belief of the match."""
    children, factors = graph.edges()
    successors = graph.successors(children)
    chances = np.zeros(successors.shape)
    chances[: len(factors)] = factors
    chances[len(factors) :, :, 0] = graph.model.discount
    process = graph.model.process(_rows(successors, chances), graph.rewards())
    best = _optimum(process, rounds, clock)
    return _bounds(best, best, successors, "exact")


def solve_part(graph: BeliefGraph, rounds: int, tolerance: float, clock: Clock) -> Bounds:
    """Return bounds from a graph with a frontier; ``tolerance`` is what extrapolation may lose."""
    model, beliefs = graph.model, graph.frontier()
    children, factors = graph.edges()
    inner = model.process(_rows(children, factors), graph.rewards()[:, : len(children)])
    revealed = model.revealed()

    habits = _habits(revealed)
    worth = _optimum(habits.side(0), rounds, clock, tolerance).totals.reshape(model.n_actions, -1)
    by_habit = np.add.reduceat(
        worth[:, beliefs.targets] * beliefs.probabilities, beliefs.offsets[:-1], axis=1
    )
    firsts = by_habit.argmax(axis=0) * model.n_states
    committed = beliefs._replace(targets=beliefs.targets + firsts[beliefs.row_of_entries()])
    below = _optimum(_continued(inner, committed, habits), rounds, clock, tolerance)
    # Last, since being cut short by the clock harms it less than it would the player.
    above = _optimum(_continued(inner, beliefs, revealed).side(0), rounds, clock, tolerance)

    # Any state of a habit plays its action, so the player needs only the first.
    nodes = np.concatenate([np.arange(len(children)), len(children) + firsts])
    staying = len(children) + np.arange(habits.n_states)[:, None, None]
    staying = np.broadcast_to(staying, (habits.n_states, *children.shape[1:]))
    return _bounds(below, above, np.concatenate([nodes[children], staying]), "lookahead")


def _optimum(process: Process, rounds: int, clock: Clock, tolerance: float = 0.0) -> Induction:
    if rounds < FOREVER:
        return induct(process, rounds, clock, tolerance)
    sides = [long_run(process)]
    if len(process.rewards) > 1:
        sides.append(kindest(process, sides[0]))
    schedule: Schedule[IntArray] = Schedule()
    schedule.add(sides[-1].actions[None], 1, rounds)
    return Induction(np.array([side.gains for side in sides]) * float(rounds), 0.0, schedule)


def _rows(children: IntArray, chances: FloatArray) -> SparseRows:
    offsets = np.arange(0, chances.size + 1, chances.shape[2])
    return without_zeros(SparseRows(offsets, children.ravel(), chances.ravel()))


def _bounds(below: Induction, above: Induction, successors: IntArray, method: str) -> Bounds:
    player = partial(SchedulePlayer, below.schedule, successors)
    upper = above.totals[0, 0] + above.shortfall
    return Bounds(below.totals[0, 0], upper, method, player, partial(float, below.totals[-1, 0]))


def _habits(revealed: Process) -> Process:
    """Return a copy of the states for each action, in which any other action is a loss."""
    n, k = revealed.n_states, revealed.n_actions
    copies = [revealed.choosing(np.full((1, k), action)) for action in range(k)]
    for action, copy in enumerate(copies):
        copy.rewards[0, :, np.arange(k) != action] = -1
        copy.rows.targets[:] += action * n
    return _stacked(copies)


def _continued(inner: Process, beliefs: SparseRows, tail: Process) -> Process:
    """Return ``inner`` then ``tail``, where reaching the frontier draws a state of the tail."""
    n = inner.n_states
    draws = SparseRows(
        np.concatenate([np.arange(n), n + beliefs.offsets]),
        np.concatenate([np.arange(n), n + beliefs.targets]),
        np.concatenate([np.ones(n), beliefs.probabilities]),
    )
    offsets, entries = draws.entries_of(inner.rows.targets)
    chances = np.repeat(inner.rows.probabilities, np.diff(offsets)) * draws.probabilities[entries]
    rows = SparseRows(offsets[inner.rows.offsets], draws.targets[entries], chances)
    shifted = tail.rows._replace(targets=tail.rows.targets + n)
    return _stacked([inner._replace(rows=rows), tail._replace(rows=shifted)])


def _stacked(parts: list[Process]) -> Process:
    offsets, targets, chances = zip(*(part.rows for part in parts), strict=True)
    lengths = np.concatenate([[0], *map(np.diff, offsets)])
    rows = SparseRows(np.cumsum(lengths), np.concatenate(targets), np.concatenate(chances))
    return Process(
        rows, np.concatenate([part.rewards for part in parts], axis=1), parts[0].discount
    )
