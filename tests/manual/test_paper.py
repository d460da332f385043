"""The tables of docs/paper.md name only code and tests that exist."""

import re
from operator import attrgetter
from pathlib import Path

import outplay

ROOT = Path(__file__).parents[2]
RESULTS = (ROOT / "docs" / "paper.md").read_text().split("## Where we depart")[0]
ROWS = [line.split("|")[2:4] for line in RESULTS.splitlines() if re.match(r"\|.*`", line)]


def named(column):
    return {name for row in ROWS for name in re.findall(r"`(.*?)`", row[column])}


def test_the_code_exists():
    for name in named(0):
        assert (ROOT / name).is_file() if "/" in name else attrgetter(name)(outplay)


def test_the_tests_exist():
    sources = "".join(path.read_text() for path in ROOT.glob("tests/**/test_*.py"))
    assert named(1) - set(re.findall(r"^def (test_\w+)", sources, re.MULTILINE)) == set()


def test_every_numbered_result_has_a_row():
    numbers = set(re.findall(r"\*\*(?:Theorem|Lemma) (\d\.\d)", RESULTS))
    assert numbers == {"3.1", "3.2", "4.1", "4.2", "4.3", "5.1", "5.2"}
