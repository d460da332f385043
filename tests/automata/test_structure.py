import itertools
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest

import outplay
from automata.generators import KINDS, random_automaton
from outplay import DFA, PRISONERS_DILEMMA, PSA, PTA, JointPSA, ModelError
from tests.oracles import behaviour, one_of_each
from tests.reference import AXELROD_CASES

EACH = pytest.mark.parametrize("automaton", [*one_of_each(1), *one_of_each(2, 2, 3)], ids=repr)


@EACH
@pytest.mark.parametrize(
    "convert", [outplay.simplest, outplay.to_pta, outplay.coins_into_transitions, outplay.minimise]
)
def test_conversions_keep_the_chance_of_every_match(automaton, convert):
    assert behaviour(convert(automaton)) == pytest.approx(behaviour(automaton))


@EACH
def test_coins_move_into_transitions(automaton):
    pta = outplay.coins_into_transitions(automaton)
    assert set(pta.bias.ravel()) == {0, 1}
    assert pta.n_states <= automaton.n_states * automaton.n_theirs


def test_conversions_up_and_back_down():
    dfa = outplay.strategy("tit-for-two-tats")
    for wider in (outplay.to_psa, outplay.to_joint_psa, outplay.to_pta):
        assert outplay.to_dfa(wider(dfa)) == dfa
    with pytest.raises(ModelError, match="no DFA"):
        outplay.to_dfa(outplay.strategy("random"))
    with pytest.raises(ModelError, match="no PSA"):
        outplay.to_psa(outplay.strategy("extortion"))


def count_distinct_states(dfa):
    """States differ if some word shorter than n ends in different outputs."""
    signatures = [(output,) for output in dfa.outputs]
    for _ in range(dfa.n_states):
        numbers = {signature: number for number, signature in enumerate(set(signatures))}
        signatures = [
            (numbers[signatures[q]], *(numbers[signatures[t]] for t in row))
            for q, row in enumerate(dfa.transitions)
        ]
    graph = nx.DiGraph((q, t) for q, row in enumerate(dfa.transitions.tolist()) for t in row)
    return len({signatures[q] for q in nx.descendants(graph, dfa.start) | {dfa.start}})


@pytest.mark.parametrize("seed", range(40))
def test_minimise_finds_the_fewest_states(seed):
    rng = np.random.default_rng(seed)
    n, k, copies = rng.integers(1, 15), rng.integers(1, 4), rng.integers(1, 4)
    table = np.tile(rng.integers(n, size=(n, k)), (copies, 1))
    dfa = DFA(
        table + n * rng.integers(copies, size=table.shape), np.tile(rng.random(n) < 0.2, copies)
    )
    small = outplay.minimise(dfa)
    assert small.n_states == count_distinct_states(dfa)
    word = rng.integers(k, size=300)
    assert np.array_equal(small.player().respond(word), dfa.player().respond(word))


def test_minimise_a_long_lock():
    assert outplay.minimise(outplay.random_lock(50_000, seed=0)).n_states == 50_000


def test_minimise_keeps_what_only_noise_reaches():
    assert outplay.minimise(JointPSA([[[0, 1]], [[1, 1]]], [0, 1])).n_states == 2


def test_minimise_lumps_a_pta():
    pta = PTA([[{1: 0.1, 2: 0.2, 0: 0.7}], [0], [3], [{1: 0.3, 3: 0.7}]], [0, 1, 1, 0])
    small = outplay.minimise(pta)
    assert small.n_states == 2
    assert small.successors(0, 0, exact=True) == {0: Fraction(7, 10), 1: Fraction(3, 10)}


@pytest.mark.parametrize("permutation", [False, True])
@pytest.mark.parametrize("seed", range(10))
def test_homing_sequence_tells_the_final_state(seed, permutation):
    dfa = outplay.minimise(outplay.random_dfa(3 + 3 * seed, seed, permutation=permutation))
    psa = PSA(dfa.transitions, 0.25 + dfa.outputs / 2)
    word = outplay.homing_sequence(psa)
    assert len(word) <= psa.n_states**2
    ends = {}
    for start in range(psa.n_states):
        *passed, end = itertools.accumulate(word, lambda q, a: psa.transitions[q, a], initial=start)
        assert ends.setdefault(tuple(psa.bias[passed, 1]), end) == end


@EACH
def test_networkx_round_trip(automaton):
    named = automaton.replace(state_names=[f"<q{q}>" for q in range(automaton.n_states)])
    for model in (automaton, named):
        assert outplay.from_networkx(outplay.to_networkx(model)) == model


def test_graph_with_payoffs_gives_the_same_best_cycle():
    psa = outplay.random_psa(30, seed=3)
    best = outplay.max_mean_cycle(outplay.to_networkx(psa, PRISONERS_DILEMMA))
    assert best.value == pytest.approx(outplay.optimal_cycle(psa, PRISONERS_DILEMMA).value)


def test_graph_made_by_hand():
    graph = nx.MultiDiGraph()
    graph.add_nodes_from([("calm", {"output": 0}), ("angry", {"output": 1})])
    graph.add_edges_from((q, t, {"ours": a}) for q in graph for a, t in enumerate(graph))
    assert outplay.from_networkx(graph) == DFA([[0, 1]] * 2, [0, 1], state_names=["calm", "angry"])
    graph.remove_edge("angry", "calm")
    with pytest.raises(ModelError, match="'angry' has no edge"):
        outplay.from_networkx(graph)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("states", [2, 9, 60])
def test_generators_are_seeded_and_strongly_connected(kind, states):
    game = outplay.ROCK_PAPER_SCISSORS
    automaton = random_automaton(kind, states, game, seed=5)
    assert automaton == random_automaton(kind, states, game, seed=5)
    assert (automaton.n_states, automaton.n_ours, automaton.n_theirs) == (states, 3, 3)
    assert nx.is_strongly_connected(outplay.to_networkx(automaton))
    if kind == "permutation":
        assert (np.sort(automaton.transitions.T) == np.arange(states)).all()


@pytest.mark.parametrize(
    ("game", "kind", "locked"), [(outplay.CONTRACT, DFA, 0), (outplay.PENNY_MATCHING, PSA, 0.5)]
)
def test_combination_locks(game, kind, locked):
    lock = outplay.combination_lock([1, 0, 0, 1], game)
    assert type(lock) is kind
    assert lock.bias[:, 1].tolist() == [locked] * 4 + [1]
    plan = outplay.optimal_cycle(lock, game)
    assert (plan.value, plan.prefix, plan.cycle) == (1, (1, 0, 0, 1), (1,))


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("tit-for-tat", "TitForTat"),
        ("suspicious-tit-for-tat", "SuspiciousTitForTat"),
        ("tit-for-two-tats", "TitFor2Tats"),
        ("two-tits-for-tat", "TwoTitsForTat"),
        ("grudger", "Grudger"),
        ("win-stay-lose-shift", "WinStayLoseShift"),
        ("generous-tit-for-tat", "GTFT"),
        ("extortion", "ZDExtort2"),
    ],
)
def test_catalogue_matches_independent_machines(ours, theirs):
    machine = next(case["machine"] for case in AXELROD_CASES if case["name"] == theirs)
    other = JointPSA(machine["next"], [1 - chance for chance in machine["p_C"]])
    assert behaviour(outplay.strategy(ours), 4) == pytest.approx(behaviour(other, 4), abs=1e-8)


@pytest.mark.parametrize(
    ("name", "their_payoff"),
    [
        ("extortion", lambda ours: 2 * ours - 1),
        ("generous-zero-determinant", lambda ours: 2 * ours - 3),
    ],
)
def test_zero_determinant_strategies_enforce_their_line(name, their_payoff):
    match = outplay.play(
        outplay.strategy("random"), outplay.strategy(name), PRISONERS_DILEMMA, 30_000, 0
    )
    assert match.adversary_payoff == pytest.approx(their_payoff(match.payoff), abs=0.08)
