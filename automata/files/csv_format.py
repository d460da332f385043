"""Recorded matches as CSV: one round a row, with our move and theirs in two of the columns."""

from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from automata.errors import ArgumentError, FileError, LimitError
from automata.files.csv_layout import MAX_ACTIONS, Layout, find_layout, number_in, rows_of
from automata.files.disk import PathLike, naming, read_text, replacing
from automata.game import GAMES, Game, as_game
from automata.match import Match
from automata.names import find_action, label
from automata.tables import read_only
from automata.types import IntArray

_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "-", "--", "?", "."}
_MOST_SPELLINGS = 1000
_ROWS_AT_ONCE = 1 << 16
_WHOSE = "our", "their"

Spellings = dict[str, int]
"""Each way that a column spells a move, in order of appearance, and the row where it first is."""


@dataclass(frozen=True, eq=False, repr=False)
class Recording:
    """The moves in a file, as numbers, and the names of those numbers if there are any."""

    ours: IntArray
    theirs: IntArray
    game: Game | None
    """The game that was given, or else the built-in one whose actions the file names."""
    our_actions: Sequence[str] | None
    their_actions: Sequence[str] | None
    columns: tuple[str, str]
    """The headings, or else the numbers, of the columns that were taken for ours and theirs."""

    @property
    def rounds(self) -> int:
        """The length of the match."""
        return len(self.ours)

    def blank_game(self) -> Game:
        """Return a game with these actions and no payoffs, for a model to take its names from."""
        ours, theirs = (
            list(names or map(str, range(max(int(moves.max()) + 1, 2))))
            for names, moves in ((self.our_actions, self.ours), (self.their_actions, self.theirs))
        )
        return Game(np.zeros((len(ours), len(theirs))), our_actions=ours, their_actions=theirs)

    def __repr__(self) -> str:
        return f"Recording(rounds={self.rounds})"


def read_match(
    path: PathLike, game: Game | None = None, columns: Sequence[str | int] | None = None
) -> Recording:
    """Return the moves in a CSV file. `load` does the same with no ``game`` and no ``columns``.

    Moves are numbers from 0, or names. Names are matched with the ``game``'s, or else with a
    built-in game's; with no game, other names are numbered alphabetically. ``columns`` are ours
    and theirs, by heading or by number from 1, for a file that leaves them in doubt.
    """
    game = None if game is None else as_game(game)
    if columns is not None and (isinstance(columns, str) or len(columns) != 2):
        raise ArgumentError(f"columns must be two, ours and theirs, not {columns!r:.60}")
    with naming(path):
        text = read_text(path)
        layout = find_layout(text, columns)
        spellings, codes = _read_columns(text, layout)
        names = _names_in(spellings, codes, game)
        moves = []
        for side in range(2):
            count = game.payoffs.shape[side] if game else MAX_ACTIONS
            actions = [_action(*each, side, names[side], count) for each in spellings[side].items()]
            moves.append(read_only(np.array(actions, np.int16)[codes[side]]))
    if game:
        names = game.our_actions or names[0], game.their_actions or names[1]
    game = game or next((each for each in GAMES.values() if each.our_actions == names[0]), None)
    return Recording(moves[0], moves[1], game, *names, layout.headings)


read = read_match


def write(thing: object, path: PathLike, game: Game | None) -> None:
    """Write a match or recording. Moves are numbers, unless a built-in game's names fit."""
    if not isinstance(thing, Match | Recording):
        raise FileError(f"a CSV file holds a match, not {thing!r:.60}; use .json")
    separator = "\t" if Path(path).suffix.lower() == ".tsv" else ","
    with replacing(path) as file:
        for lines in _lines(thing, thing.game or game, separator):
            file.write(lines.encode())


def _lines(match: Match | Recording, game: Game | None, separator: str) -> Iterator[str]:
    # Other names would be numbered differently when read back, and might be taken for formulas.
    built_in = [(each.our_actions, each.their_actions) for each in GAMES.values()]
    names = (
        game.our_actions if game and (game.our_actions, game.their_actions) in built_in else None
    )
    yield separator.join(["round", "ours", "theirs", *["payoff"] * bool(game)]) + "\n"
    for first in range(0, match.rounds, _ROWS_AT_ONCE):
        block = slice(first, first + _ROWS_AT_ONCE)
        pairs = list(zip(match.ours[block].tolist(), match.theirs[block].tolist(), strict=True))
        tails = {}
        for pair in set(pairs):
            payoff = [f"{game.payoffs[pair]:.15g}"] if game else []
            tails[pair] = separator.join(["", *(label(names, move) for move in pair), *payoff])
        yield "".join([f"{number}{tails[pair]}\n" for number, pair in enumerate(pairs, first + 1)])


def _read_columns(text: str, layout: Layout) -> tuple[list[Spellings], list[IntArray]]:
    """Return each side's spellings, and for each round the position of its spelling."""
    left, right = layout.columns
    padding = [""] * max(layout.columns)
    kinds: dict[tuple[str, str], int] = {}
    spellings: list[Spellings] = [{}, {}]
    rounds = array("i")
    for number, cells in rows_of(text, layout.separator):
        if number < layout.first_row:
            continue
        if len(cells) <= len(padding):
            cells += padding
        pair = cells[left], cells[right]
        if pair not in kinds:
            kinds[pair] = len(kinds)
            for side, cell in enumerate(pair):
                _note_spelling(spellings[side], cell.strip(), number, side)
        rounds.append(kinds[pair])
    codes: list[IntArray] = []
    for side in range(2):
        positions = {word: position for position, word in enumerate(spellings[side])}
        codes.append(np.array([positions[pair[side].strip()] for pair in kinds], np.int16)[rounds])
    return spellings, codes


def _note_spelling(spellings: Spellings, word: str, row: int, side: int) -> None:
    if word.casefold() in _MISSING:
        raise FileError(f"row {row}: {_WHOSE[side]} move is missing")
    spellings.setdefault(word, row)
    if len(spellings) > _MOST_SPELLINGS:
        raise FileError(f"row {row}: the column taken for {_WHOSE[side]} moves has too many values")


def _names_in(
    spellings: list[Spellings], codes: list[IntArray], game: Game | None
) -> tuple[Sequence[str] | None, Sequence[str] | None]:
    """Return the names that each side's words are to be looked up in."""
    words = [{word.casefold() for word in side if number_in(word) is None} for side in spellings]
    is_named = [
        np.array([number_in(word) is None for word in side])[column].mean() > 0.5
        for side, column in zip(spellings, codes, strict=True)
    ]
    own = (game.our_actions, game.their_actions) if game else (None, None)
    if not any(is_named):
        return own
    candidates = [own] + [
        (each.our_actions, each.their_actions)
        for each in GAMES.values()
        if not game or each.payoffs.shape == game.payoffs.shape
    ]
    for names in candidates:
        if all(_fits(*side) for side in zip(words, names, strict=True)):
            return names
    for names in candidates:  # with a slip of the pen, which is then named
        if len({find_action(word, names[0] or ()) for word in words[0] | words[1]} - {None}) > 1:
            return names
    if game and not any(own):
        raise FileError("the moves have names, but the game's actions have none to match them with")
    if game:
        return own
    if words[0] & words[1]:
        words = [words[0] | words[1]] * 2
    if max(map(len, words)) > MAX_ACTIONS:
        raise LimitError(f"a side may have at most {MAX_ACTIONS} different moves")
    ours, theirs = (
        tuple(sorted(side)) if named else None for side, named in zip(words, is_named, strict=True)
    )
    return ours, theirs


def _fits(words: set[str], names: Sequence[str] | None) -> bool:
    return all(find_action(word, names or ()) is not None for word in words)


def _action(word: str, row: int, side: int, names: Sequence[str] | None, count: int) -> int:
    action = number_in(word)
    if names and (action is None or word in names):
        action = find_action(word, names)
    count = min(count, len(names)) if names else count
    if action is None or action not in range(count):
        choices = f"{', '.join(names[:count])} or " if names else ""
        raise FileError(
            f"row {row}: {_WHOSE[side]} move is {word!r:.40}, "
            f"but must be {choices}a number from 0 to {count - 1}"
        )
    return int(action)
