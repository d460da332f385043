import math

import numpy as np
import pytest

from benchmarks.history_families import random_dnf
from outplay import (
    CONTRACT,
    PENNY_MATCHING,
    EliminationLearner,
    LimitError,
    PastSacrifice,
    WinnowLearner,
    play,
)


def mistakes_on_random_histories(learner, adversary, rng):
    """Our moves are random, which shows the learner far more histories than its own play would."""
    player, mistakes = adversary.player(), 0
    for ours in rng.integers(2, size=600):
        theirs = player.act()
        mistakes += learner.act() != theirs
        learner.observe(ours, theirs)
        player.observe(ours, theirs)
    return mistakes


@pytest.mark.parametrize(("length", "k"), [(1, 2), (4, 1), (5, 2), (2, 4), (3, 3)])
def test_each_satisfiable_term_is_counted_once(length, k):
    expected = sum(2**size * math.comb(2 * length, size) for size in range(1, k + 1))
    assert EliminationLearner(length, k).n_terms == expected


@pytest.mark.parametrize(("length", "k"), [(2, 1), (2, 2), (5, 2), (10, 2), (3, 3)])
@pytest.mark.parametrize("seed", range(4))
def test_mistake_bounds(length, k, seed):
    rng = np.random.default_rng(seed)
    adversary = random_dnf(rng, length, terms=3, k=k)
    n_terms = WinnowLearner(length, k).n_terms
    bounds = {EliminationLearner: n_terms, WinnowLearner: 2 + 3 * 3 * (1 + math.log2(n_terms))}
    for learner, bound in bounds.items():
        match = play(learner(length, k), adversary, PENNY_MATCHING, 1000)
        assert match.rounds - match.total <= bound
        assert mistakes_on_random_histories(learner(length, k), adversary, rng) <= bound


def test_elimination_never_misses_a_one():
    adversary = random_dnf(np.random.default_rng(0), 6).replace(start=[(1, 1), (0, 1)])
    match = play(EliminationLearner(6, start=adversary.start), adversary, PENNY_MATCHING, 1000)
    assert match.counts[0, 1] == 0 < match.counts[1, 0]


@pytest.mark.parametrize("learner", [EliminationLearner, WinnowLearner])
def test_penny_matching_fails_at_contract_against_past_sacrifices(learner):
    adversary = PastSacrifice([2, 3, 5])
    match = play(learner(5, start=adversary.start), adversary, CONTRACT, 1000)
    assert (match.ours == match.theirs)[200:].all()
    assert not match.payoffs[200:].any()


def test_too_many_terms_are_refused():
    with pytest.raises(LimitError, match="above the limit"):
        WinnowLearner(1000, k=3)
