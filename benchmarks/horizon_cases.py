"""Seeded PTAs for the finite-horizon benchmarks, and small ones built to defeat extrapolation."""

import numpy as np

from outplay import CONTRACT, PENNY_MATCHING, PRISONERS_DILEMMA, PTA

KINDS = ("dense", "sparse", "sticky")
SIZES = (2, 3, 4, 5, 6, 8, 12)


def _thousandths(shares, total=1000):
    """Round so that the sum is kept, and any peer reads the very same numbers."""
    counts = np.floor(shares * total).astype(int)
    counts[np.argsort(counts - shares * total, kind="stable")[: total - counts.sum()]] += 1
    return counts


def family(kind, states, seed):
    """Each action leads anywhere (dense), to two states (sparse), or mostly nowhere (sticky)."""
    rng = np.random.default_rng([seed, states, KINDS.index(kind), 1])
    bias = rng.integers(50, 951, states)
    moves = np.zeros((states, 2, states), int)
    for ours, state in np.ndindex(2, states):
        if kind == "dense":
            moves[state, ours] = _thousandths(rng.dirichlet(np.ones(states)))
        else:
            stay = 850 if kind == "sticky" else 0
            targets = rng.choice(states, 2, replace=False)
            moves[state, ours, targets] = _thousandths(rng.dirichlet(np.ones(2)), 1000 - stay)
            moves[state, ours, state] += stay
    return PTA(moves / 1000, bias / 1000)


def gamble(edge):
    """A hidden coin leans one way by ``edge``. To refuse ends the test, in riches or in ruin."""
    either = {1: 0.5, 2: 0.5}
    moves = [[either, either], [3, 1], [4, 2], [3, 3], [4, 4]]
    return PTA(moves, [0.5, 0.5 + edge, 0.5 - edge, 1, 0])


STRUCTURAL = {
    "noisy grudger": (
        PTA([[0, 1], [{0: 0.7, 1: 0.3}, {1: 0.5, 2: 0.5}], [2, 2]], [0.1, 0.4, 0.95]),
        PRISONERS_DILEMMA,
    ),
    "two fates": (
        PTA([[{1: 0.4, 2: 0.6}, {1: 0.5, 2: 0.5}], [1, 1], [2, 2]], [0.5, 0.8, 0.3]),
        CONTRACT,
    ),
    "cycle of five": (
        PTA([[(state + 1) % 5] * 2 for state in range(5)], [0.9, 0.2, 0.7, 0.4, 0.1]),
        PENNY_MATCHING,
    ),
    "slow moods": (
        PTA([[[0.999, 0.001]] * 2, [[0.001, 0.999], [0.002, 0.998]]], [0.7, 0.3]),
        PENNY_MATCHING,
    ),
    "gamble": (gamble(0.1), CONTRACT),
}
