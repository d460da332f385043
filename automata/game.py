"""Matrix games, and the minimax value that a best response is measured against."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from automata.errors import ArgumentError, ModelError
from automata.exact import fractions_of
from automata.frozen import Frozen
from automata.names import read_names
from automata.tables import indexed, read_numbers
from automata.types import Array, FloatArray, Table

LARGEST_PAYOFF = 1e290
"""Leaves room to add up payoffs over any number of rounds that can be asked for."""


class Game(Frozen):
    """A k x m game: ``payoffs[ours][theirs]`` is what we earn in one round.

    ``adversary_payoffs`` is indexed the same way. In a square game, ``their_actions`` defaults
    to ``our_actions``.

    >>> Game([[3, 0], [5, 1]]).minimax()
    1.0
    """

    payoffs: FloatArray
    adversary_payoffs: FloatArray | None
    our_actions: Sequence[str] | None
    their_actions: Sequence[str] | None

    def __init__(
        self,
        payoffs: Table,
        *,
        adversary_payoffs: Table | None = None,
        our_actions: Iterable[str] | None = None,
        their_actions: Iterable[str] | None = None,
    ) -> None:
        given = {"payoffs": payoffs}
        if adversary_payoffs is not None:
            given["adversary_payoffs"] = adversary_payoffs
        tables = {field: read_numbers(table, indexed(field)) for field, table in given.items()}
        shape = tables["payoffs"].floats.shape
        for field, table in tables.items():
            if table.floats.ndim != 2 or table.floats.shape != shape:
                raise ModelError(
                    f"{field} must have a row for each of our actions and a column for each of "
                    f"theirs, but its shape is {table.floats.shape}"
                )
            if np.abs(table.floats).max() > LARGEST_PAYOFF:
                raise ModelError(f"{field} must lie within plus or minus {LARGEST_PAYOFF:g}")
        our_names = read_names(our_actions, shape[0], "our_actions")
        if their_actions is None and shape[0] == shape[1]:
            their_actions = our_names
        self._set(
            **{"adversary_payoffs": None} | {field: t.floats for field, t in tables.items()},
            our_actions=our_names,
            their_actions=read_names(their_actions, shape[1], "their_actions"),
            _tables=tables,
        )

    _tables: dict[str, Any]

    @property
    def n_ours(self) -> int:
        """The number of our actions, k."""
        return int(self.payoffs.shape[0])

    @property
    def n_theirs(self) -> int:
        """The number of the adversary's actions, m."""
        return int(self.payoffs.shape[1])

    @property
    def payoff_range(self) -> float:
        """The largest payoff less the smallest."""
        return float(np.ptp(self.payoffs))

    @cached_property
    def exact_payoffs(self) -> Array:
        """`payoffs` as Fractions."""
        return np.asarray(self._tables["payoffs"].exact())

    def minimax(self) -> float:
        """Return the payoff per round that our best mixed action earns against any adversary."""
        mix = fractions_of(self.minimax_strategy())
        return float((mix / mix.sum() @ self.exact_payoffs).min())

    def minimax_strategy(self) -> FloatArray:
        """Return the probabilities of our actions that guarantee the `minimax` value."""
        floors = self.payoffs.min(axis=1)
        if floors.max() == self.payoffs.max(axis=0).min():  # a saddle point needs no solver
            return np.asarray(np.arange(self.n_ours) == floors.argmax(), dtype=np.float64)
        return _solve_minimax((self.payoffs - self.payoffs.min()) / self.payoff_range)

    def arguments(self) -> dict[str, Any]:
        tables = {field: table.fullest() for field, table in self._tables.items()}
        return {
            "payoffs": tables["payoffs"],
            "adversary_payoffs": tables.get("adversary_payoffs"),
            "our_actions": self.our_actions,
            "their_actions": self.their_actions,
        }

    def __repr__(self) -> str:
        if self.payoffs.size > 25:
            return f"Game({self.n_ours} x {self.n_theirs})"
        rows = (", ".join(f"{payoff:g}" for payoff in row) for row in self.payoffs)
        return f"Game([[{'], ['.join(rows)}]])"


def as_game(game: Game | Table) -> Game:
    """Accept a bare payoff matrix wherever a game is expected."""
    if isinstance(game, Game):
        return game
    if not isinstance(game, list | tuple | np.ndarray):
        raise ArgumentError(f"game must be a Game or a payoff matrix, not {game!r:.60}")
    return Game(game)


def _solve_minimax(payoffs: FloatArray) -> FloatArray:
    from ortools.linear_solver import pywraplp

    solver = pywraplp.Solver.CreateSolver("GLOP")
    mix = [solver.NumVar(0, 1, "") for _ in payoffs]
    floor = solver.NumVar(0, 1, "")
    solver.Add(solver.Sum(mix) == 1)
    for column in payoffs.T.tolist():
        earns_floor = solver.Constraint(0, solver.infinity())
        earns_floor.SetCoefficient(floor, -1)
        for share, payoff in zip(mix, column, strict=True):
            earns_floor.SetCoefficient(share, payoff)
    solver.Maximize(floor)
    solver.Solve()
    shares = np.array([max(share.solution_value(), 0.0) for share in mix])
    # Undo the solver's rounding, so that a fair coin is exactly a half.
    return fractions_of(shares / shares.sum(), slack=1e-14).astype(np.float64)


CONTRACT = Game([[0, 0], [0, 1]], our_actions=("refuse", "sign"))
PENNY_MATCHING = Game([[1, 0], [0, 1]], our_actions=("heads", "tails"))
PRISONERS_DILEMMA = Game(
    [[3, 0], [5, 1]], adversary_payoffs=[[3, 5], [0, 1]], our_actions=("cooperate", "defect")
)
ROCK_PAPER_SCISSORS = Game(
    [[0, -1, 1], [1, 0, -1], [-1, 1, 0]],
    adversary_payoffs=[[0, 1, -1], [-1, 0, 1], [1, -1, 0]],
    our_actions=("rock", "paper", "scissors"),
)

GAMES = {
    "contract": CONTRACT,
    "penny-matching": PENNY_MATCHING,
    "prisoners-dilemma": PRISONERS_DILEMMA,
    "rock-paper-scissors": ROCK_PAPER_SCISSORS,
}
