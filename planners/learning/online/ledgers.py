"""Machines that keep a ledger: each harmful move of ours adds to a debt, and other moves repay it.

The state is the debt, and the adversary punishes us while that is at or above its patience. A
long grudge would be all but impossible under a prior that draws each transition apart.
"""

import itertools
from typing import NamedTuple

import numpy as np

from automata.types import Array, FloatArray, IntArray

_FOR_EVER = _NEVER = _ALL = 1000
_IGNORED, _RESTARTS, _ADDS = range(3)

# Each setting of a ledger, with its prior chance.
_PATIENCE = {1: 0.58, 2: 0.16, 3: 0.06, 5: 0.05, 10: 0.05, _NEVER: 0.1}
"""The debt at which it starts to punish."""
_SENTENCE = {1: 0.29, 2: 0.12, 3: 0.08, 5: 0.08, 8: 0.08, 13: 0.07, _FOR_EVER: 0.28}
"""The rounds for which it then punishes."""
_FORGETTING = {0: 0.4, 1: 0.3, _ALL: 0.3}
"""What a harmless move takes off the debt outside a sentence."""
_RELAPSE = {_IGNORED: 0.3, _RESTARTS: 0.35, _ADDS: 0.35}
"""What a harmful move does to a sentence that is under way."""
_AT_ODDS = 0.25
"""A ledger that forgets small debts is this much less likely to punish for ever."""


class Ledgers(NamedTuple):
    """A row for each ledger."""

    chances: FloatArray
    patience: IntArray
    transitions: IntArray
    """``[ledger][debt][ours]``."""


def all_ledgers(is_harmful: Array, n_states: int) -> Ledgers:
    """Return every ledger, with debts capped to fit ``n_states``. The last state is the trap."""
    tables = _PATIENCE, _SENTENCE, _FORGETTING, _RELAPSE
    settings = np.array(list(itertools.product(*tables)))
    chances = np.prod(list(itertools.product(*(table.values() for table in tables))), axis=1)
    patience, sentence, forgetting, relapse = settings.T[:, :, None]
    is_at_odds = (patience > 1) & (forgetting > 0) & (sentence == _FOR_EVER)
    chances[is_at_odds[:, 0]] *= _AT_ODDS
    trap, debt = n_states - 1, np.arange(n_states)
    patience = np.where(patience == _NEVER, _NEVER, np.minimum(patience, trap - 1))

    is_punishing, sentenced = debt >= patience, patience + sentence - 1
    after_harm = np.where(
        is_punishing,
        np.choose(relapse, [debt - 1, sentenced, debt + sentence]),
        np.where(debt + 1 == patience, sentenced, debt + 1),
    )
    after_harm = np.where(after_harm >= _FOR_EVER, trap, np.minimum(after_harm, trap - 1))
    otherwise = np.maximum(debt - np.where(is_punishing, 1, forgetting), 0)
    transitions = np.where(is_harmful, after_harm[:, :, None], otherwise[:, :, None])
    transitions[:, trap] = trap
    return Ledgers(chances / chances.sum(), patience[:, 0], transitions)
