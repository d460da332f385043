"""The front door: pick the planner that suits the adversary, the horizon and the noise."""

from typing import Any

from automata.arguments import probability, whole_number
from automata.convert import simplest
from automata.errors import ArgumentError
from automata.game import Game, as_game
from automata.pomdp import POMDP
from automata.psa import PSA, TableAutomaton
from automata.statistical import StatisticalAdversary
from automata.types import Adversary, Progress
from planners.clock import DEFAULT_TIME_LIMIT, Clock
from planners.cycle_response import respond_with_cycle
from planners.horizon.plan import fitted, plan_on_beliefs
from planners.mdp.visible import respond_forever
from planners.plan import MAX_PLANNED_ROUNDS, Plan
from planners.sure_opening import with_sure_opening


def best_response(
    adversary: Adversary | POMDP,
    game: Game | None,
    rounds: int | None = None,
    noise: float = 0.0,
    *,
    eps: float = 1e-3,
    exact: bool = False,
    time_limit: float | None = DEFAULT_TIME_LIMIT,
    progress: Progress | None = None,
) -> Plan:
    """Return the best reply for ``rounds`` rounds, or for the long run if that is None.

    With ``noise``, each move of either side is replaced by another with that chance, and both
    see the moves as they came out. A DFA, PSA, JointPSA or history adversary is solved exactly,
    in Fractions with ``exact``. Of replies that are as good for us, the one that pays the
    adversary most is chosen. A PTA gets bounds, as from `plan_horizon`, and ``eps`` is how close
    they should be. The cost is some dozens of passes over the transitions, or one a round until
    the plan begins to repeat.

    >>> from automata.catalogue import strategy
    >>> best_response(strategy("tit-for-tat"), [[3, 0], [5, 1]], rounds=200).total_lower
    602.0
    >>> best_response(strategy("grudger"), [[3, 0], [5, 1]], noise=0.05)
    Plan(value=1.1475, method='optimal policy')
    """
    if rounds is not None:
        rounds = whole_number(rounds, "rounds", 1, MAX_PLANNED_ROUNDS)
    noise = probability(noise, "noise")
    clock = Clock(time_limit, progress)
    plan = _respond(adversary, game, rounds, noise, eps, exact, clock)
    clock.report(1.0)
    return plan


def _respond(
    adversary: Any,
    game: Any,
    rounds: int | None,
    noise: float,
    eps: float,
    exact: bool,
    clock: Clock,
) -> Plan:
    if isinstance(adversary, StatisticalAdversary):
        from planners.statistical import statistical_response

        return statistical_response(
            adversary, game, rounds, noise, eps=eps, exact=exact, progress=clock.report
        )
    if rounds is None and not isinstance(adversary, POMDP):
        game = as_game(game)
        adversary = fitted(adversary, game, noise)
        if isinstance(adversary, TableAutomaton):
            if not noise and isinstance(psa := simplest(adversary), PSA):
                return with_sure_opening(respond_with_cycle(adversary, psa, game, exact), exact)
            return respond_forever(adversary, game, noise, exact, clock.report)
        if exact:
            raise ArgumentError(
                "the long run against a PTA has no exact answer in general; give a number of rounds"
            )
    return plan_on_beliefs(adversary, game, rounds, eps, noise, "auto", exact, clock)
