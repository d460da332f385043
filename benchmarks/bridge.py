"""DOT files and the inference of Axelrod's strategies beside AALpy, and the time to draw.

Needs the axelrod and peers extras.
"""

import argparse
import contextlib
import io
import random
import statistics
import tempfile
from pathlib import Path

import aalpy

import outplay
from benchmarks.timing import best_time
from tests.reference import AXELROD_CASES, machine_of


def dot(seed, folder):
    for states in (1_000, 100_000):
        compare_dot(outplay.random_dfa(states, seed), folder / "a.dot")


def compare_dot(dfa, path):
    write, _ = best_time(lambda: outplay.save(dfa, path), 2)
    read, loaded = best_time(lambda: outplay.load(path), 2)
    their_read, machine = best_time(lambda: aalpy.load_automaton_from_file(path, "moore"), 2)
    with contextlib.redirect_stdout(io.StringIO()):
        their_write, _ = best_time(lambda: aalpy.save_automaton_to_file(machine, path), 1)
    assert loaded == dfa
    for job, ours, theirs in (("read", read, their_read), ("write", write, their_write)):
        times = f"{ours:.3f} s, AALpy {theirs:.3f} s"
        print(f"{job} {dfa.n_states:,} states: {times}, {theirs / ours:.2f}x (target 2x)")


def infer(seed, folder):
    """Infer each reference strategy that is not a table, and compare it with the reference."""
    import axelrod

    random.seed(seed)
    cases = [case for case in AXELROD_CASES if case["source"] == "lstar"]
    for name, method in (("outplay", outplay.from_axelrod), ("AALpy's L*", aalpy_model)):
        times, n_wrong = [], 0
        for case in cases:
            player = getattr(axelrod, case["name"])()
            seconds, model = best_time(lambda: method(player), 1)  # noqa: B023
            times.append(seconds)
            n_wrong += table_of(model) != table_of(machine_of(case))
        speed = f"median {statistics.median(times):.2f} s, most {max(times):.2f} s"
        print(f"{name}: {n_wrong} of {len(cases)} models wrong (target 0); {speed}")


def aalpy_model(strategy):
    """Run L* with AALpy's random-walk test at its default settings."""
    import axelrod

    class System(aalpy.SUL):
        def pre(self):
            strategy.reset()
            self.us = axelrod.Player()
            self.move = strategy.strategy(self.us)

        def post(self):
            pass

        def step(self, letter):
            if letter is not None:
                strategy.update_history(self.move, axelrod.Action(letter))
                self.us.update_history(axelrod.Action(letter), self.move)
                self.move = strategy.strategy(self.us)
            return self.move.value

    system = System()
    test = aalpy.RandomWalkEqOracle([0, 1], system)
    machine = aalpy.run_Lstar([0, 1], system, test, "moore", print_level=0)
    number = machine.states.index
    table = [[number(state.transitions[move]) for move in (0, 1)] for state in machine.states]
    outputs = [state.output for state in machine.states]
    return outplay.DFA(table, outputs, number(machine.initial_state))


def table_of(model):
    smallest = outplay.minimise(outplay.to_dfa(model))
    return smallest.transitions.tolist(), smallest.outputs.tolist()


def draw(seed, folder):
    for states in (20, 1_000, 1_000_000):
        plan = outplay.optimal_cycle(outplay.random_dfa(states, seed), outplay.PRISONERS_DILEMMA)
        for kind in ("svg", "png"):
            seconds, _ = best_time(lambda: outplay.draw(plan, folder / f"a.{kind}"), 2)  # noqa: B023
            print(f"draw a plan for {states:,} states as {kind}: {seconds:.2f} s")


def main():
    parts = {"dot": dot, "infer": infer, "draw": draw}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in [options.only] if options.only else parts:
            parts[name](options.seed, Path(folder))


if __name__ == "__main__":
    main()
