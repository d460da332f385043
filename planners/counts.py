"""A finite match against a statistical adversary, by dynamic programming over the counts."""

import bisect
import math
from itertools import permutations
from typing import NamedTuple

import numpy as np

from automata.errors import LimitError
from automata.statistical import StatisticalAdversary
from automata.types import Array, Number, Progress

MAX_STEPS = 3 * 10**8
"""Positions, summed over the rounds, that one plan may visit. It keeps a bit for each."""
_BIG_NUMBER_STEPS = 20
"""What one operation on Python's own numbers costs, in array steps."""
_FRACTION_STEPS = 1000


class _Grid(NamedTuple):
    """Positions that determine the balances: after t rounds, ``t * base + position @ units``.

    A round moves the position by ``steps[2 * ours + theirs]``. The first axis raises every balance.
    """

    base: Array
    units: Array
    steps: list[tuple[int, ...]]

    def shape(self, rounds: int) -> tuple[int, ...]:
        """Return the box that holds every position after ``rounds`` rounds."""
        return tuple(rounds * max(axis) + 1 for axis in zip(*self.steps, strict=True))

    def cost(self, rounds: int, steps_per_position: int) -> int:
        """Return about how many array steps a match of ``rounds`` rounds takes to solve."""
        first, *others = self.shape(rounds)
        per_line = first * steps_per_position + len(self.base) * _BIG_NUMBER_STEPS
        return rounds * (math.prod(others) * per_line // (len(others) + 2) + 2000)

    def ones(self, rounds: int) -> Array:
        """Return where every balance is positive after ``rounds`` rounds, exactly."""
        first, *others = self.shape(rounds)
        rest = np.indices(others).reshape(len(others), math.prod(others)).T.astype(object)
        balances = rounds * self.base + rest @ self.units[1:]
        last_zero = (-balances // self.units[0]).max(axis=1).clip(-1, first).astype(np.int64)
        return np.asarray(np.greater.outer(np.arange(first), last_zero.reshape(others)))


def _grids(adversary: StatisticalAdversary) -> list[_Grid]:
    """Return grids with an axis for each kind of round but one, and one along a lone balance."""
    columns = list(zip(*adversary.integer_weights, strict=True))
    grids = []
    for base, *counted in permutations(set(columns)):
        units = np.array(counted, object).reshape(-1, len(base)) - np.array(base, object)
        if counted and min(units[0]) > 0:
            steps = [tuple(int(column == kind) for kind in counted) for column in columns]
            grids.append(_Grid(np.array(base, object), units, steps))
    if len(adversary.integer_weights) == 1:
        (weights,) = adversary.integer_weights
        least = min(weights)
        unit = math.gcd(*(weight - least for weight in weights)) or 1
        steps = [((weight - least) // unit,) for weight in weights]
        grids.append(_Grid(np.array([least], object), np.array([[unit]], object), steps))
    return grids


class CountPlanner:
    """Backward induction over ``rounds`` rounds, with ``flips[chosen][played]`` as the noise.

    The cost grows as ``rounds**2`` for a threshold or small whole weights, as ``rounds**3`` for
    lines in the plane and as ``rounds**4`` in three dimensions.
    """

    def __init__(
        self, adversary: StatisticalAdversary, rounds: int, flips: Array, exact: bool
    ) -> None:
        grids, steps_per_position = _grids(adversary), _FRACTION_STEPS if exact else 1

        def cost(length: int) -> int:
            return min(grid.cost(length, steps_per_position) for grid in grids)

        if cost(rounds) > MAX_STEPS:
            longest = bisect.bisect(range(1, rounds), MAX_STEPS, key=cost)
            raise LimitError(
                f"{rounds:,} rounds are above the limit of {longest:,} for this game against "
                f"{adversary!r}; give fewer, or none for the long run"
            )
        self._grid = min(grids, key=lambda grid: grid.cost(rounds, steps_per_position))
        self._first_move, self._rounds = adversary.first_move, rounds
        self._type = object if exact else np.float64
        self._flips = flips.astype(self._type)
        self._policy: dict[int, Array] = {}

    def optimise(self, payoffs: Array, progress: Progress | None = None) -> Number:
        """Find the best policy for ``payoffs``, and return what it earns per round."""
        self._policy = {}
        return self.evaluate(payoffs, progress)

    def evaluate(self, payoffs: Array, progress: Progress | None = None) -> Number:
        """Return what the policy earns per round of ``payoffs``. Its gaps are filled optimally."""
        payoffs = payoffs.astype(self._type)
        values = np.zeros(self._grid.shape(self._rounds), self._type)
        for played in reversed(range(self._rounds)):
            if_zero, if_one = self._action_values(payoffs, values, played)
            if played not in self._policy:
                self._policy[played] = np.packbits(if_one > if_zero)
            choices = np.unpackbits(self._policy[played], count=if_one.size).reshape(if_one.shape)
            values = np.where(choices, if_one, if_zero)
            if progress:
                progress(1 - (played / self._rounds) ** (values.ndim + 1))
        total: Number = values.item()
        return total / self._rounds

    def player(self) -> "CountPlayer":
        """Return a fresh player of the policy."""
        return CountPlayer(self._grid, self._policy)

    def _action_values(self, payoffs: Array, later: Array, played: int) -> list[Array]:
        """Return the total still to come at each position, for each of our two actions."""
        shape = self._grid.shape(played)
        ones = self._grid.ones(played) if played else np.full(shape, self._first_move)
        outcomes = [
            payoff + later[tuple(map(slice, step, np.add(step, shape)))]
            for payoff, step in zip(payoffs.ravel(), self._grid.steps, strict=True)
        ]
        if slip := self._flips[0, 1]:
            for one, other in ((0, 1), (2, 3), (0, 2), (1, 3)):  # their noise, then ours
                shift = slip * (outcomes[other] - outcomes[one])
                outcomes[one] += shift
                outcomes[other] -= shift
        return [np.where(ones, outcomes[2 * ours + 1], outcomes[2 * ours]) for ours in (0, 1)]


class CountPlayer:
    """Plays a policy that has one bit for each round and position. After its last round, 1."""

    def __init__(self, grid: _Grid, policy: dict[int, Array]) -> None:
        self._grid, self._policy = grid, policy
        self._played = 0
        self._position = np.zeros(len(grid.units), np.int64)

    def act(self) -> int:
        if self._played not in self._policy:
            return 1
        index = np.ravel_multi_index(tuple(self._position), self._grid.shape(self._played))
        byte, bit = divmod(int(index), 8)
        return int(self._policy[self._played][byte]) >> 7 - bit & 1

    def observe(self, ours: int, theirs: int) -> None:
        self._position += self._grid.steps[2 * ours + theirs]
        self._played += 1
