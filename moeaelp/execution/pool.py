"""Where work runs: in this process, in local workers, or on a Dask cluster."""

import os
import signal
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import closing, suppress
from typing import Any, TypeVar

import joblib
import psutil

from moeaelp.collector import collect_less
from moeaelp.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")

SECONDS_TO_CONNECT = 15
SECONDS_FOR_WORKERS = 600


class WorkerDied(Exception):
    """Stands in for the result of an item that ended its worker."""


def job_count(jobs: int | None) -> int:
    return jobs or joblib.cpu_count()


def spread(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    jobs: int | None,
    scheduler: str | None = None,
) -> Iterator[tuple[Item, Result | WorkerDied]]:
    """Each item with its result, as they finish.

    When a worker dies, every item that may have been on it yields `WorkerDied`; the rest go on.
    """
    if scheduler:
        return _on_cluster(function, items, scheduler)
    if job_count(jobs) == 1:
        return ((item, function(item)) for item in items)
    return _on_workers(function, items, job_count(jobs))


def _on_workers(
    function: Callable[[Item], Result], items: Sequence[Item], jobs: int
) -> Iterator[tuple[Item, Result | WorkerDied]]:
    # loky replaces a worker that has grown by 300 MB, as a large cohort makes it. No work is lost.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs", UserWarning)
    # joblib advises on its own use when an error or Ctrl-C ends the work early.
    warnings.filterwarnings("ignore", r"\d+ tasks (have been successfully|which were still)")
    waiting = dict(enumerate(items))
    started: set[int] = set()

    def calls(indices: Iterable[int]) -> Iterator[Any]:
        for index in indices:
            started.add(index)
            yield joblib.delayed(_numbered)(function, index, items[index])

    while waiting:
        started.clear()
        # One killed worker aborts a whole Parallel, so a new one takes what had not begun.
        parallel = joblib.Parallel(
            jobs,
            backend="loky",
            return_as="generator_unordered",
            batch_size=1,
            max_nbytes=None,
            initializer=_follow_parent,
            initargs=(os.getpid(),),
        )
        try:
            with closing(parallel(calls(list(waiting)))) as results:
                for index, result in results:
                    yield waiting.pop(index), result
        except BrokenExecutor:
            for index in sorted(started & waiting.keys()):
                yield waiting.pop(index), WorkerDied("its worker died, perhaps for lack of memory")


def _numbered(function: Callable[[Item], Result], index: int, item: Item) -> tuple[int, Result]:
    return index, function(item)


def _follow_parent(parent: int) -> None:
    """Make a worker ignore Ctrl-C and exit when its parent dies, which loky does not do."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    collect_less()

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                threading.Event().wait(0.25)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _on_cluster(
    function: Callable[[Item], Result], items: Sequence[Item], address: str
) -> Iterator[tuple[Item, Result | WorkerDied]]:
    try:
        import distributed
    except ImportError:
        raise InputError("--scheduler needs Dask: install moeaelp's extra 'cluster'.") from None
    try:
        client = distributed.Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answered at {address}.") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=SECONDS_FOR_WORKERS)
        except TimeoutError:
            raise InputError(f"No worker joined {address} in {SECONDS_FOR_WORKERS} s.") from None
        # Submitted a few at a time, so that the scheduler never holds every copy of the eyes.
        waiting = list(enumerate(items))[::-1]
        running: dict[Any, Item] = {}
        finished = distributed.as_completed(loop=client.loop)
        while waiting or running:
            while waiting and len(running) < 2 * max(sum(client.nthreads().values()), 1):
                index, item = waiting.pop()
                future = client.submit(_numbered, function, index, item, pure=False)
                running[future] = item
                finished.add(future)
            future = next(finished)
            try:
                yield running[future], future.result()[1]
            except distributed.KilledWorker:
                yield running[future], WorkerDied("its workers died")
            del running[future]
