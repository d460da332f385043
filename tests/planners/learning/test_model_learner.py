import copy
import pickle

import numpy as np
import pytest

from outplay import (
    CONTRACT,
    DFA,
    PENNY_MATCHING,
    PRISONERS_DILEMMA,
    ROCK_PAPER_SCISSORS,
    ArgumentError,
    Game,
    LimitError,
    ModelLearner,
    best_response,
    play,
    random_dfa,
    random_joint_psa,
    random_psa,
    strategy,
)


def match_against(adversary, game, rounds, seed=0, told=True, noise=0.0):
    learner = ModelLearner(game, rounds if told else None, seed)
    return learner, play(learner, adversary, game, rounds, seed, noise=noise)


def optimum(adversary, game, noise=0.0):
    return float(best_response(adversary, game, noise=noise).value)


class Turncoat:
    """Plays as one automaton, and from round ``switch`` on as another."""

    def __init__(self, first, second, switch):
        self.players, self.switch, self.round = (first.player(0), second.player(0)), switch, 0

    def act(self):
        return self.players[self.round >= self.switch].act()

    def observe(self, ours, theirs):
        self.players[self.round >= self.switch].observe(ours, theirs)
        self.round += 1


@pytest.mark.parametrize("seed", range(3))
def test_a_short_match_is_not_worth_the_risk_of_a_trap(seed):
    _, match = match_against(strategy("grudger"), PRISONERS_DILEMMA, 200, seed)
    assert match.payoff > 2.95
    assert match.ours[-1] == 1  # the last round has no future to lose


def test_a_long_match_is_worth_a_probe():
    lenient = strategy("tit-for-two-tats")
    assert match_against(lenient, PRISONERS_DILEMMA, 3000)[1].payoff > 3.8


@pytest.mark.parametrize("name", ["tit-for-tat", "two-tits-for-tat", "suspicious-tit-for-tat"])
def test_it_makes_peace_after_a_quarrel(name):
    assert match_against(strategy(name), PRISONERS_DILEMMA, 2000)[1].payoff > 2.9


@pytest.mark.parametrize("rounds", [200, 20_000])
def test_it_makes_the_best_of_a_trap_once_it_is_in_one(rounds):
    sprung_by_anything = DFA([[1, 1], [2, 1], [2, 2]], [0, 0, 1])
    _, match = match_against(sprung_by_anything, PRISONERS_DILEMMA, rounds)
    assert match.payoffs[rounds // 2 :].mean() > 0.85


@pytest.mark.parametrize("flip_ours", [False, True])
@pytest.mark.parametrize("flip_theirs", [False, True])
def test_caution_comes_from_the_payoffs_however_actions_are_numbered(flip_ours, flip_theirs):
    rows, columns = slice(None, None, 1 - 2 * flip_ours), slice(None, None, 1 - 2 * flip_theirs)
    game = Game(100 * PRISONERS_DILEMMA.payoffs[rows, columns] - 1000)
    grudger = DFA(np.array([[0, 1], [1, 1]])[:, rows], np.array([0, 1])[columns])
    assert match_against(grudger, game, 200)[1].payoff > -705


@pytest.mark.parametrize("payoffs", [[[3, 1], [4, 0]], [[4, 0], [3, 2]]], ids=["chicken", "stag"])
def test_it_keeps_the_peace_in_other_dilemmas(payoffs):
    grudger = DFA([[0, 1], [1, 1]], [0, 1])
    assert match_against(grudger, Game(payoffs), 200)[1].payoff > payoffs[0][0] - 0.05


@pytest.mark.parametrize("shape", [(1, 1), (1, 3), (3, 1), (4, 2), (2, 5), (7, 7)])
def test_any_shape_of_game(shape):
    game = Game(np.random.default_rng(0).random(shape))
    adversary = random_dfa(2, 0, n_ours=shape[0], n_theirs=shape[1])
    learner, match = match_against(adversary, game, 300)
    assert match.payoffs[150:].mean() > optimum(adversary, game) - 0.05
    assert (learner.model().n_ours, learner.model().n_theirs) == shape


@pytest.mark.parametrize(
    ("adversary", "game", "told"),
    [
        (random_dfa(15, 1), CONTRACT, False),
        (random_psa(6, 2), PENNY_MATCHING, True),
        (random_psa(5, 3, permutation=True), CONTRACT, False),
        (random_joint_psa(3, 4), PRISONERS_DILEMMA, True),
        (random_psa(4, 5, n_ours=3, n_theirs=3), ROCK_PAPER_SCISSORS, True),
    ],
)
def test_regret_is_small_in_a_long_match(adversary, game, told):
    learner, match = match_against(adversary, game, 20_000, told=told)
    best, slack = optimum(adversary, game), 0.04 * game.payoff_range
    assert match.payoff > best - slack
    assert play(learner.plan().player(), adversary, game, 20_000, 0).payoff > best - slack


def test_it_follows_the_moves_that_noise_made():
    adversary = strategy("win-stay-lose-shift")
    _, match = match_against(adversary, PRISONERS_DILEMMA, 2000, noise=0.05)
    assert match.payoff > optimum(adversary, PRISONERS_DILEMMA, 0.05) - 0.25


@pytest.mark.parametrize(("states", "switch", "rounds"), [(2, 100, 300), (10, 10_000, 20_000)])
def test_it_learns_again_when_the_adversary_changes(states, switch, rounds):
    first = random_psa(states, 3) if states > 2 else DFA([[0, 1], [0, 1]], [0, 1])
    second = random_psa(states, 4) if states > 2 else DFA([[0, 1], [0, 1]], [1, 0])
    _, match = match_against(Turncoat(first, second, switch), PENNY_MATCHING, rounds)
    assert match.payoffs[(switch + rounds) // 2 :].mean() > optimum(second, PENNY_MATCHING) - 0.04


@pytest.mark.parametrize("cut", [5, 150])
def test_copies_and_questions_leave_its_play_unchanged(cut):
    adversary, rounds = random_psa(4, 0), 200
    _, whole = match_against(adversary, CONTRACT, rounds, seed=3, told=False)
    learner = ModelLearner(CONTRACT, seed=3)
    for ours, theirs in zip(whole.ours[:cut], whole.theirs[:cut], strict=True):
        learner.observe(ours, theirs)  # it need not be asked to act
    learner.plan()
    for twin in copy.deepcopy(learner), pickle.loads(pickle.dumps(learner)):
        for ours, theirs in zip(whole.ours[cut:], whole.theirs[cut:], strict=True):
            assert twin.act() == twin.act() == ours
            twin.observe(ours, theirs)


def test_a_learner_in_a_long_match_can_be_pickled():
    adversary = random_psa(4, 0)
    learner = ModelLearner(CONTRACT, 10_000, 0)
    play(learner, adversary, CONTRACT, 600, 0)
    twin = pickle.loads(pickle.dumps(learner))
    matches = [play(player, adversary, CONTRACT, 1000, 1) for player in (learner, twin)]
    assert np.array_equal(matches[0].ours, matches[1].ours)


def test_the_plan_counts_on_no_move_that_was_never_tried():
    learner = ModelLearner(PRISONERS_DILEMMA, seed=0)
    assert learner.model().bias.tolist() == [[0.5, 0.5]]
    for _ in range(50):
        learner.observe(0, 0)
    learner.observe(1, 0)  # nothing has followed it yet
    assert (learner.model().n_states, learner.plan().value) == (1, 3)


@pytest.mark.parametrize("rounds", [1, 2, 30])
def test_it_plays_on_if_the_match_outlasts_what_it_was_told(rounds):
    learner = ModelLearner(PENNY_MATCHING, rounds, 0)
    assert play(learner, DFA([[1, 1], [0, 0]], [0, 1]), PENNY_MATCHING, 100).payoff > 0.9


def test_it_begins_afresh_when_its_record_is_full(monkeypatch):
    monkeypatch.setattr("planners.learning.model_learner.MAX_ROUNDS", 100)
    learner, match = match_against(DFA([[0, 1], [0, 1]], [0, 1]), PENNY_MATCHING, 300)
    assert learner.model().fit.rounds == 100
    assert match.payoff > 0.9


def test_a_game_with_nothing_at_stake():
    assert match_against(random_psa(3, 0), Game([[2, 2], [2, 2]]), 300)[1].payoff == 2


@pytest.mark.parametrize("moves", [(2, 0), (0, -1), ("C", 0), (0, None), (0.5, 0)])
def test_moves_outside_the_game_are_refused(moves):
    with pytest.raises(ArgumentError, match="actions 0 to 1"):
        ModelLearner(CONTRACT).observe(*moves)


def test_bad_arguments_are_refused():
    with pytest.raises(ArgumentError, match="rounds"):
        ModelLearner(CONTRACT, rounds=0)
    with pytest.raises(ArgumentError, match="seed"):
        ModelLearner(CONTRACT, seed=-1)
    with pytest.raises(LimitError, match="64 actions"):
        ModelLearner(np.zeros((65, 2)))
