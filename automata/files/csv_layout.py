"""Find the moves in a spreadsheet: its separator, its first round, and its two columns."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from automata.errors import FileError
from automata.game import GAMES
from automata.names import find_action

MAX_ACTIONS = 64
MAX_COLUMNS = 1000

_SAMPLED_ROWS = 1000
_MOST_TITLE_ROWS = 50
_SEPARATORS = ",;\t|"
_SIDE_WORDS = (
    {"ours", "our", "us", "we", "me", "my", "mine", "self", "own", "learner"},
    {"theirs", "their", "them", "they", "opponent", "opp", "adversary", "other", "partner"},
)
_MOVE_WORDS = {"move", "action", "choice", "decision", "play", "played"}
_OTHER_WORDS = {
    *("round", "turn", "period", "trial", "time", "id", "name", "session", "note", "comment"),
    *("payoff", "score", "point", "reward", "profit", "total", "earning"),
}

Row = tuple[int, list[str]]
"""A row's number, counted from 1 as a spreadsheet shows it, and its cells."""


@dataclass(frozen=True)
class Layout:
    """Where a file's moves are. ``columns`` are ours and theirs, counted from 0."""

    separator: str
    first_row: int
    columns: tuple[int, int]
    headings: tuple[str, str]


def rows_of(text: str, separator: str) -> Iterator[Row]:
    """Yield the rows that are not blank and no ``#`` comment."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        for number, cells in enumerate(reader, start=1):
            if any(map(str.strip, cells)) and not cells[0].startswith("# "):
                yield number, cells
    except csv.Error as error:
        raise FileError(f"line {reader.line_num}: {error}") from None


def number_in(word: str) -> float | None:
    """Return the number that a cell holds, with a decimal point or comma, or None for a name."""
    is_number = re.fullmatch(r"[-+]?[0-9]+([.,][0-9]*)?([eE][-+]?[0-9]+)?", word)
    return float(word.replace(",", ".")) if is_number else None


def find_layout(text: str, wanted: Sequence[str | int] | None) -> Layout:
    """Return the layout. ``wanted`` gives the two columns by heading, or by number from 1."""
    opening = text[: 1 << 20]
    separator = max(_SEPARATORS, key=lambda each: _regularity(opening, each))
    if not _regularity(opening, separator):
        separator = " "
    rows = [
        (number, [cell.strip() for cell in cells]) for number, cells in _sample(text, separator)
    ]
    width = max((len(cells) for _, cells in rows), default=0)
    if width > MAX_COLUMNS:
        raise FileError(f"a row has {width:,} columns, above the limit of {MAX_COLUMNS:,}")
    table = [cells + [""] * (width - len(cells)) for _, cells in rows]
    first = _first_round(table, wanted or ())
    if first == len(table) or width < 2:
        raise FileError("expected one round a row, with our move and theirs in two columns")
    headings = table[first - 1] if first and sum(map(bool, table[first - 1])) > 1 else [""] * width
    if wanted:
        ours, theirs = (_wanted_column(name, headings) for name in wanted)
    else:
        ours, theirs = _move_columns(headings, list(zip(*table[first:], strict=True)))
    if ours == theirs:
        raise FileError("our moves and theirs must be in different columns")
    recurring = [
        at for at in (ours, theirs) if any(row[at] == headings[at] for row in table[first:])
    ]
    if len(recurring) == 1 and headings[recurring[0]]:
        first -= 1  # no headings after all, but a round with a slip in it
    labels = headings[ours] or str(ours + 1), headings[theirs] or str(theirs + 1)
    return Layout(separator, rows[first][0], (ours, theirs), labels)


def _sample(text: str, separator: str) -> list[Row]:
    return list(itertools.islice(rows_of(text, separator), _SAMPLED_ROWS))


def _regularity(text: str, separator: str) -> tuple[int, bool] | tuple[()]:
    """Count the rows of the commonest width. A comma loses ties, for it may be a decimal one."""
    widths = Counter(len(row) for _, row in _sample(text, separator)) if separator in text else {}
    usual = max((count for width, count in widths.items() if width > 1), default=0)
    return (usual, separator != ",") if usual > widths.get(1, 0) / _MOST_TITLE_ROWS else ()


def _words(heading: str) -> set[str]:
    words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).casefold())
    return {*words, *(word.removesuffix("s") for word in words)}


def _is_named_action(word: str) -> bool:
    names = (game.our_actions or () for game in GAMES.values())
    return word.isalpha() and any(find_action(word, each) is not None for each in names)


def _first_round(table: list[list[str]], wanted: Sequence[str | int]) -> int:
    """Return the place of the first row below the titles and headings.

    Two familiar headings settle it. Otherwise it is the first row that has two cells like moves,
    or that has no text of its own. Nothing below such a row is ever taken for a heading.
    """
    folded = [[cell.casefold() for cell in cells] for cells in table]
    counts = [Counter(column) for column in zip(*folded, strict=True)]
    asked = (str(name).strip().casefold() for name in wanted)
    known = {name for name in asked if number_in(name) is None}.union(*_SIDE_WORDS, _MOVE_WORDS)
    for place, cells in enumerate(folded[:_MOST_TITLE_ROWS]):
        if sum(bool(known & {cell, *_words(cell)}) for cell in set(cells) - {""}) >= 2:
            return place + 1
        odd = [
            cell
            for cell, seen in zip(cells, counts, strict=True)
            if cell and seen[cell] == 1 and not _is_named_action(cell)
        ]
        filled, has_text = sum(map(bool, cells)), None in map(number_in, odd)
        if filled - len(odd) >= 2 or not (has_text or filled == len(odd) == 1):
            return place
    return len(table)


def _wanted_column(name: str | int, headings: list[str]) -> int:
    word = str(name).strip()
    places = [place for place, each in enumerate(headings) if each.casefold() == word.casefold()]
    if word and len(places) == 1:
        return places[0]
    if not places and (number := number_in(word)) and number in range(1, len(headings) + 1):
        return int(number) - 1
    raise FileError(
        f"{name!r:.40} must name one column of {_listed(range(len(headings)), headings)}"
    )


def _move_columns(headings: list[str], columns: list[tuple[str, ...]]) -> tuple[int, int]:
    """Take the columns whose headings name the sides, or else the only two that hold moves."""
    words = [_words(heading) for heading in headings]
    filled = [place for place, cells in enumerate(columns) if any(cells) or headings[place]]
    places = [
        place for place in filled if words[place] & _MOVE_WORDS or not words[place] & _OTHER_WORDS
    ]
    sides = [[place for place in places if words[place] & side] for side in _SIDE_WORDS]
    if all(sides) and sides[0] != sides[1]:
        places = sorted({*sides[0], *sides[1]})
    for narrows in (
        lambda place: _could_be_moves(columns[place]),
        lambda place: bool(words[place] & _MOVE_WORDS),
        lambda place: sum(map(_is_named_action, columns[place])) > len(columns[place]) / 2,
    ):
        if len(places) > 2 and len(fewer := list(filter(narrows, places))) >= 2:
            places = fewer
    if len(places) != 2:
        raise FileError(
            f"cannot tell which two of the columns {_listed(filled, headings)} hold the moves; "
            "head them 'ours' and 'theirs', or say which with --columns"
        )
    left, right = places
    is_swapped = (left in sides[1] and right not in sides[1]) or (
        right in sides[0] and left not in sides[0]
    )
    return (right, left) if is_swapped else (left, right)


def _could_be_moves(cells: tuple[str, ...]) -> bool:
    """Moves are few and recur, unlike round numbers, times and remarks."""
    values = Counter(cell.casefold() for cell in cells)
    is_mostly_filled = values.pop("", 0) <= len(cells) / 2
    return is_mostly_filled and len(values) <= min(MAX_ACTIONS, max(len(cells) - 1, 1))


def _listed(places: Sequence[int], headings: list[str]) -> str:
    names = [f"{headings[place]!r:.30}" if headings[place] else str(place + 1) for place in places]
    return ", ".join(names[:12]) + ", ..." * (len(names) > 12)
