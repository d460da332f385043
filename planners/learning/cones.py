"""Convex cones with whole-number corners, cut exactly by planes through the origin."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import product
from operator import mul
from typing import NamedTuple

Vector = tuple[int, ...]


class Corner(NamedTuple):
    """An edge of a cone, in lowest terms, with the numbers of the walls that it lies on."""

    vector: Vector
    walls: frozenset[int]

    @property
    def norm(self) -> int:
        """The sum of its coordinates' sizes."""
        return sum(map(abs, self.vector))


class Cone:
    """A convex cone within one orthant, so that its vectors of norm 1 form a flat polytope."""

    def __init__(self, corners: Sequence[Corner], n_walls: int) -> None:
        self.corners = corners
        self._n_walls = n_walls

    @classmethod
    def orthant(cls, signs: Vector) -> "Cone":
        """Return the cone of all vectors with these signs. Its volume is 1."""
        axes = range(len(signs))
        corners = [
            Corner(tuple(sign * (other == axis) for other in axes), frozenset(axes) - {axis})
            for axis, sign in enumerate(signs)
        ]
        return cls(corners, len(signs))

    def split(self, normal: Vector) -> tuple["Cone | None", "Cone | None"]:
        """Return the parts with ``vector @ normal`` at most 0 and above 0; None for no volume."""
        heights = {corner: sum(map(mul, corner.vector, normal)) for corner in self.corners}
        below = [corner for corner, height in heights.items() if height < 0]
        above = [corner for corner, height in heights.items() if height > 0]
        if not above:
            return self, None
        if not below:
            return None, self
        wall = {self._n_walls}
        cut = [Corner(one.vector, one.walls | wall) for one in self.corners if not heights[one]]
        for low, high in product(below, above):
            shared = low.walls & high.walls
            # Two corners are neighbours when no third lies on all the walls that they share.
            if sum(shared <= corner.walls for corner in self.corners) == 2:
                pairs = zip(low.vector, high.vector, strict=True)
                vector = [heights[high] * left - heights[low] * right for left, right in pairs]
                divisor = math.gcd(*vector)
                cut.append(Corner(tuple(entry // divisor for entry in vector), shared | wall))
        return Cone(below + cut, self._n_walls + 1), Cone(above + cut, self._n_walls + 1)

    @cached_property
    def volume(self) -> float:
        """Its share of the orthant. Only the division in each term is rounded."""
        return sum(
            abs(_determinant([corner.vector for corner in simplex]))
            / math.prod(corner.norm for corner in simplex)
            for simplex in _simplices(tuple(self.corners), len(self.corners[0].vector))
        )


def _simplices(face: tuple[Corner, ...], size: int) -> Iterator[tuple[Corner, ...]]:
    """Cut a face into simplices of ``size`` corners, as a fan from its first corner."""
    if len(face) == size:
        yield face
    elif len(face) > size:
        apex = face[0]
        far_walls = frozenset().union(*(corner.walls for corner in face)) - apex.walls
        sides = {tuple(one for one in face if wall in one.walls) for wall in far_walls}
        for side in sides:
            yield from ((apex, *base) for base in _simplices(side, size - 1))


def _determinant(rows: Sequence[Vector]) -> int:
    if len(rows) == 3:
        (a, b, c), (d, e, f), (g, h, i) = rows
        return a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g)
    tails = [row[1:] for row in rows]
    return sum(
        (-row[0] if skipped % 2 else row[0]) * _determinant(tails[:skipped] + tails[skipped + 1 :])
        for skipped, row in enumerate(rows)
    )
