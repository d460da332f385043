"""Lay out the PTA of the reduction, with array operations that are linear in its size.

States come in blocks: the deal; one for each place at which Merlin chooses; those that follow a
bit of 0; those that follow a bit of 1; the rewards; and the bad state. In this order the targets
of each row ascend, so the PTA has nothing to sort.
"""

from collections import Counter
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from automata.game import Game
from automata.pta import PTA, SparseRows
from automata.tables import indexed, read_probabilities
from automata.types import Array, IntArray
from hardness.gadgets import Gadgets
from hardness.places import Graph, Places, check_size, graph_of, places_of
from hardness.protocol import ArthurMerlinGame
from hardness.state_names import StateNames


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
    graph = graph_of(protocol, with_claim)
    layout = _Layout(graph, places_of(graph), gadgets, reward_loop)
    rows, bias, names = layout.rows(), layout.bias(), layout.names(protocol.local.variables)
    del layout  # the constructor copies the tables, so free what can be freed first
    return PTA(
        rows,
        bias,
        state_names=names,
        our_actions=game.our_actions,
        their_actions=game.their_actions,
    )


class _Runs(NamedTuple):
    """The states that follow a bit: one that shows Arthur's coin, or Merlin's refunds."""

    starts: IntArray
    """``[bit][place]``: the first state of the run by which that bit leads to the place."""
    bits: IntArray
    """For each of the states in turn: the bit that it follows."""
    places: IntArray
    """The place that its run leads to."""
    steps: IntArray
    """How many states of its run come before it."""


def _runs_of(lengths: IntArray, first_state: int) -> _Runs:
    """Number the states of runs whose lengths are ``[bit][place]``."""
    check_size(first_state + int(lengths.sum()))
    starts = np.cumsum(lengths, dtype=np.int32) - lengths.ravel()
    owners = np.repeat(np.arange(lengths.size, dtype=np.int32), lengths.ravel())
    bits, places = np.divmod(owners, np.int32(lengths.shape[1]))
    steps = np.arange(len(owners), dtype=np.int32) - starts[owners]
    return _Runs(starts.reshape(lengths.shape) + first_state, bits, places, steps)


class _Layout:
    """Numbers the states, and makes the tables over them."""

    def __init__(
        self, graph: Graph, places: Places, gadgets: Gadgets, reward_loop: int | None
    ) -> None:
        self.graph, self.places, self.gadgets = graph, places, gadgets
        self.loops = reward_loop is not None
        self.moves = moves = _Palette()
        self.is_merlins = np.array([chance is None for chance in graph.chances] + [False])
        tosses = [(0, 0) if p is None else (moves[1 - p], moves[p]) for p in graph.chances]
        self.toss_codes = np.array([*tosses, (0, 0)], np.int32)
        self.choosing = np.flatnonzero(self.is_merlins[places.levels])
        self.verdicts = {
            int(places.bases[leaf]) + len(graph.chances): graph.verdicts[leaf]
            for leaf in places.nodes[places.levels == len(graph.chances)].tolist()
        }
        self.first_run = 1 + len(self.choosing)
        self.runs = _runs_of(self._run_lengths(), self.first_run)
        self.first_reward = self.first_run + len(self.runs.steps)
        self.bad = self.first_reward + (reward_loop or 1) * any(self.verdicts.values())
        self.n_states = self.bad + (min(self.verdicts.values()) < 1)
        check_size(self.n_states)

    def _run_lengths(self) -> IntArray:
        check_size(self.gadgets.refund_rounds)
        lengths = np.zeros(self.places.after.shape, np.int32)
        for bit, after in enumerate(self.places.after):
            lengths[bit, after[self.toss_codes[self.places.levels, bit] > 0]] = 1
            lengths[bit, after[self.choosing]] = self.gadgets.refund_rounds
        return lengths

    def rows(self) -> SparseRows:
        """Return the transitions."""
        entrances = self._entrances()
        dealt, deal_codes = self._deal(*entrances)
        targets, codes = self._slots(*entrances)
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

    def _slots(self, *entrances: IntArray) -> tuple[IntArray, IntArray]:
        """Return ``[state][ours][slot]`` of targets and chances. Only the deal needs over two."""
        targets, codes = slots = np.zeros((2, self.n_states, 2, 2), np.int32)
        chosen = self.places.after[:, self.choosing]
        for table, entrance in zip(slots, entrances, strict=True):
            table[1 : self.first_run] = entrance[chosen.T]
            table[self.first_run : self.first_reward] = entrance[self.runs.places][:, None]

        def lead(states: slice | IntArray, to: IntArray | int) -> None:
            targets[states, :, 0] = to
            codes[states] = (self.moves[Fraction(1)], 0)

        if self.gadgets.refund_rounds:
            lead(slice(1, self.first_run), np.take_along_axis(self.runs.starts, chosen, 1).T)
            later_refunds = np.flatnonzero(self.runs.steps) + self.first_run
            lead(later_refunds - 1, later_refunds[:, None])
        rewards = np.arange(self.first_reward, self.bad)
        lead(rewards, rewards[:, None] + 1)
        lead(rewards[-1:], 0 if self.loops else self.first_reward)
        lead(slice(self.bad, None), self.bad)
        return targets, codes

    def _entrances(self) -> tuple[IntArray, IntArray]:
        """Return ``[place][slot]``: the states by which a place is entered, and their chances."""
        after = np.minimum(self.places.after, len(self.places.nodes) - 1)
        targets = np.take_along_axis(self.runs.starts, after, 1).T.copy()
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
        after_merlin = self.is_merlins[self.places.levels[self.runs.places] - 1].astype(np.int8)
        by_sender = np.array([shown, refunded], np.int8)
        codes[self.first_run : self.first_reward] = by_sender[after_merlin, self.runs.bits]
        return np.asarray(biases.table()[codes])

    def names(self, variables: tuple[int, ...]) -> StateNames:
        """Return the names of the states."""
        places = np.concatenate([self.choosing, self.runs.places])
        levels = self.places.levels[places]
        levels[len(self.choosing) :] -= 1
        phases = np.zeros(len(places), np.int32)
        phases[len(self.choosing) :] = 1 + 2 * self.runs.steps + self.runs.bits
        return StateNames(
            [f"x{variable}" for variable in variables] + ["claim"],
            self.is_merlins.tolist(),
            self.graph.names,
            (levels, phases, self.places.nodes[places]),
            n_rewards=self.bad - self.first_reward,
            n_states=self.n_states,
        )
