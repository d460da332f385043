"""Runs the examples, and the snippets of the README and docs/, each in a scratch folder."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import outplay

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
# A block that follows a line ending in `name.ext`: is saved under that name.
NAMED_FILE = re.compile(r"`([\w.-]+\.\w+)`:\n\n```(?!python|console)\w*\n(.*?)^```$", re.M | re.S)


@pytest.fixture
def scratch(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    return tmp_path


def run(command, folder):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if re.search(r"No module named '(axelrod|aalpy)'", done.stderr):
        pytest.skip("needs the axelrod extra")
    assert done.returncode == 0, f"{command}\n{done.stderr}"
    return done.stdout


@pytest.mark.parametrize("script", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.name)
def test_example(script, scratch):
    assert run([sys.executable, script], scratch)


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_snippets(page, scratch):
    text = page.read_text()
    for name, contents in NAMED_FILE.findall(text):
        (scratch / name).write_text(contents)
    blocks = BLOCK.findall(text)
    (scratch / "page.py").write_text("\n".join(code for kind, code in blocks if kind == "python"))
    run([sys.executable, "page.py"], scratch)
    for session in (code for kind, code in blocks if kind == "console"):
        for command, shown in re.findall(r"^\$ (outplay.*)\n((?:[^$].*\n)*)", session, re.M):
            printed = run(["sh", "-c", f'"{sys.executable}" -m {command}'], scratch)
            assert not shown.strip() or printed.split() == shown.split()


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#\s]+)", BLOCK.sub("", page.read_text()))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_reference_lists_every_public_name():
    listed = set(re.findall(r"`(\w+)", (ROOT / "docs" / "reference.md").read_text()))
    assert set(outplay.__all__) - listed == set()
