"""The best reply to a statistical adversary (section 4), by the cheapest method that is exact."""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from automata.arguments import probability, whole_number
from automata.errors import ArgumentError, LimitError
from automata.exact import as_fraction, fractions_of
from automata.game import Game, as_game
from automata.statistical import StatisticalAdversary
from automata.types import Array, Number, Player, Progress
from planners.balance import BalancePlayer, best_routine, unsteady_rounds
from planners.counts import CountPlanner
from planners.plan import MAX_PLANNED_ROUNDS, Plan


class _Reply(NamedTuple):
    method: str
    new_player: Callable[[], Player]
    lower: Number
    upper: Number
    average: Callable[[Array], Number] | None
    """The player's mean per round of any ``[ours][theirs]`` table of Fractions."""


def statistical_response(
    adversary: StatisticalAdversary,
    game: Game,
    rounds: int | None = None,
    noise: float = 0.0,
    *,
    eps: float = 1e-3,
    exact: bool = False,
    progress: Progress | None = None,
) -> Plan:
    """Return the best plan for a 2 x 2 game, with a Fraction as its value if ``exact``.

    Contract and penny-matching against the paper's adversaries have a closed form at any length,
    and so has the long run of any game against one inequality. Other finite matches are solved by
    dynamic programming. Past its limit, one inequality with no noise gets bounds O(1 / rounds)
    apart, which count as converged within ``eps``. The rest is refused at once.

    >>> from automata.game import CONTRACT
    >>> from automata.statistical import LinearStatistical
    >>> statistical_response(LinearStatistical(2, 0.1), CONTRACT)
    Plan(value=0.3, method='penny-matching')
    """
    game = as_game(game)
    adversary = adversary.for_game(game)
    noise = probability(noise, "noise")
    if rounds is not None:
        rounds = whole_number(rounds, "rounds", 1, MAX_PLANNED_ROUNDS)
    reply = _reply(adversary, game, rounds, as_fraction(noise), exact, progress)

    def shown(number: Number) -> Number:
        return number if exact else float(number)

    def adversary_payoff() -> Number:
        assert reply.average is not None
        assert game.adversary_payoffs is not None
        return shown(reply.average(fractions_of(game.adversary_payoffs)))

    return Plan(
        lower=shown(reply.lower),
        upper=shown(reply.upper),
        rounds=rounds,
        method=reply.method,
        automaton=adversary,
        game=game,
        new_player=reply.new_player,
        noise=noise,
        converged=bool(reply.upper - reply.lower <= eps * game.payoff_range),
        find_adversary_payoff=adversary_payoff if reply.average else None,
    )


def _reply(
    adversary: StatisticalAdversary,
    game: Game,
    rounds: int | None,
    noise: Fraction,
    exact: bool,
    progress: Progress | None,
) -> _Reply:
    flips = np.array([[1 - noise, noise], [noise, 1 - noise]])
    if not noise and _matching_is_optimal(adversary, game):
        return _by_matching(adversary, game, rounds)
    if rounds is None:
        return _by_routine(adversary, game, flips)
    try:
        planner = CountPlanner(adversary, rounds, flips, exact)
    except LimitError:
        if noise or exact or len(adversary.integer_weights) > 1:
            raise
        long_run = _by_routine(adversary, game, flips)
        payoffs = game.exact_payoffs
        slack = np.ptp(payoffs) * unsteady_rounds(adversary) / rounds
        return long_run._replace(
            lower=max(long_run.lower - slack, payoffs.min()),
            upper=min(long_run.upper + slack, payoffs.max()),
            average=None,
        )
    value = planner.optimise(game.exact_payoffs, progress)
    return _Reply("dynamic programming over counts", planner.player, value, value, planner.evaluate)


def _matching_is_optimal(adversary: StatisticalAdversary, game: Game) -> bool:
    """Say whether no round beats a matched one, and matching gets the most (1, 1) if that counts.

    If (0, 0) raises every balance fastest, a matcher has the highest balances among all players
    with as many (1, 1) rounds. So nobody overtakes it.
    """
    g00, g01, g10, g11 = game.exact_payoffs.ravel()
    raises_fastest = all(w00 >= max(w01, w10) for w00, w01, w10, _ in adversary.integer_weights)
    return bool(g11 >= g00 >= max(g01, g10) and (raises_fastest or g00 == g11))


def _by_matching(adversary: StatisticalAdversary, game: Game, rounds: int | None) -> _Reply:
    share = _share_of_ones(adversary, rounds)

    def average(table: Array) -> Number:
        return Fraction((1 - share) * table[0, 0] + share * table[1, 1])

    value = average(game.exact_payoffs)
    # The adversary's own player, seated on our side, makes its every move along with it.
    return _Reply("penny-matching", adversary.player, value, value, average)


def _share_of_ones(adversary: StatisticalAdversary, rounds: int | None) -> Fraction:
    """Return the share of rounds in which the adversary plays 1 against a perfect matcher."""
    steps = [(w00, w11) for w00, _, _, w11 in adversary.integer_weights]
    if adversary.first_move and (rounds == 1 or all(w11 > 0 for _, w11 in steps)):
        return Fraction(1)
    if any(w00 <= 0 for w00, _ in steps):
        return Fraction(adversary.first_move, rounds) if rounds else Fraction(0)
    share = min(Fraction(w00, w00 - min(w11, 0)) for w00, w11 in steps)
    return Fraction(math.ceil(share * (rounds - 1)), rounds) if rounds else share


def _by_routine(adversary: StatisticalAdversary, game: Game, flips: Array) -> _Reply:
    if len(adversary.integer_weights) > 1:
        raise ArgumentError(
            f"the long run against {adversary!r} is solved only for contract and penny-matching "
            "with no noise; give a number of rounds"
        )
    routine = best_routine(adversary, game.exact_payoffs, flips)
    is_noisy = bool(flips[0, 1])

    def average(table: Array) -> Number:
        return routine.average(flips @ table @ flips)

    def new_player() -> Player:
        return BalancePlayer(adversary, routine, is_noisy)

    value = average(game.exact_payoffs)
    return _Reply("steering the balance", new_player, value, value, average)
