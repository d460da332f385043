"""The cautious player: it keeps a posterior over small machines, and probes only when that pays."""

import math
from array import array

import numpy as np

from automata.game import Game
from automata.jit import compiled
from automata.types import FloatArray, IntArray
from planners.learning.online.experiments import CONTRADICTION, EXPERIMENT_ROUNDS, best_experiment
from planners.learning.online.motives import kindness_of_theirs, replies_in_kind, unit_payoffs
from planners.learning.online.moves import Moves
from planners.learning.online.posterior import Posterior
from planners.learning.online.worlds import Worlds, follow, rounds_until_stale, safest_action, solve

_LEAST_CHANCE = 0.002
"""A few dozen worlds cannot show that an action was less likely than this."""
_OPENING = 8
"""Rounds of replies in kind, which neither provoke an adversary nor let it take advantage."""
_PEACE = 4
"""An adversary that has played its kindest action this many times running is at peace."""
_WATCHING = 16
"""Rounds of safe play after the probe of a peace: what the adversary shows in them is free."""
_LEAST_CALM, _CALM_SHARE = 8, 1 / 6
"""With no surprise, the worlds last this many rounds, or this share of the rounds so far."""
_MOVES_WHEN_CALM, _MOVES_PER_NAT, _MOST_MOVES = 8, 12, 48

# Work is counted in steps of one machine through one round, never by the clock.
_FIRST_ALLOWANCE, _ALLOWANCE_PER_ROUND = 8e7, 3e3
_EARLY_ROUNDS, _EARLY_ALLOWANCE_PER_ROUND = 2000, 1e5
_STEPS_PER_MOVE, _STEPS_PER_PLAN = 100, 5e5


class Prober:
    """Plays the safest action over its worlds, or else the best action in an experiment's lead.

    The worlds are drawn again when the moves have ruled out many of them, as often as an
    allowance that is linear in the rounds permits. `observe` comes after `Moves.add`.
    """

    _worlds: Worlds
    _weights: FloatArray
    _lead: int | None
    _is_shaken: bool
    _due: int

    def __init__(self, game: Game, moves: Moves, rng: np.random.Generator) -> None:
        self._payoffs, self._moves, self._rng = unit_payoffs(game), moves, rng
        self._kindness = kindness_of_theirs(game)
        self._posterior = Posterior(game, rng)
        self._evidence = array("d", [0.0])
        self._drawn, self._spent = 0, 0.0
        self._replies = replies_in_kind(game) if moves.horizon > 3 * _OPENING else None
        self._their_last = int(self._kindness.argmax())
        self._watching_until = _OPENING if self._replies else 0
        self._redraw()

    def act(self) -> int:
        worlds = self._worlds
        if self._replies and len(self._moves) < _OPENING:
            return self._replies[self._their_last]
        if self._lead is None:
            return compiled(safest_action)(worlds, worlds.nodes, self._weights)
        return int(worlds.regrets[self._lead, worlds.nodes[self._lead]].argmin())

    def observe(self, ours: int, theirs: int) -> None:
        worlds, now = self._worlds, len(self._moves)
        self._their_last = theirs
        ends_experiment = self._lead is not None and (
            worlds.chances[self._lead, worlds.nodes[self._lead], theirs] <= CONTRADICTION
            or now - self._drawn >= EXPERIMENT_ROUNDS
        )
        chance, counting = compiled(follow)(worlds, worlds.nodes, self._weights, ours, theirs)
        self._evidence.append(self._evidence[-1] + math.log(max(chance, _LEAST_CHANCE)))
        if ends_experiment or chance <= CONTRADICTION or 2 * counting < len(self._weights):
            self._lead, self._is_shaken = None, True
        if now >= self._due or (self._is_shaken and self._allowance() > 0):
            self._redraw()

    def _choose_lead(self, theirs: IntArray, horizon: int) -> int | None:
        if len(theirs) < self._watching_until:
            return None
        at_peace = bool((self._kindness[theirs[-_PEACE:]] == 1).all())
        lead = best_experiment(self._worlds, horizon, at_peace, self._rng)
        if lead is not None and at_peace:
            self._watching_until = len(theirs) + _WATCHING
        return lead

    @property
    def surprise(self) -> float:
        """The log-loss of all its predictions, in nats."""
        return -self._evidence[-1]

    def _allowance(self) -> float:
        now = len(self._moves)
        early = _EARLY_ALLOWANCE_PER_ROUND * min(now, _EARLY_ROUNDS)
        return _FIRST_ALLOWANCE + early + _ALLOWANCE_PER_ROUND * now - self._spent

    def _redraw(self) -> None:
        now, horizon, posterior = len(self._moves), self._moves.horizon, self._posterior
        surprise = self._evidence[self._drawn] - self._evidence[now]
        steps = posterior.steps_to_replay(now) + _STEPS_PER_MOVE * posterior.size
        wanted = min(_MOVES_WHEN_CALM + _MOVES_PER_NAT * surprise, _MOST_MOVES)
        n_moves = max(int(min(wanted, self._allowance() / 20 / steps)), 2)
        self._spent += (n_moves + 3) * steps + _STEPS_PER_PLAN + 20 * now

        ours, theirs = self._moves.arrays()
        self._worlds = posterior.update(ours, theirs, np.array(self._evidence), n_moves)
        solve(self._worlds, self._worlds.chances @ self._payoffs.T, horizon)
        self._lead = self._choose_lead(theirs, horizon)
        self._weights = np.full(posterior.size, 1 / posterior.size)
        self._drawn, self._is_shaken = now, False
        calm = max(_LEAST_CALM, int(_CALM_SHARE * now))
        self._due = now + min(calm, rounds_until_stale(horizon))
