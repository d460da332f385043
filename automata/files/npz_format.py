"""The .npz format, for large tables: NumPy arrays, with the other fields in a JSON header."""

import zipfile
import zlib
from tokenize import TokenError
from typing import Any

import numpy as np

from automata.errors import FileError, LimitError, OutplayError
from automata.files.disk import PathLike, replacing
from automata.files.documents import decode, document_of, encode, model_of
from automata.frozen import Frozen
from automata.game import Game
from automata.tables import palette_of, read_indices

MAX_UNPACKED_BYTES = 2**33


def read(path: PathLike) -> Frozen:
    """Return the game or adversary in a file that `write` or ``numpy.savez`` made."""
    arrays = _read_arrays(path)
    header = decode(arrays.pop("header").tobytes().decode()) if "header" in arrays else {}
    if not isinstance(header, dict) or not isinstance(header.get("fractions", {}), dict):
        raise FileError("the header is not one that outplay wrote")
    for field, palette in header.pop("fractions", {}).items():
        if field not in arrays or not isinstance(palette, list):
            raise FileError(f"the header has fractions for {field!r:.40}, but no table uses them")
        codes = read_indices(arrays[field], lambda _: "a code", len(palette), "fractions")
        arrays[field] = np.fromiter(palette, object, len(palette))[codes]
    # numpy.savez turns numbers and lists of names into arrays too.
    fields = {
        field: array.tolist() if array.ndim == 0 or array.dtype.kind == "U" else array
        for field, array in arrays.items()
    }
    return model_of(header | fields)


def write(thing: object, path: PathLike, game: Game | None = None) -> None:
    """Write uncompressed arrays. A table of Fractions is stored as codes into a list of them."""
    header = document_of(thing)
    arrays = {f: header.pop(f) for f in list(header) if isinstance(header[f], np.ndarray)}
    for field, array in arrays.items():
        if array.dtype == object:
            palette, codes = palette_of(array)
            header.setdefault("fractions", {})[field] = palette
            arrays[field] = codes.astype(np.int32)
    with replacing(path) as file:
        np.savez(file, header=np.frombuffer(encode(header), np.uint8), **arrays)


def _read_arrays(path: PathLike) -> dict[str, Any]:
    arrays = {}
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise LimitError(f"it unpacks to more than {MAX_UNPACKED_BYTES >> 30} GB")
            for name in archive.namelist():
                with archive.open(name) as member:
                    array = np.lib.format.read_array(member, allow_pickle=False)
                if not array.itemsize or (not array.size and array.ndim > 1):
                    raise FileError(f"{name} is empty")
                arrays[name.removesuffix(".npy")] = array
    except OutplayError:
        raise
    except MemoryError:
        raise LimitError(f"{name} claims to be larger than the memory there is") from None
    except (
        zipfile.BadZipFile,
        zlib.error,
        ValueError,
        EOFError,
        RuntimeError,
        TokenError,
    ) as error:
        raise FileError(f"this is no complete .npz of numbers: {error}") from None
    return arrays
