"""Value iteration on a fixed grid of beliefs: exponential in the states, linear in the rounds.

The grid holds every belief whose entries are multiples of 1/K. If no plan's vector spans more
than S payoff ranges, a stage loses at most S n / K of one, and the losses add. S is at most the
number of rounds for every PTA, and at most 1 + 2 / rho**2 if no transition is below rho.
"""

import itertools
import math

import numpy as np

from automata.errors import LimitError
from automata.types import FloatArray
from planners.clock import Clock
from planners.horizon.lower import Itinerary, LowerBound
from planners.horizon.mesh import MAX_WEIGHTS, Mesh
from planners.horizon.model import Bounds, Model
from planners.horizon.upper import UpperBound

MAX_GRID_POINTS = 5000
"""A stage costs the square of this."""


def solve_on_grid(
    model: Model, rounds: int, tolerance: float, resolution: int | None, clock: Clock
) -> Bounds:
    """Return bounds at one resolution, or at ever finer ones until they are within tolerance."""
    if resolution and not _fits(model, resolution):
        raise LimitError(
            f"a grid of resolution {resolution:,} over {model.n_states} states is above the limit "
            f"of {MAX_GRID_POINTS:,} beliefs"
        )
    steps = resolution or 1
    bounds = _solve(model, rounds, tolerance, steps, clock)
    while not resolution and bounds.upper - bounds.lower > tolerance and not clock.is_up():
        clock.report(tolerance / (bounds.upper - bounds.lower))
        steps += (steps + 1) // 2
        if not _fits(model, steps):
            break
        bounds = bounds.tightened(_solve(model, rounds, tolerance, steps, clock))
    return bounds


def _fits(model: Model, resolution: int) -> bool:
    points = math.comb(resolution + model.n_states - 1, model.n_states - 1)
    return points <= min(MAX_GRID_POINTS, MAX_WEIGHTS // (model.n_branches * model.n_states))


def _inner_points(n_states: int, resolution: int) -> FloatArray:
    """Return the grid without its corners: each point is a way to put bars among K stars."""
    slots = resolution + n_states - 1
    bars = np.array(list(itertools.combinations(range(slots), n_states - 1)))
    counts = np.diff(bars, axis=1, prepend=-1, append=slots) - 1
    return np.asarray(counts[counts.max(axis=1) < resolution] / resolution)


def _solve(model: Model, rounds: int, tolerance: float, resolution: int, clock: Clock) -> Bounds:
    mesh = Mesh(model)
    mesh.add(_inner_points(model.n_states, resolution) if model.n_states > 1 else np.zeros((0, 1)))
    # First the narrowest mixtures, and then the cheapest by the values that those give.
    costs, ceiling = mesh.norms, math.inf
    for _ in range(2):
        mesh.remix_all(costs, clock)
        upper = UpperBound(mesh, rounds, tolerance / 20, clock)
        costs, ceiling = upper.mean_values + 1e-3 * mesh.norms, min(ceiling, upper.total)
    every_stage = Itinerary(rounds, upper.stages, [rounds])
    return LowerBound(mesh, every_stage, tolerance / 20, clock, scan=True).bounds(ceiling, "grid")
