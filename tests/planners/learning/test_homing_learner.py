import pickle

import numpy as np
import pytest

import outplay
from outplay import CONTRACT, PSA, HomingLearner
from planners.learning.bias_estimator import BiasEstimator
from planners.learning.signature_table import learn_table

SWAPPER = PSA([[1, 0], [0, 1]], [0.5, 1.0])  # each of our actions permutes the states


def shape_of(automaton):
    smallest = outplay.minimise(automaton)
    return smallest.transitions.tolist(), smallest.bias.tolist()


def plays_like_some_state_of(model, adversary):
    return shape_of(model) in [
        shape_of(adversary.replace(start=q)) for q in range(adversary.n_states)
    ]


def signature_from(psa, state, word, steps):
    coins = []
    for action in word:
        coins.append(tuple(np.rint(psa.bias[state, 1:] * steps).astype(int).tolist()))
        state = psa.transitions[state, action]
    return tuple(coins), state


def on_grid(psa, steps):
    return psa.replace(bias=np.rint(psa.bias[:, 1] * steps) / steps)


def test_a_permutation_automaton_is_recovered_from_real_coins():
    learner, shares = HomingLearner(CONTRACT, 2, 2, grid=0.5, seed=0), []
    promised = learner.rounds_needed
    assert plays_like_some_state_of(learner.learn(SWAPPER, 0, progress=shares.append), SWAPPER)
    assert 10**6 < learner.rounds_played <= promised == learner.rounds_needed
    assert shares == sorted(shares)
    assert (shares[-1], learner.plan().value) == (1, 1)


def test_three_actions():
    rotor = outplay.DFA([[1, 1, 0], [0, 0, 0]], [2, 1])
    learner = HomingLearner(outplay.ROCK_PAPER_SCISSORS, 2, 1, grid=1, risk=0.5, seed=0)
    assert plays_like_some_state_of(learner.learn(rotor), rotor)


def test_round_by_round_it_plays_the_same_rounds_and_then_the_optimal_cycle():
    alternator, settings = outplay.DFA([[1, 1], [0, 0]], [0, 1]), (2, 1, 1, 0.9, 0)
    quick = HomingLearner(outplay.PENNY_MATCHING, *settings)
    slow = pickle.loads(pickle.dumps(quick))
    quick.learn(alternator)
    match = outplay.play(slow, alternator, outplay.PENNY_MATCHING, quick.rounds_played + 50)
    assert (slow.rounds_played, slow.model()) == (quick.rounds_played, quick.model())
    assert match.payoffs[-50:].all()


@pytest.mark.parametrize("seed", range(12))
def test_the_estimator_describes_the_last_execution_however_replies_are_batched(seed):
    rng = np.random.default_rng(seed)
    psa = on_grid(outplay.random_psa(4, seed, permutation=True), 4)
    word, player = rng.integers(2, size=3), psa.player(seed)
    estimator = BiasEstimator(word, states=4, n_theirs=2, steps=4, risk=0.01)
    while estimator.executions_left > 1:
        executions = min(rng.integers(1, 9000), estimator.executions_left - 1)
        estimator.take(player.respond(np.tile(word, executions)))
    expected, _ = signature_from(psa, player.state, word, 4)
    estimator.take(player.respond(word))
    assert estimator.signature() == expected


@pytest.mark.parametrize("seed", range(20))
def test_the_table_is_exact_when_the_signatures_are(seed):
    psa = on_grid(outplay.random_psa(6, seed, permutation=bool(seed % 2)), 2)
    tour = tuple(np.random.default_rng(seed).integers(2, size=80).tolist())

    def all_signatures(word):
        return {signature_from(psa, state, word, 2)[0] for state in range(6)}

    table, coins = learn_table(all_signatures, tour, n_ours=2, states=6)
    assert plays_like_some_state_of(PSA(table, np.ravel(coins) / 2), psa)


def test_too_many_states_are_reported():
    counter = outplay.DFA([[1, 1], [2, 2], [0, 0]], [0, 0, 1])
    with pytest.raises(outplay.ModelError, match="no PSA of 2 states"):
        HomingLearner(CONTRACT, 2, 2, grid=1, seed=0).learn(counter)


def test_misuse_is_named():
    learner = HomingLearner(CONTRACT, 2, 2, seed=0)
    with pytest.raises(outplay.ArgumentError, match="no model yet"):
        learner.model()
    with pytest.raises(outplay.ArgumentError, match="without noise"):
        learner.observe(1 - learner.act(), 0)
    learner.observe(learner.act(), 0)
    with pytest.raises(outplay.ArgumentError, match="already begun"):
        learner.learn(SWAPPER)


@pytest.mark.parametrize(
    "bad", [{"grid": 0.3}, {"grid": 0}, {"risk": 0}, {"states": 0}, {"states": 99}]
)
def test_bad_settings_are_named(bad):
    with pytest.raises(outplay.OutplayError, match=next(iter(bad))):
        HomingLearner(CONTRACT, **{"states": 2, "cover_time": 2} | bad)
