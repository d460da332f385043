"""Optimal cycles beside LEMON's HowardMmc, and the other speed targets of the automata layer.

Needs g++ and LEMON's headers (Debian: liblemon-dev). Our time is all of `max_mean_cycle`,
validation included. LEMON gets only the reachable states, and its graph building is not timed.
"""

import argparse
import ctypes
import multiprocessing
import resource
import statistics
import subprocess
import tempfile
from pathlib import Path

import numpy as np

import outplay
from benchmarks.cycle_families import FAMILIES, UNIT, instance
from benchmarks.timing import best_time, time_python


def build_lemon(folder):
    source, library = Path(__file__).with_name("lemon_howard.cpp"), Path(folder) / "lemon.so"
    flags = ["-O3", "-march=native", "-shared", "-fPIC"]
    subprocess.run(["g++", *flags, source, "-o", library], check=True)
    return library


def run_lemon(library, targets, costs):
    """Return its best time of up to three runs within a second, and its value."""
    least_cycle_mean = ctypes.CDLL(library).least_cycle_mean
    least_cycle_mean.restype = ctypes.c_double
    seconds, times = ctypes.c_double(), []
    while len(times) < 3 and sum(times) < 1:
        mean = least_cycle_mean(*targets.shape, targets.ctypes, costs.ctypes, ctypes.byref(seconds))
        times.append(seconds.value)
    return min(times), -mean * UNIT


def time_both(library, transitions, rewards, patience):
    """Return our time, LEMON's, and whether LEMON finished."""
    ours, best = best_time(lambda: outplay.max_mean_cycle(transitions, rewards))
    states = np.sort(best.certificate.states)
    targets = np.searchsorted(states, transitions[states]).astype(np.int32)
    costs = -np.rint(rewards[states] / UNIT).astype(np.int64)
    with multiprocessing.Pool(1) as pool:
        try:
            # The extra second is for building the graph.
            theirs, value = pool.apply_async(run_lemon, (library, targets, costs)).get(patience + 1)
        except multiprocessing.TimeoutError:
            assert best.certificate.check()
            return ours, patience, False
    assert abs(value - best.value) < 1e-9
    return ours, theirs, True


def beside_lemon(options):
    outplay.max_mean_cycle(*instance("localring", 30_000, seed=0))  # loads the kernels
    seeds, means = range(options.seed, options.seed + options.seeds), []
    with tempfile.TemporaryDirectory() as folder:
        library = build_lemon(folder)
        for family in options.families:
            tables = (instance(family, int(options.states), seed) for seed in seeds)
            runs = [time_both(library, *pair, options.patience) for pair in tables]
            ours, theirs = (statistics.geometric_mean(run[i] for run in runs) for i in (0, 1))
            means.append(theirs / ours)
            each = ", ".join(f"{'' if finished else '>'}{b / a:.1f}" for a, b, finished in runs)
            times = f"{ours * 1e3:8.1f} ms  LEMON {theirs * 1e3:9.1f} ms"
            print(f"{family:12} {times}  {means[-1]:6.1f}x  ({each})", flush=True)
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
    def cold(*arguments):
        with tempfile.TemporaryDirectory() as empty:
            return time_python(*arguments, cache=empty)

    numpy = min(cold("-c", "import numpy") for _ in range(7))
    ours = min(cold("-m", "outplay", "solve", "tit-for-tat") for _ in range(7))
    print(f"solve tit-for-tat {ours:.2f} s, {ours / numpy:.1f}x importing NumPy (target 6x)")


if __name__ == "__main__":
    parts = {"lemon": beside_lemon, "memory": memory, "match": match, "first-use": first_use}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=parts, default="lemon")
    parser.add_argument("--states", type=float, default=1e5)
    parser.add_argument("--families", nargs="+", choices=FAMILIES, default=FAMILIES)
    parser.add_argument("--seed", type=int, default=1000, help="the first seed")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--patience", type=float, default=60, help="seconds that LEMON may take")
    arguments = parser.parse_args()
    parts[arguments.part](arguments)
