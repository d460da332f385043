"""The entry point: pick the command, and turn bad input into one message and exit status 2."""

import importlib
import io
import signal
import sys
from collections.abc import Iterable

import typer

from automata.errors import OutplayError

COMMANDS = ("solve", "learn", "reduce", "cover", "generate", "draw", "convert", "sweep")


def build_app(commands: Iterable[str] = COMMANDS) -> typer.Typer:
    """Return the command line. Each command is the function of its name in its own module."""
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback()(_outplay)
    for name in commands:
        app.command(name)(getattr(importlib.import_module(f"outplay.cli.{name}"), name))
    return app


def _outplay() -> None:
    """Plan against, learn and outplay bounded adversaries in repeated games.

    Try: outplay solve tit-for-two-tats
    """


def run(arguments: list[str]) -> int:
    """Run one command and return its exit status."""
    chosen = [name for name in arguments[:1] if name in COMMANDS]
    try:
        build_app(chosen or COMMANDS)(arguments, prog_name="outplay")
    except SystemExit as stop:
        return int(stop.code or 0)
    except OutplayError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except MemoryError:
        print("error: this job needs more memory than the machine has", file=sys.stderr)
        return 2
    return 0


def main() -> None:
    """Run the command in ``sys.argv``."""
    # Python's own handler would wait for a compiled kernel or a solver library to return.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if isinstance(sys.stdout, io.TextIOWrapper):  # users' names may not fit the console's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    sys.exit(run(sys.argv[1:]))
