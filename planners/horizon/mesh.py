"""A set of beliefs in which every successor is written as a mixture of members.

The value function is convex, so ``V(y) <= sum of w[j] V(x[j])`` whenever ``y = sum of w[j] x[j]``.
The mesh is therefore a finite decision process whose optimum bounds the true one from above.
"""

from typing import NamedTuple, Self

import numpy as np

from automata.pta import SparseRows
from automata.types import Array, FloatArray, IntArray
from planners.clock import Clock
from planners.horizon.growth import branch_out, close_edges
from planners.horizon.kernels import prepared
from planners.horizon.model import Model
from planners.horizon.simplex import NEIGHBOURS, decompose
from planners.mdp.process import Process, without_zeros

MAX_WEIGHTS = 8 * 10**6
"""A mesh stops growing at this many points x actions x signals x states."""
SCANNED_POINTS = 200
"""Up to here the linear programs look at every point."""
_STEPS_PER_CALL = 10**8
_FIRST_ROOM = 64


class _Tables(NamedTuple):
    """Room for a mesh to grow in: three tables by point, and the rest by edge."""

    points: FloatArray
    norms: FloatArray
    neighbours: IntArray
    links: IntArray
    successors: FloatArray
    chances: FloatArray
    supports: IntArray
    weights: FloatArray
    is_open: Array

    @classmethod
    def blank(cls, room: int, n_branches: int, n: int) -> Self:
        edges = room * n_branches
        return cls(
            np.empty((room, n)), np.empty(room), np.zeros((room, NEIGHBOURS), np.int32),
            np.zeros(edges, np.int32), np.empty((edges, n)), np.empty(edges),
            np.empty((edges, n), np.int32), np.empty((edges, n)), np.empty(edges, bool),
        )  # fmt: skip


class Mesh:
    """The corners come first. Edge ``point * n_branches + branch`` is one action and signal."""

    points: FloatArray
    norms: FloatArray
    """The squared length of each point."""
    links: IntArray
    """The point whose plan last suited each edge, which the next backup tries again."""
    successors: FloatArray
    chances: FloatArray
    supports: IntArray
    weights: FloatArray
    is_open: Array
    """Whether an edge can be taken and does not yet lead to a single point."""

    def __init__(self, model: Model) -> None:
        n, n_branches = model.n_states, model.n_branches
        self.model = model
        rows, moves = model.moves.row_of_entries(), model.moves
        cells = np.bincount(rows * n + moves.targets, moves.probabilities, n * n_branches * n)
        self.moves: Array = cells.reshape(n, n_branches, n)
        """``[state][branch][next]``"""
        self._size, self._tables = 0, _Tables.blank(n + _FIRST_ROOM, n_branches, n)
        is_corner = model.start.max() == 1
        self.start = int(model.start.argmax()) if is_corner else n
        self.add(np.eye(n) if is_corner else np.vstack([np.eye(n), model.start]))

    def __len__(self) -> int:
        return self._size

    def add(self, points: FloatArray) -> None:
        """Add points, whose successors begin as mixtures of the corners."""
        self._make_room(len(points))
        self._tables.points[self._size : self._size + len(points)] = points
        self._admit(len(points))

    def split(self, edges: IntArray) -> tuple[IntArray, IntArray, FloatArray]:
        """Make points of the edges' successors.

        Return an edge that leads to each new point, and the mixture that the point replaces.
        """
        self._make_room(len(edges))
        tables, shape = self._tables, (len(edges), len(self.moves))
        parents, origins, shares = np.empty_like(edges), np.empty(shape, np.int32), np.empty(shape)
        slots = np.full(4 * (self._size + len(edges)) + 1, -1)
        count = prepared(close_edges, len(slots) * len(self.moves))(
            edges, self._size, slots, tables.points, tables.successors, tables.supports,
            tables.weights, tables.is_open, tables.neighbours, parents, origins, shares,
        )  # fmt: skip
        self._admit(count)
        return parents[:count], origins[:count], shares[:count]

    def _make_room(self, count: int) -> None:
        if self._size + count > len(self._tables.points):
            larger = _Tables.blank(3 * (self._size + count) // 2, *self.moves.shape[1:])
            for old, new in zip(self._tables, larger, strict=True):
                new[: len(old)] = old
            self._tables = larger

    def _admit(self, count: int) -> None:
        """Take in the next points of the table."""
        first, tables = self._size, self._tables
        self._size += count
        self.points, self.norms = tables.points[: self._size], tables.norms[: self._size]
        n_edges = self._size * self.moves.shape[1]
        self.links = tables.links[:n_edges]
        of_edges: list[Array] = [table[:n_edges] for table in tables[4:]]
        self.successors, self.chances, self.supports, self.weights, self.is_open = of_edges
        prepared(branch_out, count * self.moves.size)(
            first, self.moves, self.points, self.norms, *of_edges
        )

    def remix(
        self, edges: IntArray, origins: IntArray, costs: FloatArray, saving: float, clock: Clock
    ) -> None:
        """Find cheap mixtures for some old edges, and for those of the points that `split` made.

        A new point is a mixture of its ``origins``, so their successors mix to its successors.
        """
        first_new = (len(self) - len(origins)) * self.moves.shape[1]
        edges = np.concatenate([edges, np.arange(first_new, len(self.chances))])
        self._decompose(edges, origins, costs, saving, len(self) <= SCANNED_POINTS, clock)

    def remix_all(self, costs: FloatArray, clock: Clock) -> None:
        """Find a cheap mixture for every edge, looking at every point."""
        self._decompose(np.arange(len(self.chances)), self.supports[:0], costs, 1e-9, True, clock)

    def _decompose(
        self,
        edges: IntArray,
        origins: IntArray,
        costs: FloatArray,
        saving: float,
        scan: bool,
        clock: Clock,
    ) -> None:
        n = self.model.n_states
        neighbours = self._tables.neighbours[: 0 if scan else None]
        pool = np.empty(n * n + 2 * n + 64, np.int32)
        scratch: tuple[Array, ...] = (
            pool, np.full(len(self), -1), np.empty(n, np.int32), np.empty((n, n)), np.empty((3, n))
        )  # fmt: skip
        steps = 8 * n**3 + (4 * n * len(self) if scan else 0)
        per_call = 1 + _STEPS_PER_CALL // steps
        for first in range(0, len(edges), per_call):
            some = edges[first : first + per_call]
            prepared(decompose, steps * len(some))(
                some, origins, self.is_open, self.successors, self.points, costs, saving,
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
        if len(self) > _FIRST_ROOM:
            rows = without_zeros(rows)
        return model.process(rows, self.points @ model.rewards[:1])
