import json
import random
from fractions import Fraction

import pytest

import outplay
from hardness.dimacs import parse
from outplay import ArthurMerlinGame, Circuit
from tests.hardness.oracles import random_protocol

CLEAN = "p cnf 3 2\ne 3 0\nr 0.85 1 2 0\n1 -3 0\n-2 3 0\n"
EXPECTED = ArthurMerlinGame({3: "merlin", 1: "17/20", 2: "17/20"}, [[1, -3], [-2, 3]])


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\ufeff" + CLEAN.strip(),
        CLEAN.upper(),
        CLEAN.replace(" ", "\t  ").replace("\n", " \n\n  "),
        "c a comment\nc\n" + CLEAN.replace("\n1", "\ncomment 1 0\n1"),
        CLEAN.replace("\n", " c why\n"),
        CLEAN.replace("0\nr", "0r"),
        CLEAN.replace("1 2 0", "1 0\nr 0.850000 2 0"),
        CLEAN.replace("1 2 0", "1 0r 8.5e-1 2 0"),
        CLEAN.replace("0.85", "17/20"),
        CLEAN.replace("1 -3 0\n", "1\n-3\n0 "),
        CLEAN.replace("e 3 0\n", ""),
        CLEAN.replace("e 3 0\n", "e 0\ne 3 0\n"),
        CLEAN.replace("cnf 3", "cnf 2000000000"),
        CLEAN + "%\n0\n",
    ],
)
def test_files_as_they_come(text, tmp_path):
    (tmp_path / "a.sdimacs").write_bytes(text.encode())
    assert outplay.load(tmp_path / "a.sdimacs") == EXPECTED


def test_a_quantified_variable_is_sent_even_if_unused():
    assert parse("p cnf 9 1\nr 0 7 0\ne 8 0\n1 0").bits == {1: "merlin", 7: 0, 8: "merlin"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1: expected 'p cnf"),
        ("c\n1 2 0", "line 2: expected 'p cnf"),
        (
            CLEAN.replace("1 2 0", "1 3 0"),
            "line 3: variable 3 is quantified twice, first on line 2",
        ),
        (CLEAN.replace("e 3", "a 3"), "line 3: a is mixed with r"),
        (CLEAN.replace("0.85", "1.5"), "line 3: the chance after r must be .* '1.5'"),
        (CLEAN.replace("0.85", "0,85"), "line 3: the chance after r"),
        (CLEAN.replace("0.85", "1e-999999999"), "line 3: the chance after r"),
        (CLEAN.replace("e 3 0", "e 3"), "line 3: r comes before the 0 that closes line 2"),
        (CLEAN.replace("1 2 0", "1 2"), "line 4: .* does line 3 lack its closing 0"),
        (CLEAN.replace("e 3", "e -3"), "line 2: a quantified variable has no sign"),
        (CLEAN.replace("-2 3", "-2 4"), "line 5: variable 4 is above the header's 3"),
        (CLEAN.replace("-2 3", "-2 x"), "line 5: expected a whole number"),
        (CLEAN.replace("-2 3", "9" * 5000), "line 5: expected a whole number"),
        (CLEAN[:-3], "line 5: this clause has no closing 0"),
        (CLEAN[:-7], "line 1: the header announces 2 clauses, but the file has 1"),
        (CLEAN + "1 0", "announces 2 clauses, but the file has 3"),
        (CLEAN + "e 1 0", "line 6: e comes after a clause"),
    ],
)
def test_faults_are_named_with_their_line(text, message):
    with pytest.raises(outplay.FileError, match=message):
        parse(text)


def test_fuzzed_files_raise_only_our_errors():
    rng, read = random.Random(0), 0
    pieces = [*"0123-aerpc%./ \n\0\u0663", "0r", "1e400", "nan", "1/0", ""]
    for _ in range(3000):
        text = list(CLEAN)
        for _ in range(rng.randint(1, 3)):
            text[rng.randrange(len(text))] = rng.choice(pieces)
        try:
            assert 0 <= parse("".join(text)).value() <= 1
            read += 1
        except outplay.OutplayError:
            pass
    assert read > 50


def test_round_trips(tmp_path):
    for seed in range(30):
        outplay.save(protocol := random_protocol(seed), tmp_path / "a.sdimacs")
        assert outplay.load(tmp_path / "a.sdimacs") == protocol
    outplay.save(EXPECTED, tmp_path / "a.sdimacs")
    assert (tmp_path / "a.sdimacs").read_text() == CLEAN
    qbf = "p cnf 2 1\na 1 0\ne 2 0\n1 2 0\n"
    outplay.save(parse(qbf), tmp_path / "a.qdimacs")
    assert (tmp_path / "a.qdimacs").read_text() == qbf


def test_circuits_and_diagrams_are_saved_with_their_value(tmp_path):
    circuit = ArthurMerlinGame({1: "merlin", 2: "1/3"}, Circuit({"out": ("xor", 1, 2)}))
    for protocol in circuit, outplay.planted_pair("parity", 9, "2/3", seed=0)[1].protocol:
        outplay.save(protocol, tmp_path / "a.sdimacs")
        assert outplay.load(tmp_path / "a.sdimacs").value() == Fraction(2, 3)


@pytest.mark.parametrize("name", ["a.qdimacs", "a.cnf"])
def test_a_format_that_would_lose_a_coin_is_refused(tmp_path, name):
    with pytest.raises(outplay.FileError, match=r"save as \.sdimacs"):
        outplay.save(EXPECTED, tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_public_files(public_files):
    folder = public_files / "sdimacs"
    for case in json.loads((folder / "SOURCES.json").read_text())["files"]:
        protocol = outplay.load(folder / case["file"])
        assert protocol.value() == Fraction(case["value"])
        assert outplay.reduce_to_pta(protocol, outplay.CONTRACT).pta.n_states == case["pta_states"]
