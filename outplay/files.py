"""Load and save, in the format that a file's extension names."""

import contextlib
import gc
import importlib
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from automata.errors import FileError
from automata.files.disk import PathLike, naming
from automata.game import Game

# Each module has read(path) and write(thing, path, game), and is imported only when needed.
FORMATS = {
    ".json": "automata.files.json_format",
    ".npz": "automata.files.npz_format",
    ".dot": "automata.files.dot_format",
    ".gv": "automata.files.dot_format",
    ".pomdp": "automata.files.pomdp_format",
    ".csv": "automata.files.csv_format",
    ".tsv": "automata.files.csv_format",
    ".sdimacs": "hardness.dimacs",
    ".qdimacs": "hardness.dimacs",
    ".dimacs": "hardness.dimacs",
    ".cnf": "hardness.dimacs",
}


def load(path: PathLike) -> Any:
    """Return the game, adversary, POMDP, protocol or recorded match that a file holds.

    Nothing in a file is ever unpickled or evaluated. Raises FileError with the place and cause.
    """
    with naming(path), _collector_paused():
        return _format_of(path).read(path)


def save(thing: Any, path: PathLike, game: Game | None = None) -> None:
    """Write ``thing``, all or nothing. A ``.pomdp`` file needs the ``game`` as well."""
    with naming(path), _collector_paused():
        _format_of(path).write(thing, path, game)


def _format_of(path: PathLike) -> ModuleType:
    extension = Path(path).suffix.lower()
    if extension not in FORMATS:
        raise FileError(f"the extension must be one of {' '.join(FORMATS)}")
    return importlib.import_module(FORMATS[extension])


@contextlib.contextmanager
def _collector_paused() -> Iterator[None]:
    """A large text file becomes millions of lists, which the collector would scan over and over."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
