"""The paper's other limits: locks that take exponentially long, and a PTA with no best reply."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from automata.arguments import random_generator, whole_number
from automata.errors import ArgumentError
from automata.game import PENNY_MATCHING
from automata.locks import combination_lock
from automata.players import PolicyPlayer
from automata.pta import PTA
from automata.types import Player, Progress, Seed
from hardness.protocol import read_bit

MAX_LOCK_BITS = 24
MAX_WAIT = 10**7
_PATIENCE = 40
"""A trial ends at this many times the mean of random play, which that passes once in 10^17."""


@dataclass(frozen=True)
class LockTimes:
    """How many rounds a player took to open locks of ``bits`` bits, beside what theory says."""

    bits: int
    mean: float
    """Infinite if some lock stayed shut for 40 times `random_play` rounds."""
    standard_error: float
    random_play: int
    """The exact mean for a player who tosses a fair coin."""
    lower_bound: float
    """No player's expected time is below this, since each round tests at most one secret."""


def lock_opening_times(
    bits: int,
    trials: int = 100,
    new_player: Callable[[], Player] | None = None,
    seed: Seed = None,
    *,
    progress: Progress | None = None,
) -> LockTimes:
    """Measure the rounds needed to open `combination_lock`s with random secrets (section 5.1).

    The game is contract. Each trial has a fresh player from ``new_player``, by default one who
    plays at random. The rounds, and so the cost, double with each bit.

    >>> times = lock_opening_times(4, seed=1)
    >>> times.lower_bound, times.random_play
    (11.5, 30)
    """
    bits = whole_number(bits, "bits", 1, MAX_LOCK_BITS)
    trials = whole_number(trials, "trials", 2)
    if new_player is not None and not callable(new_player):
        raise ArgumentError(f"new_player must be a function that makes players: {new_player!r:.40}")
    rng = random_generator(seed)
    random_play = 2 ** (bits + 1) - 2
    tosser = _RandomPlayer(rng)
    rounds = []
    for trial in range(trials):
        lock = combination_lock(rng.integers(2, size=bits)).transitions.tolist()
        player = new_player() if new_player else tosser
        rounds.append(_rounds_to_open(lock, player, _PATIENCE * random_play))
        if progress:
            progress((trial + 1) / trials)
        if math.isinf(rounds[-1]):
            break
    mean = float(np.mean(rounds))
    error = math.inf if math.isinf(mean) else float(np.std(rounds, ddof=1)) / math.sqrt(trials)
    return LockTimes(bits, mean, error, random_play, bits + (2**bits - 1) / 2)


def _rounds_to_open(lock: list[list[int]], player: Player, most: int) -> float:
    state, opened = 0, len(lock) - 1
    for played in range(1, most + 1):
        ours = read_bit(player.act())
        player.observe(ours, 0)  # a shut lock always refuses
        state = lock[state][ours]
        if state == opened:
            return played
    return math.inf


class _RandomPlayer:
    def __init__(self, rng: "np.random.Generator") -> None:
        def tosses() -> Iterator[int]:
            while True:
                yield from rng.integers(2, size=4096).tolist()

        self._tosses = tosses()

    def act(self) -> int:
        return next(self._tosses)

    def observe(self, ours: int, theirs: int) -> None:
        pass


def no_optimal_strategy() -> PTA:
    """Return a PTA against which, in endless penny-matching, every strategy can be bettered.

    While we play 0 it becomes ready with chance 1/2 a round, unseen. Our first 1 makes it play 1
    for ever if it was ready, and a fair coin for ever if not. So `waiting_player` ``(k)`` earns
    ``1 - 2**-(k + 1)`` in the limit, and waiting for ever earns 1/2: nothing earns 1.

    >>> no_optimal_strategy().successors(0, 0)
    {0: 0.5, 1: 0.5}
    """
    waiting, ready, good, bad = range(4)
    return PTA(
        [[{waiting: 0.5, ready: 0.5}, bad], [ready, good], [good, good], [bad, bad]],
        [0.5, 0.5, 1, 0.5],
        state_names=("waiting", "ready", "good", "bad"),
        our_actions=PENNY_MATCHING.our_actions,
        their_actions=PENNY_MATCHING.their_actions,
    )


def waiting_player(wait: int) -> Player:
    """Return a player who plays 0 for ``wait`` rounds, and 1 ever after.

    >>> waiting_player(3).act(), waiting_player(0).act()
    (0, 1)
    """
    wait = whole_number(wait, "wait", 0, MAX_WAIT)
    nodes = np.arange(wait + 1)
    successors = np.minimum(nodes + 1, wait).repeat(2).reshape(-1, 2)
    return PolicyPlayer((nodes == wait).astype(int), successors, 0)
