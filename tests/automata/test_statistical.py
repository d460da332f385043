from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from outplay import HalfSpaces, LinearStatistical, OutplayError, Threshold

fractions = st.fractions(-3, 3, max_denominator=4)
lines = st.tuples(fractions, fractions)
matches = st.lists(st.tuples(st.integers(0, 1), st.integers(0, 1)), min_size=12, max_size=40)


def assert_follows(adversary, rule, moves):
    player, counts = adversary.player(), np.zeros((2, 2), object)
    for played, pair in enumerate(moves):
        assert player.act() == rule(counts * Fraction(1, played or 1))
        player.observe(*pair)
        counts[pair] += 1


@given(st.fractions(0, 1, max_denominator=6), matches)
def test_threshold_follows_the_definition(theta, moves):
    assert_follows(Threshold(theta), lambda p: p[1, 1] < theta, moves)


@given(lines, matches)
def test_line_follows_the_definition(line, moves):
    assert_follows(LinearStatistical(*line), lambda p: line[0] * p[1, 1] + line[1] < p[0, 0], moves)


@given(st.lists(lines, min_size=1, max_size=3), matches)
def test_half_spaces_follow_the_definition(lines, moves):
    def rule(p):
        return all(alpha * p[1, 1] + beta < p[0, 0] for alpha, beta in lines)

    assert_follows(HalfSpaces(lines), rule, moves)


@given(st.tuples(lines, lines), st.integers(0, 1), matches)
def test_weights_follow_the_definition(weights, first, moves):
    adversary = LinearStatistical(weights=weights, first_move=first)
    assert_follows(adversary, lambda p: (p * weights).sum() > 0 if p.any() else first, moves)


def test_a_number_is_the_same_however_it_is_written():
    assert Threshold(0.1) == Threshold("1/10") == Threshold(Fraction(1, 10)) != Threshold(0.2)
    assert Threshold(np.float64(1 / 3)).theta == Fraction(1, 3)
    assert HalfSpaces(zip([1, "1/2"], [0.25, 0], strict=True)) == HalfSpaces([[1, "1/4"], [0.5, 0]])


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Threshold(30), "from 0 to 1"),
        (lambda: Threshold(float("nan")), "not a finite number"),
        (lambda: Threshold([0.5]), "not a number"),
        (lambda: LinearStatistical(1), "beta is missing"),
        (lambda: LinearStatistical(1, "1e400"), "not a finite number"),
        (lambda: LinearStatistical(1, 0, first_move=1), "either alpha and beta"),
        (lambda: LinearStatistical(weights=[1, 0, 3, -1]), "w00, w01"),
        (lambda: LinearStatistical(weights=[[1, 0]]), "2 rows"),
        (lambda: LinearStatistical(weights=[[1, 0], [0, 1]], first_move=2), "0 or 1"),
        (lambda: HalfSpaces([]), "not empty"),
        (lambda: HalfSpaces([(1, 0), (2,)]), r"lines\[1\]"),
        (lambda: HalfSpaces([(1, 0)] * 10_001), "above the limit"),
    ],
)
def test_bad_arguments_name_the_cause(build, message):
    with pytest.raises(OutplayError, match=message):
        build()
