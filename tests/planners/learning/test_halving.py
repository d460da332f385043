"""The learners of section 4, and the version space that they share."""

import math
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import ConvexHull

from benchmarks.history_families import random_half_spaces, random_line
from outplay import (
    CONTRACT,
    PSA,
    HalfSpaces,
    HalfSpacesLearner,
    LinearLearner,
    LinearStatistical,
    Threshold,
    ThresholdLearner,
    WeightsLearner,
    best_response,
    play,
)
from planners.learning.cones import Cone
from planners.learning.version_space import VersionSpace


def mistakes_so_far(match):
    return np.cumsum(match.ours != match.theirs)


def log_rounds(match):
    return np.log2(np.arange(1, match.rounds + 1))


def vectors(size):
    return st.lists(st.tuples(*[st.integers(-3, 3)] * size).filter(any), min_size=1, max_size=7)


@given(vectors(3) | vectors(4))
def test_a_cone_has_the_volume_of_its_convex_hull(normals):
    size = len(normals[0])
    cone = Cone.orthant((1, -1, 1, -1)[:size])
    for normal in normals:
        parts = [part for part in cone.split(normal) if part]
        assert sum(part.volume for part in parts) == pytest.approx(cone.volume)
        cone = parts[-1]
    points = [np.array(corner.vector) / corner.norm for corner in cone.corners]
    hull = ConvexHull([np.zeros(size), *points])
    assert cone.volume == pytest.approx(hull.volume * math.factorial(size))
    assert len(hull.vertices) == len(cone.corners) + 1


@pytest.mark.parametrize("size", [3, 4])
def test_every_prediction_has_the_majority(size):
    rng = np.random.default_rng(size)
    space, target = VersionSpace(product((1, -1), repeat=size)), rng.normal(size=size)
    for example in map(tuple, rng.integers(-50, 50, (60, size)).tolist()):
        volumes = [sum(cone.volume for cone in side) for side in space._split(example)]
        assert volumes[space.predict(example)] >= max(volumes) * (1 - 1e-12)
        assert space.learn(example, int(target @ example > 0))


@given(st.fractions(0, 1, max_denominator=12) | st.floats(0, 1))
def test_lemma_4_2_threshold_learner_nears_theta(theta):
    match = play(ThresholdLearner(), Threshold(theta), CONTRACT, 1000)
    allowed = 2 * log_rounds(match) + 1
    assert (mistakes_so_far(match) <= allowed).all()
    assert (np.cumsum(match.payoffs) >= float(theta) * np.arange(1000) - allowed).all()


def assert_learns_line(adversary, rounds):
    match = play(LinearLearner(), adversary, CONTRACT, rounds)
    mistakes = mistakes_so_far(match)
    assert (mistakes <= 6 * log_rounds(match) + 10).all()
    optimum = best_response(adversary, CONTRACT, rounds)
    # A mistake wastes its own round, and the rounds that it takes to make up the balance.
    cost = 1 + 1 / (1 - min(adversary.beta, Fraction(99, 100)))
    assert optimum.total_upper - match.total <= mistakes[-1] * cost + 1e-9


@given(*[st.fractions(-3, 3, max_denominator=5)] * 2)
def test_theorem_4_1_linear_learner_for_every_slope(alpha, beta):
    assert_learns_line(LinearStatistical(alpha, beta), 500)


@pytest.mark.parametrize("alpha", [-0.9, 0.05, 1.7, 1000, 10**9])
def test_linear_learner_needs_no_bounding_box(alpha):
    assert_learns_line(random_line(np.random.default_rng(0), alpha), 5000)


@pytest.mark.parametrize(("lines", "at_corner"), list(product([2, 4, 16], [False, True])))
def test_theorem_4_3_half_spaces_learner(lines, at_corner):
    rng = np.random.default_rng(lines)
    for _ in range(3):
        adversary = random_half_spaces(rng, lines, at_corner)
        match = play(HalfSpacesLearner(), adversary, CONTRACT, 5000)
        assert (mistakes_so_far(match) <= lines * log_rounds(match) ** 2 + 10).all()
        assert best_response(adversary, CONTRACT).value - match.payoff < 0.01


def test_only_strips_with_a_corner_are_split():
    corner = Fraction(2, 7)
    adversary = HalfSpaces([(slope, Fraction(1, 3) - corner * slope) for slope in (0, 2)])
    learner = HalfSpacesLearner()
    # Sacrifices that die out take the match along the boundary and round the corner.
    player, rng = adversary.player(), np.random.default_rng(0)
    for slip in np.linspace(1, -4, 3000):
        theirs = player.act()
        ours = learner.act() if rng.random() > slip else 0
        learner.observe(ours, theirs)
        player.observe(ours, theirs)
    edges = learner.edges
    assert len(edges) > 3
    for edge in map(Fraction, edges[1:-1]):  # the middle of a strip that was split
        assert abs(edge - corner) <= Fraction(1, edge.denominator)


@settings(max_examples=25)
@given(st.tuples(*[st.integers(-3, 3)] * 4).filter(lambda w: max(w[::2]) > 0), st.integers(0, 1))
def test_weights_learner_nears_the_optimum_where_there_is_no_trap(weights, first_move):
    adversary = LinearStatistical(weights=[weights[:2], weights[2:]], first_move=first_move)
    match = play(WeightsLearner(), adversary, CONTRACT, 3000)
    optimum = best_response(adversary, CONTRACT).value
    assert match.payoffs[1500:].mean() == pytest.approx(optimum, abs=0.01)


@pytest.mark.parametrize(
    "weights",
    [
        [[0.731, 0.205], [-2.318, -1.094]],
        [[-1.337, 0.414], [0.577, -0.302]],
        [[0.128, 1.218], [-1.129, -0.559]],
        [[0.501, 0.499], [0.503, -1000 / 7]],
    ],
    ids=str,
)
def test_weights_learner_finds_whichever_pair_raises_fastest(weights):
    adversary = LinearStatistical(weights=weights)
    match = play(WeightsLearner(), adversary, CONTRACT, 6000)
    optimum = best_response(adversary, CONTRACT).value
    assert match.payoffs[3000:].mean() == pytest.approx(optimum, abs=0.003)


@pytest.mark.parametrize(
    "learner", [ThresholdLearner, LinearLearner, HalfSpacesLearner, WeightsLearner]
)
def test_recovers_after_rounds_that_no_hypothesis_explains(learner):
    player = learner()
    play(player, PSA([[0, 0]], [0.5]), CONTRACT, 100, seed=0)
    assert play(player, PSA([[0, 0]], [1.0]), CONTRACT, 1000).payoff > 0.8


@pytest.mark.parametrize("learner", [LinearLearner, HalfSpacesLearner, WeightsLearner])
def test_a_little_noise_is_not_fatal(learner):
    adversary = LinearStatistical(1, 0.1)
    match = play(learner(), adversary, CONTRACT, 3000, seed=0, noise=0.02)
    assert match.payoff > 0.75 * best_response(adversary, CONTRACT, noise=0.02).value
