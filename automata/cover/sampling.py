"""A confidence interval for the cover time, from random walks."""

import math

import numpy as np

from automata.jit import compiled, kernel, unsigned
from automata.players import draw_entry
from automata.pta import SparseRows
from automata.types import Array, Progress

FEWEST_WALKS, _MOST_WALKS = 40, 1000
_MOST_SAMPLES = 5 * 10**7


def sampled_cover_time(
    walk: SparseRows,
    confidence: float,
    effort: int,
    rng: "np.random.Generator",
    progress: Progress | None,
) -> tuple[int, float]:
    """Return bounds that hold with chance ``confidence``, from about ``effort`` steps in all.

    One walk gives a sample for every start: its steps from the first visit to that state until
    it has seen all states again. The bounds are order statistics of each start's samples.
    """
    n = len(walk.offsets) - 1
    longest = min(effort // FEWEST_WALKS, 2**31 - 1)
    lengths = np.diff(walk.offsets)
    is_uniform = np.ptp(walk.probabilities) == 0 and np.ptp(lengths) == 0
    tables = (
        walk.offsets.astype(np.int64),
        walk.targets.astype(np.uint32),
        walk.probabilities / walk.probabilities[: lengths[0]].sum(),
        int(lengths[0]) if is_uniform else 0,
    )

    def sample(times: Array) -> int:
        stamps, stamped, first_seen = np.zeros((3, n + 1), np.int32)
        return compiled(_walk)(*tables, rng, longest, stamps, stamped, first_seen, times)

    # A trial walk that is not counted sets the number of walks, so that number biases nothing.
    affordable = min(effort // sample(np.zeros(n, np.int32)), _MOST_SAMPLES // n, _MOST_WALKS)
    samples = np.zeros((max(affordable, FEWEST_WALKS), n), np.int32)
    for number, times in enumerate(samples):
        sample(times)
        if progress:
            progress((number + 1) / len(samples))

    # Any start can push the lower bound too high, but only the worst matters for the upper.
    risk = (1 - confidence) / 2
    low_rank, high_rank = _safe_rank(len(samples), risk / n), _safe_rank(len(samples), risk)
    lower, upper = n - 1, math.inf
    if low_rank:
        lower = max(
            lower, int(np.partition(abs(samples), low_rank - 1, axis=0)[low_rank - 1].max())
        )
    if high_rank:
        finished = np.where(samples > 0, samples, longest + 1)
        upper = int(np.partition(finished, -high_rank, axis=0)[-high_rank].max())
    return lower, upper if upper <= longest else math.inf


def _safe_rank(samples: int, risk: float) -> int:
    """Return the largest r such that fewer than r fair coins show heads with chance <= risk."""
    rank = outcomes = 0
    while (outcomes := outcomes + math.comb(samples, rank)) / 2**samples <= risk:
        rank += 1
    return rank


@kernel
def _walk(
    offsets: Array,
    targets: Array,
    chances: Array,
    degree: int,
    rng: "np.random.Generator",
    longest: int,
    stamps: Array,
    stamped: Array,
    first_seen: Array,
    times: Array,
) -> int:
    """Set each start's cover time, or minus the steps it had if cut short. Return the steps.

    A state's stamp is how many states had been found when it was last seen. The i-th state found
    has its cover once no stamp is below i; ``stamped`` counts the states with each stamp.
    """
    n = stamped[0] = len(times)
    state = found = covered = 0
    for step in range(longest + 1):
        stamp = stamps[unsigned(state)]
        if not stamp:
            first_seen[found] = state
            times[state] = -step
            found += 1
        if stamp != found:
            stamps[unsigned(state)] = found
            stamped[found] += 1
            stamped[stamp] -= 1
            while covered < found and not stamped[covered]:
                times[first_seen[covered]] += step
                covered += 1
            if covered == n:
                return step
        draw = rng.random()
        if degree:
            entry = state * degree + int(draw * degree)
        else:
            entry = draw_entry(offsets, chances, state, draw)
        state = targets[unsigned(entry)]
    for place in range(covered, found):
        times[first_seen[place]] = -(longest + times[first_seen[place]])
    return longest
