"""The long-run best response to a JointPSA, beside Storm: ``python -m benchmarks.long_run``."""

import argparse

import stormpy

import outplay
from benchmarks.timing import best_time

GAME = outplay.PRISONERS_DILEMMA


def storm_model(machine):
    builder = stormpy.datastructures.SparseMatrixBuilder(
        force_dimensions=False, has_custom_row_grouping=True
    )
    tables = zip(machine.transitions.tolist(), machine.bias.tolist(), strict=True)
    for state, (moves, bias) in enumerate(tables):
        builder.new_row_group(2 * state)
        for ours, targets in enumerate(moves):
            chances = dict.fromkeys(sorted(targets), 0.0)
            for target, chance in zip(targets, bias, strict=True):
                chances[target] += chance
            for target, chance in chances.items():
                builder.add_next_value(2 * state + ours, target, chance)
    labels = stormpy.models.StateLabeling(machine.n_states)
    labels.add_label("init")
    labels.add_label_to_state("init", machine.start)
    payoffs = machine.expected_payoffs(GAME).ravel().tolist()
    rewards = {"": stormpy.models.SparseRewardModel(optional_state_action_reward_vector=payoffs)}
    return stormpy.models.SparseMdp(
        stormpy.models.SparseModelComponents(builder.build(), labels, rewards)
    )


def compare(states, seed):
    """Storm is timed on its finished model and at its default precision, 1e-6."""
    machine = outplay.random_joint_psa(states, seed)
    model, formula = storm_model(machine), stormpy.parse_properties("Rmax=? [LRA]")[0]
    ours, plan = best_time(lambda: outplay.best_response(machine, GAME))
    theirs, result = best_time(lambda: stormpy.model_checking(model, formula), 2)
    value = result.get_value_vector()[machine.start]
    print(
        f"{states:,} states, seed {seed}: {ours:.3f} s, Storm {theirs:.3f} s, "
        f"{theirs / ours:.1f}x (target 2x); values {plan.value:.9f}, {value:.9f}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--states", type=int, default=10**5)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    for seed in range(options.seed, options.seed + 3):
        compare(options.states, seed)
