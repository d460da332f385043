"""One form for every adversary and POMDP: ``M[action][signal]`` and a reward for each action.

A belief x, which need not sum to 1, becomes ``x M[a][o]`` when we play a and see o, and
``V(x) = max over a of x r[a] + sum over o of V(x M[a][o])``. Against an automaton the signal is
its move, and ``M[a][o] = diag(bias[:, o]) transitions[a]``.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np

from automata.automaton import Automaton
from automata.digraph import Digraph, breadth_first
from automata.game import Game
from automata.pomdp import POMDP, automaton_moves, observed_moves
from automata.pta import SparseRows
from automata.types import Array, FloatArray, IntArray, Player
from planners.mdp.process import (
    Process,
    Units,
    flip_chances,
    payoff_tables,
    played_bias,
    without_zeros,
)

FOREVER = 2**62
"""The rounds that stand for the long run. Only a bound that holds for all time reaches so far."""


class Model(NamedTuple):
    """Its actions are the ones played, which ``flips`` may make differ from the ones chosen."""

    moves: SparseRows
    """Row ``(state * n_actions + action) * n_signals + signal``, times the discount."""
    rewards: Array
    """``[side][state][action]``, in ``units``."""
    start: Array
    flips: Array | None
    discount: float
    units: list[Units]

    @classmethod
    def of_automaton(cls, automaton: Automaton, game: Game, noise: float, exact: bool) -> Self:
        """Return the model of ``game`` against an automaton that fits it."""
        bias = played_bias(automaton, noise, exact)
        moves, start = automaton_moves(automaton, bias)
        payoffs, units = payoff_tables(game, exact)
        flips = flip_chances(game.n_ours, noise, exact) if noise else None
        return cls(without_zeros(moves), bias @ payoffs, start, flips, 1.0, units)

    @classmethod
    def of_pomdp(cls, pomdp: POMDP) -> Self:
        """Return the model of a POMDP."""
        moves = observed_moves(pomdp.transitions, pomdp.observations)
        moves = moves._replace(probabilities=moves.probabilities * pomdp.discount)
        units = Units.of(pomdp.rewards)
        return cls(
            moves, units.scaled(pomdp.rewards)[None], pomdp.start, None, pomdp.discount, [units]
        )

    @property
    def n_states(self) -> int:
        """The number of hidden states."""
        return len(self.start)

    @property
    def n_actions(self) -> int:
        """The number of our actions."""
        return int(self.rewards.shape[2])

    @property
    def n_signals(self) -> int:
        """The number of things that we may see after a move."""
        return (len(self.moves.offsets) - 1) // (self.n_states * self.n_actions)

    @property
    def n_branches(self) -> int:
        """The number of pairs of an action and a signal."""
        return self.n_actions * self.n_signals

    def process(self, rows: SparseRows, rewards: FloatArray) -> Process:
        """Return a process over this model's played actions, with the choice put before them."""
        process = Process(rows, rewards, self.discount)
        return process if self.flips is None else process.with_noise(self.flips)

    def revealed(self) -> Process:
        """Return the process that this would be if we were shown the state."""
        rows = self.moves._replace(offsets=self.moves.offsets[:: self.n_signals])
        return self.process(rows, self.rewards)

    def reachable(self) -> "Model":
        """Return the model without the states that it can never be in."""
        by_state, first = self.moves.offsets[:: self.n_branches], int(self.start.argmax())
        next_states = self.moves.targets[by_state[first] : by_state[first + 1]]
        if np.bincount(next_states, minlength=self.n_states).all():
            return self  # one move leads everywhere, and a search would cost more than a small plan
        graph = Digraph.of_rows(by_state, self.moves.targets)
        found = breadth_first(graph, np.flatnonzero(self.start))
        if len(found.nodes) == self.n_states:
            return self
        states: IntArray = found.nodes.astype(np.int64)
        rows = states[:, None] * self.n_branches + np.arange(self.n_branches)
        offsets, entries = self.moves.entries_of(rows.ravel())
        targets = found.graph.targets.view(np.int32)
        return self._replace(
            moves=SparseRows(offsets, targets, self.moves.probabilities[entries]),
            rewards=self.rewards[:, states],
            start=self.start[states],
        )


class Bounds(NamedTuple):
    """What a solver finds, as totals in the model's units."""

    lower: Any
    upper: Any
    method: str
    new_player: Callable[[], Player]
    find_second_total: Callable[[], Any]
    """Returns what side 1 earns against the player."""

    def tightened(self, other: "Bounds") -> "Bounds":
        """Return the better of two players, with the lesser of two upper bounds."""
        better = other if other.lower >= self.lower else self
        return better._replace(upper=min(self.upper, other.upper))
