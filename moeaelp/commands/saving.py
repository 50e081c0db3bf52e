"""Where a command's results go."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from moeaelp import notices
from moeaelp.runs.folder import RunFolder, folder_for
from moeaelp.runs.manifests import Manifest
from moeaelp.runs.run import Run
from moeaelp.settings.output import DrawSettings, RunSettings, TaskSettings
from moeaelp.storage.ledger import read_ledger

if TYPE_CHECKING:
    import pandas as pd

    from moeaelp.execution.running import Results
    from moeaelp.planning.workload import Study
    from moeaelp.reporting.view import View

CohortSource: TypeAlias = "str | os.PathLike[str] | pd.DataFrame"

# In a folder's name, this stands for a short hash of the data and settings.
RUN_ID = "{id}"


@contextmanager
def run_folder(manifest: Manifest, settings: RunSettings) -> Iterator[RunFolder | None]:
    if settings.out is None:
        yield None
        return
    path = Path(os.fspath(settings.out).replace(RUN_ID, manifest.id[:8]))
    if settings.overwrite:
        keep_edited_manuscript(path)
    with folder_for(manifest, path, settings.overwrite) as folder:
        yield folder


def keep_edited_manuscript(folder: Path) -> None:
    """Refuses to overwrite a run whose folder has a manuscript that the user has edited."""
    if any(name.endswith(".docx") for name in read_ledger(folder)):
        from moeaelp.reporting.manuscript import refuse_to_lose_edits

        refuse_to_lose_edits(folder, can_replace=False)


def save_with_report(run: Run, folder: RunFolder | None, settings: DrawSettings) -> Run:
    if folder is None:
        return run
    folder.save(run)
    return draw(run, folder, settings)


def draw(run: Run, folder: RunFolder, settings: DrawSettings, view: "View | None" = None) -> Run:
    from moeaelp.reporting.rendering import render_files
    from moeaelp.reporting.view import View

    for name, content in render_files(view or View(run), settings):
        folder.write(name, content)
    return replace(run, folder=folder.home)


def keep(run: Run, settings: RunSettings) -> Run:
    """Tell the notices of a run that has no tasks to resume, and save it."""
    notices.tell(*run.facts.notices)
    with run_folder(run.facts, settings) as folder:
        return save_with_report(run, folder, settings)


def run_and_keep(
    study: "Study",
    manifest: Manifest,
    score: "Callable[[Results], Run]",
    settings: TaskSettings,
    jobs: int | None,
    scheduler: str | None = None,
) -> Run:
    """Run or resume a study's tasks, and save what `score` makes of their results."""
    from moeaelp.execution.running import run_studies

    with run_folder(manifest, settings) as folder:
        notices.tell(*manifest.notices)
        if folder and (saved := folder.finished_run()):
            notices.tell(*saved.facts.notices[len(manifest.notices) :])
            notices.tell("Resuming: the run was already done, and only its report is drawn again.")
            folder.discard_tasks()
            return draw(replace(saved, tables=dict(saved.tables)), folder, settings)
        needed_next = ["scipy.stats", "moeaelp.reporting.rendering"] if folder else ["scipy.stats"]
        [(_, results)] = run_studies(
            [study], [folder], jobs, scheduler, settings.progress, needed_next
        )
        run = score(results)
        del results  # as large as the tables, and the report needs the room
        notices.tell(*run.facts.notices[len(manifest.notices) :])
        return save_with_report(run, folder, settings)
