"""Automata as DOT graphs, in the dialects of AALpy and the Radboud Automata Wiki."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from automata.automaton import Automaton, as_automaton
from automata.files.disk import PathLike, read_text, write_text
from automata.files.dot_graph import parse
from automata.files.dot_reader import DRAW, JOINT_INPUTS, START, to_automaton
from automata.files.dot_text import escape
from automata.game import Game
from automata.psa import DFA, JointPSA, TableAutomaton
from automata.pta import PTA
from automata.types import Adversary


def read(path: PathLike) -> Automaton:
    """Return the automaton in a DOT file."""
    graph = parse(read_text(path))
    automaton = to_automaton(graph)
    if inferred := graph.attributes.get("inferred"):
        return automaton.as_inferred(noiseless=inferred != "with noise")
    return automaton


def write(thing: Adversary, path: PathLike, game: Game | None = None) -> None:
    """Write a PTA as AALpy's MDP, and any other automaton as its Moore machine."""
    write_text(path, "\n".join(_lines(as_automaton(thing))) + "\n")


def _lines(automaton: Automaton) -> Iterator[str]:
    """Yield one statement a line, which is all that AALpy's reader can follow."""
    ours = _words(automaton.our_actions, automaton.n_ours)
    theirs = _words(automaton.their_actions, automaton.n_theirs)
    states = zip(
        _words(automaton.state_names, automaton.n_states), _outputs(automaton, theirs), strict=True
    )
    yield "digraph adversary {"
    yield 'our_actions="{}";'.format(",".join(ours))
    yield 'their_actions="{}";'.format(",".join(theirs))
    if automaton.inferred:
        yield 'inferred="without noise";' if automaton.noiseless else 'inferred="with noise";'
    if isinstance(automaton, PTA):
        for state, (name, output) in enumerate(states):
            yield f's{state} [label="{output}", tooltip="{name}"];'
        yield from _random_edges(automaton, ours)
    else:
        assert isinstance(automaton, TableAutomaton)
        if isinstance(automaton, JointPSA):
            yield f'inputs="{JOINT_INPUTS}";'
            ours = list(map("+".join, product(ours, theirs)))
        for state, ((name, output), shape) in enumerate(
            zip(states, _shapes(automaton), strict=True)
        ):
            yield f's{state} [label="{name}|{output}", shape={shape}];'
        for state, row in enumerate(automaton.transitions.reshape(-1, len(ours)).tolist()):
            for word, target in zip(ours, row, strict=True):
                yield f's{state} -> s{target} [label="{word}"];'
    start = DRAW if automaton.start is None else f"s{automaton.start}"
    yield f'{START} [label="", shape=none];'
    yield f'{START} -> {start} [label=""];'
    yield "}"


def _words(names: Sequence[str] | None, count: int) -> list[str]:
    return list(map(escape, names) if names else map(str, range(count)))


def _outputs(automaton: Automaton, theirs: list[str]) -> Iterator[str]:
    if isinstance(automaton, DFA):
        yield from map(theirs.__getitem__, automaton.outputs.tolist())
        return
    for row in automaton.bias.tolist():
        coin = [(word, chance) for word, chance in zip(theirs, row, strict=True) if chance]
        yield coin[0][0] if len(coin) == 1 else ", ".join(f"{w}:{chance}" for w, chance in coin)


def _shapes(automaton: TableAutomaton) -> list[str]:
    """With circles as well as outputs, a two-action DFA loads in AALpy as a DFA too."""
    if isinstance(automaton, DFA) and automaton.n_theirs == 2:
        return [("circle", "doublecircle")[output] for output in automaton.outputs.tolist()]
    return ["record, style=rounded"] * automaton.n_states


def _random_edges(pta: PTA, ours: list[str]) -> Iterator[str]:
    columns = pta.rows.row_of_entries(), pta.rows.targets, pta.rows.probabilities
    for row, target, chance in zip(*(column.tolist() for column in columns), strict=True):
        yield f's{row // len(ours)} -> s{target} [label="{ours[row % len(ours)]}:{chance}"];'
    if pta.start is None:
        yield f'{DRAW} [label="start", style=dashed];'
        for word, state in product(ours, np.flatnonzero(pta.start_distribution)):
            yield f'{DRAW} -> s{state} [label="{word}:{pta.start_distribution[state]}"];'
