"""Automata whose next state is determined by the moves: PSA, DFA and JointPSA (section 5.1)."""

from collections.abc import Sized
from functools import cached_property
from typing import Any, ClassVar, Self, Unpack

import numpy as np

from automata.arguments import whole_number
from automata.automaton import MAX_ACTIONS, Automaton, Names
from automata.errors import ModelError
from automata.game import Game
from automata.players import Dynamics
from automata.tables import Numbers, read_indices, read_only
from automata.types import Array, IntArray, Table


class TableAutomaton(Automaton):
    """An automaton whose state an observer of the match always knows."""

    transitions: IntArray
    start: int
    fit: Any = None
    """For a learned model, how well it fits its record. Files and equality leave it out."""
    _axes: ClassVar[tuple[str, ...]]

    def __init__(
        self, transitions: Table, bias: Table, start: int | str = 0, **names: Unpack[Names]
    ) -> None:
        self._set_table(transitions, start, **names)
        self._set_bias(bias)
        self._set_actions(self.transitions.shape[1], self.bias.shape[1], **names)

    @property
    def joint_transitions(self) -> IntArray:
        """``[state][ours][theirs]``, also where the adversary's own move makes no difference."""
        table = self.transitions.reshape(self.n_states, self.n_ours, -1)
        return np.broadcast_to(table, (self.n_states, self.n_ours, self.n_theirs))

    def with_fit(self, fit: Any) -> Self:
        """Return the same automaton with `fit` set."""
        return self._with(fit=fit)

    @cached_property
    def dynamics(self) -> Dynamics:
        return Dynamics.of_table(self.bias, self.transitions, self.start)

    def arguments(self) -> dict[str, Any]:
        bias = self._bias.fullest()
        return {"transitions": self.transitions, "bias": bias, "start": self.start, **self.names}

    def _set_table(self, transitions: Table, start: int | str, **names: Unpack[Names]) -> None:
        shape = f"a {type(self).__name__} needs transitions[{']['.join(self._axes)}]"
        if not isinstance(transitions, Sized) or getattr(transitions, "ndim", 1) == 0:
            raise ModelError(shape)
        self._set_states(len(transitions), **names)
        table = read_indices(transitions, self._place("transitions"), self.n_states, "states")
        if table.ndim != len(self._axes):
            raise ModelError(f"{shape}, but the table's shape is {table.shape}")
        self._set(transitions=table, start=self._read_state(start))

    def _renumbered_actions(
        self, ours: list[int], theirs: list[int], n_theirs: int
    ) -> dict[str, Any]:
        transitions = self.transitions[:, np.argsort(ours)]
        if transitions.ndim == 3:
            transitions = transitions[:, :, np.argsort(theirs)]
        return {"transitions": transitions, "bias": self._bias.fullest()[:, np.argsort(theirs)]}


class PSA(TableAutomaton):
    """A probabilistic state automaton: a coin in each state, moved by our action alone.

    ``transitions[state][ours]`` is the next state. ``bias[state]`` is the probability that it
    plays 1, or a row with a probability for each of its actions.

    >>> PSA([[0, 1], [0, 1]], [0.0, 0.7])  # tit-for-tat that forgives 30% of defections
    PSA(2 states, 2 x 2 actions)
    """

    _axes = ("state", "ours")


class DFA(PSA):
    """A PSA with no chance in it: it plays ``outputs[state]``.

    Unless ``their_actions`` names them, the adversary may have more actions than it ever plays.

    >>> DFA([[0, 1], [0, 1]], [0, 1])  # tit-for-tat
    DFA(2 states, 2 x 2 actions)
    """

    outputs: IntArray

    def __init__(
        self,
        transitions: Table,
        outputs: Table,
        start: int | str = 0,
        *,
        n_theirs: int | None = None,
        **names: Unpack[Names],
    ) -> None:
        self._set_table(transitions, start, **names)
        if isinstance(named := names.get("their_actions"), Sized):
            n_theirs = len(named)
        if n_theirs is not None:
            n_theirs = whole_number(n_theirs, "n_theirs", 1, MAX_ACTIONS)
        outputs = read_indices(outputs, self._place("outputs"), n_theirs or MAX_ACTIONS, "actions")
        if outputs.ndim != 1:
            raise ModelError("outputs must give one action for each state")
        self._check_rows(outputs, "outputs")
        self._set(outputs=outputs)
        n_theirs = n_theirs or max(2, int(outputs.max()) + 1)
        self._set_actions(self.transitions.shape[1], n_theirs, **names)

    @cached_property
    def _bias(self) -> Numbers:  # type: ignore[override]
        is_played = self.outputs[:, None] == np.arange(self.n_theirs)
        return Numbers(read_only(is_played.astype(np.float64)))

    def expected_payoffs(self, game: Game, exact: bool = False) -> Array:
        payoffs = game.exact_payoffs if exact else game.payoffs
        return np.take(payoffs.T, self.for_game(game).outputs, axis=0)

    def arguments(self) -> dict[str, Any]:
        tables = {"transitions": self.transitions, "outputs": self.outputs}
        return {**tables, "start": self.start, "n_theirs": self.n_theirs, **self.names}

    def _can_play_with(self, n_theirs: int) -> bool:
        return n_theirs >= self.n_theirs or (
            self.their_actions is None and n_theirs > int(self.outputs.max())
        )

    def _renumbered_actions(
        self, ours: list[int], theirs: list[int], n_theirs: int
    ) -> dict[str, Any]:
        return {
            "transitions": self.transitions[:, np.argsort(ours)],
            "outputs": np.array(theirs)[self.outputs],
            "n_theirs": n_theirs,
        }


class JointPSA(TableAutomaton):
    """A PSA that reacts to both moves: ``transitions[state][ours][theirs]``.

    >>> stay_or_shift = [[0, 1], [1, 0]]
    >>> JointPSA([stay_or_shift, stay_or_shift], [0.1, 0.9])
    JointPSA(2 states, 2 x 2 actions)
    """

    _axes = ("state", "ours", "theirs")

    def __init__(
        self, transitions: Table, bias: Table, start: int | str = 0, **names: Unpack[Names]
    ) -> None:
        super().__init__(transitions, bias, start, **names)
        if self.transitions.shape[2] != self.n_theirs:
            raise ModelError(
                f"transitions has {self.transitions.shape[2]} of the adversary's actions, "
                f"but bias has {self.n_theirs}"
            )
