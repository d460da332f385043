from fractions import Fraction

import numpy as np
import pytest

import outplay
from benchmarks.horizon_cases import STRUCTURAL, family
from outplay import PENNY_MATCHING, PRISONERS_DILEMMA, PTA, plan_horizon, random_pta
from planners.horizon import kernels, reachable
from tests.horizon_oracles import total_of, tree_optimum
from tests.reference import reference

CASES = reference("horizon")["cases"]


@pytest.mark.parametrize("method", ["auto", "adaptive"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_reference_cases(case, method):
    pta = PTA(np.swapaxes(case["tau"], 0, 1), case["gamma"])
    plan = plan_horizon(pta, case["G"], case["horizon"], method=method, time_limit=None)
    assert plan.converged
    assert plan.upper - plan.lower <= 1e-3 * np.ptp(case["G"])
    slack = case["tolerance"]
    assert plan.total_lower - slack <= case["optimal_total"] <= plan.total_upper + slack
    if "exact" in case and method == "auto":
        plan = plan_horizon(pta, case["G"], case["horizon"], exact=True, time_limit=None)
        assert plan.total_lower == plan.total_upper == Fraction(case["exact"])


@pytest.mark.parametrize("how", ["adaptive", "grid", "exact", "fractions", "lookahead"])
@pytest.mark.parametrize("seed", range(8))
def test_the_tree_is_inside_the_bounds_and_the_player_earns_the_lower(seed, how, monkeypatch):
    k, noise = 2 + seed % 2, 0.1 * (seed // 2 % 2)
    rounds = 10 - 2 * k
    pta = random_pta(3, seed, n_ours=k, n_theirs=k, successors=2, stay=0.5)
    pta = pta.replace(start=[0.5, 0.5, 0] if seed > 3 else 0)
    ours, theirs = np.random.default_rng(seed).integers(-4, 5, (2, k, k))
    game = outplay.Game(ours, adversary_payoffs=theirs)
    if how == "lookahead":
        monkeypatch.setattr(reachable, "_DECISIONS", 300)
    options = {"fractions": {"exact": True}, "lookahead": {"method": "exact"}}.get(
        how, {"method": how}
    )
    plan = plan_horizon(pta, game, rounds, 1e-2, noise=noise, time_limit=None, **options)
    assert (
        plan.total_lower - 1e-9 <= tree_optimum(pta, ours, rounds, noise) <= plan.total_upper + 1e-9
    )
    assert plan.converged or how == "lookahead"
    for payoffs, claim in (ours, plan.lower), (theirs, plan.adversary_payoff):
        earned = total_of(plan.player(), pta, payoffs, rounds, noise)
        assert earned == pytest.approx(float(claim) * rounds, abs=1e-2 * rounds)
    assert total_of(plan.player(), pta, ours, rounds, noise) >= plan.total_lower - 1e-9


@pytest.mark.parametrize("seed", range(4))
def test_the_player_earns_an_extrapolated_bound(seed):
    pta, game = random_pta(3, seed, successors=2, stay=0.3), PENNY_MATCHING
    plan = plan_horizon(pta, game, 203, time_limit=None)
    earned = total_of(plan.player(), pta, game.payoffs, 203)
    assert plan.total_lower - 1e-9 <= earned <= plan.total_upper + 1e-9


@pytest.mark.parametrize(
    ("name", "optimum"),
    list(zip(STRUCTURAL, [None, 0.55, 0.78, None, 0.7], strict=True)),
)
def test_a_million_rounds_with_traps_and_periods(name, optimum):
    plan = plan_horizon(*STRUCTURAL[name], 10**6, method="adaptive", time_limit=None)
    assert plan.converged
    assert optimum is None or plan.lower - 1e-4 <= optimum <= plan.upper + 1e-4


def test_leaps_agree_with_planning_every_round():
    pta, game = STRUCTURAL["noisy grudger"]
    leaping = plan_horizon(pta, game, 30_000, time_limit=None)
    stepping = plan_horizon(pta, game, 30_000, method="grid", resolution=6, time_limit=None)
    assert stepping.lower <= leaping.upper
    assert leaping.lower <= stepping.upper


def test_bounds_hold_when_time_runs_out():
    pta = family("sticky", 4, 5)
    best = plan_horizon(pta, PENNY_MATCHING, 100, time_limit=None)
    for options in {}, {"exact": True}, {"method": "grid"}:
        plan = plan_horizon(pta, PENNY_MATCHING, 100, time_limit=0, **options)
        assert "converged=False" in repr(plan)
        assert plan.lower <= best.upper
        assert best.lower <= plan.upper
        assert total_of(plan.player(), pta, PENNY_MATCHING.payoffs, 100) >= plan.total_lower - 1e-9


def test_progress_rises_to_one():
    shares = []
    plan_horizon(family("sticky", 3, 5), PENNY_MATCHING, 100, progress=shares.append)
    assert shares == sorted(shares)
    assert 0 <= shares[0] < shares[-1] == 1


def test_a_plan_gets_more_stages_when_the_upper_bound_never_settles():
    assert plan_horizon(*STRUCTURAL["gamble"], 10**4, time_limit=None).converged


@pytest.mark.parametrize("case", [("sparse", 3, 5), ("sticky", 3, 2), ("dense", 8, 1)])
def test_interpreted_and_compiled_kernels_agree_to_the_bit(monkeypatch, case):
    plans = []
    for is_compiled in (False, True):
        monkeypatch.setattr(kernels, "worth_compiling", lambda *_, answer=is_compiled: answer)
        plans.append(plan_horizon(family(*case), PENNY_MATCHING, 100, time_limit=None))
    assert (plans[0].lower, plans[0].upper) == (plans[1].lower, plans[1].upper)


@pytest.mark.parametrize("method", ["adaptive", "exact"])
def test_the_player_follows_moves_that_it_did_not_choose(method):
    # Playing 1 in the first round leads to a state that all but always plays 1.
    pta = PTA([[1, 2], [1, 1], [{2: 0.99, 1: 0.01}] * 2], [0.0, 0.0, 1.0])
    player = plan_horizon(pta, PENNY_MATCHING, 8, method=method).player()
    assert player.act() == 0
    player.observe(1, 0)
    assert player.act() == 1


def test_a_large_sparse_pta_with_few_beliefs_is_solved_exactly():
    n = 3000
    moves = [[{(q + 1) % n: 0.5, (q + 2) % n: 0.5}, 0] for q in range(n)]
    plan = plan_horizon(PTA(moves, np.arange(n) % 2), PRISONERS_DILEMMA, 40, time_limit=None)
    assert (plan.method, plan.lower, plan.upper) == ("exact", 5, 5)


@pytest.mark.parametrize(
    ("bad", "words"),
    [
        ({"eps": 0}, "eps"),
        ({"method": "magic"}, "method"),
        ({"resolution": 4}, "grid"),
        ({"method": "grid", "resolution": 10**6}, "limit"),
        ({"method": "grid", "exact": True}, "fractions"),
    ],
)
def test_bad_arguments(bad, words):
    with pytest.raises(outplay.OutplayError, match=words):
        plan_horizon(random_pta(3, 0), PENNY_MATCHING, 10, **bad)
