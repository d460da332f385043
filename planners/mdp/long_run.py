"""The best long-run average of a process, with traps and periods.

Large processes that mix fast are solved by value iteration, whose steps bracket the gain. All
others go to multichain policy iteration (Puterman, Markov Decision Processes, section 9.2).
"""

from typing import Any, NamedTuple

import numpy as np

from automata.jit import kernel, sized, unsigned
from automata.types import Array, FloatArray, IntArray, Progress
from planners.mdp.chains import DENSE_STATES, evaluate
from planners.mdp.process import Process
from planners.mdp.sweeps import Sweeper, for_kernel

PRECISION = 1e-10
"""How closely value iteration brackets the gain."""
_ROUNDING = 1e-13
_SWEEPS_PER_CHECK = 16
_STEERING = 0.3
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
    values = _first_values(sweeper, progress)[None]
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


def _first_values(sweeper: Sweeper, progress: Progress | None) -> FloatArray:
    """Sweeps in place prove nothing, but on a process that mixes they settle in half the time."""
    process = sweeper.process
    rewards, values = for_kernel(process.rewards, np.float64), np.zeros(process.n_states)
    gain, earlier, rate = float(rewards.mean()), np.inf, 0.0
    while True:
        before = values.copy()
        relax = sized(_relax, _SWEEPS_PER_CHECK * len(sweeper.rows[1]))
        gain, spread = relax(*sweeper.rows, rewards, process.n_actions, gain, values)
        if not PRECISION / 4 < spread < earlier / 2:
            return values if spread < 1 else np.zeros_like(values)  # a cycle leads them astray
        if progress:
            progress(float(np.clip(np.log(spread) / np.log(PRECISION), 0, 1)))
        if abs(spread / earlier - rate) < rate / 10:
            values += (values - before) * (spread / (earlier - spread))  # skip a steady decay
        earlier, rate = spread, spread / earlier


@kernel
def _relax(
    offsets: Array,
    targets: Array,
    probabilities: Array,
    rewards: Array,
    n_actions: int,
    gain: float,
    values: Array,
) -> tuple[float, float]:
    """Back up ``values`` in place, less a guess at the gain that is steered to stop their rise.

    Return the new guess, and the spread of the last sweep's changes.
    """
    for _ in range(_SWEEPS_PER_CHECK):
        rise, least, most = 0.0, np.inf, -np.inf
        for state in range(len(values) - 1, -1, -1):
            best = -np.inf
            for row in range(state * n_actions, (state + 1) * n_actions):
                total = rewards[unsigned(row)] - gain
                for entry in range(offsets[unsigned(row)], offsets[unsigned(row + 1)]):
                    target = unsigned(targets[unsigned(entry)])
                    total += probabilities[unsigned(entry)] * values[target]
                best = total if total > best else best
            change = best - values[unsigned(state)]
            values[unsigned(state)] = best
            rise += change
            least = change if change < least else least
            most = change if change > most else most
        gain += _STEERING * rise / len(values)
        if most - least <= PRECISION / 4:
            break
    return gain, most - least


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
