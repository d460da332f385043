"""Slow, plain answers about planning, straight from the rules of the game."""

import copy
import functools
import itertools

import numpy as np

from outplay import PTA


def flips(count, noise):
    return np.where(np.eye(count), 1 - noise, noise / (count - 1))


def moves_of(automaton, noise=0.0):
    """Return ``[ours][theirs][state][next]`` and the start."""
    n = automaton.n_states
    bias = automaton.bias @ flips(automaton.n_theirs, noise)
    if isinstance(automaton, PTA):
        return np.einsum("qb,qas->abqs", bias, automaton.transitions), automaton.start_distribution
    steps = np.eye(n)[automaton.joint_transitions]
    return np.einsum("qb,qabs->abqs", bias, steps), np.eye(n)[automaton.start]


def tree_optimum(automaton, payoffs, rounds, noise=0.0):
    """Return the best total, by trying every action after every history."""
    moves, start = moves_of(automaton, noise)
    layers = [start[None]]
    for _ in range(rounds):
        layers.append(np.einsum("iq,abqs->iabs", layers[-1], moves).reshape(-1, len(start)))
    values = np.zeros(len(layers[-1]))
    for layer in reversed(layers[1:]):
        shape = (-1, *moves.shape[:2])
        played = (layer.sum(axis=1).reshape(shape) * payoffs + values.reshape(shape)).sum(axis=2)
        values = (played @ flips(len(moves), noise)).max(axis=1)
    return values[0]


def total_of(player, automaton, payoffs, rounds, noise=0.0):
    """Return what a player earns on average. Histories that leave it in one node are merged."""
    moves, start = moves_of(automaton, noise)
    chances, total = flips(len(moves), noise), 0.0
    crowd = [(player, start)]
    for _ in range(rounds):
        later = {}
        for (member, mass), ours, theirs in itertools.product(crowd, *map(range, moves.shape[:2])):
            after = chances[member.act(), ours] * mass @ moves[ours, theirs]
            if after.any():
                total += after.sum() * payoffs[ours][theirs]
                heir = copy.copy(member)
                heir.observe(ours, theirs)
                later[heir.node] = heir, after + later.get(heir.node, (0, 0))[1]
        crowd = later.values()
    return total


def long_run_of(policy, automaton, payoffs, noise=0.0):
    """Return a stationary policy's average, from a high power of its lazy chain."""
    moves, start = moves_of(automaton, noise)
    played = flips(len(moves), noise)[list(policy)]
    chain = (np.einsum("qa,abqs->qs", played, moves) + np.eye(len(start))) / 2

    def square(matrix, _):
        return matrix @ matrix / (matrix @ matrix).sum(axis=1, keepdims=True)

    limit = functools.reduce(square, range(45), chain)
    return start @ limit @ np.einsum("qa,abqs,ab->q", played, moves, payoffs)
