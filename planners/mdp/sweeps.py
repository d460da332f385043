"""Value iteration: the one kernel that every planner here sweeps a process with."""

import numpy as np

from automata.jit import kernel, sized, unsigned
from automata.players import action_type
from automata.types import Array, FloatArray, IntArray
from planners.mdp.process import Process

TIE = 1e-14
"""Two totals that differ by less than this share of their size count as equal."""


def for_kernel(array: Array, dtype: type) -> Array:
    """Return a flat, read-only view or copy, so that a kernel is compiled for one signature."""
    flat: Array = np.ascontiguousarray(array, dtype).reshape(-1)
    flat.flags.writeable = False
    return flat


class Sweeper:
    """Runs backward induction on a process, from any values and for any number of stages."""

    def __init__(self, process: Process) -> None:
        self.process = process
        offsets, targets, probabilities = process.rows
        self._rows = (
            for_kernel(offsets, np.int64),
            for_kernel(targets, np.int32),
            for_kernel(probabilities, np.float64),
        )
        self._rewards = for_kernel(process.rewards, np.float64)

    def run(self, values: FloatArray, stages: int) -> tuple[FloatArray, IntArray, FloatArray]:
        """Add ``stages`` rounds before ``values[side][state]``.

        Return the new values, ``actions[stage][state]``, and a fingerprint of each stage's values.
        """
        return self._run(self._rewards, values, stages)

    def drift(self, gains: FloatArray, stages: int) -> FloatArray:
        """Return how far the best actions raise the mean of ``gains`` in ``stages`` rounds."""
        nothing = for_kernel(np.zeros(self.process.rewards[0].size), np.float64)
        return np.asarray(self._run(nothing, gains[None], stages)[0][0] - gains)

    def _run(
        self, rewards: FloatArray, values: FloatArray, stages: int
    ) -> tuple[FloatArray, IntArray, FloatArray]:
        n_states, n_actions = self.process.n_states, self.process.n_actions
        actions = np.empty((stages, n_states), action_type(n_actions))
        fingerprints = np.empty(stages)
        buffers = values.flatten(), np.empty(values.size)
        sweep = sized(_sweep, stages * len(values) * len(self._rows[1]))
        sweep(*self._rows, rewards, n_actions, *buffers, actions, fingerprints)
        return buffers[stages % 2].reshape(values.shape), actions, fingerprints


@kernel
def _sweep(
    offsets: Array,
    targets: Array,
    probabilities: Array,
    rewards: Array,
    n_actions: int,
    old: Array,
    new: Array,
    actions: Array,
    fingerprints: Array,
) -> None:
    """``old`` holds the best totals for the stages so far, then any second side's totals."""
    n_stages, n_states = actions.shape
    has_second_side = len(old) > n_states
    for stage in range(n_stages):
        fingerprint = 0.0
        for state in range(n_states):
            best = best_second = -np.inf
            choice = 0
            for action in range(n_actions):
                row = state * n_actions + action
                first, stop = offsets[unsigned(row)], offsets[unsigned(row + 1)]
                total = rewards[unsigned(row)]
                for entry in range(first, stop):
                    target = unsigned(targets[unsigned(entry)])
                    total += probabilities[unsigned(entry)] * old[target]
                slack = TIE * abs(total)
                is_better = total - slack > best
                if has_second_side:
                    second = rewards[n_states * n_actions + row]
                    for entry in range(first, stop):
                        second += probabilities[entry] * old[n_states + targets[entry]]
                    is_better |= total + slack >= best and second * (1 - TIE) > best_second
                    best_second = second if is_better else best_second
                choice = action if is_better else choice
                best = max(best, total)
            new[unsigned(state)] = best
            if has_second_side:
                new[n_states + state] = best_second
            actions[unsigned(stage), unsigned(state)] = choice
            fingerprint += best * (1 + (state * 40503 & 1023))
        fingerprints[stage] = fingerprint
        old, new = new, old


def likely_period(fingerprints: FloatArray) -> int:
    """Return the shortest lag at which the latest steps of a series best repeat earlier ones."""
    steps = np.diff(fingerprints)
    lags = np.arange(1, len(steps) - 2)
    misfits = np.abs(steps[-3:] - steps[-3 - lags[:, None] + np.arange(3)]).sum(axis=1)
    return int(lags[(misfits <= 2 * misfits.min() + TIE * abs(fingerprints[-1])).argmax()])
