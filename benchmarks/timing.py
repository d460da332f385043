"""What the benchmarks share."""

import argparse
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


def run_parts(description, parts, given=lambda options: options, **more_options):
    """Run the parts named on the command line, or all. Each is called with ``given(options)``."""
    by_name = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(by_name))
    parser.add_argument("--seed", type=int, default=0)
    for name, settings in more_options.items():
        parser.add_argument(f"--{name}", **settings)
    options = parser.parse_args()
    if unknown := set(options.parts) - by_name.keys():
        parser.error(f"there is no part {min(unknown)!r}")
    for name in options.parts or by_name:
        print(f"\n{name}: {by_name[name].__doc__}", flush=True)
        by_name[name](given(options))
