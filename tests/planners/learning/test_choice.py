import pytest

import outplay
from outplay import CONTRACT, PENNY_MATCHING, PRISONERS_DILEMMA, learner_for
from planners.learning.choice import LEARNERS, learner_name

SACRIFICES = outplay.PastSacrifice([2, 3, 5])
WEIGHTS = outplay.LinearStatistical(weights=[[1, 0], [3, -1]])


@pytest.mark.parametrize(
    ("adversary", "game", "name"),
    [
        (SACRIFICES, CONTRACT, "sacrifice"),
        (SACRIFICES, outplay.Game([[2, 2], [2, 7]]), "sacrifice"),
        (SACRIFICES, PENNY_MATCHING, "winnow"),
        (outplay.RecentHistory("u1 & v2 & ~u3 | ~v1", 4), PENNY_MATCHING, "winnow"),
        (outplay.RecentHistory(lambda u, v: sum(u + v) % 3 == 0, 2), PENNY_MATCHING, "elimination"),
        (outplay.Threshold(0.3), CONTRACT, "threshold"),
        (outplay.LinearStatistical(2, 0.1), PENNY_MATCHING, "linear"),
        (WEIGHTS, CONTRACT, "weights"),
        (outplay.HalfSpaces([(0.5, 0.4), (4, -1)]), CONTRACT, "half-spaces"),
    ],
    ids=str,
)
def test_the_chosen_learner_nears_the_optimum(adversary, game, name):
    assert learner_name(adversary, game) == name
    match = outplay.play(learner_for(adversary, game), adversary, game, 2000)
    optimum = outplay.best_response(adversary, game).value
    assert match.payoff == pytest.approx(optimum, abs=0.03 * game.payoff_range)


@pytest.mark.parametrize(
    ("adversary", "game"),
    [
        (outplay.strategy("tit-for-tat"), CONTRACT),
        (SACRIFICES, PRISONERS_DILEMMA),
        (outplay.ProfitLimiting(3), CONTRACT),
        (outplay.RecentHistory(lambda u, v: u[0], 30), PENNY_MATCHING),
    ],
    ids=str,
)
def test_with_no_theorem_it_learns_a_model(adversary, game):
    assert learner_name(adversary, game) == "model"


@pytest.mark.parametrize("name", sorted(LEARNERS.keys() - {"model"}))
def test_a_named_learner_plays_only_two_by_two_games(name):
    assert isinstance(learner_for(SACRIFICES, CONTRACT, name=name), outplay.Player)
    with pytest.raises(outplay.ModelError, match="only 2 x 2"):
        learner_for(SACRIFICES, outplay.ROCK_PAPER_SCISSORS, name=name)


def test_bad_names_are_refused():
    with pytest.raises(outplay.ArgumentError, match="one of model, sacrifice"):
        learner_for(SACRIFICES, CONTRACT, name="oracle")
    with pytest.raises(outplay.ArgumentError, match="history length"):
        learner_for(WEIGHTS, CONTRACT, name="winnow")
