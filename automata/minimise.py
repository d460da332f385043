"""Merge the states of an automaton that no play can tell apart."""

from typing import Any

import numpy as np

from automata.automaton import Automaton, as_automaton
from automata.digraph import Digraph
from automata.graphs import reachable
from automata.jit import kernel, sized
from automata.psa import TableAutomaton
from automata.pta import PTA, SparseRows
from automata.types import Adversary, Array, IntArray


def minimise(adversary: Adversary) -> Automaton:
    """Return an automaton of the same class with no unreachable and no equivalent states.

    A DFA, PSA or JointPSA gives the smallest one that plays alike, also under noise, in time
    n log n. A PTA gives its coarsest bisimulation; a smaller PTA may still play alike. States are
    renumbered from the start outwards, and each keeps the name of the first that it stands for.

    >>> from automata.psa import DFA
    >>> minimise(DFA([[1, 2], [0, 2], [1, 2], [3, 3]], [0, 0, 1, 1]))
    DFA(2 states, 2 x 2 actions)
    """
    automaton = as_automaton(adversary)
    states, classes = reachable(automaton), equivalence_classes(automaton)
    kept = states[np.sort(np.unique(classes[states], return_index=True)[1])]
    number_of_class = np.zeros(automaton.n_states, np.int32)
    number_of_class[classes[kept]] = np.arange(len(kept))
    number_of = number_of_class[classes]

    old = automaton.arguments()
    new: dict[str, Any] = {field: old[field][kept] for field in ("bias", "outputs") if field in old}
    if automaton.state_names:
        names = list(automaton.state_names)
        new["state_names"] = [names[state] for state in kept.tolist()]
    if not isinstance(automaton, PTA):
        return automaton.replace(transitions=number_of[old["transitions"][kept]], start=0, **new)
    rows = old["transitions"]
    kept_rows = kept[:, None].astype(np.int64) * automaton.n_ours + np.arange(automaton.n_ours)
    offsets, entries = rows.entries_of(kept_rows.ravel())
    new["transitions"] = SparseRows(
        offsets, number_of[rows.targets[entries]], rows.probabilities[entries]
    )
    new["start"] = 0
    if automaton.start is None:
        new["start"] = np.zeros(len(kept), old["start"].dtype)
        np.add.at(new["start"], number_of, old["start"])
    return automaton.replace(**new)


def equivalence_classes(automaton: Automaton) -> IntArray:
    """Return a number below n for each state, the same for states that play alike."""
    classes = np.zeros(automaton.n_states, np.int64)
    for column in automaton.arguments().get("bias", automaton.bias).T:
        classes = split_by(classes, column)
    if isinstance(automaton, PTA):
        return _bisimulation(automaton, classes)
    assert isinstance(automaton, TableAutomaton)
    backwards, edges = Digraph.of_table(automaton.transitions).reversed()
    n, symbols = automaton.n_states, automaton.transitions[0].size
    members = np.argsort(classes)
    bounds = np.searchsorted(classes[members], np.arange(n + 1))
    partition = classes, members, np.argsort(members), bounds[:-1].copy(), bounds[1:].copy()
    work = (np.zeros(size, np.int64) for size in (n, n, symbols, len(edges)))
    hopcroft = sized(_hopcroft, 50 * len(edges))
    hopcroft(backwards.offsets, backwards.targets, edges % symbols, *partition, *work)
    return classes


def split_by(classes: IntArray, values: Array) -> Array:
    """Return numbers from 0 that are equal where both the classes and the values are."""
    ranks = np.unique(values, return_inverse=True)[1]
    return np.unique(classes * len(classes) + ranks, return_inverse=True)[1]


@kernel
def _hopcroft(
    offsets: Array,
    sources: Array,
    symbols: Array,
    classes: Array,
    members: Array,
    places: Array,
    begins: Array,
    ends: Array,
    marked: Array,
    touched: Array,
    last_edge: Array,
    earlier_edge: Array,
) -> None:
    """Split classes until each symbol leads all of a class into one class.

    Class c is ``members[begins[c]:ends[c]]``, its marked members first. Classes serve as splitters
    in the order of their numbers, and the smaller half of a split gets the new number.
    """
    n_classes = classes[members[-1]] + 1
    splitter = 0
    while splitter < n_classes < len(classes):
        for place in range(begins[splitter], ends[splitter]):
            for edge in range(offsets[members[place]], offsets[members[place] + 1]):
                earlier_edge[edge] = last_edge[symbols[edge]]
                last_edge[symbols[edge]] = edge + 1
        for symbol in range(len(last_edge)):
            n_touched = 0
            while last_edge[symbol]:
                state = sources[last_edge[symbol] - 1]
                last_edge[symbol] = earlier_edge[last_edge[symbol] - 1]
                group = classes[state]
                if not marked[group]:
                    touched[n_touched] = group
                    n_touched += 1
                here, front = places[state], begins[group] + marked[group]
                members[here], members[front] = members[front], state
                places[members[here]], places[state] = here, front
                marked[group] += 1
            for group in touched[:n_touched]:
                begin, middle, end = begins[group], begins[group] + marked[group], ends[group]
                marked[group] = 0
                if middle == end:
                    continue
                if middle - begin < end - middle:
                    begins[n_classes], ends[n_classes], begins[group] = begin, middle, middle
                else:
                    begins[n_classes], ends[n_classes], ends[group] = middle, end, middle
                for place in range(begins[n_classes], ends[n_classes]):
                    classes[members[place]] = n_classes
                n_classes += 1
        splitter += 1


def _bisimulation(pta: PTA, classes: IntArray) -> IntArray:
    """Split by a 64-bit fingerprint of each state's chances of entering each class."""
    n, rows = pta.n_states, pta.rows.row_of_entries()
    while True:
        cells, which = np.unique(rows * n + classes[pta.rows.targets], return_inverse=True)
        chances = np.bincount(which, pta.rows.probabilities)
        states, action_and_class = np.divmod(cells, pta.n_ours * n)
        # The last bits of a sum depend on its order, so they are rounded off.
        rounded = (chances.view(np.uint64) + np.uint64(128)) >> np.uint64(8)
        marks = _scrambled(_scrambled(action_and_class.astype(np.uint64)) + rounded)
        fingerprints = np.add.reduceat(marks, np.searchsorted(states, np.arange(n)))
        finer = split_by(classes, fingerprints)
        if finer.max() == classes.max():
            return classes
        classes = finer


def _scrambled(words: Array) -> Array:
    for _ in range(3):
        words = (words ^ (words >> np.uint64(31))) * np.uint64(0x9E3779B97F4A7C15)
    return words
