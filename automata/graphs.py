"""An automaton as a graph: what can be reached, and conversion to and from networkx."""

from collections.abc import Hashable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from automata.automaton import MAX_ACTIONS, Automaton, Names, as_automaton
from automata.convert import simplest
from automata.digraph import Digraph, breadth_first
from automata.errors import ModelError
from automata.game import Game, as_game
from automata.psa import PSA, JointPSA, TableAutomaton
from automata.pta import PTA
from automata.types import Adversary, IntArray

if TYPE_CHECKING:
    import networkx


def reachable(automaton: Automaton) -> IntArray:
    """Return the states that some moves lead to from the start, nearest first.

    The adversary's moves of probability 0 count, since noise can make them.
    """
    if isinstance(automaton, PTA):
        offsets, targets, _ = automaton.rows
        graph = Digraph.of_rows(offsets[:: automaton.n_ours], targets)
        roots = np.flatnonzero(automaton.start_distribution)
        return breadth_first(graph, roots).nodes.astype(np.int32)
    assert isinstance(automaton, TableAutomaton)
    graph = Digraph.of_table(automaton.transitions)
    return breadth_first(graph, automaton.start).nodes.astype(np.int32)


def to_networkx(adversary: Adversary, game: Game | None = None) -> "networkx.MultiDiGraph[Any]":
    """Return a multigraph with a node for each state, under its name if it has one.

    Nodes have ``bias``. Edges have ``ours``; those of a JointPSA also ``theirs``, and those of a
    PTA ``probability``. With a game they have ``weight``, the payoff. The graph has ``start``,
    ``our_actions`` and ``their_actions``.

    >>> from automata.psa import DFA
    >>> list(to_networkx(DFA([[0, 0]], [1])).edges(data=True))
    [(0, 0, {'ours': 0}), (0, 0, {'ours': 1})]
    """
    import networkx

    automaton = as_automaton(adversary)
    if game is not None:
        game = as_game(game)
        automaton = automaton.for_game(game)
        payoffs = automaton.expected_payoffs(game)
    nodes: list[Hashable] = list(automaton.state_names or range(automaton.n_states))
    start = automaton.arguments()["start"]
    graph: networkx.MultiDiGraph[Any] = networkx.MultiDiGraph(
        start=nodes[start] if np.ndim(start) == 0 else dict(zip(nodes, start, strict=True)),
        our_actions=automaton.our_actions,
        their_actions=automaton.their_actions,
    )
    biases = automaton.arguments().get("bias", automaton.bias).tolist()
    graph.add_nodes_from((node, {"bias": bias}) for node, bias in zip(nodes, biases, strict=True))
    for state, target, edge in _edges(automaton):
        if game is not None:
            table, row = (game.payoffs.T, edge["theirs"]) if "theirs" in edge else (payoffs, state)
            edge["weight"] = float(table[row, edge["ours"]])
        graph.add_edge(nodes[state], nodes[target], **edge)
    return graph


def _edges(automaton: Automaton) -> Iterator[tuple[int, int, dict[str, Any]]]:
    transitions = automaton.arguments()["transitions"]
    if isinstance(automaton, PTA):
        columns = transitions.row_of_entries(), transitions.targets, transitions.probabilities
        for row, target, chance in zip(*(column.tolist() for column in columns), strict=True):
            state, ours = divmod(row, automaton.n_ours)
            yield state, target, {"ours": ours, "probability": chance}
    else:
        for (state, *moves), target in np.ndenumerate(transitions):
            yield state, int(target), dict(zip(("ours", "theirs"), moves, strict=False))


def from_networkx(graph: "networkx.DiGraph[Any]", start: Any = None) -> Automaton:
    """Return the automaton of a graph laid out as `to_networkx` does.

    A node may have ``output``, the action that it plays, in place of ``bias``. The start is
    ``start``, else the graph's ``start``, else the first node.
    """
    if not hasattr(graph, "is_directed") or not graph.is_directed() or not graph.size():
        raise ModelError("expected a directed networkx graph with edges")
    number_of = {node: number for number, node in enumerate(graph)}
    is_numbered = all(node == number for node, number in number_of.items())
    names = Names(
        state_names=None if is_numbered else map(str, graph),
        our_actions=graph.graph.get("our_actions"),
        their_actions=graph.graph.get("their_actions"),
    )
    start = graph.graph.get("start", next(iter(graph))) if start is None else start
    if isinstance(start, dict):
        start = {number_of.get(node, node): chance for node, chance in start.items()}
    elif start in number_of:
        start = number_of[start]
    else:
        raise ModelError(f"the start {start!r} is not a node of the graph")

    bias = _biases(graph, len(graph.graph.get("their_actions") or "01"))
    attributes = {name for *_, edge in graph.edges(data=True) for name in edge}
    axes = ["ours", "theirs"] if "theirs" in attributes else ["ours"]
    shape, successors = _successors(graph, axes, number_of)
    if len(axes) == 1 and (isinstance(start, dict) or "probability" in attributes):
        return PTA(np.array(successors).reshape(shape).tolist(), bias, start, **names)
    if any(list(row.values()) != [1] for row in successors):
        raise ModelError("two edges leave a node on one move, so they need a probability each")
    table = np.array([next(iter(row)) for row in successors]).reshape(shape)
    if len(axes) == 2:
        return JointPSA(table, bias, start, **names)
    return simplest(PSA(table, bias, start, **names))


def _biases(graph: "networkx.DiGraph[Any]", n_theirs: int) -> list[Any]:
    outputs = [
        _action(at, "output", f"node {q!r}") for q, at in graph.nodes.data() if "bias" not in at
    ]
    sure = np.eye(max([n_theirs - 1, *outputs]) + 1, dtype=int).tolist()
    rows = [at["bias"] if "bias" in at else sure[at["output"]] for _, at in graph.nodes.data()]
    return [[1 - row, row] if isinstance(row, int | float) else row for row in rows]


def _successors(
    graph: "networkx.DiGraph[Any]", axes: list[str], number_of: dict[Any, int]
) -> tuple[list[int], list[dict[int, Any]]]:
    """Return the table's shape, and ``{next state: probability}`` for each of its cells."""
    cells: dict[tuple[int, ...], dict[int, Any]] = {}
    for source, target, edge in graph.edges(data=True):
        moves = (_action(edge, axis, f"edge {source!r} -> {target!r}") for axis in axes)
        cell = cells.setdefault((number_of[source], *moves), {})
        cell[number_of[target]] = cell.get(number_of[target], 0) + edge.get("probability", 1)
    shape = [len(graph), *(np.max(list(cells), axis=0)[1:] + 1).tolist()]
    for state, *missing in np.ndindex(*shape):
        if (state, *missing) not in cells:
            move = dict(zip(axes, missing, strict=True))
            raise ModelError(f"node {list(graph)[state]!r} has no edge with {move}")
    return shape, [cells[index] for index in np.ndindex(*shape)]


def _action(attributes: dict[str, Any], name: str, place: str) -> int:
    action = attributes.get(name)
    if not isinstance(action, int | np.integer) or not 0 <= action < MAX_ACTIONS:
        raise ModelError(f"{place} needs {name!r}, the number of an action, but has {action!r}")
    return int(action)
