"""A population of small machines, and the chance that each gives to the match so far.

A kind or an edge is drawn from the prior when it is first needed, and coins are integrated out,
so a machine is no more than the part of its table that the match has used.
"""

import math
from typing import NamedTuple

import numpy as np

from automata.jit import kernel_with, unsigned
from automata.types import FloatArray, IntArray
from planners.learning.online.prior import CONTENT, PUNISHING, TRAPPED, UNDRAWN, Prior

_NEGLIGIBLE = -12.0
_FIRST_STRETCH = 64

# These kernels allocate nothing, and counting references to their many arrays would be most of
# their work.
lean_kernel = kernel_with(_nrt=False)
inlined_kernel = kernel_with(_nrt=False, forceinline=True)


class Machines(NamedTuple):
    """A row for each machine."""

    kinds: IntArray
    """``[machine][state]``."""
    targets: IntArray
    """``[machine][edge]``."""
    tempers: IntArray
    births: IntArray
    """The round in which the machine took over from whatever played before it."""
    edges: IntArray
    """The edge whose coin plays the next round."""
    scores: FloatArray
    """The log-chance of the adversary's actions since the birth."""


class Replay(NamedTuple):
    """The match so far, and what the last machine to be run through it did."""

    pairs: IntArray
    """``ours * m + theirs`` for each round."""
    theirs: IntArray
    repeats: IntArray
    """For how many rounds from each one the same pair was played."""
    log_factorials: FloatArray
    is_used: IntArray
    """``[edge]``."""
    counts: IntArray
    """``[edge][theirs]``, valid for the used edges."""
    odds: FloatArray
    """Cumulative odds on the sorts of one coin; see `weigh_coin`."""


@inlined_kernel
def draw(cumulative: FloatArray, rng: np.random.Generator) -> int:
    """Return an index with chances in proportion to the steps of ``cumulative``."""
    low, high = 0, len(cumulative) - 1
    level = rng.random() * cumulative[high]
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if cumulative[middle] <= level else (low, middle)
    return low


@lean_kernel
def _draw_edge(
    prior: Prior, machines: Machines, i: int, state: int, pair: int, rng: np.random.Generator
) -> int:
    temper = machines.tempers[i]
    if machines.kinds[i, state] == UNDRAWN:
        kind = prior.sole_kinds[temper]
        machines.kinds[i, state] = draw(prior.kinds, rng) if kind == UNDRAWN else kind
    slot = prior.slots[machines.kinds[i, state], pair]
    edge: int = state * prior.n_slots + slot
    if machines.targets[i, edge] == UNDRAWN:
        if prior.patience[temper] and rng.random() > prior.stray:
            machines.targets[i, edge] = prior.ledgers[temper, state, slot - 1]
        else:
            machines.targets[i, edge] = draw(prior.targets[edge], rng)
    return edge


@inlined_kernel
def edge_from(
    prior: Prior, machines: Machines, i: int, state: int, pair: int, rng: np.random.Generator
) -> int:
    """Return the edge by which machine ``i`` leaves ``state``, drawing it if it is new."""
    kind = machines.kinds[i, unsigned(state)]
    if kind != UNDRAWN:
        edge: int = state * prior.n_slots + prior.slots[unsigned(kind), unsigned(pair)]
        if machines.targets[i, unsigned(edge)] != UNDRAWN:
            return edge
    return _draw_edge(prior, machines, i, state, pair, rng)


@inlined_kernel
def weigh_coin(prior: Prior, machines: Machines, i: int, edge: int, replay: Replay) -> float:
    """Put in ``replay.odds`` the chance of each sort of coin and its counts, over exp(result)."""
    temper, target = machines.tempers[i], machines.targets[i, edge]
    if target == machines.kinds.shape[1] - 1:
        row = TRAPPED
    elif prior.patience[temper]:
        row = PUNISHING if target >= prior.patience[temper] else CONTENT
    else:
        row = edge % prior.n_slots
    counts, odds, m = replay.counts[edge], replay.odds, replay.counts.shape[1]
    total, mixed = 0, prior.coins[temper, row, m] + replay.log_factorials[m - 1]
    for action in range(m):
        total += counts[action]
        mixed += replay.log_factorials[counts[action]]
    unit: float = mixed - replay.log_factorials[total + m - 1]
    odds[m] = unit
    for action in range(m):
        odds[action] = (
            prior.coins[temper, row, action]
            + prior.slips[temper, 0] * counts[action]
            + prior.slips[temper, 1] * (total - counts[action])
        )
        unit = max(unit, odds[action])
    running = 0.0
    for sort in range(m + 1):
        if odds[sort] - unit > _NEGLIGIBLE:
            running += 1.0 if odds[sort] == unit else math.exp(odds[sort] - unit)
        odds[sort] = running
    return unit


@inlined_kernel
def mark_used(replay: Replay, edge: int) -> None:
    """Start to count the plays of an edge's coin."""
    replay.is_used[edge] = True
    for action in range(replay.counts.shape[1]):
        replay.counts[edge, action] = 0


@lean_kernel
def run_machine(
    prior: Prior,
    machines: Machines,
    i: int,
    replay: Replay,
    used: IntArray,
    floor: float,
    rng: np.random.Generator,
) -> int:
    """Score machine ``i``, list its edges in ``used`` as they come, and return their number.

    A score only falls as rounds are added, so the run stops early once it is below ``floor``.
    """
    for edge in range(len(replay.is_used)):
        replay.is_used[edge] = False
    edge = used[0] = len(replay.is_used) - 1
    mark_used(replay, edge)
    t, n_used, stretch = machines.births[i], 1, _FIRST_STRETCH
    while True:
        stop = min(t + stretch, len(replay.pairs))
        while t < stop:
            state, pair = machines.targets[i, unsigned(edge)], replay.pairs[unsigned(t)]
            after = edge_from(prior, machines, i, state, pair, rng)
            repeats = replay.repeats[unsigned(t)] if after == edge else 1
            replay.counts[unsigned(edge), unsigned(replay.theirs[unsigned(t)])] += repeats
            edge, t = after, t + repeats
            if not replay.is_used[unsigned(edge)]:
                mark_used(replay, edge)
                used[n_used] = edge
                n_used += 1
        log_units, odds = 0.0, 1.0
        for position in range(n_used):
            log_units += weigh_coin(prior, machines, i, used[position], replay)
            odds *= replay.odds[-1]
        machines.edges[i], machines.scores[i] = edge, log_units + math.log(odds)
        if t == len(replay.pairs) or machines.scores[i] < floor:
            return n_used
        stretch *= 4


@inlined_kernel
def forget_table(machines: Machines, i: int) -> None:
    """Make all of machine ``i`` undrawn, but for its opening edge."""
    for state in range(machines.kinds.shape[1]):
        machines.kinds[i, state] = UNDRAWN
    for edge in range(machines.targets.shape[1] - 1):
        machines.targets[i, edge] = UNDRAWN


@lean_kernel
def copy_machine(
    prior: Prior, machines: Machines, source: int, copy: int, used: IntArray, n_used: int
) -> None:
    """Copy a machine, leaving out the edges that it has not used."""
    forget_table(machines, copy)
    for position in range(1, n_used):
        edge = used[position]
        machines.targets[copy, edge] = machines.targets[source, edge]
        machines.kinds[copy, edge // prior.n_slots] = machines.kinds[source, edge // prior.n_slots]
    machines.tempers[copy], machines.births[copy] = (
        machines.tempers[source],
        machines.births[source],
    )
    machines.edges[copy], machines.scores[copy] = machines.edges[source], machines.scores[source]
