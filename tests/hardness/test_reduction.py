import itertools
import pickle
import random
from fractions import Fraction

import pytest

import outplay
from hardness.dimacs import parse
from hardness.gadgets import gadgets_of
from outplay import ArthurMerlinGame, Circuit, Diagram, Game, reduce_to_pta
from tests.hardness.oracles import belief_tree_payoff, expected_payoff, random_protocol
from tests.reference import reference

REFERENCE = reference("reduction")
GUESS_THE_COIN = ArthurMerlinGame({1: "merlin", 2: 0.5}, [[1, 2], [-1, -2]])
NAMED_GAMES = [
    outplay.PRISONERS_DILEMMA,
    outplay.CONTRACT,
    outplay.PENNY_MATCHING,
    Game([[1, 2], [0, 3]]),
    Game([[4, 3], [2, "1/3"]]),
]


def is_easy(payoffs):
    return max(map(min, payoffs)) == max(map(max, payoffs))


def random_game(rng):
    while is_easy(payoffs := [[rng.randint(-2, 3) for _ in "ab"] for _ in "ab"]):
        pass
    return Game(payoffs)


def exact_plan(reduction):
    pta, game, rounds = reduction.pta, reduction.game, reduction.rounds
    plan = outplay.plan_horizon(pta, game, rounds, exact=True, time_limit=None)
    assert plan.lower == plan.upper
    return plan


@pytest.mark.parametrize("case", REFERENCE["cases"], ids=lambda case: case["name"])
def test_reference_cases_through_the_general_planner(case):
    protocol = parse(case["text"])
    for row in case["pta"]:
        game, mode = REFERENCE["games"][row["game"]], row["mode"]
        reduction = reduce_to_pta(protocol, game, row["T"], row["R"], mode=mode)
        value = Fraction(case["value" if mode == "acceptance" else "satisfied_fraction"])
        optimum = Fraction(row["optimal_average_payoff"])
        assert (reduction.rounds, reduction.n_checks) == (row["N"], case["checks"])
        assert protocol.value(mode) == reduction.protocol_value(optimum) == value
        assert exact_plan(reduction).lower == reduction.optimal_payoff(value) == optimum


@pytest.mark.parametrize("seed", range(60))
def test_random_protocols_and_games(seed):
    rng = random.Random(seed)
    game = NAMED_GAMES[seed % 5] if seed < 30 else random_game(rng)
    protocol, mode = random_protocol(seed), rng.choice(["acceptance", "acceptance", "fraction"])
    reduction = reduce_to_pta(protocol, game, passes=rng.choice([1, 1, 2, 3]), mode=mode)
    plan, value = exact_plan(reduction), protocol.value(mode)
    assert plan.lower == reduction.optimal_payoff(value)
    assert reduction.protocol_value(plan.lower) == value
    if mode == "acceptance":
        assert protocol.acceptance(reduction.merlin_strategy(plan)) == value


def test_every_small_game_is_hard_or_refused():
    for entries in itertools.product(range(3), repeat=4):
        game = Game([entries[:2], entries[2:]])
        if is_easy(game.payoffs.tolist()):
            with pytest.raises(outplay.ModelError, match="always earns the maximum"):
                reduce_to_pta(GUESS_THE_COIN, game)
        else:
            reduction = reduce_to_pta(GUESS_THE_COIN, game, reward_rounds=2)
            optimum = belief_tree_payoff(reduction.pta, game, reduction.rounds)
            assert optimum == reduction.no_threshold < reduction.yes_threshold


@pytest.mark.parametrize("game", NAMED_GAMES, ids=repr)
@pytest.mark.parametrize("mode", ["acceptance", "fraction"])
def test_the_best_strategy_earns_the_optimum_over_two_passes(game, mode):
    protocol = ArthurMerlinGame({1: "merlin", 2: "1/5"}, [[1, -2], [-1, 2]])
    reduction = reduce_to_pta(protocol, game, reward_rounds=2, passes=2, mode=mode)
    earned = expected_payoff(reduction.player, reduction.pta, game, reduction.rounds)
    assert earned == reduction.optimal_payoff(protocol.value(mode))


@pytest.mark.parametrize(
    "verifier",
    [
        Circuit({"same": ("xnor", 1, 2)}),
        Diagram({"x": (1, "no", "yes"), "no": (2, True, False), "yes": (2, False, True)}),
    ],
    ids=repr,
)
def test_any_strategy_earns_the_payoff_of_its_own_value(verifier):
    protocol, game = ArthurMerlinGame({1: "merlin", 2: "1/5"}, verifier), NAMED_GAMES[0]
    reduction = reduce_to_pta(protocol, game, reward_rounds=1)
    assert exact_plan(reduction).lower == reduction.optimal_payoff("4/5")

    def contrary():
        return reduction.player(lambda sent: 1)

    earned = expected_payoff(contrary, reduction.pta, game, reduction.rounds)
    assert earned == reduction.optimal_payoff("1/5")
    assert protocol.acceptance(reduction.merlin_strategy(contrary)) == Fraction(1, 5)


def test_a_protocol_of_no_bits():
    for clauses, value in ([], 1), ([[]], 0):
        reduction = reduce_to_pta(ArthurMerlinGame({}, clauses), NAMED_GAMES[0], mode="fraction")
        earned = expected_payoff(reduction.player, reduction.pta, reduction.game, reduction.rounds)
        assert earned == exact_plan(reduction).lower == reduction.optimal_payoff(value)


@pytest.mark.parametrize("game", NAMED_GAMES, ids=repr)
def test_the_defaults_give_the_proven_gaps(game):
    gadgets = gadgets_of(game)
    for seed in range(10):
        protocol = random_protocol(seed)
        once = reduce_to_pta(protocol, game)
        assert once.gap == (gadgets.high - gadgets.low) / (4 * once.n_checks)
        assert reduce_to_pta(protocol, game, passes="auto").gap >= (gadgets.high - gadgets.low) / 8


def test_a_false_qbf_is_only_the_least_gap_below_yes():
    protocol = parse("p cnf 5 2\na 1 2 3 4 0\ne 5 0\n1 2 5 0\n3 4 -5 0")
    reduction = reduce_to_pta(protocol, outplay.CONTRACT)
    shortfall = reduction.yes_threshold - reduction.optimal_payoff(protocol.value())
    assert shortfall == reduction.least_gap == reduction.gap / 8


@pytest.mark.parametrize("passes", [1, 2, 50])
def test_the_inverse(passes):
    reduction = reduce_to_pta(GUESS_THE_COIN, NAMED_GAMES[3], passes=passes)
    for value in map(Fraction, ["0", "1", "1/3", "12345678901234567890/98765432109876543211"]):
        payoff = reduction.optimal_payoff(value)
        assert reduction.protocol_value(payoff) == value
        assert reduction.protocol_value(float(payoff)) == pytest.approx(float(value), abs=1e-9)
    assert (reduction.protocol_value(0.0), reduction.protocol_value(3)) == (0, 1)
    between = (reduction.yes_threshold + reduction.no_threshold) / 2
    assert reduction.optimal_payoff(reduction.protocol_value(between)) == pytest.approx(between)


def test_states_are_reachable_and_have_distinct_names():
    for seed in range(40):
        protocol = random_protocol(seed, most_bits=7)
        mode = "fraction" if seed % 3 else "acceptance"
        pta = reduce_to_pta(protocol, NAMED_GAMES[seed % 5], passes=1 + seed % 2, mode=mode).pta
        reached = {pta.start}
        while more := {t for q in reached for a in (0, 1) for t in pta.successors(q, a)} - reached:
            reached |= more
        names = list(pta.state_names)
        assert len(reached) == len(set(names)) == pta.n_states
        assert names == pta.state_names[:]


def test_names_say_what_is_left_of_the_check():
    pta = pickle.loads(pickle.dumps(reduce_to_pta(GUESS_THE_COIN, NAMED_GAMES[0]).pta))
    wanted = {"deal", "x1? (~x1|~x2)", "x1=0 refund 1 (x2)", "x2=1 (fail)", "claim? (pass)", "bad"}
    assert wanted <= set(pta.state_names)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: reduce_to_pta(GUESS_THE_COIN, [[0, 1], [1, 1]]), "action 1 always earns"),
        (lambda: reduce_to_pta(GUESS_THE_COIN, outplay.ROCK_PAPER_SCISSORS), "2 x 2"),
        (lambda: reduce_to_pta("file.sdimacs", outplay.CONTRACT), "must be an ArthurMerlinGame"),
        (lambda: reduce_to_pta(GUESS_THE_COIN, outplay.CONTRACT, 0), "reward_rounds must be"),
        (lambda: reduce_to_pta(GUESS_THE_COIN, outplay.CONTRACT, passes=0), "passes must be"),
        (lambda: reduce_to_pta(GUESS_THE_COIN, outplay.CONTRACT, 10**9, 2), "limit of"),
        (lambda: reduce_to_pta(GUESS_THE_COIN, [[1, 0], [0, -1e15]]), "limit of"),
        (lambda: reduce_to_pta(GUESS_THE_COIN, outplay.CONTRACT).optimal_payoff(2), "0 to 1"),
        (lambda: reduce_to_pta(GUESS_THE_COIN, outplay.CONTRACT).protocol_value(4), "per round"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(outplay.OutplayError, match=message):
        call()


def test_rewards_too_short_to_be_worth_a_second_pass():
    # In this game, a coin that is always 0 pays less than the bad state does.
    protocol = ArthurMerlinGame(dict.fromkeys(range(1, 11), 0) | {11: 0.5}, [[11]])
    game = NAMED_GAMES[3]
    with pytest.raises(outplay.ArgumentError, match="reward_rounds must be at least 3"):
        reduce_to_pta(protocol, game, reward_rounds=2, passes=2)
    reduction = reduce_to_pta(protocol, game, reward_rounds=3, passes=2)
    assert exact_plan(reduction).lower == reduction.no_threshold
