"""Exact search of a protocol's game tree, which solves independent parts apart and only once.

A set of literals is an int: bit ``2 * position + value`` says that the bit sent at that position
has that value. A set of positions is the set of their literals of value 0.
"""

import math
from collections.abc import Generator, Iterator, Sequence
from fractions import Fraction
from itertools import groupby
from typing import NamedTuple, TypeAlias

from automata.errors import LimitError
from automata.types import Progress
from hardness.nodes import FAIL, PASS, Chances, NodeTable

MAX_SEARCH_SIZE = 4 * 10**9
"""Bits times checks. Each check is kept as a set of bits."""
_REMEMBERED_BYTES = 2**30
_SMALLEST_REPORTED_SHARE = 2**-12

Part: TypeAlias = tuple[int, ...]
"""Checks that are still undecided, in ascending order."""


class Outcome(NamedTuple):
    """The value of some checks, and the literals that Merlin picks before he sees any coin."""

    value: Fraction | int
    opening: int = 0


class Settled(NamedTuple):
    """What is left of some checks once everything that needs no search is decided."""

    value: Fraction | int
    literals: int
    checks: Part


class Task(NamedTuple):
    """Connected checks to solve, and the stretch of the whole search that they stand for."""

    checks: Part
    start: float
    share: float


Steps: TypeAlias = Generator[Task, Outcome, Outcome]
"""A computation that yields its subproblems, so that depth is not bound by Python's stack."""


def members(literals: int) -> Iterator[int]:
    """Yield the index of each literal in a set."""
    while literals:
        index = literals.bit_length() - 1
        yield index
        literals ^= 1 << index


class Search:
    """Maximises the chance that all checks pass or, if ``counting``, the expected number that do.

    Subclasses say what a check is.
    """

    def __init__(self, chances: Chances, n_checks: int, counting: bool) -> None:
        if len(chances) * n_checks > MAX_SEARCH_SIZE:
            raise LimitError(
                f"{len(chances):,} bits times {n_checks:,} clauses or nodes is above the limit of "
                f"{MAX_SEARCH_SIZE:,} for an exact value"
            )
        self.chances = chances
        self._counting = counting
        self._known: dict[Part, Outcome] = {}
        self._known_bytes = 0
        self._bytes_per_check = 40 + len(chances) // 4

    def solve(self, sent: Sequence[int] = (), progress: Progress | None = None) -> Outcome:
        """Return the outcome of the game that is left after the bits ``sent``."""
        outcome = self._run(self._combine(self._after(sent), 0.0, 1.0), math.inf, progress)
        assert outcome is not None
        return outcome

    def _run(self, steps: Steps, budget: float, progress: Progress | None = None) -> Outcome | None:
        """Carry out a computation, or give up once it has branched on ``budget`` checks in all."""
        stack = [(Task((), 0.0, 1.0), steps)]
        outcome: Outcome | None = None
        while budget > 0:
            task, steps = stack[-1]
            try:
                subtask = next(steps) if outcome is None else steps.send(outcome)
            except StopIteration as finished:
                solved: Outcome = finished.value
                stack.pop()
                if progress and task.share >= _SMALLEST_REPORTED_SHARE:
                    progress(task.start + task.share)
                if not stack:
                    return solved
                self._remember(task.checks, outcome := solved)
            else:
                outcome = self._known.get(subtask.checks)
                if outcome is None:
                    stack.append((subtask, self._branch(subtask)))
                    budget -= len(subtask.checks)
        return None

    def _after(self, sent: Sequence[int]) -> Settled:
        """Return what is left of all the checks after the first bits."""
        raise NotImplementedError

    def _assign(self, checks: Part, literal: int) -> Settled:
        """Return what is left of some checks once the literal with this index holds."""
        raise NotImplementedError

    def _supports(self, checks: Part) -> list[int]:
        """Return the positions that each check may yet read."""
        raise NotImplementedError

    def _pick(self, checks: Part) -> int:
        """Return the index of the literal to try first."""
        raise NotImplementedError

    def _branch(self, task: Task) -> Steps:
        """Solve connected checks by trying both values of one bit."""
        checks, start, share = task
        literal, half = self._pick(checks), share / 2
        chance = self.chances[literal >> 1]
        if chance is not None:
            zero = yield from self._combine(self._assign(checks, literal & ~1), start, half)
            one = yield from self._combine(self._assign(checks, literal | 1), start + half, half)
            return Outcome(zero.value + chance * (one.value - zero.value))
        first = yield from self._combine(self._assign(checks, literal), start, half)
        if first.value == (len(checks) if self._counting else 1):
            return first
        other = self._assign(checks, literal ^ 1)
        second = yield from self._combine(other, start + half, half, to_beat=first.value)
        return second if second.value > first.value else first

    def _combine(
        self, settled: Settled, start: float, share: float, to_beat: Fraction | int = 0
    ) -> Steps:
        """Solve the independent parts in turn. Give up with 0 once ``to_beat`` is out of reach."""
        value, opening, checks = settled
        for part in self._parts(checks):
            if not self._counting and value <= to_beat:
                return Outcome(0)
            part_share = share * len(part) / len(checks)
            outcome = yield Task(part, start, part_share)
            value = value + outcome.value if self._counting else value * outcome.value
            opening |= outcome.opening
            start += part_share
        return Outcome(value, opening)

    def _parts(self, checks: Part) -> list[Part]:
        """Split checks into groups that share no bit, the smallest first."""
        groups: list[tuple[int, list[int]]] = []
        seen = latest = 0  # the positions of all the groups, and of the last one
        for check, support in zip(checks, self._supports(checks), strict=True):
            if support & latest == support:
                groups[-1][1].append(check)
                continue
            shared, joined, at = support & seen, [check], len(groups)
            latest, seen = support, seen | support
            while shared:
                at -= 1
                if groups[at][0] & shared:
                    positions, others = groups.pop(at)
                    others += joined
                    shared, latest, joined = shared & ~positions, latest | positions, others
            groups.append((latest, joined))
        if len(groups) == 1:
            return [checks]
        return sorted((tuple(sorted(group)) for _, group in groups), key=len)

    def _remember(self, checks: Part, outcome: Outcome) -> None:
        self._known_bytes += 300 + len(checks) * self._bytes_per_check
        if self._known_bytes > _REMEMBERED_BYTES:
            self._known.clear()
            self._known_bytes = 0
        self._known[checks] = outcome


class NodeSearch(Search):
    """The search in which a check is a node of a decision diagram. It reads bits in order."""

    def __init__(self, chances: Chances, table: NodeTable, counting: bool) -> None:
        super().__init__(chances, len(table.levels), counting)
        self._table = table
        self._node_supports = supports = [0, 0]
        for level, (low, high) in zip(table.levels[2:], table.branches[2:], strict=True):
            supports.append(1 << 2 * level | supports[low] | supports[high])

    def _after(self, sent: Sequence[int]) -> Settled:
        return self._settle([self._table.follow(root, sent) for root in self._table.roots], 0)

    def _assign(self, checks: Part, literal: int) -> Settled:
        levels, branches = self._table.levels, self._table.branches
        level, bit = divmod(literal, 2)
        nodes = [branches[node][bit] if levels[node] == level else node for node in checks]
        return self._settle(nodes, 1 << literal)

    def _settle(self, nodes: list[int], literals: int) -> Settled:
        undecided = sorted([node for node in nodes if node > PASS])
        if self._counting:
            return Settled(nodes.count(PASS), literals, tuple(undecided))
        if FAIL in nodes:
            return Settled(0, 0, ())
        return Settled(1, literals, tuple(node for node, _ in groupby(undecided)))

    def _supports(self, checks: Part) -> list[int]:
        return [self._node_supports[node] for node in checks]

    def _pick(self, checks: Part) -> int:
        return 2 * min(map(self._table.levels.__getitem__, checks))
