"""Build the automaton that a DOT graph draws: a DFA, or a Moore, Mealy or Markov machine."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np

from automata.automaton import MAX_ACTIONS, Automaton, Names
from automata.errors import FileError, LimitError
from automata.files import dot_labels
from automata.files.dot_graph import Graph, Node, unescape
from automata.files.dot_labels import Actions, Move
from automata.psa import DFA, PSA, JointPSA
from automata.pta import PTA, SparseRows
from automata.tables import PROBABILITY_TOLERANCE
from automata.types import FloatArray, IntArray

START = "__start0"
DRAW = "__draw"
"""A node between the start arrow and the states, which draws a PTA's start at random."""
JOINT_INPUTS = "ours+theirs"

_MAX_BIAS_ENTRIES = 10**8


class _Machine(NamedTuple):
    """States with their outputs as written, and edges as (source, target, move)."""

    names: list[str]
    outputs: list[str]
    edges: list[tuple[int, int, Move]]
    start: dict[int, float]


def to_automaton(graph: Graph) -> Automaton:
    """Return the automaton, or raise FileError for what is missing, doubled or contradictory."""
    machine = _read_machine(graph)
    is_joint = graph.attributes.get("inputs") == JOINT_INPUTS
    inputs = {
        move.input: list(map(unescape, move.input.split("+", int(is_joint))))
        for _, _, move in machine.edges
    }
    if is_joint and any(len(words) < 2 for words in inputs.values()):
        raise FileError(f"every edge needs a label of the form {JOINT_INPUTS}")
    coins = {output: dot_labels.read_coin(output) for output in set(machine.outputs)}
    played = {word for coin in coins.values() for word in coin}
    played.update(word for words in inputs.values() for word in words[1:])
    ours = dot_labels.our_actions(
        {words[0] for words in inputs.values()}, graph.attributes.get("our_actions")
    )
    theirs = dot_labels.their_actions(played, graph.attributes.get("their_actions"), ours)
    if max(ours.size, theirs.size) > MAX_ACTIONS:
        raise LimitError(f"a side may have at most {MAX_ACTIONS:,} actions")

    sides = (ours, theirs)[: 1 + is_joint]
    rows = _rows(machine, inputs, sides)
    bias = _bias(machine, coins, theirs)
    names = Names(
        state_names=None if dot_labels.are_numbers(machine.names) else machine.names,
        our_actions=ours.names,
        their_actions=theirs.names,
    )
    if len(machine.start) > 1 or any(move.chance is not None for _, _, move in machine.edges):
        if is_joint:
            raise FileError("an automaton that reacts to both moves has no chances on its edges")
        return PTA(rows, bias, machine.start, **names)
    table = rows.targets.reshape(-1, *(side.size for side in sides))
    (start,) = machine.start
    if is_joint:
        return JointPSA(table, bias, start, **names)
    if np.count_nonzero(bias) > len(bias):
        return PSA(table, bias, start, **names)
    n_theirs = theirs.size if graph.attributes.get("their_actions") else None
    return DFA(table, bias.argmax(axis=1), start, n_theirs=n_theirs, **names)


def _read_machine(graph: Graph) -> _Machine:
    arrow, start, first_move = _start_arrow(graph)
    kept = [n for n, node in enumerate(graph.nodes) if n != arrow and node.name != DRAW]
    places = dict(zip(kept, range(len(kept)), strict=True))
    nodes = [graph.nodes[n] for n in kept]
    has_outputs = any("|" in node.label or _accepts(node) for node in nodes)
    moves = {
        label: dot_labels.read_moves(label, may_have_outputs=not has_outputs)
        for label in {label for source, _, label in graph.edges if source != arrow}
    }
    edges: list[tuple[int, int, Move]] = []
    chances = {places[start]: 1.0} if start in places else {}
    for source, target, label in graph.edges:
        if source == arrow:
            continue
        if not moves[label] or target not in places:
            ends = " -> ".join(repr(graph.nodes[end].name[:40]) for end in (source, target))
            raise FileError(f"the edge {ends} must lead to a state, and be labelled with our move")
        if source in places:
            edges += [(places[source], places[target], move) for move in moves[label]]
        elif source == start:
            chances[places[target]] = moves[label][0].chance or 0.0
    if not edges:
        raise FileError("the graph has no transitions")
    if any(move.output is not None for _, _, move in edges):
        names = _distinct([unescape(node.label) for node in nodes], nodes)
        return _from_mealy(_Machine(names, [], edges, chances), first_move)
    return _Machine(*_read_states(nodes, [m for ms in moves.values() for m in ms]), edges, chances)


def _start_arrow(graph: Graph) -> tuple[int, int, str]:
    """Return the edge that comes from nowhere."""
    arrows = [edge for edge in graph.edges if graph.nodes[edge[0]].name.startswith("__start")]
    if not arrows:
        degrees = Counter(end for edge in graph.edges for end in edge[:2])
        arrows = [e for e in graph.edges if degrees[e[0]] == 1 and _is_hidden(graph.nodes[e[0]])]
    if len(arrows) != 1:
        raise FileError(
            f"one edge must mark the start, as in {START} -> s0, but there are {len(arrows)}"
        )
    return arrows[0]


def _is_hidden(node: Node) -> bool:
    return node.shape in ("none", "point", "plain", "plaintext") or "invis" in node.style


def _accepts(node: Node) -> bool:
    return node.shape.lower().startswith("double") or node.peripheries == "2"


def _read_states(nodes: list[Node], moves: list[Move]) -> tuple[list[str], list[str]]:
    """Return each state's name and output, by the first convention that the nodes follow."""
    labels = [node.label for node in nodes]
    if any("|" in label for label in labels):
        return _split_labels(nodes, "|")
    names = _distinct(list(map(unescape, labels)), nodes)
    accepted = [str(int(_accepts(node))) for node in nodes]
    if "1" in accepted:
        return names, accepted
    if any(move.chance is not None for move in moves):  # an MDP's labels are its outputs
        return _distinct([unescape(node.tooltip) or node.name for node in nodes], nodes), labels
    for separator in "\n/:":
        if all(separator in label for label in labels):
            return _split_labels(nodes, separator)
    if all(re.fullmatch(r"[sq]\d+", name) for name in map(unescape, labels)):
        return names, accepted  # a DFA that accepts nothing
    words = {unescape(move.input).casefold() for move in moves}
    if {unescape(label).casefold() for label in labels} <= words:
        return [node.name for node in nodes], labels
    raise FileError(
        "nothing says what the adversary plays: label each state name|action, "
        "or give those that play action 1 shape=doublecircle"
    )


def _split_labels(nodes: list[Node], separator: str) -> tuple[list[str], list[str]]:
    parts = [node.label.partition(separator) for node in nodes]
    for node, (_, _, output) in zip(nodes, parts, strict=True):
        if not output.strip():
            raise FileError(f"state {node.name!r:.40} has no action; label it name|action")
    return _distinct([unescape(part[0]) for part in parts], nodes), [part[2] for part in parts]


def _distinct(names: list[str], nodes: list[Node]) -> list[str]:
    return names if len(set(names)) == len(names) else [node.name for node in nodes]


def _from_mealy(mealy: _Machine, first_move: str) -> _Machine:
    """An edge's output is the adversary's next move, so it becomes part of the next state."""
    leaving: list[list[tuple[int, str, Move]]] = [[] for _ in mealy.names]
    for source, target, move in mealy.edges:
        if not move.output:
            where = f"state {mealy.names[source]!r:.40}: the edge {unescape(move.input)!r:.40}"
            raise FileError(f"{where} has no output, though others are input/output")
        leaving[source].append((target, move.output, move))
    start = next(iter(mealy.start), 0)
    if not first_move:
        raise FileError(
            "a Mealy machine answers our last move, so the adversary's first move is missing; "
            f'put it on the start edge, as in {START} -> s0 [label="{mealy.edges[0][2].output}"]'
        )
    pairs = [(start, first_move.removeprefix("/").strip())]
    places = {pairs[0]: 0}
    edges = []
    for source, (state, _) in enumerate(pairs):  # grows as it is read
        for target, output, move in leaving[state]:
            if places.setdefault((target, output), len(pairs)) == len(pairs):
                pairs.append((target, output))
            edges.append((source, places[target, output], move))
    if not edges:
        raise FileError(f"state {mealy.names[start]!r:.40} has no edges")
    names = [f"{mealy.names[state]}/{unescape(output)}" for state, output in pairs]
    return _Machine(names, [output for _, output in pairs], edges, {0: 1.0})


def _rows(
    machine: _Machine, inputs: dict[str, list[str]], sides: tuple[Actions, ...]
) -> SparseRows:
    """Sort the edges by state and input, and check that each pair has exactly one way on."""
    shape = len(machine.names), *(side.size for side in sides)
    width = int(np.prod(shape[1:]))
    columns = {
        text: np.ravel_multi_index(
            [side.numbers[word] for side, word in zip(sides, words, strict=True)], shape[1:]
        ).item()
        for text, words in inputs.items()
    }
    rows = np.array([source * width + columns[move.input] for source, _, move in machine.edges])
    targets = np.array([target for _, target, _ in machine.edges])
    chances = np.array([move.chance for _, _, move in machine.edges], dtype=float)  # None is NaN
    order = np.lexsort((targets, rows))
    rows, targets, chances = rows[order], targets[order], chances[order]

    def fault(row: int, what: str) -> FileError:
        state, *moves = map(int, np.unravel_index(row, shape))
        words = (
            str(side.names[m] if side.names else m) for side, m in zip(sides, moves, strict=True)
        )
        return FileError(
            f"state {machine.names[state]!r:.40}, move {'+'.join(words)!r:.40}: {what}"
        )

    present, firsts = np.unique(rows, return_index=True)
    is_bare = np.isnan(chances)
    doubled = (np.diff(rows) == 0) & ((np.diff(targets) == 0) | is_bare[1:] | is_bare[:-1])
    if doubled.any():
        raise fault(rows[doubled.argmax()], "there is a duplicate edge for it")
    if len(present) < shape[0] * width:
        raise fault(_first_gap(present), "its edge is missing")
    chances[is_bare] = 1
    sums = np.add.reduceat(chances, firsts)
    if (off := np.abs(sums - 1) > PROBABILITY_TOLERANCE).any():
        raise fault(int(off.argmax()), f"the probabilities sum to {sums[off][0]:.10g}, not 1")
    return SparseRows(np.append(firsts, len(rows)), targets, chances)


def _first_gap(ascending: IntArray) -> int:
    return int(np.count_nonzero(ascending == np.arange(len(ascending))))


def _bias(machine: _Machine, coins: dict[str, dict[str, float]], theirs: Actions) -> FloatArray:
    if len(machine.outputs) * theirs.size > _MAX_BIAS_ENTRIES:
        raise LimitError(f"states times outputs may be at most {_MAX_BIAS_ENTRIES:,}")
    distinct = np.zeros((len(coins), theirs.size))
    for row, coin in zip(distinct, coins.values(), strict=True):
        for word, chance in coin.items():
            row[theirs.numbers[word]] += chance
    places = {output: place for place, output in enumerate(coins)}
    return distinct[[places[output] for output in machine.outputs]]
