import json
from fractions import Fraction

import pytest

import outplay
from hardness.reduction import Reduction


@pytest.fixture
def guess(tmp_path):
    path = tmp_path / "guess.sdimacs"
    path.write_text("p cnf 2 2\ne 1 0\nr 0.5 2 0\n1 2 0\n-1 -2 0\n")
    return path


def test_reduce_saves_and_verifies(cli, guess, tmp_path):
    out = tmp_path / "hard.json"
    answer = cli("reduce", guess, "--reward-rounds", 3, "--out", out, "--verify", "--json").json
    assert (answer["rounds"], answer["verified"]) == (9, True)
    assert (answer["exact"]["value"], answer["exact"]["optimal_payoff"]) == ("1/2", "8/3")
    plan = outplay.plan_horizon(outplay.load(out), outplay.PRISONERS_DILEMMA, 9, exact=True)
    assert plan.lower == Fraction(8, 3)


def test_words_for_a_person(cli, guess):
    status, out, _ = cli("reduce", guess, "--game", "contract", "--reward-rounds", 3, "--verify")
    assert status == 0
    assert "optimal payoff  15/28" in out
    assert "confirms" in out


def test_modes_and_passes(cli, guess):
    options = ["--game", "contract", "--reward-rounds", 3, "--json"]
    assert cli("reduce", guess, "--mode", "fraction", *options).json["optimal_payoff"] == 5 / 8
    assert cli("reduce", guess, "--passes", 2, *options).json["optimal_payoff"] == 15 / 32
    assert cli("reduce", guess, "--passes", "auto", *options).json["passes"] == 8


def test_a_wrong_formula_would_not_be_confirmed(cli, guess, monkeypatch):
    monkeypatch.setattr(Reduction, "optimal_payoff", lambda self, value: self.yes_threshold)
    status, out, _ = cli("reduce", guess, "--verify")
    assert status == 1
    assert "DISAGREES" in out


def test_a_planner_that_is_cut_short_confirms_nothing(cli):
    status, out, _ = cli("reduce", "planted:clauses", "--bits", 20, "--verify", "--time-limit", 0)
    assert status == 1
    assert out.count("raise --time-limit") == 2


def test_a_large_protocol_is_solved_only_on_request(cli, tmp_path):
    path = tmp_path / "long.cnf"
    path.write_text(f"p cnf 50 1\n{' '.join(map(str, range(1, 51)))} 0")
    assert cli("reduce", path, "--json").json["value"] is None
    assert cli("reduce", path, "--value", "--json").json["value"] == 1


@pytest.mark.parametrize("suffix", [".json", ".pomdp"])
def test_a_planted_pair_has_its_answers_beside_it(cli, tmp_path, suffix):
    options = ["--bits", 7, "--no-value", "1/4", "--out", tmp_path / f"pair.v1{suffix}"]
    printed = cli("reduce", "planted:parity", *options, "--verify", "--json").json
    for name, value in ("yes", 1), ("no", 0.25):
        answer = json.loads((tmp_path / f"pair.v1-{name}.answer.json").read_text())
        assert answer.items() <= printed[name].items()
        assert (answer["value"], printed[name]["verified"]) == (value, True)
        saved = tmp_path / f"pair.v1-{name}{suffix}"
        solved = cli("solve", saved, "--rounds", answer["rounds"], "--json").json
        assert (
            solved["total_lower"] - 1e-9 <= answer["optimal_total"] <= solved["total_upper"] + 1e-9
        )
        assert solved["total_lower"] == pytest.approx(answer["optimal_total"], rel=0.01)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--game", "0,0;1,1"], "always earns the maximum"),
        (["--game", "rps"], "2 x 2"),
        (["--mode", "best"], "acceptance, fraction"),
        (["--passes", "many"], "--passes"),
        (["--out", "hard.txt"], "extension"),
    ],
)
def test_bad_options(cli, guess, options, message):
    status, out, err = cli("reduce", guess, *options)
    assert (status, out) == (2, "")
    assert message in err


def test_a_bad_file_is_named_with_its_line(cli, guess):
    guess.write_text("p cnf 2 0\na 1 0\nr 0.5 2 0\n")
    status, _, err = cli("reduce", guess)
    assert status == 2
    assert "guess.sdimacs: line 3: a is mixed with r" in err
