"""The adaptive solver: grow a mesh of reachable beliefs where the bounds owe their gap.

The gap is a sum over the edges that the upper bound's policy takes: each owes what its mixture is
worth beyond its own belief. Every refinement makes points of the successors that owe the most.
"""

import math

import numpy as np

from automata.types import Array, FloatArray, IntArray
from planners.clock import Clock
from planners.horizon.backups import Backups
from planners.horizon.kernels import dot, mesh_kernel, prepared
from planners.horizon.lower import SQUARED_PAIRS, Itinerary, LowerBound
from planners.horizon.mesh import MAX_WEIGHTS, Mesh
from planners.horizon.model import FOREVER, Bounds, Model
from planners.horizon.upper import UpperBound
from planners.mdp.process import discounted_count

_FIRST_EDGES, _FIRST_POINTS = 100, 20
_SPLIT_SHARE = 0.45
"""A refinement splits the edges that owe this share of the gap, ..."""
_LEAST_SPLITS, _LEAST_GROWTH = 12, 0.14
"""... but no fewer than this many, or than this share of the points."""
_REMIX_SHARE = 0.98
"""The next edges, up to this share of the gap, look for better mixtures."""
_LEAST_REGROWTH, _MOST_REGROWTH = 1.2, 3
"""The lower bound costs more and settles sooner. It is redone at some growth between these: ..."""
_PROMISING = 1.2
"""... once the debts are within this many tolerances."""
_STRIDE, _SMALL_STRIDE, _SMALL_MESH = 2, 6, 150
"""An easy plan is chosen afresh only once in so many stages, and more rarely on a small mesh."""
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
    """A few beliefs taken blindly cost less than the refinements that would choose them.

    The corners' successors come first, since every later belief is a mixture of those.
    """
    mesh = Mesh(model)
    mesh.split(mesh.is_open.nonzero()[0][:_FIRST_EDGES])
    for _ in range(3):
        if len(mesh) < _FIRST_POINTS // 2:
            mesh.split(mesh.is_open.nonzero()[0][: _FIRST_POINTS - len(mesh)])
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
        self._bounded_ceiling = self._rise = math.inf
        """The ceiling when the lower bound was last redone, and how far that moved the bound."""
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
        self._slack = min(self.gap / 64, self._tolerance)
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
        if len(mesh) == known or self._is_lower_due():
            lower = self._bound_from_below()
            self._rise = abs(lower.total - self.best.total)
            self.best = max(self.best, lower, key=lambda bound: bound.total)
        return True

    def _is_lower_due(self) -> bool:
        """Say whether to redo the lower bound. Short of that, update the vectors by 3 stages."""
        growth = len(self._mesh) / self._bounded_points
        is_delicate = self._upper.leaps > 1 or self._loss > self._tolerance / 3
        if growth >= (_LEAST_REGROWTH if is_delicate else _MOST_REGROWTH):
            return True
        backups = Backups(self._mesh)
        self._vectors = backups.search(backups.search(self._vectors, 2, 0.0)[0], 1)[0]
        self._excess = backups.excess
        is_ceiling_falling = self._bounded_ceiling - self.ceiling > self.gap / 20
        is_out_of_reach = self.gap - self._tolerance > self._rise
        if growth < _LEAST_REGROWTH or (is_ceiling_falling and is_out_of_reach):
            return False
        owed = self._upper.edge_visits @ np.maximum(self._excess, 0)
        return bool(owed < _PROMISING * self._tolerance)

    def _bound_from_below(self) -> LowerBound:
        lower = LowerBound(self._mesh, self._itinerary(), self._slack, self._clock)
        self._bounded_points, self._loss = len(self._mesh), lower.loss
        self._vectors, self._excess = lower.vectors, lower.excess / self._weight
        gap, fall = self.ceiling - lower.total, self._bounded_ceiling - self.ceiling
        self._bounded_ceiling = self.ceiling
        # If new points no longer help a slow upper bound, it is stages that the plan lacks.
        is_short = fall < gap / 50 and self._upper.stages > _USUAL_STAGES * self._patience
        if is_short or lower.loss > max(self._tolerance, gap) / 3:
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
        is_easy = self._patience == 1 and upper.leaps <= 1
        stride = _SMALL_STRIDE if len(self._mesh) <= _SMALL_MESH else _STRIDE
        stride = min(stride, 1 + stages // 8) if is_easy else 1
        return Itinerary(stages, upper.period * max(1, block // upper.period), goals, stride)

    def _debtors(self) -> tuple[IntArray, FloatArray]:
        """Return the edges in use, those that owe the most first, and their running total."""
        mesh, debts = self._mesh, self._upper.edge_visits.copy()
        # The lower bound may miss a bend, so any wide mixture is suspected of owing a little.
        suspicion = self.gap / self._weight / 10
        edges = (debts * mesh.is_open).nonzero()[0]
        prepared(_charge, len(edges) * mesh.model.n_states)(
            edges, debts, self._excess, suspicion, mesh.successors, mesh.supports, mesh.weights,
            mesh.norms,
        )  # fmt: skip
        edges = edges[(-debts[edges]).argsort()]
        return edges, debts[edges].cumsum()

    def _split(self, edges: IntArray, debts: FloatArray) -> None:
        mesh, gap = self._mesh, self.gap / self._weight
        count, stop = debts.searchsorted([_SPLIT_SHARE * debts[-1], _REMIX_SHARE * debts[-1]]) + 1
        count = min(
            max(count, _LEAST_SPLITS, int(_LEAST_GROWTH * len(mesh))), len(mesh) + _LEAST_SPLITS
        )
        parents, origins, shares = mesh.split(edges[:count])

        values = np.concatenate([self._upper.mean_values, np.zeros(len(parents))])
        self._vectors = np.concatenate([self._vectors, shares])
        prepared(_inherit, origins.size * mesh.model.n_states)(
            parents, origins, shares, mesh.points, self._excess, values, self._vectors
        )
        costs = values + 15 * gap * mesh.norms  # a bowl, to favour narrow mixtures
        mesh.remix(edges[count:stop], origins, costs, gap / 50, self._clock)


@mesh_kernel
def _charge(
    edges: Array,
    debts: Array,
    excess: Array,
    suspicion: float,
    successors: Array,
    supports: Array,
    weights: Array,
    norms: Array,
) -> None:
    """Turn the edges' visits into ``debts``. A width is a mixture's mean squared distance."""
    for index in range(len(edges)):
        edge = edges[index]
        width = -dot(successors, edge, successors, edge)
        for place in range(supports.shape[1]):
            width += weights[edge, place] * norms[supports[edge, place]]
        debts[edge] *= (excess[edge] if excess[edge] > 0 else 0.0) + suspicion * abs(width)


@mesh_kernel
def _inherit(
    parents: Array,
    origins: Array,
    shares: Array,
    points: Array,
    excess: Array,
    values: Array,
    vectors: Array,
) -> None:
    """Give each of the last points a guess at its value, and the best of its origins' vectors."""
    count, n = origins.shape
    for index in range(count):
        point, owed = len(points) - count + index, excess[parents[index]]
        values[point] = -0.4 * owed if owed > 0 else 0.0
        best, donor = -1e300, 0
        for place in range(n):
            origin = origins[index, place]
            values[point] += shares[index, place] * values[origin]
            worth = dot(points, point, vectors, origin)
            if worth > best:
                best, donor = worth, origin
        for state in range(n):
            vectors[point, state] = vectors[donor, state]
