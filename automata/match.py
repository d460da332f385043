"""Play a match between any player and any adversary."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from automata.arguments import probability, random_generator, whole_number
from automata.automaton import Automaton
from automata.errors import ArgumentError, ModelError
from automata.game import Game, as_game
from automata.players import AutomatonPlayer, PolicyPlayer, action_type
from automata.psa import TableAutomaton
from automata.types import Adversary, FloatArray, IntArray, Player, Progress, Seed

MAX_ROUNDS = 2 * 10**9
"""A match keeps two bytes a round."""
_COMPILED_BLOCK = 1 << 16
_INTERPRETED_BLOCK = 1 << 8


@dataclass(frozen=True, eq=False, repr=False)
class Match:
    """The moves of a match, as they were played."""

    ours: IntArray
    theirs: IntArray
    game: Game

    @property
    def rounds(self) -> int:
        """The length of the match."""
        return len(self.ours)

    @cached_property
    def counts(self) -> IntArray:
        """``[ours][theirs]``: how often each pair of moves was played."""
        counts = np.zeros(self.game.payoffs.size, np.int64)
        for first in range(0, self.rounds, _COMPILED_BLOCK):
            block = slice(first, first + _COMPILED_BLOCK)
            pairs = self.ours[block].astype(np.intp) * self.game.n_theirs + self.theirs[block]
            counts += np.bincount(pairs, minlength=len(counts))
        return counts.reshape(self.game.payoffs.shape)

    @property
    def total(self) -> float:
        """What we earned in all."""
        return float((self.counts * self.game.payoffs).sum())

    @property
    def payoff(self) -> float:
        """What we earned per round."""
        return self.total / self.rounds

    @property
    def payoffs(self) -> FloatArray:
        """What we earned in each round."""
        return self.game.payoffs[self.ours, self.theirs]

    @property
    def adversary_payoff(self) -> float | None:
        """What the adversary earned per round, if the game says."""
        if self.game.adversary_payoffs is None:
            return None
        return float((self.counts * self.game.adversary_payoffs).sum()) / self.rounds

    def __repr__(self) -> str:
        return f"Match(rounds={self.rounds}, payoff={self.payoff:.6g})"


def play(
    player: Player | Adversary,
    adversary: Player | Adversary,
    game: Game,
    rounds: int,
    seed: Seed = None,
    *,
    noise: float = 0.0,
    progress: Progress | None = None,
) -> Match:
    """Play ``rounds`` rounds and return the moves.

    Either side is a player or an adversary model; a model on our side treats us as its opponent.
    With ``noise``, each move is replaced by another with that chance, and both sides see the
    replaced moves. A plan against an automaton runs compiled.

    >>> from automata.game import PRISONERS_DILEMMA
    >>> from automata.psa import DFA
    >>> tit_for_tat, defector = DFA([[0, 1], [0, 1]], [0, 1]), DFA([[0, 0]], [1])
    >>> play(defector, tit_for_tat, PRISONERS_DILEMMA, 5).total
    9.0
    """
    game = as_game(game)
    rounds = whole_number(rounds, "rounds", 1, MAX_ROUNDS)
    noise = probability(noise, "noise")
    for side in (player, adversary):
        if isinstance(side, Automaton):
            side.check_noise(noise)
    rng = random_generator(seed)
    them = _start(adversary, game, rng, "adversary")
    us = player if isinstance(player, Player) else _on_our_side(player, game, rng)
    flips = np.random.default_rng(rng.integers(2**63))

    ours = np.zeros(rounds, action_type(game.n_ours))
    theirs = np.zeros(rounds, action_type(game.n_theirs))
    is_compiled = not noise and isinstance(adversary, Automaton) and _is_table_for(us, game)
    block_length = _COMPILED_BLOCK if is_compiled else _INTERPRETED_BLOCK
    for first in range(0, rounds, block_length):
        block = slice(first, first + block_length)
        if is_compiled:
            assert isinstance(us, PolicyPlayer) and isinstance(them, AutomatonPlayer)
            them.play_against(us, ours[block], theirs[block])
        else:
            length = len(ours[block])
            shifts = [_shifts(flips, noise, count, length) for count in game.payoffs.shape]
            ours[block], theirs[block] = _play_stepwise(us, them, game, *shifts)
        if progress:
            progress(min(block.stop / rounds, 1.0))
    ours.flags.writeable = theirs.flags.writeable = False
    return Match(ours, theirs, game)


def _start(side: Player | Adversary, game: Game, seed: Seed, role: str) -> Player:
    if isinstance(side, Player):
        return side
    if not isinstance(side, Adversary) or _is_plan(side):
        raise ArgumentError(f"the {role} needs act() and observe(), but it is {side!r:.60}")
    fitted: Adversary = side.for_game(game) if hasattr(side, "for_game") else side
    return fitted.player(seed)


class _Swapped:
    """A player from the adversary's side, seated on ours."""

    def __init__(self, inner: Player) -> None:
        self.act = inner.act
        self._inner = inner

    def observe(self, ours: int, theirs: int) -> None:
        self._inner.observe(theirs, ours)


def _is_plan(side: object) -> bool:
    """A plan has ``player()`` as a model does, but that player is on our side."""
    return isinstance(side, Adversary) and hasattr(side, "value")


def _on_our_side(model: Adversary, game: Game, seed: Seed) -> Player:
    if _is_plan(model):
        return model.player()
    from_the_other_side = Game(
        game.payoffs.T, our_actions=game.their_actions, their_actions=game.our_actions
    )
    if isinstance(model, TableAutomaton):
        model = model.for_game(from_the_other_side)
        if (
            np.count_nonzero(model.bias) == model.n_states
        ):  # no chance, so the match can be compiled
            successors = np.ascontiguousarray(model.joint_transitions.swapaxes(1, 2))
            return PolicyPlayer(model.bias.argmax(axis=1).astype(np.int32), successors, model.start)
    return _Swapped(_start(model, from_the_other_side, seed, "player"))


def _is_table_for(player: Player, game: Game) -> bool:
    if not isinstance(player, PolicyPlayer):
        return False
    shape = player.successors.shape[1:]
    if shape != game.payoffs.shape[: len(shape)]:
        raise ModelError(f"the plan is not for a {game.n_ours} x {game.n_theirs} game")
    return player.can_compile


def _shifts(rng: "np.random.Generator", noise: float, n_actions: int, rounds: int) -> list[int]:
    """Return what noise adds to each of a side's moves, modulo the number of its actions."""
    if not noise or n_actions == 1:
        return [0] * rounds
    flipped = rng.random(rounds) < noise
    return list((flipped * rng.integers(1, n_actions, rounds)).tolist())


def _play_stepwise(
    us: Player, them: Player, game: Game, our_shifts: list[int], their_shifts: list[int]
) -> tuple[list[int], list[int]]:
    n_ours, n_theirs = game.payoffs.shape
    our_actions = {action: action for action in range(n_ours)}
    their_actions = {action: action for action in range(n_theirs)}
    ours, theirs = [], []
    for our_shift, their_shift in zip(our_shifts, their_shifts, strict=True):
        chosen = us.act(), them.act()
        try:
            our_move = (our_actions[chosen[0]] + our_shift) % n_ours
            their_move = (their_actions[chosen[1]] + their_shift) % n_theirs
        except (KeyError, TypeError):
            raise ModelError(
                f"the player chose {chosen[0]!r} and the adversary {chosen[1]!r}, "
                f"but the game has actions 0 to {n_ours - 1} and 0 to {n_theirs - 1}"
            ) from None
        us.observe(our_move, their_move)
        them.observe(our_move, their_move)
        ours.append(our_move)
        theirs.append(their_move)
    return ours, theirs
