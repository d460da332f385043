"""Climb from a table to a nearby better one: merge states, redirect transitions, split states."""

from collections.abc import Iterator

import numpy as np

from automata.jit import kernel, sized, unsigned
from automata.types import Array, FloatArray, IntArray
from planners.learning.hypothesis import Hypothesis, coin_evidence

_HOPELESS = 25.0
"""A change is dropped as soon as it has lost this much log-chance."""
_LONGEST_DETOURS = 4000
"""A change is judged by this many rounds off the present path, at most."""
_WORTH_A_LOOK = -0.5
"""A redirection that loses this little with the coins fixed may win once they are refitted."""
_STEP = 1e-6


@kernel
def _try_targets(
    links: Array,
    moved: Array,
    arrivals: Array,
    path: Array,
    symbols: Array,
    theirs: Array,
    log_coins: Array,
    gains: Array,
) -> None:
    """Set ``gains[target]`` to the log-chance won if the ``moved`` links all led there.

    The present ``path`` takes a moved link just before the rounds in ``arrivals``. Only the
    detours from there, until they rejoin the path, are walked.
    """
    n_symbols = len(links) // len(gains)
    for target in range(len(gains)):
        gain, t, walked = 0.0, -1, 0
        for arrival in arrivals:
            if arrival <= t:
                continue
            t, state = arrival, target
            while t < len(symbols) and state != path[t] and gain > -_HOPELESS:
                played = unsigned(theirs[t])
                gain += log_coins[unsigned(state), played] - log_coins[unsigned(path[t]), played]
                link = unsigned(state * n_symbols + symbols[t])
                state = target if moved[link] else links[link]
                t += 1
            walked += t - arrival
            if gain <= -_HOPELESS or walked > _LONGEST_DETOURS:
                break
        gains[target] = gain


class _Neighbours:
    """The tables one change away. A *link* is an entry of the flat table, or last, the start."""

    def __init__(self, centre: Hypothesis) -> None:
        self.centre = centre
        self._symbols = centre.record.symbols(centre.joint)
        self._links = np.append(centre.table, np.int32(centre.start))
        self._log_coins = np.log(centre.coins)
        self._arrived_by = np.append(
            centre.table.size, centre.path[:-2] * centre.table.shape[1] + self._symbols[:-1]
        )

    def merging(self, state: int) -> Iterator[Hypothesis]:
        """Yield the likeliest ways to do without a state."""
        moved, arrivals = self._links == state, self.centre.path[:-1] == state
        gains = self._gains(moved, arrivals, state)
        for target in np.argsort(-gains)[:2]:
            if gains[target] > -_HOPELESS:
                yield self._with(np.where(moved, target, self._links))

    def redirecting(self, link: int) -> Iterator[Hypothesis]:
        """Yield the table in which a link has its likeliest other target."""
        gains = self._gains_of(link)
        if gains.max() > _WORTH_A_LOOK:
            links = self._links.copy()
            links[link] = gains.argmax()
            yield self._with(links)

    def doubtful_links(self) -> list[int]:
        """Return the links that might be redirected, the most promising first.

        In another order, sound links get bent to make up for a wrong one.
        """
        gains = np.array([self._gains_of(link).max() for link in range(len(self._links))])
        return [int(link) for link in np.argsort(-gains) if gains[link] > _WORTH_A_LOOK]

    def splitting(self) -> Iterator[Hypothesis]:
        """Yield tables in which a link leads to a copy of its target, with a coin of its own."""
        centre, n_theirs = self.centre, self.centre.record.n_theirs
        cells = self._arrived_by * n_theirs + centre.record.theirs
        own = np.bincount(cells, minlength=len(self._links) * n_theirs).reshape(-1, n_theirs)
        shared = centre.plays[self._links]
        gains = coin_evidence(own) + coin_evidence(shared - own) - coin_evidence(shared)
        for link in np.argsort(-gains.mean(axis=0))[:3]:
            for loops_to_copy in False, True:
                links = self._links.copy()
                links[link] = centre.n_states
                table = links[:-1].reshape(centre.table.shape)
                copy = (table if loops_to_copy else centre.table)[self._links[link]]
                yield Hypothesis(centre.record, np.vstack([table, copy]), links[-1], centre.joint)

    def _with(self, links: IntArray) -> Hypothesis:
        table = links[:-1].reshape(self.centre.table.shape)
        return Hypothesis(self.centre.record, table, links[-1], self.centre.joint)

    def _gains_of(self, link: int) -> FloatArray:
        moved = np.arange(len(self._links)) == link
        return self._gains(moved, self._arrived_by == link, self._links[link])

    def _gains(self, moved: Array, is_arrival: Array, present: int) -> FloatArray:
        """Return what each other visited state would gain as the target, with the coins fixed."""
        centre, arrivals = self.centre, np.flatnonzero(is_arrival)
        gains = np.full(centre.n_states, -np.inf)
        if len(arrivals):
            moves = self._symbols, centre.record.theirs
            sized(_try_targets, centre.n_states * min(len(centre.record), 300))(
                self._links, moved, arrivals, centre.path, *moves, self._log_coins, gains
            )
            gains[present] = gains[~centre.plays.any(axis=1)] = -np.inf
        return gains


def polish(hypothesis: Hypothesis, passes: int = 12) -> Hypothesis:
    """Return a trimmed hypothesis that scores at least as well, and that no one change improves.

    A pass costs about O(states * rounds). The climb ends after ``passes`` of them in any case.
    """
    around = _Neighbours(hypothesis)

    def climb(candidates: Iterator[Hypothesis]) -> bool:
        nonlocal around
        for candidate in candidates:
            if candidate.score > around.centre.score + _STEP:
                around = _Neighbours(candidate)
                return True
        return False

    for _ in range(passes):
        before = around.centre
        for link in around.doubtful_links():
            climb(around.redirecting(link))
        for state in np.argsort(around.centre.plays.sum(axis=1)):
            climb(around.merging(state))
        while climb(around.splitting()):
            pass
        has_moved = around.centre is not before
        around = _Neighbours(around.centre.trimmed())
        if not has_moved:
            break
    return around.centre
