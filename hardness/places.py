"""Where a pass of the reduction can stand: a node of the hidden check, and the next bit."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from automata.errors import LimitError
from automata.types import IntArray
from hardness.nodes import FAIL, PASS, Chances
from hardness.protocol import ArthurMerlinGame

MAX_STATES = 5 * 10**7


class Graph(NamedTuple):
    """The protocol's nodes, and each leaf's chance of leading to the reward."""

    chances: Chances
    levels: list[int]
    branches: list[tuple[int, int]]
    names: list[str]
    roots: list[int]
    verdicts: dict[int, Fraction]


class Places(NamedTuple):
    """Every place that can be reached. Node ``u`` at level ``i`` is place ``bases[u] + i``."""

    bases: IntArray
    nodes: IntArray
    levels: IntArray
    after: IntArray
    """``[bit][place]``: the next place. It means nothing past the last bit."""


def graph_of(protocol: ArthurMerlinGame, with_claim: bool) -> Graph:
    """Return the protocol's nodes. The claim is one more bit: 1 keeps the verdict, 0 concedes."""
    table, chances = protocol.nodes, protocol.local.chances
    if not with_claim:
        verdicts = {FAIL: Fraction(0), PASS: Fraction(1)}
        return Graph(chances, table.levels, table.branches, table.names, table.roots, verdicts)
    failed, passed, conceded = leaves = range(len(table.levels), len(table.levels) + 3)
    return Graph(
        (*chances, None),
        table.levels + [len(chances) + 1] * 3,
        [(conceded, failed), (conceded, passed), *table.branches[2:], *((u, u) for u in leaves)],
        [*table.names, "fail", "pass", "concede"],
        table.roots,
        {failed: Fraction(0), passed: Fraction(1), conceded: 1 - Fraction(1, len(table.roots))},
    )


def places_of(graph: Graph) -> Places:
    """Return the places. A node has one at each level from where it is first met to its own."""
    firsts = [level + 1 for level in graph.levels]
    for root in graph.roots:
        firsts[root] = 0
    for node in sorted(range(len(firsts)), key=graph.levels.__getitem__):
        if firsts[node] <= graph.levels[node]:
            for branch in graph.branches[node]:
                firsts[branch] = min(firsts[branch], graph.levels[node] + 1)
    own_levels = np.array(graph.levels)
    counts = own_levels + 1 - firsts
    check_size(int(counts.sum()))
    bases = np.cumsum(counts) - own_levels - 1
    nodes = np.repeat(np.arange(len(counts), dtype=np.int32), counts)
    numbers = np.arange(len(nodes), dtype=np.int32)
    after = np.tile(numbers + 1, (2, 1))
    live = np.flatnonzero(counts)
    reading = bases[live] + own_levels[live]
    after[:, reading] = bases[np.array(graph.branches)[live].T] + own_levels[live] + 1
    return Places(bases, nodes, (numbers - bases[nodes]).astype(np.int32), after)


def check_size(n_states: int) -> None:
    """Refuse a PTA that is too large, before its tables are made."""
    if n_states > MAX_STATES:
        raise LimitError(f"the PTA would have more than the limit of {MAX_STATES:,} states")
