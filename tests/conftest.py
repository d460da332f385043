import json
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

from outplay.cli.main import run

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """Runs the command line in this process."""

    def call(*arguments):
        status = run([str(argument) for argument in arguments])
        return Outcome(status, *capsys.readouterr())

    return call


@pytest.fixture
def public_files():
    """Other people's files, which their licences keep out of this repository."""
    folder = Path(__file__).parents[2] / "shared" / "files"
    if not folder.is_dir():
        pytest.skip("the third-party sample files are not here")
    return folder
