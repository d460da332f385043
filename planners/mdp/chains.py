"""The long run of a Markov chain with rewards: each state's gain and its head start.

From a state, t rounds earn about ``t * gain + head_start``, up to a constant for each closed
class. Traps make the gain differ by state; periods do no harm.
"""

from typing import Any, NamedTuple

import numpy as np

from automata.jit import kernel, sized
from automata.types import Array, FloatArray
from planners.mdp.process import Process

DENSE_STATES = 400
"""Up to here a chain is solved by elimination, which also works in fractions."""
_KRYLOV_STEPS = 400


class ChainValues(NamedTuple):
    """``gains = P gains`` and ``gains + head_starts = rewards + P head_starts``."""

    gains: Array
    head_starts: Array


def evaluate(chain: Process) -> ChainValues:
    """Solve a process that has one action."""
    rewards = chain.rewards[0, :, 0]
    n = len(rewards)
    if n > DENSE_STATES:
        return _evaluate_sparse(chain, rewards)
    matrix = np.zeros((n, n), rewards.dtype)
    np.add.at(matrix, (chain.rows.row_of_entries(), chain.rows.targets), chain.rows.probabilities)
    gains, head_starts, exits = np.zeros((3, n), rewards.dtype)
    eliminate = _eliminate if rewards.dtype == object else sized(_eliminate, n**3 / 2)
    times = np.ones(n, rewards.dtype)
    eliminate(matrix, np.array(rewards), times, np.arange(n), exits, gains, head_starts)
    return ChainValues(gains, head_starts)


@kernel
def _eliminate(
    matrix: Array,
    rewards: Array,
    times: Array,
    order: Array,
    exits: Array,
    gains: Array,
    head_starts: Array,
) -> None:
    """Remove states one by one; a state's row then says where it next meets one that is left.

    No probability is ever subtracted (Grassmann, Taksar and Heyman), so the rarest exit from a
    set of states keeps its precision. A state with no exit is the last of its closed class.
    The quickest to be left goes first, which leaves a much visited state for last.
    """
    n = len(order)
    for state in range(n):
        head_starts[state] = rewards[state]
    for done in range(n):
        for place in range(done, n):
            state = order[place]
            exits[state] = 0
            for other in range(done, n):
                exits[state] += matrix[state, order[other]] if other != place else 0
            if exits[state] * times[order[done]] > exits[order[done]] * times[state]:
                order[done], order[place] = state, order[done]
        gone = order[done]
        for place in range(done + 1, n if exits[gone] else 0):
            state = order[place]
            if matrix[state, gone]:
                matrix[state, gone] = visits = matrix[state, gone] / exits[gone]
                rewards[state] += visits * rewards[gone]
                times[state] += visits * times[gone]
                for other in range(done + 1, n):
                    matrix[state, order[other]] += visits * matrix[gone, order[other]]
    for state in range(n):
        gains[state] = 0 if exits[state] else rewards[state] / times[state]
    _substitute(matrix, order, exits, gains)
    for done in range(n):
        state = order[done]
        head_starts[state] -= gains[state]
        for earlier in range(done):
            head_starts[state] += matrix[state, order[earlier]] * head_starts[order[earlier]]
        if not exits[state]:
            head_starts[state] = 0
    _substitute(matrix, order, exits, head_starts)


@kernel
def _substitute(matrix: Array, order: Array, exits: Array, values: Array) -> None:
    """Put the states back, last removed first: each adds the mean value of where it leads."""
    for done in range(len(order) - 1, -1, -1):
        state = order[done]
        if exits[state]:
            for later in range(done + 1, len(order)):
                values[state] += matrix[state, order[later]] * values[order[later]]
            values[state] /= exits[state]


def _evaluate_sparse(chain: Process, rewards: FloatArray) -> ChainValues:
    from scipy import sparse
    from scipy.sparse.csgraph import connected_components

    n = len(rewards)
    sources, targets = chain.rows.row_of_entries(), chain.rows.targets
    moves = sparse.csr_array((chain.rows.probabilities, (sources, targets)), shape=(n, n))
    moves = moves - sparse.diags_array(moves.diagonal())
    moves.eliminate_zeros()
    n_classes, classes = connected_components(moves, connection="strong")
    is_open = np.zeros(n_classes, bool)
    sources, targets = moves.nonzero()
    is_open[classes[sources[classes[sources] != classes[targets]]]] = True
    closed, passing = np.flatnonzero(~is_open[classes]), np.flatnonzero(is_open[classes])
    system = sparse.csr_array(sparse.diags_array(moves.sum(axis=1)) - moves)

    # The first state of a closed class has head start 0, so its unknown holds the class's gain.
    _, firsts, which = np.unique(classes[closed], return_index=True, return_inverse=True)
    is_free = np.ones(len(closed))
    is_free[firsts] = 0
    entries = np.ones(len(closed)), (np.arange(len(closed)), firsts[which])
    gain_columns = sparse.csr_array(entries, shape=(len(closed),) * 2)
    inner = system[closed][:, closed] @ sparse.diags_array(is_free) + gain_columns
    unknowns = _solve(inner, rewards[closed])
    gains, head_starts = np.zeros((2, n))
    gains[closed], head_starts[closed] = unknowns[firsts[which]], unknowns * is_free
    if len(passing):
        inner, least = system[passing][:, passing], gains[closed].min()
        above_least = np.where(is_open[classes], 0, gains - least)
        gains[passing] = least + _solve(inner, (moves @ above_least)[passing])
        head_starts[passing] = _solve(inner, (rewards - gains + moves @ head_starts)[passing])
    return ChainValues(gains, head_starts)


def _solve(matrix: Any, right: FloatArray) -> FloatArray:
    """Iteration suits chains that mix fast; those that do not have thin factors instead."""
    from scipy.sparse import linalg

    if not right.any():
        return right
    with np.errstate(all="ignore"):
        guess, _ = linalg.bicgstab(matrix, right, rtol=1e-14, maxiter=_KRYLOV_STEPS)
        misfit = np.abs(matrix @ guess - right).max()
    if misfit <= 1e-13 * max(np.abs(right).max(), min(np.abs(guess).max(), 1e6)):
        return np.asarray(guess)
    return np.asarray(linalg.splu(matrix.tocsc()).solve(right))
