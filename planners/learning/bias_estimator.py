"""Find the coins along a word by playing it over and over, with no reset (section 5.1).

Repeating a word drives an automaton of n states into a cycle of at most n executions. Executions
that are a whole number of periods before the last one pass the same coins as the last one does.
"""

import math

import numpy as np

from automata.errors import ModelError
from automata.types import IntArray

Signature = tuple[tuple[int, ...], ...]
"""For each round, the chance of each of the adversary's actions but 0, in steps of the grid."""


def executions_needed(length: int, states: int, n_theirs: int, steps: int, risk: float) -> int:
    """Return how often a word is played, so that its estimate is wrong with at most ``risk``."""
    # By Hoeffding's bound, every average is then within a sixth of a step of its mean.
    averages = states**2 * length * max(n_theirs - 1, 1)
    samples = math.ceil(18 * steps**2 * math.log(2 * averages / risk))
    return states + samples * states**2


class BiasEstimator:
    """Takes the adversary's replies to a repeated ``word``, and keeps only their sums.

    Biases must be multiples of ``1 / steps``.
    """

    def __init__(self, word: IntArray, states: int, n_theirs: int, steps: int, risk: float) -> None:
        self.word = word
        self.executions_left = executions_needed(len(word), states, n_theirs, steps, risk)
        self._periods, self._steps = range(1, states + 1), steps
        self._samples = (self.executions_left - states) // states**2
        strides = {period * other for period in self._periods for other in self._periods}
        self._sums = {stride: np.zeros((n_theirs - 1, len(word)), np.int64) for stride in strides}

    def take(self, replies: IntArray) -> None:
        """Add the replies to some further whole executions."""
        latest_first = replies.reshape(-1, len(self.word))[::-1]
        self.executions_left -= len(latest_first)
        for stride, sums in self._sums.items():
            # Strides are counted back from the last execution, for that is the one to describe.
            stop = max(self._samples * stride - self.executions_left, 0)
            sampled = latest_first[-self.executions_left % stride : stop : stride]
            for action, row in enumerate(sums, start=1):
                row += (sampled == action).sum(axis=0, dtype=np.int32)

    def signature(self) -> Signature:
        """Return the coins that the last execution passed.

        A guessed period is accepted if its multiples agree with it. One of them is a multiple of
        the true period, so the guess is close enough to round correctly even if it is no period.
        """
        in_steps = {
            stride: sums * self._steps / self._samples for stride, sums in self._sums.items()
        }
        for period in self._periods:
            multiples = np.array([in_steps[period * other] for other in self._periods])
            if (np.abs(multiples - in_steps[period]) <= 1 / 3).all():
                return tuple(map(tuple, np.rint(in_steps[period].T).astype(int).tolist()))
        raise ModelError(f"its replies to a repeated word have no period up to {period}")
