"""The matches on which an inferred model must agree with the real strategy.

A trial has one byte a round: our move, plus 2 if noise flips the strategy's. Uniformly random
moves are a weak test, as they soon provoke any strategy and never keep up a pattern.
"""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from outplay.axelrod_bridge.discrimination import Machine

LONGEST_TRIAL = 2500

_RANDOM_TRIALS = {16: 200, 60: 100, 250: 40, LONGEST_TRIAL: 3}
"""How many there are of each length."""
_DEFECTION_RATES = (0.0, 0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98, 1.0)
_FLIP_RATES = (0.0, 0.02, 0.1, 0.5)
_REACTIONS = ((0, 0), (1, 1), (0, 1), (1, 0), (0, 2), (2, 0), (1, 3), (3, 1))
"""The input when the model will cooperate, and when it will defect. They push counts far out."""
_TAIL = 30
_RUN_UP = 300
_LONG_PATTERNS = 60
_DETOURS = 1024
_LEAST_DETOURS_PER_STATE = 64
_DETOUR_TAIL = 8


class Trials:
    """A source of trials, which are the same in every run."""

    def __init__(self, noisy: bool) -> None:
        self.n_inputs = 4 if noisy else 2
        self._rng = np.random.default_rng(0)

    def general(self) -> Iterator[bytes]:
        """Yield trials that suit any strategy, the short ones first."""
        yield from map(bytes, itertools.product(range(self.n_inputs), repeat=16 // self.n_inputs))
        for length, count in _RANDOM_TRIALS.items():
            for period in range(1, 3 if length == LONGEST_TRIAL else 5):
                for pattern in itertools.product(range(2), repeat=period):
                    yield repeated(bytes(pattern), length)
            yield from (self.moody(length) for _ in range(count))

    def beyond(self, machine: Machine, routes: Sequence[bytes]) -> Iterator[bytes]:
        """Yield trials that take each transition of a model, and look for states it lacks."""
        reactions = [rule for rule in _REACTIONS if max(rule) < self.n_inputs]
        for (state, route), letter in itertools.product(enumerate(routes), range(self.n_inputs)):
            tails = [self.moody(_TAIL), self._pattern(_TAIL)]
            target = machine.transitions[state][letter]
            tails += [_reaction(machine, target, rule, _TAIL) for rule in reactions]
            yield from (route + bytes([letter]) + tail for tail in tails)
        for there, back in itertools.permutations(reactions, 2):  # run a count up, then down
            run_up = _reaction(machine, 0, there, _RUN_UP)
            yield run_up + _reaction(machine, machine.states_along(run_up)[-1], back, 2 * _RUN_UP)
        yield from self._every_detour(routes)
        for state in self._rng.integers(len(routes), size=_LONG_PATTERNS):
            yield routes[state] + self._pattern(10 * _TAIL)

    def moody(self, length: int) -> bytes:
        """Return random moves, whose rate of defection changes up to three times."""
        changes = np.sort(self._rng.integers(length, size=self._rng.integers(4)))
        rates = self._rng.choice(_DEFECTION_RATES, len(changes) + 1)
        defects = self._rng.random(length) < rates[np.searchsorted(changes, np.arange(length))]
        flip_rate = self._rng.choice(_FLIP_RATES) if self.n_inputs == 4 else 0
        return bytes((defects + 2 * (self._rng.random(length) < flip_rate)).tolist())

    def _every_detour(self, routes: Sequence[bytes]) -> Iterator[bytes]:
        """From each state, try all inputs for a few rounds, and then any (Chow's W-method)."""
        per_state = max(_DETOURS / len(routes), _LEAST_DETOURS_PER_STATE)
        depth = int(math.log2(per_state) / math.log2(self.n_inputs))
        for route in routes:
            shape = self.n_inputs**depth, _DETOUR_TAIL
            tails = self._rng.integers(self.n_inputs, size=shape, dtype=np.uint8)
            detours = itertools.product(range(self.n_inputs), repeat=depth)
            for detour, tail in zip(detours, tails, strict=True):
                yield route + bytes(detour) + bytes(tail)

    def _pattern(self, length: int) -> bytes:
        return repeated(self.moody(int(self._rng.integers(2, 13))), length)


def _reaction(machine: Machine, state: int, rule: tuple[int, int], length: int) -> bytes:
    moves = bytearray()
    for _ in range(length):
        moves.append(rule[machine.outputs[state]])
        state = machine.transitions[state][moves[-1]]
    return bytes(moves)


def repeated(pattern: bytes, length: int) -> bytes:
    """Return a pattern over and over, cut to ``length``."""
    return (pattern * (length // len(pattern) + 1))[:length]
