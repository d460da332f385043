"""Players that run on tables, so that a match between two of them can be compiled."""

from typing import Any, NamedTuple, Self

import numpy as np

from automata.arguments import random_generator
from automata.errors import ArgumentError
from automata.jit import kernel, kernel_with, sized, unsigned
from automata.types import Array, FloatArray, IntArray, Seed


class Dynamics(NamedTuple):
    """An automaton as flat tables. Its row is ``(state * k + ours) * width + theirs``.

    ``width`` is 1, and ``theirs`` left out, unless the automaton reacts to its own move. With
    no ``offsets`` the next state is ``targets[row]``; otherwise rows are as in `SparseRows`.
    """

    thresholds: FloatArray
    offsets: IntArray
    targets: IntArray
    probabilities: FloatArray
    n_ours: int
    n_theirs: int
    width: int
    start: int | FloatArray

    @classmethod
    def of_table(cls, bias: FloatArray, transitions: IntArray, start: int) -> Self:
        """Return the dynamics of a DFA, PSA or JointPSA."""
        no_rows = np.zeros(0, np.int64), transitions.ravel(), np.zeros(0)
        for array in no_rows:  # as a PTA's are, so that one compiled kernel serves both
            array.flags.writeable = False
        width = transitions[0, 0].size
        return cls(_thresholds(bias), *no_rows, transitions.shape[1], bias.shape[1], width, start)

    @classmethod
    def of_rows(
        cls,
        bias: FloatArray,
        offsets: IntArray,
        targets: IntArray,
        probabilities: FloatArray,
        start: FloatArray,
    ) -> Self:
        """Return the dynamics of a PTA."""
        shape = (len(offsets) - 1) // len(bias), bias.shape[1], 1
        return cls(_thresholds(bias), offsets, targets, probabilities, *shape, start)


def _thresholds(bias: FloatArray) -> FloatArray:
    """An action is the number of its state's thresholds that a uniform draw reaches."""
    cumulative = np.cumsum(bias, axis=1)
    return np.asarray((cumulative[:, :-1] / cumulative[:, -1:]).ravel())


def action_type(n_actions: int) -> type[np.integer]:
    """Return the smallest type that records a side's actions."""
    return np.int8 if n_actions < 128 else np.int16


@kernel_with(forceinline=True)
def _draw_action(thresholds: Array, n_theirs: int, state: int, draw: float) -> int:
    action = 0
    for position in range(state * (n_theirs - 1), (state + 1) * (n_theirs - 1)):
        action += draw >= thresholds[unsigned(position)]
    return action


@kernel_with(forceinline=True)
def draw_entry(offsets: Array, probabilities: Array, row: int, draw: float) -> int:
    """Return the entry of a sparse row that a uniform draw picks."""
    entry: int = offsets[row]
    while entry + 1 < offsets[row + 1] and draw >= probabilities[entry]:
        draw -= probabilities[entry]
        entry += 1
    return entry


@kernel
def _play_rounds(
    thresholds: Array,
    offsets: Array,
    targets: Array,
    probabilities: Array,
    n_ours: int,
    n_theirs: int,
    width: int,
    state: int,
    action_draws: Array,
    move_draws: Array,
    policy: Array,
    successors: Array,
    node: int,
    ours: Array,
    theirs: Array,
) -> tuple[int, int]:
    """Fill in ``theirs``, and ``ours`` too if there is a policy. Return the last state and node."""
    has_policy, is_random = len(policy) > 0, len(offsets) > 0
    node_width = len(successors) // max(len(policy) * n_ours, 1)
    for t in range(len(ours)):
        their_move = theirs[t] = _draw_action(thresholds, n_theirs, state, action_draws[t])
        if has_policy:
            ours[t] = our_move = int(policy[unsigned(node)])
            edge = node * n_ours + our_move
            edge = edge * node_width + their_move if node_width > 1 else edge
            node = int(successors[unsigned(edge)])
        else:
            our_move = int(ours[t])
        row = state * n_ours + our_move
        row = row * width + their_move if width > 1 else row
        entry = draw_entry(offsets, probabilities, row, move_draws[t]) if is_random else row
        state = int(targets[unsigned(entry)])
    return state, node


class PolicyPlayer:
    """Plays ``policy[node]``, and moves by ``successors[node][ours]`` or ``[node][ours][theirs]``.

    It follows the moves that it is shown, whether or not it chose them.
    """

    can_compile = True
    """Whether the tables say what to do after anything that the adversary may play."""

    def __init__(self, policy: IntArray, successors: IntArray, node: int) -> None:
        self.policy = policy
        self.successors = successors
        self.node = node

    def act(self) -> int:
        return self.policy.item(self.node)

    def observe(self, ours: int, theirs: int) -> None:
        moves = (ours, theirs)[: self.successors.ndim - 1]
        self.node = self.successors.item(self.node, *moves)


class AutomatonPlayer:
    """Runs an automaton on the adversary's side, round by round or many rounds at once.

    Both ways use the same draws, so a seed gives one match however it is played.
    """

    dynamics: Dynamics
    state: int

    def __init__(self, dynamics: Dynamics, seed: Seed = None) -> None:
        # Derived streams stay independent of a learner that was given the same seed.
        entropy = random_generator(seed).integers(2**63, size=2)
        action_source, move_source = map(np.random.default_rng, entropy)
        start = dynamics.start
        state = start if isinstance(start, int) else int(move_source.choice(len(start), p=start))
        self.__setstate__((dynamics, state, action_source, move_source))

    def __getstate__(self) -> tuple[Any, ...]:
        return self.dynamics, self.state, self._action_source, self._move_source

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.dynamics, self.state, self._action_source, self._move_source = state
        # Indexing a memoryview gives plain Python numbers, several times faster than NumPy's.
        views: list[Any] = [np.asarray(table).data for table in self.dynamics[:4]]
        self._thresholds, self._offsets, self._targets, self._probabilities = views

    def act(self) -> int:
        draw = self._action_source.random()
        return _draw_action(self._thresholds, self.dynamics.n_theirs, self.state, draw)

    def observe(self, ours: int, theirs: int) -> None:
        entry = self.state * self.dynamics.n_ours + ours
        if self.dynamics.width > 1:
            entry = entry * self.dynamics.width + theirs
        if len(self._offsets):
            draw = self._move_source.random()
            entry = draw_entry(self._offsets, self._probabilities, entry, draw)
        self.state = self._targets[entry]

    def respond(self, ours: IntArray) -> IntArray:
        """Play one round for each of our actions, and return the adversary's."""
        ours = np.asarray(ours)
        if len(ours) and not 0 <= ours.min() <= ours.max() < self.dynamics.n_ours:
            raise ArgumentError(f"our actions must be from 0 to {self.dynamics.n_ours - 1}")
        theirs = np.empty(len(ours), action_type(self.dynamics.n_theirs))
        nobody = PolicyPlayer(np.zeros(0, np.int32), np.zeros(0, np.int32), 0)
        self.play_against(nobody, ours.astype(action_type(self.dynamics.n_ours)), theirs)
        return theirs

    def play_against(self, player: PolicyPlayer, ours: IntArray, theirs: IntArray) -> None:
        """Play as many rounds as ``ours`` and ``theirs`` are long, and record them there."""
        rounds = len(ours)
        draws = (
            self._action_source.random(rounds),
            self._move_source.random(rounds if len(self._offsets) else 0),
        )
        policy, successors = (
            np.asarray(table, np.int32, order="C").reshape(-1)
            for table in (player.policy, player.successors)
        )
        policy.flags.writeable = successors.flags.writeable = False
        self.state, player.node = sized(_play_rounds, 10 * rounds)(
            *self.dynamics[:7], self.state, *draws, policy, successors, player.node, ours, theirs
        )
