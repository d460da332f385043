"""Cassandra's .pomdp format, as pomdp-solve, SARSOP and POMDPs.jl read it."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from automata.errors import FileError, LimitError
from automata.files.disk import PathLike, read_text, replacing
from automata.files.pomdp_parser import MAX_SIZE, Parser
from automata.files.pomdp_rules import MAX_ENTRIES, Rules
from automata.game import Game
from automata.names import label
from automata.pomdp import POMDP, observed_moves, to_pomdp
from automata.pta import SparseRows
from automata.tables import PROBABILITY_TOLERANCE
from automata.types import FloatArray

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]*")
_RESERVED = re.compile(
    "discount|values|states|actions|observations|start|include|exclude|uniform|identity|reset"
    "|reward|cost|T|O|R"
)


def read(path: PathLike) -> POMDP:
    """Return the POMDP in a file."""
    return parse(read_text(path))


def parse(text: str) -> POMDP:
    """Return the POMDP that a text describes. A row may miss 1 by 1e-5, and is then rescaled."""
    parser = Parser(text)
    header = parser.header
    transitions, sights = _distributions(parser, "t"), _distributions(parser, "o")
    observations = np.zeros(
        (header["states"].size, header["actions"].size, header["observations"].size)
    )
    by_row = observations.reshape(-1, observations.shape[2])
    by_row[sights.row_of_entries(), sights.targets] = sights.probabilities
    rewards = _expected_rewards(parser.tables["r"], transitions, observations)
    is_cost = header["values"] == "cost"
    return POMDP(
        transitions,
        observations,
        0.0 - rewards if is_cost else rewards,
        parser.start_distribution(),
        header["discount"],
        is_cost=is_cost,
        state_names=header["states"].names,
        action_names=header["actions"].names,
        observation_names=header["observations"].names,
    )


def _distributions(parser: Parser, name: str) -> SparseRows:
    """Return the table T or O in rows ``[state][action]``, once each is seen to sum to 1."""
    table = parser.tables[name]
    n_actions, n_states, width = table.shape
    (actions, states, columns), chances = table.nonzero()
    rows = states * n_actions + actions
    sums = np.bincount(rows, chances, n_states * n_actions)
    is_wrong = np.abs(sums - 1) > PROBABILITY_TOLERANCE
    if is_wrong.any():
        row = int(is_wrong.argmax())
        state, action = divmod(row, n_actions)
        line = table.at(np.full(width, action), np.full(width, state), np.arange(width))[1].max()
        place = (
            f"{name.upper()} for action {label(parser.header['actions'].names, action):.40} "
            f"and state {label(parser.header['states'].names, state):.40}"
        )
        if not line:
            raise FileError(f"line {parser.line}: the file ends without giving {place}")
        raise FileError(f"line {line}: {place} sums to {sums[row]:.10g}, not 1")
    order = np.argsort(rows, kind="stable")
    offsets = np.searchsorted(rows[order], np.arange(len(sums) + 1))
    return SparseRows(offsets, columns[order], chances[order])


def _expected_rewards(
    table: Rules, transitions: SparseRows, observations: FloatArray
) -> FloatArray:
    n_states, n_actions, n_observations = observations.shape
    ends = transitions.targets, transitions.row_of_entries() % n_actions
    if np.count_nonzero(observations, axis=2)[ends].sum() > MAX_ENTRIES:
        raise LimitError(f"T and O together may allow at most {MAX_ENTRIES:,} outcomes")
    moves = observed_moves(transitions, observations)
    rows, seen = np.divmod(moves.row_of_entries(), n_observations)
    rewards = table.at(rows % n_actions, rows // n_actions, moves.targets, seen)[0]
    # Averaging only the differences keeps a reward that is the same throughout free of rounding.
    usual = rewards[moves.offsets[:-1:n_observations]]
    means = usual + np.bincount(rows, moves.probabilities * (rewards - usual[rows]))
    return np.asarray(means.reshape(n_states, n_actions))


def write(thing: Any, path: PathLike, game: Game | None = None) -> None:
    """Write a POMDP, or an automaton together with a game."""
    if not isinstance(thing, POMDP):
        if game is None:
            raise FileError("a .pomdp file holds payoffs too: give the game")
        thing = to_pomdp(thing, game)
    if thing.observations.size > MAX_SIZE:
        raise LimitError(f"states x actions x observations may be at most {MAX_SIZE:,}")
    with replacing(path) as file:
        file.writelines(f"{line}\n".encode() for line in _lines(thing))


def _lines(pomdp: POMDP) -> Iterator[str]:
    yield f"discount: {_decimal(pomdp.discount)}"
    yield f"values: {'cost' if pomdp.is_cost else 'reward'}"
    yield f"states: {_declaration(pomdp.state_names, pomdp.n_states)}"
    yield f"actions: {_declaration(pomdp.action_names, pomdp.n_actions)}"
    yield f"observations: {_declaration(pomdp.observation_names, pomdp.n_observations)}"
    yield f"start: {' '.join(map(_decimal, pomdp.start.tolist()))}"
    states, actions = np.divmod(pomdp.transitions.row_of_entries(), pomdp.n_actions)
    seen, paid = np.nonzero(pomdp.observations), np.nonzero(pomdp.rewards)
    rewards = pomdp.rewards[paid] * (-1 if pomdp.is_cost else 1)
    for form, *columns in (
        ("T: {} : {} : {} {}", actions, states, *pomdp.transitions[1:]),
        ("O: {} : {} : {} {}", seen[1], seen[0], seen[2], pomdp.observations[seen]),
        ("R: {} : {} : * : * {}", paid[1], paid[0], rewards),
    ):
        yield ""
        places = (column.tolist() for column in columns[:-1])
        yield from map(form.format, *places, map(_decimal, columns[-1].tolist()))


def _declaration(names: Sequence[str] | None, count: int) -> str:
    """Names that other readers would stumble on give way to numbers."""
    plain = {
        name for name in names or () if _NAME.fullmatch(name) and not _RESERVED.fullmatch(name)
    }
    return " ".join(names) if names and len(plain) == count else str(count)


def _decimal(number: float) -> str:
    """The shortest text that reads back as the same float, with no exponent for older readers."""
    text = repr(number)
    return np.format_float_positional(number, trim="0") if "e" in text else text
