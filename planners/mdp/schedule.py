"""A plan for a number of rounds: a table for each round, with runs that repeat stored once."""

import bisect
from collections.abc import Iterator
from typing import Any, Generic, TypeVar

from automata.types import IntArray

Stages = TypeVar("Stages")


class Schedule(Generic[Stages]):
    """Blocks of stages, from the last round of a match back to the first."""

    def __init__(self) -> None:
        self._blocks: list[tuple[Stages, int, int]] = []
        self._ends: list[int] = []
        self.rounds = 0

    def add(self, stages: Stages, length: int, repeats: int = 1) -> None:
        """Play ``length`` stages, ``repeats`` times over, before all that are planned so far."""
        if length * repeats:
            self.rounds += length * repeats
            self._blocks.append((stages, length, repeats))
            self._ends.append(self.rounds)

    def at(self, rounds_left: int) -> tuple[Stages, int]:
        """Return the block for a round, and the stage in it. Any further round is a last one."""
        rounds_left = max(rounds_left, 1)
        index = bisect.bisect_left(self._ends, rounds_left)
        stages, length, _ = self._blocks[index]
        return stages, (rounds_left - self._ends[index] - 1) % length

    def __iter__(self) -> Iterator[tuple[Stages, int, int]]:
        return iter(self._blocks)


class SchedulePlayer:
    """Plays ``actions.item(stage, node)``. Its node moves as a `PolicyPlayer`'s does."""

    def __init__(self, schedule: Schedule[Any], successors: IntArray) -> None:
        self._schedule = schedule
        self._successors = successors
        self._rounds_left = schedule.rounds
        self.node = 0

    def act(self) -> int:
        actions, stage = self._schedule.at(self._rounds_left)
        return int(actions.item(stage, self.node))

    def observe(self, ours: int, theirs: int) -> None:
        self.node = self._successors.item(self.node, *(ours, theirs)[: self._successors.ndim - 1])
        self._rounds_left -= 1
