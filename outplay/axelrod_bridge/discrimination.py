"""Learn a deterministic machine from a black box that can be restarted.

This is Kearns and Vazirani's discrimination tree, with Rivest and Schapire's binary search
through a counterexample. A word is a sequence of inputs, one byte each.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

from automata.errors import ModelError

UNREPEATABLE = "it answers the same moves in different ways"
MAX_STATES = 500
MAX_EXPERIMENT_ROUNDS = 200_000
"""Rounds spent on telling states apart. A machine that counts without end runs out of these."""


@dataclass
class Machine:
    """A Moore machine that starts in state 0."""

    transitions: list[list[int]] = field(default_factory=list)
    outputs: list[int] = field(default_factory=list)

    def states_along(self, word: bytes) -> list[int]:
        """Return the state before each input, and after the last."""
        transitions, state = self.transitions, 0
        return [0, *(state := transitions[state][letter] for letter in word)]

    def answer(self, word: bytes) -> bytes:
        """Return the output before each input, and after the last."""
        return bytes(map(self.outputs.__getitem__, self.states_along(word)))


@dataclass
class _Node:
    """A leaf is a state. Any other node sorts words by the outputs along its ``experiment``."""

    state: int = -1
    experiment: bytes | None = None
    children: dict[bytes, "_Node"] = field(default_factory=dict)
    incoming: list[tuple[int, int]] = field(default_factory=list)


class MachineLearner:
    """Keeps the smallest machine that is known to be needed: any two states differ in a test.

    ``ask`` answers as `Machine.answer` does. ``routes[state]`` is a word that leads to the state.
    """

    def __init__(self, ask: Callable[[bytes], bytes], n_inputs: int) -> None:
        self.machine = Machine()
        self.routes: list[bytes] = []
        self._ask = ask
        self._n_inputs = n_inputs
        self._experiment_rounds = 0
        self._root = _Node(experiment=b"")
        self._leaves: list[_Node] = []
        self._unsorted: list[tuple[_Node, int, int]] = []
        self._leaf_of(b"", self._root)
        self._sort_transitions()

    def fit(self, word: bytes) -> bool:
        """Add states until the machine answers ``word`` correctly. Say whether any were needed."""
        truth, n_states = self._ask(word), len(self.routes)
        while (guess := self.machine.answer(word)) != truth:
            first_error = next(t for t, output in enumerate(guess) if output != truth[t])
            self._split(word[:first_error])
        return len(self.routes) > n_states

    def _split(self, word: bytes) -> None:
        """Find the transition at which the machine goes wrong on a word, and split its target."""
        states, truth = self.machine.states_along(word), self._ask(word)[-1]
        right, wrong = 0, len(word)
        while wrong - right > 1:
            middle = (right + wrong) // 2
            if self._ask(self.routes[states[middle]] + word[middle:])[-1] == truth:
                right = middle
            else:
                wrong = middle
        state, n_states = states[wrong], len(self.routes)
        node, leaf = self._leaves[state], _Node(state)
        node.experiment = word[wrong:]
        node.children[self._outcome(self.routes[state], node.experiment)] = leaf
        self._leaves[state] = leaf
        self._unsorted += [(node, *transition) for transition in node.incoming]
        self._sort_transitions()
        if len(self.routes) == n_states:
            raise ModelError(UNREPEATABLE)

    def _sort_transitions(self) -> None:
        while self._unsorted:
            node, state, letter = self._unsorted.pop(0)
            leaf = self._leaf_of(self.routes[state] + bytes([letter]), node)
            leaf.incoming.append((state, letter))
            self.machine.transitions[state][letter] = leaf.state

    def _leaf_of(self, word: bytes, node: _Node) -> _Node:
        while node.experiment is not None:
            outcome = self._outcome(word, node.experiment)
            if outcome not in node.children:
                node.children[outcome] = self._new_state(word)
            node = node.children[outcome]
        return node

    def _outcome(self, word: bytes, experiment: bytes) -> bytes:
        self._experiment_rounds += len(word) + len(experiment)
        if self._experiment_rounds > MAX_EXPERIMENT_ROUNDS:
            raise ModelError(
                f"new states kept appearing ({len(self.routes)} when the search ended)"
            )
        return self._ask(word + experiment)[len(word) :]

    def _new_state(self, route: bytes) -> _Node:
        state = len(self.routes)
        if state == MAX_STATES:
            raise ModelError(f"it needs more than {MAX_STATES} states")
        self.routes.append(route)
        self.machine.outputs.append(self._ask(route)[-1])
        self.machine.transitions.append([0] * self._n_inputs)
        self._leaves.append(_Node(state))
        self._unsorted += [(self._root, state, letter) for letter in range(self._n_inputs)]
        return self._leaves[state]
