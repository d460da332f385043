"""The best long-run average of a process, with traps and periods.

Large processes that mix fast are solved by value iteration, whose steps bracket the gain. All
others go to multichain policy iteration (Puterman, Markov Decision Processes, section 9.2).
"""

from typing import Any, NamedTuple

import numpy as np

from automata.types import Array, IntArray, Progress
from planners.mdp.chains import DENSE_STATES, evaluate
from planners.mdp.process import Process
from planners.mdp.sweeps import Sweeper

PRECISION = 1e-10
"""How closely value iteration brackets the gain."""
_ROUNDING = 1e-13
_SWEEPS_PER_CHECK = 16
_PATIENCE = 150
"""Value iteration goes on only while it promises to end within this many checks."""


class LongRun(NamedTuple):
    """An optimal stationary policy, its gain from each state, and the actions that tie with it."""

    gains: Array
    actions: IntArray
    ties: Array
    """``[state][action]``: any policy of these actions is as good."""


def long_run(process: Process, progress: Progress | None = None) -> LongRun:
    """Maximise side 0's average reward from every state."""
    process = process.side(0)
    if process.n_states <= DENSE_STATES:
        return _policy_iteration(process, process.rewards[0].argmax(axis=1))
    values, gain = _value_iteration(process, progress)
    totals = process.rewards[0] + process.expected(values)
    if gain is None:
        return _policy_iteration(process, totals.argmax(axis=1))
    ties = _nearly_best(totals, PRECISION)
    return LongRun(np.full(process.n_states, gain), ties.argmax(axis=1), ties)


def kindest(process: Process, best: LongRun) -> LongRun:
    """Return the policy that pays side 1 the most among ``best.ties``, with side 1's gains."""
    allowed = np.where(best.ties, np.arange(process.n_actions), best.actions[:, None])
    if (allowed == allowed[:, :1]).all():
        allowed = allowed[:, :1]
    second = long_run(process.side(1).choosing(allowed))
    return second._replace(actions=allowed[np.arange(process.n_states), second.actions])


def _value_iteration(process: Process, progress: Progress | None) -> tuple[Array, float | None]:
    """Return values whose greedy policy is good, and the gain if they prove it for all states."""
    sweeper = Sweeper(process)
    values = np.zeros((1, process.n_states))
    spreads = []
    while True:
        values, _, steps, _, _ = sweeper.run(values, _SWEEPS_PER_CHECK, PRECISION)
        least, most = float(steps.min()), float(steps.max())
        if most - least <= PRECISION:
            return values[0], (least + most) / 2
        spreads.append(np.log((most - least) / PRECISION))
        if progress:
            progress(max(0.0, float(1 - spreads[-1] / spreads[0])))
        if len(spreads) > 8 and (spreads[-5] - spreads[-1]) / 4 * _PATIENCE < spreads[-1]:
            return values[0], None
        values -= steps / 2 + values[0, 0]  # half a step back damps the swing of a periodic chain


def _policy_iteration(process: Process, actions: IntArray) -> LongRun:
    """Raise the gains where that is possible, and otherwise the head starts."""
    rounding = 0 if process.rewards.dtype == object else _ROUNDING
    states = np.arange(process.n_states)
    seen = set()
    while True:
        seen.add(hash(actions.tobytes()))
        gains, head_starts = evaluate(process.choosing(actions[:, None]))
        ties = _nearly_best(process.expected(gains), rounding)
        if ties[states, actions].all():
            totals = np.where(ties, process.rewards[0] + process.expected(head_starts), -np.inf)
            ties = _nearly_best(totals, rounding * (1 + np.abs(head_starts)[:, None]))
        better = np.where(ties[states, actions], actions, ties.argmax(axis=1))
        if hash(better.tobytes()) in seen:  # only rounding can bring back an earlier policy
            ties[states, actions] = True
            return LongRun(
                gains, ties.argmax(axis=1) if (better == actions).all() else actions, ties
            )
        actions = better


def _nearly_best(totals: Array, slack: Any) -> Array:
    return np.asarray(totals >= totals.max(axis=1, keepdims=True) - slack, dtype=bool)
