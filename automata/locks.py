"""Combination locks: the automata that no learner can open quickly (section 5.1)."""

from collections.abc import Iterable, Iterator

import numpy as np

from automata.convert import simplest
from automata.errors import ModelError
from automata.game import CONTRACT, Game, as_game
from automata.psa import PSA
from automata.tables import indexed, read_indices


def combination_lock(secret: Iterable[int] | str, game: Game = CONTRACT) -> PSA:
    """Return an automaton that pays the game's largest payoff only after ``secret`` is played.

    A wrong action resets it. While locked it plays the coin that holds us to the minimax value,
    which makes it a DFA for contract and a PSA for penny-matching. Once open it stays open for as
    long as we take the largest payoff. It has ``len(secret) + 1`` states.

    >>> combination_lock("101")
    DFA(4 states, 2 x 2 actions)
    """
    game = as_game(game)
    digits = list(secret) if isinstance(secret, str | Iterator) else secret
    actions = read_indices(digits, indexed("secret"), game.n_ours, "actions")
    if actions.ndim != 1:
        raise ModelError("secret must be a sequence of actions")
    ours, theirs = np.argwhere(game.payoffs == game.payoffs.max())[-1]
    length = len(actions)
    transitions = np.zeros((length + 1, game.n_ours), np.int32)
    transitions[np.arange(length), actions] = np.arange(1, length + 1)
    transitions[length, ours] = length

    stingy = Game(-game.payoffs.T).minimax_strategy()
    bias = np.tile(stingy, (length + 1, 1))
    bias[length] = np.arange(game.n_theirs) == theirs
    lock = simplest(PSA(transitions, bias))
    assert isinstance(lock, PSA)
    return lock
