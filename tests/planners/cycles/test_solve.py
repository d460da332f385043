import dataclasses
import itertools
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ortools.linear_solver import pywraplp

import outplay
from benchmarks.cycle_families import FAMILIES, instance
from outplay import PRISONERS_DILEMMA, OutplayError, max_mean_cycle, optimal_cycle
from tests.reference import AXELROD_CASES, machine_of

METHODS = pytest.mark.parametrize("method", ["howard", "karp"])


def graph_of(transitions):
    return nx.DiGraph((q, int(t)) for q, row in enumerate(transitions) for t in row)


def linear_program(transitions, rewards, start=0):
    """The least gain for which potentials exist on the reachable states."""
    solver = pywraplp.Solver.CreateSolver("GLOP")
    gain = solver.NumVar(-solver.infinity(), solver.infinity(), "")
    states = nx.descendants(graph_of(transitions), start) | {start}
    potential = {q: solver.NumVar(0, solver.infinity(), "") for q in states}
    for q in states:
        for target, reward in zip(transitions[q], rewards[q], strict=True):
            solver.Add(potential[q] + gain >= float(reward) + potential[target])
    solver.Minimize(gain)
    assert solver.Solve() == solver.OPTIMAL
    return gain.solution_value()


def best_of_all_policies(transitions, rewards):
    def earned(policy):
        path, state = [], 0
        while state not in path:
            path.append(state)
            state = transitions[state][policy[state]]
        cycle = path[path.index(state) :]
        return sum(Fraction(rewards[q][policy[q]]) for q in cycle) / len(cycle)

    return max(map(earned, itertools.product(range(len(rewards[0])), repeat=len(rewards))))


@st.composite
def tables(draw, rewards):
    n, k = draw(st.integers(1, 6)), draw(st.integers(1, 3))

    def table(entries):
        return draw(st.lists(st.lists(entries, min_size=k, max_size=k), min_size=n, max_size=n))

    return table(st.integers(0, n - 1)), table(rewards)


@METHODS
@pytest.mark.parametrize("scale", [1, -1, 1e-200, 1e200])
@pytest.mark.parametrize("seed", range(12))
def test_agrees_with_a_linear_program(method, scale, seed):
    rng = np.random.default_rng(seed)
    shape = [1, 2, 7, 40][seed % 4], 1 + seed % 3
    transitions = rng.integers(shape[0], size=shape)
    rewards = rng.integers(3, size=shape) if seed % 2 else rng.random(shape)
    start = int(rng.integers(shape[0]))
    best = max_mean_cycle(transitions, rewards * scale, start, method=method)
    expected = linear_program(transitions, rewards * np.sign(scale), start)
    assert best.value / abs(scale) == pytest.approx(expected, abs=1e-7)
    assert best.certificate.check()


@METHODS
@given(tables(st.fractions(-(10**25), 10**25) | st.integers(-2, 2)))
def test_exact_values_match_brute_force(method, case):
    best = max_mean_cycle(*case, exact=True, method=method)
    assert best.value == best.upper == best_of_all_policies(*case)
    assert best.certificate.check()


@METHODS
@given(tables(st.sampled_from([-1e250, -1e18, -1.5, 0.0, 1e-30, 3e-30, 1.0, 1.25, 1e18])))
def test_floats_of_very_different_sizes(method, case):
    best = max_mean_cycle(*case, method=method)
    size = max(abs(case[1][q][a]) for q, a in zip(best.cycle_states, best.cycle, strict=True))
    assert abs(best.value - best_of_all_policies(*case)) <= 1e-9 * size
    assert best.certificate.check()


@pytest.mark.parametrize("family", FAMILIES)
def test_compiled_solver_on_every_family(family):
    transitions, rewards = instance(family, 5000, seed=1)
    best = max_mean_cycle(transitions, rewards)
    exact = max_mean_cycle(transitions, np.rint(rewards * 1e6), exact=True)
    assert best.certificate.check()
    assert exact.certificate.check()
    assert best.value == pytest.approx(exact.value / 10**6, abs=1e-10)
    small = instance(family, 300, seed=2)
    assert max_mean_cycle(*small).value == pytest.approx(
        max_mean_cycle(*small, method="karp").value
    )


@METHODS
def test_ring_on_which_floating_point_policy_iteration_never_stops(method):
    rewards = [[806524.81], [27727.15], [48140.88]]
    best = max_mean_cycle([[1], [2], [0]], rewards, exact=True, method=method)
    assert best.value == Fraction(88239284, 300)


def test_long_cycles_that_differ_slightly():
    n = 20_000
    transitions = np.tile(np.roll(np.arange(n), -1)[:, None], 2)
    rewards = np.random.default_rng(0).random((n, 1)) + np.array([0, 1e-7])
    assert max_mean_cycle(transitions, rewards).cycle == (1,) * n


@pytest.mark.parametrize("seed", range(30))
def test_long_cycles_that_tie(seed):
    rng = np.random.default_rng(seed)
    transitions, _ = instance("localring", 120, seed)
    rewards = rng.integers(3, size=transitions.shape)
    best = max_mean_cycle(transitions, rewards, exact=True)
    assert best.value == max_mean_cycle(transitions, rewards, exact=True, method="karp").value


def test_long_prefix():
    secret = np.random.default_rng(0).integers(2, size=100_000)
    plan = optimal_cycle(outplay.combination_lock(secret), outplay.CONTRACT)
    assert plan.prefix == tuple(secret)


def test_unreachable_cycle_is_ignored_and_prefix_is_shortest():
    best = max_mean_cycle([[1, 2], [2, 2], [2, 2], [3, 3]], [[9, 0], [9, 9], [0, 1], [1e30, 7]])
    assert (best.value, best.prefix, best.cycle, best.cycle_states) == (1, (1,), (1,), (2,))


def test_a_false_certificate_is_rejected():
    proof = max_mean_cycle([[0, 1], [0, 1]], [[1, 4], [-1, 0]], exact=True).certificate
    for change in [
        {"value": Fraction(2)},
        {"value": Fraction(1), "cycle": np.array([0])},
        {"value": Fraction(4), "cycle": np.array([1])},
        {"value": Fraction(1), "cycle": np.array([0]), "states": np.array([0])},
    ]:
        assert not dataclasses.replace(proof, **change).check()


@METHODS
@pytest.mark.parametrize("seed", range(6))
def test_networkx_graphs_with_dead_ends(method, seed):
    rng = np.random.default_rng(seed)
    graph = nx.relabel_nodes(nx.gnp_random_graph(9, 0.25, seed, directed=True), "n{}".format)
    graph.add_edges_from([("n0", "n1"), ("n1", "n0"), ("n1", "end")])
    nx.set_edge_attributes(graph, {edge: int(rng.integers(-9, 9)) for edge in graph.edges}, "pay")
    cycles = nx.simple_cycles(graph.subgraph(nx.descendants(graph, "n0") | {"n0"}))
    expected = max(Fraction(nx.path_weight(graph, [*c, c[0]], "pay"), len(c)) for c in cycles)
    best = max_mean_cycle(graph, "pay", "n0", exact=True, method=method)
    assert best.value == expected
    assert Fraction(sum(graph.edges[e]["pay"] for e in best.cycle), len(best.cycle)) == expected
    assert best.certificate.check()


def test_multigraph_names_its_parallel_edges():
    graph = nx.MultiDiGraph([(0, 0, {"weight": 1}), (0, 0, {"weight": 2})])
    assert max_mean_cycle(graph).cycle == ((0, 0, 1),)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([[0, 2], [0, 1]], [[0, 0], [0, 0]]), r"transitions\[0\]\[1\] is 2"),
        (([[0, 1], [0, 1]], [[0, 0], [np.nan, 0]]), r"rewards\[1\]\[0\] is nan"),
        (([[0, 1], [0, 1]], [[0, 0]]), "shapes"),
        (([[0]], [[0]], 1), "start is 1"),
        (([[0, 0]], [[1e308, -1e308]]), "within"),
        ((nx.DiGraph([(0, 1, {"weight": 1})]),), "no cycle"),
        ((nx.DiGraph([(0, 0)]),), "'weight' of edge"),
        ((nx.Graph([(0, 0)]),), "directed"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(OutplayError, match=message):
        max_mean_cycle(*arguments)


@pytest.mark.parametrize(
    "case", [c for c in AXELROD_CASES if not c["needs_own_action"]], ids=lambda case: case["name"]
)
def test_reference_strategies(case):
    adversary = machine_of(case)
    plan = optimal_cycle(adversary, PRISONERS_DILEMMA, exact=True)
    assert plan.value == pytest.approx(case["long_run"], abs=1e-8)
    if "long_run_exact" in case:
        assert plan.value == Fraction(case["long_run_exact"])
    is_random = (adversary.bias % 1).any()
    rounds = len(plan.prefix) + len(plan.cycle) * (20_000 if is_random else 3)
    match = outplay.play(plan.player(), adversary, PRISONERS_DILEMMA, rounds, seed=0)
    earned = match.payoffs[len(plan.prefix) :].mean()
    assert earned == pytest.approx(plan.value, abs=0.06 if is_random else 1e-12)


@pytest.mark.parametrize("seed", range(20))
def test_player_pushed_off_its_cycle_plays_the_best_one_left(seed):
    rng = np.random.default_rng(seed)
    sinking = np.maximum(rng.integers(12, size=(12, 2)), np.arange(12)[:, None] // 4 * 4)
    dfa = outplay.DFA(sinking, rng.integers(2, size=12))
    player, state = optimal_cycle(dfa, PRISONERS_DILEMMA).player(), 0
    for ours in rng.integers(2, size=6):
        player.observe(ours, dfa.outputs[state])
        state = dfa.transitions[state, ours]
    match = outplay.play(player, dfa.replace(start=state), PRISONERS_DILEMMA, 30_000)
    best = linear_program(sinking, dfa.expected_payoffs(PRISONERS_DILEMMA), state)
    assert match.payoff == pytest.approx(best, abs=0.003)


def test_an_adversary_with_no_best_cycle_is_sent_to_best_response():
    with pytest.raises(OutplayError, match="best_response"):
        optimal_cycle(outplay.strategy("extortion"), PRISONERS_DILEMMA)
