"""Partially observable decision processes, of which a game against a PTA is a special case."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from automata.arguments import probability
from automata.automaton import Automaton, as_automaton
from automata.errors import ModelError
from automata.frozen import Frozen
from automata.game import LARGEST_PAYOFF, Game, as_game
from automata.names import LazyNames, label, read_names
from automata.psa import TableAutomaton
from automata.pta import PTA, SparseRows
from automata.tables import indexed, normalised_rows, read_numbers, read_probabilities
from automata.types import Adversary, Array, FloatArray, Table


class POMDP(Frozen):
    """A hidden state that our action moves, and an observation of the state that it moves to.

    ``transitions`` and ``start`` take the forms that a `PTA`'s do; with no start, every state is
    as likely. ``observations[next][action][observation]`` are probabilities.
    ``rewards[state][action]`` are always maximised: ``is_cost`` only says that they are the
    negatives of costs. Round t counts ``discount ** (t - 1)`` times.

    >>> POMDP([[0, 1], [0, 1]], [[[1], [1]]] * 2, [[0, 1], [2, 0]], discount=0.9)
    POMDP(2 states, 2 actions, 1 observation, discount=0.9)
    """

    n_states: int
    n_actions: int
    n_observations: int
    transitions: SparseRows
    observations: FloatArray
    rewards: FloatArray
    start: FloatArray
    discount: float
    is_cost: bool
    state_names: Sequence[str] | None
    action_names: Sequence[str] | None
    observation_names: Sequence[str] | None

    def __init__(
        self,
        transitions: Table,
        observations: Table,
        rewards: Table,
        start: Table = None,
        discount: float = 1.0,
        *,
        is_cost: bool = False,
        state_names: Iterable[str] | None = None,
        action_names: Iterable[str] | None = None,
        observation_names: Iterable[str] | None = None,
    ) -> None:
        rewards = read_numbers(rewards, indexed("rewards")).floats
        sights = read_probabilities(observations, indexed("observations"))
        n = len(rewards)
        start = np.full(n, 1 / n) if start is None else start
        hidden = PTA(transitions, np.zeros(n), start, state_names=state_names)
        k, shape = hidden.n_ours, sights.floats.shape
        if rewards.shape != (n, k) or shape[:-1] != (n, k):
            raise ModelError(
                f"with {n} states and {k} actions, rewards must be [state][action] and "
                "observations [next][action][observation], "
                f"but their shapes are {rewards.shape} and {shape}"
            )
        if np.abs(rewards).max() > LARGEST_PAYOFF:
            raise ModelError(f"rewards must lie within plus or minus {LARGEST_PAYOFF:g}")
        offsets = np.arange(n * k + 1) * shape[2]
        sights = normalised_rows(sights, offsets, lambda r: indexed("observations")(divmod(r, k)))
        self._set(
            n_states=n,
            n_actions=k,
            n_observations=shape[2],
            transitions=hidden.rows,
            observations=sights.floats,
            rewards=rewards,
            start=hidden.start_distribution,
            discount=probability(discount, "discount"),
            is_cost=bool(is_cost),
            state_names=hidden.state_names,
            action_names=read_names(action_names, k, "action_names"),
            observation_names=read_names(observation_names, shape[2], "observation_names"),
        )

    def arguments(self) -> dict[str, Any]:
        fields = "transitions observations rewards start discount is_cost"
        names = "state_names action_names observation_names"
        return {field: getattr(self, field) for field in f"{fields} {names}".split()}

    def __repr__(self) -> str:
        sizes = {
            "state": self.n_states,
            "action": self.n_actions,
            "observation": self.n_observations,
        }
        counts = ", ".join(f"{count:,} {noun}{'s' * (count != 1)}" for noun, count in sizes.items())
        return f"POMDP({counts}, discount={self.discount:g})"


def observed_moves(transitions: SparseRows, observations: FloatArray) -> SparseRows:
    """Return the joint chance of each next state, in rows ``[state][action][observation]``."""
    _, n_actions, n_observations = observations.shape
    ends, seen = np.nonzero(observations.reshape(-1, n_observations))
    sights = SparseRows(np.searchsorted(ends, np.arange(len(transitions.offsets))), seen, seen)
    rows = transitions.row_of_entries()
    ends = transitions.targets.astype(np.int64) * n_actions + rows % n_actions
    offsets, entries = sights.entries_of(ends)
    steps, seen = np.repeat(np.arange(len(rows)), np.diff(offsets)), seen[entries]
    chances = (
        transitions.probabilities[steps] * observations.ravel()[ends[steps] * n_observations + seen]
    )
    keys = rows[steps] * n_observations + seen
    order = np.argsort(keys, kind="stable")
    offsets = np.searchsorted(keys[order], np.arange(observations.size + 1))
    return SparseRows(offsets, transitions.targets[steps[order]], chances[order])


def automaton_moves(automaton: Automaton, bias: Array) -> tuple[SparseRows, Array]:
    """Return the joint chance of each next state, in rows ``[state][ours][theirs]``, and the start.

    ``bias`` says how the automaton's moves come out. If it holds Fractions, so do the results.
    """
    exact = bias.dtype == object
    plays = np.repeat(bias, automaton.n_ours, axis=0).ravel()
    if isinstance(automaton, TableAutomaton):
        start = np.zeros(automaton.n_states, bias.dtype)
        start[automaton.start] = 1
        return SparseRows(
            np.arange(len(plays) + 1), automaton.joint_transitions.ravel(), plays
        ), start
    assert isinstance(automaton, PTA)
    rows = automaton.exact_rows if exact else automaton.rows
    offsets, entries = rows.entries_of(np.arange(len(plays)) // automaton.n_theirs)
    chances = rows.probabilities[entries] * np.repeat(plays, np.diff(offsets))
    start = automaton.exact_start_distribution if exact else automaton.start_distribution
    return SparseRows(offsets, rows.targets[entries], chances), start


def to_pomdp(adversary: Adversary, game: Game) -> POMDP:
    """Return the POMDP whose total reward is our total payoff against an automaton.

    A POMDP shows something of the state after a move, and an automaton's move comes from the
    state before. So state ``q * m + b`` is the automaton's state q, just after it played b.

    >>> to_pomdp(PTA([[0, 1], [0, 1]], [0.1, 0.9]), [[3, 0], [5, 1]])
    POMDP(4 states, 2 actions, 2 observations, discount=1)
    """
    game = as_game(game)
    automaton = as_automaton(adversary).for_game(game)
    n, k, m = automaton.n_states, game.n_ours, game.n_theirs
    moves, start = automaton_moves(automaton, automaton.bias)
    pairs = moves.targets.astype(np.int64) * m + moves.row_of_entries() % m
    by_action = SparseRows(moves.offsets[::m], pairs, moves.probabilities)
    rows = np.arange(n * m)[:, None] // m * k + np.arange(k)
    offsets, entries = by_action.entries_of(rows.ravel())
    their_actions = game.their_actions or automaton.their_actions
    states = automaton.state_names
    return POMDP(
        SparseRows(offsets, pairs[entries], moves.probabilities[entries]),
        np.broadcast_to(np.tile(np.eye(m), (n, 1))[:, None], (n * m, k, m)),
        np.repeat(automaton.expected_payoffs(game), m, axis=0),
        np.outer(start, np.arange(m) == 0).ravel(),
        state_names=states
        and LazyNames(n * m, lambda pair: f"{states[pair // m]}-{label(their_actions, pair % m)}"),
        action_names=game.our_actions or automaton.our_actions,
        observation_names=their_actions,
    )
