import math
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.history_families import index_sets, settled_payoff
from outplay import (
    CONTRACT,
    PSA,
    OutplayError,
    PastSacrifice,
    SacrificeLearner,
    optimal_cycle,
    play,
)
from tests.reference import reference

CASES = reference("history")["past_sacrifice"]["cases"]


@pytest.fixture(scope="module")
def optima():
    return {
        indices: Fraction(optimal_cycle(PastSacrifice(indices), CONTRACT).value).limit_denominator(
            99
        )
        for indices in index_sets(10)
    }


@pytest.mark.parametrize("case", CASES, ids=lambda case: str(case["S"]))
def test_each_variant_earns_the_reference_value(case):
    adversary, blocks = PastSacrifice(case["S"]), Fraction(case["block_learner"])
    assert settled_payoff(SacrificeLearner(10, probing=False), adversary, 300) == blocks
    assert settled_payoff(SacrificeLearner(), adversary, 300) == blocks
    assert settled_payoff(SacrificeLearner(10), adversary, 300) >= blocks
    told = SacrificeLearner(largest=max(case["S"]))
    assert settled_payoff(told, adversary, 300) == Fraction(case["optimum"])


def test_theorem_3_1_blocks_earn_half_the_optimum_on_every_set(optima):
    assert len(optima) == 1013
    for indices, optimum in optima.items():
        earned = settled_payoff(SacrificeLearner(), PastSacrifice(indices), 250)
        assert earned == Fraction(1, 2 * math.gcd(*indices)) >= optimum / 2


def test_safe_probing_is_never_worse_than_blocks_and_nearly_optimal_on_average(optima):
    ratios = []
    for indices, optimum in optima.items():
        earned = settled_payoff(SacrificeLearner(10), PastSacrifice(indices), 250)
        assert Fraction(1, 2 * math.gcd(*indices)) <= earned <= optimum
        ratios.append(earned / optimum)
    assert sum(ratios) / len(ratios) >= 0.9


def test_the_largest_index_gives_the_optimum(optima):
    for indices in list(optima)[::7]:
        learner = SacrificeLearner(largest=indices[-1])
        assert settled_payoff(learner, PastSacrifice(indices), 250) == optima[indices]


@pytest.mark.parametrize("length", [None, 1000])
def test_learns_at_length_1000(length):
    # The first two indices share a factor, so only a flood can reach the odd rounds.
    adversary = PastSacrifice([2, 4, 999])
    match = play(SacrificeLearner(length), adversary, CONTRACT, 4000)
    assert match.payoffs[100:900].mean() == 0.25
    assert match.payoffs[2000:].mean() == 0.5


@given(st.sets(st.integers(1, 30), min_size=2, max_size=4))
def test_the_flood_is_over_by_the_square_of_the_length(indices):
    flood, (first, second) = max(indices) ** 2 + 2 * max(indices), sorted(indices)[:2]
    match = play(SacrificeLearner(), PastSacrifice(indices), CONTRACT, flood + 4 * (second - first))
    assert match.payoffs[flood:].sum() * math.gcd(*indices) == 2 * (second - first)


@pytest.mark.parametrize("options", [{}, {"length": 4}, {"largest": 4}])
def test_keeps_playing_against_an_adversary_outside_the_class(options):
    match = play(SacrificeLearner(**options), PSA([[0, 0]], [0.9]), CONTRACT, 500, 0, noise=0.02)
    assert match.payoff > 0.1


@pytest.mark.parametrize("options", [{"length": 0}, {"largest": 25}, {"length": 3, "largest": 4}])
def test_bad_arguments_are_refused(options):
    with pytest.raises(OutplayError, match=r"length|largest"):
        SacrificeLearner(**options)
