"""Reach the Axelrod library, which takes seconds to import, and translate games to and from it."""

import sys
from typing import Any

from automata.errors import ArgumentError, ModelError
from automata.game import Game
from automata.names import align_actions

ACTIONS = ("cooperate", "defect")


def axelrod_library() -> Any:
    """Return the ``axelrod`` module, or say how to install it."""
    try:
        import axelrod
    except ImportError as error:
        raise ArgumentError(
            f"this needs the Axelrod library ({error}); install it with: pip install axelrod"
        ) from None
    return axelrod


def is_axelrod_player(thing: object) -> bool:
    """Say whether ``thing`` is an Axelrod player or its class, without importing the library."""
    kind = thing if isinstance(thing, type) else type(thing)
    return issubclass(kind, getattr(sys.modules.get("axelrod"), "Player", ()))


def action_orders(game: Game) -> tuple[list[int], list[int]]:
    """Return the game's numbers for cooperating and defecting: ours, then the adversary's."""
    if game.payoffs.shape != (2, 2):
        raise ModelError(
            f"Axelrod's players have two actions, but the game is {game.n_ours} x {game.n_theirs}"
        )
    return (
        align_actions(game.our_actions, ACTIONS) or [0, 1],
        align_actions(game.their_actions, ACTIONS) or [0, 1],
    )


def seen_by_adversary(game: Game) -> Game:
    """Return a 2 x 2 game with the seats exchanged. One with only our payoffs is symmetric."""
    ours, theirs = action_orders(game)
    if game.adversary_payoffs is None:
        payoffs = game.payoffs[ours][:, theirs][theirs][:, ours]
    else:
        payoffs = game.adversary_payoffs.T
    return Game(
        payoffs,
        adversary_payoffs=game.payoffs.T,
        our_actions=game.their_actions,
        their_actions=game.our_actions,
    )


def to_axelrod_game(game: Game) -> Any:
    """Return the ``axelrod.Game`` in which each player has our payoffs."""
    ours, theirs = action_orders(game)
    return axelrod_library().Game(*game.payoffs[ours][:, theirs].ravel().tolist())


def from_axelrod_game(game: Any) -> Game:
    """Return an ``axelrod.Game`` as its first player sees it."""
    return Game(game.A, adversary_payoffs=game.B, our_actions=ACTIONS)
