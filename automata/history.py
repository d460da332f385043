"""Adversaries whose move is a Boolean function of the last few rounds (section 3)."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from itertools import product
from typing import Any, Self

import numpy as np

from automata.arguments import whole_number
from automata.binary import BinaryAdversary
from automata.dnf import Formula
from automata.errors import LimitError, ModelError
from automata.psa import JointPSA
from automata.tables import indexed, read_indices, read_only
from automata.types import IntArray, Seed, Table

MAX_LENGTH = 10**5
"""The longest history that an adversary or a learner may keep."""
MAX_COMPILED_BITS = 24
"""An automaton may need a state for each setting of the bits that the adversary remembers."""
MAX_TABULATED_LENGTH = 10
"""To be compiled or saved, a Python function is called on all ``4**length`` histories."""

Moves = tuple[int, ...]


class HistoryAdversary(BinaryAdversary):
    """An adversary that looks at the last ``length`` rounds.

    It keeps what it needs of them as one whole number, its code. `_action` and `_advance` take a
    code or an array of codes, so that playing and compiling follow the same rule.
    """

    length: int
    start: tuple[tuple[int, int], ...] = ()
    """``(ours, theirs)`` in the rounds before the match, the latest first. The rest are zeros."""
    term_size: int | None = None
    """The most literals in a term, if the adversary is given as a DNF."""
    _first_code: int

    def player(self, seed: Seed = None) -> "HistoryPlayer":
        return HistoryPlayer(self._first_code, self._action, self._advance)

    def to_automaton(self) -> JointPSA:
        """Return an automaton that plays exactly as this adversary does, under noise too.

        Time and memory are linear in its states, of which there may be exponentially many.
        Raises LimitError at once if the adversary remembers more than 24 bits.
        """
        codes = self._codes()
        state_of = np.zeros(codes[-1] + 1, np.int32)
        state_of[codes] = np.arange(len(codes), dtype=np.int32)
        transitions = np.empty((len(codes), 2, 2), np.int32)
        for ours, theirs in product((0, 1), repeat=2):
            transitions[:, ours, theirs] = state_of[self._advance(codes, ours, theirs)]
        return JointPSA(transitions, self._action(codes), int(state_of[self._first_code]))

    def _action(self, code: Any) -> Any:
        raise NotImplementedError

    def _advance(self, code: Any, ours: int, theirs: int) -> Any:
        raise NotImplementedError

    def _codes(self) -> IntArray:
        """Return, in order, every code that any moves may lead to."""
        raise NotImplementedError

    def _count_codes(self, bits: int) -> int:
        if bits > MAX_COMPILED_BITS:
            raise LimitError(
                f"{self!r} remembers {bits:,} bits, above the limit of {MAX_COMPILED_BITS} for "
                "compiling and solving; it can still be played and learned"
            )
        return 1 << bits


class HistoryPlayer:
    """Runs a `HistoryAdversary` with no automaton, so at any length."""

    def __init__(
        self, code: int, action: Callable[[int], int], advance: Callable[[int, int, int], int]
    ) -> None:
        self._code, self._action, self._advance = code, action, advance

    def act(self) -> int:
        return int(self._action(self._code))

    def observe(self, ours: int, theirs: int) -> None:
        self._code = self._advance(self._code, int(ours), int(theirs))


class PastSacrifice(HistoryAdversary):
    """Plays 1 if we sacrificed ``i`` rounds ago for some ``i`` in ``indices`` (Theorem 3.1).

    A sacrifice is a round in which it played 1 and we played 0. Round 0, just before the match,
    counts as one. It compiles and solves up to a largest index of 24.

    >>> from automata.game import CONTRACT
    >>> from automata.match import play
    >>> from automata.psa import DFA
    >>> play(DFA([[0, 0]], [0]), PastSacrifice([3, 5]), CONTRACT, 10).theirs.tolist()
    [0, 0, 1, 0, 1, 1, 0, 1, 1, 1]
    """

    indices: tuple[int, ...]
    start = ((0, 1),)
    term_size = 2

    def __init__(self, indices: Iterable[int]) -> None:
        is_list = isinstance(indices, Iterable) and getattr(indices, "ndim", 1) == 1
        if not is_list or isinstance(indices, str | Mapping):
            raise ModelError(f"indices must be a list such as [2, 3], not {indices!r:.40}")
        ages = sorted({whole_number(index, "an index", 1, MAX_LENGTH) for index in indices})
        if not ages:
            raise ModelError("indices must not be empty")
        # Bit i of a code says that it owes a 1 in i rounds' time; the start is one sacrifice's due.
        due = sum(1 << age - 1 for age in ages)
        self._set(indices=tuple(ages), length=ages[-1], _first_code=due)

    def arguments(self) -> dict[str, Any]:
        return {"indices": list(self.indices)}

    def __repr__(self) -> str:
        if len(self.indices) > 12:
            return f"PastSacrifice({len(self.indices):,} indices up to {self.length:,})"
        return f"PastSacrifice({list(self.indices)})"

    def _action(self, code: Any) -> Any:
        return code & 1

    def _advance(self, code: Any, ours: int, theirs: int) -> Any:
        return code >> 1 | self._first_code if theirs > ours else code >> 1

    def _codes(self) -> IntArray:
        occurs = np.zeros(self._count_codes(self.length), np.bool_)
        occurs[0] = True
        for age in reversed(range(self.length)):
            due = self._first_code >> age
            occurs[np.flatnonzero(occurs[: 2 * due]) | due] = True
        return np.flatnonzero(occurs).astype(np.int32)


class ProfitLimiting(HistoryAdversary):
    """Plays 1 unless both sides played 1 in two adjacent rounds among the last ``length``.

    Its automaton has ``2 * length`` states, so it solves at any length.

    >>> ProfitLimiting(1000).to_automaton()
    JointPSA(2,000 states, 2 x 2 actions)
    """

    def __init__(self, length: int) -> None:
        # A code is twice the rounds for which it will refuse, plus 1 if the last round paid.
        self._set(length=whole_number(length, "length", 1, MAX_LENGTH), _first_code=0)

    def arguments(self) -> dict[str, Any]:
        return {"length": self.length}

    def __repr__(self) -> str:
        return f"ProfitLimiting({self.length})"

    def _action(self, code: Any) -> Any:
        return code < 2

    def _advance(self, code: Any, ours: int, theirs: int) -> Any:
        refusals = (code >> 1) - (code > 1)
        paid = ours & theirs
        refusals += (paid & code) * (self.length - 1 - refusals)
        return 2 * refusals + paid

    def _codes(self) -> IntArray:
        return np.arange(2 * self.length)


class RecentHistory(HistoryAdversary):
    """Plays any Boolean function of the last ``length`` rounds (section 3). ``function`` is

    - a Python function ``f(u, v)`` of our moves and its own, as tuples with the latest first;
    - a DNF such as ``"~u1 & v1 | u2"``, where ``u1`` is our latest move and ``v1`` its own; or
    - a truth table of ``4**length`` moves, indexed by the binary number ``v_l .. v_1 u_l .. u_1``.

    ``start`` gives ``(ours, theirs)`` for the rounds before the match, the latest first; the rest
    are zeros. A Python function is compiled and saved as its truth table, whose length may be
    at most 10.

    >>> RecentHistory(lambda u, v: u[0] and not v[0], 1) == RecentHistory([0, 1, 0, 0], 1)
    True
    >>> RecentHistory("~u1 & v1 | ~u2 & v2", 2, start=[(0, 1)]).player().act()
    1
    """

    _rule: Formula | IntArray | Callable[[Moves, Moves], object]
    _our_depth: int
    _their_depth: int

    def __init__(
        self, function: Callable[[Moves, Moves], object] | Table, length: int, start: Table = ()
    ) -> None:
        length = whole_number(length, "length", 1, MAX_LENGTH)
        depths = length, length
        if isinstance(function, str):
            function = Formula(function, length)
            depths = function.our_depth, function.their_depth
            self._set(term_size=function.term_size)
        elif not callable(function):
            function = _read_truth_table(function, length)
        self._set(length=length, start=read_start(start, length), _rule=function)
        self._set(_our_depth=depths[0], _their_depth=depths[1])
        code = 0
        for ours, theirs in reversed(self.start):
            code = self._advance(code, ours, theirs)
        self._set(_first_code=code)

    def arguments(self) -> dict[str, Any]:
        function = str(self._rule) if isinstance(self._rule, Formula) else self._truth_table
        return {"function": function, "length": self.length, "start": list(map(list, self.start))}

    def replace(self, **changes: Any) -> Self:
        # A Python function is passed on as it is, since it may be too long to tabulate.
        function = str(self._rule) if isinstance(self._rule, Formula) else self._rule
        given: dict[str, Any] = {"function": function, "length": self.length, "start": self.start}
        return type(self)(**given | changes)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, RecentHistory):
            return NotImplemented
        if self.length == other.length > MAX_TABULATED_LENGTH and self.term_size is None:
            return self._rule is other._rule and self.start == other.start
        alike = self.length == other.length and self.term_size == other.term_size
        return alike and super().__eq__(other)

    __hash__ = HistoryAdversary.__hash__

    def __repr__(self) -> str:
        text = str(self._rule) if isinstance(self._rule, Formula) else ""
        return f"RecentHistory({f'{text!r}, ' if 0 < len(text) < 60 else ''}length={self.length})"

    @cached_property
    def _truth_table(self) -> IntArray:
        if isinstance(self._rule, np.ndarray):
            return self._rule
        if self.length > MAX_TABULATED_LENGTH:
            raise LimitError(
                f"a Python function of {self.length:,} rounds is above the limit of "
                f"{MAX_TABULATED_LENGTH} for solving and saving; it can still be "
                "played and learned, or written as a DNF"
            )
        histories = [self._moves(bits) for bits in range(1 << self.length)]
        moves = [self._call(ours, theirs) for theirs in histories for ours in histories]
        return read_only(np.array(moves, np.int32))

    def _action(self, code: Any) -> Any:
        if isinstance(self._rule, Formula):
            return self._rule(code)
        if isinstance(self._rule, np.ndarray) or isinstance(code, np.ndarray):
            return self._truth_table[code]
        theirs, ours = divmod(code, 1 << self.length)
        return self._call(self._moves(ours), self._moves(theirs))

    def _advance(self, code: Any, ours: int, theirs: int) -> Any:
        # Our moves are the low bits of a code and its own lie above; in each the latest is lowest.
        our_moves = (code << 1 | ours) & (1 << self._our_depth) - 1
        their_moves = (code >> self._our_depth << 1 | theirs) & (1 << self._their_depth) - 1
        return their_moves << self._our_depth | our_moves

    def _codes(self) -> IntArray:
        count = self._count_codes(self._our_depth + self._their_depth)
        if not isinstance(self._rule, Formula):
            count = len(self._truth_table)  # refuses a long Python function before any work
        return np.arange(count, dtype=np.int32)

    def _moves(self, bits: int) -> Moves:
        return tuple(map(int, reversed(f"{bits:0{self.length}b}")))

    def _call(self, ours: Moves, theirs: Moves) -> int:
        assert callable(self._rule)
        move = self._rule(ours, theirs)  # type: ignore[call-arg]
        if not isinstance(move, int | float | np.generic) or move not in (0, 1):
            raise ModelError(
                f"the function gave {move!r:.40} for u={ours!r:.60}, v={theirs!r:.60}, not 0 or 1"
            )
        return int(move)


def _read_truth_table(table: Table, length: int) -> IntArray:
    whole_number(length, "the length of a truth table", 1, MAX_TABULATED_LENGTH)
    moves = read_indices(table, indexed("function"), 2, "moves")
    if moves.shape != (4**length,):
        raise ModelError(
            f"function must be a Python function, a DNF or a list of 4**{length} moves, "
            f"but its shape is {moves.shape}"
        )
    return moves


def read_start(start: Table, length: int) -> tuple[tuple[int, int], ...]:
    """Check a list of ``(ours, theirs)`` for the rounds before a match."""
    if start is None or (isinstance(start, list | tuple) and not start):
        return ()
    moves = read_indices(start, indexed("start"), 2, "moves")
    if moves.shape[1:] != (2,) or len(moves) > length:
        raise ModelError(f"start must be a list of at most {length} pairs such as [[0, 1]]")
    return tuple((ours, theirs) for ours, theirs in moves.tolist())
