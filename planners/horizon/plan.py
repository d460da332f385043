"""Value iteration over beliefs: N rounds against a PTA, with certified bounds (section 5.2)."""

from functools import partial
from numbers import Real
from typing import Any, Literal, TypeAlias, get_args

from automata.arguments import one_of, probability, whole_number
from automata.automaton import Automaton, as_automaton
from automata.convert import simplest
from automata.errors import ArgumentError
from automata.game import Game, as_game
from automata.pomdp import POMDP
from automata.psa import TableAutomaton
from automata.types import Adversary, Number, Progress
from planners.clock import DEFAULT_TIME_LIMIT, Clock
from planners.horizon.fractions import solve_in_fractions
from planners.horizon.model import FOREVER, Bounds, Model
from planners.horizon.reachable import explore, solve_part, solve_whole
from planners.mdp.process import Units, discounted_count
from planners.mdp.visible import respond_for_rounds
from planners.plan import MAX_PLANNED_ROUNDS, Plan

Method: TypeAlias = Literal["auto", "adaptive", "grid", "exact"]


def plan_horizon(
    automaton: Adversary | POMDP,
    game: Game | None,
    rounds: int,
    eps: float = 1e-3,
    *,
    noise: float = 0.0,
    method: Method = "auto",
    exact: bool = False,
    time_limit: float | None = DEFAULT_TIME_LIMIT,
    progress: Progress | None = None,
) -> Plan:
    """Return bounds on the best payoff over ``rounds`` rounds, and a player that earns it."""
    rounds = whole_number(rounds, "rounds", 1, MAX_PLANNED_ROUNDS)
    clock = Clock(time_limit, progress)
    plan = plan_on_beliefs(automaton, game, rounds, eps, noise, method, exact, clock)
    clock.report(1.0)
    return plan


def fitted(adversary: Adversary, game: Game, noise: float) -> Automaton:
    """Return the automaton for ``game``; a PTA whose state can be seen becomes a PSA."""
    automaton = as_automaton(adversary).for_game(game)
    automaton.check_noise(noise)
    return automaton if isinstance(automaton, TableAutomaton) else simplest(automaton)


def plan_on_beliefs(
    problem: Any,
    game: Game | None,
    rounds: int | None,
    eps: float,
    noise: float,
    method: Method,
    exact: bool,
    clock: Clock,
) -> Plan:
    """Like `plan_horizon`, but ``rounds`` may be None for the long run against a PTA."""
    one_of(method, "method", get_args(Method))
    noise = probability(noise, "noise")
    if not (isinstance(eps, Real) and eps > 0):
        raise ArgumentError(f"eps must be a number above 0, not {eps!r}")
    if exact and method not in ("auto", "exact"):
        raise ArgumentError(f"the {method} method gives bounds, not exact fractions")
    if isinstance(problem, POMDP):
        if game is not None or noise or exact or rounds is None:
            raise ArgumentError(
                "a POMDP needs a number of rounds, and takes no game, noise or exact fractions"
            )
        model = Model.of_pomdp(problem)
    else:
        game = as_game(game)
        problem = fitted(problem, game, noise)
        if rounds and isinstance(problem, TableAutomaton) and method == "auto" and not exact:
            return respond_for_rounds(problem, game, rounds, noise, clock)
        model = Model.of_automaton(problem, game, noise, exact)

    length = rounds or FOREVER
    bounds = solve_in_fractions(model, length, clock) if exact else None
    is_as_asked = bounds is not None or not exact
    if not is_as_asked:
        model = Model.of_automaton(problem, as_game(game), noise, exact=False)
    weight = discounted_count(model.discount, length)
    tolerance = eps * weight * float(model.units[0].span)
    bounds = bounds or _solve(model.reachable(), length, tolerance, method, clock)
    per_round = partial(_per_round, length, weight)
    return Plan(
        lower=per_round(model.units[0], bounds.lower),
        upper=per_round(model.units[0], max(bounds.lower, bounds.upper)),
        rounds=rounds,
        method=bounds.method,
        automaton=problem,
        game=game,
        noise=noise,
        converged=is_as_asked and bool(bounds.upper - bounds.lower <= tolerance),
        new_player=bounds.new_player,
        find_adversary_payoff=partial(
            _second_side, length, model.units[-1], bounds.find_second_total
        ),
    )


def _per_round(rounds: int, weight: float, units: Units, total: Any) -> Number:
    """The zero of the units is earned in each round, and so is discounted like the rest."""
    if weight != rounds:
        units = units._replace(zero=units.zero * weight / rounds)
    return units.payoff(total / rounds)


def _second_side(rounds: int, units: Units, find_total: Any) -> Number:
    return units.payoff(find_total() / rounds)


def _solve(model: Model, rounds: int, tolerance: float, method: Method, clock: Clock) -> Bounds:
    graph, is_whole = explore(model, rounds, clock, 1.0 if model.n_states > 40 else 0.1)
    return (
        solve_whole(graph, rounds, clock)
        if is_whole
        else solve_part(graph, rounds, tolerance / 8, clock)
    )
