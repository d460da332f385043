import contextlib
import json
import subprocess
import sys
import time
from pathlib import Path

import pytest

import outplay

distributed = pytest.importorskip("distributed")

PLAN = """
adversaries = ["mine.json", {kind = "pta", states = 2}]
players = ["random", "learner"]
rounds = 300
noise = [0, 0.05]
seeds = 6
"""


@pytest.fixture
def cluster(tmp_path_factory):
    """A real scheduler and two workers on loopback, in a folder of their own."""
    folder = tmp_path_factory.mktemp("cluster")
    found_at = folder / "scheduler.json"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]

    with contextlib.ExitStack() as running:

        def start(*arguments):
            command = [Path(sys.executable).with_name("dask"), *arguments, *local]
            command += ["--scheduler-file", found_at]
            process = subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL)
            running.enter_context(process)
            running.callback(process.kill)
            return process

        start("scheduler", "--port", "0")
        workers = [start("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)]
        deadline = time.monotonic() + 120
        while not found_at.exists() and time.monotonic() < deadline:
            time.sleep(0.1)
        with distributed.Client(scheduler_file=str(found_at)) as client:
            client.wait_for_workers(2, timeout=120)
        yield json.loads(found_at.read_text())["address"], workers


def test_a_cluster_that_loses_a_worker_writes_the_same_file(tmp_path, cluster):
    address, workers = cluster
    plan = tmp_path / "plan.toml"
    plan.write_text(PLAN)
    outplay.save(outplay.strategy("joss"), tmp_path / "mine.json")

    def kill_one_midway(share):
        if share > 0.25:
            workers[0].kill()

    done = outplay.sweep(
        plan, tmp_path / "cluster.csv", scheduler=address, progress=kill_one_midway
    )
    assert workers[0].wait() == -9
    assert (done.runs, done.failed) == (48, 0)
    outplay.sweep(plan, tmp_path / "local.csv", workers=1)
    assert (tmp_path / "cluster.csv").read_bytes() == (tmp_path / "local.csv").read_bytes()
