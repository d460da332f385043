"""``outplay solve``: the best reply to a known adversary."""

import sys
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from automata.errors import ArgumentError
from outplay.cli.common import (
    DEFAULT_GAME,
    AdversaryArgument,
    GameOption,
    JsonOption,
    count,
    progress_bar,
    report,
    writing,
)
from planners.clock import DEFAULT_TIME_LIMIT

if TYPE_CHECKING:
    from automata.types import Number
    from planners.plan import Plan

_SHOWN = 24
"""The most moves or states that a line for people lists."""
_CHEAP_FRACTIONS = {"optimal cycle": 200, "optimal policy": 12}
"""For each method, the number of states up to which fractions cost no noticeable time."""
_SHORT_DENOMINATOR = 10**4


def solve(
    adversary: AdversaryArgument,
    game: GameOption = DEFAULT_GAME,
    rounds: Annotated[
        int | None,
        typer.Option(parser=count, metavar="N", help="Plan for N rounds, not for the long run."),
    ] = None,
    noise: Annotated[
        float, typer.Option(help="The chance that a move of either side comes out as another.")
    ] = 0.0,
    eps: Annotated[
        float,
        typer.Option(help="How close bounds should be, per round, as a share of the payoff range."),
    ] = 1e-3,
    exact: Annotated[bool, typer.Option("--exact", help="Compute in exact fractions.")] = False,
    time_limit: Annotated[
        float, typer.Option(metavar="SECONDS", help="Stop then, with the bounds found so far.")
    ] = DEFAULT_TIME_LIMIT,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the plan as .svg, .png or .pdf.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Find the best reply to an adversary, and what it earns.

    Against a DFA, PSA or JointPSA the answer is exact. Against a PTA, whose state is hidden, it
    is a pair of certified bounds. A .pomdp file brings its own rewards and needs --rounds.
    """
    from automata.pomdp import POMDP
    from outplay.lookup import find_adversary, find_game
    from planners.best_response import best_response

    if plot:
        from outplay.pictures.formats import picture_format

        picture_format(plot)
    payoffs: Any = find_game(game)
    model = find_adversary(adversary, game=payoffs, noise=noise, rounds=rounds)
    if isinstance(model, POMDP):
        if rounds is None or game != DEFAULT_GAME:
            raise ArgumentError(f"{adversary} is a POMDP: give --rounds, and no --game")
        payoffs = None
    with progress_bar("Planning") as progress:
        limits: dict[str, Any] = {"eps": eps, "time_limit": time_limit, "progress": progress}
        plan = best_response(model, payoffs, rounds, noise, exact=exact, **limits)
    cheap_states = _CHEAP_FRACTIONS.get(plan.method, 0)
    if not exact and getattr(plan.automaton, "n_states", sys.maxsize) <= cheap_states:
        plan = best_response(plan.automaton, payoffs, rounds, noise, exact=True)
    if plot:
        from outplay.pictures.automaton import draw

        with writing():
            draw(plan, plot)
    sys.set_int_max_str_digits(0)  # an exact value may have any number of digits
    fields = _fields(plan)
    rows = {"adversary": f"{adversary}, {plan.automaton!r}"} | _rows(plan, fields, game, exact)
    report(as_json, fields, (f"{name:<11}{text}" for name, text in rows.items()))


def _fields(plan: "Plan") -> dict[str, Any]:
    numbers = {"value": plan.value, "lower": plan.lower, "upper": plan.upper}
    if plan.total_lower is not None and plan.total_upper is not None:
        numbers |= {"total_lower": plan.total_lower, "total_upper": plan.total_upper}
    if plan.adversary_payoff is not None:
        numbers["adversary_payoff"] = plan.adversary_payoff
    fields: dict[str, Any] = {name: float(number) for name, number in numbers.items()}
    if isinstance(plan.value, Fraction):
        fields["exact"] = str(plan.value)
    fields |= {name: getattr(plan, name) for name in ("converged", "method", "rounds", "noise")}
    fields["inferred"] = getattr(plan.automaton, "inferred", False)
    if plan.game is not None:
        fields |= {"game": plan.game.payoffs.tolist(), "minimax": plan.game.minimax()}
    if plan.cycle is not None:
        fields |= {"prefix": plan.cycle.prefix, "cycle": plan.cycle.cycle}
    if plan.policy is not None:
        fields["policy"] = plan.policy.tolist()
    return fields


def _rows(plan: "Plan", fields: dict[str, Any], game: str, exact: bool) -> dict[str, str]:
    rows = {}
    if fields["inferred"]:
        rows["model"] = "inferred from play and checked by replay, not proved"
    if plan.game is not None:
        noise = f", with noise {plan.noise:g}" if plan.noise else ""
        rows["game"] = f"{game}, {plan.game!r}{noise}"
    span = (
        f"over {plan.rounds:,} round{'s' * (plan.rounds != 1)}"
        if plan.rounds
        else "in the long run"
    )
    rows["value"] = f"{_interval(plan.lower, plan.upper, exact)} per round {span}"
    if plan.total_lower is not None and plan.total_upper is not None:
        discounted = ", discounted" if getattr(plan.automaton, "discount", 1) < 1 else ""
        rows["total"] = _interval(plan.total_lower, plan.total_upper, exact) + discounted
        if getattr(plan.automaton, "is_cost", False):
            rows["cost"] = _interval(-plan.total_upper, -plan.total_lower, exact) + discounted
    if not plan.converged:
        rows["warning"] = "stopped at a limit, short of the accuracy asked for; the bounds hold"
    rows |= _moves(plan)
    if plan.adversary_payoff is not None:
        rows["they earn"] = f"{_number(plan.adversary_payoff, exact)} per round"
    if plan.game is not None:
        margin = float(plan.lower) - fields["minimax"]
        verdict = f"{abs(margin):.6g} {'more' if margin > 0 else 'less'}"
        if abs(margin) <= 1e-9 * plan.game.payoff_range:
            verdict = "the same"
        rows["minimax"] = (
            f"{fields['minimax']:.6g} against any adversary; this plan earns {verdict}"
        )
    return rows


def _moves(plan: "Plan") -> dict[str, str]:
    from automata.names import label

    own_names = getattr(plan.automaton, "our_actions", None)
    names = plan.automaton.action_names if plan.game is None else plan.game.our_actions or own_names

    def listed(actions: Sequence[int]) -> str:
        rest = f", ... ({len(actions):,} moves)" if len(actions) > _SHOWN else ""
        return ", ".join(label(names, action) for action in actions[:_SHOWN]) + rest

    if plan.cycle is not None:
        opening = listed(plan.cycle.prefix) or "nothing: the cycle begins at once"
        return {"first": opening, "repeat": listed(plan.cycle.cycle)}
    if plan.policy is None or plan.rounds or len(plan.policy) > _SHOWN:
        return {"first move": label(names, plan.player().act())}
    states: dict[int, list[str]] = {}
    for state, action in enumerate(plan.policy.tolist()):
        states.setdefault(action, []).append(label(plan.automaton.state_names, state))
    if len(states) == 1:
        return {"play": f"always {label(names, *states)}"}
    rules = (f"{label(names, a)} in state {', '.join(states[a])}" for a in sorted(states))
    return {"play": "; ".join(rules)}


def _interval(lower: "Number", upper: "Number", exact: bool) -> str:
    ends = _number(lower, exact), _number(upper, exact)
    return ends[0] if ends[0] == ends[1] else f"between {ends[0]} and {ends[1]}"


def _number(number: "Number", exact: bool) -> str:
    decimal = f"{float(number) + 0.0:.10g}"
    is_shown = isinstance(number, Fraction) and (exact or number.denominator <= _SHORT_DENOMINATOR)
    return f"{number} = {decimal}" if is_shown and str(number) != decimal else decimal
