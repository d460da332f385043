"""``outplay convert``: write a model in another format."""

from pathlib import Path
from typing import Annotated

import typer

from outplay.cli.common import (
    DEFAULT_GAME,
    AdversaryArgument,
    GameOption,
    JsonOption,
    report,
    writing,
)


def convert(
    source: AdversaryArgument,
    target: Annotated[
        Path,
        typer.Argument(metavar="FILE", help="Where to write: .json, .npz, .dot, .pomdp and so on."),
    ],
    game: GameOption = DEFAULT_GAME,
    as_json: JsonOption = False,
) -> None:
    """Write an adversary, or whatever a file holds, in the format that FILE's extension names.

    A .pomdp file holds an adversary together with the payoffs of --game.
    """
    from outplay.files import save
    from outplay.lookup import find_adversary, find_game

    payoffs = find_game(game)
    model = find_adversary(source, game=payoffs)
    with writing():
        save(model, target, payoffs)
    report(as_json, {"file": str(target), "model": repr(model)}, [f"wrote {model!r} to {target}"])
