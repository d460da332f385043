"""Run an Axelrod strategy's own code, one round at a time."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from automata.arguments import random_generator
from automata.errors import ModelError
from automata.game import Game
from automata.types import Seed
from outplay.axelrod_bridge.library import (
    action_orders,
    axelrod_library,
    seen_by_adversary,
    to_axelrod_game,
)


@dataclass(frozen=True)
class Setting:
    """What a strategy is told before a match. ``length`` is infinite if it is not known."""

    game: Game
    length: float
    noise: float


class LivePlayer:
    """A private copy of a strategy on the adversary's side, set up as ``axelrod.Match`` does."""

    def __init__(self, strategy: Any, setting: Setting, seed: Seed = None) -> None:
        axelrod = axelrod_library()
        moves = (axelrod.Action.C, axelrod.Action.D)
        self._our_moves, self._their_moves = (
            [moves[place] for place in order] for order in action_orders(setting.game)
        )
        self._attributes = {
            "game": to_axelrod_game(seen_by_adversary(setting.game)),
            "length": setting.length,
            "noise": setting.noise,
        }
        self._us = axelrod.Player()
        self.strategy = strategy.clone()
        try:
            with np.errstate(all="ignore"):
                self.strategy.set_match_attributes(**self._attributes)
        except (ValueError, ArithmeticError) as error:
            game = self._attributes["game"]
            raise ModelError(f"{strategy.name} is not defined for this {game}") from error
        self.strategy.set_seed(int(random_generator(seed).integers(2**32)))

    def restart(self) -> None:
        """Go back to round 1. The strategy's random numbers go on from where they were."""
        self._us.history.reset()
        self.strategy.reset()
        self.strategy.set_match_attributes(**self._attributes)

    def act(self) -> int:
        return self._their_moves.index(self.strategy.strategy(self._us))

    def observe(self, ours: int, theirs: int) -> None:
        our_move, their_move = self._our_moves[ours], self._their_moves[theirs]
        self.strategy.update_history(their_move, our_move)
        self._us.update_history(our_move, their_move)
