"""Local worker processes. They stay up between calls, since loading libraries takes seconds."""

import importlib
import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager, suppress
from typing import Any

import joblib
import psutil
from joblib.externals.loky import ProcessPoolExecutor

from moeaelp.collector import collect_less

_IDLE_SECONDS = 300
_MOST_STARTED_EARLY = 3  # enough to share a report's figures, which every run has


def job_count(jobs: int | None) -> int:
    return jobs or joblib.cpu_count()


class Worker:
    """One process, in an executor of its own: a death there spoils no other worker's items."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._executor = _new_executor()
        self._loads: dict[str, Future[None]] = {}
        self._latest: Future[Any] | None = None

    def submit(self, function: Callable[[Any], Any], argument: Any) -> Future[Any]:
        """A process that has died is replaced. If none can start, the future says so."""
        with self._lock:
            try:
                try:
                    self._latest = self._executor.submit(function, argument)
                except BrokenExecutor:
                    self._executor = _new_executor()
                    self._latest = self._executor.submit(function, argument)
            except (OSError, RuntimeError) as error:
                self._latest = Future()
                self._latest.set_exception(BrokenExecutor(error))
            return self._latest

    def load(self, module: str) -> Future[None]:
        with self._lock:
            if module not in self._loads:
                self._loads[module] = self.submit(_import, module)
            return self._loads[module]

    def stop(self) -> None:
        with self._lock:
            # loky prints a traceback if it is killed before it has queued all that was submitted.
            while self._latest and not (self._latest.running() or self._latest.done()):
                time.sleep(0.001)
            self._executor.shutdown(kill_workers=True)


_STARTED: list[Worker] = []


def workers(count: int) -> list[Worker]:
    # loky replaces a worker that has grown by 300 MB, as a large cohort makes it. No work is lost.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs", UserWarning)
    _STARTED.extend(Worker() for _ in range(count - len(_STARTED)))
    return _STARTED[: max(count, 0)]


@contextmanager
def started_early(jobs: int | None, module: str) -> Iterator[None]:
    """A few workers that load `module` at once. On leaving, every worker is ended."""
    try:
        for worker in workers(min(job_count(jobs) - 1, _MOST_STARTED_EARLY)):
            worker.load(module)
        yield
    finally:
        while _STARTED:  # Python's own exit would wait for each to finish what it is loading
            _STARTED.pop().stop()


def _new_executor() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(
        max_workers=1,
        timeout=_IDLE_SECONDS,
        initializer=_follow_parent,
        initargs=(os.getpid(),),
        env={"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"},
    )


def _import(module: str) -> None:
    importlib.import_module(module)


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
