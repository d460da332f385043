"""Plan against a learned model whose start is in doubt.

One match seldom tells where an automaton began, since its moves soon lead several states to the
same one. A cycle that is entered from the wrong state may never be the cycle that was planned.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from automata.psa import PSA
from planners.cycle_response import respond_with_cycle
from planners.cycles.solve import CyclePlan
from planners.plan import Plan


def with_sure_opening(plan: Plan, exact: bool) -> Plan:
    """Return a cycle plan that first leads all of a learned model's likely starts to one state.

    The plan is kept if it does that itself, or if the opening would cost in the long run.
    """
    model = plan.automaton
    if not isinstance(model, PSA) or model.fit is None or not model.fit.opening:
        return plan
    states = np.array(model.fit.starts)
    for action in plan.cycle.prefix + plan.cycle.cycle * model.n_states:
        states = model.transitions[states, action]
    if len(set(states.tolist())) == 1:
        return plan
    state, edges = model.start, []
    for action in model.fit.opening:
        edges.append(state * model.n_ours + action)
        state = int(model.transitions[state, action])
    opened = model.replace(start=state)
    rest = respond_with_cycle(opened, opened, plan.cycle.game, exact)
    if rest.value < plan.value - 1e-12 * plan.cycle.game.payoff_range:
        return plan
    proof = rest.cycle.certificate
    prefix = np.concatenate([edges, proof.prefix])
    whole = replace(plan.cycle.certificate, prefix=prefix, cycle=proof.cycle)
    cycle = replace(plan.cycle, certificate=whole)
    return replace(rest, automaton=model, cycle=cycle, new_player=partial(_OpeningPlayer, cycle))


class _OpeningPlayer:
    """Plays the whole prefix, loops and all, where the cycle's own player would cut them short."""

    def __init__(self, plan: CyclePlan) -> None:
        self._moves_left, self._player = list(plan.prefix[::-1]), plan.player()

    def act(self) -> int:
        return self._moves_left[-1] if self._moves_left else self._player.act()

    def observe(self, ours: int, theirs: int) -> None:
        del self._moves_left[-1:]
        self._player.observe(ours, theirs)
