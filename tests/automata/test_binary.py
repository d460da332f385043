"""What every adversary of sections 3 and 4 must do."""

import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from outplay import (
    CONTRACT,
    HalfSpaces,
    LinearStatistical,
    OutplayError,
    PastSacrifice,
    ProfitLimiting,
    RecentHistory,
    Threshold,
    best_response,
    load,
    play,
    save,
)

ADVERSARIES = [
    PastSacrifice([2, 3, 5]),
    ProfitLimiting(3),
    RecentHistory("~u1 & v1 | ~u2 & v2", 2, start=[(0, 1)]),
    RecentHistory(lambda u, v: u[0] != v[1], 2),
    Threshold("1/3"),
    LinearStatistical(2, 0.12345678901234566),
    LinearStatistical(weights=[[1, 0], [3, "-1/7"]], first_move=1),
    HalfSpaces([(0.5, 0.4), (4, -1)]),
]
each_adversary = pytest.mark.parametrize("adversary", ADVERSARIES, ids=repr)

scalars = st.none() | st.booleans() | st.integers() | st.integers(0, 2) | st.floats()
texts = st.text(max_size=4) | st.text("uv12~&|() /-.e", max_size=12)
json_values = st.recursive(
    scalars | texts,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(texts, inner, max_size=2),
    max_leaves=8,
)


@each_adversary
@pytest.mark.parametrize("extension", ["json", "npz"])
def test_saves_and_loads(adversary, extension, tmp_path):
    save(adversary, tmp_path / f"adversary.{extension}")
    loaded = load(tmp_path / f"adversary.{extension}")
    assert loaded == adversary
    assert hash(loaded) == hash(adversary)


@each_adversary
def test_the_plan_earns_its_value(adversary):
    plan = best_response(adversary, CONTRACT, 60)
    assert play(plan.player(), adversary, CONTRACT, 60).payoff == pytest.approx(plan.value)


@each_adversary
def test_solve_takes_its_file(adversary, cli, tmp_path):
    path = tmp_path / "adversary.json"
    save(adversary, path)
    solved = cli("solve", path, "--game", "contract", "--json").json
    assert solved["value"] == pytest.approx(best_response(adversary, CONTRACT).value)


@pytest.mark.parametrize("adversary", [ADVERSARIES[0], *ADVERSARIES[4:]], ids=repr)
def test_learn_nears_the_optimum_from_its_file(adversary, cli, tmp_path):
    path = tmp_path / "adversary.json"
    save(adversary, path)
    learned = cli("learn", path, "--game", "contract", "--rounds", 2000, "--json").json
    assert learned["payoff"] == pytest.approx(best_response(adversary, CONTRACT).value, abs=0.02)


@each_adversary
@settings(max_examples=60)
@given(data=st.data())
def test_any_json_value_is_taken_or_refused_cleanly(adversary, data):
    field = data.draw(st.sampled_from(list(adversary.arguments())))
    changed = adversary
    with contextlib.suppress(OutplayError):
        changed = adversary.replace(**{field: data.draw(json_values)})
    assert changed.player().act() in (0, 1)
    assert type(changed)(**changed.arguments()) == changed
    assert repr(changed).startswith(type(adversary).__name__)
