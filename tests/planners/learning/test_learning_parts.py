"""The parts of `learn_model`, each against a plain computation of the same thing."""

import itertools
import math

import numpy as np
import pytest

import outplay
from planners.learning.hypothesis import Hypothesis
from planners.learning.learn_model import read_record
from planners.learning.misfit import misfits
from planners.learning.polish import polish
from planners.learning.soft_table import SoftTable


def record_of(adversary, rounds, seed=0):
    ours = np.random.default_rng(seed).integers(adversary.n_ours, size=rounds)
    return read_record(ours, adversary.player(seed).respond(ours), None)


def test_scores_are_the_logs_of_chances_that_sum_to_at_most_one():
    ours, total = [0, 1, 1, 0, 1, 0], 0.0
    for theirs in itertools.product(range(2), repeat=len(ours)):
        hypothesis = Hypothesis(read_record(ours, theirs, None), [[0, 0]], 0, joint=False)
        total += math.exp(hypothesis.score)
    assert total == pytest.approx(1)


@pytest.mark.parametrize("states", [4, 20, 36])
def test_a_sweep_with_settled_beliefs_is_the_forward_algorithm(states):
    psa, leak = outplay.random_psa(states, 1, n_theirs=3), 0.01
    record = record_of(psa, 40_000)
    moves = np.eye(states)[psa.transitions.T]
    soft = SoftTable(record, False, 500 * moves, psa.bias)
    belief, log_chance = np.full(states, 1 / states), 0.0
    for ours, theirs in zip(record.ours, record.theirs, strict=True):
        belief = belief * psa.bias[:, theirs]
        log_chance += math.log(belief.sum())
        belief = (1 - leak) * (belief / belief.sum()) @ moves[ours] + leak / states
    assert soft.refine(1, sharpness=1) == pytest.approx(log_chance, rel=3e-3)
    assert np.array_equal(soft.table, psa.transitions)
    assert soft.certainty == pytest.approx(1)


@pytest.mark.parametrize("seed", range(4))
def test_polish_mends_a_wrong_transition_and_drops_a_twin_state(seed):
    dfa = outplay.DFA(
        np.arange(16).reshape(8, 2) % 8, [0, 1, 1, 0, 1, 0, 0, 1]
    )  # three moves' parity
    record, n = record_of(dfa, 1500, seed), dfa.n_states
    table = np.vstack([dfa.transitions, dfa.transitions[dfa.transitions[1, 0]]])
    table[1, 0], table[4 + seed, 1] = n, (table[4 + seed, 1] + 1) % n
    polished = polish(Hypothesis(record, table, 0, joint=False))
    assert (polished.n_states, polished.is_exact) == (n, True)


@pytest.mark.parametrize("seed", range(10))
def test_polish_never_loses(seed):
    rng, joint = np.random.default_rng(seed), bool(seed % 2)
    record = record_of(outplay.random_joint_psa(3, seed), 200, seed)
    rough = Hypothesis(record, rng.integers(5, size=(5, 4 if joint else 2)), 3, joint)
    assert polish(rough).score >= rough.score - 1e-9


@pytest.mark.parametrize("seed", range(10))
def test_the_true_table_fits_and_a_single_coin_does_not(seed):
    psa = outplay.random_psa(4, seed).replace(bias=[0.1, 0.9, 0.3, 0.7])
    record = record_of(psa, 3000, seed)
    assert not misfits(Hypothesis(record, psa.transitions, 0, joint=False))
    assert misfits(Hypothesis(record, [[0, 0]], 0, joint=False))
