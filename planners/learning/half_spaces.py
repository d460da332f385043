"""Learn an intersection of half-spaces, with one line for each strip of p11 (Theorem 4.3)."""

import bisect
from collections import deque

from planners.learning.cones import Vector
from planners.learning.linear import all_lines, next_example

_PLACES = 64
"""Binary places of p11, which tell apart any two shares of fewer than 2**32 rounds."""
_RECENT = 64
"""How many of its latest examples a strip hands on, beside those that taught it something."""

Labelled = tuple[Vector, int]


class _Strip:
    """The lines that fit the examples whose p11 is in ``[left, left + width)``."""

    def __init__(self, left: int, width: int) -> None:
        self.left, self.width = left, width
        self.lines = all_lines()
        self.lessons: list[Labelled] = []
        self.recent: deque[Labelled] = deque(maxlen=_RECENT)

    def learn(self, example: Vector, label: int) -> bool:
        """Take an example, and say whether one line still fits."""
        corners = self.lines.corners
        fits = self.lines.learn(example, label)
        is_news = not fits or self.lines.corners != corners
        (self.lessons if is_news else self.recent).append((example, label))
        return fits

    def halves(self) -> list["_Strip"]:
        """Bisect until one line fits in each part. Merging parts again could hide a corner."""
        parts = []
        for left in (self.left, self.left + self.width // 2):
            half = _Strip(left, self.width // 2)
            inside = [one for one in (*self.lessons, *self.recent) if half.holds(one[0])]
            fits = [half.learn(example, label) for example, label in reversed(inside)]
            # Examples that clash at a single p11 come from noise, and no bisection parts them.
            is_settled = all(fits) or len({_place(example) for example, _ in inside}) == 1
            parts += [half] if is_settled else half.halves()
        return parts

    def holds(self, example: Vector) -> bool:
        return 0 <= _place(example) - self.left < self.width


def _place(example: Vector) -> int:
    """Return p11 in fixed point, with 1 itself just inside the last strip."""
    _, n11, rounds = example
    return (n11 << _PLACES) // rounds - (n11 == rounds)


class HalfSpacesLearner:
    """Plays the move that it expects of a `HalfSpaces` adversary, not knowing how many lines.

    It runs `LinearLearner`'s rule in each strip of p11, and bisects a strip that no line fits.
    Against d lines it makes ``O(d log(N)**2)`` mistakes in N rounds, so at contract it nears the
    optimum (Theorem 4.3).

    >>> from automata.game import CONTRACT
    >>> from automata.match import play
    >>> from automata.statistical import HalfSpaces
    >>> adversary = HalfSpaces([(0.5, 0.4), (4, -1)])
    >>> round(play(HalfSpacesLearner(), adversary, CONTRACT, 5000).payoff, 2)
    0.4
    """

    def __init__(self) -> None:
        self._strips = [_Strip(0, 1 << _PLACES)]
        self._current = 0
        self._example: Vector = (0, 0, 1)
        self._is_first = True

    @property
    def edges(self) -> list[float]:
        """The values of p11 at which the strips meet, with 0 and 1."""
        return [strip.left / (1 << _PLACES) for strip in self._strips] + [1.0]

    def act(self) -> int:
        return self._strips[self._current].lines.predict(self._example)

    def observe(self, ours: int, theirs: int) -> None:
        strip = self._strips[self._current]
        if not strip.learn(self._example, theirs) and strip.width > 1:
            self._strips[self._current : self._current + 1] = strip.halves()
        self._example = next_example(self._example, self._is_first, ours, theirs)
        self._is_first = False
        if not self._strips[self._current].holds(self._example):
            place = _place(self._example)
            self._current = bisect.bisect(self._strips, place, key=lambda one: one.left) - 1
