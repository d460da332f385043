"""Conversions between the kinds of automata. Each keeps the distribution of every match."""

import numpy as np

from automata.automaton import Automaton, as_automaton
from automata.errors import ModelError
from automata.names import LazyNames, label
from automata.psa import DFA, PSA, JointPSA, TableAutomaton
from automata.pta import PTA, SparseRows
from automata.types import Adversary, Array, IntArray


def simplest(adversary: Adversary) -> Automaton:
    """Return the automaton as the first of DFA, PSA, JointPSA and PTA that has its states.

    The two play alike as long as no move is flipped by noise.

    >>> simplest(PTA([[0, 1], [0, 1]], [0.0, 1.0]))
    DFA(2 states, 2 x 2 actions)
    """
    automaton = as_automaton(adversary)
    if isinstance(automaton, DFA):
        return automaton
    table, start = _table_on_our_moves(automaton), getattr(automaton, "start", None)
    if table is None or start is None:
        return automaton
    if np.count_nonzero(automaton.bias) == automaton.n_states:
        outputs = automaton.bias.argmax(axis=1)
        return DFA(table, outputs, start, n_theirs=automaton.n_theirs, **automaton.names)
    if isinstance(automaton, PSA):
        return automaton
    return PSA(table, _fullest_bias(automaton), start, **automaton.names)


def to_dfa(adversary: Adversary) -> DFA:
    """Return the automaton as a DFA, if nothing in it is left to chance."""
    automaton = simplest(adversary)
    if not isinstance(automaton, DFA):
        raise ModelError(f"{automaton!r} leaves something to chance, so it is no DFA")
    return automaton


def to_psa(adversary: Adversary) -> PSA:
    """Return the automaton as a PSA, if our moves alone determine its state."""
    automaton = simplest(adversary)
    if not isinstance(automaton, PSA):
        raise ModelError(f"our moves do not determine the state of {automaton!r}, so it is no PSA")
    return PSA(automaton.transitions, _fullest_bias(automaton), automaton.start, **automaton.names)


def to_joint_psa(adversary: Adversary) -> JointPSA:
    """Return the automaton as a JointPSA, if the moves determine its state."""
    automaton = as_automaton(adversary)
    if not isinstance(automaton, TableAutomaton):
        automaton = to_psa(automaton)
    table, bias = automaton.joint_transitions, _fullest_bias(automaton)
    return JointPSA(table, bias, automaton.start, **automaton.names)


def to_pta(adversary: Adversary) -> PTA:
    """Return the automaton as a PTA. One that reacts to its own coin gains states."""
    automaton = as_automaton(adversary)
    if isinstance(automaton, PTA):
        return automaton
    automaton = simplest(automaton)
    if not isinstance(automaton, PSA):
        return coins_into_transitions(automaton)
    rows = _certain_rows(automaton.transitions)
    return PTA(rows, _fullest_bias(automaton), automaton.start, **automaton.names)


def coins_into_transitions(adversary: Adversary) -> PTA:
    """Return an equivalent PTA whose every state plays one action for sure (section 5.2).

    Its states are the pairs of a state and an action that it may play, so there are at most
    n * m. If the first action is random, so is the start.

    >>> coins_into_transitions(PSA([[0, 0]], [0.25])).successors(0, 0)
    {0: 0.75, 1: 0.25}
    """
    automaton = as_automaton(adversary)
    if isinstance(automaton, JointPSA):
        rows = _certain_rows(automaton.transitions)
        start = (np.arange(automaton.n_states) == automaton.start).astype(int)
        bias = _fullest_bias(automaton)
    else:
        pta = to_pta(automaton)
        rows, bias, start = (
            pta.arguments()["transitions"],
            _fullest_bias(pta),
            pta.start_distribution,
        )
        # A product of floats may no longer show the fraction that it stands for.
        if len(rows.targets) <= _EXACT_PRODUCTS:
            rows, bias, start = pta.exact_rows, pta.exact_bias, pta.exact_start_distribution
    states, actions = np.nonzero(bias)
    pairs_of_state = SparseRows(
        np.searchsorted(states, np.arange(automaton.n_states + 1)), actions, bias[states, actions]
    )
    old_rows = states[:, None] * automaton.n_ours + np.arange(automaton.n_ours)
    if isinstance(automaton, JointPSA):
        old_rows = old_rows * automaton.n_theirs + actions[:, None]
    move_offsets, moves = rows.entries_of(old_rows.ravel())
    pair_offsets, pairs = pairs_of_state.entries_of(rows.targets[moves])
    chances = np.repeat(rows.probabilities[moves], np.diff(pair_offsets))
    names = automaton.names
    names["state_names"] = LazyNames(
        len(states),
        lambda pair: (
            f"{label(automaton.state_names, states[pair])}"
            f"/{label(automaton.their_actions, actions[pair])}"
        ),
    )
    return PTA(
        SparseRows(
            pair_offsets[move_offsets], pairs, chances * pairs_of_state.probabilities[pairs]
        ),
        actions[:, None] == np.arange(automaton.n_theirs),
        start[states] * pairs_of_state.probabilities,
        **names,
    )


_EXACT_PRODUCTS = 10_000


def _fullest_bias(automaton: Automaton) -> Array:
    return np.asarray(automaton.arguments().get("bias", automaton.bias))


def _certain_rows(transitions: IntArray) -> SparseRows:
    size = transitions.size
    return SparseRows(np.arange(size + 1), transitions.ravel(), np.ones(size, dtype=int))


def _table_on_our_moves(automaton: Automaton) -> IntArray | None:
    """Return ``[state][ours]`` if that is all that the next state depends on."""
    if isinstance(automaton, PTA):
        targets = automaton.rows.targets
        is_certain = len(targets) == automaton.n_states * automaton.n_ours
        return targets.reshape(automaton.n_states, -1) if is_certain else None
    assert isinstance(automaton, TableAutomaton)
    if isinstance(automaton, PSA):
        return automaton.transitions
    usual = automaton.bias.argmax(axis=1)
    table = automaton.transitions[np.arange(automaton.n_states), :, usual]
    differs = (automaton.transitions != table[:, :, None]) & (automaton.bias[:, None, :] > 0)
    return None if differs.any() else table
