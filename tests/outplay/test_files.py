import contextlib
import io
import json
import random
import zipfile
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import outplay
from automata.files.disk import replacing
from outplay import DFA, PSA, PTA, FileError, LimitError, OutplayError, load, save
from outplay.lookup import find_adversary, find_game
from tests.oracles import one_of_each

TINY = Fraction(1, 10**20 + 1)
THINGS = [
    *one_of_each(0, 3, 2),
    *map(outplay.strategy, ["grudger", "joss", "extortion"]),
    outplay.to_pta(outplay.strategy("extortion")),
    outplay.random_pta(1500, 0, successors=2),
    outplay.random_dfa(1500, 0),
    outplay.strategy("grudger").as_inferred(noiseless=True),
    DFA(
        [[0, 1], [1, 0]],
        [0, 0],
        1,
        n_theirs=4,
        state_names=['a:"b', "<C>\n\u00e9"],
        our_actions="10",
    ),
    DFA([[0, 1], [1, 0]], [1, 0], state_names="01", their_actions=["c", "cc"]),
    PSA([[0]], [[1]]),
    PTA([[{0: TINY, 1: 1 - TINY}], [0]], [TINY, 1], {0: TINY, 1: 1 - TINY}),
    outplay.PRISONERS_DILEMMA,
    outplay.Game([[TINY, 2**70]]),
    outplay.PastSacrifice([2, 3]),
    outplay.ProfitLimiting(4),
    outplay.Threshold(Fraction(1, 3)),
    outplay.LinearStatistical(2, -0.1),
    outplay.HalfSpaces([(1, 0), (TINY, 0.25)]),
]
BY_HAND = """{
  "type": "DFA",
  "note": "tit-for-tat",
  "our_actions": ["cooperate", "defect"],
  "start": "calm",
  "states": {
    "calm":  {"plays": "C", "next": {"C": "calm", "D": "angry"}},
    "angry": {"plays": "defect", "next": {"defect": "angry", "0": "calm"}}
  }
}"""
SAVED = Path(__file__).parents[1] / "data" / "format-1"


def load_text(tmp_path, text):
    (tmp_path / "x.json").write_bytes(text.encode())
    return load(tmp_path / "x.json")


@pytest.mark.parametrize("extension", [".json", ".npz"])
@pytest.mark.parametrize("thing", THINGS, ids=repr)
def test_round_trip(tmp_path, thing, extension):
    save(thing, tmp_path / f"x{extension}")
    loaded = load(tmp_path / f"x{extension}")
    assert loaded == thing
    assert repr(loaded) == repr(thing)
    assert [path.name for path in tmp_path.iterdir()] == [f"x{extension}"]


@pytest.mark.parametrize("extension", [".json", ".npz"])
def test_files_of_format_1_still_open(extension):
    assert load(SAVED / f"extortion{extension}") == outplay.strategy("extortion")
    assert load(SAVED / f"pta{extension}") == THINGS[15]
    assert load(SAVED / f"game{extension}") == outplay.PRISONERS_DILEMMA
    assert load(SAVED / f"past-sacrifice{extension}") == outplay.PastSacrifice([2, 3])


@pytest.mark.parametrize("text", [BY_HAND, "\ufeff" + BY_HAND.replace("\n", "\r\n")])
def test_strategy_written_by_hand(tmp_path, text):
    assert load_text(tmp_path, text) == outplay.strategy("tit-for-tat")


def test_chances_written_by_hand(tmp_path):
    states = {
        "a": {"plays": 0.25, "next": [{"a": "1/3", "b": "2/3"}, "a"]},
        "b": {"plays": {"1": 1}, "next": ["b", "a"]},
    }
    pta = load_text(tmp_path, json.dumps({"type": "pta", "start": "b", "states": states}))
    assert pta == PTA([[[1 / 3, 2 / 3], 0], [1, 0]], [0.25, 1], 1, state_names="ab")


def test_npz_made_with_numpy(tmp_path):
    np.savez_compressed(
        tmp_path / "x.npz", type="psa", transitions=[[0, 1], [0, 1]], bias=[0, 0.5], start=1
    )
    assert load(tmp_path / "x.npz") == PSA([[0, 1], [0, 1]], [0, 0.5], 1)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (', "D": "angry"', "", "state 'calm': there is no next state for the action 'defect'"),
        ('"D": "angry"', '"D": "angyr"', "state 'calm': there is no state 'angyr'"),
        ('"D": "angry"', '"cooperate": "angry"', "state 'calm'.*same action"),
        ('"plays": "C"', '"plays": "X"', "state 'calm': the action 'X'"),
        ('"plays": "C"', '"plays": 0.5', "state 'calm'.*psa"),
        ('"plays": "C"', '"play": "C"', "state 'calm'.*\"plays\""),
        ('"angry": {', '"calm": {', "'calm' is given twice"),
        ('"note"', '"strat"', "no field 'strat'"),
        ('"note": "tit-for-tat"', '"format": 2', "format is 2"),
        ('"start": "calm"', '"start": "x"', "start: there is no state 'x'"),
        ('"start": "calm",', "", '"start" must name'),
        ('"our_actions": ["cooperate", "defect"],', "", "must list the names"),
        ('"DFA"', '"nfa"', '"type" must be one of'),
        ('"calm"}}', '"calm"}},', "line [89]"),
    ],
)
def test_mistakes_are_named(tmp_path, old, new, message):
    with pytest.raises(FileError, match=rf"x\.json: .*{message}"):
        load_text(tmp_path, BY_HAND.replace(old, new))


def test_large_tables_read_and_write_as_plain_json_does(tmp_path):
    joint = outplay.random_joint_psa(9000, seed=0, n_ours=3)
    save(joint, tmp_path / "x.json")
    document = json.loads((tmp_path / "x.json").read_text())
    assert document["transitions"] == joint.transitions.tolist()
    assert document["bias"] == joint.bias.tolist()
    assert load_text(tmp_path, json.dumps(document, indent=1)) == joint
    with pytest.raises(
        FileError, match=f"line {json.dumps(document, indent=1).count(chr(10)) + 1},"
    ):
        load_text(tmp_path, json.dumps(document, indent=1) + "}")
    document["transitions"][7][0].append(document["transitions"][7][1].pop())
    with pytest.raises(FileError, match="missing or extra"):
        load_text(tmp_path, json.dumps(document))


def test_deep_nesting_is_refused(tmp_path):
    with pytest.raises(LimitError, match="nested"):
        load_text(tmp_path, "[" * 200_000 + "]" * 200_000)


def test_npz_is_never_unpickled_and_its_header_is_not_believed(tmp_path):
    np.savez(tmp_path / "x.npz", type="dfa", transitions=np.array([{}], object))
    with pytest.raises(FileError, match="allow_pickle"):
        load(tmp_path / "x.npz")
    header = io.BytesIO()
    claim = {"descr": "<i4", "fortran_order": False, "shape": (2 * 10**9, 2)}
    np.lib.format.write_array_header_1_0(header, claim)
    with zipfile.ZipFile(tmp_path / "x.npz", "w") as archive:
        archive.writestr("transitions.npy", header.getvalue())
    with pytest.raises(OutplayError, match=r"x\.npz"):
        load(tmp_path / "x.npz")


def mutated(value, rng):
    junk = [
        None,
        True,
        -1,
        0,
        2,
        0.5,
        1e308,
        10**30,
        "",
        "a",
        "1/0",
        [],
        [[]],
        [0],
        {},
        {"0": 1},
        [{}],
    ]
    if not isinstance(value, list | dict) or not value or rng.random() < 0.12:
        return rng.choice(junk)
    value = value.copy()
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if rng.random() < 0.1:
        del value[key]
    else:
        value[key] = mutated(value[key], rng)
    return value


@pytest.mark.parametrize("thing", [t for t in THINGS if getattr(t, "n_states", 0) < 99], ids=repr)
def test_fuzzed_files_give_a_model_or_our_error(tmp_path, thing):
    from automata.files.documents import document_of, encode

    rng, refused = random.Random(0), 0
    save(thing, tmp_path / "x.json")
    save(thing, tmp_path / "x.npz")
    packed = (tmp_path / "x.npz").read_bytes()
    documents = (
        json.loads((tmp_path / "x.json").read_text()),
        json.loads(encode(document_of(thing))),
    )
    for turn in range(200):
        try:
            load_text(tmp_path, json.dumps(mutated(documents[turn % 2], rng)))
        except OutplayError:
            refused += 1
    for _ in range(40):
        place = rng.randrange(len(packed))
        (tmp_path / "x.npz").write_bytes(packed[:place] + rng.randbytes(1) + packed[place + 1 :])
        with contextlib.suppress(OutplayError):
            load(tmp_path / "x.npz")
    assert refused > 100


def test_an_interrupted_write_leaves_the_old_file(tmp_path):
    def write_half():
        with replacing(tmp_path / "x.json") as file:
            file.write(b"half")
            raise KeyboardInterrupt

    (tmp_path / "x.json").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("name", "message"), [("x.txt", "extension"), ("none/x.json", "No such file")]
)
def test_bad_paths(tmp_path, name, message):
    for call in (load, lambda path: save(outplay.CONTRACT, path)):
        with pytest.raises(FileError, match=message):
            call(tmp_path / name)


@pytest.mark.parametrize(
    "text",
    [
        "3,0;5,1",
        "[[3, 0], [5, 1]]",
        " 3 0; 5 1; ",
        "[3 0; 5 1]",
        "((3,0),(5,1))",
        "6/2,0\n5,1.0",
        "PD",
        "Prisoner's Dilemma",
    ],
)
def test_games_as_people_type_them(text):
    assert find_game(text).payoffs.tolist() == [[3, 0], [5, 1]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("3,0,5,1", "semicolons"),
        ("3,0;5", "1 of 2"),
        ("3,5 0,5; 5,0 1,5", "point"),
        ("3,,0;5,,1", "not a finite number"),
        ("3,x;5,1", "'x'"),
        ("contrat", "did you mean contract"),
    ],
)
def test_bad_games(text, message):
    with pytest.raises(OutplayError, match=message):
        find_game(text)


def test_fuzzed_inline_games():
    rng, games = random.Random(0), 0
    for _ in range(3000):
        with contextlib.suppress(OutplayError):
            games += bool(
                find_game("".join(rng.choices("0123,,;; []()./-e\n", k=rng.randrange(9))))
            )
    assert games


def test_strategy_names_forgive_case_and_spaces():
    assert find_adversary("Tit for_tat") == outplay.strategy("tit-for-tat")
