import itertools
import pickle
import random
from fractions import Fraction

import numpy as np
import pytest

import outplay
from hardness import clause_search, search
from outplay import ArthurMerlinGame, Circuit, Diagram
from tests.hardness.oracles import clause_score, game_tree_value, random_protocol

SENDERS = ["merlin", "merlin", "1/2", "2/7", 1]


def check_value_and_strategy(protocol, score, mode="acceptance"):
    value = game_tree_value(protocol, score)
    assert protocol.value(mode) == value
    assert game_tree_value(protocol, score, strategy=protocol.best_strategy(mode)) == value
    return value


@pytest.mark.parametrize("mode", ["acceptance", "fraction"])
def test_clauses_agree_with_the_game_tree(mode):
    for seed in range(250):
        protocol = random_protocol(seed, most_bits=8, most_clauses=9)
        check_value_and_strategy(protocol, clause_score(protocol, mode), mode)


def test_cp_sat_agrees_with_the_game_tree(monkeypatch):
    calls = []
    solve = clause_search.solve_scenarios
    monkeypatch.setattr(clause_search, "MANY_MERLIN_BITS", 1)
    monkeypatch.setattr(clause_search, "TRIAL_STEPS_PER_CLAUSE", 0)
    monkeypatch.setattr(clause_search, "solve_scenarios", lambda *a: calls.append(a) or solve(*a))
    for seed in range(60):
        rng = random.Random(seed)
        # The fine chances differ by less than CP-SAT's whole weights can show.
        senders = ["merlin"] * 4 + ["1/3", "0.5000000000000001", "0.4999999999999999", 0]
        bits = {variable: rng.choice(senders) for variable in range(1, 8)}
        clauses = [
            [v * rng.choice([1, -1]) for v in rng.sample(list(bits), 3)]
            for _ in range(rng.randint(8, 30))
        ]
        protocol = ArthurMerlinGame(bits, clauses)
        check_value_and_strategy(protocol, clause_score(protocol, "acceptance"))
    assert len(calls) > 40


def test_hundreds_of_merlin_bits_after_a_few_coins():
    rng = random.Random(5)
    secret = {variable: rng.choice([1, -1]) for variable in range(4, 304)}
    clauses = [[1, 2, 3]]
    while len(clauses) < 1100:
        clause = [v * rng.choice([1, -1]) for v in rng.sample(list(secret), 3)]
        if any(literal * secret[abs(literal)] > 0 for literal in clause):
            clauses.append(clause)
    bits = dict.fromkeys([1, 2, 3], "1/3") | dict.fromkeys(secret, "merlin")
    protocol = ArthurMerlinGame(bits, clauses)
    assert protocol.value() == protocol.acceptance(protocol.best_strategy()) == Fraction(19, 27)


def random_diagram(rng, variables):
    nodes, below = {}, [True, True, False]
    for variable in reversed(variables):
        names = range(len(nodes), len(nodes) + 2)  # the names 0 and 1 are not verdicts
        nodes |= {name: (variable, rng.choice(below), rng.choice(below)) for name in names}
        below += [*names, *names]
    return Diagram(dict(reversed(nodes.items())))


def test_diagrams_and_their_clauses_agree_with_the_game_tree():
    values = set()
    for seed in range(80):
        rng = random.Random(seed)
        bits = {variable: rng.choice(SENDERS) for variable in rng.sample(range(1, 9), 5)}
        checks = [random_diagram(rng, list(bits)) for _ in range(rng.randint(1, 3))]
        protocol = ArthurMerlinGame(bits, checks + [list(bits)[:2]] * (seed % 2))
        value = check_value_and_strategy(protocol, protocol.accepts)
        assert protocol.as_cnf().value() == value
        values.add(value)
    assert len(values) > 8


def test_circuits_agree_with_the_game_tree():
    for seed in range(80):
        rng = random.Random(seed)
        bits = {variable: rng.choice(SENDERS) for variable in range(1, 6)}
        gates = {}
        for name in "abcde":
            kind = rng.choice(["and", "or", "xor", "nand", "nor", "xnor", "not"])
            wires = [1, -2, 3, -4, 5, *gates, *gates]
            gates[name] = (kind, *rng.choices(wires, k=1 if kind == "not" else rng.randint(1, 3)))
        protocol = ArthurMerlinGame(bits, Circuit(gates))
        check_value_and_strategy(protocol, protocol.accepts)


@pytest.mark.parametrize(
    ("kind", "table"),
    [
        ("and", "0001"),
        ("or", "0111"),
        ("xor", "0110"),
        ("nand", "1110"),
        ("nor", "1000"),
        ("xnor", "1001"),
    ],
)
def test_truth_tables(kind, table):
    protocol = ArthurMerlinGame({1: 0.5, 2: 0.5}, Circuit({"out": (kind, 1, 2)}))
    verdicts = [protocol.accepts(sent) for sent in itertools.product((0, 1), repeat=2)]
    assert verdicts == [digit == "1" for digit in table]


def test_a_search_deeper_than_the_stack():
    length = 1500
    nodes = {
        (at, odd): (at, (at + 1, odd), (at + 1, 1 - odd)) if at < length else (at, odd > 0, odd < 1)
        for at in range(1, length + 1)
        for odd in (0, 1)
    }
    protocol = ArthurMerlinGame(dict.fromkeys(range(1, length + 1), "1/3"), Diagram(nodes))
    assert protocol.value() == (1 - Fraction(1, 3) ** length) / 2


def test_the_best_strategy_recovers_from_bits_that_it_did_not_choose():
    strategy = ArthurMerlinGame({1: "merlin", 2: "merlin"}, [[1, 2], [-1, -2]]).best_strategy()
    first = strategy(())
    assert [strategy((first,)), strategy((1 - first,))] == [1 - first, first]
    with pytest.raises(outplay.ArgumentError, match="not Merlin's turn"):
        strategy((0, 1))


def test_forgetting_solved_parts_changes_nothing(monkeypatch):
    monkeypatch.setattr(search, "_REMEMBERED_BYTES", 1000)
    no = outplay.planted_pair("clauses", 16, "2/7", seed=3)[1]
    assert no.protocol.value() == Fraction(2, 7)


def test_progress_rises_to_one():
    shares = []
    outplay.planted_pair("parity", 14, seed=1)[1].protocol.value(progress=shares.append)
    assert len(shares) > 5
    assert shares[-1] == 1
    assert min(np.diff(shares)) > -1e-9


def test_equality_sees_the_order_of_sending():
    protocol = ArthurMerlinGame({1: "merlin", 2: 0.5}, np.array([[1, 2]]))
    assert protocol == ArthurMerlinGame({1: "Merlin", 2: "1/2"}, [(1, 2)])
    assert protocol == pickle.loads(pickle.dumps(protocol)) == protocol.replace()
    assert protocol != ArthurMerlinGame({2: 0.5, 1: "merlin"}, [[1, 2]])


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: ArthurMerlinGame([1, 2], []), "bits must map"),
        (lambda: ArthurMerlinGame({0: 0.5}, []), "variables are 1 to"),
        (lambda: ArthurMerlinGame({-1: 0.5}, []), "no sign"),
        (lambda: ArthurMerlinGame({1: 1.5}, []), "variable 1 must be 'merlin' or a chance"),
        (lambda: ArthurMerlinGame({1: "arthur"}, []), "variable 1 must be"),
        (lambda: ArthurMerlinGame({1: float("nan")}, []), "variable 1 must be"),
        (lambda: ArthurMerlinGame({1: 0.5}, [[1], [2]]), "check 2 reads variable 2"),
        (lambda: ArthurMerlinGame({1: 0.5}, [[1, 0]]), "clause 1 has 0"),
        (lambda: ArthurMerlinGame({1: 0.5}, [1]), "not a list of literals"),
        (lambda: ArthurMerlinGame({1: 0.5}, "1 0"), "the verifier must be"),
        (lambda: Diagram({"a": (1, "b", True)}), "leads to 'b'"),
        (lambda: Diagram({"a": (1, 0, 1)}), "leads to 0"),
        (lambda: Diagram({"a": (1, True)}), "if_zero, if_one"),
        (lambda: ArthurMerlinGame({1: 0.5}, Diagram({"a": (1, "a", True)})), "order of sending"),
        (lambda: Circuit({"a": ("and", 1, "a")}), "no earlier gate"),
        (lambda: Circuit({"a": ("maybe", 1)}), "must be one of and, or"),
        (lambda: Circuit({"a": ("not", 1, 2)}), "one input"),
        (lambda: ArthurMerlinGame({1: 0.5}, []).value("best"), "mode must be"),
        (lambda: ArthurMerlinGame({1: 0.5}, []).accepts([]), "sends 1 bits"),
        (lambda: ArthurMerlinGame({1: "merlin"}, []).acceptance(lambda _: 2), "0 or 1"),
    ],
)
def test_bad_input_is_named(build, message):
    with pytest.raises(outplay.OutplayError, match=message):
        build()
