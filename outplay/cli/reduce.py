"""``outplay reduce``: build a hard PTA whose optimum is known."""

import json
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from automata.errors import ArgumentError, FileError
from outplay.cli.common import (
    DEFAULT_GAME,
    GameOption,
    JsonOption,
    SeedOption,
    count,
    progress_bar,
    report,
    writing,
)

if TYPE_CHECKING:
    from hardness.protocol import ArthurMerlinGame
    from hardness.reduction import Reduction

PLANTED_PREFIX = "planted:"
_QUICK_BITS = {"acceptance": 32, "fraction": 18}
_READABLE_BITS = 64
_PRINTABLE_BITS = 10_000  # Python refuses to print much longer numbers


class _Instance(NamedTuple):
    protocol: "ArthurMerlinGame"
    planted_value: Fraction | None
    out: Path | None


def reduce(
    source: Annotated[
        str,
        typer.Argument(
            metavar="PROTOCOL",
            help="An .sdimacs or .qdimacs file; or planted:clauses or planted:parity, "
            "for a yes and a no instance with known values.",
        ),
    ],
    game: GameOption = DEFAULT_GAME,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Save the PTA as .json, .npz, .pomdp or .dot. A planted pair goes to NAME-yes "
            "and NAME-no, each with an .answer.json beside it.",
        ),
    ] = None,
    verify: Annotated[
        bool,
        typer.Option("--verify", help="Solve the PTA with the general planner, and compare."),
    ] = False,
    time_limit: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Stop --verify after this long.")
    ] = None,
    value: Annotated[
        bool, typer.Option("--value", help="Find the protocol's value, however large it is.")
    ] = False,
    mode: Annotated[
        str,
        typer.Option(
            metavar="acceptance|fraction",
            help="Pay for the chance that all checks pass, or for the share that do.",
        ),
    ] = "acceptance",
    passes: Annotated[
        Any,
        typer.Option(
            parser=lambda text: text if text == "auto" else count(text),
            metavar="N|auto",
            help="Repeat the protocol; auto gives a constant gap.",
        ),
    ] = "1",
    reward_rounds: Annotated[
        int | None,
        typer.Option(
            parser=count, metavar="N", help="Rewards after each pass.  [default: half the rounds]"
        ),
    ] = None,
    bits: Annotated[
        int, typer.Option(parser=count, metavar="N", help="The bits of a planted protocol.")
    ] = 12,
    no_value: Annotated[
        str, typer.Option(metavar="P", help="The value of the planted no instance.")
    ] = "1/2",
    seed: SeedOption = 0,
    as_json: JsonOption = False,
) -> None:
    """Turn an Arthur-Merlin game into a PTA whose optimal payoff is known.

    Exits with status 1 if --verify does not confirm the optimum.

    Try: outplay reduce planted:parity --bits 8 --verify
    """
    from hardness.reduction import reduce_to_pta
    from outplay.lookup import find_game

    matrix = find_game(game)
    if not source.startswith(PLANTED_PREFIX):
        instances = {"": _Instance(_load_protocol(source), None, out)}
    elif mode == "fraction":
        raise ArgumentError("planted values are chances of acceptance, so leave out --mode")
    else:
        instances = _plant(source.removeprefix(PLANTED_PREFIX), bits, no_value, seed, out)

    answers, lines = {}, []
    for name, instance in instances.items():
        reduction = reduce_to_pta(instance.protocol, matrix, reward_rounds, passes, mode=mode)
        known = instance.planted_value
        _save(instance, reduction)
        if known is None and (
            value or verify or len(instance.protocol.chances) <= _QUICK_BITS[mode]
        ):
            with progress_bar("Solving the protocol") as progress:
                known = instance.protocol.value(mode, progress=progress)
        answers[name] = _answer(reduction, known) | {"file": instance.out and str(instance.out)}
        lines += [f"{name} instance"] * bool(name) + _describe(reduction, known)
        lines += [f"saved           {instance.out}"] * bool(instance.out)
        if verify and known is not None:
            fields, verdict = _verify(reduction, known, time_limit)
            answers[name] |= fields
            lines.append(f"planner         {verdict}")
    report(as_json, answers.get("", answers), lines)
    if verify and not all(answer["verified"] for answer in answers.values()):
        raise typer.Exit(1)


def _load_protocol(source: str) -> "ArthurMerlinGame":
    from hardness.protocol import ArthurMerlinGame
    from outplay.files import load

    protocol = load(source)
    if not isinstance(protocol, ArthurMerlinGame):
        raise FileError(f"{source}: this holds {protocol!r:.60}, not an Arthur-Merlin game")
    return protocol


def _plant(
    family: str, bits: int, no_value: str, seed: int, out: Path | None
) -> dict[str, _Instance]:
    from hardness.planted import planted_pair

    if out and not out.suffix:
        raise ArgumentError(f"--out needs an extension such as .pomdp or .json, but it is {out}")
    pair = zip(("yes", "no"), planted_pair(family, bits, no_value, seed), strict=True)
    return {
        name: _Instance(
            planted.protocol, planted.value, out and out.with_stem(f"{out.stem}-{name}")
        )
        for name, planted in pair
    }


def _save(instance: _Instance, reduction: "Reduction") -> None:
    from automata.files.disk import write_text
    from outplay.files import save

    if instance.out is None:
        return
    with writing():
        save(reduction.pta, instance.out, reduction.game)
        if instance.planted_value is not None:
            answer = json.dumps(_answer(reduction, instance.planted_value), indent=2)
            write_text(instance.out.with_suffix(".answer.json"), answer + "\n")


def _answer(reduction: "Reduction", value: Fraction | None) -> dict[str, Any]:
    """Return all that a solver's author needs. Each number is a float, and text under "exact"."""
    optimum = None if value is None else reduction.optimal_payoff(value)
    numbers = {
        "value": value,
        "optimal_payoff": optimum,
        "optimal_total": None if optimum is None else optimum * reduction.rounds,
        "yes_threshold": reduction.yes_threshold,
        "no_threshold": reduction.no_threshold,
        "gap": reduction.gap,
    }
    return {
        "game": reduction.game.payoffs.tolist(),
        "mode": reduction.mode,
        "checks": reduction.n_checks,
        "states": reduction.pta.n_states,
        "rounds": reduction.rounds,
        "reward_rounds": reduction.reward_rounds,
        "passes": reduction.passes,
        **{name: None if number is None else float(number) for name, number in numbers.items()},
        "exact": {
            name: str(number)
            for name, number in numbers.items()
            if number is not None and _bits_of(number) <= _PRINTABLE_BITS
        },
    }


def _describe(reduction: "Reduction", value: Fraction | None) -> list[str]:
    lines = [
        f"protocol        {reduction.protocol!r}",
        f"PTA             {reduction.pta.n_states:,} states, for {reduction.rounds:,} rounds",
        f"yes threshold   {_show(reduction.yes_threshold)} a round, if Merlin always wins",
        f"no threshold    {_show(reduction.no_threshold)} at most, if his chance is 1/2 or less",
        f"gap             {_show(reduction.gap)}",
    ]
    if value is None:
        return [*lines, "value           not computed, as it may take long; add --value"]
    optimum = reduction.optimal_payoff(value)
    shortfall = f", {float(reduction.yes_threshold - optimum):.6g} below yes" * (value < 1)
    return [
        *lines,
        f"value           {_show(value)}",
        f"optimal payoff  {_show(optimum)} a round{shortfall}",
    ]


def _verify(
    reduction: "Reduction", value: Fraction, seconds: float | None
) -> tuple[dict[str, Any], str]:
    """Return the planner's findings as fields, and in words."""
    from planners.horizon.plan import plan_horizon

    with progress_bar("Solving the PTA") as progress:
        plan = plan_horizon(
            reduction.pta,
            reduction.game,
            reduction.rounds,
            exact=True,
            time_limit=seconds,
            progress=progress,
        )
    optimum = reduction.optimal_payoff(value)
    verified = plan.lower == optimum == plan.upper
    if verified:
        verdict = "confirms the optimal payoff exactly"
    else:
        bounds = f"{float(plan.lower):.9g} to {float(plan.upper):.9g}"
        rounding = 1e-9 * reduction.game.payoff_range  # a planner that is cut short gives floats
        is_open = not plan.converged and plan.lower - rounding <= optimum <= plan.upper + rounding
        verdict = f"stopped at {bounds}; raise --time-limit" if is_open else f"DISAGREES: {bounds}"
    return {"verified": verified, "lower": float(plan.lower), "upper": float(plan.upper)}, verdict


def _bits_of(number: Fraction) -> int:
    return number.numerator.bit_length() + number.denominator.bit_length()


def _show(number: Fraction) -> str:
    if _bits_of(number) > _READABLE_BITS:
        return f"{float(number):.12g}"
    return str(number) if number.denominator == 1 else f"{number} = {float(number):.6g}"
