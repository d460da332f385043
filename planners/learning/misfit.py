"""A test for structure that a hypothesis leaves unexplained."""

import numpy as np

from automata.types import FloatArray, IntArray
from planners.learning.hypothesis import Hypothesis

_ALARM = 5.0
"""In standard deviations. A few dozen contexts are tried, and their statistics are skewed."""
_LATEST_ROUNDS = 200_000


def misfits(hypothesis: Hypothesis) -> bool:
    """Say whether the last few moves help to predict the adversary, given the model's state.

    If the model is right they cannot. Contexts are as long as the record can fill.
    """
    if hypothesis.is_exact:
        return False
    latest = slice(-_LATEST_ROUNDS, None)
    record, states = hypothesis.record.part(latest), hypothesis.path[:-1][latest]
    # What the commonest action's surprises say, the others' mostly repeat.
    actions = np.argsort(-hypothesis.plays.sum(axis=0))[: min(record.n_theirs - 1, 3)]
    chances = hypothesis.coins[:, actions].T[:, states]
    surprises = (record.theirs == actions[:, None]) - chances
    variances = chances * (1 - chances)
    sides = (record.ours, record.n_ours), (record.theirs, record.n_theirs)
    for moves, n_moves in (*sides, (record.pairs, record.n_symbols(joint=True))):
        contexts, n_contexts, lag = states.astype(np.intp), hypothesis.n_states, 0
        while n_moves > 1 and (n_contexts := n_contexts * n_moves) <= 2 * len(record):
            lag += 1
            contexts = contexts[1:] * n_moves + moves[:-lag]
            for surprise, variance in zip(surprises[:, lag:], variances[:, lag:], strict=True):
                if _agreement(contexts, surprise, variance) > _ALARM:
                    return True
    return False


def _agreement(contexts: IntArray, surprises: FloatArray, variances: FloatArray) -> float:
    """Return the z-score of the sum of products of surprises that share a context."""

    def over_pairs(values: FloatArray) -> float:
        return float(np.square(np.bincount(contexts, values)).sum() - np.square(values).sum())

    # The added 1 keeps two rare events that happen to coincide from raising the alarm.
    return float(over_pairs(surprises) / np.sqrt(2 * over_pairs(variances) + 1))
