"""Value iteration over beliefs: N rounds against a PTA, with certified bounds (section 5.2)."""

from functools import partial
from numbers import Real
from typing import Any, Literal, TypeAlias, get_args

from automata.arguments import one_of, probability, whole_number
from automata.automaton import Automaton, as_automaton
from automata.convert import simplest
from automata.errors import ArgumentError, LimitError
from automata.game import Game, as_game
from automata.pomdp import POMDP
from automata.psa import TableAutomaton
from automata.types import Adversary, Number, Progress
from planners.clock import DEFAULT_TIME_LIMIT, Clock
from planners.horizon.adaptive import solve_adaptively
from planners.horizon.fractions import solve_in_fractions
from planners.horizon.grid import solve_on_grid
from planners.horizon.mesh import MAX_WEIGHTS
from planners.horizon.model import FOREVER, Bounds, Model
from planners.horizon.reachable import explore, solve_part, solve_whole
from planners.mdp.process import Units, discounted_count
from planners.mdp.visible import respond_for_rounds
from planners.plan import MAX_PLANNED_ROUNDS, Plan

Method: TypeAlias = Literal["auto", "adaptive", "grid", "exact"]

MESH_STATES = 150
"""A mesh holds dense beliefs, and each of its linear programs costs the cube of this."""
_FEW_STATES = 24
_SMALL_TREE = 20_000


def plan_horizon(
    automaton: Adversary | POMDP,
    game: Game | None,
    rounds: int,
    eps: float = 1e-3,
    *,
    noise: float = 0.0,
    method: Method = "auto",
    resolution: int | None = None,
    exact: bool = False,
    time_limit: float | None = DEFAULT_TIME_LIMIT,
    progress: Progress | None = None,
) -> Plan:
    """Return bounds on the best payoff over ``rounds`` rounds, and a player that earns the lower.

    The bounds always hold. ``converged`` says whether they came within ``eps`` times the payoff
    range before ``time_limit`` seconds passed or memory ran out. For a POMDP, ``game`` is None.

    By default, a problem with few reachable beliefs is solved exactly (in Fractions with
    ``exact``), and any other on an adaptive mesh of beliefs. Both skip the rounds whose values
    have become steady. ``method="grid"`` is the paper's value iteration, exponential in the states
    and linear in the rounds. No method is fast on every PTA: the problem is PSPACE-hard even to
    approximate (Theorem 5.2).

    >>> from automata.pta import PTA
    >>> moody = PTA([[[0.9, 0.1], [0.5, 0.5]], [[0.3, 0.7], [0.1, 0.9]]], [0.2, 0.9])
    >>> plan = plan_horizon(moody, [[1, 0], [0, 1]], rounds=1000)
    >>> plan.converged, round(plan.lower, 2), round(plan.upper, 2)
    (True, 0.78, 0.78)
    """
    rounds = whole_number(rounds, "rounds", 1, MAX_PLANNED_ROUNDS)
    clock = Clock(time_limit, progress)
    plan = plan_on_beliefs(automaton, game, rounds, eps, noise, method, exact, clock, resolution)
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
    resolution: int | None = None,
) -> Plan:
    """Like `plan_horizon`, but ``rounds`` may be None for the long run against a PTA."""
    one_of(method, "method", get_args(Method))
    noise = probability(noise, "noise")
    if not (isinstance(eps, Real) and eps > 0):
        raise ArgumentError(f"eps must be a number above 0, not {eps!r}")
    if resolution is not None:
        resolution = whole_number(resolution, "resolution", 1, 10**9)
        if method != "grid":
            raise ArgumentError("a resolution is for method='grid'")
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
    bounds = bounds or _solve(model.reachable(), length, tolerance, method, resolution, clock)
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


def _solve(
    model: Model,
    rounds: int,
    tolerance: float,
    method: Method,
    resolution: int | None,
    clock: Clock,
) -> Bounds:
    n = model.n_states
    fits_mesh = n <= MESH_STATES and n * n * model.n_branches <= MAX_WEIGHTS // 4
    if method in ("adaptive", "grid") and not fits_mesh:
        raise LimitError(
            f"the {method} method is limited to {MESH_STATES} states and to {MAX_WEIGHTS // 4:,} "
            "for states squared x actions x observations; leave the method to 'auto'"
        )
    if method == "grid":
        return solve_on_grid(model, rounds, tolerance, resolution, clock)
    effort = _search_effort(model, rounds) if fits_mesh and method == "auto" else 1.0
    if method == "adaptive" or not effort:
        return solve_adaptively(model, rounds, tolerance, clock)
    graph, is_whole = explore(model, rounds, clock, effort)
    if is_whole:
        return solve_whole(graph, rounds, clock)
    bounds = solve_part(graph, rounds, tolerance / 8, clock)
    if effort < 1 and bounds.upper - bounds.lower > tolerance:
        return bounds.tightened(solve_adaptively(model, rounds, tolerance, clock, bounds.upper))
    return bounds


def _search_effort(model: Model, rounds: int) -> float:
    """Return how hard to try listing every reachable belief before a mesh is used."""
    if model.n_branches ** min(rounds - 1, 20) * len(model.moves.targets) <= _SMALL_TREE:
        return 1.0
    if model.n_states > _FEW_STATES:
        return 0.02
    return 0.001 if rounds == FOREVER else 0.0
