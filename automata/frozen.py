"""The base of models that are validated once and never change."""

from collections.abc import Sequence
from typing import Any, NoReturn, Self

import numpy as np


class Frozen:
    """An immutable model. Two are equal when they are built from equal arguments."""

    def _set(self, **fields: Any) -> None:
        self.__dict__.update(fields)

    def _with(self, **labels: Any) -> Self:
        """Return the same model with labels that are no part of what it is."""
        twin = object.__new__(type(self))
        twin._set(**vars(self) | labels)
        return twin

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"a {type(self).__name__} is frozen; replace() makes a changed copy")

    def arguments(self) -> dict[str, Any]:
        """Return keyword arguments that build an equal model."""
        raise NotImplementedError

    def replace(self, **changes: Any) -> Self:
        """Return a copy with some of the constructor's arguments changed."""
        return type(self)(**self.arguments() | changes)

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Frozen) or type(other) is not type(self):
            return NotImplemented
        return all(map(_same, self.arguments().values(), other.arguments().values()))

    def __hash__(self) -> int:
        return hash(repr(self))


def _same(left: Any, right: Any) -> bool:
    if isinstance(left, np.ndarray) or isinstance(right, np.ndarray):
        return np.array_equal(left, right)
    if all(isinstance(side, Sequence) and not isinstance(side, str) for side in (left, right)):
        return len(left) == len(right) and all(map(_same, left, right))
    return bool(left == right)
