import numpy as np
import pytest

import outplay
from automata.players import PolicyPlayer
from outplay import PRISONERS_DILEMMA, OutplayError, play, strategy
from tests.oracles import behaviour, one_of_each


class Always:
    def __init__(self, action):
        self.action, self.seen = action, []

    def act(self):
        return self.action

    def observe(self, ours, theirs):
        self.seen.append((ours, theirs))


class Stepwise:
    """Hides a player's tables, so that the match is not compiled."""

    def __init__(self, player):
        self.act, self.observe = player.act, player.observe


def test_both_sides_see_the_learners_view():
    us, them = Always(1), Always(0)
    match = play(us, them, PRISONERS_DILEMMA, 3)
    assert us.seen == them.seen == [(1, 0)] * 3
    assert (match.payoff, match.total, match.adversary_payoff) == (5, 15, 0)


def test_a_plan_stands_for_its_player_on_our_side_only():
    plan = outplay.optimal_cycle(strategy("tit-for-two-tats"), PRISONERS_DILEMMA)
    assert play(plan, plan.automaton, PRISONERS_DILEMMA, 10).payoff == 4
    with pytest.raises(OutplayError, match="adversary"):
        play(Always(0), plan, PRISONERS_DILEMMA, 10)


def test_a_model_can_take_our_side():
    match = play(strategy("tit-for-tat"), strategy("alternator"), PRISONERS_DILEMMA, 5)
    assert match.ours.tolist() == [0, 0, 1, 0, 1]
    assert match.theirs.tolist() == [0, 1, 0, 1, 0]


@pytest.mark.parametrize("adversary", one_of_each(3, 2, 3), ids=repr)
def test_compiled_and_stepwise_matches_are_the_same(adversary):
    rng = np.random.default_rng(0)
    tables = rng.integers(2, size=5), rng.integers(5, size=(5, 2, 3))
    game = rng.random((2, 3))
    fast = play(PolicyPlayer(*tables, 0), adversary, game, 70_000, seed=4)
    slow = play(Stepwise(PolicyPlayer(*tables, 0)), adversary, game, 70_000, seed=4)
    assert np.array_equal(fast.ours, slow.ours)
    assert np.array_equal(fast.theirs, slow.theirs)
    assert fast.payoff == pytest.approx(game[fast.ours, fast.theirs].mean())


@pytest.mark.parametrize("adversary", one_of_each(4), ids=repr)
def test_replies_come_with_the_right_chances(adversary):
    replies = [adversary.player(seed).respond([1, 0]) @ [2, 1] for seed in range(1500)]
    expected = behaviour(adversary, 2).reshape(2, 2, 2, 2)[1, :, 0, :].ravel()
    assert np.bincount(replies, minlength=4) / 1500 == pytest.approx(expected, abs=0.045)


def test_noise_flips_both_sides_and_both_see_it():
    us = Always(0)
    match = play(us, strategy("always-cooperate"), PRISONERS_DILEMMA, 20_000, 0, noise=0.1)
    assert (match.counts / 20_000).ravel() == pytest.approx([0.81, 0.09, 0.09, 0.01], abs=0.01)
    assert us.seen == list(zip(match.ours, match.theirs, strict=True))


def test_progress_ends_at_one():
    shares = []
    play(Always(0), Always(0), outplay.CONTRACT, 1000, progress=shares.append)
    assert shares == sorted(shares)
    assert shares[-1] == 1


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"player": Always(2)}, "chose 2"),
        ({"player": Always(-1)}, "chose -1"),
        ({"adversary": Always(None)}, "adversary None"),
        ({"adversary": "tit-for-tat"}, "act"),
        ({"rounds": 0}, "rounds"),
        ({"rounds": 10**12}, "limit"),
        ({"seed": -1}, "seed"),
        ({"noise": 2}, "noise"),
        ({"game": outplay.ROCK_PAPER_SCISSORS}, "3 x 3"),
    ],
)
def test_bad_input(changes, message):
    usual = {"player": Always(0), "adversary": strategy("grudger"), "game": PRISONERS_DILEMMA}
    with pytest.raises(OutplayError, match=message):
        play(**usual | {"rounds": 5} | changes)
