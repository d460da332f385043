"""Seeded random automata."""

from collections.abc import Callable
from functools import partial

import numpy as np

from automata.arguments import one_of, probability, random_generator, whole_number
from automata.automaton import MAX_ACTIONS, MAX_STATES, Automaton
from automata.errors import LimitError
from automata.game import CONTRACT, Game
from automata.locks import combination_lock
from automata.psa import DFA, PSA, JointPSA
from automata.pta import PTA, SparseRows
from automata.types import FloatArray, IntArray, Seed

MAX_ENTRIES = 4 * 10**8
"""The most transitions that a generator will make."""


def random_dfa(
    states: int, seed: Seed = None, *, n_ours: int = 2, n_theirs: int = 2, permutation: bool = False
) -> DFA:
    """Return a strongly connected DFA with uniformly random outputs.

    With ``permutation``, each of our actions permutes the states, so no sequence of moves
    leads every state to the same one.

    >>> random_dfa(10, seed=0)
    DFA(10 states, 2 x 2 actions)
    """
    states, n_ours, n_theirs = _sizes(states, n_ours, n_theirs)
    rng = random_generator(seed)
    table = _connected_table(rng, states, n_ours, permutation)
    return DFA(table, rng.integers(n_theirs, size=states), n_theirs=n_theirs)


def random_psa(
    states: int, seed: Seed = None, *, n_ours: int = 2, n_theirs: int = 2, permutation: bool = False
) -> PSA:
    """Return a strongly connected PSA with uniformly random coins; see `random_dfa`."""
    states, n_ours, n_theirs = _sizes(states, n_ours, n_theirs)
    rng = random_generator(seed)
    return PSA(_connected_table(rng, states, n_ours, permutation), _coins(rng, states, n_theirs))


def random_joint_psa(
    states: int, seed: Seed = None, *, n_ours: int = 2, n_theirs: int = 2
) -> JointPSA:
    """Return a strongly connected JointPSA with uniformly random coins."""
    states, n_ours, n_theirs = _sizes(states, n_ours, n_theirs)
    rng = random_generator(seed)
    table = _connected_table(rng, states, n_ours * n_theirs, permutation=False)
    return JointPSA(table.reshape(states, n_ours, n_theirs), _coins(rng, states, n_theirs))


def random_pta(
    states: int,
    seed: Seed = None,
    *,
    n_ours: int = 2,
    n_theirs: int = 2,
    successors: int | None = None,
    stay: float = 0.0,
) -> PTA:
    """Return a PTA with uniformly random coins and transition probabilities.

    Each action leads to every state, or to at most ``successors`` random ones. ``stay`` is a
    further chance of not moving, which makes the state slow to change and worth tracking.
    """
    states, n_ours, n_theirs = _sizes(states, n_ours, n_theirs)
    stay = probability(stay, "stay")
    width = states if successors is None else min(whole_number(successors, "successors", 1), states)
    n_rows = states * n_ours
    _check_entries(n_rows * width)
    rng = random_generator(seed)
    if width == states:
        targets = np.broadcast_to(np.arange(states), (n_rows, width))
    else:
        targets = rng.integers(states, size=(n_rows, width))
    rows = SparseRows(
        np.arange(n_rows + 1) * (width + 1),
        np.column_stack([targets, np.arange(n_rows) // n_ours]).ravel(),
        np.column_stack([(1 - stay) * _coins(rng, n_rows, width), np.full(n_rows, stay)]).ravel(),
    )
    return PTA(rows, _coins(rng, states, n_theirs))


def random_lock(states: int, seed: Seed = None, *, game: Game = CONTRACT) -> PSA:
    """Return a `combination_lock` with a uniformly random secret of ``states - 1`` actions."""
    length = whole_number(states, "states", 2, MAX_STATES) - 1
    return combination_lock(random_generator(seed).integers(game.n_ours, size=length), game)


KINDS = ("dfa", "psa", "permutation", "joint-psa", "pta", "lock")


def random_automaton(kind: str, states: int, game: Game, seed: Seed = None) -> Automaton:
    """Return a random automaton of one of the `KINDS`, with the game's numbers of actions."""
    if one_of(kind, "the kind", KINDS) == "lock":
        return random_lock(states, seed, game=game)
    generators: dict[str, Callable[..., Automaton]] = {
        "dfa": random_dfa,
        "psa": random_psa,
        "permutation": partial(random_psa, permutation=True),
        "joint-psa": random_joint_psa,
        "pta": partial(random_pta, successors=None if states <= 100 else 4),
    }
    return generators[kind](states, seed, n_ours=game.n_ours, n_theirs=game.n_theirs)


def _sizes(states: int, n_ours: int, n_theirs: int) -> tuple[int, int, int]:
    states = whole_number(states, "states", 1, MAX_STATES)
    n_ours = whole_number(n_ours, "n_ours", 1, MAX_ACTIONS)
    n_theirs = whole_number(n_theirs, "n_theirs", 1, MAX_ACTIONS)
    _check_entries(states * n_ours * n_theirs)
    return states, n_ours, n_theirs


def _check_entries(entries: int) -> None:
    if entries > MAX_ENTRIES:
        raise LimitError(f"that makes {entries:,} transitions, above the limit of {MAX_ENTRIES:,}")


def _coins(rng: "np.random.Generator", count: int, sides: int) -> FloatArray:
    return rng.dirichlet(np.ones(sides), size=count)


def _connected_table(
    rng: "np.random.Generator", states: int, symbols: int, permutation: bool
) -> IntArray:
    """A uniform table is almost never strongly connected, so plant a cycle through all states."""
    tour = rng.permutation(states)
    if permutation:
        table = rng.permuted(np.tile(np.arange(states)[:, None], symbols), axis=0)
        table[tour, rng.integers(symbols)] = np.roll(tour, -1)
    else:
        table = rng.integers(states, size=(states, symbols))
        table[tour, rng.integers(symbols, size=states)] = np.roll(tour, -1)
    return np.asarray(table)
