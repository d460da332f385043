"""The best reply in the long run when nothing but our moves steers the adversary: a cycle."""

from dataclasses import replace
from functools import partial

import numpy as np

from automata.game import Game
from automata.psa import PSA, TableAutomaton
from automata.types import Array, IntArray, Number
from planners.cycles.certificate import Certificate
from planners.cycles.solve import max_mean_cycle, optimal_cycle
from planners.mdp.process import payoff_tables
from planners.plan import Plan

KIND_STATES = 10**5
"""Up to this many states, the choice among optimal cycles is worth a second search."""
_ROUNDING = 1e-12


def respond_with_cycle(automaton: TableAutomaton, psa: PSA, game: Game, exact: bool) -> Plan:
    """Return the optimal cycle that pays the adversary most. ``psa`` is its simplest form."""
    best = replace(optimal_cycle(psa, game, exact), automaton=automaton)
    if game.adversary_payoffs is not None and psa.n_states <= KIND_STATES:
        best = replace(best, certificate=_kindest(best.certificate, psa, game))
    return Plan(
        lower=best.value,
        upper=best.value,
        rounds=None,
        method="optimal cycle",
        automaton=automaton,
        game=game,
        new_player=best.player,
        cycle=best,
        find_adversary_payoff=partial(_adversary_payoff, psa, game, best.certificate.cycle, exact),
    )


def _kindest(proof: Certificate, psa: PSA, game: Game) -> Certificate:
    """Every optimal cycle keeps to the edges where the proof has no slack, so search those."""
    potential = np.zeros(psa.n_states, proof.potential.dtype)
    potential[proof.states] = proof.potential
    slack = proof.value + potential[:, None] - potential[psa.transitions]
    slack = slack - proof.rewards.reshape(slack.shape)
    rounding = 0 if proof.rewards.dtype == object else _ROUNDING * np.abs(game.payoffs).max()
    is_tight = slack <= rounding + psa.n_states * proof.error
    favours = psa.bias @ payoff_tables(game)[0][1]
    kind = max_mean_cycle(psa.transitions, np.where(is_tight, favours, -psa.n_states), psa.start)
    prefix, cycle = kind.certificate.prefix, kind.certificate.cycle
    is_kinder = _mean(favours, cycle) > _mean(favours, proof.cycle) + _ROUNDING
    if is_kinder and _mean(proof.rewards, cycle) >= proof.value - rounding / 100:
        return replace(proof, prefix=prefix, cycle=cycle)
    return proof


def _mean(rewards: Array, edges: IntArray) -> Number:
    mean: Number = rewards.ravel()[edges].sum() / len(edges)
    return mean


def _adversary_payoff(psa: PSA, game: Game, cycle: IntArray, exact: bool) -> Number:
    states, actions = np.divmod(cycle, game.n_ours)
    payoffs, units = payoff_tables(game, exact)
    bias = psa.exact_bias if exact else psa.bias
    return units[1].payoff((bias[states] * payoffs[1].T[actions]).sum() / len(cycle))
