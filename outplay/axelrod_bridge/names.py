"""Find the strategy that ``axelrod:NAME`` stands for."""

import ast
import difflib
import math
import re
from typing import Any

from automata.errors import ArgumentError
from automata.game import Game
from outplay.axelrod_bridge.importing import AxelrodAdversary
from outplay.axelrod_bridge.library import action_orders, axelrod_library
from outplay.axelrod_bridge.live import Setting

_LONGEST_ARGUMENTS = 10_000


def find_axelrod(
    text: str, game: Game, noise: float = 0.0, rounds: int | None = None
) -> AxelrodAdversary:
    """Return the strategy with a class name or title, perhaps with arguments: ``Random(0.3)``.

    It is told the game, the noise and the length; with no ``rounds`` the match is endless.
    """
    action_orders(game)  # refuse a game that cannot fit before the slow import
    name, bracket, arguments = text.strip().partition("(")
    kinds = _strategy_classes()
    if _plain(name) not in kinds:
        close = difflib.get_close_matches(_plain(name), kinds, n=1)
        hint = f"; did you mean axelrod:{kinds[close[0]].__name__}?" if close else ""
        raise ArgumentError(f"Axelrod has no strategy named {name!r:.60}{hint}")
    strategy = _build(kinds[_plain(name)], bracket + arguments or "()")
    return AxelrodAdversary(strategy, Setting(game, rounds or math.inf, noise))


def _strategy_classes() -> dict[str, Any]:
    axelrod = axelrod_library()
    kinds = [*axelrod.all_strategies, axelrod.Cycler, axelrod.MemoryOnePlayer]
    kinds += [axelrod.MemoryTwoPlayer, axelrod.ReactivePlayer]
    return {_plain(getattr(kind, key)): kind for key in ("name", "__name__") for kind in kinds}


def _plain(name: str) -> str:
    return re.sub(r"[\s_'-]", "", name).lower()


def _build(kind: Any, arguments: str) -> Any:
    """Call a class with arguments that are plain literals; nothing is evaluated."""
    try:
        call: Any = ast.parse("call" + arguments[:_LONGEST_ARGUMENTS], mode="eval").body
        if not isinstance(call.func, ast.Name):
            raise SyntaxError
        positional = [ast.literal_eval(argument) for argument in call.args]
        named = {keyword.arg: ast.literal_eval(keyword.value) for keyword in call.keywords}
    except (SyntaxError, ValueError, TypeError, AttributeError, RecursionError, MemoryError):
        raise ArgumentError(
            f"the arguments {arguments!r:.60} must be plain numbers, lists or quoted text"
        ) from None
    try:
        return kind(*positional, **named)
    except Exception as error:  # the library checks few arguments, so anything may come out
        raise ArgumentError(f"{kind.__name__} does not take {arguments:.60}: {error}") from None
