"""The adaptive solver: grow a mesh of reachable beliefs where the bounds owe their gap.

The gap is a sum over the edges that the upper bound's policy takes: each owes what its mixture is
worth beyond its own belief. Every refinement makes points of the successors that owe the most.
"""

import math

import numpy as np

from automata.types import FloatArray, IntArray
from planners.clock import Clock
from planners.horizon.backups import Backups
from planners.horizon.lower import SQUARED_PAIRS, Itinerary, LowerBound
from planners.horizon.mesh import MAX_WEIGHTS, Mesh
from planners.horizon.model import FOREVER, Bounds, Model
from planners.horizon.upper import UpperBound
from planners.mdp.process import discounted_count

_FIRST_POINTS = 32
_SPLIT_SHARE = 0.4
"""A refinement splits the edges that owe this share of the gap, ..."""
_LEAST_SPLITS, _LEAST_GROWTH = 16, 0.12
"""... but no fewer than this many, or than this share of the points."""
_REMIX_SHARE = 0.98
"""The next edges, up to this share of the gap, look for better mixtures."""
_SMALL_MESH = 100
"""Past this size the lower bound, which costs more and settles sooner, is redone only ..."""
_LOWER_GROWTH = 4
"""... when the mesh has grown by this factor."""
_USUAL_STAGES = 512
_MOST_PATIENCE = 32
_STALLS, _LONG_RUN_STALLS = 100, 10
_MAX_STEPS = 10**11
"""A limit on the sweeps of the upper bound, which ends the search even with no time limit."""


def solve_adaptively(
    model: Model, rounds: int, tolerance: float, clock: Clock, ceiling: float = math.inf
) -> Bounds:
    """Return bounds within ``tolerance`` of each other, or the best found within the limits.

    ``ceiling`` is an upper bound that is known already.
    """
    solver = _Solver(model, rounds, tolerance, clock, ceiling)
    gaps = [solver.gap]
    while solver.gap > tolerance and not _is_hopeless(gaps, rounds) and solver.refine():
        gaps.append(solver.gap)
        clock.report(tolerance / max(solver.gap, tolerance))
    return solver.best.bounds(solver.ceiling, "adaptive")


def _is_hopeless(gaps: list[float], rounds: int) -> bool:
    """The long run cannot always be approximated, so there a gap that stays is let be."""
    stalls = _LONG_RUN_STALLS if rounds == FOREVER else _STALLS
    return len(gaps) > stalls and gaps[-1] > 0.95 * gaps[-stalls]


def _first_mesh(model: Model, clock: Clock) -> Mesh:
    """A few dozen beliefs taken blindly cost less than the refinements that would choose them."""
    mesh = Mesh(model)
    for _ in range(4):
        if len(mesh) < _FIRST_POINTS // 2 and mesh.is_open.any():
            mesh.split(np.flatnonzero(mesh.is_open)[: _FIRST_POINTS - len(mesh)])
    mesh.remix_all(mesh.norms, clock)
    return mesh


class _Solver:
    _vectors: FloatArray
    """A recent plan's worth for each point, and ..."""
    _excess: FloatArray
    """... by those, what each edge's mixture is worth beyond its belief, in a typical round."""

    def __init__(
        self, model: Model, rounds: int, tolerance: float, clock: Clock, ceiling: float
    ) -> None:
        self._mesh = _first_mesh(model, clock)
        self._rounds, self._tolerance, self._clock = rounds, tolerance, clock
        self._weight = discounted_count(model.discount, rounds)
        self._steps = 0
        self._patience = 1
        """The lower bound plans this many times more stages than the upper before it repeats."""
        self._slack = tolerance / 8
        """What extrapolation may cost either bound."""
        self._upper = UpperBound(self._mesh, rounds, self._slack, clock)
        self.ceiling = min(ceiling, self._upper.total)
        self.best = self._bound_from_below()

    @property
    def gap(self) -> float:
        return self.ceiling - self.best.total

    def refine(self) -> bool:
        """Grow the mesh and renew the bounds. Return False if a limit or a dead end is reached."""
        mesh = self._mesh
        self._steps += self._upper.stages * mesh.weights.size
        if self._clock.is_up() or mesh.weights.size > MAX_WEIGHTS or self._steps > _MAX_STEPS:
            return False
        self._slack = min(self.gap / 40, self._tolerance)
        known = len(mesh)
        edges, debts = self._debtors()
        if len(edges):
            self._split(edges, debts)
        elif self._patience == _MOST_PATIENCE:
            return False
        else:
            self._patience *= 2
        if self._clock.is_up():
            return False
        self._upper = UpperBound(mesh, self._rounds, self._slack, self._clock)
        self.ceiling = min(self.ceiling, self._upper.total)
        if self.gap <= self._tolerance:
            return True
        is_delicate = self._upper.leaps > 1 or self._loss > self._tolerance / 3
        growth = 1.2 if is_delicate or len(mesh) <= _SMALL_MESH else _LOWER_GROWTH
        if len(mesh) >= growth * self._bounded_points or len(mesh) == known:
            self.best = max(self.best, self._bound_from_below(), key=lambda lower: lower.total)
        else:
            backups = Backups(mesh)
            self._vectors = backups.search(backups.search(self._vectors, 2, 0.0)[0], 1)[0]
            self._excess = backups.excess
        return True

    def _bound_from_below(self) -> LowerBound:
        lower = LowerBound(self._mesh, self._itinerary(), self._slack, self._clock)
        self._bounded_points, self._loss = len(self._mesh), lower.loss
        self._vectors, self._excess = lower.vectors, lower.excess / self._weight
        if lower.loss > max(self._tolerance, self.ceiling - lower.total) / 3:
            self._patience = min(2 * self._patience, _MOST_PATIENCE)
        elif lower.loss < self._tolerance / 20 and self._upper.leaps == 1:
            self._patience = math.ceil(self._patience / 2)
        return lower

    def _itinerary(self) -> Itinerary:
        """Take as long to settle as the upper bound did. Near a trap, plan anew as stakes grow."""
        upper, rounds = self._upper, self._rounds
        stages = min(upper.stages // max(upper.leaps, 1), _USUAL_STAGES) * self._patience
        goals, block = [rounds], stages // 3
        is_small = self._mesh.points.size <= 4 * SQUARED_PAIRS
        if is_small and rounds > 16 * stages and (self._patience > 1 or upper.leaps > 1):
            longest = min(rounds, 10**9)
            goals = [
                longest // part for part in (4096, 512, 64, 8, 4, 2) if longest > 4 * part * stages
            ] + goals
            block = 2 * self._patience
        return Itinerary(stages, upper.period * max(1, block // upper.period), goals)

    def _debtors(self) -> tuple[IntArray, FloatArray]:
        """Return the edges in use, those that owe the most first, and their running total."""
        visits = self._upper.edge_visits() * self._mesh.is_open
        edges = np.flatnonzero(visits)
        # The lower bound may miss a bend, so any wide mixture is suspected of owing a little.
        suspected = self.gap / self._weight / 10 * self._mesh.widths(edges)
        debts = visits[edges] * (np.maximum(self._excess[edges], 0) + suspected)
        order = np.argsort(-debts)
        return edges[order], np.cumsum(debts[order])

    def _split(self, edges: IntArray, debts: FloatArray) -> None:
        mesh, gap = self._mesh, self.gap / self._weight
        count, stop = (
            np.searchsorted(debts, [_SPLIT_SHARE * debts[-1], _REMIX_SHARE * debts[-1]]) + 1
        )
        count = min(
            max(count, _LEAST_SPLITS, int(_LEAST_GROWTH * len(mesh))), len(mesh) + _LEAST_SPLITS
        )
        known = len(mesh)
        parents, origins, shares = mesh.split(edges[:count])

        # A new point's value is guessed. A bowl is added to all, to favour narrow mixtures.
        values = self._upper.mean_values
        guesses = (values[origins] * shares).sum(axis=1) - 0.4 * np.maximum(
            self._excess[parents], 0
        )
        costs = np.concatenate([values, guesses]) + 15 * gap * mesh.norms
        mesh.remix(edges[count:stop], origins, costs, gap / 50, self._clock)

        offers = self._vectors[origins]
        best = np.einsum("ijk,ik->ij", offers, mesh.points[known:]).argmax(axis=1)
        self._vectors = np.concatenate([self._vectors, offers[np.arange(len(best)), best]])
