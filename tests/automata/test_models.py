import copy
import pickle
from fractions import Fraction

import numpy as np
import pytest
from scipy import optimize, sparse

import outplay
from outplay import DFA, PRISONERS_DILEMMA, PSA, PTA, Game, JointPSA, ModelError
from tests.oracles import behaviour, one_of_each

TWO = [[0, 1], [0, 1]]


@pytest.mark.parametrize(
    ("game", "value"),
    [
        (outplay.CONTRACT, 0),
        (outplay.PENNY_MATCHING, 0.5),
        (PRISONERS_DILEMMA, 1),
        (outplay.ROCK_PAPER_SCISSORS, 0),
        (Game([[7]]), 7),
        (Game([[1e200, 0], [0, 1e200]]), 5e199),
        (Game([[1e-200, 0], [0, 1e-200]]), 5e-201),
    ],
)
def test_minimax_of_known_games(game, value):
    assert game.minimax() == value


@pytest.mark.parametrize("seed", range(10))
def test_minimax_equals_the_adversarys_linear_program(seed):
    rng = np.random.default_rng(seed)
    payoffs = rng.normal(size=rng.integers(1, 6, size=2))
    k, m = payoffs.shape
    ceiling = optimize.linprog(
        [0] * m + [1],
        np.c_[payoffs, -np.ones(k)],
        np.zeros(k),
        [[1] * m + [0]],
        [1],
        [(0, 1)] * m + [(None, None)],
    )
    assert Game(payoffs).minimax() == pytest.approx(ceiling.fun, abs=1e-9)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: DFA([[0, 2], [0, 1]], [0, 1]), r"state 0: transitions\[0\]\[1\] is 2"),
        (lambda: DFA([[0, -1], [0, 1]], [0, 1], state_names="ab"), "state 'a'.* is -1"),
        (lambda: DFA([[0, 1], [0]], [0, 1]), "state 1.*1 of 2 entries"),
        (lambda: DFA([[0, None], [0, 1]], [0, 1]), "state 0.*None"),
        (lambda: DFA([[0, 0.5], [0, 1]], [0, 1]), "state 0.*0.5"),
        (lambda: DFA([[0, 2**40], [0, 1]], [0, 1]), "state 0.*states are 0 to 1"),
        (lambda: DFA(TWO, [0]), "outputs has 1 rows"),
        (lambda: DFA(TWO, [0, 2], their_actions="CD"), r"state 1: outputs\[1\] is 2"),
        (lambda: DFA(TWO, [0, 1], start=2), "start is 2"),
        (lambda: DFA(TWO, [0, 1], state_names="aa"), "'a' twice"),
        (lambda: DFA([], []), "empty"),
        (lambda: DFA(3, [0]), r"transitions\[state\]\[ours\]"),
        (lambda: PSA(TWO, [0.5, np.nan]), r"state 1: bias\[1\] is nan"),
        (lambda: PSA(TWO, [0.5, 1.5]), "state 1.*not a probability"),
        (lambda: PSA(TWO, [[0.5, 0.5], [0.2, 0.2]]), "state 1.*sums to 0.4"),
        (lambda: JointPSA(TWO, [0, 1]), r"\[theirs\]"),
        (lambda: JointPSA([[[0, 0, 0]]], [0.5]), "bias has 2"),
        (lambda: PTA([[{0: 0.4}, 0]], [0]), r"state 0: transitions\[0\]\[0\] sums to 0.4"),
        (lambda: PTA([[0, {}]], [0]), r"transitions\[0\]\[1\] is missing"),
        (lambda: PTA([[0, {3: 1}]], [0]), r"\[0\]\[1\]: a target is 3"),
        (lambda: PTA([[0, {0: np.nan}]], [0]), r"\[0\]\[1\]: a probability is nan"),
        (lambda: PTA([[0, 1], [1]], [0, 1]), "state 1.*1 of 2 actions"),
        (lambda: PTA(TWO, [0, 1], start=[0.5, 0.6]), "start sums to 1.1"),
        (lambda: Game([[1, 2], [3]]), r"payoffs\[1\]"),
        (lambda: Game([[1, np.inf]]), r"payoffs\[0\]\[1\] is inf"),
        (lambda: Game([["1e999999999"]]), "not a finite number"),
        (lambda: Game([[1]], adversary_payoffs=[[1, 2]]), "adversary_payoffs"),
        (lambda: DFA(TWO, [0, 1]).for_game(outplay.ROCK_PAPER_SCISSORS), "game is 3 x 3"),
        (lambda: DFA(TWO, [0, 2]).for_game(PRISONERS_DILEMMA), "3 of its own"),
    ],
)
def test_a_bad_model_is_refused_with_the_place(build, message):
    with pytest.raises(ModelError, match=message):
        build()


def test_models_are_frozen_and_own_their_tables():
    table = np.array(TWO, np.int32)
    dfa = DFA(table, [0, 1])
    table[0, 0] = 1
    assert dfa == DFA(TWO, [0, 1]) == copy.deepcopy(dfa) != DFA(table, [0, 1])
    with pytest.raises(AttributeError):
        dfa.start = 1
    with pytest.raises(ValueError, match="read-only"):
        dfa.transitions[0, 0] = 1


@pytest.mark.parametrize("automaton", one_of_each(0), ids=repr)
def test_models_and_their_players_can_go_to_another_process(automaton):
    named = outplay.coins_into_transitions(automaton).as_inferred(noiseless=True)
    for model in (automaton, named):
        arrived, player = pickle.loads(pickle.dumps((model, model.player(seed=1))))
        assert (arrived, arrived.inferred) == (model, model.inferred)
        assert not arrived.bias.flags.writeable
        assert np.array_equal(player.respond([0, 1] * 20), model.player(1).respond([0, 1] * 20))


def test_every_way_to_write_a_pta_gives_the_same_one():
    dense = np.array([[[0.25, 0.75], [0, 1]], [[1, 0], [0.5, 0.5]]])
    untidy = outplay.SparseRows(
        [0, 3, 5, 6, 8], [1, 0, 1, 0, 1, 0, 1, 0], [0.5, 0.25, 0.25, 0, 1, 1, 0.5, 0.5]
    )
    for transitions in (
        dense.tolist(),
        [[{1: "3/4", 0: Fraction(1, 4)}, 1], [0, [0.5, 0.5]]],
        [sparse.csr_array(dense[:, 0]), sparse.coo_matrix(dense[:, 1])],
        untidy,
    ):
        assert PTA(transitions, [0.1, 0.9]) == PTA(dense, [[0.9, 0.1], [1 - 0.9, 0.9]])
    assert np.array_equal(PTA(untidy, [0, 1]).transitions, dense)


def test_numbers_keep_the_fractions_that_they_stand_for():
    awkward = Fraction(1, 10**20 + 1)
    assert PSA(TWO, [0.7, 1 / 3]).exact_bias.tolist() == [
        [Fraction(3, 10), Fraction(7, 10)],
        [Fraction(2, 3), Fraction(1, 3)],
    ]
    assert PSA(TWO, [awkward, 0]).exact_bias[0, 0] == 1 - awkward
    assert PSA([[0]], [[0.333333] * 3]).exact_bias[0, 0] == Fraction(1, 3)
    assert Game([[2**60 + 1, 0.1]]).exact_payoffs.tolist() == [[2**60 + 1, Fraction(1, 10)]]
    assert (outplay.random_psa(50, seed=0, n_theirs=3).exact_bias.sum(axis=1) == 1).all()


@pytest.mark.parametrize("automaton", one_of_each(0))
def test_actions_are_paired_by_name(automaton):
    backwards = automaton.replace(our_actions=["D", "C"], their_actions=["D", "C"])
    # Swapping both sides' actions reverses the order in which the histories are listed.
    fitted = backwards.for_game(PRISONERS_DILEMMA)
    assert behaviour(fitted) == pytest.approx(behaviour(automaton)[::-1])
    assert backwards.for_game(outplay.CONTRACT) is backwards


def test_a_dfa_need_not_play_all_its_actions():
    rock = DFA([[0, 0, 0]], [0])
    assert rock.expected_payoffs(outplay.ROCK_PAPER_SCISSORS).tolist() == [[0, 1, -1]]
