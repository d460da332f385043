"""Turn the tables that users give into checked, read-only arrays."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from automata.errors import ModelError
from automata.exact import as_fraction, exact_probabilities, fractions_of
from automata.types import Array, FloatArray, IntArray, Table

PROBABILITY_TOLERANCE = 1e-5
"""How far from 1 a row of probabilities may sum, so that 0.333333 serves for a third."""

Place = Callable[[tuple[int, ...]], str]
"""Describes the entry of a table at an index, for an error message."""


class Numbers(NamedTuple):
    """A table of floats, with its fractions if they cannot be recovered from the floats."""

    floats: FloatArray
    fractions: Array | None = None

    def exact(self, recover: Callable[[FloatArray], Array] = fractions_of) -> Array:
        """Return the table as Fractions."""
        return recover(self.floats) if self.fractions is None else self.fractions

    def arranged(self, arrange: Callable[[Array], Array]) -> "Numbers":
        """Return the table with its entries picked or moved by ``arrange``."""
        fractions = None if self.fractions is None else arrange(self.fractions)
        return Numbers(arrange(self.floats), fractions)

    def fullest(self) -> Array:
        """Return the fractions if there are any, and otherwise the floats."""
        return self.floats if self.fractions is None else self.fractions


def read_only(array: Array) -> Array:
    """Freeze an array that nobody else holds."""
    array.flags.writeable = False
    return array


def indexed(field: str) -> Place:
    """Describe entries as ``field[i][j]``."""
    return lambda index: field + "".join(f"[{position}]" for position in index)


def first_where(mask: Array) -> tuple[int, ...]:
    """Return the index of the first true entry."""
    return tuple(int(position) for position in np.unravel_index(mask.argmax(), mask.shape))


def rectangular(table: Table, place: Place) -> Array:
    """Return ``table`` as an array, or name the row whose length differs."""
    try:
        array = np.asarray(table)
    except ValueError:
        raise ModelError(_describe_ragged(table, place)) from None
    if array.ndim == 0 or array.size == 0:
        raise ModelError(f"{place(())} must be a table that is not empty")
    return array


def _describe_ragged(table: Table, place: Place) -> str:
    level: list[tuple[tuple[int, ...], Any]] = [((), table)]
    while level and len(level[0][0]) < 4:
        lengths = [len(row) if _is_row(row) else 0 for _, row in level]
        full = max(lengths)
        for (index, _), length in zip(level, lengths, strict=True):
            if length != full:
                return f"{place(index)} has {length} of {full} entries: one is missing or extra"
        level = [((*at, i), item) for at, row in level if full for i, item in enumerate(row)]
    return f"{place(())} is not a rectangular table"


def _is_row(item: object) -> bool:
    return isinstance(item, Sequence | np.ndarray) and not isinstance(item, str)


def read_numbers(
    table: Table,
    place: Place,
    recover: Callable[[FloatArray], Array] = fractions_of,
    copy: bool = True,
) -> Numbers:
    """Read a table of finite numbers. ``recover`` is how fractions will be got from floats."""
    if isinstance(table, Numbers):
        table = table.fullest()
    array = rectangular(table, place)
    is_plain = array.dtype.kind in "biuf"
    if is_plain:
        low, high = float(array.min()), float(array.max())
        if not math.isfinite(low + high) and not np.isfinite(array).all():
            index = first_where(~np.isfinite(array))
            raise ModelError(f"{place(index)} is {array[index]}, not a finite number")
        # Integers past 2^53 have more digits than a float keeps.
        is_plain = max(-low, high) < 2**53 or (array is table and array.dtype.kind == "f")
    if is_plain:
        return Numbers(read_only(array.astype(np.float64, order="C", copy=copy).view()))
    if array is not table:
        array = np.asarray(table, dtype=object)
    entries, codes = palette_of(array)
    fractions = np.empty(len(entries), dtype=object)
    for code, entry in enumerate(entries):
        try:
            fractions[code] = as_fraction(entry)
            float(fractions[code])  # raises if it overflows
        except (TypeError, ValueError, OverflowError):
            where = place(first_where(codes == code))
            raise ModelError(f"{where} is {entry!r:.40}, not a finite number") from None
    floats = fractions.astype(np.float64)
    recoverable = (recover(floats) == fractions).all()
    return Numbers(read_only(floats[codes]), None if recoverable else read_only(fractions[codes]))


def palette_of(array: Array) -> tuple[list[Any], IntArray]:
    """Return the distinct entries, objects by identity, and each entry's place among them.

    Large exact tables repeat a few Fractions, which are slow to convert and compare.
    """
    flat = array.ravel()
    keys = np.fromiter(map(id, flat), np.intp, len(flat)) if flat.dtype == object else flat
    distinct = np.unique(keys)
    codes = np.searchsorted(distinct, keys)
    examples = np.empty(len(distinct), np.intp)
    examples[codes] = np.arange(len(flat))
    return flat[examples].tolist(), codes.reshape(array.shape)


def read_probabilities(table: Table, place: Place) -> Numbers:
    """Read a table of numbers from 0 to 1."""
    numbers = read_numbers(table, place, exact_probabilities)
    floats = numbers.floats
    if floats.min() < 0 or floats.max() > 1 + PROBABILITY_TOLERANCE:
        index = first_where((floats < 0) | (floats > 1 + PROBABILITY_TOLERANCE))
        raise ModelError(f"{place(index)} is {floats[index]:g}, not a probability")
    return numbers


def normalised_rows(
    numbers: Numbers, offsets: IntArray, row_place: Callable[[int], str]
) -> Numbers:
    """Check that each row ``offsets[i]:offsets[i + 1]`` sums to 1, and remove what it is off by."""
    lengths = np.diff(offsets)
    if not lengths.all():
        raise ModelError(f"{row_place(int(lengths.argmin()))} is missing: no probability is given")
    if lengths.min() == lengths.max():  # several times quicker on short rows
        sums = np.einsum("ij->i", numbers.floats.reshape(len(lengths), -1))
    else:
        sums = np.add.reduceat(numbers.floats.ravel(), offsets[:-1])
    errors = np.abs(sums - 1)
    row = int((errors > PROBABILITY_TOLERANCE).argmax())
    if errors[row] > PROBABILITY_TOLERANCE:
        raise ModelError(f"{row_place(row)} sums to {sums[row]:.10g}, not 1")
    # Rounding in the sum itself is left alone, so that a table read twice stays the same.
    off = errors > lengths * np.finfo(np.float64).eps
    if not off.any():
        return numbers
    scales = np.repeat(np.where(off, sums, 1.0), lengths).reshape(numbers.floats.shape)
    return Numbers(read_only(numbers.floats / scales), numbers.fractions)


def exact_rows(numbers: Numbers, offsets: IntArray) -> Array:
    """Return rows of probabilities as Fractions that sum to exactly 1."""
    fractions = numbers.exact(exact_probabilities)
    sums = np.add.reduceat(fractions.ravel(), offsets[:-1])
    if (sums == 1).all():
        return fractions
    if numbers.fractions is None:
        # Only rounding is left. Dividing by it would give each row its own huge denominator.
        rows = np.repeat(np.arange(len(sums)), np.diff(offsets))
        largest = np.lexsort((-numbers.floats.ravel(), rows))[offsets[:-1]]
        fractions.flat[largest] += 1 - sums
        return fractions
    return np.asarray(fractions / np.repeat(sums, np.diff(offsets)).reshape(fractions.shape))


def read_indices(table: Table, place: Place, count: int, noun: str, copy: bool = True) -> IntArray:
    """Read a table of whole numbers below ``count``; ``noun`` is what they number."""
    array = rectangular(table, place)
    if array.dtype.kind not in "biu":
        array = read_numbers(array, place).floats
    whole = array.dtype.kind != "f" or bool((array == np.floor(array)).all())
    if not whole or array.min() < 0 or array.max() >= count:
        index = first_where((array < 0) | (array >= count) | (array % 1 != 0))
        raise ModelError(f"{place(index)} is {array[index]:g}, but the {noun} are 0 to {count - 1}")
    return read_only(array.astype(np.int32, order="C", copy=copy).view())
