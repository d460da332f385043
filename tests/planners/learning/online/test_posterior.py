import math

import numpy as np
import pytest

from outplay import PRISONERS_DILEMMA, ROCK_PAPER_SCISSORS, Game
from planners.learning.online.ledgers import all_ledgers
from planners.learning.online.posterior import Posterior
from planners.learning.online.prior import prior_for


def updated(game, ours, theirs, seed):
    """Feed a match round by round. No evidence for the past means that no machine is born later."""
    posterior = Posterior(game, np.random.default_rng(seed))
    for t in range(len(ours) + 1):
        worlds = posterior.update(ours[:t], theirs[:t], np.full(t + 1, -1e3), 10)
    return worlds


def drawn_match(prior, ours, rng):
    """Draw a machine straight from the prior's tables, and return how it answers ``ours``."""

    def pick(cumulative):
        return int(np.searchsorted(cumulative, rng.random() * cumulative[-1]))

    temper, m, trap = pick(prior.tempers), prior.coins.shape[2] - 1, prior.targets.shape[1] - 1
    patience = prior.patience[temper]

    def new_coin(target, slot):
        row = -1 if target == trap else (-2 if target >= patience else -3) if patience else slot
        sort = pick(np.cumsum(np.exp(prior.coins[temper, row])))
        if sort == m:
            return rng.dirichlet(np.ones(m))
        return np.exp(np.where(np.arange(m) == sort, *prior.slips[temper]))

    kinds, edges, theirs = {}, {}, []
    state, coin = 0, new_coin(0, 0)
    for action in ours:
        theirs.append(pick(np.cumsum(coin)))
        sole_kind = prior.sole_kinds[temper]
        kind = kinds.setdefault(state, pick(prior.kinds) if sole_kind < 0 else sole_kind)
        slot = prior.slots[kind, action * m + theirs[-1]]
        if (state, slot) not in edges:
            target = pick(prior.targets[state * prior.n_slots + slot])
            if patience and rng.random() > prior.stray:
                target = prior.ledgers[temper, state, action]
            edges[state, slot] = target, new_coin(target, slot)
        state, coin = edges[state, slot]
    return theirs


def test_predictions_agree_with_rejection_sampling_from_the_prior():
    ours, theirs = np.array([0, 1, 0]), np.array([0, 0, 1])
    prior, rng = prior_for(PRISONERS_DILEMMA), np.random.default_rng(0)
    matches = np.array([drawn_match(prior, [*ours, 0], rng) for _ in range(4000)])
    expected = matches[(matches[:, :3] == theirs).all(axis=1), 3].mean()
    samples = [updated(PRISONERS_DILEMMA, ours, theirs, seed) for seed in range(30)]
    chances = [w.chances[np.arange(len(w.nodes)), w.nodes, 1] for w in samples]
    assert np.mean(chances) == pytest.approx(expected, abs=0.04)


def test_worlds_are_closed_and_their_coins_sum_to_one():
    ours, theirs = np.random.default_rng(0).integers(3, size=(2, 20))
    worlds = updated(ROCK_PAPER_SCISSORS, ours, theirs, 0)
    for states, successors, chances, _, node in zip(*worlds, strict=True):
        assert states[node] >= 0
        assert (states[successors[states[states >= 0]]] >= 0).all()
        assert chances[states >= 0].sum(axis=1) == pytest.approx(1)


def test_a_ledger_serves_its_sentence():
    ledgers = all_ledgers(np.array([False, True]), 24)
    assert ledgers.chances.sum() == pytest.approx(1)
    sentences = set()
    for patience, table in zip(ledgers.patience, ledgers.transitions, strict=True):
        debt, sentence = table[0, 1], 0
        while debt >= patience and sentence < math.inf:
            debt, sentence = table[debt, 0], math.inf if debt == 23 else sentence + 1
        sentences.add(sentence)
    assert sentences == {0, 1, 2, 3, 5, 8, 13, math.inf}


def test_no_ledger_is_kept_where_no_action_does_more_harm_than_another():
    prior = prior_for(Game([[1, 0], [0, 1]]))
    assert not np.diff(prior.tempers, prepend=0)[prior.patience > 0].any()
