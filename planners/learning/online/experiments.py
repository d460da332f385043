"""Decide whether to probe.

Always playing the safest action learns nothing that the match does not show by chance. An
*experiment* plays as if one world, its *lead*, were true, until the adversary contradicts that
world. Each is rehearsed in every world, beside the safe play. It costs the regret that it adds,
traps included; it gains, in each round that is left, the regret that safe play would never shed.
"""

from typing import NamedTuple

import numpy as np

from automata.jit import compiled
from automata.types import FloatArray, IntArray
from planners.learning.online.machines import inlined_kernel, lean_kernel
from planners.learning.online.worlds import Worlds, best_action, follow, node_after, safest_action

EXPERIMENT_ROUNDS = 24
CONTRADICTION = 0.06
"""An action to which the lead gives no more than this chance ends the experiment."""

_LEADS = 32
_OWN_WORLD = 0.25
"""The weight of what a lead gains in its own world, which flatters it."""
_UNFORESEEN = 0.003
"""The chance, for each unit of regret, of lasting damage that no world foresees."""
_ON_THE_WAY = 0.6
"""The share of the gain that counts when the lead is contradicted, but had played well."""
_BOLDNESS, _DOUBT = 2.0, 1200
"""Gains are multiplied by the first, since one discovery leads to others. Where a peace is at
stake they are also multiplied by ``horizon / (horizon + _DOUBT)``, so short matches keep it."""


class _Trials(NamedTuple):
    """``[lead][world]``: how each experiment went."""

    rounds: FloatArray
    """The rounds before the lead was contradicted, and that one."""
    regret: FloatArray
    late_regret: FloatArray
    """The regret in the second half, which is taken to go on."""
    contrast: FloatArray
    """The summed squared difference between the chances that the two worlds gave to the moves."""


def best_experiment(
    worlds: Worlds, horizon: int, at_peace: bool, rng: np.random.Generator
) -> int | None:
    """Return the lead of the experiment that pays best in the rounds left, if any pays."""
    size, length, half = len(worlds.nodes), EXPERIMENT_ROUNDS, EXPERIMENT_ROUNDS // 2
    if horizon <= length:
        return None
    tosses, safe = rng.random((size, length)), np.zeros((size, length + 1))
    compiled(_rehearse_safe_play)(worlds, tosses, worlds.nodes.copy(), np.ones(size), safe)
    trials = _Trials(*np.zeros((4, min(size, _LEADS), size)))
    compiled(_rehearse_experiments)(worlds, tosses, trials)

    safe_regret = safe[np.arange(size), trials.rounds.astype(int).clip(max=length)]
    lasting = np.minimum((safe[:, length] - safe[:, half]) / half, 1)
    saved = (lasting - trials.late_regret / half).clip(-1)
    # A lead that does worse is dropped only where the adversary's moves show that it is wrong.
    saved = np.where(saved > 0, saved, saved * np.exp(-4 * trials.contrast))
    on_the_way = _ON_THE_WAY * lasting * (trials.regret < safe_regret / 4)
    was_contradicted = trials.rounds <= length
    saved = np.where(was_contradicted, on_the_way, saved)
    saved[np.diag_indices(len(saved))] *= _OWN_WORLD
    gains = (
        saved.sum(axis=1) * (horizon - length) * horizon / (horizon + _DOUBT * at_peace) * _BOLDNESS
    )

    costs = trials.regret - safe_regret
    # Regret is measured from the optimum, but a trap takes only what safe play would have earned.
    is_trapped = was_contradicted & (costs > length / 2)
    costs -= is_trapped * np.minimum(lasting * horizon, costs)
    costs += costs.clip(0, length / 2) * horizon * _UNFORESEEN
    profits = np.where(gains > 0, gains - costs.sum(axis=1), 0)
    return int(profits.argmax()) if profits.max() > 0 else None


@inlined_kernel
def _toss(worlds: Worlds, i: int, node: int, level: float) -> int:
    theirs = 0
    while theirs + 1 < worlds.chances.shape[2] and level >= worlds.chances[i, node, theirs]:
        level -= worlds.chances[i, node, theirs]
        theirs += 1
    return theirs


@lean_kernel
def _rehearse_safe_play(
    worlds: Worlds, tosses: FloatArray, nodes: IntArray, weights: FloatArray, regrets: FloatArray
) -> None:
    """Set ``regrets[world][t]`` to the regret of ``t`` rounds of safe play, learning as it goes."""
    for truth in range(len(nodes)):
        for i in range(len(nodes)):
            nodes[i], weights[i] = worlds.nodes[i], 1.0
        for t in range(tosses.shape[1]):
            ours = safest_action(worlds, nodes, weights)
            theirs = _toss(worlds, truth, nodes[truth], tosses[truth, t])
            regrets[truth, t + 1] = regrets[truth, t] + worlds.regrets[truth, nodes[truth], ours]
            follow(worlds, nodes, weights, ours, theirs)


@lean_kernel
def _rehearse_experiments(worlds: Worlds, tosses: FloatArray, trials: _Trials) -> None:
    """A lead that is never contradicted gets one round more than an experiment has."""
    length = tosses.shape[1]
    for lead in range(len(trials.rounds)):
        for truth in range(len(worlds.nodes)):
            believed, node = worlds.nodes[lead], worlds.nodes[truth]
            trials.rounds[lead, truth] = length + 1
            for t in range(length):
                ours = best_action(worlds, lead, believed)
                theirs = _toss(worlds, truth, node, tosses[truth, t])
                regret, expected = (
                    worlds.regrets[truth, node, ours],
                    worlds.chances[lead, believed, theirs],
                )
                trials.regret[lead, truth] += regret
                trials.late_regret[lead, truth] += regret * (2 * t >= length)
                trials.contrast[lead, truth] += (
                    expected - worlds.chances[truth, node, theirs]
                ) ** 2
                if expected <= CONTRADICTION:
                    trials.rounds[lead, truth] = t + 1
                    break
                believed = node_after(worlds, lead, believed, ours, theirs)
                node = node_after(worlds, truth, node, ours, theirs)
