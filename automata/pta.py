"""Probabilistic transition automata, whose state we cannot see (section 5.2)."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple, Unpack

import numpy as np

from automata.automaton import Automaton, Names
from automata.errors import ArgumentError, ModelError
from automata.players import Dynamics
from automata.tables import (
    Numbers,
    Place,
    exact_rows,
    indexed,
    normalised_rows,
    read_indices,
    read_only,
    read_probabilities,
    rectangular,
)
from automata.types import Array, FloatArray, IntArray, Number, Table


class SparseRows(NamedTuple):
    """Transitions in compressed rows.

    Row ``state * k + ours`` leads to ``targets[offsets[row]:offsets[row + 1]]``, with the
    probabilities at the same positions.
    """

    offsets: IntArray
    targets: IntArray
    probabilities: Array

    def entries_of(self, rows: IntArray) -> tuple[IntArray, IntArray]:
        """Return the offsets that ``rows`` would have if laid end to end, and their entries."""
        lengths = self.offsets[rows + 1] - self.offsets[rows]
        offsets = np.concatenate([[0], np.cumsum(lengths)])
        shifts = np.repeat(self.offsets[rows] - offsets[:-1], lengths)
        return offsets, np.arange(offsets[-1]) + shifts

    def row_of_entries(self) -> IntArray:
        """Return the row that each entry belongs to."""
        return np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))


class PTA(Automaton):
    """An automaton with a coin in each state and a random move between states.

    ``transitions`` is dense, ``[state][ours][next]``; or sparse, as ``[state][ours]`` of
    ``{next: probability}`` or of a single next state, as one SciPy n x n matrix for each of our
    actions, or as `SparseRows`. ``start`` is a state, ``{state: probability}`` or a row of
    probabilities.

    >>> pta = PTA([[{0: 0.5, 1: 0.5}, 0], [1, 0]], [0.2, 0.9])
    >>> pta.successors(0, 0)
    {0: 0.5, 1: 0.5}
    """

    rows: SparseRows
    """The transitions, with targets ascending in each row and no zero probability."""
    start: int | None
    """The start state, or None if it is drawn from `start_distribution`."""
    _probabilities: Numbers
    _start: Numbers

    def __init__(
        self, transitions: Table, bias: Table, start: Table = 0, **names: Unpack[Names]
    ) -> None:
        self._set_states(len(rectangular(bias, indexed("bias"))), **names)
        self._set_bias(bias)
        rows = self._as_rows(transitions)
        self._set_actions((len(rows.offsets) - 1) // self.n_states, self.bias.shape[1], **names)
        self._set_rows(rows)
        self._set_start(start)

    @property
    def start_distribution(self) -> FloatArray:
        """The probability of starting in each state."""
        return self._start.floats

    @cached_property
    def exact_start_distribution(self) -> Array:
        """`start_distribution` as Fractions."""
        return exact_rows(self._start, np.array([0, self.n_states]))

    @cached_property
    def exact_rows(self) -> SparseRows:
        """`rows` with Fractions for probabilities."""
        return self.rows._replace(probabilities=exact_rows(self._probabilities, self.rows.offsets))

    @cached_property
    def transitions(self) -> FloatArray:
        """The dense table ``[state][ours][next]``. For a large PTA use `rows` instead."""
        dense = np.zeros((self.n_states * self.n_ours, self.n_states))
        dense[self.rows.row_of_entries(), self.rows.targets] = self.rows.probabilities
        return read_only(dense.reshape(self.n_states, self.n_ours, self.n_states))

    def successors(self, state: int, ours: int, exact: bool = False) -> dict[int, Number]:
        """Return ``{next state: probability}`` for our action in a state."""
        if not (0 <= state < self.n_states and 0 <= ours < self.n_ours):
            raise ArgumentError(f"{self!r} has no state {state} with action {ours}")
        offsets, targets, probabilities = self.exact_rows if exact else self.rows
        row = state * self.n_ours + ours
        entries = slice(offsets[row], offsets[row + 1])
        return dict(zip(targets[entries].tolist(), probabilities[entries].tolist(), strict=True))

    @cached_property
    def dynamics(self) -> Dynamics:
        return Dynamics.of_rows(self.bias, *self.rows, self.start_distribution)

    def arguments(self) -> dict[str, Any]:
        return {
            "transitions": self.rows._replace(probabilities=self._probabilities.fullest()),
            "bias": self._bias.fullest(),
            "start": self._start.fullest() if self.start is None else self.start,
            **self.names,
        }

    def _renumbered_actions(
        self, ours: list[int], theirs: list[int], n_theirs: int
    ) -> dict[str, Any]:
        order = np.arange(self.n_states)[:, None] * self.n_ours + np.argsort(ours)
        offsets, entries = self.rows.entries_of(order.ravel())
        probabilities = self._probabilities.fullest()[entries]
        return {
            "transitions": SparseRows(offsets, self.rows.targets[entries], probabilities),
            "bias": self._bias.fullest()[:, np.argsort(theirs)],
        }

    def _as_rows(self, transitions: Table) -> SparseRows:
        if isinstance(transitions, SparseRows):
            return _checked_layout(transitions, self.n_states)
        if isinstance(transitions, Sequence) and transitions:
            if all(hasattr(matrix, "tocsr") for matrix in transitions):
                return _rows_of_matrices(transitions, self.n_states)
            if all(isinstance(state, Sequence) for state in transitions):
                self._check_rows(np.empty(len(transitions)), "transitions")
                return _rows_of_lists(transitions, self._place("transitions"))
        dense = rectangular(transitions, self._place("transitions"))
        if dense.ndim != 3 or dense.shape[::2] != (self.n_states, self.n_states):
            raise ModelError(
                f"a PTA with {self.n_states} states needs transitions[state][ours][next], "
                f"but the table's shape is {dense.shape}"
            )
        dense = dense.reshape(-1, self.n_states)
        present = dense != 0
        offsets = np.concatenate([[0], np.cumsum(present.sum(axis=1))])
        return SparseRows(offsets, present.nonzero()[1], dense[present])

    def _set_rows(self, rows: SparseRows) -> None:
        def row_place(row: int) -> str:
            return self._place("transitions")(divmod(row, self.n_ours))

        def entry_place(kind: str) -> Place:
            def describe(index: tuple[int, ...]) -> str:
                row = np.searchsorted(rows.offsets, index[0], "right") - 1 if index else 0
                return f"{row_place(int(row))}: a {kind}"

            return describe

        targets = read_indices(rows.targets, entry_place("target"), self.n_states, "states")
        numbers = read_probabilities(rows.probabilities, entry_place("probability"))
        numbers = normalised_rows(numbers, rows.offsets, row_place)
        offsets: IntArray = rows.offsets.astype(np.int64)
        ascending = targets[1:] > targets[:-1]
        ascending[offsets[1:-1] - 1] = True
        if not (ascending.all() and numbers.floats.all()):
            offsets, targets, numbers = _tidied(offsets, targets, numbers, self.n_states)
        self._set(
            rows=SparseRows(read_only(offsets), read_only(targets), read_only(numbers.floats)),
            _probabilities=numbers,
        )

    def _set_start(self, start: Table) -> None:
        if isinstance(start, Mapping):
            chances = {self._read_state(state): chance for state, chance in start.items()}
            start = [chances.get(state, 0) for state in range(self.n_states)]
        elif isinstance(start, str) or not isinstance(start, Sequence | np.ndarray):
            start = np.arange(self.n_states) == self._read_state(start)
        numbers = read_probabilities(start, indexed("start"))
        if numbers.floats.shape != (self.n_states,):
            raise ModelError(f"start must be a state or {self.n_states} probabilities")
        numbers = normalised_rows(numbers, np.array([0, self.n_states]), lambda _: "start")
        possible = np.flatnonzero(numbers.floats)
        self._set(_start=numbers, start=int(possible[0]) if len(possible) == 1 else None)


def _checked_layout(rows: SparseRows, n_states: int) -> SparseRows:
    offsets, targets, probabilities = (
        rectangular(column, indexed(field)) for field, column in rows._asdict().items()
    )
    if not (
        offsets.ndim == targets.ndim == 1
        and offsets.dtype.kind in "iu"
        and len(offsets) > n_states
        and (len(offsets) - 1) % n_states == 0
        and offsets[0] == 0
        and offsets[-1] == len(targets)
        and targets.shape == probabilities.shape
        and (offsets[1:] >= offsets[:-1]).all()
    ):
        raise ModelError(f"offsets, targets and probabilities are not rows for {n_states} states")
    return SparseRows(offsets.astype(np.int64, copy=False), targets, probabilities)


def _rows_of_matrices(matrices: Sequence[Any], n_states: int) -> SparseRows:
    from scipy.sparse import vstack

    if any(matrix.shape != (n_states, n_states) for matrix in matrices):
        raise ModelError(f"each matrix of transitions must be {n_states} x {n_states}")
    by_state = np.arange(n_states * len(matrices)).reshape(-1, n_states).T.ravel()
    stacked = vstack(matrices, format="csr")[by_state]
    return SparseRows(stacked.indptr, stacked.indices, stacked.data)


def _rows_of_lists(states: Sequence[Sequence[Any]], place: Place) -> SparseRows:
    n_ours = max(1, *map(len, states))
    offsets = [0]
    targets: list[Any] = []
    probabilities: list[Any] = []
    for state, actions in enumerate(states):
        if len(actions) != n_ours:
            raise ModelError(f"{place((state,))} has {len(actions)} of {n_ours} actions")
        for ours, row in enumerate(actions):
            if isinstance(row, Sequence | np.ndarray):
                if len(row) != len(states):
                    count = f"{len(row)} probabilities for {len(states)} states"
                    raise ModelError(f"{place((state, ours))} has {count}")
                row = dict(enumerate(row))
            elif not isinstance(row, Mapping):
                row = {row: 1}
            targets += row
            probabilities += row.values()
            offsets.append(len(targets))
    flat = [np.fromiter(entries, object, len(entries)) for entries in (targets, probabilities)]
    return SparseRows(np.array(offsets), *map(_plainest, flat))


def _plainest(entries: Array) -> Array:
    """Return ints and floats as a numeric array, which is far quicker to check."""
    plain = set(map(type, entries)) <= {int, float, np.float64}
    return np.array(entries.tolist()) if plain else entries


def _tidied(
    offsets: IntArray, targets: IntArray, numbers: Numbers, n_states: int
) -> tuple[IntArray, IntArray, Numbers]:
    """Sort each row, add up the entries that share a target, and drop zeros."""
    keys = SparseRows(offsets, targets, numbers.floats).row_of_entries() * n_states + targets
    order = np.argsort(keys, kind="stable")
    order = order[numbers.fullest()[order] != 0]
    firsts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    kept = order[firsts]
    offsets = np.searchsorted(keys[kept], np.arange(len(offsets)) * n_states)
    return offsets, targets[kept], numbers.arranged(lambda p: np.add.reduceat(p[order], firsts))
