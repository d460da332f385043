import copy
import pickle

import numpy as np
import pytest

import outplay
from automata.jit import compiled
from benchmarks.learning_families import hidden_automaton
from outplay import CONTRACT, DFA, PENNY_MATCHING, PSA, JointPSA, learn_model
from planners.learning.learn_model import refit
from planners.learning.sweep import sweep


def uniform_play(adversary, rounds, seed=0):
    ours = np.random.default_rng(seed).integers(adversary.n_ours, size=rounds)
    return ours, adversary.player(seed).respond(ours)


def states_along(automaton, ours, theirs):
    states = [automaton.start]
    for moves in zip(ours, theirs, strict=True):
        states.append(automaton.joint_transitions[states[-1], *moves])
    return np.array(states)


def coin_error(model, adversary, ours, theirs):
    """The mean gap between the coins that the two toss, over the second half of a match."""
    coins = [each.bias[states_along(each, ours, theirs)] for each in (model, adversary)]
    return np.abs(coins[0] - coins[1])[len(ours) // 2 :].mean()


@pytest.mark.parametrize(
    "name", ["always-defect", "alternator", "tit-for-tat", "tit-for-two-tats", "two-tits-for-tat"]
)
def test_a_classic_dfa_comes_back_exactly(name):
    dfa = outplay.strategy(name)
    model = learn_model(*uniform_play(dfa, 300), seed=0, game=outplay.PRISONERS_DILEMMA)
    assert outplay.minimise(model) == outplay.minimise(dfa).replace(state_names=None)
    assert model.fit.trusted
    assert model.fit.held_out.accuracy == 1


def test_a_state_that_is_left_for_good_is_kept():
    ours = [0] * 30 + [1, 0] * 50
    model = learn_model(ours, outplay.strategy("grudger").player().respond(ours), seed=0)
    assert model == DFA([[0, 1], [1, 1]], [0, 1])


@pytest.mark.parametrize("seed", range(3))
def test_a_random_dfa_is_replayed_exactly(seed):
    dfa = hidden_automaton("deterministic", 15, seed)
    ours, theirs = uniform_play(dfa, 4000, seed)
    model = learn_model(ours[:2000], theirs[:2000], seed)
    assert isinstance(model, DFA)
    assert model.n_states == outplay.minimise(dfa).n_states
    assert np.array_equal(model.player().respond(ours), theirs)


@pytest.mark.parametrize(
    ("adversary", "kind"),
    [
        (hidden_automaton("random", 20, 10), PSA),
        (hidden_automaton("permutation", 6, 0), PSA),
        (hidden_automaton("random", 6, 0, actions=3), PSA),
        (outplay.random_psa(4, 0, n_ours=3, n_theirs=5), PSA),
        (outplay.memory_one(0.9, 0.1, 0.65, 0.35), JointPSA),
        (outplay.random_joint_psa(6, 1), JointPSA),
    ],
)
def test_a_stochastic_automaton_predicts_rounds_that_it_never_saw(adversary, kind):
    ours, theirs = uniform_play(adversary, 6000)
    model = learn_model(ours[:3000], theirs[:3000], seed=0)
    assert type(model) is kind
    assert model.fit.trusted
    assert model.n_states <= adversary.n_states
    assert coin_error(model, adversary, ours, theirs) < 0.04


@pytest.mark.parametrize("seed", [6, 10])
def test_the_plan_works_in_a_new_match_though_the_start_is_in_doubt(seed):
    adversary = hidden_automaton("random", 20, seed)
    model = learn_model(*uniform_play(adversary, 3000, seed), seed)
    ends = {
        states_along(model.replace(start=q), *[model.fit.opening] * 2)[-1] for q in model.fit.starts
    }
    assert len(model.fit.starts) > len(ends) == 1
    for game in CONTRACT, PENNY_MATCHING:
        plan = outplay.best_response(model, game)
        assert plan.cycle.certificate.check()
        earned = outplay.play(plan.player(), adversary, game, 20_000, seed=0).payoff
        assert earned > outplay.best_response(adversary, game).value - 0.02


def test_noisy_tit_for_tat_has_two_states():
    model = learn_model(*uniform_play(PSA([[0, 1], [0, 1]], [0.05, 0.95]), 2000), seed=0)
    assert model.n_states == 2
    assert model.bias[model.transitions[0], 1] == pytest.approx([0.05, 0.95], abs=0.02)


@pytest.mark.parametrize("chance", [0.5, 0.1])
def test_noise_gives_one_state_and_no_trust(chance):
    model = learn_model(*uniform_play(PSA([[0, 0]], [chance]), 400), seed=0)
    assert (model.n_states, model.fit.trusted, model.fit.evidence) == (1, False, 0)
    assert model.fit.held_out.bits == model.fit.held_out.coin_bits


def test_an_adversary_that_is_no_automaton_is_not_trusted():
    rng = np.random.default_rng(0)
    ours = rng.integers(2, size=1500)
    mood = np.convolve(ours - 0.5, 0.9 ** np.arange(40))[:1499]
    theirs = rng.random(1500) < 1 / (1 + np.exp(-2 * np.append(0, mood)))
    fit = refit(ours, theirs, CONTRACT, None, effort=0.3, seed=0).fit
    assert fit.evidence > 20
    assert not fit.trusted


def test_held_out_rounds_are_really_unseen():
    ours, theirs = uniform_play(outplay.strategy("tit-for-tat"), 300)
    theirs[-30:] ^= 1
    score = learn_model(ours, theirs, seed=0).fit.held_out
    assert (score.rounds, score.accuracy) == (30, 0)


def test_the_fit_describes_the_record():
    ours, theirs = uniform_play(outplay.strategy("extortion"), 1000)
    shares = []
    model = learn_model(ours, theirs, seed=0, progress=shares.append)
    states, counts = states_along(model, ours, theirs), np.zeros_like(model.fit.counts)
    np.add.at(counts, (states[:-1], ours, theirs), 1)
    assert np.array_equal(model.fit.counts, counts)
    assert (model.fit.last_state, model.fit.rounds) == (states[-1], 1000)
    assert shares == sorted(shares)
    assert shares[-1] == 1
    assert model == learn_model(ours, theirs, seed=0)
    for twin in copy.deepcopy(model), pickle.loads(pickle.dumps(model)):
        assert (twin, twin.fit.held_out) == (model, model.fit.held_out)


def test_a_move_that_only_the_last_round_made_counts_as_untried():
    fit = learn_model([0] * 20 + [1], [0] * 21).fit
    assert (fit.counts.tolist(), fit.tried.tolist()) == ([[[20, 0], [1, 0]]], [[True, False]])


def test_a_refit_with_no_effort_still_mends_the_previous_model():
    adversary = outplay.strategy("tit-for-two-tats")
    ours = np.append([0, 1, 0, 0] * 10, uniform_play(adversary, 300)[0])
    theirs = adversary.player().respond(ours)
    first = refit(ours[:40], theirs[:40], CONTRACT, None, effort=0)
    second = refit(ours, theirs, CONTRACT, first, effort=0)
    assert (first.n_states, second.n_states) == (1, 3)
    assert second.fit.held_out.rounds == 300


def test_the_sweep_is_compiled_once_for_all_sizes():
    for adversary in outplay.random_psa(3, 0), outplay.random_joint_psa(9, 0, n_theirs=3):
        learn_model(*uniform_play(adversary, 1500), seed=0)
    assert len(compiled(sweep).signatures) == 1


@pytest.mark.parametrize("shape", [(1, 1), (1, 3), (3, 1), (2, 9), (9, 9)])
@pytest.mark.parametrize("rounds", [1, 2, 25])
def test_any_shape_and_length_gives_a_model_that_fits_the_game(shape, rounds):
    game, rng = outplay.Game(np.zeros(shape)), np.random.default_rng(rounds)
    ours, theirs = rng.integers(shape, size=(rounds, 2)).T
    model = refit(ours, theirs, game, None, effort=0.02, seed=0)
    assert (model.n_ours, model.n_theirs) == shape
    assert model.bias[states_along(model, ours, theirs)[:-1], theirs].all()


@pytest.mark.parametrize(
    ("ours", "theirs", "game", "message"),
    [
        ([0, 1], [0], None, "ours has 2 rounds, but theirs 1"),
        ([], [], None, "ours"),
        ([0, -1], [0, 0], None, r"ours\[1\] is -1"),
        ([0, 1], [0, 0.5], None, r"theirs\[1\] is 0.5"),
        ([0, 1], [0, 2], CONTRACT, r"theirs\[1\] is 2"),
        (["C", "D"], [0, 1], None, "ours"),
        ([[0, 1]], [[0, 1]], None, "one for each round"),
        ([0], [0], np.zeros((65, 2)), "at most 64 actions"),
    ],
)
def test_bad_input_is_named(ours, theirs, game, message):
    with pytest.raises(outplay.OutplayError, match=message):
        learn_model(ours, theirs, game=game)
