import functools
import math
import pickle

import numpy as np
import pytest

import outplay
from outplay import PRISONERS_DILEMMA, ArgumentError, ModelError, best_response
from outplay import from_axelrod as convert
from tests.reference import reference

axelrod = pytest.importorskip("axelrod")
C, D = axelrod.Action

CASES = reference("axelrod")["strategies"]
NOISY_CASES = [case for case in CASES if "noise_0.05" in case]


def name_of(case):
    return case["name"]


@functools.cache
def model_of(name, noise=0):
    return convert(getattr(axelrod, name)(), noise)


def reply(model, rounds=None, noise=0, game=PRISONERS_DILEMMA):
    return best_response(model, game, rounds, noise, time_limit=None)


def total_in_axelrod(player, opponent, rounds=200, **options):
    match = axelrod.Match((outplay.to_axelrod(player), opponent), rounds, **options)
    match.play()
    return match.final_score()[0]


def assert_earns(plan, opponent, matches, **options):
    totals = [total_in_axelrod(plan, opponent, seed=seed, **options) for seed in range(matches)]
    margin = 4 * np.std(totals) / math.sqrt(matches) + 1e-6
    assert np.mean(totals) == pytest.approx(plan.total_lower, abs=margin)


@pytest.mark.parametrize("case", CASES, ids=name_of)
def test_reference_values_and_their_replay(case):
    model, opponent = model_of(case["name"]), getattr(axelrod, case["name"])()
    assert model.inferred == (case["source"] == "lstar")
    assert reply(model).value == pytest.approx(case["long_run"], abs=1e-8)
    if "total_2000" in case:
        assert reply(model, 2000).total_lower == pytest.approx(case["total_2000"], abs=1e-5)
    plan = reply(model, 200)
    assert plan.total_lower == pytest.approx(case["total_200"], abs=1e-6)
    assert_earns(plan, opponent, matches=40 if axelrod.Classifiers["stochastic"](opponent) else 1)


@pytest.mark.parametrize("case", NOISY_CASES, ids=name_of)
def test_reference_values_under_noise_and_their_replay(case):
    model, expected = model_of(case["name"], 0.05), case["noise_0.05"]
    assert model == model_of(case["name"])  # so noise given to the planner alone is safe
    assert reply(model, noise=0.05).value == pytest.approx(expected["long_run"], abs=1e-8)
    plan = reply(model, 200, 0.05)
    assert plan.total_lower == pytest.approx(expected["total_200"], abs=1e-6)
    assert_earns(plan, getattr(axelrod, case["name"])(), matches=30, noise=0.05)


def test_a_subclass_that_ignores_its_table_is_not_read_from_it():
    with pytest.raises(ModelError, match=r"Mikkelson.*new states kept appearing"):
        convert(axelrod.SecondByMikkelson())


def test_a_transformed_table_is_inferred():
    model = convert(axelrod.strategy_transformers.FlipTransformer()(axelrod.CyclerCCD)())
    assert model.inferred
    assert model.player().respond([0] * 6).tolist() == [1, 1, 0] * 2


@pytest.mark.parametrize(("chance", "value"), [(0, 1), (0.25, 2), (1, 5)])
def test_the_instance_is_converted_not_its_class(chance, value):
    assert reply(convert(axelrod.Random(chance))).value == value


def test_a_player_that_has_played_is_converted_from_its_start_and_left_alone():
    predator = axelrod.Predator()
    before = convert(predator)
    axelrod.Match((predator, axelrod.Alternator()), 7).play()
    state = predator.fsm.state
    assert convert(predator) == before
    assert outplay.play(reply(before, 200).player(), predator, PRISONERS_DILEMMA, 200).total == 600
    assert (predator.fsm.state, len(predator.history)) == (state, 7)


def test_a_zero_determinant_strategy_depends_on_the_game():
    told = axelrod.ZDExtort2()
    told.set_match_attributes(game=axelrod.Game(r=4))
    for model in (convert(told), convert(axelrod.ZDExtort2(), game=[[4, 0], [5, 1]])):
        assert model.bias[model.transitions[model.start, 0, 0], 0] == pytest.approx(5 / 6)
    with pytest.raises(ModelError, match="not defined for this Axelrod game"):
        convert(axelrod.ZDExtort2(), game=outplay.CONTRACT)


def test_a_strategy_that_reads_the_length():
    with pytest.raises(ModelError, match="reads the length of the match; give rounds"):
        convert(axelrod.BackStabber())
    assert reply(convert(axelrod.BackStabber(), rounds=math.inf), 200).total_lower == 608
    plan = reply(convert(axelrod.BackStabber(), rounds=200), 200)
    assert plan.total_lower == pytest.approx(604)
    assert total_in_axelrod(plan, axelrod.BackStabber()) == 604


@pytest.mark.parametrize("name", ["ContriteTitForTat", "WinStayLoseShift"])
def test_noise_needs_a_model_inferred_with_it(name):
    with pytest.raises(ArgumentError, match="inferred without noise"):
        reply(model_of(name), noise=0.05)
    model, live = model_of(name, 0.05), getattr(axelrod, name)()
    assert isinstance(model, outplay.JointPSA)
    moves = axelrod.Match((axelrod.Random(0.8), live), 2000, noise=0.2, seed=0)
    intentions, choose = [], live.strategy
    live.strategy = lambda opponent: intentions.append(choose(opponent)) or intentions[-1]
    player = model.player()
    for (ours, theirs), intention in zip(moves.play(), intentions, strict=True):
        assert player.act() == intention.value
        player.observe(ours.value, theirs.value)


def test_a_count_that_only_noise_lets_grow_is_refused_under_noise():
    with pytest.raises(ModelError, match="Gladstein under noise"):
        convert(axelrod.SecondByGladstein(), noise=0.05)


class Patient(axelrod.Player):
    """Random moves never meet its grudge, but the best reply to a naive model does."""

    name = "Patient"

    def __init__(self):
        super().__init__()
        self.streak = 0

    def strategy(self, opponent):
        if self.streak < 60 and opponent.history:
            self.streak = (self.streak + 1) * (opponent.history[-1] == D)
        return D if self.streak == 60 else C


def test_inference_finds_a_state_that_random_tests_miss():
    plan = reply(convert(Patient()), 200)
    assert plan.automaton.n_states == 61
    assert total_in_axelrod(plan, Patient()) == pytest.approx(plan.total_lower)


def test_of_equal_replies_the_kindest_is_chosen():
    plan = reply(model_of("WinStayLoseShift"), 200)
    match = outplay.play(plan.player(), axelrod.WinStayLoseShift(), PRISONERS_DILEMMA, 200)
    assert (match.total, match.adversary_payoff * 200) == pytest.approx((602, 597))


class SecretlyRandom(axelrod.Player):
    name = "Secretly random"

    def strategy(self, opponent):
        return self._random.random_choice(0.9)


@pytest.mark.parametrize(
    ("player", "reason"),
    [
        (axelrod.FirstByFeld, "it is random, and not defined by a table"),
        (axelrod.AntiCycler, "new states kept appearing"),
        (axelrod.DBS, "too slow"),
        (SecretlyRandom, "answers the same moves in different ways"),
    ],
)
def test_refusals_give_the_reason(player, reason):
    with pytest.raises(ModelError, match=reason):
        convert(player())


def test_a_live_adversary_plays_as_in_axelrod():
    for kind in (axelrod.BackStabber, axelrod.GoByMajority, axelrod.Gradual):
        match = outplay.play(axelrod.CyclerCCD(), kind(), PRISONERS_DILEMMA, 30)
        expected = axelrod.Match((axelrod.CyclerCCD(), kind()), 30).play()
        assert list(zip(match.ours, match.theirs, strict=True)) == [
            (ours.value, theirs.value) for ours, theirs in expected
        ]


def test_a_live_adversary_is_seeded():
    def moves(seed):
        us = outplay.strategy("tit-for-tat")
        return outplay.play(us, axelrod.Random(), PRISONERS_DILEMMA, 50, seed).theirs.tolist()

    assert moves(1) == moves(1) != moves(2)


def test_a_game_may_list_defection_first():
    game = outplay.Game([[1, 5], [0, 3]], our_actions=["defect", "cooperate"])
    for opponent in (axelrod.TitFor2Tats(), axelrod.Predator()):
        plan = reply(convert(opponent, game=game), 200, game=game)
        expected = reply(convert(opponent), 200).total_lower
        assert plan.total_lower == expected == total_in_axelrod(plan, opponent)
        assert outplay.play(plan.player(), opponent, game, 200).total == expected


ENTRANTS = {
    "automaton": lambda: outplay.strategy("tit-for-tat"),
    "random automaton": lambda: outplay.strategy("extortion"),
    "automaton's player": lambda: outplay.strategy("joss").player(),
    "cycle": lambda: outplay.optimal_cycle(outplay.strategy("tit-for-two-tats"), PRISONERS_DILEMMA),
    "plan": lambda: reply(outplay.strategy("grudger"), 20),
    "plan's player": lambda: reply(outplay.strategy("grudger"), 20).player(),
    "belief plan": lambda: reply(model_of("EvolvedHMM5"), 5),
    "history adversary": lambda: outplay.ProfitLimiting(3),
    "learner": lambda: outplay.ModelLearner(PRISONERS_DILEMMA, 20, seed=0),
    "learner's class": lambda: outplay.ModelLearner,
}


@pytest.mark.parametrize("kind", ENTRANTS)
def test_an_entrant_clones_resets_and_pickles(kind):
    def moves(player):
        return axelrod.Match((player, axelrod.CyclerCCD()), 20, seed=3).play()

    entrant = outplay.to_axelrod(ENTRANTS[kind]())
    clone = entrant.clone()
    assert isinstance(clone, axelrod.Player)
    assert clone == entrant
    first = moves(entrant)
    assert not clone.history
    assert first == moves(entrant) == moves(clone)
    entrant.reset()
    assert entrant == entrant.clone()
    assert moves(pickle.loads(pickle.dumps(entrant))) == first


def test_our_automata_score_as_their_namesakes_in_a_tournament():
    def scores(*players):
        rivals = [axelrod.CyclerCCD(), axelrod.Prober()]
        tournament = axelrod.Tournament([*players, *rivals], turns=20, repetitions=1, seed=0)
        return tournament.play(progress_bar=False).scores

    ours = map(outplay.to_axelrod, map(outplay.strategy, ["tit-for-two-tats", "grudger"]))
    assert scores(*ours) == scores(axelrod.TitFor2Tats(), axelrod.Grudger())


def test_entrants_do_not_share_cached_matches():
    cache, opponent = axelrod.DeterministicCache(), axelrod.Cooperator()
    kind, mean = map(outplay.strategy, ["always-cooperate", "always-defect"])
    assert total_in_axelrod(kind, opponent, deterministic_cache=cache) == 600
    assert total_in_axelrod(mean, opponent, deterministic_cache=cache) == 1000


def test_a_function_is_told_the_match():
    def planner(game, rounds):
        return reply(outplay.strategy("tit-for-tat"), rounds, game=game).player()

    assert total_in_axelrod(planner, axelrod.TitForTat(), 10, game=axelrod.Game(r=4)) == 41


def test_the_command_line(cli):
    assert cli("solve", "axelrod:EvolvedFSM16", "--json").json["value"] == pytest.approx(11 / 3)
    noisy = cli("solve", "axelrod:evolved fsm 16", "--noise", 0.05, "--json").json
    assert noisy["value"] == pytest.approx(1.1475)
    assert cli("solve", "axelrod:Random(p=0.25)", "--json").json["value"] == 2
    assert "inferred" in cli("solve", "axelrod:TitForTat").out


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("EvolvedFSM61", "did you mean axelrod:EvolvedFSM"),
        ("FirstByFeld", "it is random"),
        ("Random(print(1))", "must be plain numbers"),
        ("Random(1)(2)", "must be plain numbers"),
        ("Random(1, 2)", "Random does not take"),
    ],
)
def test_the_command_line_refuses(cli, name, message):
    outcome = cli("solve", f"axelrod:{name}")
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err
