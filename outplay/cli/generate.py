"""``outplay generate``."""

from pathlib import Path
from typing import Annotated

import typer

from outplay.cli.common import (
    DEFAULT_GAME,
    GameOption,
    JsonOption,
    SeedOption,
    count,
    report,
    writing,
)


def generate(
    kind: Annotated[
        str,
        typer.Argument(metavar="KIND", help="dfa, psa, permutation, joint-psa, pta or lock."),
    ],
    out: Annotated[
        Path,
        typer.Option("--out", "-o", metavar="FILE", help="A .json, .npz, .dot or .pomdp file."),
    ],
    states: Annotated[int, typer.Option(parser=count, metavar="N", help="How many.")] = 10,
    game: GameOption = DEFAULT_GAME,
    seed: SeedOption = 0,
    as_json: JsonOption = False,
) -> None:
    """Write a seeded random automaton with the game's actions.

    All but a PTA are strongly connected. A lock pays the game's largest payoff only after a
    random secret.
    """
    from automata.generators import random_automaton
    from outplay.files import save
    from outplay.lookup import find_game

    played = find_game(game)
    automaton = random_automaton(kind, states, played, seed)
    with writing():
        save(automaton, out, played)
    fields = {"file": str(out), "type": type(automaton).__name__, "states": automaton.n_states}
    report(as_json, fields, [f"wrote {automaton!r} to {out}"])
