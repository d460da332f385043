"""Slow, plain definitions that the real code is checked against."""

import itertools
from collections import Counter
from fractions import Fraction

import numpy as np

import outplay


def start_of(automaton):
    if isinstance(automaton, outplay.PTA):
        return {q: p for q, p in enumerate(automaton.exact_start_distribution) if p}
    return {automaton.start: Fraction(1)}


def successors(automaton, state, ours, theirs):
    if isinstance(automaton, outplay.PTA):
        return automaton.successors(state, ours, exact=True)
    return {int(automaton.joint_transitions[state, ours, theirs]): 1}


def behaviour(automaton, rounds=3):
    """The chance of every reply to every sequence of our moves, in a fixed order."""
    moves = list(itertools.product(range(automaton.n_ours), range(automaton.n_theirs)))
    beliefs = [start_of(automaton)]
    for _ in range(rounds):
        later = []
        for belief, (ours, theirs) in itertools.product(beliefs, moves):
            later.append(Counter())
            for state, chance in belief.items():
                for target, p in successors(automaton, state, ours, theirs).items():
                    later[-1][target] += chance * automaton.exact_bias[state, theirs] * p
        beliefs = later
    return np.array([float(sum(belief.values())) for belief in beliefs])


def one_of_each(seed, n_ours=2, n_theirs=2):
    """A small random automaton of every class."""
    shape = {"n_ours": n_ours, "n_theirs": n_theirs}
    return [
        outplay.random_dfa(4, seed, **shape),
        outplay.random_psa(4, seed, **shape),
        outplay.random_joint_psa(3, seed, **shape),
        outplay.random_pta(3, seed, **shape),
        outplay.random_pta(4, seed, successors=2, **shape).replace(start=[0.25, 0, 0.75, 0]),
    ]
