"""Play against a learned model: keep track of its state, and notice when it stops fitting."""

import math

import numpy as np

from automata.jit import compiled, kernel
from automata.psa import DFA, TableAutomaton
from automata.types import FloatArray, IntArray
from planners.learning.online.worlds import Worlds, solve

_LEAK = 1e-3
"""The chance in each round that the adversary is not where the model says."""
_MOST_REGRET = 10.0
"""Uncapped, a trap in a state that only the leak makes possible would decide every move."""
_SUDDEN_SLACK, _SUDDEN_ALARM = 0.15, 25.0
_SLOW_SLACK, _SLOW_ALARM = 0.02, 60.0
"""Two cumulative-sum tests on the log-loss, less what the model expects and a slack a round."""
_OPTIMISM = 2.0
"""The standard errors that are added to each expected payoff."""
_CURIOSITY = 3.0
"""The bonus for a transition that was never taken. It falls as 1 / uses."""


class Tracker:
    """A belief about the model's state, which leaks a little and so finds its own way home."""

    def __init__(self, model: TableAutomaton, payoffs: FloatArray) -> None:
        self._payoffs, self._smoothing = payoffs, 0.02 if isinstance(model, DFA) else 0.5
        self._table = np.array(model.joint_transitions, np.int64, order="C")
        self._counts = np.array(model.fit.counts, np.float64, order="C")
        self._belief = np.zeros(model.n_states)
        self._belief[model.fit.last_state] = 1
        self._spare = np.zeros(model.n_states)
        self._sudden = self._slow = 0.0

    @property
    def misfits(self) -> bool:
        """Whether the adversary has lately surprised the model far more than chance would."""
        return self._sudden > _SUDDEN_ALARM or self._slow > _SLOW_ALARM

    def plan(self, horizon: int, curiosity: float) -> None:
        """Plan on the counts so far, with a share of the bonuses for what is still in doubt."""
        plays = self._counts.sum(axis=1) + self._smoothing
        visits = plays.sum(axis=1, keepdims=True)
        self._chances = plays / visits
        rewards = self._chances @ self._payoffs.T
        variances = (self._chances @ self._payoffs.T**2 - rewards**2).clip(0) / (visits + 1)
        bonuses = _OPTIMISM * np.sqrt(variances) + _CURIOSITY / (1 + self._counts.sum(axis=2))
        world = Worlds(
            states=np.arange(len(rewards))[None],
            successors=self._table.reshape(1, len(rewards), -1),
            chances=self._chances[None],
            regrets=np.zeros((1, *rewards.shape)),
            nodes=np.zeros(1, np.int64),
        )
        solve(world, (rewards + curiosity * bonuses)[None], horizon)
        self._regrets: FloatArray = world.regrets[0].clip(max=_MOST_REGRET)

    def act(self) -> int:
        return int((self._belief @ self._regrets).argmin())

    def observe(self, ours: int, theirs: int) -> None:
        excess = compiled(_filter)(
            self._table, self._chances, self._counts, self._belief, self._spare, ours, theirs
        )
        self._sudden = max(self._sudden + excess - _SUDDEN_SLACK, 0.0)
        self._slow = max(self._slow + excess - _SLOW_SLACK, 0.0)


@kernel
def _filter(
    table: IntArray,
    chances: FloatArray,
    counts: FloatArray,
    belief: FloatArray,
    given_move: FloatArray,
    ours: int,
    theirs: int,
) -> float:
    """Move the belief on and count the round. Return its log-loss less the expected log-loss."""
    n_states, chance, entropy = len(belief), 0.0, 0.0
    for action in range(chances.shape[1]):
        expected = 0.0
        for state in range(n_states):
            expected += belief[state] * chances[state, action]
        entropy -= expected * math.log(expected)
        if action == theirs:
            chance = expected
    likeliest = 0
    for state in range(n_states):
        given_move[state] = belief[state] * chances[state, theirs] / chance
        belief[state] = _LEAK / n_states
        if given_move[state] > given_move[likeliest]:
            likeliest = state
    counts[likeliest, ours, theirs] += 1
    for state in range(n_states):
        belief[table[state, ours, theirs]] += (1 - _LEAK) * given_move[state]
    return -math.log(chance) - entropy
