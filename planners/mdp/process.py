"""Markov decision processes in compressed rows, and the one that a visible adversary makes."""

import math
from typing import Any, NamedTuple, Self

import numpy as np

from automata.digraph import Digraph, breadth_first
from automata.exact import as_fraction
from automata.game import Game
from automata.psa import JointPSA, TableAutomaton
from automata.pta import SparseRows
from automata.types import Array, IntArray, Number


class Units(NamedTuple):
    """Planners work on payoffs from 0 to 1. A power of two as the unit adds no rounding."""

    zero: Any = 0
    unit: Any = 1
    span: float = 0.0
    """The range of the payoffs, in these units."""

    @classmethod
    def of(cls, payoffs: Array) -> Self:
        """Return units that suit ``payoffs``. Fractions need none."""
        if payoffs.dtype == object:
            return cls()
        least = float(payoffs.min())
        span, exponent = math.frexp(float(payoffs.max()) - least)
        return cls(least, math.ldexp(1.0, exponent), span)

    def scaled(self, payoffs: Array) -> Array:
        """Return payoffs in these units."""
        return np.asarray((payoffs - self.zero) / self.unit)

    def payoff(self, scaled: Any) -> Number:
        """Return the payoff per round that ``scaled`` stands for."""
        payoff: Number = self.zero + self.unit * scaled
        return float(payoff) if isinstance(payoff, float) else payoff


def flip_chances(n_actions: int, noise: float, exact: bool = False) -> Array:
    """Return ``[chosen][played]``: noise replaces a move by any other one alike."""
    chance = as_fraction(noise if n_actions > 1 else 0)
    table = np.full(
        (n_actions, n_actions), chance / max(n_actions - 1, 1), object if exact else float
    )
    np.fill_diagonal(table, 1 - chance)
    return table


def payoff_tables(game: Game, exact: bool = False) -> tuple[Array, list[Units]]:
    """Return ``[side][theirs][ours]``, scaled, and the units of each side; ours is first."""
    tables = [game.exact_payoffs if exact else game.payoffs]
    if game.adversary_payoffs is not None:
        theirs = game.arguments()["adversary_payoffs"]
        tables.append(Game(theirs).exact_payoffs if exact else game.adversary_payoffs)
    units = [Units.of(table) for table in tables]
    return np.array(
        [side.scaled(table).T for side, table in zip(units, tables, strict=True)]
    ), units


def played_bias(automaton: Any, noise: float, exact: bool = False) -> Array:
    """Return ``[state][theirs]``: the chance of each of the adversary's moves after noise."""
    bias: Array = automaton.exact_bias if exact else automaton.bias
    return bias @ flip_chances(automaton.n_theirs, noise, exact) if noise else bias


class Process(NamedTuple):
    """Row ``state * n_actions + action`` says where an action leads."""

    rows: SparseRows
    rewards: Array
    """``[side][state][action]``, from 0 to 1. Side 0 is maximised; a side 1 breaks ties."""
    discount: float = 1.0
    """What each row sums to."""

    @property
    def n_states(self) -> int:
        """The number of states."""
        return int(self.rewards.shape[1])

    @property
    def n_actions(self) -> int:
        """The number of actions in every state."""
        return int(self.rewards.shape[2])

    def expected(self, values: Array) -> Array:
        """Return ``[state][action]``: the mean of ``values`` at the next state."""
        offsets, targets, probabilities = self.rows
        sums = np.add.reduceat(probabilities * values[targets], offsets[:-1])
        return np.asarray(sums.reshape(self.n_states, -1))

    def side(self, side: int) -> "Process":
        """Return the process that maximises one side's rewards and knows no other."""
        return self._replace(rewards=self.rewards[side : side + 1])

    def choosing(self, actions: IntArray) -> "Process":
        """Return the process whose action ``a`` in a state is this one's ``actions[state][a]``."""
        rows = (np.arange(self.n_states)[:, None] * self.n_actions + actions).ravel()
        offsets, entries = self.rows.entries_of(rows)
        rewards = self.rewards.reshape(len(self.rewards), -1)[:, rows]
        return Process(
            SparseRows(offsets, self.rows.targets[entries], self.rows.probabilities[entries]),
            rewards.reshape(len(rewards), self.n_states, -1),
            self.discount,
        )

    def with_noise(self, flips: Array) -> "Process":
        """Return the process where choosing ``a`` plays ``b`` with chance ``flips[a][b]``."""
        k = self.n_actions
        every = self.choosing(np.tile(np.arange(k), k)[None]).rows
        chances = np.repeat(np.tile(flips.ravel(), self.n_states), np.diff(every.offsets))
        rows = SparseRows(every.offsets[::k], every.targets, every.probabilities * chances)
        return Process(rows, self.rewards @ flips.T, self.discount)


def discounted_count(discount: float, terms: int) -> float:
    """Return ``1 + discount + ... + discount ** (terms - 1)``."""
    if discount in (0, 1):
        return terms if discount else min(terms, 1)
    return math.expm1(terms * math.log(discount)) / (discount - 1)


def later_blocks(discount: float, block: int, repeats: int) -> float:
    """Return what ``repeats`` further blocks of rounds weigh, as a multiple of the last one."""
    return discount**block * discounted_count(discount**block, repeats)


def without_zeros(rows: SparseRows) -> SparseRows:
    """Return the rows without their entries of probability 0."""
    possible = rows.probabilities != 0
    if possible.all():
        return rows
    offsets = np.concatenate([[0], np.cumsum(possible)])[rows.offsets]
    return SparseRows(offsets, rows.targets[possible], rows.probabilities[possible])


class VisibleGame(NamedTuple):
    """A game against a `TableAutomaton`, cut down to the states that any moves can reach."""

    process: Process
    """It starts in state 0."""
    states: IntArray
    """The automaton's number for each state of the process."""
    transitions: IntArray
    """The automaton's table in the numbers of the process."""
    units: list[Units]

    @classmethod
    def of(cls, automaton: TableAutomaton, game: Game, noise: float, exact: bool = False) -> Self:
        """Return the process that ``game`` against ``automaton`` amounts to."""
        found = breadth_first(Digraph.of_table(automaton.transitions), automaton.start)
        targets = found.graph.targets.view(np.int32)
        table = targets.reshape(-1, *automaton.transitions.shape[1:])
        bias = np.take(played_bias(automaton, noise, exact), found.nodes, axis=0)
        if isinstance(automaton, JointPSA):
            chances = np.repeat(bias, game.n_ours, axis=0).ravel()
        else:
            chances = np.ones(table.size, bias.dtype)
        offsets = np.arange(0, table.size + 1, table[0, 0].size)
        payoffs, units = payoff_tables(game, exact)
        process = Process(SparseRows(offsets, targets, chances), bias @ payoffs)
        if noise:
            process = process.with_noise(flip_chances(game.n_ours, noise, exact))
        return cls(process._replace(rows=without_zeros(process.rows)), found.nodes, table, units)

    def in_own_numbers(self, actions: IntArray, n_states: int) -> IntArray:
        """Return a policy by the automaton's states, with action 0 where no moves lead."""
        policy = np.zeros(n_states, np.int32)
        policy[self.states] = actions
        return policy
