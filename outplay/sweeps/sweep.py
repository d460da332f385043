"""Run a plan's grid into a CSV file."""

import contextlib
import os
from dataclasses import dataclass, field

from automata.arguments import whole_number
from automata.files.disk import PathLike
from automata.types import Progress
from outplay.sweeps.grid import read_grid
from outplay.sweeps.results import Results
from outplay.sweeps.workers import on_cluster, on_local_cores

MAX_WORKERS = 1024


@dataclass(frozen=True)
class Sweep:
    """A finished sweep. ``rows`` holds the file's cells as text, by column."""

    runs: int
    resumed: int
    failed: int
    rows: list[dict[str, str]] = field(repr=False)


def sweep(
    plan: PathLike,
    out: PathLike,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    timings: bool = False,
    progress: Progress | None = None,
) -> Sweep:
    """Perform every run of a TOML plan that ``out`` does not hold yet.

    It uses ``workers`` processes, by default one a core, or the Dask cluster at ``scheduler``.
    The finished file is the same whichever did the work. As with any use of multiprocessing, a
    script must call this under ``if __name__ == "__main__":``.
    """
    workers = _cores() if workers is None else whole_number(workers, "workers", 1, MAX_WORKERS)
    grid = read_grid(plan)
    results = Results(out, grid.fingerprint(), timings)
    done = set(results.rows)
    results.rewrite()
    runs = (run for run in grid if run.number not in done)
    rows = on_cluster(runs, scheduler) if scheduler else on_local_cores(runs, workers)
    with contextlib.closing(rows):
        for row in rows:
            results.add(row)
            if progress:
                progress(len(results.rows) / grid.size)
    results.rewrite()
    table = results.table()
    return Sweep(len(table), len(done), sum(bool(row["error"]) for row in table), table)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
