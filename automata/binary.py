"""The base of the adversaries of sections 3 and 4, against which each side plays 0 or 1."""

from typing import Self

from automata.errors import ModelError
from automata.frozen import Frozen
from automata.game import Game
from automata.types import Player, Seed


class BinaryAdversary(Frozen):
    """An adversary for 2 x 2 games that leaves nothing to chance."""

    def player(self, seed: Seed = None) -> Player:
        """Return a fresh player on the adversary's side. It has no use for ``seed``."""
        raise NotImplementedError

    def for_game(self, game: Game) -> Self:
        """Return this adversary, or raise ModelError unless ``game`` is 2 x 2."""
        require_two_actions(game, f"a {type(self).__name__} adversary")
        return self


def require_two_actions(game: Game, who: str) -> None:
    """Raise ModelError unless ``game`` is 2 x 2."""
    if game.payoffs.shape != (2, 2):
        raise ModelError(
            f"the game is {game.n_ours} x {game.n_theirs}, but {who} plays only 2 x 2 games"
        )
