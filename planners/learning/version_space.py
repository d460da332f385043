"""The halving algorithm for a linear inequality on whole-number counts (Theorem 4.1)."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from planners.learning.cones import Cone, Vector

_LOPSIDED = 6
"""If the space reaches this many times further on one side of a plane, that side has the majority.

It then holds a copy of the space shrunk by 6/7 towards the furthest corner, and (6/7)**4 > 1/2.
"""
_ROUNDING = 1e-14
"""Bounds the error of a corner's height in floats, for each unit of the example's norm."""
_STRAIN, _BREAKING_STRAIN = 16, 128
"""An example that no hypothesis explains adds this strain, and any other example takes 1 off."""


class _Vote(NamedTuple):
    example: Vector
    label: int
    sides: list[list[Cone]] | None
    """The hypotheses that say 0 and those that say 1, unless the vote was lopsided."""


class VersionSpace:
    """The vectors ``h`` that fit the examples so far, where ``h`` says 1 if ``h @ example > 0``.

    They are weighed by volume on the surface where the sizes of the coordinates sum to 1. That
    covers every inequality with no bounding box. A mistake halves the volume at least, and
    examples of norm N cannot bring it below ``1 / poly(N)``, so there are O(log N) mistakes.
    """

    _vote: _Vote | None

    def __init__(self, orthants: Iterable[Vector]) -> None:
        self._everything = [Cone.orthant(signs) for signs in orthants]
        self._strain = 0
        self._keep(self._everything)

    def predict(self, example: Vector) -> int:
        """Return the label that the greater volume gives; a tie goes to 1."""
        if self._vote is None or self._vote.example != example:
            self._vote = self._glance(example) or self._count(example)
        return self._vote.label

    def guess(self, example: Vector) -> int:
        """Return the side to which the space reaches further: a vote with no volumes to count."""
        above, below = self._reach(example)
        return int(above > below)

    def learn(self, example: Vector, label: int) -> bool:
        """Drop the hypotheses that disagree. If they all do, keep them and return False.

        A lopsided vote that was right drops nothing. The bound on mistakes does not need the
        sliver, and a drifting match would shave one off in every round.
        """
        is_right = self.predict(example) == label
        assert self._vote is not None
        if is_right and self._vote.sides is None:
            return True
        sides = self._vote.sides or self._split(example)
        if sides[label]:
            self._keep(sides[label])
        return bool(sides[label])

    def learn_or_restart(self, example: Vector, label: int) -> None:
        """Like `learn`, but take a contradiction for noise, and start afresh if they are many."""
        if self.learn(example, label):
            self._strain -= self._strain > 0
            return
        self._strain += _STRAIN
        if self._strain >= _BREAKING_STRAIN:
            self._strain = 0
            self._keep(self._everything)

    def _keep(self, cones: list[Cone]) -> None:
        self._cones = cones
        self._vote = None
        norms = {corner.vector: corner.norm for cone in cones for corner in cone.corners}
        self.corners = list(norms)
        self._unit_corners = np.array(
            [[entry / norm for entry in vector] for vector, norm in norms.items()]
        )

    def _reach(self, example: Vector) -> tuple[float, float]:
        heights = self._unit_corners.dot(example).tolist()
        return max(heights), -min(heights)

    def _glance(self, example: Vector) -> _Vote | None:
        """Return the vote if it is lopsided beyond any rounding."""
        above, below = self._reach(example)
        margin = _ROUNDING * sum(map(abs, example))
        if above > _LOPSIDED * below + margin:
            return _Vote(example, 1, None)
        if below > _LOPSIDED * above + margin:
            return _Vote(example, 0, None)
        return None

    def _count(self, example: Vector) -> _Vote:
        zeros, ones = sides = self._split(example)
        if zeros and ones:
            label = sum(cone.volume for cone in ones) >= sum(cone.volume for cone in zeros)
            return _Vote(example, int(label), sides)
        return _Vote(example, int(bool(ones)), None)

    def _split(self, example: Vector) -> list[list[Cone]]:
        halves = zip(*(cone.split(example) for cone in self._cones), strict=True)
        return [[cone for cone in side if cone] for side in halves]
