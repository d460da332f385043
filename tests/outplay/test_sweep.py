import contextlib
import csv
import multiprocessing
import random
import signal
import subprocess
import sys
import time

import pytest

import outplay
from outplay import OutplayError
from outplay.sweeps.grid import read_grid
from outplay.sweeps.runs import perform
from outplay.sweeps.workers import on_local_cores

PLAN = """
adversaries = ["tit-for-two-tats", "=mine.json", {kind = "psa", states = [2, 4]}]
games = ["pd", [[1, 0], [0, 1]], "rps"]
players = ["random", "best-response"]
planners = "cycle"
rounds = 5e1
seeds = 2
"""
SLOW = 'adversaries = "joss"\nplayers = "random"\nrounds = 10_000\nseeds = 24\n'


@pytest.fixture
def plan(tmp_path):
    outplay.save(outplay.strategy("grudger"), tmp_path / "=mine.json")
    (tmp_path / "plan.toml").write_text(PLAN)
    return tmp_path / "plan.toml"


def rows_of(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def start_sweep(plan, out, *options):
    command = [sys.executable, "-m", "outplay", "sweep", plan, "--out", out, *options]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def wait_for_rows(process, out, count):
    while not out.exists() or out.read_text().count("\n") <= count:
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.01)


def test_rows_are_the_matches_and_plans_that_they_name(cli, plan):
    out = plan.with_name("out.csv")
    summary = cli("sweep", plan, "--out", out, "--json").json
    rows = rows_of(out)
    assert [int(row["run"]) for row in rows] == list(range(72))
    assert summary["failed"] == sum(bool(row["error"]) for row in rows) == 16
    assert plan.with_name("out-summary.png").read_bytes().startswith(b"\x89PNG")

    adversary, game = outplay.strategy("tit-for-two-tats"), outplay.PRISONERS_DILEMMA
    match = outplay.play(outplay.strategy("random"), adversary, game, 50, seed=1)
    assert float(rows[1]["payoff"]) == pytest.approx(match.payoff)
    assert float(rows[1]["regret"]) == pytest.approx(202 / 50 - match.payoff)
    assert (rows[2]["regret"], rows[4]["payoff"]) == ("0", "4")
    assert "the game is 3 x 3" in rows[12]["error"]
    assert rows[18]["adversary"] == "'=mine.json"


def test_a_torn_file_resumes_to_the_same_bytes_with_any_workers(plan):
    out = plan.with_name("out.csv")
    outplay.sweep(plan, out, workers=1)
    whole = out.read_bytes()
    header, *lines = whole.splitlines(keepends=True)
    out.write_bytes(b"".join([header, *lines[40:5:-1], lines[50][:-3]]))
    plan.write_text("\ufeff# a comment changes nothing\r\n" + PLAN)
    assert outplay.sweep(plan, out, workers=2).resumed == 35
    assert out.read_bytes() == whole


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_sweep_loses_and_doubles_nothing(tmp_path, stop):
    plan, out = tmp_path / "plan.toml", tmp_path / "out.csv"
    plan.write_text(SLOW)
    with start_sweep(plan, out, "--workers", "1") as process:
        wait_for_rows(process, out, 2)
        process.send_signal(stop)
        assert "Traceback" not in process.stderr.read()  # returns only once the workers are gone
    before = rows_of(out)
    assert 2 <= len(before) < 24
    assert outplay.sweep(plan, out).resumed == len(before)
    assert [int(row["seed"]) for row in rows_of(out)] == list(range(24))
    assert all(row in rows_of(out) for row in before)


def test_the_runs_of_a_dead_worker_are_retried(tmp_path):
    (tmp_path / "plan.toml").write_text(SLOW.replace("24", "5"))
    rows = on_local_cores(iter(read_grid(tmp_path / "plan.toml")), workers=1)
    first = next(rows)
    multiprocessing.active_children()[0].kill()
    assert sorted((row["run"], "error" in row) for row in [first, *rows]) == [
        (run, False) for run in range(5)
    ]


def test_another_plans_file_is_never_overwritten(plan):
    out = plan.with_name("out.csv")
    plan.write_text('adversaries = "=mine.json"\nplanners = "cycle"')
    assert "seconds" in outplay.sweep(plan, out, workers=1, timings=True).rows[0]
    with pytest.raises(OutplayError, match="begun with timings"):
        outplay.sweep(plan, out)
    outplay.save(outplay.strategy("joss"), plan.with_name("=mine.json"))
    for contents in (out.read_bytes(), b"a,b\n1,2\n", b"no line end", b"\xff\x00\n"):
        out.write_bytes(contents)
        with pytest.raises(OutplayError, match=r"out\.csv"):
            outplay.sweep(plan, out, timings=True)
        assert out.read_bytes() == contents


@pytest.mark.parametrize("name", ["learner", "adaptive", "grid", "exact", "long-run", "karp"])
def test_every_kind_of_method(tmp_path, name):
    role = "players" if name == "learner" else "planners"
    (tmp_path / "p.toml").write_text(
        f'adversaries = "always-cooperate"\n{role} = "{name}"\nrounds = 9'
    )
    (run,) = read_grid(tmp_path / "p.toml")
    assert perform(run)["upper"] == pytest.approx(5, abs=0.01)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("seeds", "seed", "no setting 'seed'"),
        ("seeds = 2", "seeds = 1e6", "limit"),
        ("seeds = 2", "seeds = [-1]", "seed"),
        ("5e1", "2.5", "rounds"),
        ("5e1", "", "line 6"),
        ('"cycle"', '"cycel"', "planner must be one of"),
        ('"random"', '"lerner"', "did you mean learner"),
        ("=mine", "yours", r"yours\.json: No such file"),
        ('"psa"', '"nfa"', "kind must be one of"),
        ("5e1", "[" * 200_000 + "]" * 200_000, "nested"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_plan_is_refused_before_anything_is_written(plan, old, new, message):
    plan.write_text(PLAN.replace(old, new))
    with pytest.raises(OutplayError, match=rf"plan\.toml: .*{message}"):
        outplay.sweep(plan, plan.with_name("out.csv"))
    assert not plan.with_name("out.csv").exists()


def test_fuzzed_plans_give_a_grid_or_our_error(plan):
    rng, read = random.Random(0), 0
    for _ in range(600):
        place = rng.randrange(len(PLAN))
        junk = rng.choice(["", "[]", "{}", '""', "-", "9", ",", "[", "nan", "true", "\\u0000", "."])
        plan.write_text(PLAN[:place] + junk + PLAN[place + rng.randrange(4) :])
        with contextlib.suppress(OutplayError):
            read += bool(read_grid(plan).fingerprint())
    assert 0 < read < 600
