"""What every finite-state adversary has: states, a coin in each, and names."""

from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from typing import Any, Self, TypedDict, Unpack

import numpy as np

from automata.display import Pictured
from automata.errors import ArgumentError, ModelError
from automata.frozen import Frozen
from automata.game import Game
from automata.names import align_actions, read_names
from automata.players import AutomatonPlayer, Dynamics
from automata.tables import (
    Numbers,
    Place,
    exact_rows,
    indexed,
    normalised_rows,
    read_only,
    read_probabilities,
)
from automata.types import Array, FloatArray, Seed, Table

MAX_STATES = 10**8
MAX_ACTIONS = 10**4
_LABELS = ("inferred", "noiseless", "fit")


class Names(TypedDict, total=False):
    """The optional names that every automaton's constructor takes."""

    state_names: Iterable[str] | None
    our_actions: Iterable[str] | None
    their_actions: Iterable[str] | None


class Automaton(Frozen, Pictured):
    """A finite-state adversary.

    In each round it draws its action from ``bias[state]`` while we choose ours; then its state
    moves. Subclasses differ in how the state moves.
    """

    n_states: int
    n_ours: int
    n_theirs: int
    state_names: Sequence[str] | None
    our_actions: Sequence[str] | None
    their_actions: Sequence[str] | None
    inferred: bool = False
    """Whether this is a model of some code that was found by testing it, not by proof."""
    noiseless: bool = False
    """Whether the model says nothing of what happens after a move is flipped by noise."""
    _bias: Numbers

    @property
    def bias(self) -> FloatArray:
        """``bias[state][theirs]``: the probability of each of the adversary's actions."""
        return self._bias.floats

    @cached_property
    def exact_bias(self) -> Array:
        """`bias` as Fractions, each row summing to exactly 1."""
        return exact_rows(self._bias, np.arange(self.n_states + 1) * self.n_theirs)

    @property
    def names(self) -> Names:
        """The names, as keyword arguments for another automaton with the same states."""
        return Names(
            state_names=self.state_names,
            our_actions=self.our_actions,
            their_actions=self.their_actions,
        )

    @property
    def dynamics(self) -> Dynamics:
        """The flat tables that a match runs on."""
        raise NotImplementedError

    def player(self, seed: Seed = None) -> AutomatonPlayer:
        """Return a fresh player that runs this automaton on the adversary's side."""
        return AutomatonPlayer(self.dynamics, seed)

    def as_inferred(self, noiseless: bool) -> Self:
        """Return the same automaton, labelled `inferred`."""
        return self._with(inferred=True, noiseless=noiseless)

    def check_noise(self, noise: float) -> None:
        """Refuse noise if the model is not valid under it."""
        if noise and self.noiseless:
            raise ArgumentError(
                "this model was inferred without noise and may be wrong with it; "
                "use from_axelrod(player, noise=...)"
            )

    def replace(self, **changes: Any) -> Self:
        changed = super().replace(**changes)
        return changed.as_inferred(self.noiseless) if self.inferred else changed

    def for_game(self, game: Game) -> Self:
        """Return this automaton with its actions numbered as in ``game``.

        Actions are paired by name when both sides name the same ones, and otherwise by number.
        Raises ModelError if the game does not fit.
        """
        if self.n_ours != game.n_ours or not self._can_play_with(game.n_theirs):
            raise ModelError(
                f"the game is {game.n_ours} x {game.n_theirs}, but the automaton has "
                f"{self.n_ours} of our actions and {self.n_theirs} of its own"
            )
        ours = align_actions(game.our_actions, self.our_actions) or list(range(self.n_ours))
        theirs = align_actions(game.their_actions, self.their_actions) or list(range(self.n_theirs))
        if ours == sorted(ours) and theirs == list(range(game.n_theirs)):
            return self
        return self.replace(
            **self._renumbered_actions(ours, theirs, game.n_theirs),
            our_actions=game.our_actions,
            their_actions=game.their_actions,
        )

    def expected_payoffs(self, game: Game, exact: bool = False) -> Array:
        """Return ``[state][ours]``: what each of the game's actions earns in each state."""
        fitted = self.for_game(game)
        if exact:
            return np.asarray(fitted.exact_bias @ game.exact_payoffs.T)
        return fitted.bias @ game.payoffs.T

    def __reduce__(self) -> tuple[Any, ...]:
        # Tables that arrive from another process may be unaligned, so build them anew.
        arguments = self.arguments() | {"state_names": self.state_names and list(self.state_names)}
        labels = {name: vars(self)[name] for name in vars(self) if name in _LABELS}
        return partial(type(self), **arguments), (), labels

    def __repr__(self) -> str:
        states = f"{self.n_states:,} state{'s' * (self.n_states != 1)}"
        actions = f"{self.n_ours} x {self.n_theirs} actions"
        return f"{type(self).__name__}({states}, {actions}{', inferred' * self.inferred})"

    def _can_play_with(self, n_theirs: int) -> bool:
        return n_theirs == self.n_theirs

    def _renumbered_actions(
        self, ours: list[int], theirs: list[int], n_theirs: int
    ) -> dict[str, Any]:
        """Return the arguments that change when action ``a`` becomes ``ours[a]``, and so on."""
        raise NotImplementedError

    def _set_states(self, count: int, **names: Unpack[Names]) -> None:
        if unknown := names.keys() - Names.__optional_keys__:
            raise TypeError(f"unexpected argument {min(unknown)!r}")
        if count > MAX_STATES:
            raise ModelError(f"{count:,} states are above the limit of {MAX_STATES:,}")
        state_names = read_names(names.get("state_names"), count, "state_names")
        self._set(n_states=count, state_names=state_names)

    def _set_actions(self, n_ours: int, n_theirs: int, **names: Unpack[Names]) -> None:
        if max(n_ours, n_theirs) > MAX_ACTIONS:
            raise ModelError(f"a side may have at most {MAX_ACTIONS:,} actions")
        self._set(
            n_ours=n_ours,
            n_theirs=n_theirs,
            our_actions=read_names(names.get("our_actions"), n_ours, "our_actions"),
            their_actions=read_names(names.get("their_actions"), n_theirs, "their_actions"),
        )

    def _place(self, field: str) -> Place:
        """Describe the entries of a table whose first index is a state."""

        def describe(index: tuple[int, ...]) -> str:
            if not index or index[0] >= self.n_states:
                return indexed(field)(index)
            state = repr(self.state_names[index[0]]) if self.state_names else index[0]
            return f"state {state}: {indexed(field)(index)}"

        return describe

    def _check_rows(self, table: Array, field: str) -> None:
        if len(table) != self.n_states:
            raise ModelError(f"{field} has {len(table)} rows, but there are {self.n_states} states")

    def _set_bias(self, bias: Table) -> None:
        place = self._place("bias")
        numbers = read_probabilities(bias, place)
        self._check_rows(numbers.floats, "bias")
        if numbers.floats.ndim == 1:
            numbers = numbers.arranged(_with_complement)
        elif numbers.floats.ndim == 2:
            offsets = np.arange(self.n_states + 1) * numbers.floats.shape[1]
            numbers = normalised_rows(numbers, offsets, lambda state: place((state,)))
        else:
            raise ModelError("bias must be bias[state] or bias[state][theirs]")
        self._set(_bias=numbers)

    def _read_state(self, start: object) -> int:
        if isinstance(start, str) and start in (self.state_names or ()):
            return (self.state_names or ()).index(start)
        if not isinstance(start, int | np.integer) or not 0 <= start < self.n_states:
            raise ModelError(f"start is {start!r:.40}, but the states are 0 to {self.n_states - 1}")
        return int(start)


def _with_complement(chance: Array) -> Array:
    chance = np.minimum(chance, 1)
    return read_only(np.stack([1 - chance, chance], axis=1))


def as_automaton(adversary: object) -> Automaton:
    """Return an automaton as it is, and compile an adversary that has ``to_automaton()``."""
    if hasattr(adversary, "to_automaton"):
        adversary = adversary.to_automaton()
    if not isinstance(adversary, Automaton):
        raise ArgumentError(f"expected a DFA, PSA, JointPSA or PTA, not {adversary!r:.60}")
    return adversary
