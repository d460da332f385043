"""The JSON format: a model's fields, or an automaton written state by state."""

from typing import Any

import numpy as np

from automata.automaton import Automaton
from automata.errors import FileError
from automata.files import by_state
from automata.files.disk import PathLike, read_text, replacing
from automata.files.documents import document_of, encode, model_of
from automata.files.json_tables import decode_with_tables, encode_table
from automata.frozen import Frozen
from automata.game import Game

_MAX_READABLE_STATES = 1000


def read(path: PathLike) -> Frozen:
    """Return the game or adversary in a JSON file. A bare matrix is a game."""
    document = decode_with_tables(read_text(path))
    if isinstance(document, list):
        return Game(document)
    if not isinstance(document, dict):
        raise FileError('expected an object such as {"type": "dfa", ...}')
    return model_of(by_state.to_tables(document) if "states" in document else document)


def write(thing: object, path: PathLike, game: Game | None = None) -> None:
    """Write one field a line; a small automaton gets one state a line."""
    document = document_of(thing)
    if isinstance(thing, Automaton) and thing.n_states <= _MAX_READABLE_STATES:
        document = by_state.from_tables(thing, document)
    with replacing(path) as file:
        file.write(_lines(document, b"") + b"\n")


def _lines(fields: dict[str, Any], indent: bytes) -> bytes:
    import msgspec

    def text(field: str, value: Any) -> bytes:
        if field == "states" and not indent:
            return _lines(value, b"  ")
        compact = encode_table(value) if isinstance(value, np.ndarray) else encode(value)
        return msgspec.json.format(compact, indent=0) if len(compact) < 1000 else compact

    lines = (
        b"%s  %s: %s" % (indent, encode(key), text(key, value)) for key, value in fields.items()
    )
    return b"{\n%s\n%s}" % (b",\n".join(lines), indent)
