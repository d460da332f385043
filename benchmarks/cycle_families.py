"""Families of reward tables that stress a maximum-mean-cycle solver in different ways.

Each takes a size and a generator, and returns transitions and rewards. State 0 is the start.
"""

import math

import numpy as np

UNIT = 1e-6
"""Rewards are multiples of this, so that an integer solver sees the same instance."""


def _uniform(transitions, rng):
    return transitions, rng.random(transitions.shape)


def _hidden(transitions, rewards, rng, height):
    """Shift by a random potential, which keeps every cycle's mean and misleads a greedy start."""
    potential = np.round(height * rng.random(len(transitions)), 6)
    return transitions, np.round(rewards, 6) + potential[:, None] - potential[transitions]


def _ring_with(other):
    return np.column_stack([np.arange(1, len(other) + 1), other]) % len(other)


def random(n, rng, actions=2):
    return _uniform(rng.integers(n, size=(n, actions)), rng)


def random3(n, rng):
    return random(n, rng, actions=3)


def ties01(n, rng, share=0.3):
    transitions, rewards = random(n, rng)
    return transitions, rewards < share


def ties_sparse(n, rng):
    return ties01(n, rng, share=0.1)


def debruijn(n, rng):
    n = 2 ** round(math.log2(n))
    return _uniform(np.arange(2 * n).reshape(n, 2) % n, rng)


def contract(n, rng):
    transitions, draws = debruijn(n, rng)
    rewards = (draws < 0.5) & np.array([False, True])
    rewards[-1] = False  # or the loop at the all-ones history would settle it
    return transitions, rewards


def lock(n, rng):
    secret = rng.integers(2, size=n)
    transitions = np.zeros((n, 2), int)
    transitions[np.arange(n), secret] = np.arange(1, n + 1).clip(max=n - 1)
    rewards = rng.random((n, 2)) / 2
    rewards[-1, secret[-1]] = 1
    return transitions, rewards


def chords(n, rng):
    return _uniform(_ring_with(rng.integers(n, size=n)), rng)


def planted(n, rng):
    """The best cycle passes through every state, under shuffled labels."""
    transitions, draws = chords(n, rng)
    transitions, rewards = _hidden(transitions, draws * [0, 0.49] + [0.5, 0], rng, height=1)
    old = rng.permutation(n)
    return np.argsort(old)[transitions[old]], rewards[old]


def localring(n, rng):
    return _uniform(_ring_with(np.arange(n) + rng.integers(2, 11, size=n)), rng)


def twoway(n, rng):
    return _uniform(_ring_with(np.arange(n) - 1), rng)


def wave(n, rng):
    transitions, rewards = twoway(n, rng)
    slope = np.sin(np.arange(n) * 20 * np.pi / n)
    return transitions, rewards + np.column_stack([slope, -np.roll(slope, 1)])


def torus(n, rng):
    grid = np.arange(round(math.sqrt(n)) ** 2).reshape(round(math.sqrt(n)), -1)
    return _uniform(np.column_stack([np.roll(grid, -1, axis).ravel() for axis in (1, 0)]), rng)


def hiddentorus(n, rng):
    return _hidden(*torus(n, rng), rng, height=100)


def layered(n, rng, width=50):
    """A chain of strongly connected components."""
    layer, place = np.divmod(np.arange(n - n % width), width)
    leaves = (rng.random(len(layer)) < 0.1) | (place == 0)
    jump = (layer + leaves).clip(max=layer[-1]) * width + rng.integers(width, size=len(layer))
    return _uniform(np.column_stack([layer * width + (place + 1) % width, jump]), rng)


FAMILIES = {
    family.__name__: family
    for family in (
        *(random, random3, ties01, ties_sparse, debruijn, contract, lock, chords, planted),
        *(localring, twoway, wave, torus, hiddentorus, layered),
    )
}


def instance(family, n, seed):
    transitions, rewards = FAMILIES[family](n, np.random.default_rng(seed))
    return transitions.astype(np.int32), np.round(rewards.astype(float), 6)
