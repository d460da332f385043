import itertools
import pickle
from fractions import Fraction

import numpy as np
import pytest

import outplay
from outplay import PRISONERS_DILEMMA as PD
from outplay import PTA, JointPSA, best_response, strategy
from tests.horizon_oracles import long_run_of, total_of, tree_optimum
from tests.reference import AXELROD_CASES, machine_of


def machine_with_traps(seed, states, k=2):
    """Not strongly connected, and half its coins are certain, so traps and periods are common."""
    rng = np.random.default_rng(seed)
    bias = rng.dirichlet(np.ones(k), states)
    bias[::2] = np.eye(k)[rng.integers(k, size=len(bias[::2]))]
    table = rng.integers(states, size=(states, k, k))
    table[-1], table[-2] = states - 1, states - 2
    return JointPSA(table, bias), outplay.Game(rng.integers(-3, 6, (k, k)))


@pytest.mark.parametrize("case", AXELROD_CASES, ids=lambda case: case["name"])
def test_reference_values(case):
    machine = machine_of(case)
    assert best_response(machine, PD).value == pytest.approx(case["long_run"], rel=1e-8)
    for rounds in (200, 2000):
        total = best_response(machine, PD, rounds).total_lower
        assert total == pytest.approx(case[f"total_{rounds}"], rel=1e-8)


def test_noise_is_axelrods():
    case = next(case for case in AXELROD_CASES if case["name"] == "ZDExtort2")["noise_0.05"]
    extortion = outplay.memory_one(8 / 9, 1 / 2, 1 / 3, 0)
    assert best_response(extortion, PD, noise=0.05, exact=True).value == Fraction(25, 12)
    assert best_response(extortion, PD, 200, 0.05).total_lower == pytest.approx(case["total_200"])


@pytest.mark.parametrize("seed", range(16))
def test_long_run_is_the_best_of_all_policies(seed):
    k, noise = 2 + (seed % 4 == 0), 0.1 * (seed % 3 == 0)
    machine, game = machine_with_traps(seed, 8 - 2 * k + 2, k)
    policies = itertools.product(range(k), repeat=machine.n_states)
    best = max(long_run_of(policy, machine, game.payoffs, noise) for policy in policies)
    plan = best_response(machine, game, noise=noise)
    assert plan.value == pytest.approx(best)
    assert float(best_response(machine, game, noise=noise, exact=True).value) == pytest.approx(best)
    assert best_response(machine, game, 10**12, noise).value == pytest.approx(best, abs=1e-7)
    if plan.policy is not None:
        assert long_run_of(plan.policy, machine, game.payoffs, noise) == pytest.approx(best)


@pytest.mark.parametrize("seed", range(8))
def test_rounds_agree_with_the_tree_and_the_player_earns_them(seed):
    noise = 0.1 * (seed % 2)
    machine, game = machine_with_traps(seed, 6, 2 + seed // 4)
    plan = best_response(machine, game, 5, noise)
    assert plan.total_lower == pytest.approx(tree_optimum(machine, game.payoffs, 5, noise))
    plan = best_response(machine, game, 301, noise)
    earned = total_of(plan.player(), machine, game.payoffs, 301, noise)
    assert earned == pytest.approx(plan.total_upper)


@pytest.mark.parametrize("shape", ["mixing", "traps", "ring"])
def test_large_machines(shape):
    machine = outplay.random_joint_psa(420, 1)
    if shape == "traps":
        machine = machine_with_traps(1, 520)[0]
    if shape == "ring":
        table = (np.arange(420)[:, None, None] + np.array([[1, 1], [1, 2]])) % 420
        machine = machine.replace(transitions=table)
    plan = best_response(machine, PD)
    far = best_response(machine, PD, 10**12, time_limit=None) if shape != "ring" else plan
    assert plan.value == pytest.approx(far.value, abs=1e-6)
    assert long_run_of(plan.policy, machine, PD.payoffs) == pytest.approx(plan.value)


def test_a_trap_counts_however_rarely_noise_springs_it():
    patient = outplay.DFA([[0, state + 1] for state in range(12)] + [[12, 12]], [0] * 12 + [1])
    assert best_response(patient, PD, noise=0.01).value == pytest.approx(1.0299)


@pytest.mark.parametrize("rounds", [None, 10**6])
def test_ties_go_to_the_adversary(rounds):
    game = outplay.Game([[1, 1], [1, 1]], adversary_payoffs=[[0, 0], [2, 2]])
    for name in ("tit-for-tat", "extortion"):
        plan = best_response(strategy(name), game, rounds)
        assert (plan.value, plan.adversary_payoff) == pytest.approx((1, 2))


def test_a_huge_offset_does_not_hide_the_stakes():
    plan = best_response(strategy("tit-for-two-tats"), PD.payoffs + 1e13, 1000)
    assert plan.value - 1e13 == pytest.approx(4, abs=0.01)


def test_long_run_against_a_pta_never_counts_on_a_small_risk():
    grudger = PTA([[0, 1], [{0: 0.7, 1: 0.3}, {1: 0.5, 2: 0.5}], [2, 2]], [0.1, 0.4, 0.95])
    plan = best_response(grudger, PD, eps=0.03, time_limit=None)
    assert plan.lower == pytest.approx(2.7)
    assert 2.7 <= plan.upper < 2.9


@pytest.mark.parametrize("adversary", [strategy("grudger"), outplay.random_pta(3, 0)])
@pytest.mark.parametrize("rounds", [None, 30])
def test_plans_can_be_pickled(adversary, rounds):
    plan = best_response(adversary, PD, rounds, noise=0.1)
    twin = pickle.loads(pickle.dumps(plan))
    assert (twin.player().act(), twin.adversary_payoff) == (
        plan.player().act(),
        plan.adversary_payoff,
    )


@pytest.mark.parametrize("bad", [{"rounds": 0}, {"rounds": 1e13}, {"noise": 2}, {"time_limit": -1}])
def test_bad_arguments(bad):
    with pytest.raises(outplay.OutplayError, match=next(iter(bad))):
        best_response(strategy("grudger"), PD, **bad)
