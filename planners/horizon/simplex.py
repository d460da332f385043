"""Write a belief as the cheapest mixture of mesh points: many tiny linear programs, compiled.

A library solver takes dozens of times as long on each. Any mixture gives a valid bound, so the
search for cheaper points may look at only a neighbourhood, and may stop at any time.
"""

from automata.jit import unsigned
from automata.types import Array
from planners.horizon.kernels import dot, mesh_kernel

NEIGHBOURS = 32
"""How many neighbours each point remembers."""
_SEARCHES = 5
_PIVOT = 1e-12
_RESIDUAL = 1e-12
SHARES, PRICES, COLUMN = range(3)
"""The rows of ``work``."""


@mesh_kernel
def decompose(
    edges: Array,
    origins: Array,
    is_open: Array,
    successors: Array,
    points: Array,
    costs: Array,
    saving: float,
    supports: Array,
    weights: Array,
    neighbours: Array,
    pool: Array,
    seen: Array,
    basis: Array,
    inverse: Array,
    work: Array,
) -> None:
    """Find ``supports`` and ``weights`` for ``edges``, ignoring gains of less than ``saving``.

    The first points are the corners, which are the first basis. Points that may enter are
    gathered in ``pool``, and marked in ``seen``. First come those of the edge's own mixture, or
    for the last points those of the like edges of their ``origins``. Then come neighbours of the
    basis, or all points if there is no table of neighbours.
    """
    n_branches = len(successors) // len(points)
    n = points.shape[1]
    for index in range(len(edges)):
        edge = edges[index]
        if not is_open[edge]:
            continue
        newcomer = edge // n_branches - (len(points) - len(origins))
        for row in range(n):
            for state in range(n):
                inverse[row, state] = 1.0 if row == state else 0.0
            basis[row] = pool[row] = row
            seen[row] = edge
            work[SHARES, row] = successors[edge, row]
            # No point that allows a state can help to make a belief that rules it out.
            work[PRICES, row] = costs[row] if successors[edge, row] > 0 else -1e100
        size = n
        for search in range(_SEARCHES):
            known = size
            is_global = search > 0 and len(neighbours) == 0
            for place in range(n if not is_global and (search or newcomer >= 0) else 1):
                source = basis[place] if search else edge
                if newcomer >= 0 and not search:
                    source = origins[newcomer, place] * n_branches + edge % n_branches
                offers = len(costs) if is_global else NEIGHBOURS if search else n
                for offer in range(offers):
                    point = (
                        offer
                        if is_global
                        else neighbours[source, offer]
                        if search
                        else supports[source, offer]
                    )
                    is_fresh = seen[unsigned(point)] != edge and size < len(pool)
                    if (
                        is_fresh
                        and costs[unsigned(point)] - dot(work, PRICES, points, point) < -saving
                    ):
                        seen[point], pool[size] = edge, point
                        size += 1
            if search and size == known:
                break
            _pivot(points, costs, saving, pool, size, basis, inverse, work)
            for place in range(n, size):
                seen[pool[place]] = -1
            for row in range(n):
                pool[n + row] = basis[row]
            size = 2 * n
        if _polish(successors, edge, points, basis, inverse, work) < _RESIDUAL:
            for row in range(n):
                supports[edge, row], weights[edge, row] = basis[row], work[SHARES, row]
                for other in range(n if len(neighbours) else 0):
                    neighbours[basis[row], basis[other] & (NEIGHBOURS - 1)] = basis[other]


@mesh_kernel
def _pivot(
    points: Array,
    costs: Array,
    saving: float,
    pool: Array,
    size: int,
    basis: Array,
    inverse: Array,
    work: Array,
) -> None:
    """The revised simplex method over the pool. The basis always mixes to the belief."""
    n = points.shape[1]
    for _ in range(4 * n):
        entering, best = -1, -saving
        for place in range(size):
            point = pool[unsigned(place)]
            surplus = costs[unsigned(point)] - dot(work, PRICES, points, point)
            if surplus < best:
                entering, best = point, surplus
        leaving, step = -1, 2.0
        for row in range(n if entering >= 0 else 0):
            work[COLUMN, row] = rate = dot(inverse, row, points, entering)
            if rate > _PIVOT and work[SHARES, row] < step * rate:
                leaving, step = row, work[SHARES, row] / rate
        if leaving < 0:
            return
        for state in range(n):
            inverse[leaving, state] /= work[COLUMN, leaving]
            work[PRICES, state] += best * inverse[leaving, state]
        work[COLUMN, leaving] = 0.0
        for row in range(n):
            rate = work[COLUMN, row]
            left = work[SHARES, row] - step * rate
            work[SHARES, row] = left if left > 0 else 0.0
            for state in range(n):
                inverse[row, state] -= rate * inverse[unsigned(leaving), state]
        basis[leaving], work[SHARES, leaving] = entering, step


@mesh_kernel
def _polish(
    successors: Array, edge: int, points: Array, basis: Array, inverse: Array, work: Array
) -> float:
    """Correct the shares for rounding, and return how far they still are from the belief."""
    n = points.shape[1]
    error = 0.0
    for attempt in range(3):
        error = 0.0
        for state in range(n):
            missing = successors[edge, state]
            for row in range(n):
                missing -= work[SHARES, row] * points[basis[row], state]
            work[COLUMN, state] = missing
            error += missing if missing > 0 else -missing
        if error < _RESIDUAL / 1000:
            break
        for row in range(n if attempt < 2 else 0):
            share = work[SHARES, row] + dot(inverse, row, work, COLUMN)
            work[SHARES, row] = share if share > 0 else 0.0
    return error
