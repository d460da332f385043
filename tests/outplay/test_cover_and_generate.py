import pytest

import outplay


def test_generate_then_cover(cli, tmp_path):
    path = tmp_path / "lock.json"
    assert cli("generate", "lock", "--states", 5, "--game", "contract", "-o", path).status == 0
    assert outplay.load(path) == outplay.random_lock(5, seed=0)
    exact = outplay.cover_time(outplay.load(path)).lower
    assert cli("cover", path, "--json").json["upper"] == exact
    assert f"{exact} rounds (exact)" in cli("cover", path).out


def test_cover_names_the_witness(cli):
    assert "state grim never leads to state calm" in cli("cover", "grudger").out
    found = cli("cover", "grudger", "--json").json
    assert (found["upper"], found["witness"]) == (None, ["grim", "calm"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["cover", "tit-for-tot"], "did you mean tit-for-tat"),
        (["cover", "missing.json"], "missing.json: No such file"),
        (["generate", "nfa", "-o", "x.json"], "must be one of"),
        (["generate", "dfa", "--states", "2e9", "-o", "x.npz"], "limit"),
        (["generate", "dfa", "--states", "1,5", "-o", "x.npz"], "whole number"),
        (["generate", "dfa", "--states", "many", "-o", "x.npz"], "many"),
    ],
)
def test_bad_input_is_one_message_and_status_2(cli, arguments, message):
    status, out, err = cli(*arguments)
    assert (status, out) == (2, "")
    assert message in err
