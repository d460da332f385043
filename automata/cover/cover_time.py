"""The cover time, by whichever method can tell most."""

import math
from dataclasses import dataclass

from automata.arguments import probability, random_generator, whole_number
from automata.automaton import as_automaton
from automata.cover import exact
from automata.cover.chain import random_walk, rarity_bound, unreachable_pair
from automata.cover.sampling import FEWEST_WALKS, sampled_cover_time
from automata.types import Adversary, Progress, Seed

_MAX_STATES_FOR_RARITY = 400


@dataclass(frozen=True)
class CoverTime:
    """Bounds on a cover time, which both hold with chance ``confidence``.

    They are equal when it is exact. If it is infinite, the first state of ``witness`` never leads
    to the second.
    """

    lower: float
    upper: float
    confidence: float = 1.0
    witness: tuple[int, int] | None = None


def cover_time(
    automaton: Adversary,
    seed: Seed = None,
    *,
    confidence: float = 0.95,
    effort: int = 5 * 10**8,
    progress: Progress | None = None,
) -> CoverTime:
    """Return the fewest random actions after which every state has probably been seen.

    That is, with chance strictly above a half from every start; the start counts as seen. It is
    exact up to about 16 states and estimated beyond. ``effort`` caps the steps that are spent; if
    covering takes far longer, as with a lock, there is only a lower bound.

    >>> from automata.locks import combination_lock
    >>> cover_time(combination_lock("1111"))
    CoverTime(lower=22, upper=22, confidence=1.0, witness=None)
    """
    model, rng = as_automaton(automaton), random_generator(seed)
    confidence, effort = probability(confidence, "confidence"), whole_number(effort, "effort", 1)
    walk, n = random_walk(model), model.n_states
    if witness := unreachable_pair(walk):
        return CoverTime(math.inf, math.inf, witness=witness)
    certain = max(n - 1, rarity_bound(walk) if n <= _MAX_STATES_FOR_RARITY else 0)
    if (
        n <= exact.MAX_STATES
        and (steps := exact.exact_cover_time(model, certain, effort)) is not None
    ):
        return CoverTime(steps, steps)
    if certain > effort // FEWEST_WALKS:
        return CoverTime(certain, math.inf)
    lower, upper = sampled_cover_time(walk, confidence, effort, rng, progress)
    return CoverTime(max(lower, certain), max(upper, certain), confidence)
