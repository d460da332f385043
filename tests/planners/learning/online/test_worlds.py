import numpy as np
import pytest

from outplay import PRISONERS_DILEMMA, random_joint_psa, strategy
from planners.learning.online.experiments import best_experiment
from planners.learning.online.motives import unit_payoffs
from planners.learning.online.worlds import Worlds, solve

PAYOFFS = unit_payoffs(PRISONERS_DILEMMA)


def solved(automata, horizon):
    size = max(automaton.n_states for automaton in automata)
    worlds = Worlds(
        np.full((len(automata), size), -1),
        np.zeros((len(automata), size, 4), np.int64),
        np.zeros((len(automata), size, 2)),
        np.zeros((len(automata), size, 2)),
        np.zeros(len(automata), np.int64),
    )
    for i, automaton in enumerate(automata):
        n = automaton.n_states
        worlds.states[i, :n], worlds.chances[i, :n] = range(n), automaton.bias
        worlds.successors[i, :n] = automaton.joint_transitions.reshape(n, 4)
    solve(worlds, worlds.chances @ PAYOFFS.T, horizon)
    return worlds


@pytest.mark.parametrize(("horizon", "discount", "steps"), [(1, 1, 1), (9, 1, 9), (50, 0.98, 1500)])
def test_regrets_agree_with_value_iteration(horizon, discount, steps):
    automata = [random_joint_psa(states, states) for states in (1, 3, 8)]
    worlds = solved(automata, horizon)
    for automaton, regrets in zip(automata, worlds.regrets, strict=True):
        values = np.zeros(automaton.n_states)
        for _ in range(steps):
            outcomes = PAYOFFS + discount * values[automaton.transitions]
            worths = (outcomes * automaton.bias[:, None]).sum(axis=2)
            values = worths.max(axis=1)
        assert regrets[: len(values)] == pytest.approx(values[:, None] - worths, abs=1e-8)


@pytest.mark.parametrize(
    ("grudgers", "horizon", "probes"), [(2, 5000, True), (2, 100, False), (8, 5000, False)]
)
def test_a_probe_needs_enough_rounds_and_few_enough_traps(grudgers, horizon, probes):
    names = ["grudger"] * grudgers + ["tit-for-tat"] * 10 + ["always-cooperate"] * 3
    worlds = solved([strategy(name) for name in names], horizon)
    lead = best_experiment(worlds, horizon, True, np.random.default_rng(0))
    assert (None if lead is None else names[lead]) == ("always-cooperate" if probes else None)
