import subprocess
import sys

import pytest

import outplay


def test_playing_does_not_import_axelrod():
    code = (
        "import sys, outplay; joss = outplay.strategy('joss'); outplay.to_axelrod;"
        "outplay.play(joss, joss, outplay.PRISONERS_DILEMMA, 5); sys.exit('axelrod' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_the_error_says_how_to_install_it(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "axelrod", None)
    with pytest.raises(outplay.OutplayError, match="pip install axelrod"):
        outplay.from_axelrod("TitForTat")
    outcome = cli("solve", "axelrod:TitForTat")
    assert outcome.status == 2
    assert "pip install axelrod" in outcome.err
