"""Value iteration: the one kernel that every planner here sweeps a process with."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from automata.jit import kernel, sized, unsigned
from automata.players import action_type
from automata.pta import SparseRows
from automata.types import Array, FloatArray, IntArray
from planners.mdp.process import Process

TIE = 1e-14
"""Two totals that differ by less than this share of their size count as equal."""

Prepare: TypeAlias = Callable[[Any, float], Any]
"""Like `sized`: returns a kernel, compiled or not, for a call of so many steps."""


def for_kernel(array: Array, dtype: type) -> Array:
    """Return a flat, read-only view or copy, so that a kernel is compiled for one signature."""
    flat: Array = np.ascontiguousarray(array, dtype).reshape(-1)
    flat.flags.writeable = False
    return flat


def rows_for_kernel(rows: SparseRows) -> tuple[Array, Array, Array]:
    """Return `for_kernel` of each part of the rows."""
    offsets, targets, chances = rows
    return (
        for_kernel(offsets, np.int64),
        for_kernel(targets, np.int32),
        for_kernel(chances, np.float64),
    )


class Sweep(NamedTuple):
    """Some stages of backward induction, the last round of the match first."""

    values: FloatArray
    """``[side][state]``: the best totals with these stages added."""
    actions: IntArray
    """``[stage][state]``"""
    last_gains: FloatArray
    """What the last stage added to side 0's values."""
    sums: FloatArray
    """Side 0's values summed over the stages."""
    fingerprints: FloatArray
    """A weighted sum of each stage's values, from which to tell a period."""


class Sweeper:
    """Runs backward induction on a process, from any values and for any number of stages."""

    def __init__(self, process: Process, prepare: Prepare = sized) -> None:
        self.process = process
        self.rows = rows_for_kernel(process.rows)
        self._rewards = for_kernel(process.rewards, np.float64)
        self._prepare = prepare

    def run(self, values: FloatArray, stages: int, even: float = -1.0) -> Sweep:
        """Put ``stages`` rounds before ``values``, or stop once one adds the same everywhere.

        ``even`` is how much a stage's gains may differ for that.
        """
        return self._run(self._rewards, values, stages, even)

    def drift(self, gains: FloatArray, stages: int) -> FloatArray:
        """Return how far the best actions raise the mean of ``gains`` in ``stages`` rounds."""
        nothing = for_kernel(np.zeros(self.process.rewards[0].size), np.float64)
        return np.asarray(self._run(nothing, gains[None], stages, -1.0).values[0] - gains)

    def _run(self, rewards: FloatArray, values: FloatArray, stages: int, even: float) -> Sweep:
        _, n_states, n_actions = self.process.rewards.shape
        actions = np.empty((stages, n_states), action_type(n_actions))
        sums, fingerprints = np.zeros(n_states), np.empty(stages)
        new, old = values.copy(), values.copy()
        sweep = self._prepare(_sweep, stages * len(values) * len(self.rows[1]))
        done = sweep(
            *self.rows,
            rewards,
            n_actions,
            even,
            old.ravel(),
            new.ravel(),
            actions,
            sums,
            fingerprints,
        )
        if done % 2 == 0:
            new, old = old, new
        return Sweep(new, actions[:done], new[0] - old[0], sums, fingerprints[:done])


@kernel
def _sweep(
    offsets: Array,
    targets: Array,
    probabilities: Array,
    rewards: Array,
    n_actions: int,
    even: float,
    old: Array,
    new: Array,
    actions: Array,
    sums: Array,
    fingerprints: Array,
) -> int:
    """``old`` holds the best totals for the stages so far, then any second side's totals."""
    n_stages, n_states = actions.shape
    has_second_side = len(old) > n_states
    for stage in range(n_stages):
        fingerprint, least, most = 0.0, np.inf, -np.inf
        for state in range(n_states):
            best = best_second = -np.inf
            choice = 0
            for action in range(n_actions):
                row = state * n_actions + action
                first, stop = offsets[unsigned(row)], offsets[unsigned(row + 1)]
                total = rewards[unsigned(row)]
                for entry in range(unsigned(first), unsigned(stop)):
                    total += probabilities[entry] * old[unsigned(targets[entry])]
                slack = TIE * total if total > 0 else 0.0
                is_better = total - slack > best
                if has_second_side:
                    second = rewards[n_states * n_actions + row]
                    for entry in range(first, stop):
                        second += probabilities[entry] * old[n_states + targets[entry]]
                    is_better |= total + slack >= best and second * (1 - TIE) > best_second
                    best_second = second if is_better else best_second
                choice = action if is_better else choice
                best = total if total > best else best
            new[unsigned(state)] = best
            if has_second_side:
                new[n_states + state] = best_second
            actions[unsigned(stage), unsigned(state)] = choice
            fingerprint += best * (1 + (state * 40503 & 1023))
            sums[unsigned(state)] += best
            gain = best - old[unsigned(state)]
            least = gain if gain < least else least
            most = gain if gain > most else most
        fingerprints[stage] = fingerprint
        if most - least <= even:
            return stage + 1
        old, new = new, old
    return len(actions)


def likely_period(fingerprints: FloatArray) -> int:
    """Return the shortest lag at which the latest steps of a series best repeat earlier ones."""
    steps = np.diff(fingerprints)
    lags = np.arange(1, len(steps) - 2)
    misfits = np.abs(steps[-3:] - steps[-3 - lags[:, None] + np.arange(3)]).sum(axis=1)
    return int(lags[(misfits <= 2 * misfits.min() + TIE * abs(fingerprints[-1])).argmax()])
