"""What the benchmarks share."""

import os
import subprocess
import sys
import time


def best_time(work, repeats=3):
    """Return the shortest of some runs in seconds, and the last result."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - began)
    return min(times), result


def time_python(*arguments, cache=None):
    """Return the seconds that a new Python process takes, with its Numba cache in ``cache``."""
    environment = os.environ | ({"NUMBA_CACHE_DIR": str(cache)} if cache else {})
    command = [sys.executable, *map(str, arguments)]
    began = time.perf_counter()
    subprocess.run(command, env=environment, check=True, capture_output=True)
    return time.perf_counter() - began
