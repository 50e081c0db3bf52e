"""Runs the tasks of one or more studies as one pool, saving each and resuming what was saved."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from typing import TypeAlias

from moeaelp import notices
from moeaelp.errors import RunError
from moeaelp.execution.pool import WorkerDied, spread
from moeaelp.execution.tasks import Work, do_work
from moeaelp.methods.method import Method
from moeaelp.planning.splits import Split
from moeaelp.planning.workload import Study
from moeaelp.runs.folder import TASKS, RunFolder
from moeaelp.runs.task_files import TaskResult
from moeaelp.settings.output import Progress

# By the split's name, then by family.
Results: TypeAlias = dict[str, dict[str, TaskResult]]

_FAILURES_SHOWN = 10


def run_studies(
    studies: Sequence[Study],
    folders: Sequence[RunFolder | None],
    jobs: int | None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    needed_next: Sequence[str] = (),
) -> Iterator[tuple[int, Results]]:
    """Yield each study's index and results as soon as all its tasks are done.

    Raises RunError at the end if a task failed; a study with a failed task is never yielded.
    """
    missing: list[Work] = []
    left = [0] * len(studies)
    results: list[Results] = [{split.name: {} for split, _ in study.tasks} for study in studies]
    for index, (study, folder) in enumerate(zip(studies, folders, strict=True)):
        for split, families in study.tasks:
            for method in families:
                name = _file(split, method)
                if folder and folder.wrote(name) and (saved := TaskResult.read(folder.path / name)):
                    results[index][split.name][method.family] = saved
            wanted = tuple(m for m in families if m.family not in results[index][split.name])
            left[index] += len(wanted)
            if wanted:
                shared = study.eyes, study.target, split, wanted, study.seed, study.keep_models
                missing.append(Work(index, *shared))
        if not left[index]:
            yield index, results[index]
            results[index] = {}

    total = sum(study.task_count for study in studies)
    done = total - sum(left)
    if done:
        notices.tell(f"Resuming: {done} of {total} tasks were already done.")
    if missing and not scheduler:
        compile_once(studies)
    failures = []
    if progress:
        progress(done, total)
    with closing(_outcomes(missing, jobs, scheduler, needed_next)) as outcomes:
        for work, method, outcome in outcomes:
            index = work.study
            if isinstance(outcome, str):
                where = (studies[index].name, work.split.name, method.family)
                failures.append(f"{', '.join(filter(None, where))}: {outcome}")
            else:
                if folder := folders[index]:
                    folder.write(_file(work.split, method), outcome.as_bytes())
                results[index][work.split.name][method.family] = outcome
                left[index] -= 1
            done += 1
            if progress:
                progress(done, total)
            if not left[index]:
                yield index, results[index]
                results[index] = {}
    if failures:
        shown = "".join(f"\n  {failure}" for failure in sorted(failures)[:_FAILURES_SHOWN])
        raise RunError(
            f"{len(failures)} of {total} tasks failed, so no table was made from the rest:{shown}"
        )


def _file(split: Split, method: Method) -> str:
    return f"{TASKS}/{split.kind}-{split.number}-{method.family}.zip"


def _outcomes(
    works: list[Work], jobs: int | None, scheduler: str | None, needed_next: Sequence[str]
) -> Generator[tuple[Work, Method, TaskResult | str], None, None]:
    """After a worker's death each suspect task is tried once more, alone, to find the cause."""
    suspects: list[Work] = []
    first_tries = spread(do_work, works, jobs, scheduler, needed_next=needed_next) if works else ()
    for work, outcomes in first_tries:
        if isinstance(outcomes, WorkerDied):
            suspects += [replace(work, families=(method,)) for method in work.families]
        else:
            yield from ((work, *pair) for pair in zip(work.families, outcomes, strict=True))
    if suspects:
        notices.tell(f"A worker died. Trying {len(suspects)} unsaved tasks once more.")
    for suspect in suspects:
        for work, outcomes in spread(do_work, [suspect], jobs, scheduler, here_too=False):
            outcome = str(outcomes) if isinstance(outcomes, WorkerDied) else outcomes[0]
            yield work, work.families[0], outcome


def compile_once(studies: Sequence[Study]) -> None:
    """Compile the search here, so that each worker loads it from disk and need not compile it."""
    if not any(
        method.uses_kernels
        for study in studies
        for _, families in study.tasks
        for method in families
    ):
        return
    from moeaelp.search import warmup

    if not warmup.is_compiled():
        notices.tell("Compiling the search for this machine. Only the first run waits for this.")
        warmup.compile_kernels()
