"""A time limit and a progress report, as one thing to pass down."""

import math
import time
from numbers import Real

from automata.errors import ArgumentError
from automata.types import Progress

DEFAULT_TIME_LIMIT = 60.0


class Clock:
    """Starts when it is made. With no limit it never runs out."""

    def __init__(self, time_limit: float | None = None, progress: Progress | None = None) -> None:
        if time_limit is not None and not (isinstance(time_limit, Real) and time_limit >= 0):
            raise ArgumentError(f"time_limit must be seconds or None, not {time_limit!r}")
        self._limit = math.inf if time_limit is None else time_limit
        self._start = time.monotonic()
        self._progress = progress
        self._share = 0.0

    def is_up(self, share: float = 1.0) -> bool:
        """Say whether a share of the time limit has passed."""
        return time.monotonic() - self._start >= share * self._limit

    def report(self, share: float) -> None:
        """Tell the caller how much is done. The share that it sees never falls."""
        if self._progress:
            used = (time.monotonic() - self._start) / self._limit if self._limit else 1.0
            self._share = min(1.0, max(self._share, float(share), used))
            self._progress(self._share)
