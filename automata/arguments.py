"""Checks on the scalar arguments of public functions."""

from collections.abc import Collection
from numbers import Real

import numpy as np

from automata.errors import ArgumentError, LimitError
from automata.types import Seed


def whole_number(value: object, name: str, least: int = 0, most: int | None = None) -> int:
    """Return ``value`` as an int. Floats such as ``1e6`` pass; past ``most`` is a LimitError."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < least:
        raise ArgumentError(f"{name} must be a whole number of at least {least}, not {value!r}")
    if most is not None and value > most:
        raise LimitError(f"{name} is {value:,}, above the limit of {most:,}")
    return int(value)


def probability(value: object, name: str) -> float:
    """Return ``value`` as a float in [0, 1]."""
    if not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise ArgumentError(f"{name} must be a number from 0 to 1, not {value!r}")
    return float(value)


def one_of(value: str, name: str, choices: Collection[str]) -> str:
    """Return ``value`` if it is among ``choices``."""
    if not isinstance(value, str) or value not in choices:
        raise ArgumentError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
    return value


def random_generator(seed: Seed) -> "np.random.Generator":
    """Return NumPy's generator for ``seed``; a generator is passed through."""
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise ArgumentError(f"seed must be a whole number of at least 0, not {seed!r}") from None
