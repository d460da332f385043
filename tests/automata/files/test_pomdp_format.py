import json
import random

import numpy as np
import pytest

import outplay
from automata.files.pomdp_format import parse
from tests.horizon_oracles import tree_optimum
from tests.oracles import one_of_each

HEADER = "discount: 0.9\nvalues: reward\nstates: dry wet\nactions: 2\nobservations: no yes\n"
PLAIN = HEADER + (
    "T: 0\n1 0\n0 1\nT: 1\n0.5 0.5\n0.5 0.5\nO: *\n0.8 0.2\n0.3 0.7\n"
    "R: 0 : dry : * : * -1\nR: 1 : * : * : * 2\n"
)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("T: 0\n1 0\n0 1", "T:0 identity # stays"),
        ("T: 1\n0.5 0.5\n0.5 0.5", "T: 1 uniform"),
        ("T: 1\n0.5 0.5\n0.5 0.5", "T: 1 : * reset"),
        ("T: 0\n1 0\n0 1", "T: * : * : * 0.3 T: 0 : dry 1 0 T: 0 : 1 : 0 0 T: 0:wet:wet 1e0"),
        ("* -1", "* - 1.0"),
        ("R: 1 : * : * : * 2", "R: 1 : * : * 2 2"),
        ("R: 1 : * : * : * 2", "R: 1 : * 2 2 2 2"),
        ("yes\n", "yes\nstart: uniform\n"),
        ("yes\n", "yes\nstart: .5 5e-1\n"),
        ("yes\n", "yes\nstart include: dry 1\n"),
    ],
)
def test_every_form_reads_the_same(old, new):
    assert old in PLAIN
    assert parse(PLAIN.replace(old, new)) == parse(PLAIN)


@pytest.mark.parametrize("start", ["start: wet", "start: 1", "start exclude: dry", "start: 0 1"])
def test_a_certain_start(start):
    assert parse(PLAIN.replace("yes\n", f"yes\n{start}\n")).start.tolist() == [0, 1]


def test_a_cost_may_depend_on_the_end_state_and_the_observation():
    pomdp = parse(PLAIN.replace("reward", "cost") + "R: 1 : dry : wet : yes 22\n")
    np.testing.assert_allclose(pomdp.rewards, [[1, -2 - 0.5 * 0.7 * 20], [0, -2]])


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("0.3 0.7", "0.4 0.7", "line 14: O for action 0 and state wet sums to 1.1"),
        ("0 : dry", "0 : damp", "line 15: 'damp' is not one of the 2 states"),
        ("1 0\n0 1", "1 0\n0", "line 8: expected 4 numbers, but found 3"),
        ("1 0\n0 1", "1 0\n0 1 0", "line 8: the number 0 is one more"),
        ("T: 0\n1 0\n0 1\n", "", "without giving T for action 0"),
        ("discount: 0.9\n", "", "'discount:' must be given"),
        ("dry wet", "2000000000", "at most"),
        ("* 2", "* nan", "line 16: expected a number"),
    ],
)
def test_faults_are_named(old, new, words):
    with pytest.raises(outplay.OutplayError, match=words):
        parse(PLAIN.replace(old, new))


def test_fuzz():
    rng, words = random.Random(0), PLAIN.replace(":", " : ").split()
    spare = [
        *words,
        "start",
        "include",
        "uniform",
        "identity",
        "reset",
        "-",
        "1e999",
        "9" * 50,
        "#",
    ]
    read = 0
    for _ in range(1500):
        changed = list(words)
        for _ in range(rng.randint(1, 3)):
            place = rng.randrange(len(changed))
            changed[place : place + rng.randint(0, 2)] = rng.choices(spare, k=rng.randint(0, 2))
        try:
            read += parse(" ".join(changed)).n_states > 0
        except outplay.OutplayError:
            continue
    assert read


def test_a_written_automaton_has_the_same_optimum(tmp_path):
    game = outplay.PRISONERS_DILEMMA
    for automaton in one_of_each(3):
        outplay.save(automaton, tmp_path / "a.pomdp", game)
        pomdp = outplay.load(tmp_path / "a.pomdp")
        plan = outplay.plan_horizon(pomdp, None, 5, method="exact", time_limit=None)
        assert plan.total_lower == pytest.approx(tree_optimum(automaton, game.payoffs, 5))


def test_round_trip(tmp_path):
    pomdp = parse(PLAIN.replace("reward", "cost").replace("* -1", "* 1e-9"))
    outplay.save(pomdp, tmp_path / "a.pomdp")
    assert outplay.load(tmp_path / "a.pomdp") == pomdp


@pytest.mark.parametrize("method", ["adaptive", "exact"])
def test_a_discounted_total_stops_growing(method):
    plan = outplay.plan_horizon(parse(PLAIN), None, 10**9, method=method, time_limit=None)
    assert (plan.total_lower, plan.total_upper) == pytest.approx((20, 20), abs=0.03)


def test_public_files(public_files):
    folder = public_files / "pomdp"
    for source in json.loads((folder / "SOURCES.json").read_text())["files"]:
        if not source["totals"]:
            with pytest.raises(outplay.FileError, match=r"line \d+"):
                outplay.load(folder / source["file"])
        for rounds, total in source["totals"].items():
            pomdp = outplay.load(folder / source["file"])
            plan = outplay.plan_horizon(pomdp, None, int(rounds), 1e-5, time_limit=None)
            slack = 1e-5 * max(1, abs(total))  # pomdp-solve does not rescale rows that miss 1
            assert plan.converged, (source["file"], rounds)
            assert plan.total_lower - slack <= total <= plan.total_upper + slack, source["file"]
