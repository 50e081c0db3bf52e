"""Where work runs: in this process, in local workers, or on a Dask cluster."""

import importlib
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, wait
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, TypeVar

from moeaelp.errors import InputError
from moeaelp.execution.workers import Worker, job_count, workers

Item = TypeVar("Item")
Result = TypeVar("Result")

SECONDS_TO_CONNECT = 15
SECONDS_FOR_WORKERS = 600


class WorkerDied(Exception):
    """Stands in for the result of an item that ended its worker."""


def spread(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    jobs: int | None,
    scheduler: str | None = None,
    here_too: bool = True,
    needed_next: Sequence[str] = (),
) -> Iterator[tuple[Item, Result | WorkerDied]]:
    """Each item with its result, as they finish.

    This process is one of the `jobs`, unless `here_too` is false. When a worker dies, every item
    that may have been on it yields `WorkerDied`; the rest go on. `needed_next` names modules
    to import now, while the workers have work, and not later while they would wait.
    """
    if scheduler:
        return _on_cluster(function, items, scheduler)
    if job_count(jobs) == 1:
        return ((item, function(item)) for item in items)
    return _on_workers(function, items, job_count(jobs), here_too, needed_next)


def _on_workers(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    jobs: int,
    here_too: bool,
    needed_next: Sequence[str],
) -> Iterator[tuple[Item, Result | WorkerDied]]:
    """Threads feed the workers, so that they stay busy while this process works or saves."""
    waiting = deque(items)
    finished: SimpleQueue[tuple[Item, Future[Result]]] = SimpleQueue()

    def feed(worker: Worker, leave: int) -> None:
        # A worker is given nothing until it has loaded its libraries: no item waits for that.
        worker.load(getattr(function, "func", function).__module__).exception()
        with suppress(IndexError):
            while len(waiting) > leave:
                item = waiting.popleft()
                future = worker.submit(function, item)
                wait([future])
                finished.put((item, future))

    for worker in workers(min(jobs, len(items)) - here_too):
        # The second thread keeps an item queued, except at the end, when an idle process takes it.
        for leave in (0, jobs):
            threading.Thread(target=feed, args=(worker, leave), daemon=True).start()
    try:
        for module in needed_next:
            importlib.import_module(module)
        for _ in items:
            own = []
            if here_too and finished.empty():
                with suppress(IndexError):
                    own.append(waiting.popleft())
            if own:
                yield own[0], function(own[0])
                continue
            item, future = finished.get()
            if isinstance(future.exception(), BrokenExecutor):
                yield item, WorkerDied("its worker died, perhaps for lack of memory")
            else:
                yield item, future.result()
    finally:
        waiting.clear()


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
        waiting = list(items)[::-1]
        running: dict[Any, Item] = {}
        finished = distributed.as_completed(loop=client.loop)
        while waiting or running:
            while waiting and len(running) < 2 * max(sum(client.nthreads().values()), 1):
                item = waiting.pop()
                future = client.submit(function, item, pure=False)
                running[future] = item
                finished.add(future)
            future = next(finished)
            try:
                yield running[future], future.result()
            except distributed.KilledWorker:
                yield running[future], WorkerDied("its workers died")
            del running[future]
