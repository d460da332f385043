"""Measure the adversaries and learners of sections 3 and 4, each figure beside its target.

    python -m benchmarks.history [PART ...] [--seed N]

The parts "solve", "horizon", "command" and "speed" are timings.
"""

import resource
import tempfile
from functools import partial

import numpy as np

import outplay
from benchmarks import history_families as families
from benchmarks.timing import best_time, run_parts, time_python
from outplay import CONTRACT, PENNY_MATCHING, PastSacrifice, SacrificeLearner

CHECKPOINTS = 10**3, 10**4, 10**5


def ratios(rng):
    """Long-run payoff over the optimum, on all 1,013 sets. Targets: 0.5 at worst; probing 0.9."""
    sets = families.index_sets(10)
    optima = [outplay.best_response(PastSacrifice(one), CONTRACT, exact=True).value for one in sets]
    variants = {
        "blocks": lambda _: SacrificeLearner(),
        "safe probing, length 10": lambda _: SacrificeLearner(10),
        "told the largest index": lambda indices: SacrificeLearner(largest=indices[-1]),
    }
    for name, learner in variants.items():
        earned = [families.settled_payoff(learner(one), PastSacrifice(one), 300) for one in sets]
        ratio = np.array(earned) / np.array(optima)
        print(
            f"{name:24} worst {ratio.min()!s:4} mean {float(ratio.mean()):.3f} "
            f"optimal on {(ratio == 1).sum()}"
        )


def dnf(rng):
    """Worst mistakes in 1,000 rounds, on 25 three-term 2-DNFs, with the bound that is proved."""
    for length in (5, 10, 20):
        targets = [families.random_dnf(rng, length) for _ in range(25)]
        n_terms = 8 * length**2
        bounds = {
            outplay.EliminationLearner: n_terms,
            outplay.WinnowLearner: 2 + 9 * (1 + np.log2(n_terms)),
        }
        for learner, bound in bounds.items():
            least = min(
                outplay.play(learner(length), one, PENNY_MATCHING, 1000).total for one in targets
            )
            print(
                f"length {length:2} {learner.__name__:18} {1000 - least:4.0f} (bound {bound:.0f})"
            )


def _gaps_and_mistakes(learner, adversary):
    match = outplay.play(learner(), adversary, CONTRACT, CHECKPOINTS[-1])
    ends = np.array(CHECKPOINTS)
    gaps = (
        outplay.best_response(adversary, CONTRACT).value - match.payoffs.cumsum()[ends - 1] / ends
    )
    return gaps, np.cumsum(match.ours != match.theirs)[ends - 1]


def mistakes(rng):
    """Worst mistakes / payoff gap after 1e3, 1e4 and 1e5 rounds; the target is in brackets."""
    line, corners = partial(families.random_line, rng), partial(families.random_half_spaces, rng)
    rows = [
        ("threshold", [families.random_threshold(rng) for _ in range(50)], "16 / 2.0e-5"),
        ("alpha > 0", [line(np.exp(rng.uniform(-2, 2))) for _ in range(14)], "22 / 1.2e-4"),
        ("alpha <= 0", [line(-rng.uniform(0, 0.99)) for _ in range(10)], "22 / 2.6e-3"),
        ("alpha = 1000", [line(1000) for _ in range(6)], "22 / 1.2e-4"),
        ("2 lines", [corners(2, one % 2) for one in range(6)], "35 / 1.1e-4"),
        ("4 lines", [corners(4, one % 2) for one in range(6)], "48 / 1.8e-4"),
        ("16 lines", [corners(16, one % 2) for one in range(6)], "97 / 3.0e-4"),
    ]
    for name, targets, goal in rows:
        learner = type(outplay.learner_for(targets[0], CONTRACT))
        gaps, counts = np.max([_gaps_and_mistakes(learner, one) for one in targets], axis=0)
        cells = (f"{count:3.0f} / {gap:.1e}" for gap, count in zip(gaps, counts, strict=True))
        print(f"{name:13}", *cells, f"({goal})", sep="   ")


def weights(rng):
    """Median and worst payoff gap in three dimensions after 1e3, 1e4 and 1e5 rounds."""
    for first_move in (0, 1):
        targets = [families.random_weights(rng, first_move) for _ in range(15)]
        gaps = [_gaps_and_mistakes(outplay.WeightsLearner, one)[0] for one in targets]
        cells = map("{:.1e} / {:.1e}".format, np.median(gaps, axis=0), np.max(gaps, axis=0))
        print(f"first move {first_move}", *cells, sep="   ")


def solve(rng):
    """Compile and solve a PastSacrifice of length 22. Target: under 10 s and 2 GB."""
    drawn = [[*rng.choice(np.arange(1, 22), size, replace=False), 22] for size in (2, 4, 10)]
    for indices in [[22], [1, 22], [21, 22], [1, 2, 22], *drawn]:
        adversary = PastSacrifice(indices)
        seconds, plan = best_time(partial(outplay.best_response, adversary, CONTRACT), 1)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        print(
            f"{adversary!r:62} {plan.automaton.n_states:9,} states  value {plan.value:.4f}  "
            f"{seconds:5.2f} s  peak so far {peak:.2f} GB"
        )


def horizon(rng):
    """Dynamic programming over counts, near its limit of size. There is no target."""
    cases = [
        (outplay.Threshold(rng.random()), 20_000),
        (families.random_half_spaces(rng, 4, at_corner=True), 800),
        (families.random_weights(rng, 0), 170),
    ]
    for adversary, rounds in cases:
        work = partial(outplay.best_response, adversary, outplay.PRISONERS_DILEMMA, rounds)
        seconds, plan = best_time(work, 1)
        print(f"{type(adversary).__name__:18} {plan}  {seconds:.2f} s")


def command(rng):
    """The command line, with an empty Numba cache and then a warm one. Target: under 10 s."""
    cases = [
        (PastSacrifice([2, 3, 5]), "solve"),
        (PastSacrifice([1, 22]), "solve"),
        (PastSacrifice([2, 3, 5]), "learn"),
        (PastSacrifice([2, 4, 999]), "learn"),
        (families.random_half_spaces(rng, 4, at_corner=True), "learn"),
    ]
    for adversary, name in cases:
        with tempfile.TemporaryDirectory() as folder:
            outplay.save(adversary, path := f"{folder}/adversary.json")
            arguments = "-m", "outplay", name, path, "--game", "contract"
            cold, warm = (time_python(*arguments, cache=folder) for _ in range(2))
        print(f"{name} {adversary!r:30.30} cold {cold:.2f} s  warm {warm:.2f} s")


def speed(rng):
    """Seconds for 1e6 rounds, and for their first and last tenth. Target: under 20, and flat."""
    formula = families.random_dnf(rng, 20)
    cases = [
        (SacrificeLearner(), PastSacrifice([*rng.integers(1, 1000, 5), 1000])),
        (SacrificeLearner(14), PastSacrifice([*rng.integers(1, 14, 3), 14])),
        (outplay.EliminationLearner(20), formula),
        (outplay.WinnowLearner(20), formula),
        (outplay.ThresholdLearner(), families.random_threshold(rng)),
        (outplay.LinearLearner(), families.random_line(rng, 1000)),
        (outplay.LinearLearner(), outplay.LinearStatistical(-2, rng.random())),
        (outplay.HalfSpacesLearner(), families.random_half_spaces(rng, 16, at_corner=True)),
        (outplay.WeightsLearner(), outplay.LinearStatistical(weights=[[0.3, 1.1], [-1, -0.7]])),
    ]
    for learner, adversary in cases:
        play_on = partial(outplay.play, learner, adversary.player(), CONTRACT, 10**5)
        tenths = [best_time(play_on, 1)[0] for _ in range(10)]
        print(
            f"{type(learner).__name__:19} {adversary!r:50.50} "
            f"{sum(tenths):5.2f}  first {tenths[0]:.2f}  last {tenths[-1]:.2f}"
        )


if __name__ == "__main__":
    parts = ratios, dnf, mistakes, weights, solve, horizon, command, speed
    run_parts(__doc__, parts, lambda options: np.random.default_rng(options.seed))
