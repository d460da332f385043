import itertools
import math
from fractions import Fraction

import numpy as np
import pytest

import outplay


@pytest.mark.parametrize("bits", [1, 3, 6])
def test_random_play_takes_as_long_as_the_lock_says(bits):
    times = outplay.lock_opening_times(bits, trials=300, seed=bits)
    moves = outplay.combination_lock([1] * bits).transitions[:bits]
    stays_shut = np.eye(bits + 1)[moves].mean(axis=1)[:, :bits]
    assert np.linalg.solve(np.eye(bits) - stays_shut, np.ones(bits))[0] == pytest.approx(
        times.random_play
    )
    assert abs(times.mean - times.random_play) < 4 * times.standard_error
    assert times.lower_bound < times.random_play


class Alternator:
    def __init__(self):
        self.act = itertools.cycle([0, 1]).__next__

    def observe(self, ours, theirs):
        pass


def test_a_given_player_is_measured():
    one_bit = outplay.lock_opening_times(1, 200, Alternator, seed=0)
    assert abs(one_bit.mean - one_bit.lower_bound) < 4 * one_bit.standard_error
    assert outplay.lock_opening_times(4, 20, Alternator, seed=0).mean == math.inf


@pytest.mark.parametrize("wait", range(6))
def test_waiting_longer_always_earns_more(wait):
    pta, player = outplay.no_optimal_strategy(), outplay.waiting_player(wait)
    belief = pta.start_distribution
    for _ in range(wait + 5):
        belief = belief @ pta.transitions[:, (ours := player.act())]
        player.observe(ours, 0)
    earned = belief @ pta.expected_payoffs(outplay.PENNY_MATCHING)[:, player.act()]
    assert earned == 1 - Fraction(1, 2 ** (wait + 1))


def test_the_best_wait_grows_with_the_horizon():
    pta, waits = outplay.no_optimal_strategy(), []
    for rounds in (4, 12, 40):
        plan = outplay.plan_horizon(
            pta, outplay.PENNY_MATCHING, rounds, exact=True, time_limit=None
        )
        totals = [
            Fraction(rounds, 2) + Fraction(rounds - wait - 1, 2) * (1 - Fraction(1, 2**wait))
            for wait in range(rounds)
        ]
        assert plan.lower == max(totals) / rounds
        waits.append(totals.index(max(totals)))
    assert waits[0] < waits[1] < waits[2]
