"""Readable names for the states of the reduction, made only when they are asked for."""

from collections.abc import Iterator, Sequence

import numpy as np

from automata.names import LazyNames
from automata.types import IntArray

_BLOCK = 1 << 16


class StateNames(LazyNames):
    """Names such as ``x1? (x1|~x2)``, ``x2=0 (pass)`` and ``x1=1 refund 1 (~x2)``.

    Each has what happens in the round, and in brackets what is left of the hidden check.
    ``middle`` has the level, phase and node of each state between the deal and the rewards. The
    phase is 0 where Merlin chooses, and ``1 + 2 * step + bit`` in the run that follows a bit.
    """

    def __init__(
        self,
        bit_names: Sequence[str],
        is_merlins: Sequence[bool],
        node_names: Sequence[str],
        middle: tuple[IntArray, IntArray, IntArray],
        n_rewards: int,
        n_states: int,
    ) -> None:
        super().__init__(n_states, self._name)
        self._bit_names, self._is_merlins = bit_names, is_merlins
        self._node_names = np.array([f" ({name})" for name in node_names], dtype=object)
        self._levels, self._phases, self._nodes = middle
        self._n_rewards = n_rewards

    def __iter__(self) -> Iterator[str]:
        """Several times quicker than asking for each name, which matters when saving millions."""
        yield self._name(0)
        n_bits = len(self._bit_names)
        for first in range(0, len(self._nodes), _BLOCK):
            block = slice(first, first + _BLOCK)
            keys = self._phases[block].astype(np.int64) * n_bits + self._levels[block]
            distinct, which = np.unique(keys, return_inverse=True)
            events = [self._event(key % n_bits, key // n_bits) for key in distinct.tolist()]
            yield from np.array(events, dtype=object)[which] + self._node_names[self._nodes[block]]
        yield from map(self._name, range(1 + len(self._nodes), len(self)))

    def _name(self, state: int) -> str:
        if state == 0:
            return "deal"
        if (reward := state - len(self._nodes)) > 0:
            return f"reward {reward}" if reward <= self._n_rewards else "bad"
        event = self._event(self._levels.item(state - 1), self._phases.item(state - 1))
        return f"{event}{self._node_names[self._nodes[state - 1]]}"

    def _event(self, level: int, phase: int) -> str:
        if phase == 0:
            return f"{self._bit_names[level]}?"
        step, bit = divmod(phase - 1, 2)
        return f"{self._bit_names[level]}={bit}" + f" refund {step + 1}" * self._is_merlins[level]
