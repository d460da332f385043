"""The entry point: pick the command, and turn bad input into one message and exit status 2."""

import gc
import importlib
import io
import signal
import sys
from collections.abc import Iterable
from typing import Annotated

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
        command = getattr(importlib.import_module(f"outplay.cli.{name}"), name)
        app.command(name, short_help=(command.__doc__ or "").split("\n")[0])(command)
    return app


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"outplay {version('outplay')}")
        raise typer.Exit


def _outplay(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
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
    # Loading Numba makes a great many objects and little garbage: collect seldom, and not at exit.
    gc.set_threshold(200_000)
    status = run(sys.argv[1:])
    gc.freeze()
    sys.exit(status)
