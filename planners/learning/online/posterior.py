"""The posterior over small machines, kept as a population that is resampled and then moved.

Each move redraws part of a machine from the prior, so the Metropolis rule needs little more than
the ratio of the scores. A machine may be born in mid-match, which is how the posterior follows
an adversary that changes.
"""

import math

import numpy as np

from automata.game import Game
from automata.jit import compiled
from automata.types import FloatArray, IntArray
from planners.learning.online.machines import (
    Machines,
    Replay,
    copy_machine,
    draw,
    edge_from,
    forget_table,
    lean_kernel,
    mark_used,
    run_machine,
    weigh_coin,
)
from planners.learning.online.prior import UNDRAWN, Prior, prior_for
from planners.learning.online.worlds import Worlds

_MOST_MACHINES, _FEWEST_MACHINES = 96, 8
_TABLE_ENTRIES = 10**6
"""Large games get fewer machines, so that all their tables together stay near this size."""
_CHANGE = 0.002
"""The prior chance in each round that a new machine takes over."""
_FROM_THE_START = 0.3
"""The share of proposed births that are in round 1. The others' ages are log-uniform."""

# A uniform draw picks the move: it is the first of these whose limit the draw is below.
_NEW_BIRTH, _NEW_BIRTH_AND_MACHINE, _NEW_MACHINE, _NEW_TEMPER, _NEW_KIND = (
    0.05,
    0.1,
    0.2,
    0.35,
    0.52,
)


class Posterior:
    """Samples of the machine that we face. A spare last row holds proposals."""

    def __init__(self, game: Game, rng: np.random.Generator) -> None:
        self._prior, self._shape, self._rng = prior_for(game), game.payoffs.shape, rng
        n_edges, n_states = self._prior.targets.shape
        fitting = _TABLE_ENTRIES // (n_edges * game.payoffs.size)
        self.size = min(max(fitting, _FEWEST_MACHINES), _MOST_MACHINES)
        rows = self.size + 1
        self._machines = Machines(
            kinds=np.full((rows, n_states), UNDRAWN, np.int8),
            targets=np.full((rows, n_edges), UNDRAWN, np.int8),
            tempers=_resampled(self._prior.tempers, rows, rng),
            births=np.zeros(rows, np.int64),
            edges=np.zeros(rows, np.int64),
            scores=np.zeros(rows),
        )
        self._machines.targets[:, -1] = 0

    def steps_to_replay(self, rounds: int) -> int:
        """Return the work of running every machine through a match of that length once."""
        return int((rounds - self._machines.births[:-1]).sum())

    def update(self, ours: IntArray, theirs: IntArray, evidence: FloatArray, moves: int) -> Worlds:
        """Take in the match so far, try ``moves`` changes to each machine, and return them whole.

        ``evidence[t]`` is the log-chance that was given to the rounds before ``t``.
        """
        prior, rng, (k, m), size = self._prior, self._rng, self._shape, self.size
        n_edges, n_states = prior.targets.shape
        pairs = ours * m + theirs
        replay = Replay(
            pairs=pairs,
            theirs=theirs,
            repeats=_repeats(pairs),
            log_factorials=np.cumsum(np.log(np.arange(len(ours) + m).clip(1))),
            is_used=np.zeros(n_edges, np.bool_),
            counts=np.zeros((n_edges, m), np.int64),
            odds=np.zeros(m + 1),
        )
        lists, birth_scores = np.zeros((2, n_edges), np.int64), _birth_scores(evidence)

        before = self._machines.scores[:size].copy()
        compiled(_wander)(prior, self._machines, replay, birth_scores, 0, lists, rng)
        gains = self._machines.scores[:size] - before
        chosen = _resampled(np.cumsum(np.exp(gains - gains.max())), size, rng)
        self._machines = Machines(*(table[np.append(chosen, size)] for table in self._machines))
        if len(ours):
            compiled(_wander)(prior, self._machines, replay, birth_scores, moves, lists, rng)

        worlds = Worlds(
            states=np.full((size, n_edges), UNDRAWN),
            successors=np.full((size, n_states, k * m), UNDRAWN),
            chances=np.zeros((size, n_edges, m)),
            regrets=np.zeros((size, n_edges, k)),
            nodes=self._machines.edges[:size].copy(),
        )
        compiled(_complete)(prior, self._machines, replay, worlds, lists[0], rng)
        return worlds


def _resampled(cumulative: FloatArray, count: int, rng: np.random.Generator) -> IntArray:
    """Draw indices at evenly spaced levels, which adds the least noise, and shuffle them."""
    levels = (np.arange(count) + rng.random()) / count * cumulative[-1]
    return rng.permutation(np.searchsorted(cumulative, levels))


def _repeats(pairs: IntArray) -> IntArray:
    run_ends = np.flatnonzero(np.diff(pairs, append=-1)) + 1
    return np.repeat(run_ends, np.diff(run_ends, prepend=0)) - np.arange(len(pairs))


def _birth_scores(evidence: FloatArray) -> FloatArray:
    """Return the log-chance of each birth and all that came before, over that of proposing it."""
    rounds = len(evidence) - 1
    ages = np.arange(rounds - 1, 0, -1)
    proposed = (1 - _FROM_THE_START) * np.log1p(1 / ages) / math.log(max(rounds, 2))
    return np.append(-math.log(_FROM_THE_START), evidence[1:-1] + np.log(_CHANGE / proposed))


@lean_kernel
def _mutate(
    prior: Prior,
    machines: Machines,
    i: int,
    rounds: int,
    used: IntArray,
    n_used: int,
    rng: np.random.Generator,
) -> bool:
    """Redraw a part of machine ``i``, and say whether it was picked among its used edges."""
    move = rng.random()
    if move >= _NEW_TEMPER:
        edge = used[1 + int(rng.random() * (n_used - 1))]
        if move < _NEW_KIND:
            machines.kinds[i, edge // prior.n_slots] = UNDRAWN
        else:
            machines.targets[i, edge] = UNDRAWN
        return True
    if move < _NEW_BIRTH_AND_MACHINE:
        age = int(math.exp(rng.random() * math.log(rounds)))
        machines.births[i] = 0 if rng.random() < _FROM_THE_START else rounds - age
    if move >= _NEW_BIRTH:
        was_free = prior.sole_kinds[machines.tempers[i]] == UNDRAWN
        machines.tempers[i] = draw(prior.tempers, rng)
        if move < _NEW_MACHINE or not was_free or prior.sole_kinds[machines.tempers[i]] != UNDRAWN:
            forget_table(machines, i)
    return False


@lean_kernel
def _wander(
    prior: Prior,
    machines: Machines,
    replay: Replay,
    birth_scores: FloatArray,
    moves: int,
    lists: IntArray,
    rng: np.random.Generator,
) -> None:
    """Score each machine and move it. ``kept`` lists its used edges, ``tried`` the proposal's."""
    spare = len(machines.scores) - 1
    for i in range(spare):
        kept, tried = lists[0], lists[1]
        n_kept = run_machine(prior, machines, i, replay, kept, -math.inf, rng)
        for _ in range(moves):
            copy_machine(prior, machines, i, spare, kept, n_kept)
            is_local = _mutate(prior, machines, spare, len(replay.pairs), kept, n_kept, rng)
            needed = machines.scores[i] + math.log(1 - rng.random())
            needed += birth_scores[machines.births[i]] - birth_scores[machines.births[spare]]
            # A used edge is the likelier to be picked back, the fewer the proposal has.
            needed -= is_local * math.log(n_kept - 1)
            n_tried = run_machine(prior, machines, spare, replay, tried, needed, rng)
            if machines.scores[spare] > needed + is_local * math.log(n_tried - 1):
                copy_machine(prior, machines, spare, i, tried, n_tried)
                kept, tried, n_kept = tried, kept, n_tried
        # Going through the spare row forgets the unused edges, so that they are drawn afresh.
        copy_machine(prior, machines, i, spare, kept, n_kept)
        copy_machine(prior, machines, spare, i, kept, n_kept)


@lean_kernel
def _draw_coin(
    prior: Prior,
    machines: Machines,
    i: int,
    edge: int,
    replay: Replay,
    coin: FloatArray,
    rng: np.random.Generator,
) -> None:
    weigh_coin(prior, machines, i, edge, replay)
    sort, total = draw(replay.odds, rng), 0.0
    for action in range(len(coin)):
        if sort == len(coin):
            weight = rng.standard_gamma(replay.counts[edge, action] + 1.0)
        else:
            weight = math.exp(prior.slips[machines.tempers[i], int(action != sort)])
        coin[action] = weight if weight > 1e-9 else 0.0
        total += coin[action]
    for action in range(len(coin)):
        coin[action] /= total


@lean_kernel
def _complete(
    prior: Prior,
    machines: Machines,
    replay: Replay,
    worlds: Worlds,
    queue: IntArray,
    rng: np.random.Generator,
) -> None:
    """Draw all that each machine can still reach, breadth first. Its edges are a world's nodes."""
    for i in range(len(worlds.nodes)):
        run_machine(prior, machines, i, replay, queue, -math.inf, rng)
        queue[0] = worlds.nodes[i]
        worlds.states[i, queue[0]] = machines.targets[i, queue[0]]
        done, found = 0, 1
        while done < found:
            edge, state = queue[done], worlds.states[i, queue[done]]
            done += 1
            if not replay.is_used[edge]:
                mark_used(replay, edge)
            _draw_coin(prior, machines, i, edge, replay, worlds.chances[i, edge], rng)
            if worlds.successors[i, state, 0] != UNDRAWN:
                continue
            for pair in range(worlds.successors.shape[2]):
                after = edge_from(prior, machines, i, state, pair, rng)
                worlds.successors[i, state, pair] = after
                if worlds.states[i, after] == UNDRAWN:
                    worlds.states[i, after] = machines.targets[i, after]
                    queue[found] = after
                    found += 1
