import numpy as np
import pytest

import outplay


@pytest.fixture
def record(tmp_path):
    """Writes 80 rounds against tit-for-two-tats, with the moves spelt as asked."""

    def write(words, heading="ours,theirs"):
        ours = np.random.default_rng(0).integers(2, size=80)
        theirs = outplay.strategy("tit-for-two-tats").player().respond(ours)
        rows = (f"{words[a]},{words[b]}" for a, b in zip(ours, theirs, strict=True))
        path = tmp_path / "match.csv"
        path.write_text("\n".join([heading, *rows]))
        return path

    return write


def test_playing_reports_the_payoff_beside_the_optimum(cli, tmp_path):
    model, picture = tmp_path / "model.json", tmp_path / "curve.svg"
    options = "--rounds", 400, "--out", model, "--plot", picture, "--json"
    found = cli("learn", "alternator", "--game", "penny", *options).json
    assert (found["optimum"], found["late_payoff"], found["value"]) == pytest.approx(
        (1, 1, 1), 0.01
    )
    assert (found["learner"], found["states"], found["rounds"]) == ("model", 2, 400)
    assert outplay.load(model).outputs.tolist() == [0, 1]
    assert "optimum (1)" in picture.read_text()


def test_an_adversary_with_a_theorem_gets_its_learner(cli, tmp_path):
    path = tmp_path / "threshold.json"
    outplay.save(outplay.Threshold(0.3), path)
    found = cli("learn", path, "--game", "contract", "--rounds", "3e3", "--json").json
    assert found["learner"] == "threshold"
    assert found["late_payoff"] == pytest.approx(found["optimum"], abs=0.05)
    refused = cli("learn", path, "--game", "contract", "--out", tmp_path / "model.json")
    assert (refused.status, "builds no model" in refused.err) == (2, True)


def test_an_optimum_out_of_reach_is_left_out(cli, tmp_path):
    path = tmp_path / "long.json"
    outplay.save(outplay.PastSacrifice([3, 40]), path)
    found = cli("learn", path, "--game", "contract", "--rounds", 300, "--json").json
    assert (found["optimum"], found["rounds"]) == (None, 300)


@pytest.mark.parametrize("words", ["CD", "01", ("cooperate", "defect")])
def test_a_record_gives_the_model_and_the_best_reply(cli, record, words, tmp_path):
    found = cli("learn", record(words), "--json", "--out", tmp_path / "model.npz").json
    assert (found["kind"], found["states"], found["trusted"], found["value"]) == ("DFA", 3, True, 4)
    assert found["held_out"]["accuracy"] == 1
    assert cli("solve", tmp_path / "model.npz", "--json").json["value"] == 4


def test_a_record_for_people(cli, record):
    lines = cli("learn", record("CD", "Ann,Bob"), "--smallest").out.splitlines()
    assert "ours in column 'Ann' and theirs in 'Bob'" in lines[0]
    assert "DFA(3 states, 2 x 2 actions), no DFA with fewer states fits" in lines[2]
    assert lines[-1].endswith("earns 4 per round against the model: repeat defect, cooperate")


def test_a_record_of_an_unknown_game_gives_the_model_alone(cli, record):
    path = record(("stag", "hare"))
    printed = cli("learn", path).out
    assert "plays stag; after hare -> " in printed
    assert "give --game" in printed
    assert "needs --game" in cli("learn", path, "--plot", path.with_suffix(".svg")).err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.csv"], "missing.csv: No such file"),
        (["match.csv", "--rounds", 5], "recorded match"),
        (["tit-for-tat", "--smallest"], "for a recorded match"),
        (["tit-for-tat", "--out", "model.csv"], "a model is saved as"),
        (["tit-for-tat", "--out", "nowhere/model.json"], "no folder nowhere"),
        (["tit-for-tat", "--learner", "psychic"], "learner must be one of"),
        (["tit-for-tat", "--game", "rps"], "the game is 3 x 3"),
        (["tit-for-tat", "--rounds", 0], "rounds must be"),
    ],
)
def test_bad_input_gives_one_message(cli, arguments, message):
    outcome = cli("learn", *arguments)
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err
