"""A record of a match, and a transition table scored against it.

The score is the log of the Bayesian evidence, with the coins and the unused transitions
integrated out. It is a code length, so tables of any size and kind can be compared.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from automata.jit import kernel, sized, unsigned
from automata.types import Array, FloatArray, IntArray

_SURE_SHARES = np.array([[0.02], [0.5], [0.95], [1 - 1e-12]])
"""Equally likely shares of states that always play one action, from a PSA's to a DFA's."""
_SIZE_EXPONENT = 4
"""The prior of n states falls as this power of n, so that noise does not earn a second state."""
_JOINT_COST = 1.0
_RULED_OUT = 6.0
"""The log-odds against a start at which it is no longer reckoned with."""
_LONGEST_OPENING = 500


@dataclass(frozen=True, eq=False)
class Record:
    """Both sides' moves, as int32 arrays, and the number of actions that each side has."""

    ours: IntArray
    theirs: IntArray
    n_ours: int
    n_theirs: int

    def __len__(self) -> int:
        return len(self.ours)

    def part(self, rounds: slice | IntArray) -> "Record":
        """Return some of the rounds."""
        return Record(self.ours[rounds], self.theirs[rounds], self.n_ours, self.n_theirs)

    @cached_property
    def pairs(self) -> IntArray:
        """``ours * n_theirs + theirs`` for each round."""
        return self.ours * np.int32(self.n_theirs) + self.theirs

    def symbols(self, joint: bool) -> IntArray:
        """Return what moves the state after each round: our move, or the pair."""
        return self.pairs if joint else self.ours

    def n_symbols(self, joint: bool) -> int:
        """Return how many different `symbols` there can be."""
        return self.n_ours * self.n_theirs if joint else self.n_ours


@kernel
def _follow(table: Array, state: int, symbols: Array, path: Array) -> None:
    for t in range(len(symbols)):
        path[t] = state
        state = table[unsigned(state), unsigned(symbols[t])]
    path[len(symbols)] = state


class Hypothesis:
    """``table[state][symbol]`` and a start, with what follows from them for one record."""

    def __init__(self, record: Record, table: IntArray, start: int, joint: bool) -> None:
        self.record, self.start, self.joint = record, int(start), joint
        self.table = np.array(table, np.int32, order="C")
        self.n_states = len(table)
        self.path = np.empty(len(record) + 1, np.int32)
        """The state in each round, and after the last."""
        sized(_follow, len(record))(self.table, self.start, record.symbols(joint), self.path)
        shape = self.n_states, record.n_ours, record.n_theirs
        cells = self.path[:-1] * (record.n_ours * record.n_theirs) + record.pairs
        self.counts = np.bincount(cells, minlength=math.prod(shape)).reshape(shape)
        """``[state][ours][theirs]``."""
        self.plays = self.counts.sum(axis=1)
        """``[state][theirs]``."""

    def on(self, record: Record) -> "Hypothesis":
        """Return the same table and start, held against another record."""
        return Hypothesis(record, self.table, self.start, self.joint)

    @property
    def uses(self) -> IntArray:
        """``[state][symbol]``: how often each transition was taken."""
        return self.counts.reshape(self.n_states, -1) if self.joint else self.counts.sum(axis=2)

    @property
    def is_exact(self) -> bool:
        """Whether every state always played the same action."""
        return bool(np.count_nonzero(self.plays, axis=1).max() == 1)

    @cached_property
    def coins(self) -> FloatArray:
        """``[state][theirs]``: each coin's posterior mean."""
        smoothed = self.plays + 0.5
        return np.asarray(smoothed / smoothed.sum(axis=1, keepdims=True))

    @cached_property
    def log_chances(self) -> FloatArray:
        """The log-chance under `coins` of the adversary's action in each round."""
        return np.log(self.coins)[self.path[:-1], self.record.theirs]

    @cached_property
    def score(self) -> float:
        """The log of the prior times the chance of the adversary's actions."""
        plays = self.plays[self.plays.any(axis=1)]
        states = len(plays)
        of_table = (
            math.lgamma(states)  # the states after the start can be numbered in any order
            - (self._free_targets() + _SIZE_EXPONENT) * math.log(states)
            - _JOINT_COST * self.joint
        )
        of_coins = np.logaddexp.reduce(
            coin_evidence(plays).sum(axis=1) - math.log(len(_SURE_SHARES))
        )
        return float(of_table + of_coins)

    def _free_targets(self) -> int:
        """Count the targets that must be spelt out. A memory-one table needs but one row."""
        is_used = self.uses > 0
        row = np.where(is_used, self.table, -1).max(axis=0)
        if ((self.table == row) | ~is_used).all():
            return min(int(is_used.sum()), len(row) + 1)  # one more says that the rows are alike
        return int(is_used.sum())

    def trimmed(self) -> "Hypothesis":
        """Return it without unvisited states, with the others numbered as they were first met.

        A transition that was never taken goes where its symbol usually leads.
        """
        visited, first_visits = np.unique(self.path[:-1], return_index=True)
        kept = visited[np.argsort(first_visits)]
        numbers = np.full(self.n_states, -1)
        numbers[kept] = np.arange(len(kept))
        table, uses = numbers[self.table[kept]], self.uses[kept]
        for targets, taken in zip(table.T, uses.T, strict=True):
            known = (taken > 0) & (targets >= 0)
            targets[~known] = np.bincount(targets[known], taken[known], minlength=1).argmax()
        return Hypothesis(self.record, table, 0, self.joint)

    def likely_starts(self) -> tuple[tuple[int, ...], int]:
        """Return the starts that the record leaves open, and the rounds after which they have met.

        Starts that neither meet this one nor are ruled out soon are taken to play just as it does.
        """
        symbols, log_coins = self.record.symbols(self.joint), np.log(self.coins)
        states, leads = np.arange(self.n_states), np.zeros(self.n_states)
        met_at = np.zeros(self.n_states, int)
        for t in range(min(len(self.record), _LONGEST_OPENING)):
            is_apart = (states != self.path[t]) & (leads > -_RULED_OUT)
            if not is_apart.any():
                break
            chances = log_coins[:, self.record.theirs[t]]
            leads += is_apart * (chances[states] - chances[self.path[t]])
            met_at += is_apart
            states = self.table[states, symbols[t]]
        starts = np.flatnonzero((leads > -_RULED_OUT) & (met_at < _LONGEST_OPENING))
        return tuple(starts.tolist()), int(met_at[starts].max())

    def other_kind(self) -> "Hypothesis":
        """Return the nearest table that does react to its own move, or that does not."""
        if not self.joint:
            table = np.repeat(self.table, self.record.n_theirs, axis=1)
        else:
            usual = self.counts.argmax(axis=2, keepdims=True)
            table = np.take_along_axis(self.table.reshape(self.counts.shape), usual, 2)[:, :, 0]
        return Hypothesis(self.record, table, self.start, not self.joint)


def _log_gamma(values: IntArray) -> FloatArray:
    """SciPy has this, but takes longer to import than a small record takes to learn."""
    return np.reshape(list(map(math.lgamma, values.ravel().tolist())), values.shape)


def coin_evidence(plays: IntArray) -> FloatArray:
    """Return ``[share][row]``: the log-chance of a row of counts, if that share of coins is sure.

    The other coins are uniformly random.
    """
    n_theirs = plays.shape[1]
    if_uniform = _log_gamma(plays + 1).sum(axis=1) - _log_gamma(plays.sum(axis=1) + n_theirs)
    if_sure = np.where(np.count_nonzero(plays, axis=1) > 1, -np.inf, -math.log(n_theirs))
    return np.asarray(
        np.logaddexp(
            np.log(1 - _SURE_SHARES) + if_uniform + math.lgamma(n_theirs),
            np.log(_SURE_SHARES) + if_sure,
        )
    )
