"""Adversaries that watch how often each pair of moves has been played (section 4).

``p_ab`` is the share of past rounds in which we played ``a`` and the adversary ``b``. Before the
first round every share is 0. All comparisons are exact.
"""

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from operator import add
from typing import Any

from automata.binary import BinaryAdversary
from automata.errors import LimitError, ModelError
from automata.tables import indexed, read_numbers
from automata.types import Array, Number, Seed, Table

MAX_LINES = 10**4


class StatisticalAdversary(BinaryAdversary):
    """Plays ``first_move``, and from then on 1 exactly when each of its balances is positive.

    Every balance starts at 0, and a round adds ``row[2 * ours + theirs]`` to the balance of each
    row of ``integer_weights``. So a balance has the sign of ``sum(w_ab * p_ab)``.
    """

    integer_weights: tuple[tuple[int, ...], ...]
    first_move: int

    def player(self, seed: Seed = None) -> "StatisticalPlayer":
        return StatisticalPlayer(self)

    def _set_rule(self, rows: Iterable[Sequence[Fraction]], first_move: int) -> None:
        distinct = dict.fromkeys(map(_lowest_integers, rows))
        self._set(integer_weights=tuple(distinct), first_move=int(first_move))

    def _set_lines(self, lines: Sequence[tuple[Fraction, Fraction]]) -> None:
        rows = ((1 - beta, -beta, -beta, -alpha - beta) for alpha, beta in lines)
        self._set_rule(rows, all(beta < 0 for _, beta in lines))


class StatisticalPlayer:
    """Runs a `StatisticalAdversary`, at a cost per round that does not grow."""

    def __init__(self, adversary: StatisticalAdversary) -> None:
        self.balances = [0] * len(adversary.integer_weights)
        self._steps = list(zip(*adversary.integer_weights, strict=True))
        self._move = adversary.first_move

    def act(self) -> int:
        return self._move

    def observe(self, ours: int, theirs: int) -> None:
        self.balances = list(map(add, self.balances, self._steps[2 * ours + theirs]))
        self._move = int(min(self.balances) > 0)


class Threshold(StatisticalAdversary):
    """Plays 1 exactly when ``p11 < theta``: it signs only while we are not too rich (Lemma 4.2).

    >>> Threshold(1 / 3)
    Threshold(1/3)
    """

    theta: Fraction

    def __init__(self, theta: Number | str) -> None:
        share = _read_number(theta, "theta")
        if not 0 <= share <= 1:
            raise ModelError(f"theta must be from 0 to 1, not {_show(share)}")
        self._set(theta=share)
        self._set_rule([(share, share, share, share - 1)], share > 0)

    def arguments(self) -> dict[str, Any]:
        return {"theta": self.theta}

    def __repr__(self) -> str:
        return f"Threshold({_show(self.theta)})"


class LinearStatistical(StatisticalAdversary):
    """Plays 1 exactly when ``alpha * p11 + beta < p00``, for any real numbers (Theorem 4.1).

    The three-dimensional form takes ``weights[ours][theirs]`` instead. It plays ``first_move``
    (0 unless given), and then 1 exactly when ``sum(weights[a][b] * p_ab) > 0``. The shares sum
    to 1, so a constant term is added to all four weights.

    >>> LinearStatistical(2, "-1/2").player().act()
    1
    >>> LinearStatistical(weights=[[1, 0], [3, -1]])
    LinearStatistical(weights=[[1, 0], [3, -1]], first_move=0)
    """

    alpha: Fraction | None
    beta: Fraction | None
    weights: tuple[tuple[Fraction, ...], ...] | None

    def __init__(
        self,
        alpha: Number | str | None = None,
        beta: Number | str | None = None,
        *,
        weights: Table | None = None,
        first_move: int | None = None,
    ) -> None:
        if weights is None and first_move is None:
            line = _read_number(alpha, "alpha"), _read_number(beta, "beta")
            self._set(alpha=line[0], beta=line[1], weights=None)
            self._set_lines([line])
            return
        if weights is None or alpha is not None or beta is not None:
            raise ModelError("give either alpha and beta, or weights and first_move")
        table = _read_pairs(weights, "weights", "[[w00, w01], [w10, w11]]")
        if len(table) != 2:
            raise ModelError(f"weights must have 2 rows, not {len(table)}")
        if not isinstance(first_move, Iterable) and first_move in (None, 0, 1):
            self._set(alpha=None, beta=None, weights=tuple(map(tuple, table)))
            self._set_rule([table.ravel().tolist()], first_move or 0)
        else:
            raise ModelError(f"first_move must be 0 or 1, not {first_move!r:.40}")

    def arguments(self) -> dict[str, Any]:
        if self.weights is None:
            return {"alpha": self.alpha, "beta": self.beta}
        return {"weights": list(map(list, self.weights)), "first_move": self.first_move}

    def __repr__(self) -> str:
        if self.weights is None:
            return f"LinearStatistical({_show(self.alpha)}, {_show(self.beta)})"
        return f"LinearStatistical(weights={_show(self.weights)}, first_move={self.first_move})"


class HalfSpaces(StatisticalAdversary):
    """Plays 1 exactly when ``alpha * p11 + beta < p00`` for every line (Theorem 4.3).

    The paper asks for positive slopes; here any will do.

    >>> HalfSpaces([(0.5, 0.1), (3, -1)])
    HalfSpaces([[1/2, 1/10], [3, -1]])
    """

    lines: tuple[tuple[Fraction, Fraction], ...]

    def __init__(self, lines: Table) -> None:
        listed = list(lines) if isinstance(lines, Iterable) else lines
        if isinstance(listed, list) and len(listed) > MAX_LINES:
            raise LimitError(f"{len(listed):,} lines are above the limit of {MAX_LINES:,}")
        table = _read_pairs(listed, "lines", "[[alpha, beta], ...]")
        self._set(lines=tuple(map(tuple, table)))
        self._set_lines(self.lines)

    def arguments(self) -> dict[str, Any]:
        return {"lines": list(map(list, self.lines))}

    def __repr__(self) -> str:
        if len(self.lines) > 4:
            return f"HalfSpaces({len(self.lines):,} lines)"
        return f"HalfSpaces({_show(self.lines)})"


def _read_number(value: object, name: str) -> Fraction:
    if value is None:
        raise ModelError(f"{name} is missing")
    if isinstance(value, bool | Iterable) and not isinstance(value, str):
        raise ModelError(f"{name} is {value!r:.40}, not a number")
    number: Fraction = read_numbers([value], lambda _: name).exact()[0]
    return number


def _read_pairs(table: Table, name: str, form: str) -> Array:
    numbers = read_numbers(table, indexed(name))
    if numbers.floats.shape[1:] != (2,):
        raise ModelError(f"{name} must be {form}, but its shape is {numbers.floats.shape}")
    return numbers.exact()


def _lowest_integers(row: Sequence[Fraction]) -> tuple[int, ...]:
    scale = math.lcm(*(weight.denominator for weight in row))
    whole = [int(weight * scale) for weight in row]
    divisor = math.gcd(*whole) or 1
    return tuple(weight // divisor for weight in whole)


def _show(value: Any) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(_show, value))}]"
    is_short = value.denominator <= 1000 and abs(value) < 10**6
    return str(value) if is_short else f"{float(value):.6g}"
