"""The graph of the beliefs that play can reach, found breadth first and stored sparsely.

Beliefs that differ by a factor are one node. In floats a node's weights sum to 1; in exact
arithmetic they are coprime whole numbers, which floats hold until they pass 2**53.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from automata.jit import kernel, sized, unsigned
from automata.pta import SparseRows
from automata.types import Array, IntArray
from planners.horizon.model import Model
from planners.mdp.sweeps import for_kernel

MAX_WEIGHTS = 5 * 10**7
"""The most weights held at once, at 12 bytes each."""
_REMEMBERED_WEIGHTS = 4 * 10**6
_WEIGHTS_PER_CALL = 1 << 16
_BUCKETS = 1 << 19
_SAME = 1e-13


def whole_numbers(fractions: Array) -> tuple[Array, int]:
    """Return the numerators over the least common denominator, and that denominator."""
    entries = fractions.ravel().tolist()
    common = math.lcm(*{entry.denominator for entry in entries})
    numerators = [entry.numerator * (common // entry.denominator) for entry in entries]
    return np.array(numerators, object).reshape(fractions.shape), common


def as_integers(numbers: Array) -> Array:
    """Return whole numbers as Python's own, which do not overflow."""
    return numbers if numbers.dtype == object else numbers.astype(np.int64).astype(object)


class BeliefGraph:
    """Node 0 is the start. Nodes from `n_expanded` on are the frontier, with no children yet."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.n_nodes, self.n_expanded, self.depth = 1, 0, 0
        self._is_exact = model.start.dtype == object
        moves, rewards, start = model.moves.probabilities, model.rewards, model.start
        if self._is_exact:
            moves, self.move_denominator = whole_numbers(moves)
            rewards, self.reward_denominator = whole_numbers(rewards)
            start, self.start_denominator = whole_numbers(start)
            self._growth = max(self.move_denominator, np.abs(rewards).max())
        self._moves, self._rewards = moves, rewards
        self._move_rows = (
            for_kernel(model.moves.offsets, np.int64),
            for_kernel(model.moves.targets, np.int32),
        )
        states = np.flatnonzero(start)
        self._states, self._weights = states.astype(np.int32), start[states]
        self._offsets = np.array([0, len(states)])
        if self._is_exact and self.start_denominator * self._growth < 2**53:
            self._convert(lambda numbers: numbers.astype(np.float64))
        self._oldest = 0
        self._buckets = np.zeros(_BUCKETS, np.int32)
        self._links, self._hashes = np.zeros(2, np.int32), np.zeros(2, np.int64)
        self._edge_parts: list[tuple[IntArray, Array]] = []
        self._reward_parts = [self._rewards_of(0, 1)]

    def explore(self, depth: float, max_nodes: int, should_stop: Callable[[], bool]) -> bool:
        """Find every belief within ``depth`` moves. Return False if a limit came first."""
        while self.depth < depth and self.n_expanded < self.n_nodes:
            layer_end = self.n_nodes
            if self._offsets[layer_end] > _REMEMBERED_WEIGHTS:
                self._forget_expanded()
            while self.n_expanded < layer_end:
                is_full = self.n_nodes > max_nodes or self._offsets[self.n_nodes] > MAX_WEIGHTS
                if self.n_expanded and (is_full or should_stop()):
                    return False
                self._expand_some(layer_end)
            self.depth += 1
        return True

    def edges(self) -> tuple[IntArray, Array]:
        """Return children and factors, ``[node][action][signal]``: ``x M = factor * child``.

        A signal that cannot be seen has factor 0, and leads where the likeliest one does.
        """
        shape = (-1, self.model.n_actions, self.model.n_signals)
        empty = np.zeros(0, np.int32), np.zeros(0)
        children, factors = zip(empty, *self._edge_parts, strict=True)
        child, factor = (
            np.concatenate(children).reshape(shape),
            self._joined(factors).reshape(shape),
        )
        likeliest = np.take_along_axis(child, factor.argmax(axis=2)[:, :, None], axis=2)
        return np.where(child < 0, np.maximum(likeliest, 0), child), factor

    def successors(self, children: IntArray) -> IntArray:
        """Return `edges`' children with a row for each node of the frontier, which stays put."""
        frontier = np.arange(self.n_expanded, self.n_nodes, dtype=np.int32)[:, None, None]
        return np.concatenate(
            [children, np.broadcast_to(frontier, (len(frontier), *children.shape[1:]))]
        )

    def rewards(self) -> Array:
        """Return ``[side][node][action]``."""
        return self._joined(self._reward_parts).swapaxes(0, 1)

    def frontier(self) -> SparseRows:
        """Return the beliefs of the frontier, one a row."""
        return self._beliefs(self.n_expanded, self.n_nodes)

    def _joined(self, parts: Any) -> Array:
        is_wide = self._weights.dtype == object
        return np.concatenate([as_integers(part) if is_wide else part for part in parts])

    def _beliefs(self, first: int, stop: int) -> SparseRows:
        offsets = self._offsets[first : stop + 1]
        entries = slice(offsets[0], offsets[-1])
        return SparseRows(offsets - offsets[0], self._states[entries], self._weights[entries])

    def _rewards_of(self, first: int, stop: int) -> Array:
        offsets, states, weights = self._beliefs(first, stop)
        if self._is_exact and weights.dtype != object:
            totals = np.add.reduceat(weights, offsets[:-1])
            if int(totals.max()) * self._growth >= 2**53:
                self._convert(as_integers)
                weights = as_integers(weights)
        by_state = self._rewards.transpose(0, 2, 1)
        sums = np.add.reduceat(np.take(by_state, states, axis=2) * weights, offsets[:-1], axis=2)
        return np.asarray(sums.transpose(2, 0, 1))

    def _convert(self, convert: Callable[[Array], Array]) -> None:
        tables = self._moves, self._rewards, self._weights
        self._moves, self._rewards, self._weights = map(convert, tables)

    def _forget_expanded(self) -> None:
        """Free the weights behind the frontier. A belief met again only costs a second node."""
        _, states, weights = self.frontier()
        self._states[: len(states)], self._weights[: len(states)] = states, weights
        self._offsets[self.n_expanded : self.n_nodes + 1] -= self._offsets[self.n_expanded]
        self._oldest = self.n_expanded

    def _expand_some(self, layer_end: int) -> None:
        model, first, known = self.model, self.n_expanded, self.n_nodes
        starts = self._offsets[first:layer_end]
        limit = starts[0] + max(1, 4 * _WEIGHTS_PER_CALL // model.n_branches)
        stop = first + int(np.searchsorted(starts, limit))
        children = np.full((stop - first) * model.n_branches, -1, np.int32)
        factors = np.zeros(len(children), self._weights.dtype)
        sums, touched = np.zeros(model.n_states, factors.dtype), np.zeros(model.n_states, np.int32)
        self._offsets, self._links, self._hashes = (
            _with_room(table, known + len(children) + 1)
            for table in (self._offsets, self._links, self._hashes)
        )
        expand, moves = _expand, self._moves
        if factors.dtype != object:
            per_weight = model.n_branches + 3 * len(moves) / model.n_states
            expand = sized(_expand, (self._offsets[stop] - starts[0]) * per_weight)
            moves = for_kernel(moves, np.float64)
        done = 0
        while done < len(children):
            room = self._offsets[self.n_nodes] + model.n_states
            self._states, self._weights = (
                _with_room(self._states, room),
                _with_room(self._weights, room),
            )
            done, self.n_nodes = expand(
                *self._move_rows, moves, model.n_branches, self._is_exact,
                self._offsets, self._states, self._weights, self._oldest, self.n_nodes,
                self._buckets, self._links, self._hashes, sums, touched,
                first, done, children, factors,
            )  # fmt: skip
        self.n_expanded = stop
        self._edge_parts.append((children, factors))
        if self.n_nodes > known:
            self._reward_parts.append(self._rewards_of(known, self.n_nodes))


def _with_room(array: Array, size: int) -> Array:
    if size <= len(array):
        return array
    larger = np.zeros(2 * size, array.dtype)
    larger[: len(array)] = array
    return larger


@kernel
def _expand(
    move_offsets: Array,
    move_targets: Array,
    move_weights: Array,
    n_branches: int,
    is_exact: bool,
    offsets: Array,
    states: Array,
    weights: Array,
    oldest: int,
    n_nodes: int,
    buckets: Array,
    links: Array,
    hashes: Array,
    sums: Array,
    touched: Array,
    first: int,
    edge: int,
    children: Array,
    factors: Array,
) -> tuple[int, int]:
    """Find children while there is room for one more. ``sums`` is all 0 between edges.

    Each bucket chains its nodes from the newest down. Return the next edge and the node count.
    """
    while edge < len(children) and offsets[n_nodes] + len(sums) <= len(states):
        parent, branch = first + edge // n_branches, edge % n_branches
        size = 0
        for entry in range(offsets[parent], offsets[parent + 1]):
            row = int(states[unsigned(entry)]) * n_branches + branch
            for move in range(move_offsets[unsigned(row)], move_offsets[unsigned(row + 1)]):
                target = move_targets[unsigned(move)]
                weight = weights[unsigned(entry)] * move_weights[unsigned(move)]
                if weight > 0 and sums[unsigned(target)] == 0:
                    touched[unsigned(size)] = target
                    size += 1
                sums[unsigned(target)] += weight
        if size:
            factors[edge], code = _normalise(sums, touched, size, is_exact)
            node = buckets[code % _BUCKETS]
            while node > oldest and not (
                hashes[node] == code
                and offsets[node + 1] - offsets[node] == size
                and _matches(sums, states, weights, offsets[node], size, is_exact)
            ):
                node = links[node]
            if node <= oldest:
                node = n_nodes
                n_nodes += 1
                offsets[n_nodes] = offsets[node] + size
                hashes[node], links[node] = code, buckets[code % _BUCKETS]
                buckets[code % _BUCKETS] = node
                for place in range(size):
                    states[offsets[node] + place] = touched[place]
                    weights[offsets[node] + place] = sums[touched[place]]
            children[edge] = node
            for place in range(size):
                sums[touched[place]] = 0
        edge += 1
    return edge, n_nodes


@kernel
def _normalise(sums: Array, touched: Array, size: int, is_exact: bool) -> tuple[Any, int]:
    """Divide by the common divisor, or by the total. Return it, and a hash that ignores order."""
    factor = sums[touched[0]]
    for place in range(1, size):
        weight = sums[touched[place]]
        if not is_exact:
            factor += weight
        while is_exact and weight and weight != factor:
            factor, weight = weight, factor % weight
    code = 0
    for place in range(size):
        state = int(touched[place])
        sums[state] = weight = sums[state] // factor if is_exact else sums[state] / factor
        mark = int(weight) if is_exact else int(-1e6 * math.log(weight))
        mixed = (state * 2654435761 + (mark & 0xFFFFFFF) * 40503 + 1) & 0x7FFFFFFF
        code += mixed * mixed >> 17 & 0xFFFFFFFFF
    return factor, code


@kernel
def _matches(
    sums: Array, states: Array, weights: Array, first: int, size: int, is_exact: bool
) -> bool:
    for entry in range(first, first + size):
        difference = abs(sums[states[entry]] - weights[entry])
        if difference and (is_exact or difference > _SAME * weights[entry]):
            return False
    return True
