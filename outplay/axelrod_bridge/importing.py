"""Turn a strategy of the Axelrod library into an adversary: a model, or the live code."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from automata.arguments import probability, whole_number
from automata.automaton import Automaton
from automata.errors import ArgumentError, ModelError
from automata.game import Game, as_game
from automata.psa import JointPSA
from automata.types import Seed
from outplay.axelrod_bridge.library import (
    axelrod_library,
    from_axelrod_game,
    is_axelrod_player,
    seen_by_adversary,
)
from outplay.axelrod_bridge.live import LivePlayer, Setting

_OBSTACLES = {
    "stochastic": "it is random, and not defined by a table",
    "inspects_source": "it inspects its opponent's code",
    "manipulates_source": "it changes its opponent's code",
    "manipulates_state": "it keeps state outside the match",
    "long_run_time": "it is too slow to infer",
}


def from_axelrod(
    player: Any, noise: float = 0, *, game: Game | None = None, rounds: float | None = None
) -> Automaton:
    """Return a model of an ``axelrod.Player`` at the start of a match; action 0 cooperates.

    A strategy that is a table is converted exactly. Any other deterministic one is inferred by
    playing it, checked by replay, and has ``inferred`` set. Raises ModelError, with the reason,
    if there is no model. The player is not changed.

    The model holds under ``noise``, but does not include it: give the same ``noise`` to
    `best_response` or `play`. Some strategies read the ``game``, which defaults to the one that
    the player was last told. Those that read the length need ``rounds``, or ``math.inf`` for a
    match whose length they are not told.
    """
    axelrod_library()
    strategy = _instance(player)
    if game is None:
        game = seen_by_adversary(from_axelrod_game(strategy.match_attributes["game"]))
    if rounds not in (None, math.inf):
        rounds = whole_number(rounds, "rounds", 1)
    setting = Setting(as_game(game), rounds or math.inf, probability(noise, "noise"))
    return _model(strategy, setting, length_is_given=rounds is not None)


@dataclass(frozen=True, eq=False)
class AxelrodAdversary:
    """A strategy in a setting. It plays by its own code, and is planned against by its model."""

    strategy: Any
    setting: Setting

    def player(self, seed: Seed = None) -> LivePlayer:
        """Return a fresh copy of the strategy."""
        return LivePlayer(_instance(self.strategy), self.setting, seed)

    def to_automaton(self) -> Automaton:
        """Return the model, or raise ModelError; see `from_axelrod`."""
        return self._automaton

    @cached_property
    def _automaton(self) -> Automaton:
        return _model(_instance(self.strategy), self.setting, length_is_given=True)

    def __repr__(self) -> str:
        return f"AxelrodAdversary({self.strategy!r:.60})"


def _instance(player: Any) -> Any:
    if not is_axelrod_player(player):
        raise ArgumentError(f"expected an axelrod.Player, not {player!r:.60}")
    return player() if isinstance(player, type) else player


def _model(strategy: Any, setting: Setting, length_is_given: bool) -> Automaton:
    from outplay.axelrod_bridge.inference import infer
    from outplay.axelrod_bridge.tables import read_table

    fresh = LivePlayer(strategy, setting, seed=0).strategy
    if table := read_table(fresh):
        return _plainest(table)
    try:
        for classifier, obstacle in _OBSTACLES.items():
            if axelrod_library().Classifiers[classifier](fresh):
                raise ModelError(obstacle)
        model = infer(fresh, setting, length_is_given)
    except ModelError as error:
        where = " under noise" if setting.noise else ""
        raise ModelError(
            f"no small model of {strategy.name}{where}: {error}. You can still play against it"
        ) from None
    return _plainest(model).as_inferred(noiseless=not setting.noise)


def _plainest(model: Automaton) -> Automaton:
    """Merge equal states, and drop the strategy's own move if it never matters, even flipped."""
    from automata.convert import simplest
    from automata.minimise import minimise

    smallest = minimise(model)
    if smallest.n_states < model.n_states:  # a merged state has no one name
        smallest = smallest.replace(state_names=None)
    if isinstance(smallest, JointPSA) and np.ptp(smallest.transitions, axis=2).any():
        return smallest
    return simplest(smallest)
