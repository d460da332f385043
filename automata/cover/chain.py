"""The Markov chain that an automaton follows when our actions are uniformly random."""

import numpy as np

from automata.automaton import Automaton
from automata.digraph import Digraph, breadth_first
from automata.psa import JointPSA, TableAutomaton
from automata.pta import PTA, SparseRows
from automata.types import Array


def random_walk(automaton: Automaton, exact: bool = False) -> SparseRows:
    """Return a row for each state, with probabilities that are not 0 and sum to ``n_ours``."""
    if isinstance(automaton, PTA):
        rows = automaton.exact_rows if exact else automaton.rows
        return rows._replace(offsets=rows.offsets[:: automaton.n_ours].copy())
    assert isinstance(automaton, TableAutomaton)
    table = automaton.transitions
    chances: Array = np.ones(table.shape, object if exact else float)
    if isinstance(automaton, JointPSA):
        chances *= (automaton.exact_bias if exact else automaton.bias)[:, None, :]
    possible = chances != 0
    lengths = possible.reshape(len(table), -1).sum(axis=1)
    return SparseRows(np.concatenate([[0], np.cumsum(lengths)]), table[possible], chances[possible])


def unreachable_pair(walk: SparseRows) -> tuple[int, int] | None:
    """Return two states such that the first never leads to the second, if there are any."""
    graph = Digraph.of_rows(walk.offsets, walk.targets)
    for is_forwards in (True, False):
        places = breadth_first(graph if is_forwards else graph.reversed()[0], 0).places
        if not places.all():
            other = int(places.argmin())
            return (0, other) if is_forwards else (other, 0)
    return None


def rarity_bound(walk: SparseRows) -> int:
    """Return a lower bound on the cover time from the rarest state, in time n cubed.

    Between two visits to the commonest state, the rarest is seen with chance at most the ratio of
    their stationary probabilities. So half the inverse ratio is too few steps.
    """
    n = len(walk.offsets) - 1
    flow = np.zeros((n, n))
    np.add.at(flow, (walk.row_of_entries(), walk.targets), walk.probabilities)
    # Grassmann, Taksar and Heyman's elimination never subtracts, so tiny chances stay accurate.
    stationary = np.ones(n)
    with np.errstate(all="ignore"):
        for last in range(n - 1, 0, -1):
            flow[:last, last] /= flow[last, :last].sum()
            flow[:last, :last] += np.outer(flow[:last, last], flow[last, :last])
        for state in range(1, n):
            stationary[state] = stationary[:state] @ flow[:state, state]
        ratio = np.nan_to_num(stationary.max() / stationary.min(), nan=0, posinf=1e300)
    return int(ratio / 2 * (1 - 1e-9))
