"""Build the automaton that a DOT graph draws: a DFA, or a Moore, Mealy or Markov machine."""

import re
from itertools import chain, compress
from typing import NamedTuple

import numpy as np

from automata.automaton import MAX_ACTIONS, Automaton, Names
from automata.errors import FileError, LimitError
from automata.files import dot_labels
from automata.files.dot_graph import Edges, Graph, Node, numbered
from automata.files.dot_labels import Actions, Move
from automata.files.dot_text import unescape
from automata.psa import DFA, PSA, JointPSA
from automata.pta import PTA, SparseRows
from automata.tables import PROBABILITY_TOLERANCE
from automata.types import Array, FloatArray, IntArray

START = "__start0"
DRAW = "__draw"
"""A node between the start arrow and the states, which draws a PTA's start at random."""
JOINT_INPUTS = "ours+theirs"

_MAX_ENTRIES = 3 * 10**7


class _Machine(NamedTuple):
    """States with their outputs as written, and edges whose kinds are places in ``moves``."""

    names: list[str]
    outputs: list[str]
    edges: Edges
    moves: list[Move]
    start: dict[int, float]


def to_automaton(graph: Graph) -> Automaton:
    """Return the automaton, or raise FileError for what is missing, doubled or contradictory."""
    machine = _read_machine(graph)
    is_joint = graph.attributes.get("inputs") == JOINT_INPUTS
    texts = {move.input for move in machine.moves}
    inputs = {text: list(map(unescape, text.split("+", int(is_joint)))) for text in texts}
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
    if len(machine.start) > 1 or any(move.chance is not None for move in machine.moves):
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
    is_state = np.array([node.name != DRAW for node in graph.nodes])
    is_state[arrow] = False
    nodes, places = list(compress(graph.nodes, is_state)), np.cumsum(is_state) - 1
    edges, moves = _single_moves(graph, arrow, is_state, any("|" in node.label for node in nodes))
    chances = {int(places[start]): 1.0}
    if not is_state[start]:
        draws = zip(*edges.chosen(edges.sources == start)[1:], strict=True)
        chances = {int(places[target]): moves[kind].chance or 0.0 for target, kind in draws}
    edges = edges.chosen(is_state[edges.sources])
    if not len(edges.kinds) or not chances:
        raise FileError("the graph has no transitions from its start")
    edges = Edges(places[edges.sources], places[edges.targets], edges.kinds)
    if any(move.output is not None for move in moves):
        names = _distinct([unescape(node.label) for node in nodes], nodes)
        return _from_mealy(_Machine(names, [], edges, moves, chances), first_move)
    return _Machine(*_read_states(nodes, moves), edges, moves, chances)


def _single_moves(
    graph: Graph, arrow: int, is_state: Array, is_moore: bool
) -> tuple[Edges, list[Move]]:
    """Return an edge for each move in each label, leaving out the start arrow."""
    edges = graph.edges.chosen(graph.edges.sources != arrow)
    used, kinds = np.unique(edges.kinds, return_inverse=True)
    moves = [dot_labels.read_moves(graph.edge_labels[kind], not is_moore) for kind in used.tolist()]
    counts = np.array(list(map(len, moves)), np.int64)
    if (faulty := (counts[kinds] == 0) | ~is_state[edges.targets]).any():
        ends = " -> ".join(f"{graph.nodes[end[faulty][0]].name!r:.40}" for end in edges[:2])
        raise FileError(f"the edge {ends} must lead to a state, and be labelled with our move")
    which, places = _members(counts, kinds)
    return edges.chosen(which)._replace(kinds=places), list(chain.from_iterable(moves))


def _members(sizes: IntArray, groups: IntArray) -> tuple[IntArray, IntArray]:
    """Items lie in groups of some sizes. List those of ``groups``, each with the asker's index."""
    if sizes[groups].sum() > _MAX_ENTRIES:
        raise LimitError(f"an automaton in DOT may have at most {_MAX_ENTRIES:,} transitions")
    layout = SparseRows(np.append(0, np.cumsum(sizes)), sizes, sizes)
    return np.repeat(np.arange(len(groups)), sizes[groups]), layout.entries_of(groups)[1]


def _start_arrow(graph: Graph) -> tuple[int, int, str]:
    """Return the ends and the label of the edge that comes from nowhere."""
    sources, targets, kinds = graph.edges
    is_nowhere = np.array([node.name.startswith("__start") for node in graph.nodes], bool)
    if not is_nowhere.any():
        degrees = np.bincount(np.append(sources, targets), minlength=len(graph.nodes))
        is_nowhere = (degrees == 1) & np.array(list(map(_is_hidden, graph.nodes)), bool)
    arrows = np.flatnonzero(is_nowhere[sources])
    if len(arrows) != 1:
        raise FileError(
            f"one edge must mark the start, as in {START} -> s0, but there are {len(arrows)}"
        )
    return sources[arrows[0]], targets[arrows[0]], graph.edge_labels[kinds[arrows[0]]]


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
    is_mdp = any(move.chance is not None for move in moves)
    are_plain_names = all(re.fullmatch(r"[sq]\d+", n.label) and not n.tooltip for n in nodes)
    if is_mdp and not are_plain_names:  # its labels are its outputs
        return _distinct([unescape(node.tooltip) or node.name for node in nodes], nodes), labels
    if are_plain_names and not is_mdp:  # a DFA that accepts nothing
        return names, accepted
    for separator in "\n/:":
        if all(separator in label for label in labels):
            return _split_labels(nodes, separator)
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
    if silent := [unescape(move.input) for move in mealy.moves if not move.output]:
        raise FileError(f"the edge {silent[0]!r:.40} has no output, though others are input/output")
    if not first_move:
        raise FileError(
            "a Mealy machine answers our last move, so the adversary's first move is missing; "
            f'put it on the start edge, as in {START} -> s0 [label="{mealy.moves[0].output}"]'
        )
    edges = mealy.edges.chosen(np.argsort(mealy.edges.sources))
    words, outputs = numbered([first_move, *(move.output or "" for move in mealy.moves)])
    arrivals = edges.targets * len(words) + outputs[1:][edges.kinds]
    pairs, places = np.unique(
        np.append(min(mealy.start) * len(words), arrivals), return_inverse=True
    )
    states, played = np.divmod(pairs, len(words))
    sources, which = _members(np.bincount(edges.sources, minlength=len(mealy.names)), states)
    return _Machine(
        [f"{mealy.names[q]}/{unescape(words[a])}" for q, a in zip(states, played, strict=True)],
        [words[action] for action in played],
        Edges(sources, places[1:][which], edges.kinds[which]),
        mealy.moves,
        {int(places[0]): 1.0},
    )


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
    sources, targets, kinds = machine.edges
    rows = sources * width + np.array([columns[move.input] for move in machine.moves])[kinds]
    chances = np.array([move.chance for move in machine.moves], float)[kinds]  # None is NaN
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
    if len(machine.outputs) * theirs.size > _MAX_ENTRIES:
        raise LimitError(f"states times outputs may be at most {_MAX_ENTRIES:,}")
    distinct = np.zeros((len(coins), theirs.size))
    for row, coin in zip(distinct, coins.values(), strict=True):
        for word, chance in coin.items():
            row[theirs.numbers[word]] += chance
    places = {output: place for place, output in enumerate(coins)}
    return distinct[[places[output] for output in machine.outputs]]
