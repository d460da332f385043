import math
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest

import outplay
from automata.cover.chain import random_walk, rarity_bound
from automata.cover.sampling import sampled_cover_time
from outplay import DFA, cover_time
from tests.oracles import one_of_each, successors

TABLE = {
    "ring": (lambda s, n: [(s + 1) % n] * 2, [2, 3, 4, 5, 6, 7]),
    "lazy ring": (lambda s, n: [s, (s + 1) % n], [4, 6, 8, 10, 12, 14]),
    "two-way ring": (lambda s, n: [(s - 1) % n, (s + 1) % n], [3, 5, 9, 13, 18, 24]),
    "complete": (lambda s, n: [t for t in range(n) if t != s], [3, 5, 7, 10, 13, 17]),
    "lock": (lambda s, n: [0, min(s + 1, n - 1)], [5, 10, 22, 44, 89, 178]),
}


def shaped(name, n):
    return DFA([TABLE[name][0](state, n) for state in range(n)], [0] * n)


def by_definition(automaton):
    def from_start(start):
        walks, steps = {(frozenset([start]), start): Fraction(1)}, 0
        while 2 * sum(p for (seen, _), p in walks.items() if len(seen) == automaton.n_states) <= 1:
            later = Counter()
            for (seen, state), chance in walks.items():
                for ours, theirs in np.ndindex(automaton.n_ours, automaton.n_theirs):
                    move = chance * automaton.exact_bias[state, theirs] / automaton.n_ours
                    for target, p in successors(automaton, state, ours, theirs).items():
                        later[seen | {target}, target] += move * p
            walks, steps = later, steps + 1
        return steps

    return max(map(from_start, range(automaton.n_states)))


@pytest.mark.parametrize("name", TABLE)
def test_known_cover_times(name):
    found = [cover_time(shaped(name, n)) for n in range(3, 9)]
    assert [(c.lower, c.upper) for c in found] == [(steps, steps) for steps in TABLE[name][1]]


@pytest.mark.parametrize("automaton", [*one_of_each(0)[:4], DFA([[0, 0]], [0])], ids=repr)
def test_every_class_agrees_with_the_definition(automaton):
    found = cover_time(automaton)
    assert found.lower == found.upper == by_definition(automaton)


@pytest.mark.parametrize(
    "make", [outplay.random_dfa, outplay.random_joint_psa, outplay.random_lock]
)
def test_estimates_and_bounds_hold_the_exact_value(make):
    for seed in range(5):
        automaton = make(8, seed)
        exact, walk = cover_time(automaton).lower, random_walk(automaton)
        lower, upper = sampled_cover_time(walk, 0.999, 10**7, np.random.default_rng(seed), None)
        assert rarity_bound(walk) <= exact
        assert 0.7 * exact <= lower <= exact <= upper <= 1.4 * exact


def test_large_automaton_gets_a_seeded_interval():
    found = cover_time(shaped("lazy ring", 200), seed=1)
    assert found == cover_time(shaped("lazy ring", 200), seed=1)
    assert 390 < found.lower <= 398 <= found.upper < 415
    assert found.confidence == 0.95


def test_long_lock_gets_a_lower_bound():
    found = cover_time(shaped("lock", 60))
    assert 2**55 < found.lower < 2**60 * math.log(2)
    assert (found.upper, found.confidence) == (math.inf, 1)


def test_walks_that_are_cut_short_bound_from_below_only():
    found = cover_time(outplay.random_lock(500, 0), seed=0, effort=10**6)
    assert 20_000 < found.lower <= 25_000
    assert found.upper == math.inf


@pytest.mark.parametrize(
    ("table", "witness"), [([[0, 1], [1, 1]], (1, 0)), ([[0, 0], [0, 1]], (0, 1))]
)
def test_unreachable_state_is_the_witness(table, witness):
    found = cover_time(DFA(table, [0, 1]))
    assert (found.lower, found.upper, found.witness) == (math.inf, math.inf, witness)
