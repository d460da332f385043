"""Perform runs on local processes or a Dask cluster, and yield the rows as they come."""

import contextlib
import itertools
import multiprocessing
import os
import signal
import threading
from collections.abc import Generator, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from typing import Any, TypeAlias

from automata.errors import ArgumentError
from outplay.sweeps.runs import Run, perform

Rows: TypeAlias = Generator[dict[str, Any], None, None]

_DIED = "the worker died, perhaps for lack of memory"
_CONNECT_SECONDS = 10
_RUNS_SENT_TO_CLUSTER = 2000


def on_local_cores(runs: Iterator[Run], workers: int) -> Rows:
    """A worker that dies takes its pool along, so the runs under way are then retried singly."""
    while True:
        under_way: dict[Future[dict[str, Any]], Run] = {}
        unsent: list[Run] = []
        with _pool(workers) as pool, contextlib.suppress(BrokenProcessPool):
            while True:
                unsent = list(itertools.islice(runs, 2 * workers - len(under_way)))
                while unsent:
                    under_way[pool.submit(perform, unsent[0])] = unsent[0]
                    del unsent[0]
                if not under_way:
                    return
                for future in wait(under_way, return_when=FIRST_COMPLETED).done:
                    yield future.result()
                    del under_way[future]
        for run in [*under_way.values(), *unsent]:
            yield _perform_alone(run)


def _perform_alone(run: Run) -> dict[str, Any]:
    with _pool(1) as pool:
        if pool.submit(int).exception():
            raise ArgumentError(
                'no worker can start; a script must call sweep under if __name__ == "__main__"'
            )
        future = pool.submit(perform, run)
        return run.failed(_DIED) if future.exception() else future.result()


@contextlib.contextmanager
def _pool(workers: int) -> Iterator[ProcessPoolExecutor]:
    others = set(multiprocessing.active_children())
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _follow_parent) as pool:
        try:
            yield pool
        except BaseException:  # on Ctrl-C, do not wait for the runs to end
            for worker in set(multiprocessing.active_children()) - others:
                worker.kill()
            raise


def _follow_parent() -> None:
    """End this worker quietly with the sweep, however that ends."""

    def wait_and_exit() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait_and_exit, daemon=True).start()


def on_cluster(runs: Iterator[Run], scheduler: str) -> Rows:
    """The scheduler hands the runs of a worker that dies to another."""
    try:
        import distributed
    except ImportError:
        raise ArgumentError("a scheduler needs Dask: pip install 'dask[distributed]'") from None
    try:
        client = distributed.Client(scheduler, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise ArgumentError(f"no Dask scheduler answers at {scheduler}: {error}") from None
    with client:
        under_way: dict[str, Run] = {}
        finished = distributed.as_completed()

        def send(count: int) -> None:
            for run in itertools.islice(runs, count):
                future = client.submit(perform, run, pure=False)
                under_way[future.key] = run
                finished.add(future)

        send(_RUNS_SENT_TO_CLUSTER)
        for future in finished:
            run = under_way.pop(future.key)
            try:
                row = future.result()
            except distributed.KilledWorker:
                row = run.failed(_DIED)
            except Exception as error:  # not this run's fault, so leave it for a resumed sweep
                raise ArgumentError(
                    f"the cluster at {scheduler} failed ({error!r:.200}); is outplay installed on "
                    "its workers? Run the sweep again to resume"
                ) from None
            yield row
            send(1)
