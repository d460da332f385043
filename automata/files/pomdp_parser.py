"""The grammar of Cassandra's .pomdp format: a stream of tokens in which line ends mean nothing."""

import contextlib
import itertools
import math
import re
from typing import Any, NamedTuple

import numpy as np

from automata.errors import FileError, LimitError, OutplayError
from automata.files.pomdp_rules import Index, Rules
from automata.game import LARGEST_PAYOFF
from automata.tables import PROBABILITY_TOLERANCE
from automata.types import FloatArray

MAX_SIZE = 3 * 10**7
"""The largest product of the numbers of states, actions and observations."""

_AXES = {
    "t": ("actions", "states", "states"),
    "o": ("actions", "states", "observations"),
    "r": ("actions", "states", "states", "observations"),
}
_HEADER = ("discount", "values", "states", "actions", "observations")
_KEYWORDS = {*_HEADER, "start", *_AXES}
_NUMBER = re.compile(r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")
_COUNT = re.compile(r"[0-9]{1,30}")


class Axis(NamedTuple):
    """The states, actions or observations."""

    size: int
    places: dict[str, int]

    @property
    def names(self) -> tuple[str, ...] | None:
        """The names, unless only a count was given."""
        return tuple(self.places) or None


class Parser:
    """Reads a whole text into `header`, `start` and the `tables` t, o and r."""

    def __init__(self, text: str) -> None:
        self._tokens: list[str] = []
        self._lines: list[int] = []
        text = text.replace(":", " : ").replace("\N{MINUS SIGN}", "-")
        for number, line in enumerate(text.split("\n"), 1):
            words = line.partition("#")[0].split()
            self._tokens += words
            self._lines += [number] * len(words)
        self._next = 0
        self.header: dict[str, Any] = {}
        self.tables: dict[str, Rules] = {}
        self.start: FloatArray | None = None
        while self._peek():
            self._statement()
        self._finish_header()

    @property
    def line(self) -> int:
        """The line of the token read last."""
        return self._lines[max(self._next - 1, 0)] if self._lines else 1

    def start_distribution(self) -> FloatArray:
        """Return the start, which is uniform unless the file says otherwise."""
        n = self.header["states"].size
        return np.full(n, 1 / n) if self.start is None else self.start

    def _error(self, cause: str, kind: type[OutplayError] = FileError) -> OutplayError:
        return kind(f"line {self.line}: {cause}")

    def _peek(self, ahead: int = 0) -> str:
        at = self._next + ahead
        return self._tokens[at] if at < len(self._tokens) else ""

    def _take(self, wanted: str) -> str:
        token = self._peek()
        if not token:
            raise self._error(f"the file ends where {wanted} should follow")
        self._next += 1
        return token

    def _accept(self, *words: str) -> str | None:
        return self._take("").lower() if self._peek().lower() in words else None

    def _words_left(self) -> int:
        """Count the tokens before the next statement."""
        for count in itertools.count():
            word, after = self._peek(count).lower(), self._peek(count + 1).lower()
            if word in ("", ":") or after == ":" or (word, after[2:]) == ("start", "clude"):
                break
        return count

    def _statement(self) -> None:
        word = self._take("a keyword")
        keyword = word.lower()
        subset = self._accept("include", "exclude") if keyword == "start" else None
        if keyword not in _KEYWORDS or not self._accept(":"):
            if _NUMBER.fullmatch(word):
                raise self._error(f"the number {word:.40} is one more than its statement takes")
            raise self._error(f"expected a statement such as 'states:' or 'T:', not {word!r:.40}")
        if keyword in self.header or (keyword == "start" and self.start is not None):
            raise self._error(f"'{keyword}:' is given twice")
        if keyword in _AXES:
            self._finish_header()
            self._entries(keyword)
        elif keyword == "start":
            self._start(subset)
        elif keyword == "discount":
            self.header[keyword] = self._number(is_probability=True)
        elif keyword == "values":
            self.header[keyword] = kind = self._take("reward or cost").lower()
            if kind not in ("reward", "cost"):
                raise self._error(f"values must be reward or cost, not {kind!r:.40}")
        else:
            self._axis(keyword)

    def _axis(self, noun: str) -> None:
        words = [self._take("") for _ in range(self._words_left())]
        axis = Axis(len(words), {name: place for place, name in enumerate(words)})
        if len(words) == 1 and _COUNT.fullmatch(words[0]):
            axis = Axis(int(words[0]), {})
        elif len(words) == 1 and _NUMBER.fullmatch(words[0]):
            raise self._error(f"the number of {noun} must be whole, not {words[0]:.40}")
        elif len(axis.places) < len(words) or "*" in axis.places:
            odd = next(w for place, w in enumerate(words) if w == "*" or axis.places[w] != place)
            raise self._error(
                f"the {noun} need distinct names other than *, but one is {odd!r:.40}"
            )
        if not axis.size:
            raise self._error(f"there are no {noun}")
        self.header[noun] = axis
        if math.prod(a.size for a in self.header.values() if isinstance(a, Axis)) > MAX_SIZE:
            raise self._error(
                f"states x actions x observations may be at most {MAX_SIZE:,}", LimitError
            )

    def _finish_header(self) -> None:
        if not self.tables:
            if missing := [keyword for keyword in _HEADER if keyword not in self.header]:
                raise self._error(f"'{missing[0]}:' must be given before the tables")
            for name, axes in _AXES.items():
                self.tables[name] = Rules(*(self.header[noun].size for noun in axes))

    def _number(self, is_probability: bool) -> float:
        word = self._take("a number")
        if word in ("+", "-"):
            word += self._take("a number")
        if not _NUMBER.fullmatch(word):
            raise self._error(f"expected a number, not {word!r:.40}")
        number = float(word)
        if is_probability and not 0 <= number <= 1 + PROBABILITY_TOLERANCE:
            raise self._error(f"{word:.40} is not between 0 and 1")
        if abs(number) > LARGEST_PAYOFF:
            raise self._error(f"{word:.40} is too large")
        return min(number, 1.0) if is_probability else number

    def _place(self, noun: str) -> int | None:
        axis, word = self.header[noun], self._take(f"one of the {noun}")
        with contextlib.suppress(KeyError):
            return int(axis.places[word])
        if _COUNT.fullmatch(word) and int(word) < axis.size:
            return int(word)
        if word != "*":
            raise self._error(f"{word!r:.40} is not one of the {axis.size:,} {noun}")
        return None

    def _start(self, subset: str | None) -> None:
        if "states" not in self.header:
            raise self._error("'states:' must be given before 'start:'")
        states, count = self.header["states"], self._words_left()
        words = [self._peek(ahead) for ahead in range(count)]
        is_index = count == 1 and _COUNT.fullmatch(words[0]) and (states.size > 1 or words == ["0"])
        if not subset and count and _NUMBER.fullmatch(words[0]) and not is_index:
            if count != states.size:
                raise self._error(f"start has {count} probabilities for {states.size} states")
            weights = np.array([self._number(is_probability=True) for _ in words])
            if abs(weights.sum() - 1) > PROBABILITY_TOLERANCE:
                raise self._error(f"start sums to {weights.sum():.10g}, not 1")
            self.start = weights
            return
        if not subset and self._peek() not in states.places and self._accept("uniform"):
            weights = np.ones(states.size)
        else:
            weights = np.full(states.size, float(subset == "exclude"))
            for _ in words:
                weights[self._place("states")] = subset != "exclude"
            if not weights.any():
                raise self._error("start leaves no state to start in")
        self.start = weights / weights.sum()

    def _entries(self, name: str) -> None:
        """Read what follows 'T:', 'O:' or 'R:': an entry, a row or a matrix."""
        table, axes = self.tables[name], _AXES[name]
        index: Index = (self._place(axes[0]),)
        while len(index) < len(axes) and self._accept(":"):
            index += (self._place(axes[len(index)]),)
        rest, is_probability = table.shape[len(index) :], name != "r"
        if not rest:
            table.set(index, self._number(is_probability), self.line)
            return
        if len(rest) > 2:
            raise self._error("'R:' needs an action and a state")
        whole = index + (None,) * len(rest)
        form = self._accept("uniform", "identity", "reset") if is_probability else None
        table.set(whole, 1 / rest[-1] if form == "uniform" else 0.0, self.line)
        if form == "identity" and len(rest) == 2 and rest[0] == rest[1]:
            for state in range(rest[0]):
                table.set((*index, state, state), 1.0, self.line)
        elif form == "reset" and name == "t":
            for state in np.flatnonzero(start := self.start_distribution()).tolist():
                table.set((*whole[:-1], state), start[state], self.line)
        elif form is None:
            self._numbers(table, index, is_probability)
        elif form != "uniform":
            raise self._error(f"'{form}' does not fit here")

    def _numbers(self, table: Rules, index: Index, is_probability: bool) -> None:
        rest = table.shape[len(index) :]
        for count in range(math.prod(rest)):
            if self._peek(1) == ":" or not self._peek():
                raise self._error(f"expected {math.prod(rest):,} numbers, but found {count:,}")
            number = self._number(is_probability)
            place = divmod(count, rest[-1])[-len(rest) :]
            if number or place[-1] == 0:  # so that even a row of zeros is known by its own line
                table.set(index + place, number, self.line)
