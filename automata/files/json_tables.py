"""Large tables to and from JSON, without holding a Python list for every state."""

import contextlib
import re
from typing import Any

import numpy as np

from automata.files.documents import decode, encode
from automata.types import Array

_LARGE_TABLE = re.compile(
    r'"(transitions|outputs|bias|offsets|targets|probabilities)"\s*:\s*(\[[^"]{100000,}\])'
)
_BLOCK_ROWS = 2048
_BRACKETS_TO_SPACES = bytes.maketrans(b"[]", b"  ")


def encode_table(table: Array) -> bytes:
    """Return nested JSON lists, made a block at a time so that the Python lists stay in cache."""
    blocks = np.array_split(table, -(-len(table) // _BLOCK_ROWS))
    return b"[%s]" % b",".join(encode(block)[1:-1] for block in blocks)


def decode_with_tables(text: str) -> Any:
    """Like `decode`, but a model's large rectangular tables of numbers come as arrays."""
    tables = {}

    def lift_out(found: re.Match[str]) -> str:
        tables[found[1]] = _decode_table(found[2].encode())
        return f'"{found[1]}": null'

    # Whatever is amiss, the plain parser says where.
    with contextlib.suppress(ValueError, OverflowError):
        document = decode(_LARGE_TABLE.sub(lift_out, text))
        if not tables:
            return document
        if isinstance(document, dict) and all(document.get(field, 0) is None for field in tables):
            return document | tables
    return decode(text)


def _decode_table(text: bytes) -> Array:
    import msgspec

    skeleton = text.translate(None, b"0123456789.eE+- \t\n")
    shape: list[int] = []
    row = b""
    for depth in range(1, min(len(skeleton) - len(skeleton.lstrip(b"[")), 3) + 1):
        first = skeleton[: skeleton.index(b"]" * depth) + depth].lstrip(b"[")
        shape.insert(0, (len(first) + depth - 1) // (len(row) + 1))
        row = b"[" + (row + b",") * (shape[0] - 1) + row + b"]"
    if row != skeleton:
        raise ValueError("not a rectangular table of numbers")
    kind = float if any(mark in text for mark in (b".", b"e", b"E")) else int
    flat = msgspec.json.decode(b"[%s]" % text.translate(_BRACKETS_TO_SPACES))
    return np.array(flat, kind).reshape(shape)
