"""Lay out the PTA of the reduction, with array operations that are linear in its size.

A *place* is a node of a check together with the level of the next bit. States come in blocks:
the deal; one for each place at which Merlin chooses; those that follow a bit of 0; those that
follow a bit of 1; the rewards; and the bad state.
"""

from collections import Counter
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from automata.errors import LimitError
from automata.game import Game
from automata.pta import PTA, SparseRows
from automata.tables import indexed, read_probabilities
from automata.types import Array, IntArray
from hardness.gadgets import Gadgets
from hardness.nodes import FAIL, PASS, Chances
from hardness.protocol import ArthurMerlinGame
from hardness.state_names import StateNames

MAX_STATES = 5 * 10**7


class _Graph(NamedTuple):
    """The protocol's nodes, and each leaf's chance of leading to the reward."""

    chances: Chances
    levels: list[int]
    branches: list[tuple[int, int]]
    names: list[str]
    roots: list[int]
    verdicts: dict[int, Fraction]


class _Places(NamedTuple):
    """Every place that can be reached. Node ``u`` at level ``i`` is place ``bases[u] + i``."""

    bases: IntArray
    nodes: IntArray
    levels: IntArray
    after: IntArray
    """``[bit][place]``: the next place. It means nothing past the last bit."""


class _Palette(dict[Fraction, int]):
    """Numbers the few probabilities that occur, so that tables hold small ints. 0 is 0."""

    def __init__(self) -> None:
        super().__init__({Fraction(0): 0})

    def __missing__(self, chance: Fraction) -> int:
        return self.setdefault(chance, len(self))

    def table(self) -> Array:
        """Return ``[code]`` of ``(1 - p, p)``, as floats unless they would lose exactness."""
        return read_probabilities([(1 - p, p) for p in self], indexed("chances")).fullest()


def build_pta(
    protocol: ArthurMerlinGame,
    game: Game,
    gadgets: Gadgets,
    with_claim: bool,
    reward_loop: int | None,
) -> PTA:
    """Return the PTA. It deals again after ``reward_loop`` rewards; with None they never end."""
    graph = _graph_of(protocol, with_claim)
    layout = _Layout(graph, _places_of(graph), gadgets, reward_loop)
    rows, bias, names = layout.rows(), layout.bias(), layout.names(protocol.local.variables)
    del layout  # the constructor copies the tables, so free what can be freed first
    return PTA(
        rows,
        bias,
        state_names=names,
        our_actions=game.our_actions,
        their_actions=game.their_actions,
    )


def _graph_of(protocol: ArthurMerlinGame, with_claim: bool) -> _Graph:
    table, chances = protocol.nodes, protocol.local.chances
    if not with_claim:
        verdicts = {FAIL: Fraction(0), PASS: Fraction(1)}
        return _Graph(chances, table.levels, table.branches, table.names, table.roots, verdicts)
    failed, passed, conceded = leaves = range(len(table.levels), len(table.levels) + 3)
    return _Graph(
        (*chances, None),
        table.levels + [len(chances) + 1] * 3,
        [(conceded, failed), (conceded, passed), *table.branches[2:], *((u, u) for u in leaves)],
        [*table.names, "fail", "pass", "concede"],
        table.roots,
        {failed: Fraction(0), passed: Fraction(1), conceded: 1 - Fraction(1, len(table.roots))},
    )


def _places_of(graph: _Graph) -> _Places:
    # A node waits at every level from the first at which it is reached up to its own.
    firsts = [level + 1 for level in graph.levels]
    for root in graph.roots:
        firsts[root] = 0
    for node in sorted(range(len(firsts)), key=graph.levels.__getitem__):
        if firsts[node] <= graph.levels[node]:
            for branch in graph.branches[node]:
                firsts[branch] = min(firsts[branch], graph.levels[node] + 1)
    own_levels = np.array(graph.levels)
    counts = own_levels + 1 - firsts
    _check_size(int(counts.sum()))
    bases = np.cumsum(counts) - own_levels - 1
    nodes = np.repeat(np.arange(len(counts), dtype=np.int32), counts)
    numbers = np.arange(len(nodes), dtype=np.int32)
    after = np.tile(numbers + 1, (2, 1))
    live = np.flatnonzero(counts)
    reading = bases[live] + own_levels[live]
    after[:, reading] = bases[np.array(graph.branches)[live].T] + own_levels[live] + 1
    return _Places(bases, nodes, (numbers - bases[nodes]).astype(np.int32), after)


def _check_size(n_states: int) -> None:
    if n_states > MAX_STATES:
        raise LimitError(f"the PTA would have more than the limit of {MAX_STATES:,} states")


class _Layout:
    """Numbers the states, and makes the tables over them."""

    def __init__(
        self, graph: _Graph, places: _Places, gadgets: Gadgets, reward_loop: int | None
    ) -> None:
        self.graph, self.places, self.gadgets = graph, places, gadgets
        self.loops = reward_loop is not None
        self.moves = _Palette()
        self.is_merlins = np.array([chance is None for chance in graph.chances] + [False])
        tosses = [
            (0, 0) if p is None else (self.moves[1 - p], self.moves[p]) for p in graph.chances
        ]
        self.toss_codes = np.array([*tosses, (0, 0)], np.int32)
        self.choosing = np.flatnonzero(self.is_merlins[places.levels])
        self.verdicts = {
            int(places.bases[leaf]) + len(graph.chances): graph.verdicts[leaf]
            for leaf in places.nodes[places.levels == len(graph.chances)].tolist()
        }

        # After a bit comes a run of states: one that shows a coin, or Merlin's refunds.
        _check_size(gadgets.refund_rounds * len(self.choosing))
        runs = np.zeros((2, len(places.nodes)), np.int32)
        for bit in (0, 1):
            runs[bit, places.after[bit, self.toss_codes[places.levels, bit] > 0]] = 1
            if len(self.choosing):
                runs[bit, places.after[bit, self.choosing]] = gadgets.refund_rounds
        self.first_run = 1 + len(self.choosing)
        self.first_reward = self.first_run + int(runs.sum())
        self.bad = self.first_reward + (reward_loop or 1) * any(self.verdicts.values())
        self.n_states = self.bad + (min(self.verdicts.values()) < 1)
        _check_size(self.n_states)

        ends = np.cumsum(runs, dtype=np.int32).reshape(runs.shape) + np.int32(self.first_run)
        self.run_starts = ends - runs
        owners = np.repeat(np.arange(runs.size, dtype=np.int32), runs.ravel())
        self.run_bits, self.run_places = np.divmod(owners, np.int32(len(places.nodes)))
        self.run_steps = np.arange(self.first_run, self.first_reward, dtype=np.int32)
        self.run_steps -= self.run_starts.ravel()[owners]
        self.run_goes_on = np.flatnonzero(self.run_steps + 1 < runs.ravel()[owners])

    def rows(self) -> SparseRows:
        """Return the transitions. Past the deal, a row has two slots, of which one may be empty."""
        entrances = self._entrances()
        targets, codes = slots = np.zeros((2, self.n_states, 2, 2), np.int32)
        for table, entrance in zip(slots, entrances, strict=True):
            table[self.first_run : self.first_reward] = entrance[self.run_places][:, None]
            table[1 : self.first_run] = entrance[self.places.after[:, self.choosing].T]

        def lead(states: slice | IntArray, to: IntArray | int) -> None:
            targets[states, :, 0] = to
            codes[states] = (self.moves[Fraction(1)], 0)

        if self.gadgets.refund_rounds:
            arrivals = self.places.after[:, self.choosing]
            lead(slice(1, self.first_run), np.take_along_axis(self.run_starts, arrivals, 1).T)
            refunds = self.run_goes_on + self.first_run
            lead(refunds, refunds[:, None] + 1)
        rewards = np.arange(self.first_reward, self.bad)
        lead(
            rewards,
            np.where(rewards + 1 < self.bad, rewards + 1, 0 if self.loops else rewards)[:, None],
        )
        lead(slice(self.bad, None), self.bad)

        dealt, deal_codes = self._deal(*entrances)
        filled = codes > 0
        lengths = filled[:, :, 0].astype(np.int32) + filled[:, :, 1]
        lengths[0] = len(dealt)
        offsets = np.zeros(2 * self.n_states + 1, np.int64)
        np.cumsum(lengths, out=offsets[1:])
        return SparseRows(
            offsets,
            np.concatenate([dealt, dealt, targets[filled]], dtype=np.int32),
            self.moves.table()[:, 1][np.concatenate([deal_codes, deal_codes, codes[filled]])],
        )

    def _entrances(self) -> tuple[IntArray, IntArray]:
        """Return ``[place][slot]``: the states by which a place is entered, and their chances."""
        after = np.minimum(self.places.after, len(self.places.nodes) - 1)
        targets = np.take_along_axis(self.run_starts, after, 1).T.copy()
        codes = self.toss_codes[self.places.levels]
        targets[self.choosing, 0] = np.arange(1, self.first_run)
        codes[self.choosing, 0] = self.moves[Fraction(1)]
        for place, chance in self.verdicts.items():
            targets[place] = self.first_reward, self.bad
            codes[place] = self.moves[chance], self.moves[1 - chance]
        return targets, codes

    def _deal(self, targets: IntArray, codes: IntArray) -> tuple[IntArray, IntArray]:
        """Return the row that enters the root of a uniformly random check."""
        chances = list(self.moves)
        row: dict[int, Fraction] = {}
        for root, count in Counter(self.graph.roots).items():
            place, share = self.places.bases[root], Fraction(count, len(self.graph.roots))
            for target, code in zip(targets[place].tolist(), codes[place].tolist(), strict=True):
                if code:
                    row[target] = row.get(target, 0) + share * chances[code]
        dealt = sorted(row)
        return np.array(dealt, np.int32), np.array([self.moves[row[to]] for to in dealt], np.int32)

    def bias(self) -> Array:
        """Return ``[state][theirs]``."""
        biases, gadgets = _Palette(), self.gadgets
        codes = np.full(self.n_states, biases[gadgets.bad], np.int8)
        codes[0] = codes[self.first_reward : self.bad] = biases[gadgets.good]
        shown = [biases[Fraction(bit)] for bit in (0, 1)]
        refunded = [biases[gadgets.bias_after(bit)] for bit in (0, 1)]
        after_merlin = self.is_merlins[self.places.levels[self.run_places] - 1].astype(np.int8)
        by_sender = np.array([shown, refunded], np.int8)
        codes[self.first_run : self.first_reward] = by_sender[after_merlin, self.run_bits]
        return np.asarray(biases.table()[codes])

    def names(self, variables: tuple[int, ...]) -> StateNames:
        """Return the names of the states."""
        places = np.concatenate([self.choosing, self.run_places])
        levels = self.places.levels[places]
        levels[len(self.choosing) :] -= 1
        phases = np.zeros(len(places), np.int32)
        phases[len(self.choosing) :] = 1 + 2 * self.run_steps + self.run_bits
        return StateNames(
            [f"x{variable}" for variable in variables] + ["claim"],
            self.is_merlins.tolist(),
            self.graph.names,
            (levels, phases, self.places.nodes[places]),
            n_rewards=self.bad - self.first_reward,
            n_states=self.n_states,
        )
