"""The public `play`, which also seats the Axelrod library's players."""

from typing import Any

from automata import match
from automata.arguments import probability, whole_number
from automata.game import Game, as_game
from automata.types import Progress, Seed
from outplay.axelrod_bridge.importing import AxelrodAdversary
from outplay.axelrod_bridge.library import is_axelrod_player, seen_by_adversary
from outplay.axelrod_bridge.live import Setting


def play(
    player: Any,
    adversary: Any,
    game: Game,
    rounds: int,
    seed: Seed = None,
    *,
    noise: float = 0.0,
    progress: Progress | None = None,
) -> match.Match:
    """Play ``rounds`` rounds and return the moves.

    Either side is a player, an adversary model or an ``axelrod.Player``; a model on our side
    treats us as its opponent. An Axelrod player is cloned, seeded, and told the game, the length
    and the noise. With ``noise``, each move is replaced by another with that chance, and both
    sides see the replaced moves. A plan against an automaton runs compiled.

    >>> from outplay import PRISONERS_DILEMMA, strategy
    >>> play(strategy("always-defect"), strategy("tit-for-tat"), PRISONERS_DILEMMA, 5).total
    9.0
    """
    game = as_game(game)
    told = whole_number(rounds, "rounds", 1), probability(noise, "noise")
    if is_axelrod_player(adversary):
        adversary = AxelrodAdversary(adversary, Setting(game, *told))
    if is_axelrod_player(player):
        player = AxelrodAdversary(player, Setting(seen_by_adversary(game), *told))
    return match.play(player, adversary, game, rounds, seed, noise=noise, progress=progress)
