"""Read a whole text file, and write any file all or nothing."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, TypeAlias

from automata.errors import FileError, LimitError, OutplayError

PathLike: TypeAlias = str | os.PathLike[str]

MAX_TEXT_BYTES = 2**30


@contextlib.contextmanager
def naming(path: PathLike) -> Iterator[None]:
    """Put the file's name before the message of any error about it, once."""
    if "\0" in str(path):
        raise FileError(f"{str(path)!r} is not a file name")
    try:
        yield
    except OutplayError as error:
        if str(error).startswith(f"{path}: "):
            raise
        kind = LimitError if isinstance(error, LimitError) else FileError
        raise kind(f"{path}: {error}") from None
    except UnicodeError:
        raise FileError(f"{path}: the text is not UTF-8; save it as UTF-8") from None
    except OSError as error:
        raise FileError(f"{path}: {error.strerror or error}") from None


def read_text(path: PathLike) -> str:
    """Return a file's UTF-8 text, with no byte-order mark and with ``\\n`` for line ends."""
    with naming(path):
        if Path(path).stat().st_size > MAX_TEXT_BYTES:
            raise LimitError(f"a text file may have at most {MAX_TEXT_BYTES >> 20} MB")
        return Path(path).read_text(encoding="utf-8-sig")


@contextlib.contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of ``path`` only once it is complete."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{os.urandom(8).hex()}.part")
    with naming(path):
        try:
            with draft.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if target.is_file():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def write_text(path: PathLike, text: str) -> None:
    """Write UTF-8 text, all or nothing."""
    with replacing(path) as file:
        file.write(text.encode())
