"""Measure `ModelLearner` against real strategies and random automata, beside its targets.

    python -m benchmarks.model_learner [PART ...] [--seed N]

The learner's constants were chosen on the tuning half of the opponents alone. The parts
"tournament" and "machines" need Axelrod, and "speed" is a timing.
"""

import itertools
import tempfile
from functools import partial

import numpy as np

import outplay
from benchmarks.learning_families import FAMILIES, hidden_automaton
from benchmarks.timing import best_time, run_parts, time_python
from outplay import CONTRACT, PENNY_MATCHING, PRISONERS_DILEMMA, ModelLearner
from tests.reference import AXELROD_CASES, machine_of, reference

CHAMPIONS = "EvolvedFSM6", "EvolvedLookerUp2_2_2", "EvolvedHMM5"


def tuning_half(axelrod):
    """Every other name, of the reference strategies in order and then the rest by alphabet."""
    names = [case["name"] for case in reference("axelrod")["strategies"]]
    names += sorted({kind.__name__ for kind in axelrod.short_run_time_strategies} - set(names))
    return set(names[::2])


def print_by_half(name, earned, possible, is_tuning):
    groups = {"all": slice(None), "tuning": is_tuning, "held out": ~is_tuning}
    figures = (
        f"{group} {np.sum(earned[rows]) / np.sum(possible[rows]):.3f}"
        for group, rows in groups.items()
    )
    print(f"{name:22}", *figures, sep="  ", flush=True)


def tournament(rng):
    """Mean score in 200 rounds against each short-run-time strategy. Target: above the others."""
    import axelrod

    opponents, tuning = axelrod.short_run_time_strategies, tuning_half(axelrod)
    is_tuning = np.array([kind.__name__ in tuning for kind in opponents])
    seeds = rng.integers(2**31, size=len(opponents)).tolist()
    entrants = {"ModelLearner": outplay.to_axelrod(ModelLearner)}
    entrants |= {name: getattr(axelrod, name)() for name in CHAMPIONS[:2]}
    print(f"{len(opponents)} opponents, {is_tuning.sum()} of them in the tuning half")
    for name, entrant in entrants.items():
        scores = []
        for kind, seed in zip(opponents, seeds, strict=True):
            match = axelrod.Match((entrant.clone(), kind()), turns=200, seed=seed)
            match.play()
            scores.append(match.final_score_per_turn()[0])
        print_by_half(name, np.array(scores), np.ones(len(scores)), is_tuning)


def machines(rng):
    """Share of the best response's total in 2,000 rounds on the reference machines. Target: 0.9."""
    import axelrod

    tuning = tuning_half(axelrod)
    is_tuning = np.array([case["name"] in tuning for case in AXELROD_CASES])
    best = np.array([case["total_2000"] for case in AXELROD_CASES])
    entrants = [("ModelLearner", partial(ModelLearner, PRISONERS_DILEMMA, 2000))] * 3
    entrants += [(name, lambda _, name=name: getattr(axelrod, name)()) for name in CHAMPIONS]
    print(f"{len(best)} machines, {is_tuning.sum()} of them in the tuning half")
    for name, new_player in entrants:
        totals = [
            outplay.play(new_player(rng), machine_of(case), PRISONERS_DILEMMA, 2000, rng).total
            for case in AXELROD_CASES
        ]
        print_by_half(name, np.array(totals), best, is_tuning)


def regret(rng):
    """Regret per round over 100,000 rounds, exploring included, in 8 matches. Target: mean 0.02."""
    rounds = 10**5
    for family, states in itertools.product(FAMILIES, (5, 10, 20)):
        regrets = []
        for game, told in [*itertools.product((CONTRACT, PENNY_MATCHING), (rounds, None))] * 2:
            adversary = hidden_automaton(family, states, int(rng.integers(2**31)))
            match = outplay.play(ModelLearner(game, told, rng), adversary, game, rounds, rng)
            regrets.append(float(outplay.optimal_cycle(adversary, game).value) - match.payoff)
        print(
            f"{family:14}{states:3} states  mean {np.mean(regrets):.4f}  worst {max(regrets):.4f}",
            flush=True,
        )


def speed(rng):
    """Seconds for a match. Targets: 1 for 200 rounds, and 20 for 100,000."""
    script = (
        "from outplay import *; game = PRISONERS_DILEMMA; "
        "play(ModelLearner(game, 200, 0), strategy('joss'), game, 200, 0)"
    )
    with tempfile.TemporaryDirectory() as cache:
        cold, warm = (time_python("-c", script, cache=cache) for _ in range(2))
    print(f"a new process and 200 rounds: {cold:.1f} with nothing compiled, then {warm:.2f}")
    seed = int(rng.integers(2**31))
    adversaries = {
        "tit-for-tat": outplay.strategy("tit-for-tat"),
        "always-cooperate": outplay.strategy("always-cooperate"),
        "a fair coin": outplay.strategy("random"),
        **{f"{family}, 20 states": hidden_automaton(family, 20, seed) for family in FAMILIES},
        "a slow PTA": outplay.random_pta(4, seed, stay=0.99),
    }

    def play(adversary, rounds):
        learner = ModelLearner(PRISONERS_DILEMMA, rounds, seed)
        return outplay.play(learner, adversary, PRISONERS_DILEMMA, rounds, seed)

    play(adversaries["random, 20 states"], 5000)  # loads the compiled code
    for name, adversary in adversaries.items():
        short, long = (best_time(partial(play, adversary, n), 1)[0] for n in (200, 10**5))
        print(f"{name:26} 200 rounds {short:.2f}   100,000 rounds {long:.1f}", flush=True)


if __name__ == "__main__":
    parts = tournament, machines, regret, speed
    run_parts(__doc__, parts, lambda options: np.random.default_rng(options.seed))
