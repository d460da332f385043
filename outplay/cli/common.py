"""What the commands share: options, the progress bar, and output for people or programs."""

import contextlib
import json
import math
import signal
import sys
from collections.abc import Iterable, Iterator
from typing import Annotated, Any

import typer

from automata.types import Progress

DEFAULT_GAME = "prisoners-dilemma"

AdversaryArgument = Annotated[
    str,
    typer.Argument(
        metavar="ADVERSARY",
        help="A file, a built-in name such as tit-for-tat, or axelrod:NAME.",
    ),
]
GameOption = Annotated[
    str,
    typer.Option(
        metavar="GAME",
        help="prisoners-dilemma (pd), contract, penny-matching, rock-paper-scissors, a file, "
        "or our payoffs with a row for each of our actions: '3,0;5,1'.",
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
SeedOption = Annotated[int, typer.Option(min=0, help="The seed of all randomness.")]


def count(text: str) -> int:
    """Parse a whole number as people type large ones: 100000, 100,000 or 1e5."""
    from automata.exact import parse_fraction

    groups = str(text).split(",")
    number = parse_fraction("".join(groups))
    if number.denominator != 1 or any(len(group) != 3 for group in groups[1:]):
        raise typer.BadParameter(f"{text!r} is not a whole number")
    return int(number)


def report(as_json: bool, fields: dict[str, Any], lines: Iterable[str]) -> None:
    """Print ``fields`` for a program, or ``lines`` for a person. JSON has null for infinity."""
    if as_json:
        finite = {
            name: None if isinstance(value, float) and not math.isfinite(value) else value
            for name, value in fields.items()
        }
        print(json.dumps(finite))
    else:
        print(*lines, sep="\n")


@contextlib.contextmanager
def progress_bar(description: str) -> Iterator[Progress | None]:
    """Yield a callback that draws a bar on stderr, or None if that is not a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    import rich.console
    import rich.progress

    console = rich.console.Console(stderr=True)
    with rich.progress.Progress(console=console, transient=True) as bar:
        console.show_cursor()  # Ctrl-C ends the process at once, with no chance to restore it
        task = bar.add_task(description, total=1.0)
        yield lambda share: bar.update(task, completed=share)


@contextlib.contextmanager
def writing() -> Iterator[None]:
    """Wrap every write, so that Ctrl-C unwinds and removes the unfinished file."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
