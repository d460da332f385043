"""What a game's payoffs say about which of our actions provoke, and which of theirs punish."""

import numpy as np

from automata.game import Game
from automata.types import FloatArray


def kindness_of_theirs(game: Game) -> FloatArray:
    """Rate the adversary's actions by the most that they let us earn, from -1 (least) to 1.

    >>> kindness_of_theirs(Game([[3, 0], [5, 1]])).tolist()
    [1.0, -1.0]
    """
    return _spread(game.payoffs.max(axis=0))


def harm_of_ours(game: Game) -> FloatArray:
    """Rate our actions by the most that they let the adversary earn, from -1 (most) to 1.

    If the game does not give its payoffs, a square game is taken to be symmetric. Any other, and
    one in which we have a dominant action, is taken to pay us at the adversary's expense.

    >>> harm_of_ours(Game([[3, 0], [5, 1]])).tolist()
    [-1.0, 1.0]
    """
    ours, theirs = game.payoffs, game.adversary_payoffs
    if theirs is not None:
        return -_spread(theirs.max(axis=1))
    has_dominant_action = (ours == ours.max(axis=0)).all(axis=1).any()
    if has_dominant_action or game.n_ours != game.n_theirs:
        return _spread(ours.mean(axis=1))
    return -kindness_of_theirs(game)


def replies_in_kind(game: Game) -> list[int] | None:
    """Return the action that repays each of theirs, if mutual kindness beats mutual harm.

    >>> replies_in_kind(Game([[1, 5], [0, 3]])), replies_in_kind(Game([[0, 0], [0, 1]]))
    ([0, 1], None)
    """
    harm, kindness = harm_of_ours(game), kindness_of_theirs(game)
    gentle, harsh = int(harm.argmin()), int(harm.argmax())
    peace, war = game.payoffs[gentle, kindness.argmax()], game.payoffs[harsh, kindness.argmin()]
    if not harm.any() or not kindness.any() or peace <= war:
        return None
    return [harsh if level < 0 else gentle for level in kindness]


def unit_payoffs(game: Game) -> FloatArray:
    """Return our payoffs, moved and scaled to run from 0 to 1."""
    return np.asarray((game.payoffs - game.payoffs.min()) / (game.payoff_range or 1))


def _spread(values: FloatArray) -> FloatArray:
    """Stretch the values from -1 to 1, or make them 0 if they are all alike."""
    width = np.ptp(values)
    return 2 * (values - values.min()) / width - 1 if width else np.zeros(len(values))
