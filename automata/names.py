"""Names of states and actions."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from automata.errors import ModelError


class LazyNames(Sequence[str]):
    """Distinct names made on demand, for automata with too many states to name beforehand."""

    def __init__(self, count: int, name_of: Callable[[int], str]) -> None:
        self._indices = range(count)
        self._name_of = name_of

    def __len__(self) -> int:
        return len(self._indices)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self._name_of(position) for position in self._indices[index]]
        return self._name_of(self._indices[index])


def read_names(names: Iterable[str] | None, count: int, field: str) -> Sequence[str] | None:
    """Check that there are ``count`` distinct names, or none."""
    if names is None:
        return None
    if not isinstance(names, Iterable):
        raise ModelError(f"{field} must be a list of names")
    if not isinstance(names, LazyNames):
        names = tuple(map(str, names))
        if len(set(names)) < len(names):
            raise ModelError(f"{field} has {Counter(names).most_common(1)[0][0]!r} twice")
    if len(names) != count:
        raise ModelError(f"{field} has {len(names)} names, but {count} are needed")
    return names


def label(names: Sequence[str] | None, index: int) -> str:
    """Return the name at ``index``, or the number itself where there are no names."""
    return str(index) if names is None else names[index]


def find_action(word: str, names: Sequence[str]) -> int | None:
    """Return the action that ``word`` names, or None. Case and shortening do not matter.

    >>> find_action("D", ["cooperate", "defect"]), find_action("Cooperate", ["C", "D"])
    (1, 0)
    """
    if word in names:
        return names.index(word)
    word = word.strip().casefold()
    folded = [name.strip().casefold() for name in names]
    matches = [action for action, name in enumerate(folded) if name == word] or [
        action
        for action, name in enumerate(folded)
        if word and name and (name.startswith(word) or word.startswith(name))
    ]
    return matches[0] if len(matches) == 1 else None


def align_actions(wanted: Sequence[str] | None, have: Sequence[str] | None) -> list[int] | None:
    """Return where each action of ``have`` stands in ``wanted``, if the names tell."""
    if wanted is None or have is None:
        return None
    places = {find_action(name, wanted): None for name in have}
    found = [place for place in places if place is not None]
    return found if len(found) == len(have) else None
