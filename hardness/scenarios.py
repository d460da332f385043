"""Solve clauses with few coins by CP-SAT, with a copy of Merlin's bits for each way they fall."""

import math
from bisect import bisect_left
from fractions import Fraction
from itertools import product
from typing import Any

from hardness.nodes import Chances
from hardness.search import Outcome, Part, members

_LARGEST_SCALE = 2**40


def solve_scenarios(clauses: Part, chances: Chances, coins: int) -> Outcome:
    """Return the exact outcome of ``clauses``, whose coins are at the positions ``coins``.

    CP-SAT takes whole weights. Where chances are too fine for that they are rounded up, and the
    search goes on among other sets of won scenarios until none can be better.
    """
    from ortools.sat.python import cp_model

    model = cp_model.CpModel()
    wins, weights, opening = _add_scenarios(model, clauses, chances, coins)
    scale = min(math.lcm(*(weight.denominator for weight in weights)), _LARGEST_SCALE)
    whole_weights = [math.ceil(weight * scale) for weight in weights]
    model.maximize(cp_model.LinearExpr.weighted_sum(wins, whole_weights))
    solver = cp_model.CpSolver()
    solver.parameters.num_workers = 1  # so that the strategy found is always the same
    solver.parameters.linearization_level = 0
    solver.parameters.catch_sigint_signal = False  # it would return its best so far as if done
    if len(wins) == 1:
        model.add_bool_or(wins)

    best = Outcome(0)
    while (status := solver.solve(model)) == cp_model.OPTIMAL:
        won = [at for at, win in enumerate(wins) if solver.boolean_value(win)]
        value = sum(weights[at] for at in won)
        if value > best.value:
            literals = (2 * at + solver.boolean_value(bit) for at, bit in opening.items())
            best = Outcome(value, sum(1 << index for index in literals))
        if sum(whole_weights[at] for at in won) <= best.value * scale:
            return best
        model.add_bool_or([win for at, win in enumerate(wins) if at not in won])
    if status != cp_model.INFEASIBLE:
        raise MemoryError("CP-SAT stopped before it had an answer")
    return best


def _add_scenarios(
    model: Any, clauses: Part, chances: Chances, coins: int
) -> tuple[list[Any], list[Fraction], dict[int, Any]]:
    """Return a variable and a chance for winning each scenario, and Merlin's opening bits."""
    tossed = {at: p for at, p in enumerate(chances) if p is not None and coins >> 2 * at & 1}
    order = list(tossed)
    merlin_literals = [
        [(i >> 1, i & 1, bisect_left(order, i >> 1)) for i in members(clause & ~(3 * coins))]
        for clause in clauses
    ]
    copies: dict[tuple[int, tuple[int, ...]], Any] = {}

    def literal(position: int, value: int, seen: tuple[int, ...]) -> Any:
        if (position, seen) not in copies:
            copies[position, seen] = model.new_bool_var("")
        return copies[position, seen] if value else ~copies[position, seen]

    wins, weights = [], []
    for tosses in product((0, 1), repeat=len(order)):
        fallen = list(zip(order, tosses, strict=True))
        true_literals = sum(1 << 2 * at + bit for at, bit in fallen)
        factors = (tossed[at] if bit else 1 - tossed[at] for at, bit in fallen)
        weights.append(math.prod(factors, start=Fraction(1)))
        wins.append(model.new_bool_var(""))
        for clause, literals in zip(clauses, merlin_literals, strict=True):
            if not clause & true_literals:
                chosen = [literal(at, value, tosses[:n_seen]) for at, value, n_seen in literals]
                model.add_bool_or([~wins[-1], *chosen])
    return wins, weights, {at: bit for (at, seen), bit in copies.items() if not seen}
