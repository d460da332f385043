"""Homing sequences: moves after which the biases passed tell the state (section 5.1)."""

import numpy as np

from automata.convert import to_psa
from automata.errors import ModelError
from automata.minimise import equivalence_classes, split_by
from automata.types import Adversary, IntArray


def homing_sequence(adversary: Adversary) -> tuple[int, ...]:
    """Return actions such that two starts that show the same biases end in equivalent states.

    For a DFA the biases are its moves. The sequence has at most n squared actions; it is usually
    short, but not always the shortest.

    >>> from automata.psa import DFA
    >>> homing_sequence(DFA([[0, 1], [0, 1]], [0, 1]))  # tit-for-tat
    (0,)
    """
    psa = to_psa(adversary)
    _, firsts, classes = np.unique(equivalence_classes(psa), return_index=True, return_inverse=True)
    table = classes[psa.transitions[firsts]]
    looks = np.unique(psa.bias[firsts], axis=0, return_inverse=True)[1]
    # Where each start has got to, and which starts have shown the same so far.
    states, groups = np.arange(len(table)), np.zeros(len(table), np.int64)
    word: list[int] = []
    while True:
        groups, states = np.divmod(np.unique(groups * len(table) + states), len(table))
        confused = np.flatnonzero(groups[1:] == groups[:-1])
        if not len(confused):
            return tuple(word)
        pair = int(states[confused[0]]), int(states[confused[0] + 1])
        for action in _shortest_to_part_or_join(pair, table, looks):
            word.append(action)
            groups, states = split_by(groups, looks[states]), table[states, action]


def _shortest_to_part_or_join(pair: tuple[int, int], table: IntArray, looks: IntArray) -> list[int]:
    """Return the fewest actions after which two states have shown different biases, or met."""
    found_by: dict[tuple[int, int], tuple[tuple[int, int], int] | None] = {pair: None}
    queue = [pair]
    for left, right in queue:
        for action, after in enumerate(
            zip(table[left].tolist(), table[right].tolist(), strict=True)
        ):
            if looks[left] != looks[right] or after[0] == after[1]:
                word, step = [action], found_by[left, right]
                while step:
                    word.append(step[1])
                    step = found_by[step[0]]
                return word[::-1]
            if after not in found_by:
                found_by[after] = (left, right), action
                queue.append(after)
    raise ModelError("two states differ only beyond the precision of floats")
