import subprocess
import sys

import pytest

import outplay


def test_a_cycle_for_people(cli):
    out = cli("solve", "tit-for-two-tats").out
    for words in ("4 per round", "defect, cooperate", "3/2 = 1.5", "prisoners-dilemma", "3 more"):
        assert words in out


def test_json(cli):
    fields = cli("solve", "extortion", "--json").json
    assert (fields["value"], fields["exact"], fields["minimax"]) == (2.25, "9/4", 1)
    fields = cli("solve", "tit-for-tat", "--rounds", "2e2", "--exact", "--json").json
    assert (fields["total_lower"], fields["total_upper"], fields["exact"]) == (602, 602, "301/100")
    assert cli("solve", "grudger", "--noise", 0.01, "--json").json["value"] == pytest.approx(1.0299)


def test_a_pta_gets_bounds_and_an_early_stop_is_said(cli, tmp_path):
    outplay.save(outplay.random_pta(4, 2, stay=0.8), tmp_path / "a.json")
    command = "solve", tmp_path / "a.json", "--game", "penny", "--rounds", 50
    fields = cli(*command, "--eps", 0.01, "--json").json
    assert 0 <= fields["upper"] - fields["lower"] <= 0.01
    assert "stopped at a limit" in cli(*command, "--eps", 1e-9, "--time-limit", 0).out


def test_convert_then_solve(cli, tmp_path):
    path = tmp_path / "a.pomdp"
    assert cli("convert", "tit-for-tat", path).status == 0
    assert cli("solve", path, "--rounds", 200, "--json").json["total_lower"] == pytest.approx(602)
    refusal = cli("solve", path)
    assert (refusal.status, "--rounds" in refusal.err) == (2, True)


def test_plot(cli, tmp_path):
    assert cli("solve", "grudger", "--plot", tmp_path / "a.svg").status == 0
    assert "<svg" in (tmp_path / "a.svg").read_text()


def test_a_small_job_loads_no_heavy_library():
    code = (
        "import sys; from outplay.cli.main import run; run(['solve', 'tit-for-tat']); "
        "assert not {'numba', 'scipy', 'ortools', 'networkx'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)
