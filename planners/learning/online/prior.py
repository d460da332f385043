"""The prior over small machines: they are simple, tend to repay us in kind, and may hold a trap.

A machine leaves a state by an *edge*, which holds the next state and the coin for the adversary's
next action. A state's *kind* is what it looks at: nothing, our move, or both moves. It has a
*slot* for each thing that any kind could see, and its edges are numbered ``state * n_slots +
slot``. One more edge, the last, opens the match. The last state is a trap that always punishes.

A machine also has a *temper*: either a ledger, which nearly all of its edges follow, or the odds
by which its coins are drawn freely.
"""

from typing import NamedTuple

import numpy as np

from automata.game import Game
from automata.types import FloatArray, IntArray
from planners.learning.online.ledgers import all_ledgers
from planners.learning.online.motives import harm_of_ours, kindness_of_theirs

UNDRAWN, BLIND, SEES_OUR_MOVE = -1, 0, 1
CONTENT, PUNISHING, TRAPPED = -3, -2, -1
"""The rows of `Prior.coins` that follow those of the slots."""

_KINDS = (0.12, 0.48, 0.4)
_MOST_STATES, _MOST_EDGES, _MOST_PAIRS = 24, 400, 16

_STAY = 0.5
"""The chance that an edge keeps the state, when we have two actions."""
_POPULARITY = 1.3
"""An edge that moves picks the state of rank r in proportion to this power of 1 / r."""
_TRAP, _TRAP_AFTER_HARM = 0.005, 0.04
"""The chance that a free edge leads to the trap, and what our most harmful action adds."""

_LEDGERS = 0.5
"""The share of machines that keep a ledger, in a game where we can do harm."""
_STRAY_EDGE, _STRAY_COIN = 0.04, 0.01
"""The chances that a ledger's edge, or its coin, is drawn freely after all."""


class _Temper(NamedTuple):
    share: float
    slips: float
    """The chance that a sure coin plays some other action."""
    mixing: float
    """The share of coins that are not sure, but uniform over all mixed actions."""
    reciprocity: float
    """The log-odds that a sure coin repays our last move in kind."""
    sole_kind: int = UNDRAWN


_FREE_TEMPERS = (
    _Temper(share=0.55, slips=0, mixing=0.03, reciprocity=1.5),
    _Temper(share=0.17, slips=0, mixing=0.6, reciprocity=1.5),
    _Temper(share=0.05, slips=0.05, mixing=0.1, reciprocity=1.5),
    _Temper(share=0.07, slips=0, mixing=0.03, reciprocity=0),
    _Temper(share=0.08, slips=0, mixing=0.9, reciprocity=0),
    _Temper(share=0.08, slips=0, mixing=0.03, reciprocity=0, sole_kind=BLIND),
)
_LEDGER_TEMPER = _Temper(share=0, slips=0, mixing=0, reciprocity=0, sole_kind=SEES_OUR_MOVE)
_NEVER = 1e-12
"""Stands for a chance of 0, so that every logarithm is finite."""


class Prior(NamedTuple):
    """The tables from which machines are drawn. The first three hold cumulative chances."""

    tempers: FloatArray
    kinds: FloatArray
    targets: FloatArray
    """``[edge][state]``."""
    sole_kinds: IntArray
    """``[temper]``: the kind of all its states, or UNDRAWN if each draws its own."""
    slots: IntArray
    """``[kind][ours * m + theirs]``."""
    n_slots: int
    coins: FloatArray
    """``[temper][slot][sort]``: the log-chance of each sure coin, and last of a mixed one."""
    slips: FloatArray
    """``[temper]``: the log-chances that a sure coin plays its action, and a given other one."""
    patience: IntArray
    """``[temper]``: a ledger's patience, and 0 for a free temper."""
    ledgers: IntArray
    """``[temper][state][ours]``: where a ledger goes."""
    stray: float


def prior_for(game: Game) -> Prior:
    """Return the prior that suits the game's payoffs."""
    k, m = game.payoffs.shape
    harm, kindness = harm_of_ours(game), kindness_of_theirs(game)
    ours, theirs = np.indices((k, m)).reshape(2, -1)
    slots = np.stack([0 * ours, 1 + ours, 1 + k + ours * m + theirs][: 2 + (k * m <= _MOST_PAIRS)])
    n_slots = int(slots.max()) + 1
    n_states = min(_MOST_EDGES // n_slots, _MOST_STATES)
    harm_seen = np.concatenate([[0], harm, harm[ours]])[:n_slots]
    traps = _TRAP + _TRAP_AFTER_HARM * harm_seen.clip(0)

    ledgers = all_ledgers(harm > 0, n_states)
    n_free = len(_FREE_TEMPERS)
    tempers = _FREE_TEMPERS + (_LEDGER_TEMPER,) * len(ledgers.chances)
    shares, slips, mixing, reciprocity, sole_kinds = np.array(tempers).T
    shares[n_free:] = ledgers.chances * _LEDGERS / (1 - _LEDGERS) * (harm > 0).any()
    slips = slips.clip(_NEVER)
    return Prior(
        tempers=np.cumsum(shares),
        kinds=np.cumsum(_KINDS[: len(slots)]),
        targets=np.cumsum(_targets(traps, n_states, k), axis=1),
        sole_kinds=sole_kinds.astype(np.int64),
        slots=slots,
        n_slots=n_slots,
        coins=np.log(_coins(harm_seen, kindness, mixing, reciprocity).clip(_NEVER)),
        slips=np.log(np.stack([1 - slips, slips / max(m - 1, 1)], axis=1)),
        patience=np.pad(ledgers.patience, (n_free, 0)),
        ledgers=np.pad(ledgers.transitions, [(n_free, 0), (0, 0), (0, 0)]),
        stray=_STRAY_EDGE,
    )


def _targets(traps: FloatArray, n_states: int, n_ours: int) -> FloatArray:
    """With more actions each edge moves less often, so that machines stay as small."""
    popularity = np.arange(1, n_states) ** -_POPULARITY
    moving = (1 - _STAY) * 2 / max(n_ours, 2)
    untrapped = (1 - moving) * np.eye(n_states - 1) + moving * popularity / popularity.sum()
    chances = np.zeros((n_states, len(traps), n_states))
    chances[:-1, :, :-1] = untrapped[:, None] * (1 - traps)[:, None]
    chances[:-1, :, -1] = traps
    chances[-1, :, -1] = 1
    opening = np.arange(n_states) == 0
    return np.vstack([chances.reshape(-1, n_states), opening])


def _coins(
    harm_seen: FloatArray, kindness: FloatArray, mixing: FloatArray, reciprocity: FloatArray
) -> FloatArray:
    n_slots, m = len(harm_seen), len(kindness)
    leaning = np.exp(-reciprocity[:, None, None] * np.outer(harm_seen, kindness) / 2)
    coins = np.zeros((len(mixing), n_slots + 3, m + 1))
    coins[:, :n_slots, :m] = leaning / leaning.sum(axis=2, keepdims=True)
    coins[:, :n_slots] *= 1 - mixing[:, None, None]
    coins[:, :n_slots, m] = mixing[:, None]
    for row, level, stray in (
        (CONTENT, kindness.max(), _STRAY_COIN),
        (PUNISHING, kindness.min(), _STRAY_COIN),
        (TRAPPED, kindness.min(), 0),
    ):
        coins[:, row, :m] = (1 - stray) * (kindness == level) / (kindness == level).sum()
        coins[:, row] += stray / (m + 1)
    return coins
