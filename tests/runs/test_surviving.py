"""However a run is spread or disturbed, it ends with the same tables."""

import errno
import os
import signal
import subprocess
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import psutil
import pytest

import moeaelp
from moeaelp import RunError
from moeaelp.execution import running
from moeaelp.planning.comparison import Comparison
from moeaelp.reporting import rendering
from tests.support import PROGRAM, EndsItsWorker, Raises, saved_tables

OPTIONS = {
    "methods": "pareto,ols,srkt",
    "splits": 24,
    "population": 200,
    "generations": 600,
    "resamples": 100,
}
TASKS = 3 * (24 + 10 + 1)
pytestmark = pytest.mark.usefixtures("no_report")


@pytest.fixture(scope="module")
def file(_cohort, tmp_path_factory):
    path = tmp_path_factory.mktemp("cohort") / "eyes.csv"
    _cohort.to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def undisturbed(file):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(rendering, "render_files", lambda *arguments: [])
        return saved_tables(
            moeaelp.compare(file, out=file.parent / "run", jobs=1, **OPTIONS).folder
        )


def start(file, out):
    options = [f"--{name}={value}" for name, value in OPTIONS.items()]
    command = [
        *PROGRAM,
        "compare",
        file,
        "--out",
        out,
        "--jobs=2",
        "--formats=png",
        "--dpi=50",
        *options,
    ]
    return subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, start_new_session=True
    )


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE or not process.is_running()
    except psutil.NoSuchProcess:
        return True


def workers(program):
    children = psutil.Process(program.pid).children()
    return [child for child in children if "LokyProcess" in " ".join(child.cmdline())]


def tasks_saved(out):
    return len(list(out.glob("tasks/*.zip")))


def resumed(file, out):
    return saved_tables(moeaelp.compare(file, out=out, jobs=1, **OPTIONS).folder)


MOMENTS = {
    "at once": lambda out: (out / "written-files.txt").exists(),
    "fitting": lambda out: tasks_saved(out) >= 20,
    "saving": lambda out: (out / "summary.csv").exists(),
}


@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
@pytest.mark.parametrize(
    ("name", "moment"), [*(("SIGKILL", m) for m in MOMENTS), ("SIGINT", "fitting")]
)
def test_a_stopped_run_resumes_and_leaves_no_worker(name, moment, file, undisturbed, tmp_path):
    number = signal.Signals[name]
    with start(file, tmp_path) as program:
        wait_until(lambda: MOMENTS[moment](tmp_path))
        children = psutil.Process(program.pid).children(recursive=True)
        # Ctrl-C reaches the whole group, and a kill only the parent.
        (os.killpg if number == signal.SIGINT else os.kill)(program.pid, number)
        wait_until(lambda: all(map(has_ended, children)))
        messages = program.stderr.read()
    assert program.returncode == (130 if number == signal.SIGINT else -number)
    assert number != signal.SIGINT or (b"Traceback" not in messages and b"resume" in messages)
    assert resumed(file, tmp_path) == undisturbed


def test_a_killed_worker_costs_nothing(file, undisturbed, tmp_path):
    with start(file, tmp_path) as program:
        wait_until(lambda: tasks_saved(tmp_path) >= 10)
        [worker] = workers(program)
        # A worker loads numba with its first task, so it then has one in hand.
        wait_until(lambda: any("llvmlite" in part.path for part in worker.memory_maps()))
        worker.kill()
        messages = program.stderr.read()
    assert program.returncode == 0 and b"once more" in messages
    assert saved_tables(tmp_path) == undisturbed


def test_a_full_disk_and_damaged_task_files_cost_nothing(
    file, undisturbed, tmp_path, monkeypatch, caplog
):
    write = Path.write_bytes

    def write_until_full(path, content):
        if tasks_saved(tmp_path) == 30:
            write(path, b"PK half a file")
            raise OSError(errno.ENOSPC, "No space left on device")
        write(path, content)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(Path, "write_bytes", write_until_full)
        resumed(file, tmp_path)
    cut, flipped = tmp_path / "tasks/split-2-pareto.zip", tmp_path / "tasks/split-3-pareto.zip"
    cut.write_bytes(cut.read_bytes()[:-40])
    flipped.write_bytes(flipped.read_bytes().replace(b"1", b"2", 200))
    assert resumed(file, tmp_path) == undisturbed
    assert f"28 of {TASKS} tasks were already done" in caplog.text


@pytest.mark.parametrize(
    ("fault", "cause"), [(Raises, "planted fault"), (EndsItsWorker, "worker died")]
)
def test_a_failing_task_is_named_and_the_rest_finish(fault, cause, cohort, tmp_path, monkeypatch):
    study = Comparison.study.func

    def with_fault(comparison):
        sound = study(comparison)
        (split, families), *rest = sound.tasks
        faulty = fault("faulty", ("faulty",), (), families[0].settings)
        return replace(sound, tasks=((split, (faulty, *families)), *rest))

    monkeypatch.setattr(Comparison, "study", property(with_fault))
    # This process takes tasks too, and must not be the one that the fault ends.
    monkeypatch.setattr(running, "spread", partial(running.spread, here_too=False))
    with pytest.raises(RunError, match=f"1 of 15 tasks failed.*\n  split 1, faulty: .*{cause}"):
        moeaelp.compare(cohort, methods="srkt", splits=3, jobs=2, out=tmp_path)
    assert tasks_saved(tmp_path) == 14 and not saved_tables(tmp_path)


def test_two_jobs_give_the_tables_of_one(file, undisturbed, tmp_path):
    assert (
        saved_tables(moeaelp.compare(file, out=tmp_path, jobs=2, **OPTIONS).folder) == undisturbed
    )


def test_a_dask_cluster_gives_the_same_tables(file, undisturbed, tmp_path):
    distributed = pytest.importorskip("distributed")
    on_loopback = {"host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, processes=True, **on_loopback
    ) as cluster:
        moeaelp.compare(file, out=tmp_path, scheduler=cluster.scheduler_address, **OPTIONS)
        with distributed.Client(cluster) as client:
            done = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert sum(done.values()) == TASKS // 3 and min(done.values()) > 0
    assert saved_tables(tmp_path) == undisturbed
