"""Enter our players, plans and automata in the Axelrod library's matches and tournaments."""

import copy
import functools
import inspect
import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from automata.errors import ArgumentError, ModelError
from automata.game import PRISONERS_DILEMMA, Game
from automata.players import AutomatonPlayer, PolicyPlayer
from automata.psa import DFA
from automata.types import Adversary, Player
from outplay.axelrod_bridge.library import action_orders, axelrod_library, from_axelrod_game

_serial_numbers = itertools.count(1)


def to_axelrod(player: Player | Adversary | Callable[..., Player], name: str | None = None) -> Any:
    """Return an ``axelrod.Player`` that clones, resets, pickles and enters tournaments.

    ``player`` is a plan, an adversary model, a player, or a class or function that makes players.
    A player is copied as it stands, random numbers included, and every match starts from that
    copy. A class or function is called for each match, with whichever of ``game``, ``rounds``
    and ``seed`` it takes: ``to_axelrod(ModelLearner)`` suits a tournament of any length and game.

    Axelrod tells players apart by name, so the default name has a serial number.
    """
    entrant = _entrant(player)
    kind = getattr(player, "__name__", type(player).__name__)
    return _new_player(entrant, name or f"outplay {kind} #{next(_serial_numbers)}")


@dataclass(frozen=True, eq=False)
class _Entrant:
    """Where the players come from. ``start`` takes keywords from game, rounds and seed."""

    start: Callable[..., Player]
    is_adversary: bool = False
    is_deterministic: bool = False
    orders: tuple[list[int], list[int]] = ([0, 1], [0, 1])


def _entrant(source: Any) -> _Entrant:
    if isinstance(source, AutomatonPlayer):
        return _Entrant(functools.partial(AutomatonPlayer, source.dynamics), is_adversary=True)
    if callable(source):
        return _Entrant(source)
    if not isinstance(source, Player | Adversary):
        raise ArgumentError(f"expected a player, a plan or an adversary, not {source!r:.60}")
    game = getattr(source, "game", None)
    orders = action_orders(game if isinstance(game, Game) else PRISONERS_DILEMMA)
    if isinstance(source, Player):
        start = functools.partial(_copy_of, _copy_of(source))
        return _Entrant(start, is_deterministic=isinstance(source, PolicyPlayer), orders=orders)
    if hasattr(source, "lower"):  # a plan, whose player is on our side
        is_table = isinstance(source.player(), PolicyPlayer)
        return _Entrant(source.player, is_deterministic=is_table, orders=orders)
    model = source.for_game(PRISONERS_DILEMMA) if hasattr(source, "for_game") else source
    return _Entrant(model.player, is_adversary=True, is_deterministic=isinstance(model, DFA))


def _copy_of(player: Player) -> Player:
    return copy.deepcopy(player)


def _new_player(entrant: _Entrant, name: str) -> Any:
    return _player_class()(entrant, name)


@functools.cache
def _player_class() -> Any:
    """Define the class on first use, since its base is in Axelrod."""
    axelrod = axelrod_library()

    class OutplayPlayer(axelrod.Player):  # type: ignore[name-defined, misc]
        def __init__(self, entrant: _Entrant, name: str) -> None:
            super().__init__()
            self.name = name
            self.classifier = {
                "memory_depth": math.inf,
                "stochastic": not entrant.is_deterministic,
                "makes_use_of": {"game", "length"} & _wishes(entrant),
                "long_run_time": False,
                "inspects_source": False,
                "manipulates_source": False,
                "manipulates_state": False,
            }
            self._entrant = entrant
            self._player: Player | None = None

        @property
        def player(self) -> Player:
            """The outplay player of the current match."""
            if self._player is None:  # made late, as the seed and the game come after reset()
                seed = getattr(self, "_seed", None)
                self._player = _start(self._entrant, self.match_attributes, seed)
            return self._player

        def strategy(self, opponent: Any) -> Any:
            action = self.player.act()
            if action not in (0, 1):
                raise ModelError(f"{self.name} chose {action!r}, but Axelrod has actions 0 and 1")
            return axelrod.Action(self._entrant.orders[0][action])

        def update_history(self, play: Any, coplay: Any) -> None:
            super().update_history(play, coplay)
            own_order, other_order = self._entrant.orders
            moves = own_order[play.value], other_order[coplay.value]
            self.player.observe(*(reversed(moves) if self._entrant.is_adversary else moves))

        def __repr__(self) -> str:
            return self.name

        def __reduce__(self) -> tuple[Any, ...]:
            return _new_player, (self._entrant, self.name), self.__dict__

    return OutplayPlayer


def _wishes(entrant: _Entrant) -> set[str]:
    """Return what the entrant wants to know of a match, in Axelrod's words."""
    wanted = inspect.signature(entrant.start).parameters
    return {"length" if word == "rounds" else word for word in wanted}


def _start(entrant: _Entrant, attributes: dict[str, Any], seed: int | None) -> Player:
    length = attributes["length"]
    offered = {
        "game": from_axelrod_game(attributes["game"]),
        "rounds": int(length) if 0 < length < math.inf else None,
        "seed": None if seed is None else int(seed),
    }
    wanted = inspect.signature(entrant.start).parameters
    return entrant.start(**{word: offered[word] for word in offered if word in wanted})
