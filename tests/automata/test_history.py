import pickle
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.history_families import random_dnf
from outplay import (
    CONTRACT,
    DFA,
    PSA,
    ROCK_PAPER_SCISSORS,
    LimitError,
    ModelError,
    OutplayError,
    PastSacrifice,
    ProfitLimiting,
    RecentHistory,
    best_response,
    play,
)
from tests.reference import reference

COIN, ALWAYS_ZERO, ALWAYS_ONE = PSA([[0, 0]], [0.5]), DFA([[0, 0]], [0]), DFA([[0, 0]], [1])


def sacrificed(indices):
    return lambda u, v: any(v[i - 1] and not u[i - 1] for i in indices)


def no_two_payoffs(u, v):
    return not any(u[i] and v[i] and u[i + 1] and v[i + 1] for i in range(len(u) - 1))


def lopsided(u, v):
    return (u[0] and not v[2]) or (u[1] and v[0]) or not u[3]


DEFINITIONS = [
    (PastSacrifice([2, 3, 7]), sacrificed([2, 3, 7]), [(0, 1)]),
    (PastSacrifice({4}), sacrificed([4]), [(0, 1)]),
    (ProfitLimiting(1), no_two_payoffs, []),
    (ProfitLimiting(2), no_two_payoffs, []),
    (ProfitLimiting(6), no_two_payoffs, []),
    (RecentHistory(lopsided, 4), lopsided, []),
    (RecentHistory(lopsided, 4, [(1, 0), (1, 1)]), lopsided, [(1, 0), (1, 1)]),
    (RecentHistory("u1 & ~v3 | u2 & v1 | ~u4", 50), lopsided, []),
    (RecentHistory("~u1 & v1 | ~u3 & v3", 3, [(0, 1)]), sacrificed([1, 3]), [(0, 1)]),
    (RecentHistory("u1 & ~u1 | v2", 2, [(0, 1)]), lambda u, v: v[1], [(0, 1)]),
]


@pytest.mark.parametrize(("adversary", "function", "start"), DEFINITIONS)
def test_player_and_automaton_follow_the_definition_on_any_moves(adversary, function, start):
    players = [adversary.player(), adversary.to_automaton().player()]
    players.append(pickle.loads(pickle.dumps(type(adversary)(**adversary.arguments()))).player())
    history = start + [(0, 0)] * adversary.length
    for moves in np.random.default_rng(0).integers(2, size=(400, 2)):
        expected = int(function(*zip(*history[: adversary.length], strict=True)))
        for player in players:
            assert player.act() == expected
            player.observe(*moves)
        history.insert(0, tuple(moves))


@pytest.mark.parametrize("case", reference("history")["past_sacrifice"]["cases"], ids=str)
def test_optimum_against_past_sacrifices(case):
    plan = best_response(PastSacrifice(case["S"]), CONTRACT, exact=True)
    assert plan.value == Fraction(case["optimum"])
    match = play(plan.player(), PastSacrifice(case["S"]), CONTRACT, 1000)
    assert match.payoffs[200:].mean() == pytest.approx(plan.value, abs=0.01)


@pytest.mark.parametrize("case", reference("history")["profit_limiting"]["cases"], ids=str)
def test_optimum_against_profit_limiting(case):
    adversary = ProfitLimiting(case["history_length"])
    assert best_response(adversary, CONTRACT, exact=True).value == Fraction(case["optimum"])
    rounds = 10 * (case["history_length"] + 1)
    greedy = play(ALWAYS_ONE, adversary, CONTRACT, rounds)
    assert greedy.total == rounds * Fraction(case["always_one"])


@given(st.sets(st.integers(1, 10), min_size=1))
def test_lemma_3_2_flooding_fills_the_multiples_of_the_gcd(indices):
    gcd, length, size = int(np.gcd.reduce(list(indices))), max(indices), len(indices)
    theirs = play(ALWAYS_ZERO, PastSacrifice(indices), CONTRACT, 300).theirs
    ones = set(np.flatnonzero(theirs) + 1)
    multiples = set(range(gcd, 301, gcd))
    assert ones <= multiples
    assert max(multiples - ones, default=0) < length**2
    optimum = best_response(PastSacrifice(indices), CONTRACT, exact=True).value
    assert optimum <= Fraction(size - 1, size * gcd) <= Fraction(1, gcd)


def test_the_same_adversary_has_the_same_optimum_in_every_form():
    forms = [
        PastSacrifice([1, 2, 4]),
        RecentHistory(sacrificed([1, 2, 4]), 4, start=[(0, 1)]),
        RecentHistory("~u1&v1 | ~u2&v2 | ~u4&v4", 4, start=[(0, 1)]),
    ]
    for options in ({}, {"rounds": 30, "noise": 0.1}):
        values = [best_response(form, CONTRACT, **options).value for form in forms]
        assert values == pytest.approx([values[0]] * 3)


@pytest.mark.parametrize(
    "adversary",
    [
        PastSacrifice([3, 25]),
        PastSacrifice([999, 1000]),
        RecentHistory("u13 & v12 | ~u1", 1000),
        RecentHistory(lopsided, 11),
        RecentHistory(lopsided, 1000),
    ],
    ids=repr,
)
def test_long_histories_play_but_do_not_compile(adversary):
    with pytest.raises(LimitError, match="above the limit"):
        best_response(adversary, CONTRACT)
    assert play(COIN, adversary, CONTRACT, 1100, seed=0).theirs.any()


def test_a_long_python_function_can_be_replaced_but_not_tabulated():
    adversary = RecentHistory(lopsided, 4).replace(length=40)
    assert adversary == RecentHistory(lopsided, 40) != RecentHistory(no_two_payoffs, 40)
    assert RecentHistory("u1", 40) != adversary != RecentHistory(lopsided, 4)
    with pytest.raises(LimitError, match="DNF"):
        adversary.arguments()


@pytest.mark.parametrize(
    "text", ["(NOT u1 AND v_1) or u2", "¬u1 ∧ v1 \N{LOGICAL OR} u2", "v1&&!u1||\n u2 & u2"]
)
def test_formulas_as_people_type_them(text):
    assert RecentHistory(text, 2) == RecentHistory("~u1 & v1 | u2", 2)


@given(st.integers(0, 10**6))
def test_a_formula_means_what_python_makes_of_it(seed):
    adversary = random_dnf(np.random.default_rng(seed), 2, terms=2)
    terms = [term.split(" & ") for term in adversary.arguments()["function"].split(" | ")]

    def function(u, v):
        def holds(word):
            return {"u": u, "v": v}[word[-2]][int(word[-1]) - 1] != word.startswith("~")

        return any(all(map(holds, term)) for term in terms)

    first, second = (
        play(COIN, form, CONTRACT, 100, seed, noise=0.2).theirs
        for form in (adversary, RecentHistory(function, 2))
    )
    assert first.tolist() == second.tolist()


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: PastSacrifice([]), "empty"),
        (lambda: PastSacrifice([0, 1]), "at least 1"),
        (lambda: PastSacrifice("23"), "must be a list"),
        (lambda: PastSacrifice(range(1, 10**12)), "above the limit"),
        (lambda: ProfitLimiting(2.5), "whole number"),
        (lambda: RecentHistory("u3", 2), "1 to 2 back"),
        (lambda: RecentHistory("u0", 2), "1 to 2 back"),
        (lambda: RecentHistory("u1 & (u2 | v1)", 2), "OR of ANDs"),
        (lambda: RecentHistory("(u1 | u2) & (v1 | v2)", 2), "OR of ANDs"),
        (lambda: RecentHistory("u1 | " * 10**4 + "u2", 2), "limit of 10,000 terms"),
        (lambda: RecentHistory([0, 1, 1], 1), r"4\*\*1 moves"),
        (lambda: RecentHistory("u1", 1, start=[(0, 1), (0, 1)]), "at most 1 pairs"),
        (lambda: RecentHistory(lambda u, v: 2, 1).to_automaton(), "not 0 or 1"),
        (lambda: RecentHistory(lambda u, v: None, 1).player().act(), "not 0 or 1"),
    ],
)
def test_bad_arguments_name_the_cause(build, message):
    with pytest.raises(OutplayError, match=message):
        build()


def test_only_two_by_two_games_fit():
    with pytest.raises(ModelError, match="only 2 x 2"):
        play(COIN, ProfitLimiting(2), ROCK_PAPER_SCISSORS, 5)
