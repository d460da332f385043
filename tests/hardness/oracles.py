"""Slow, plain answers that share no code with the search or the reduction."""

import functools
import random
from collections import defaultdict
from fractions import Fraction

from outplay import ArthurMerlinGame

CHANCES = ["merlin"] * 6 + ["1/2", "1/2", "1/3", "0.85", "0.1234567891", 0, 1]


def random_protocol(seed, most_bits=4, most_clauses=5):
    rng = random.Random(seed)
    variables = rng.sample(range(1, 30), rng.randint(1, most_bits))
    clauses = [
        [rng.choice(variables) * rng.choice([1, -1]) for _ in range(rng.choice([1, 2, 2, 3, 3, 6]))]
        for _ in range(rng.randint(0, most_clauses))
    ]
    clauses += [[]] * (rng.random() < 0.05)
    return ArthurMerlinGame({variable: rng.choice(CHANCES) for variable in variables}, clauses)


def game_tree_value(protocol, score, sent=(), strategy=None):
    if len(sent) == len(protocol.chances):
        return Fraction(score(sent))
    chance = protocol.chances[len(sent)]
    if chance is None and strategy:
        return game_tree_value(protocol, score, (*sent, strategy(sent)), strategy)
    zero, one = (game_tree_value(protocol, score, (*sent, bit), strategy) for bit in (0, 1))
    return max(zero, one) if chance is None else (1 - chance) * zero + chance * one


def clause_score(protocol, mode):
    def score(sent):
        true = {v if bit else -v for v, bit in zip(protocol.variables, sent, strict=True)}
        passed = [bool(true & set(clause)) for clause in protocol.checks] or [True]
        return all(passed) if mode == "acceptance" else Fraction(sum(passed), len(passed))

    return score


def _step(pta, belief, ours, theirs):
    following = defaultdict(Fraction)
    for state, weight in belief:
        if seen := weight * pta.exact_bias[state, theirs]:
            for target, chance in pta.successors(state, ours, exact=True).items():
                following[target] += seen * chance
    total = sum(following.values())
    return total, tuple(sorted((state, weight / total) for state, weight in following.items()))


def belief_tree_payoff(pta, game, rounds):
    @functools.cache
    def best(belief, left):
        if not left:
            return 0
        options = [0, 0]
        for ours in (0, 1):
            for theirs in (0, 1):
                chance, after = _step(pta, belief, ours, theirs)
                if chance:
                    gain = game.exact_payoffs[ours, theirs] + best(after, left - 1)
                    options[ours] += chance * gain
        return max(options)

    return best(((pta.start, Fraction(1)),), rounds) / rounds


def expected_payoff(new_player, pta, game, rounds):
    def onward(history, belief):
        if len(history) == rounds:
            return 0
        player = new_player()
        for moves in history:
            player.observe(*moves)
        ours, total = player.act(), 0
        for theirs in (0, 1):
            chance, after = _step(pta, belief, ours, theirs)
            if chance:
                later = onward((*history, (ours, theirs)), after)
                total += chance * (game.exact_payoffs[ours, theirs] + later)
        return total

    return onward((), ((pta.start, Fraction(1)),)) / rounds
