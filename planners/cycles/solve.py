"""The best long-run play against a DFA or PSA is to repeat one cycle (section 5.1)."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from automata.arguments import one_of, whole_number
from automata.automaton import as_automaton
from automata.convert import simplest
from automata.digraph import Digraph, breadth_first
from automata.display import Pictured
from automata.errors import ArgumentError, ModelError
from automata.game import Game, as_game
from automata.players import PolicyPlayer
from automata.psa import PSA, TableAutomaton
from automata.tables import indexed, read_indices, read_numbers, rectangular
from automata.types import Adversary, Array, FloatArray, Table
from planners.cycles.arithmetic import solve_exactly, solve_floats
from planners.cycles.certificate import Certificate
from planners.cycles.howard import howard
from planners.cycles.karp import karp
from planners.cycles.networkx_input import read_graph
from planners.cycles.results import MeanCycle

MethodName: TypeAlias = Literal["howard", "karp"]
_METHODS = {"howard": howard, "karp": karp}


def max_mean_cycle(
    transitions: Table,
    rewards: Table = "weight",
    start: Hashable = 0,
    exact: bool = False,
    *,
    method: MethodName = "howard",
) -> MeanCycle:
    """Return the cycle of largest mean reward that can be reached from ``start``.

    Give two n x k tables, or a directed networkx graph and the name of its edge attribute. With
    ``exact`` the value is a Fraction; otherwise it is within a billionth of the largest reward on
    the cycle. Howard's policy iteration usually takes a few passes over the edges. Karp's dynamic
    program always takes n, and is for small inputs.

    >>> max_mean_cycle([[0, 1], [0, 1]], [[1, 4], [-1, 0]], exact=True)
    MeanCycle(value=3/2, prefix=(), cycle=(1, 0))
    """
    labels: Any = None, None
    if hasattr(transitions, "is_directed"):
        if not isinstance(rewards, str):
            raise ArgumentError("with a graph, rewards is the name of an edge attribute")
        graph, numbers, start, *labels = read_graph(transitions, rewards, start)
    else:
        table = rectangular(transitions, indexed("transitions"))
        table = read_indices(table, indexed("transitions"), len(table), "states", copy=False)
        numbers = read_numbers(rewards, indexed("rewards"), copy=False)
        if table.ndim != 2 or table.shape != numbers.floats.shape:
            raise ModelError(
                "transitions and rewards must both be [state][action], "
                f"but their shapes are {table.shape} and {numbers.floats.shape}"
            )
        graph, start = Digraph.of_table(table), whole_number(start, "start")
        if start >= len(table):
            raise ModelError(f"start is {start}, but the states are 0 to {len(table) - 1}")
    fractions = numbers.exact() if exact else None
    return MeanCycle(_solve(graph, numbers.floats, fractions, start, method), *labels)


@dataclass(frozen=True, eq=False, repr=False)
class CyclePlan(MeanCycle, Pictured):
    """The best long-run play against an automaton."""

    automaton: TableAutomaton
    game: Game

    def player(self) -> "CyclePlayer":
        """Return a fresh player of the plan."""
        return CyclePlayer(self)


def optimal_cycle(
    automaton: Adversary, game: Game, exact: bool = False, *, method: MethodName = "howard"
) -> CyclePlan:
    """Return the cycle of actions that earns most per round against a DFA or PSA.

    No strategy earns more in the long run. Accuracy and cost are those of `max_mean_cycle`.

    >>> from automata.catalogue import strategy
    >>> optimal_cycle(strategy("tit-for-two-tats"), [[3, 0], [5, 1]])
    CyclePlan(value=4, prefix=(), cycle=(1, 0))
    """
    game = as_game(game)
    fitted = as_automaton(automaton).for_game(game)
    psa = fitted if isinstance(fitted, PSA) else simplest(fitted)
    if not isinstance(psa, PSA):
        raise ModelError(
            f"chance moves the state of {psa!r}, so no cycle is best: use best_response"
        )
    graph, rewards = Digraph.of_table(psa.transitions), psa.expected_payoffs(game)
    fractions = psa.expected_payoffs(game, exact=True) if exact else None
    certificate = _solve(graph, rewards, fractions, psa.start, method)
    followed = fitted if isinstance(fitted, TableAutomaton) else psa
    return CyclePlan(certificate, None, None, followed, game)


def _solve(
    graph: Digraph, floats: FloatArray, fractions: Array | None, start: int, method: str
) -> Certificate:
    solver = _METHODS[one_of(method, "method", _METHODS)]
    search = breadth_first(graph, start)
    rewards: Array = floats.ravel()
    solution = solve_floats(search, rewards, solver)
    if fractions is not None:
        rewards = fractions.ravel()
        solution = solve_exactly(search, rewards, solution.edges, solver)
    value, edges, heights, unit, error = solution
    # Breadth-first numbering puts the cycle's nearest state first.
    edges = np.roll(edges, -edges.argmin())
    prefix = search.edges_to(int(search.graph.sources_of(edges[:1])[0]))
    cycle = search.old_edges(edges)
    return Certificate(
        graph, rewards, start, value, error, prefix, cycle, search.nodes, heights, unit
    )


class CyclePlayer(PolicyPlayer):
    """Plays a plan's cycle. Pushed off it, it heads for the best cycle that is still in reach."""

    _UNPLANNED = -1

    def __init__(self, plan: CyclePlan) -> None:
        automaton, proof = plan.automaton, plan.certificate
        policy = np.full(automaton.n_states, self._UNPLANNED, np.int32)
        states, actions = np.divmod(np.concatenate([proof.prefix, proof.cycle]), automaton.n_ours)
        policy[states] = actions
        super().__init__(policy, automaton.transitions, automaton.start)
        self.can_compile = isinstance(automaton, PSA)
        self._proof = proof

    def observe(self, ours: int, theirs: int) -> None:
        super().observe(ours, theirs)
        if self.policy[self.node] == self._UNPLANNED:
            self._replan()

    def _replan(self) -> None:
        """Plan for every state between here and the best cycle, so that this is seldom needed."""
        graph = self._proof.graph
        best = _solve(graph, self._proof.rewards.astype(np.float64), None, self.node, "howard")
        backwards, old_edges = graph.reversed()
        towards = breadth_first(backwards, graph.sources_of(best.cycle))
        approaches = old_edges[towards.entries[len(best.cycle) : len(towards.nodes)]]
        states, actions = np.divmod(np.concatenate([best.cycle, approaches]), graph.degree)
        is_new = np.isin(states, best.states) & (self.policy[states] == self._UNPLANNED)
        self.policy[states[is_new]] = actions[is_new]
