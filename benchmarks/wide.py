"""Time the public functions and commands at a usual size and at ten times that.

Each function is timed warm, in this process. Each command is timed in a new process, first with
an empty Numba cache (cold) and then again (warm).
"""

import argparse
import os
import tempfile
from functools import partial

import outplay
from benchmarks.timing import best_time, time_python

PD = outplay.PRISONERS_DILEMMA


def psa(states):
    return outplay.random_psa(states, seed=states)


def saved(thing, name):
    outplay.save(thing, name, PD)
    return name


def record(rounds):
    return outplay.play(outplay.strategy("random"), psa(8), PD, rounds, seed=rounds)


def reading(extension, make):
    return lambda size: partial(outplay.load, saved(make(size), f"x{extension}"))


def writing(extension, make):
    return lambda size: partial(saved, make(size), f"x{extension}")


def on(make, function, *arguments, **options):
    return lambda size: partial(function, make(size), *arguments, **options)


def joint(states):
    return outplay.random_joint_psa(states, seed=states)


def sparse(states):
    return outplay.random_pta(states, seed=states, successors=2)


# name: (the usual size, a function from a size to the call that is timed)
FUNCTIONS = {
    "random_psa": (10**5, lambda size: partial(psa, size)),
    "validate PSA": (10**5, on(psa, outplay.PSA.replace)),
    "validate PTA": (10**5, on(sparse, outplay.PTA.replace)),
    "optimal_cycle": (10**5, on(psa, outplay.optimal_cycle, PD)),
    "optimal_cycle, exact": (10**3, on(psa, outplay.optimal_cycle, PD, exact=True)),
    "best_response": (10**5, on(psa, outplay.best_response, PD)),
    "best_response, noise": (10**4, on(psa, outplay.best_response, PD, noise=0.05)),
    "best_response, 200 rounds": (10**4, on(joint, outplay.best_response, PD, 200)),
    "save .npz": (10**5, writing(".npz", psa)),
    "load .npz": (10**5, reading(".npz", psa)),
    "save .json": (10**5, writing(".json", psa)),
    "load .json": (10**5, reading(".json", psa)),
    "save .dot": (10**3, writing(".dot", psa)),
    "load .dot": (10**3, reading(".dot", psa)),
    "save .pomdp": (10**3, writing(".pomdp", sparse)),
    "load .pomdp": (10**3, reading(".pomdp", sparse)),
    "save .csv": (10**5, writing(".csv", record)),
    "load .csv": (10**5, reading(".csv", record)),
    "minimise": (10**5, on(psa, outplay.minimise)),
    "minimise a PTA": (10**4, on(sparse, outplay.minimise)),
    "homing_sequence": (10**4, on(outplay.random_dfa, outplay.homing_sequence)),
    "coins_into_transitions": (10**5, on(sparse, outplay.coins_into_transitions)),
    "to_networkx": (10**4, on(psa, outplay.to_networkx)),
    "from_networkx": (
        10**4,
        on(lambda size: outplay.to_networkx(psa(size)), outplay.from_networkx),
    ),
    "cover_time": (12, on(psa, outplay.cover_time, seed=0)),
    "play two models": (10**5, lambda size: partial(record, size)),
    "draw": (20, on(psa, outplay.draw, "x.svg")),
}

# name: (the usual size, a function from a size to the arguments)
COMMANDS = {
    "solve": (10**5, lambda size: ["solve", saved(psa(size), "x.npz")]),
    "solve --noise": (100, lambda size: ["solve", saved(psa(size), "x.json"), "--noise", 0.05]),
    "solve a PTA": (100, lambda size: ["solve", saved(sparse(4), "x.json"), "--rounds", size]),
    "learn": (1000, lambda size: ["learn", saved(psa(4), "x.json"), "--rounds", size]),
    "learn a record": (1000, lambda size: ["learn", saved(record(size), "x.csv")]),
    "reduce": (10, lambda size: ["reduce", "planted:parity", "--bits", size, "--out", "x.npz"]),
    "cover": (12, lambda size: ["cover", saved(psa(size), "x.json")]),
    "generate": (10**5, lambda size: ["generate", "psa", "--states", size, "--out", "x.npz"]),
    "draw": (20, lambda size: ["draw", saved(psa(size), "x.json"), "--out", "x.svg"]),
    "convert": (10**5, lambda size: ["convert", saved(psa(size), "x.npz"), "x.json"]),
}


def time_function(call):
    return f"{best_time(call, 2)[0] * 1e3:9.1f} ms"


def time_command(arguments):
    with tempfile.TemporaryDirectory() as cache:
        cold, warm = (time_python("-m", "outplay", *arguments, cache=cache) for _ in range(2))
    return f"cold {cold:5.2f} s, warm {warm:5.2f} s"


if __name__ == "__main__":
    parts = {"functions": (FUNCTIONS, time_function), "commands": (COMMANDS, time_command)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("names", nargs="*", help="only the cases that begin with one of these")
    options = parser.parse_args()
    cases, measure = parts[options.part]
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name, (usual, prepare) in cases.items():
            if name.startswith(tuple(options.names) or ""):
                cells = [f"{size:>10,}: {measure(prepare(size))}" for size in (usual, 10 * usual)]
                print(f"{name:26}", *cells, flush=True)
