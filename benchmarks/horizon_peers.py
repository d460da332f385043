"""Other solvers of a game against a PTA. Each returns its best time, and the setting or None."""

import multiprocessing
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

import outplay
from automata.pomdp import to_pomdp

QUICK = 0.5
"""A run of fewer seconds, ours or pomdp-solve's, is timed as the best of three."""
# Each family runs from its quickest setting to its most accurate.
POMDP_SOLVE_SETTINGS = [
    [f"-method grid -fg_type search -fg_points {points}" for points in (10, 30, 100, 1000)],
    [f"-method incprune -epsilon {epsilon}" for epsilon in (1e-2, 1e-3, 1e-4, 1e-6)],
]


def choose_peer():
    if shutil.which("pomdp-solve"):
        return "pomdp-solve", pomdp_solve
    return "Storm (pomdp-solve is not on PATH)", storm


def _lands(value, plan, eps):
    """The peer has the benefit of the doubt: within eps of anywhere between our bounds will do."""
    return plan.lower - eps <= value <= plan.upper + eps


def pomdp_solve(pta, game, plan, eps, patience):
    best, winner = patience, None
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "game.pomdp")
        outplay.save(pta, model, game)
        start = outplay.load(model).start
        for settings in POMDP_SOLVE_SETTINGS:
            for setting in settings:
                try:
                    seconds, vectors = _run_pomdp_solve(model, plan.rounds, setting, best)
                except subprocess.TimeoutExpired:
                    break
                except subprocess.CalledProcessError:
                    continue
                value = (vectors.reshape(-1, len(start) + 1)[:, 1:] @ start).max() / plan.rounds
                if _lands(value, plan, eps):
                    for _ in range(2 if seconds < QUICK else 0):
                        again, _ = _run_pomdp_solve(model, plan.rounds, setting, None)
                        seconds = min(seconds, again)
                    best, winner = seconds, setting
                    break
    return best, winner


def _run_pomdp_solve(model, rounds, setting, timeout):
    # With no stop_delta it would stop once the values change little, short of the horizon.
    command = f"pomdp-solve -pomdp {model.name} -horizon {rounds} -o plan {setting}"
    command += " -stop_criteria bellman -stop_delta 0.0"
    began = time.perf_counter()
    subprocess.run(
        command.split(), cwd=model.parent, capture_output=True, timeout=timeout, check=True
    )
    seconds = time.perf_counter() - began
    return seconds, np.array(model.with_name("plan.alpha").read_text().split(), float)


def storm(pta, game, plan, eps, patience):
    """Storm's belief exploration, on the game unrolled over its rounds. Building is not timed."""
    best, winner = patience, None
    for beliefs in (10**3, 10**4, 10**5):
        context = multiprocessing.get_context("fork")
        results, sender = context.Pipe()
        child = context.Process(target=_run_storm, args=(pta, game, plan.rounds, beliefs, sender))
        child.start()
        sender.close()
        results.recv()
        seconds, value = results.recv() if results.poll(best) else (best, np.nan)
        child.kill()
        child.join()
        if seconds < best and _lands(value, plan, eps):
            best, winner = seconds, f"{beliefs} beliefs"
    return best, winner


def _run_storm(pta, game, rounds, beliefs, sender):
    import stormpy
    import stormpy.pomdp

    pomdp = to_pomdp(pta, game)
    n, k, m = pomdp.n_states, pomdp.n_actions, pomdp.n_observations
    offsets, targets, chances = (part.tolist() for part in pomdp.transitions)
    end = rounds * n
    builder = stormpy.datastructures.SparseMatrixBuilder(
        force_dimensions=False, has_custom_row_grouping=True
    )
    for state in range(end):
        builder.new_row_group(state * k)
        after = state - state % n + n
        for action in range(k):
            row = state % n * k + action
            entries = range(offsets[row], offsets[row + 1])
            moves = (
                [(after + targets[e], chances[e]) for e in entries] if after < end else [(end, 1.0)]
            )
            for target, chance in moves:
                builder.add_next_value(state * k + action, target, chance)
    builder.new_row_group(end * k)
    builder.add_next_value(end * k, end, 1.0)
    labels = stormpy.models.StateLabeling(end + 1)
    for label, state in ("init", int(pomdp.start.argmax())), ("end", end):
        labels.add_label(label)
        labels.add_label_to_state(label, state)
    rewards = [*pomdp.rewards.ravel().tolist() * rounds, 0.0]
    parts = stormpy.models.SparseModelComponents(
        builder.build(),
        labels,
        {"": stormpy.models.SparseRewardModel(optional_state_action_reward_vector=rewards)},
    )
    choices = stormpy.models.ChoiceLabeling(end * k + 1)
    for action in range(k):
        choices.add_label(f"a{action}")
        for choice in range(action, end * k + 1, k):
            choices.add_label_to_choice(f"a{action}", choice)
    parts.choice_labeling = choices
    parts.observability_classes = [state // n * m + state % m for state in range(end + 1)]
    model = stormpy.models.SparsePomdp(parts)
    formula = stormpy.parse_properties('Rmax=? [F "end"]')[0]
    sender.send("built")
    began = time.perf_counter()
    result = stormpy.pomdp.verify_with_belief_unfolding(
        model, formula, max_exploration_size=beliefs
    )
    sender.send((time.perf_counter() - began, result.value / rounds))
