"""Optimal cycles beside LEMON's HowardMmc, and the other speed targets of the automata layer.

Needs g++ and LEMON's headers (Debian: liblemon-dev). Our time is all of `max_mean_cycle`,
validation included. LEMON gets only the reachable states, and its graph building is not timed.
"""

import argparse
import ctypes
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import outplay
from benchmarks.cycle_families import FAMILIES, UNIT, instance


def best_time(work, repeats=3):
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - began)
    return min(times), result


def build_lemon(folder):
    source, library = Path(__file__).with_name("lemon_howard.cpp"), Path(folder) / "lemon.so"
    subprocess.run(
        ["g++", "-O3", "-march=native", "-shared", "-fPIC", source, "-o", library], check=True
    )
    function = ctypes.CDLL(library).least_cycle_mean
    function.restype = ctypes.c_double
    return function


def time_lemon(lemon, transitions, rewards, states):
    """Return its best time of up to three runs within a second, and its value."""
    states = np.sort(states)
    targets = np.searchsorted(states, transitions[states]).astype(np.int32)
    costs = -np.rint(rewards[states] / UNIT).astype(np.int64)
    seconds, times = ctypes.c_double(), []
    while len(times) < 3 and sum(times) < 1:
        mean = lemon(*targets.shape, targets.ctypes, costs.ctypes, ctypes.byref(seconds))
        times.append(seconds.value)
    return min(times), -mean * UNIT


def beside_lemon(options):
    with tempfile.TemporaryDirectory() as folder:
        lemon = build_lemon(folder)
    outplay.max_mean_cycle(*instance("planted", 30_000, seed=0))  # loads every kernel
    means = []
    for family in options.families:
        pairs = []
        for seed in range(options.seed, options.seed + options.seeds):
            tables = instance(family, int(options.states), seed)
            ours, best = best_time(lambda tables=tables: outplay.max_mean_cycle(*tables))
            theirs, value = time_lemon(lemon, *tables, best.certificate.states)
            assert abs(value - best.value) < 1e-9, (family, seed, value, best.value)
            pairs.append((ours, theirs))
        ours, theirs = map(statistics.geometric_mean, zip(*pairs, strict=True))
        means.append(theirs / ours)
        ratios = ", ".join(f"{b / a:.1f}" for a, b in pairs)
        print(
            f"{family:12} {ours * 1e3:8.1f} ms  LEMON {theirs * 1e3:9.1f} ms  {means[-1]:6.1f}x  ({ratios})",
            flush=True,
        )
    print(f"geometric mean {statistics.geometric_mean(means):.1f}x (target 20x at 1e5 states)")
    print(f"worst family {min(means):.1f}x (target 2x)")


def memory(options):
    seconds, plan = best_time(
        lambda: outplay.optimal_cycle(outplay.random_psa(10**7, options.seed), outplay.CONTRACT), 1
    )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"1e7 states made and solved in {seconds:.1f} s and {peak:.2f} GB (target 3 GB): {plan}")


def match(options):
    psa, rounds = outplay.random_psa(1000, options.seed), 5 * 10**7
    plan = outplay.optimal_cycle(psa, outplay.PENNY_MATCHING)
    seconds, _ = best_time(lambda: outplay.play(plan.player(), psa, plan.game, rounds).payoff)
    print(f"{rounds / seconds:.2g} rounds a second (target 5e7)")


def first_use(options):
    def run(*arguments):
        with tempfile.TemporaryDirectory() as empty:
            cold = os.environ | {"NUMBA_CACHE_DIR": empty}
            subprocess.run([sys.executable, *arguments], env=cold, check=True, capture_output=True)

    numpy, _ = best_time(lambda: run("-c", "import numpy"), 7)
    ours, _ = best_time(lambda: run("-m", "outplay", "solve", "tit-for-tat"), 7)
    print(f"solve tit-for-tat {ours:.2f} s, {ours / numpy:.1f}x importing NumPy (target 6x)")


if __name__ == "__main__":
    parts = {"lemon": beside_lemon, "memory": memory, "match": match, "first-use": first_use}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=parts, default="lemon")
    parser.add_argument("--states", type=float, default=1e5)
    parser.add_argument("--families", nargs="+", choices=FAMILIES, default=FAMILIES)
    parser.add_argument("--seed", type=int, default=1000, help="the first seed")
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    parts[arguments.part](arguments)
