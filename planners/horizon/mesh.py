"""A set of beliefs in which every successor is written as a mixture of members.

The value function is convex, so ``V(y) <= sum of w[j] V(x[j])`` whenever ``y = sum of w[j] x[j]``.
The mesh is therefore a finite decision process whose optimum bounds the true one from above.
"""

import numpy as np

from automata.pta import SparseRows
from automata.types import Array, FloatArray, IntArray
from planners.clock import Clock
from planners.horizon.kernels import prepared
from planners.horizon.model import Model
from planners.horizon.simplex import NEIGHBOURS, decompose
from planners.mdp.process import Process, without_zeros

MAX_WEIGHTS = 8 * 10**6
"""A mesh stops growing at this many points x actions x signals x states."""
SCANNED_POINTS = 200
"""Up to here the linear programs look at every point."""
_STEPS_PER_CALL = 10**8


class Mesh:
    """The corners come first. Edge ``point * n_branches + branch`` is one action and signal."""

    def __init__(self, model: Model) -> None:
        n = model.n_states
        self.model = model
        rows, moves = model.moves.row_of_entries(), model.moves
        cells = np.bincount(rows * n + moves.targets, moves.probabilities, n * model.n_branches * n)
        self.moves: Array = cells.reshape(n, model.n_branches, n)
        """``[state][branch][next]``"""
        self.points = np.zeros((0, n))
        self.norms = np.zeros(0)
        """The squared length of each point."""
        self._marks = np.zeros(0)
        self.successors = np.zeros((0, n))
        self.chances = np.zeros(0)
        self.supports = np.zeros((0, n), np.int32)
        self.weights = np.zeros((0, n))
        self.is_open = np.zeros(0, bool)
        """Whether an edge can be taken and does not yet lead to a single point."""
        self._neighbours = np.zeros((0, NEIGHBOURS), np.int32)
        is_corner = model.start.max() == 1
        self.start = int(model.start.argmax()) if is_corner else n
        self.add(np.eye(n) if is_corner else np.vstack([np.eye(n), model.start]))

    def __len__(self) -> int:
        return len(self.points)

    def add(self, points: FloatArray) -> None:
        """Add points, whose successors begin as mixtures of the corners."""
        n = self.model.n_states
        successors = (points @ self.moves.reshape(n, -1)).reshape(-1, n)
        chances = successors.sum(axis=1)
        is_possible = chances > 0
        successors[~is_possible] = 1 / n  # where a plan goes if it sees the impossible
        successors /= np.where(is_possible, chances, 1)[:, None]
        likeliest = successors.argmax(axis=1)[:, None]
        corners = np.where(successors > 0, np.arange(n), likeliest).astype(np.int32)
        self.points = np.concatenate([self.points, points])
        self.norms = np.concatenate([self.norms, (points * points).sum(axis=1)])
        self._marks = np.concatenate([self._marks, _marks(points)])
        self.successors = np.concatenate([self.successors, successors])
        self.chances = np.concatenate([self.chances, chances])
        self.supports = np.concatenate([self.supports, corners])
        self.weights = np.concatenate([self.weights, successors])
        self.is_open = np.concatenate([self.is_open, is_possible & (successors.max(axis=1) < 1)])
        self._neighbours = np.concatenate(
            [self._neighbours, np.zeros((len(points), NEIGHBOURS), np.int32)]
        )

    def split(self, edges: IntArray) -> tuple[IntArray, IntArray, FloatArray]:
        """Make points of the edges' successors.

        Return an edge that leads to each new point, and the mixture that the point replaces.
        """
        known, beliefs = len(self), self.successors[edges]
        all_marks = np.concatenate([self._marks, _marks(beliefs)])
        _, firsts, which = np.unique(all_marks, return_index=True, return_inverse=True)
        is_new = firsts >= known
        parents = edges[firsts[is_new] - known]
        origins, shares = self.supports[parents], self.weights[parents]
        self.add(self.successors[parents])
        targets = np.where(is_new, known + np.cumsum(is_new) - 1, firsts)[which[known:]]
        is_same = np.abs(beliefs - self.points[targets]).sum(axis=1) < 1e-13
        edges = edges[is_same]
        self.supports[edges] = targets[is_same, None]
        self.weights[edges] = 0
        self.weights[edges, 0] = 1
        self.is_open[edges] = False
        fresh = np.arange(known, len(self))[:, None]
        self._neighbours[fresh, origins % NEIGHBOURS] = origins
        self._neighbours[origins, fresh % NEIGHBOURS] = fresh
        return parents, origins, shares

    def widths(self, edges: IntArray) -> FloatArray:
        """Return the mean squared distance from each edge's belief to its mixture's points."""
        spread = (
            self.norms[self.supports[edges]] * self.weights[edges] - self.successors[edges] ** 2
        )
        return np.asarray(np.abs(spread.sum(axis=1)))

    def remix(
        self, edges: IntArray, origins: IntArray, costs: FloatArray, saving: float, clock: Clock
    ) -> None:
        """Find cheap mixtures for some old edges, and for those of the points that `split` made.

        A new point is a mixture of its ``origins``, so their successors mix to its successors.
        """
        n, n_branches = self.model.n_states, self.model.n_branches
        first_new = (len(self) - len(origins)) * n_branches
        new = np.flatnonzero(self.is_open[first_new:])
        inherited = origins[new // n_branches] * np.int64(n_branches) + (new % n_branches)[:, None]
        hints = np.concatenate([np.full((len(edges), n), -1), inherited])
        hints[: len(edges), 0] = edges
        edges = np.concatenate([edges, first_new + new])
        self._decompose(edges, hints, costs, saving, len(self) <= SCANNED_POINTS, clock)

    def remix_all(self, costs: FloatArray, clock: Clock) -> None:
        """Find a cheap mixture for every edge, looking at every point."""
        edges = np.flatnonzero(self.is_open)
        self._decompose(edges, edges.reshape(-1, 1), costs, 1e-9, True, clock)

    def _decompose(
        self,
        edges: IntArray,
        hints: IntArray,
        costs: FloatArray,
        saving: float,
        scan: bool,
        clock: Clock,
    ) -> None:
        n = self.model.n_states
        neighbours = self._neighbours[: 0 if scan else None]
        pool = np.empty(n * n + 2 * n + 64, np.int32)
        scratch: tuple[Array, ...] = (
            pool, np.full(len(self), -1), np.empty(n, np.int32), np.empty((n, n)), np.empty((3, n))
        )  # fmt: skip
        steps = 8 * n**3 + (4 * n * len(self) if scan else 0)
        per_call = 1 + _STEPS_PER_CALL // steps
        for first in range(0, len(edges), per_call):
            some = slice(first, first + per_call)
            prepared(decompose, steps * len(edges[some]))(
                edges[some], hints[some], self.successors, self.points, costs, saving,
                self.supports, self.weights, neighbours, *scratch,
            )  # fmt: skip
            if clock.is_up():
                return

    def process(self) -> Process:
        """Return the decision process whose states are the points."""
        model = self.model
        offsets = np.arange(0, self.weights.size + 1, model.n_signals * model.n_states)
        chances = self.weights * self.chances[:, None]
        rows = SparseRows(offsets, self.supports.ravel(), chances.ravel())
        if len(self) > SCANNED_POINTS:
            rows = without_zeros(rows)
        return model.process(rows, self.points @ model.rewards[:1])


def _marks(beliefs: FloatArray) -> FloatArray:
    """Return a number for each belief that only equal beliefs are likely to share."""
    return np.asarray(
        (np.sqrt(np.sqrt(beliefs)) @ np.sin(np.arange(1, beliefs.shape[1] + 1))).round(12)
    )
