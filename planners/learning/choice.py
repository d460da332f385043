"""The learners by name, and the one that suits each class of adversary."""

from collections.abc import Callable

from automata.arguments import one_of
from automata.binary import require_two_actions
from automata.errors import ArgumentError
from automata.game import Game, as_game
from automata.history import HistoryAdversary, PastSacrifice
from automata.statistical import HalfSpaces, LinearStatistical, Threshold
from automata.types import Player, Seed
from planners.learning.dnf import EliminationLearner, WinnowLearner, fits_in_memory
from planners.learning.half_spaces import HalfSpacesLearner
from planners.learning.linear import LinearLearner
from planners.learning.sacrifice import SacrificeLearner
from planners.learning.threshold import ThresholdLearner
from planners.learning.weights import WeightsLearner

Factory = Callable[[object, Game, int | None, Seed], Player]
"""Builds a learner from the adversary, the game, the rounds and a seed."""


def _model(adversary: object, game: Game, rounds: int | None, seed: Seed) -> Player:
    from planners.learning.model_learner import ModelLearner

    return ModelLearner(game, rounds, seed)


def _sacrifice(adversary: object, *_: object) -> Player:
    # The length of a PastSacrifice is its largest index, but is used only as a bound.
    return SacrificeLearner(adversary.length if isinstance(adversary, HistoryAdversary) else None)


def _of_terms(learner: type[EliminationLearner | WinnowLearner]) -> Factory:
    def build(adversary: object, *_: object) -> Player:
        if not isinstance(adversary, HistoryAdversary):
            raise ArgumentError(
                f"{learner.__name__} needs an adversary with a history length, "
                f"not {adversary!r:.60}"
            )
        k = adversary.term_size or _all_literals(adversary) or 2
        return learner(adversary.length, k, adversary.start)

    return build


def _all_literals(adversary: HistoryAdversary) -> int | None:
    """Return the size of term that can express any function of the history, if it is feasible."""
    return 2 * adversary.length if fits_in_memory(adversary.length, 2 * adversary.length) else None


LEARNERS: dict[str, Factory] = {
    "model": _model,
    "sacrifice": _sacrifice,
    "elimination": _of_terms(EliminationLearner),
    "winnow": _of_terms(WinnowLearner),
    "threshold": lambda *_: ThresholdLearner(),
    "linear": lambda *_: LinearLearner(),
    "half-spaces": lambda *_: HalfSpacesLearner(),
    "weights": lambda *_: WeightsLearner(),
}


def learner_for(
    adversary: object,
    game: Game,
    rounds: int | None = None,
    seed: Seed = None,
    name: str | None = None,
) -> Player:
    """Return a fresh learner: the one named, or else the one whose theorem covers this match.

    Where no theorem of sections 3 and 4 does, that is `ModelLearner`. The learner is told only the
    class of the adversary: for a history, its length, its start and the size of its terms.

    >>> from automata.game import CONTRACT
    >>> type(learner_for(Threshold(0.3), CONTRACT)).__name__
    'ThresholdLearner'
    """
    game = as_game(game)
    name = learner_name(adversary, game) if name is None else one_of(name, "learner", LEARNERS)
    if name != "model":
        require_two_actions(game, f"the {name} learner")
    return LEARNERS[name](adversary, game, rounds, seed)


def learner_name(adversary: object, game: Game) -> str:
    """Return the key in `LEARNERS` that `learner_for` picks when it is given no name."""
    if game.payoffs.shape != (2, 2):
        return "model"
    g00, g01, g10, g11 = game.payoffs.ravel()
    is_contract = g00 == g01 == g10 < g11
    is_penny_matching = g00 == g11 > max(g01, g10)
    rewards_matching = g11 >= g00 >= max(g01, g10)
    match adversary:
        case PastSacrifice() if is_contract:
            return "sacrifice"
        case HistoryAdversary() if is_penny_matching:
            if adversary.term_size and fits_in_memory(adversary.length, adversary.term_size):
                return "winnow"
            if _all_literals(adversary):
                return "elimination"
        case Threshold() if rewards_matching:
            return "threshold"
        case LinearStatistical(weights=None) if rewards_matching:
            return "linear"
        case LinearStatistical() if is_contract:
            return "weights"
        case HalfSpaces() if rewards_matching:
            return "half-spaces"
    return "model"
