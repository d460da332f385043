"""Adversaries of sections 3 and 4, and a measure of play, for the benchmark and the tests."""

from fractions import Fraction
from itertools import combinations

import numpy as np

from outplay import (
    CONTRACT,
    HalfSpaces,
    LinearStatistical,
    PastSacrifice,
    Player,
    RecentHistory,
    Threshold,
    play,
)


def index_sets(length: int) -> list[tuple[int, ...]]:
    """Return every set of two or more indices within 1..length."""
    indices = range(1, length + 1)
    return [subset for size in indices[1:] for subset in combinations(indices, size)]


def random_dnf(rng: np.random.Generator, length: int, terms: int = 3, k: int = 2) -> RecentHistory:
    """Return a DNF whose terms each have ``k`` literals."""
    variables = [f"{side}{age}" for side in "uv" for age in range(1, length + 1)]

    def term() -> str:
        chosen = rng.choice(variables, k, replace=False)
        return " & ".join(rng.choice(["", "~"]) + variable for variable in chosen)

    return RecentHistory(" | ".join(term() for _ in range(terms)), length)


def random_threshold(rng: np.random.Generator) -> Threshold:
    return Threshold(rng.random())


def random_line(rng: np.random.Generator, alpha: float) -> LinearStatistical:
    """Return a line of slope ``alpha`` whose optimum is uniform between 0.05 and 0.95."""
    return LinearStatistical(alpha, 1 - rng.uniform(0.05, 0.95) * (1 + alpha))


def random_half_spaces(rng: np.random.Generator, lines: int, at_corner: bool) -> HalfSpaces:
    """Return rising lines that all touch the boundary, with the optimum at a corner if asked."""
    slopes = sorted(map(Fraction, np.exp(rng.uniform(-2, 2, lines))))
    corners = sorted(map(Fraction, rng.uniform(0.1, 0.9, lines - 1)))
    betas = [Fraction(0)]
    for corner, slope, steeper in zip(corners, slopes, slopes[1:], strict=False):
        betas.append(betas[-1] - (steeper - slope) * corner)
    best = corners[rng.integers(lines - 1)] if at_corner else Fraction(rng.uniform(0.1, 0.9))
    lift = 1 - best - max(slope * best + beta for slope, beta in zip(slopes, betas, strict=True))
    return HalfSpaces([(slope, beta + lift) for slope, beta in zip(slopes, betas, strict=True)])


def random_weights(rng: np.random.Generator, first_move: int) -> LinearStatistical:
    """Return normal weights with no trap, and with a price on (1, 1)."""
    while True:
        weights = rng.normal(size=(2, 2))
        if weights[:, 0].max() > 0 > weights[1, 1]:
            return LinearStatistical(weights=weights, first_move=first_move)


def settled_payoff(player: Player, adversary: PastSacrifice, rounds: int) -> Fraction:
    """Return the exact contract payoff of the cycle that the end of a match repeats."""
    match = play(player, adversary, CONTRACT, rounds)
    tail = (2 * match.ours + match.theirs)[-120:].tobytes()
    period = next(shift for shift in range(1, 61) if tail[shift:] == tail[:-shift])
    return Fraction(tail[:period].count(3), period)
