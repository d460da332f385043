"""Find the game or adversary that a piece of text names: a built-in, a file, or inline."""

import difflib
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from automata.catalogue import STRATEGIES, strategy
from automata.errors import ArgumentError, FileError, ModelError
from automata.game import GAMES, PRISONERS_DILEMMA, Game
from outplay.files import load

AXELROD_PREFIX = "axelrod:"

_SHORT_GAME_NAMES = {
    "pd": "prisoners-dilemma",
    "penny": "penny-matching",
    "rps": "rock-paper-scissors",
}


def find_game(text: str, folder: Path = Path()) -> Game:
    """Return the game that is named, stored in a file under ``folder``, or written out.

    >>> find_game("3,0; 5,1")
    Game([[3, 0], [5, 1]])
    """
    name = _SHORT_GAME_NAMES.get(_plain(text), _plain(text))
    if name in GAMES:
        return GAMES[name]
    if re.search(r"\.[^\W\d]{2,}$", text):
        game = load(folder / text)
        if not isinstance(game, Game):
            raise FileError(f"{text}: this holds {game!r}, not a game")
        return game
    if re.search(r"\d", text):
        return _inline_game(text)
    raise _unknown("game", text, GAMES)


def find_adversary(
    text: str,
    folder: Path = Path(),
    *,
    game: Game = PRISONERS_DILEMMA,
    noise: float = 0.0,
    rounds: int | None = None,
    other_names: Iterable[str] = (),
) -> Any:
    """Return the strategy that is named, or whatever the file under ``folder`` holds.

    An Axelrod strategy may depend on the game, the noise and the length of the match.
    ``other_names`` are what else the caller would have taken, for the hint in an error.
    """
    if text.lower().startswith(AXELROD_PREFIX):
        from outplay.axelrod_bridge.names import find_axelrod

        return find_axelrod(text[len(AXELROD_PREFIX) :], game, noise, rounds)
    if _plain(text) in STRATEGIES:
        return strategy(_plain(text))
    if Path(text).suffix:
        return load(folder / text)
    raise _unknown("strategy", text, [*other_names, *STRATEGIES])


def _plain(name: str) -> str:
    return re.sub(r"[\s_]+", "-", re.sub("['\u2019]", "", name.strip().lower()))


def _unknown(kind: str, text: str, names: Iterable[str]) -> ArgumentError:
    close = difflib.get_close_matches(_plain(text), names, n=1)
    hint = f"did you mean {close[0]}?" if close else f"give a file or one of: {', '.join(names)}"
    return ArgumentError(f"there is no {kind} named {text!r:.60}; {hint}")


def _inline_game(text: str) -> Game:
    rows = re.split(r"[\])]\s*[,;]?\s*[\[(]|[;\n]", text.strip().lstrip("[( ").rstrip("]),; "))
    try:
        if len(rows) == 1 and not text.strip().startswith("[["):
            raise ModelError("separate the rows with semicolons, as in '3,0;5,1'")
        if any(re.search(r"\d,\d", row) and re.search(r"\d\s+[-+\d]", row) for row in rows):
            raise ModelError("write decimals with a point, and separate payoffs in one way")
        return Game([re.split(r"\s*,\s*|\s+", row.strip().rstrip(",")) for row in rows])
    except ModelError as error:
        raise ModelError(f"game {text!r:.60}: {error}") from None
