"""Time protocol values, the planner on reductions, and building; tabulate gaps and locks.

    python -m benchmarks.hardness [PART ...] [--files FOLDER] [--sharpssat BINARY] [--seed N]

The parts "files" and "planner" need a folder of .sdimacs files, such as those of the NTU ALCom
Lab's ssat-benchmarks.
"""

import resource
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

import outplay
from benchmarks.timing import run_parts

GAME = outplay.PRISONERS_DILEMMA


def timed(function, *arguments, **options):
    start = time.perf_counter()
    return function(*arguments, **options), time.perf_counter() - start


def random_3cnf(senders, n_clauses, rng):
    variables = np.array([rng.choice(len(senders), 3, replace=False) for _ in range(n_clauses)]) + 1
    clauses = variables * rng.choice([-1, 1], variables.shape)
    return outplay.ArthurMerlinGame(dict(enumerate(senders, 1)), clauses.tolist())


def sample_files(options):
    if options.files is None:
        print("skipped: give --files")
    return sorted(options.files.glob("*.sdimacs")) if options.files else []


def report_value(name, path, options):
    value, seconds = timed(lambda: outplay.load(path).value())
    line = f"{name:34} {float(value):<12.6g} {seconds * 1000:9.1f} ms"
    if options.sharpssat:
        command = [options.sharpssat.resolve(), "-s", path]
        _, peer = timed(subprocess.run, command, capture_output=True, check=True)
        line += f"   SharpSSAT {peer * 1000:8.1f} ms, {peer / seconds:.2f} times ours"
    print(line)


def files(options):
    """Load and value() on each file. Target: under 1 s each."""
    for path in sample_files(options):
        report_value(path.name, path, options)


def values(options):
    """Load and value() on random 3-CNF, in blocks of Merlin's bits (E) and coins (R)."""
    import ortools.sat.python.cp_model  # noqa: F401  (not to be timed)

    rng = np.random.default_rng(options.seed)
    merlin, coin = ["merlin"], ["0.37"]
    shapes = {
        "(E1 R1) x 16, 64 clauses": ((merlin + coin) * 16, 64),
        "R15 E35, 120 clauses": (coin * 15 + merlin * 35, 120),
        "E20 R20, 80 clauses": (merlin * 20 + coin * 20, 80),
        "E40 R4 E60, 350 clauses": (merlin * 40 + coin * 4 + merlin * 60, 350),
        "E100 R3 E100, 780 clauses": (merlin * 100 + coin * 3 + merlin * 100, 780),
    }
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "random.sdimacs"
        for name, shape in shapes.items():
            outplay.save(random_3cnf(*shape, rng), path)
            report_value(name, path, options)


def planner(options):
    """The general planner, exact, on each file's reduction. Target: 8 of 10 within 60 s each."""
    confirmed = []
    for path in sample_files(options):
        protocol = outplay.load(path)
        reduction = outplay.reduce_to_pta(protocol, GAME)
        pta, rounds = reduction.pta, reduction.rounds
        plan, seconds = timed(outplay.plan_horizon, pta, GAME, rounds, exact=True, time_limit=60)
        confirmed.append(plan.lower == reduction.optimal_payoff(protocol.value()) == plan.upper)
        print(
            f"{path.name:34} {pta.n_states:6,} states {seconds:6.2f} s  confirmed: {confirmed[-1]}"
        )
    print(f"{sum(confirmed)} of {len(confirmed)} confirmed")


def build(options):
    """Build and save as .npz. Target: linear; 1,000 variables in under 20 s and 3 GB."""
    rng = np.random.default_rng(options.seed)
    # The last case has probabilities that no float stands for, so it keeps Fractions.
    for size, coin in (250, "1/2"), (500, "1/2"), (1000, "1/2"), (1000, "0.1234567"):
        senders = rng.choice(["merlin", coin], size).tolist()
        protocol = random_3cnf(senders, 4 * size + (coin != "1/2"), rng)
        reduction, building = timed(outplay.reduce_to_pta, protocol, GAME)
        with tempfile.TemporaryDirectory() as folder:
            _, saving = timed(outplay.save, reduction.pta, Path(folder) / "hard.npz")
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        print(
            f"{size:5,} variables, coins of {coin:9} {reduction.pta.n_states:10,} states  "
            f"build {building:5.2f} s  save {saving:5.2f} s  peak so far {peak:.2f} GB"
        )
        del reduction


def gaps(options):
    """The gap as a share of high - low. Targets: 1/(4m) for one pass, 1/8 for passes="auto"."""
    for bits in (10, 30, 100):
        protocol = outplay.planted_pair("clauses", bits, seed=options.seed)[1].protocol
        for passes in (1, "auto"):
            reduction = outplay.reduce_to_pta(protocol, GAME, passes=passes)
            share = reduction.gap / (reduction.gadgets.high - reduction.gadgets.low)
            print(
                f"{bits:4} bits, m = {reduction.n_checks:3}, passes {passes:>4}: "
                f"{reduction.pta.n_states:7,} states {reduction.rounds:8,} rounds  "
                f"gap {float(share):.5f}"
            )


def locks(options):
    """Rounds that random play takes to open a lock. Target: they double with each bit."""
    for bits in range(4, 13, 2):
        print(outplay.lock_opening_times(bits, trials=200, seed=options.seed))


if __name__ == "__main__":
    run_parts(
        __doc__,
        (build, files, values, planner, gaps, locks),
        files={"type": Path, "help": "a folder of .sdimacs files"},
        sharpssat={"type": Path, "help": "the SharpSSAT program, to compare with"},
    )
