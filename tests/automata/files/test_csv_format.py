import random

import numpy as np
import pytest

import outplay
from automata.files.csv_format import read_match
from outplay import PRISONERS_DILEMMA, ROCK_PAPER_SCISSORS, Game

OURS, THEIRS = [0, 1, 1, 0], [0, 0, 1, 1]
STAG_HUNT = Game([[4, 0], [3, 3]], our_actions=("stag", "hare"))

SAME_MATCH = {
    "bare numbers": "0,0\n1,0\n1,1\n0,1",
    "bare names": "C,C\nD,C\nD,D\nC,D\n",
    "spaces for commas": "C C\nD  C\nD D\nC D\n",
    "tabs": "ours\ttheirs\nc\tc\nd\tc\nd\td\nc\td\n",
    "a spreadsheet": "\ufeffSession 3;;\r\n;;\r\nRound;Me;Opponent\r\n1; Cooperate ;c\r\n\r\n"
    "2;DEFECT;C\r\n3;d;D\r\n4;c;defect\r\n;;\r\n",
    "a separator line": "sep=;\nA;B\nC;C\nD;C\nD;D\nC;D\n",
    "a title of two cells": "Exported,2024-05-01\nP1,P2\nC,C\nD,C\nD,D\nC,D\n",
    "a year for a title": "2024\nA,B\n0,0\n1,0\n1,1\n0,1\n",
    "a title with a number": "Subject,1\nours,theirs\n0,0\n1,0\n1,1\n0,1\n",
    "decimal commas": "ours;theirs\n0,0;0,0\n1,0;0,0\n1,0;1,0\n0,0;1,0\n",
    "floats and an index": ",a,b\n0,0.0,0.0\n1,1.0,0e0\n2,1.0,1.0\n3,0.0,1.0\n",
    "theirs first": "opponent,alice\nC,C\nC,D\nD,D\nD,C\n",
    "round numbers with no heading": "1,0,0\n2,1,0\n3,1,1\n4,0,1\n",
    "payoffs of both": "myPayoff,myMove,theirPayoff,theirMove\n"
    "3,0,3,0\n5,1,0,0\n1,1,1,1\n0,0,5,1\n",
    "payoffs with no heading": "C,C,3\nD,C,5\nD,D,1\nC,D,3\n",
    "two-word headings": "Period,Player 1 choice,Player 2 choice,Age\n"
    "1,0,0,9\n2,1,0,9\n3,1,1,9\n4,0,1,9",
    "remarks": 'ours,theirs,note\nC,C,"slow, then\nquick"\nD,C\n# a break\nD,D,\nC,D,ok\n',
}


@pytest.fixture
def read(tmp_path):
    def write_and_read(text, *options, **named):
        path = tmp_path / "match.csv"
        path.write_bytes(text.encode())
        return read_match(path, *options, **named)

    return write_and_read


def moves(record):
    return record.ours.tolist(), record.theirs.tolist()


@pytest.mark.parametrize("form", SAME_MATCH)
def test_every_form_gives_the_same_moves(read, form):
    assert moves(read(SAME_MATCH[form])) == (OURS, THEIRS)


def test_names_tell_the_game(read):
    assert read("C,C\nC,C\n").game == PRISONERS_DILEMMA
    assert read("0,1\n1,1\n").game is None
    record = read("rock,Paper\nS,r\n")
    assert (record.game, moves(record)) == (ROCK_PAPER_SCISSORS, ([0, 2], [1, 0]))


def test_other_names_follow_the_game_or_else_the_alphabet(read):
    text = "stag,Stag\nhare,stag\nstag,stag\nhare,stag\n"
    assert moves(read(text, STAG_HUNT)) == ([0, 1, 0, 1], [0, 0, 0, 0])
    assert moves(read(text)) == ([1, 0, 1, 0], [1, 1, 1, 1])
    assert read(text).their_actions == ("hare", "stag")
    hawk_dove = Game([[0, 3], [1, 2]], our_actions=("dove", "hawk"))
    assert moves(read("H,D\nD,D\nH,H\n", hawk_dove)) == ([1, 0, 1], [0, 0, 1])


def test_columns_settle_a_doubt(read):
    text = "a,b,c\n0,1,0\n0,0,1\n1,1,1\n1,0,0\n"
    with pytest.raises(outplay.FileError, match=r"'a', 'b', 'c' hold the moves.*--columns"):
        read(text)
    assert moves(read(text, columns=["C", 1])) == (OURS, THEIRS)
    assert read(text, columns=["C", 1]).columns == ("c", "a")
    for columns, message in (["a", "z"], "'z' must name"), ([1, 1], "different"), ("ab", "two"):
        with pytest.raises(outplay.OutplayError, match=message):
            read(text, columns=columns)


@pytest.mark.parametrize(
    ("text", "game", "message"),
    [
        ("ours,theirs\nC,C\n\nD,\nC,D\n", None, "row 4: their move is missing"),
        ("C,\nD,C\nC,D\n", None, "row 1: their move is missing"),
        ("A,B\n0,1\n1,1\nNA,NA\n0,0\n", None, "row 4: our move is missing"),
        ("C,D\nD,C\npause,break\nC,C\nD,D\n", None, "row 3: our move is 'pause'"),
        ("NA,C\nD,C\nC,D\n", None, "row 1: our move is missing"),
        ("ours,theirs\n0,1\nNA,1\n", None, "row 3: our move is missing"),
        ("C,C\nD,D\ncoperate,C\nD,D\n", None, "row 3: our move is 'coperate'"),
        ("ours,theirs\nC,D\nours,theirs\nD,C\n", None, "row 3: our move is 'ours'"),
        ("1,2\n2,1\n", PRISONERS_DILEMMA, "row 2: our move is '2'.*from 0 to 1"),
        ("1,-1\n-1,1\n", None, "row 2: our move is '-1'"),
        ("rock,paper\npaper,rock\n", PRISONERS_DILEMMA, "row 1: our move is 'rock'"),
        ("up,left\nup,left\n", Game([[1, 0], [0, 1]]), "game's actions have none"),
        ("ours,theirs\n", None, "one round a row"),
        ("", None, "one round a row"),
        ("0\n1\n", None, "two columns"),
        ("0," * 2000, None, "2,001 columns"),
    ],
)
def test_faults_are_named(read, text, game, message):
    with pytest.raises(outplay.OutplayError, match=rf"match\.csv: .*{message}"):
        read(text, game)


@pytest.mark.parametrize("name", ["match.csv", "match.tsv"])
@pytest.mark.parametrize(
    "game", [ROCK_PAPER_SCISSORS, STAG_HUNT, Game([[1, 2]], their_actions=("=1+1", 'a,"b'))]
)
def test_a_saved_match_comes_back(tmp_path, game, name):
    match = outplay.Match(
        *np.random.default_rng(0).integers(game.payoffs.shape, size=(70_000, 2)).T, game
    )
    outplay.save(match, tmp_path / name)
    record = outplay.load(tmp_path / name)
    assert moves(record) == moves(match)
    assert "=" not in (tmp_path / name).read_text()
    outplay.save(record, tmp_path / name)
    assert moves(outplay.load(tmp_path / name)) == moves(match)


def test_only_a_match_is_saved(tmp_path):
    with pytest.raises(outplay.FileError, match="holds a match"):
        outplay.save(STAG_HUNT, tmp_path / "game.csv")
    assert not list(tmp_path.iterdir())


def test_fuzz(read):
    rng = random.Random(0)
    pieces = [*',;\t| \n\r"#01-.e\0', "C", "ours", "theirs", "1e999", "\u00df", "9" * 400, "rock"]
    outcomes = set()
    for _ in range(1500):
        text = list(rng.choice(list(SAME_MATCH.values())))
        for _ in range(rng.randint(1, 6)):
            at = rng.randrange(len(text) + 1)
            text[at : at + rng.choice([0, 1, 9])] = rng.choice(pieces)
        try:
            record = read("".join(text), rng.choice([None, None, STAG_HUNT, Game([[1, 2]])]))
            outcomes.add(len(record.ours) == len(record.theirs) > 0 and bool(record.blank_game()))
        except outplay.OutplayError:
            outcomes.add("refused")
    assert outcomes == {True, "refused"}
