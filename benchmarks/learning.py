"""Measure `learn_model` and `HomingLearner`, each figure beside its target.

    python -m benchmarks.learning [PART ...] [--seed N] [--runs N]

The parts "large" and "speed" are timings. The others print processor time only for comparison.
"""

import resource
import tempfile
import time
from pathlib import Path

import numpy as np

import outplay
from automata.jit import compiled
from benchmarks import learning_peers as peers
from benchmarks.learning_families import hidden_automaton
from benchmarks.timing import best_time, run_parts, time_python
from outplay import CONTRACT, PENNY_MATCHING, PRISONERS_DILEMMA, ROCK_PAPER_SCISSORS
from planners.learning.sweep import sweep

CLOSE = 0.02
GAMES = CONTRACT, PENNY_MATCHING


def uniform_play(adversary, rounds, seed):
    """Return our moves, the adversary's, and the adversary as it stands afterwards."""
    ours = np.random.default_rng(seed).integers(adversary.n_ours, size=rounds)
    player = adversary.player(seed)
    return ours, player.respond(ours), adversary.replace(start=player.state)


def shortfall(model, adversary, game):
    """Return how far the model's best reply falls below the optimum, from both their starts."""
    player = outplay.best_response(model, game).player()
    earned = outplay.play(player, adversary, game, 300_000, seed=0).payoff
    return outplay.best_response(adversary, game).value - earned


def going_on(model):
    return model.replace(start=model.fit.last_state)


def _peer_shortfall(model, adversary, game):
    match = outplay.play(peers.BeliefPlayer(model, game), adversary, game, 6000, seed=0)
    rewards, state, earned = adversary.expected_payoffs(game), adversary.start, []
    for action in match.ours:
        earned.append(rewards[state, action])
        state = adversary.transitions[state, action]
    return outplay.best_response(adversary, game).value - np.mean(earned[1000:])


def _random_psas(states, rounds, restarts, seeds):
    close = dict.fromkeys(["going on", "in a new match", rounds, 2 * rounds], 0)
    seconds, trusted = dict.fromkeys(close, 0.0), 0
    for run, seed in enumerate(seeds):
        adversary, game = hidden_automaton("random", states, seed), GAMES[run % 2]
        ours, theirs, afterwards = uniform_play(adversary, rounds, seed)
        began = time.process_time()
        model = outplay.learn_model(ours, theirs, seed)
        seconds["going on"] += time.process_time() - began
        close["going on"] += shortfall(going_on(model), afterwards, game) <= CLOSE
        close["in a new match"] += shortfall(model, adversary, game) <= CLOSE
        trusted += model.fit.trusted
        for length in rounds, 2 * rounds:
            ours, theirs, afterwards = uniform_play(adversary, length, seed)
            began = time.process_time()
            peer = peers.baum_welch(ours, theirs, states, restarts, seed)
            seconds[length] += time.process_time() - began
            close[length] += _peer_shortfall(peer, afterwards, game) <= CLOSE
    runs = len(seeds)
    print(
        f"learn_model, {rounds:6,} rounds: {close['going on']} of {runs} going on, "
        f"{close['in a new match']} in a new match; {trusted} trusted; "
        f"{seconds['going on'] / runs:.1f} s a run"
    )
    for length in rounds, 2 * rounds:
        print(
            f"Baum-Welch,  {length:6,} rounds: {close[length]} of {runs}; "
            f"{restarts} restarts, {seconds[length] / runs:.1f} s a run"
        )


def twenty(seeds):
    """Plans within 0.02, 20 random states. Targets: 18 of 20; Baum-Welch at twice the rounds."""
    _random_psas(20, 3000, 8, seeds)


def fifty(seeds):
    """Plans within 0.02, 50 random states. Targets: 17 of 20; Baum-Welch at twice the rounds."""
    _random_psas(50, 10_000, 4, seeds)


def large(seeds):
    """100 random states from 30,000 rounds. Targets: 60 s and 1 GB."""
    for seed in seeds[:4]:
        adversary = hidden_automaton("random", 100, seed)
        ours, theirs, afterwards = uniform_play(adversary, 30_000, seed)
        began = time.perf_counter()
        model = outplay.learn_model(ours, theirs, seed)
        seconds = time.perf_counter() - began
        worst = max(shortfall(going_on(model), afterwards, game) for game in GAMES)
        print(f"{model}, trusted {model.fit.trusted}, {worst:.3f} short, {seconds:.1f} s")
    print(f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


def _is_same_dfa(model, dfa):
    """Say whether the model, from one of its states, plays just as the DFA does."""
    starts = range(model.n_states) if isinstance(model, outplay.DFA) else ()
    return outplay.minimise(dfa) in (outplay.minimise(model.replace(start=q)) for q in starts)


def dfas(seeds):
    """DFAs recovered exactly. Target: from half the rounds that AALpy's run_hW took on each."""
    for states in 10, 20, 50:
        lengths, exact, undecided = [], dict.fromkeys([1, 2, 4], 0), 0
        for seed in seeds:
            dfa = hidden_automaton("deterministic", states, seed)
            peer, rounds = peers.run_hw(dfa, seed)
            lengths.append(rounds)
            exact[1] += _is_same_dfa(peer, dfa)
            for part in 2, 4:
                ours, theirs, _ = uniform_play(dfa, rounds // part, seed)
                model = outplay.learn_model(ours, theirs, seed)
                exact[part] += (is_same := _is_same_dfa(model, dfa))
                is_as_good = isinstance(model, outplay.DFA) and model.n_states <= states
                undecided += part == 2 and is_as_good and not is_same
        print(
            f"{states} states: run_hW {exact[1]} of {len(seeds)} in a median "
            f"{np.median(lengths):,.0f} rounds; learn_model {exact[2]} from half of its rounds "
            f"({undecided} more fit the record as well as the truth), {exact[4]} from a quarter"
        )


def _prediction_error(model, adversary, seed):
    """Return the mean gap between the two's coins over a new match, once both have settled."""
    ours, theirs, _ = uniform_play(adversary, 3000, seed + 1)
    states, gaps = (model.start, adversary.start), []
    for moves in zip(ours, theirs, strict=True):
        gaps.append(np.abs(model.bias[states[0]] - adversary.bias[states[1]]).sum() / 2)
        pairs = zip((model, adversary), states, strict=True)
        states = [each.joint_transitions[state, *moves] for each, state in pairs]
    return np.mean(gaps[100:])


def kinds(seeds):
    """Other adversaries. Targets: 2 states under noise, 1 for pure noise, the others recovered."""
    noisy, noise = outplay.PSA([[0, 1], [0, 1]], [0.05, 0.95]), outplay.strategy("random")
    for name, adversary, rounds in ("noisy tit-for-tat", noisy, 2000), ("pure noise", noise, 500):
        models = [outplay.learn_model(*uniform_play(adversary, rounds, s)[:2], s) for s in seeds]
        right = sum(model.n_states == adversary.n_states for model in models)
        print(f"{name}, {rounds:,} rounds: {adversary.n_states} states in {right} of {len(seeds)}")
    families = {
        "memory-one": lambda s: outplay.memory_one(*np.random.default_rng(s).random(4)),
        "3 actions, 10 states": lambda s: hidden_automaton("random", 10, s, actions=3),
        "permutation, 20 states": lambda s: hidden_automaton("permutation", 20, s),
    }
    games = PRISONERS_DILEMMA, ROCK_PAPER_SCISSORS, CONTRACT
    for (name, make), game in zip(families.items(), games, strict=True):
        errors, close = [], 0
        for seed in seeds:
            ours, theirs, afterwards = uniform_play(make(seed), 10_000, seed)
            model = going_on(outplay.learn_model(ours, theirs, seed))
            errors.append(_prediction_error(model, afterwards, seed))
            close += shortfall(model, afterwards, game) <= CLOSE * game.payoff_range
        print(
            f"{name}, 10,000 rounds: {close} of {len(seeds)} plans within 2% of the payoff range; "
            f"coins off by {np.mean(errors):.3f} on average, {max(errors):.3f} at worst"
        )


def homing(seeds):
    """HomingLearner, every round played. Target: 2 and 3 states, a permutation among them."""
    cases = ("random", 2, 4), ("permutation", 2, 4), ("random", 3, 2), ("permutation", 3, 2)
    for family, states, steps in cases:
        rounded = (
            drawn.replace(bias=np.rint(drawn.bias[:, 1] * steps) / steps)
            for drawn in (hidden_automaton(family, states, seeds[0] + n) for n in range(1000))
        )
        adversary = next(each for each in rounded if outplay.minimise(each).n_states == states)
        cover = outplay.cover_time(adversary).upper
        learner = outplay.HomingLearner(CONTRACT, states, cover, 1 / steps, seed=seeds[0])
        began = time.process_time()
        model = learner.learn(adversary, seeds[0])
        twins = [outplay.minimise(adversary.replace(start=q)) for q in range(states)]
        is_exact = outplay.minimise(model).replace(our_actions=None, their_actions=None) in twins
        print(
            f"{family}, {states} states, cover time {cover}, grid 1/{steps}: exact {is_exact}; "
            f"{learner.rounds_played:.1e} rounds of at most {learner.rounds_needed:.1e}; "
            f"{time.process_time() - began:.0f} s"
        )


def speed(seeds):
    """`outplay learn FILE`, cold and warm. Target: the sweep compiles once for all sizes."""
    adversaries = {
        "tit-for-tat, 200 rounds": (outplay.strategy("tit-for-tat"), 200),
        "generous tit-for-tat, 200 rounds": (outplay.strategy("generous-tit-for-tat"), 200),
        "20 states, 3,000 rounds": (hidden_automaton("random", 20, seeds[0]), 3000),
        "20 states, 1,000,000 rounds": (hidden_automaton("random", 20, seeds[0]), 10**6),
    }
    for name, (adversary, rounds) in adversaries.items():
        ours, theirs, _ = uniform_play(adversary, rounds, seeds[0])
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "match.csv")
            outplay.save(outplay.Match(ours, theirs, PRISONERS_DILEMMA), path)
            cold, warm = (time_python("-m", "outplay", "learn", path, cache=folder) for _ in "cw")
        inside, _ = best_time(lambda: outplay.learn_model(ours, theirs, 0), 2)  # noqa: B023
        print(f"{name}: cold {cold:.2f} s, warm {warm:.2f} s, learn_model alone {inside:.2f} s")
    print(f"compiled versions of the sweep: {len(compiled(sweep).signatures)}")


if __name__ == "__main__":
    run_parts(
        __doc__,
        (twenty, fifty, large, dfas, kinds, homing, speed),
        lambda options: range(1000 * options.seed, 1000 * options.seed + options.runs),
        runs={"type": int, "default": 20},
    )
