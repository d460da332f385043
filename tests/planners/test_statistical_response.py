import functools
from fractions import Fraction
from itertools import product
from operator import mul

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from outplay import (
    CONTRACT,
    PENNY_MATCHING,
    PRISONERS_DILEMMA,
    ArgumentError,
    Game,
    HalfSpaces,
    LimitError,
    LinearStatistical,
    Threshold,
    best_response,
    play,
)
from planners.balance import unsteady_rounds

small = st.integers(-3, 3)
tables = st.tuples(st.tuples(small, small), st.tuples(small, small))
fractions = st.fractions(-2, 2, max_denominator=4)
lines = st.tuples(fractions, fractions)
weighted = st.builds(LinearStatistical, weights=tables, first_move=st.integers(0, 1))
planar = st.one_of(
    st.builds(Threshold, st.fractions(0, 1, max_denominator=7)),
    st.builds(LinearStatistical, fractions, fractions),
    st.builds(HalfSpaces, st.lists(lines, min_size=2, max_size=3)),
)
reals = st.floats(-2, 2)
irregular = st.builds(LinearStatistical, weights=st.tuples(*[st.tuples(reals, reals)] * 2))
games = st.sampled_from([CONTRACT, PENNY_MATCHING, PRISONERS_DILEMMA]) | st.builds(Game, tables)


def searched_total(adversary, game, rounds, noise=0):
    """The best total, by recursion over every way that the match can go."""

    payoffs = game.payoffs.astype(int).ravel().tolist()
    chances = {  # of each pair of moves, by the pair that was meant
        meant: [
            (pair, chance)
            for pair, (ours, theirs) in enumerate(product((0, 1), repeat=2))
            if (chance := abs((ours == meant[0]) - noise) * abs((theirs == meant[1]) - noise))
        ]
        for meant in product((0, 1), repeat=2)
    }

    @functools.cache
    def best(counts):
        if sum(counts) == rounds:
            return 0
        is_positive = all(sum(map(mul, row, counts)) > 0 for row in adversary.integer_weights)
        theirs = int(is_positive) if any(counts) else adversary.first_move
        return max(
            sum(chance * total_after(counts, pair) for pair, chance in chances[ours, theirs])
            for ours in (0, 1)
        )

    def total_after(counts, pair):
        return payoffs[pair] + best((*counts[:pair], counts[pair] + 1, *counts[pair + 1 :]))

    return best((0, 0, 0, 0))


@settings(max_examples=120)
@given(planar | weighted | irregular, games, st.integers(1, 12))
def test_finite_matches_agree_with_search(adversary, game, rounds):
    total = searched_total(adversary, game, rounds)
    assert best_response(adversary, game, rounds, exact=True).total_upper == total
    plan = best_response(adversary, game, rounds)
    match = play(plan.player(), adversary, game, rounds)
    assert plan.total_lower == pytest.approx(total)
    assert match.total == total
    assert plan.adversary_payoff == pytest.approx(match.adversary_payoff)


@given(planar | weighted | irregular, games, st.integers(1, 5))
def test_noisy_finite_matches_agree_with_search(adversary, game, rounds):
    total = searched_total(adversary, game, rounds, Fraction(1, 10))
    assert best_response(adversary, game, rounds, 0.1, exact=True).total_lower == total
    assert best_response(adversary, game, rounds, 0.1).total_lower == pytest.approx(total)


@settings(max_examples=80)
@given(weighted, games)
def test_the_long_run_is_the_limit_of_finite_matches(adversary, game):
    rounds, plan = 200, best_response(adversary, game)
    slack = game.payoff_range * unsteady_rounds(adversary) / rounds + 1e-9
    match = play(plan.player(), adversary, game, rounds)
    assert match.payoff == pytest.approx(plan.value, abs=slack)
    assert best_response(adversary, game, rounds).value == pytest.approx(plan.value, abs=slack)


@given(lines)
def test_theorem_4_1_penny_matching_is_optimal_for_every_slope(line):
    alpha, beta = line
    adversary = LinearStatistical(alpha, beta)
    optimum = 0 if beta >= 1 else 1 if alpha + beta <= 0 else (1 - beta) / (1 + alpha)
    assert best_response(adversary, CONTRACT, exact=True).value == optimum
    matched = play(adversary.player(), adversary, CONTRACT, 16)
    assert matched.total == searched_total(adversary, CONTRACT, 16)


@given(st.lists(lines, min_size=1, max_size=4))
def test_an_intersection_pays_as_its_worst_line(lines):
    optima = [best_response(LinearStatistical(*line), CONTRACT).value for line in lines]
    assert best_response(HalfSpaces(lines), CONTRACT).value == min(optima)


def test_penny_matching_can_fail_in_three_dimensions():
    adversary = LinearStatistical(weights=[[1, 0], [3, -1]])
    assert best_response(adversary, CONTRACT).value == 0.75
    assert play(adversary.player(), adversary, CONTRACT, 1000).payoff == 0.5


def test_contract_has_a_closed_form_at_any_length():
    plan = best_response(Threshold("2/7"), CONTRACT, 10**12, exact=True)
    assert plan.total_lower == plan.total_upper == -(-2 * (10**12 - 1) // 7)


@pytest.mark.parametrize(
    ("adversary", "game"),
    [
        (Threshold(0.4), CONTRACT),
        (LinearStatistical(1, 0.2), PRISONERS_DILEMMA),
        (LinearStatistical(weights=[[1, 4], [0, -2]]), CONTRACT),
        (LinearStatistical(weights=[[1, -4], [-2, -2]]), PRISONERS_DILEMMA),
    ],
    ids=repr,
)
def test_the_noisy_long_run_is_earned_and_not_beaten(adversary, game):
    plan = best_response(adversary, game, noise=0.05)
    match = play(plan.player(), adversary, game, 30_000, seed=0, noise=0.05)
    tolerance = 0.02 * game.payoff_range
    assert match.payoff == pytest.approx(plan.value, abs=tolerance)
    assert plan.adversary_payoff == pytest.approx(match.adversary_payoff, abs=tolerance)
    finite = best_response(adversary, game, 500, noise=0.05)
    assert finite.value == pytest.approx(plan.value, abs=tolerance)


def test_a_match_too_long_to_solve_gets_bounds_that_hold():
    adversary = LinearStatistical(weights=[[0.31416, 0.72718], [-0.5, -0.61803]])
    plan = best_response(adversary, CONTRACT, 20_000)
    assert plan.converged
    assert plan.lower <= play(plan.player(), adversary, CONTRACT, 20_000).payoff <= plan.upper
    assert not best_response(adversary, CONTRACT, 1000).converged


def test_what_cannot_be_solved_is_refused():
    corner = HalfSpaces([(0.5, 0.4), (4, -1)])
    with pytest.raises(ArgumentError, match="give a number of rounds"):
        best_response(corner, PRISONERS_DILEMMA)
    with pytest.raises(LimitError, match=r"above the limit of \d+ for"):
        best_response(corner, PRISONERS_DILEMMA, 10**9)
    with pytest.raises(LimitError, match="above the limit"):
        best_response(Threshold(0.5), CONTRACT, 10**6, noise=0.1)
    trap = LinearStatistical(weights=[[-1, 1], [-1, 1]], first_move=1)
    with pytest.raises(ArgumentError, match="trap"):
        best_response(trap, CONTRACT, noise=0.1)
