"""The long run of any 2 x 2 game against one linear inequality.

The adversary plays 1 while its balance is positive and 0 otherwise, so we steer a walk on a line.
In the long run the walk either stays on one side or has no drift. Both are linear conditions on
how often each pair of moves is played, so the optimum repeats one pair, or two that cancel out.
"""

import math
from collections.abc import Iterator
from fractions import Fraction
from itertools import product
from typing import NamedTuple

import numpy as np

from automata.errors import ArgumentError
from automata.statistical import StatisticalAdversary
from automata.types import Array

Pair = tuple[int, int]


class Routine(NamedTuple):
    """A way to play for ever."""

    shares: dict[Pair, Fraction]
    """How often each ``(ours, theirs)`` is chosen."""
    home: int | None
    """The move that the adversary is held to, or None if the balance swings about zero."""
    usual: Pair
    """Our answer to each of its moves, as long as that leaves the balance at home."""
    homeward: Pair
    """Our answer to each of its moves otherwise."""

    def average(self, table: Array) -> Fraction:
        """Return the mean per round of ``table[ours][theirs]``."""
        return Fraction(sum(share * table[pair] for pair, share in self.shares.items()))


def best_routine(adversary: StatisticalAdversary, payoffs: Array, flips: Array) -> Routine:
    """Return the best routine that can be reached. ``flips[chosen][played]`` is the noise."""
    drifts = flips @ np.array(adversary.integer_weights, object).reshape(2, 2) @ flips
    payoffs = flips @ payoffs @ flips
    can_return = {None: True, 0: min(drifts[:, 1]) < 0, 1: max(drifts[:, 0]) > 0}
    routines = list(_routines(drifts))
    is_noisy = flips[0, 1] > 0
    if not is_noisy:
        opening_sides = {int(balance > 0) for balance in drifts[:, adversary.first_move]}
        routines = [one for one in routines if can_return[one.home] or one.home in opening_sides]
    best = max(routines, key=lambda one: (one.average(payoffs), can_return[one.home]))
    if is_noisy and not can_return[best.home]:
        raise ArgumentError(
            f"noise can trap {adversary!r} for good, so its long run depends on luck in the "
            "opening and is not solved; give a number of rounds"
        )
    return best


def unsteady_rounds(adversary: StatisticalAdversary) -> Fraction:
    """Bound the rounds of a noiseless match, under the best routine or any play, that fit none.

    After its first round, a match is a part that ends within two steps of where it began, and a
    part on one side that starts within a step of zero. Without the rounds that make up those three
    steps, it is a mixture of routines.
    """
    steps = [abs(weight) for weight in adversary.integer_weights[0] if weight] or [1]
    return 2 + 3 * Fraction(max(steps), min(steps))


def _routines(drifts: Array) -> Iterator[Routine]:
    for home in (0, 1):
        inward = drifts if home else -drifts
        homeward = int(inward[:, 0].argmax()), int(inward[:, 1].argmax())
        for move in (0, 1):
            usual = (homeward[0], move) if home else (move, homeward[1])
            if inward[move, home] >= 0:
                yield Routine({(move, home): Fraction(1)}, home, usual, homeward)
            elif inward[1 - move, home] > 0:
                shares = _cancelling(drifts, (move, home), (1 - move, home))
                yield Routine(shares, home, usual, homeward)
    for up, down in product((0, 1), repeat=2):
        if drifts[up, 0] > 0 > drifts[down, 1]:
            yield Routine(_cancelling(drifts, (up, 0), (down, 1)), None, (up, down), (up, down))


def _cancelling(drifts: Array, first: Pair, second: Pair) -> dict[Pair, Fraction]:
    share = drifts[second] / (drifts[second] - drifts[first])
    return {first: share, second: 1 - share}


class BalancePlayer:
    """Follows a `Routine`."""

    def __init__(self, adversary: StatisticalAdversary, routine: Routine, is_noisy: bool) -> None:
        self._shadow = adversary.player()
        (self._weights,) = adversary.integer_weights
        self._routine = routine
        self._largest_slip = max(map(abs, self._weights)) if is_noisy else 0
        self._rounds = 0

    def act(self) -> int:
        _, home, usual, homeward = self._routine
        theirs = self._shadow.act()
        balance = self._shadow.balances[0] + self._weights[2 * usual[theirs] + theirs]
        # A reserve that grows without end, but slowly, makes slips out of home ever rarer.
        reserve = self._largest_slip * math.isqrt(self._rounds)
        stays_home = balance > reserve if home else balance <= -reserve
        return usual[theirs] if stays_home else homeward[theirs]

    def observe(self, ours: int, theirs: int) -> None:
        self._shadow.observe(ours, theirs)
        self._rounds += 1
