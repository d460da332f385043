"""Exact numbers: the fraction that a float or a piece of text stands for."""

import re
import sys
from fractions import Fraction
from numbers import Rational

import numpy as np

from automata.errors import ModelError
from automata.types import Array, FloatArray, Number

SIMPLE_DENOMINATOR = 10**6
_HUGE_EXPONENT = re.compile(r"[eE][-+]?[0_]*[1-9][\d_]{3}")


def parse_fraction(text: str) -> Fraction:
    """Read ``"0.1"``, ``"1/3"`` or ``"2e-3"`` exactly."""
    try:
        # Fraction would spend minutes expanding an exponent such as 1e999999999.
        if not _HUGE_EXPONENT.search(text):
            return Fraction(text.replace("\N{MINUS SIGN}", "-").replace(" / ", "/"))
    except (ValueError, ZeroDivisionError):
        pass
    raise ModelError(f"{text[:40]!r} is not a number")


def as_fraction(number: Number | str, slack: float = 0.0) -> Fraction:
    """Return the fraction that a number stands for.

    A float is a simple fraction if one lies within ``slack`` of it, and otherwise the decimal
    that it prints as.

    >>> as_fraction(0.1), as_fraction(1 / 3), as_fraction("2/7")
    (Fraction(1, 10), Fraction(1, 3), Fraction(2, 7))
    """
    if isinstance(number, str):
        return parse_fraction(number)
    if isinstance(number, Rational):
        return Fraction(int(number.numerator), int(number.denominator))
    decimal = parse_fraction(repr(float(number)))
    simple = decimal.limit_denominator(SIMPLE_DENOMINATOR)
    return simple if simple and abs(float(simple) - number) <= slack else decimal


def fractions_of(values: FloatArray, slack: float = 0.0) -> Array:
    """Return `as_fraction` of every entry, as an array of objects."""
    distinct, which = np.unique(values, return_inverse=True)
    palette = np.array([as_fraction(value, slack) for value in distinct.tolist()], dtype=object)
    return palette[which].reshape(values.shape)


def exact_probabilities(values: FloatArray) -> Array:
    """Like `fractions_of`, but forgive the rounding in a complement such as ``1 - 0.7``."""
    return fractions_of(values, sys.float_info.epsilon)
