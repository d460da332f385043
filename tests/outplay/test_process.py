"""What only a real process shows: imports, signals, memory limits and a read-only install."""

import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import outplay

ROOT = Path(__file__).parents[2]


def python(*arguments, **options):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


def test_every_public_name_loads():
    assert all(getattr(outplay, name) is not None for name in outplay.__all__)
    assert not hasattr(outplay, "no_such_name")


def test_help_and_version(cli):
    assert "sweep" in cli("--help").out
    assert cli("--version").out.startswith("outplay ")


def test_a_small_job_imports_no_heavy_library():
    done = python("-X", "importtime", "-m", "outplay", "solve", "tit-for-tat")
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "numpy" in imported
    assert not imported & {"numba", "scipy", "networkx", "ortools", "matplotlib", "axelrod"}


def test_an_install_with_nowhere_to_cache_still_compiles(tmp_path):
    # Files where the cache folders would go stop even root, which permissions do not.
    for package in ("automata", "planners", "outplay"):
        shutil.copytree(
            ROOT / package, tmp_path / package, ignore=shutil.ignore_patterns("__pycache__")
        )
    for marker in tmp_path.rglob("__init__.py"):
        marker.with_name("__pycache__").touch()
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], os.devnull)
    script = "import outplay as o; print(o.minimise(o.random_lock(9999, 0)), o.__file__)"
    done = python("-c", script, cwd=tmp_path, env=os.environ | nowhere)
    assert done.stdout.startswith(f"DFA(9,999 states, 2 x 2 actions) {tmp_path}"), done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the memory limit")
@pytest.mark.parametrize(
    ("command", "name", "text"),
    [
        ("solve", "deep.json", "[" * 200_000 + "]" * 200_000),
        ("solve", "wide.json", '{"type": "past-sacrifice", "indices": [1, 2000000000]}'),
        ("solve", "deep.dot", "digraph" + "{" * 200_000 + "}" * 200_000),
        ("solve", "wide.pomdp", "discount: 1\nstates: 2000000000\nactions: 2\nobservations: 2\n"),
        ("reduce", "wide.sdimacs", "p cnf 2000000000 2000000000\ne 1 0\n1 0\n"),
        ("learn", "wide.csv", "ours,theirs\n0,2000000000\n1,1\n"),
    ],
    ids=lambda text: text[:12],
)
def test_absurd_files_are_refused_within_4_gb(tmp_path, command, name, text):
    (tmp_path / name).write_text(text)
    done = python(
        *("-m", "outplay", command, tmp_path / name),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**32, 2**32)),
    )
    assert done.returncode == 2
    assert done.stderr.count("\n") == 1
    assert "more memory" not in done.stderr


def test_ctrl_c_during_a_write_leaves_no_file(tmp_path):
    command = [
        sys.executable,
        "-m",
        "outplay",
        "generate",
        "psa",
        "--states",
        "2e6",
        "-o",
        "x.json",
    ]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        while not any(tmp_path.iterdir()):
            assert process.poll() is None
            time.sleep(0.005)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 130
    assert not any(tmp_path.iterdir())
