"""Finite-horizon planning against PTAs: ``python -m benchmarks.horizon [--part P] [--seed S]``."""

import argparse
import math
import resource
import statistics
import tempfile
from functools import partial
from pathlib import Path

import outplay
from benchmarks.horizon_cases import KINDS, SIZES, STRUCTURAL, family
from benchmarks.horizon_peers import QUICK, choose_peer
from benchmarks.timing import best_time, time_python
from outplay import PENNY_MATCHING, plan_horizon

EPS = 1e-3
TARGETS = {100: 35, 1000: 200}


def warm_up():
    """Do enough work that every kernel runs compiled from now on."""
    plan_horizon(family("sticky", 6, 0), PENNY_MATCHING, 1000, eps=3e-3)


def is_trivial(pta):
    """Is one action, played blindly, within eps of the optimum? Then there is nothing to plan."""
    upper = plan_horizon(pta, PENNY_MATCHING, 100, EPS / 4, time_limit=0.2).upper
    for action in (0, 1):
        belief, total = pta.start_distribution, 0.0
        for _ in range(100):
            total += belief @ pta.bias[:, action]
            belief = belief @ pta.transitions[:, action]
        if total / 100 >= upper - EPS:
            return True
    return False


def speed(options):
    """A peer that is stopped is charged only the time it had. If we give up, the ratio is 0.

    So every ratio is true or too low. The peer is stopped at ``patience``, or sooner if the ratio
    has passed twice the target.
    """
    name, peer = choose_peer()
    print(f"beside {name}, at its fastest setting that lands within eps; > means it was stopped")
    warm_up()
    cases = [(kind, size) for size in options.sizes for kind in KINDS]
    ptas = {case: family(*case, options.seed) for case in cases}
    ptas = {case: pta for case, pta in ptas.items() if not is_trivial(pta)}
    for rounds in options.rounds:
        ratios = []
        for (kind, size), pta in ptas.items():
            solve = partial(
                plan_horizon, pta, PENNY_MATCHING, rounds, EPS, time_limit=options.patience
            )
            ours, plan = best_time(solve, 1)
            if ours < QUICK:
                ours, plan = best_time(solve)
            theirs, setting = 0.0, None
            if plan.converged:
                enough = max(2 * TARGETS.get(rounds, math.inf) * ours, 1)
                theirs, setting = peer(
                    pta, PENNY_MATCHING, plan, EPS, min(options.patience, enough)
                )
            ratios.append(theirs / ours)
            print(
                f"N={rounds} {kind}{size:<3} {1e3 * ours:8.1f} ms  peer {1e3 * theirs:8.1f} ms "
                f"{'' if setting else '>'}{ratios[-1]:.0f}x  {setting or ''}"
                f"{'' if plan.converged else '  NOT CONVERGED'}",
                flush=True,
            )
        median = statistics.median(ratios)
        print(f"N={rounds}: median {median:.0f}x on {len(ratios)} (target {TARGETS.get(rounds)}x)")


def convergence(_):
    warm_up()
    cases = [(name, pta, game, 10**6) for name, (pta, game) in STRUCTURAL.items()]
    cases.insert(0, ("noisy grudger", *STRUCTURAL["noisy grudger"], 10**5))
    for kind, size in ("sticky", 6), ("sparse", 12), ("sticky", 12):
        cases.append((f"{kind}{size}", family(kind, size, 0), PENNY_MATCHING, 1000))
    for name, *problem in cases:
        seconds, plan = best_time(lambda: plan_horizon(*problem, method="adaptive"), 1)  # noqa: B023
        print(f"{name:14} {seconds:6.2f} s (target 10 s)  {plan}", flush=True)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"peak memory {peak:.0f} MB (target 1000 MB)")


def first_use(options):
    for kind in KINDS:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "pta.json")
            outplay.save(family(kind, 3, options.seed), path)
            command = "-m", "outplay", "solve", path, "--game", "penny", "--rounds", 100
            cold, warm = (time_python(*command, cache=Path(folder, "cache")) for _ in range(2))
        print(f"{kind}3: first {cold:.2f} s (target 5 s), then {warm:.2f} s (target 1.5 s)")


def plot(options):
    """Draw time against rounds and against states, for both methods, as ``horizon-time.svg``."""
    import matplotlib.pyplot as plt

    def seconds(states, rounds, **method):
        ptas = [family("sticky", states, options.seed + offset) for offset in range(3)]
        solve = partial(plan_horizon, game=PENNY_MATCHING, rounds=rounds, time_limit=3, **method)
        return statistics.median(best_time(partial(solve, pta), 1)[0] for pta in ptas)

    warm_up()
    plt.rcParams["svg.fonttype"] = "none"
    figure, (by_rounds, by_states) = plt.subplots(1, 2, figsize=(8, 3.2), layout="constrained")
    for label, method, most_rounds, most_states in (
        ("grid, resolution 8", {"method": "grid", "resolution": 8}, 4, 6),
        ("adaptive, eps = 0.001", {"method": "adaptive"}, 9, 8),
    ):
        lengths, sizes = (
            [10**power for power in range(1, most_rounds + 1)],
            range(2, most_states + 1),
        )
        by_rounds.loglog(lengths, [seconds(3, n, **method) for n in lengths], "o-", label=label)
        by_states.semilogy(sizes, [seconds(size, 100, **method) for size in sizes], "o-")
    by_rounds.set(xlabel="rounds (3 states)", ylabel="seconds, median of 3 sticky PTAs")
    by_states.set(xlabel="states (100 rounds)")
    by_rounds.legend(frameon=False)
    figure.savefig(options.picture, metadata={"Date": None})


PARTS = {part.__name__.replace("_", "-"): part for part in (speed, convergence, first_use, plot)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=PARTS)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rounds", type=int, nargs="+", default=list(TARGETS))
    parser.add_argument("--sizes", type=int, nargs="+", default=SIZES, help="numbers of states")
    parser.add_argument("--patience", type=float, default=10, help="seconds for each run")
    parser.add_argument("--picture", default="horizon-time.svg")
    options = parser.parse_args()
    for part in [options.part] if options.part else ["convergence", "speed", "first-use"]:
        PARTS[part](options)
