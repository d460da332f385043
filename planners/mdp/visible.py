"""Best responses to a DFA, PSA or JointPSA, whose state the moves reveal."""

from functools import partial

from automata.errors import LimitError
from automata.game import Game
from automata.players import PolicyPlayer
from automata.psa import TableAutomaton
from automata.types import Number, Progress
from planners.clock import Clock
from planners.mdp.chains import DENSE_STATES
from planners.mdp.induction import induct
from planners.mdp.long_run import LongRun, kindest, long_run
from planners.mdp.process import VisibleGame
from planners.mdp.schedule import SchedulePlayer
from planners.plan import Plan


def respond_for_rounds(
    automaton: TableAutomaton, game: Game, rounds: int, noise: float, clock: Clock
) -> Plan:
    """Return the best reply for ``rounds`` rounds. The automaton must fit the game."""
    visible = VisibleGame.of(automaton, game, noise)
    totals, shortfall, schedule = induct(visible.process, rounds, clock)
    payoffs = [
        units.payoff(total / rounds)
        for units, total in zip(visible.units, totals[:, 0], strict=True)
    ]
    actions, stage = schedule.at(rounds)
    return Plan(
        lower=payoffs[0],
        upper=visible.units[0].payoff((totals[0, 0] + shortfall) / rounds),
        converged=not shortfall,
        rounds=rounds,
        method="backward induction",
        automaton=automaton,
        game=game,
        noise=noise,
        new_player=partial(SchedulePlayer, schedule, visible.transitions),
        policy=visible.in_own_numbers(actions[stage], automaton.n_states),
        find_adversary_payoff=partial(float, payoffs[-1]),
    )


def respond_forever(
    automaton: TableAutomaton, game: Game, noise: float, exact: bool, progress: Progress | None
) -> Plan:
    """Return the best reply in the long run. The automaton must fit the game."""
    visible = VisibleGame.of(automaton, game, noise, exact)
    if exact and len(visible.states) > DENSE_STATES:
        raise LimitError(
            f"fractions for the long run with noise or a JointPSA are limited to {DENSE_STATES} "
            f"states, and this one reaches {len(visible.states):,}"
        )
    best = long_run(visible.process, progress=progress)
    actions, adversary_payoff = best.actions, partial(_adversary_payoff, visible, best)
    if game.adversary_payoffs is not None and best.ties.sum() > len(actions):
        actions = kindest(visible.process, best).actions
    policy = visible.in_own_numbers(actions, automaton.n_states)
    value = visible.units[0].payoff(best.gains[0])
    return Plan(
        lower=value,
        upper=value,
        rounds=None,
        method="optimal policy",
        automaton=automaton,
        game=game,
        noise=noise,
        new_player=partial(PolicyPlayer, policy, automaton.transitions, automaton.start),
        policy=policy,
        find_adversary_payoff=adversary_payoff,
    )


def _adversary_payoff(visible: VisibleGame, best: LongRun) -> Number:
    return visible.units[1].payoff(kindest(visible.process, best).gains[0])
