"""The report command."""

import os
from pathlib import Path

from moeaelp.commands.saving import draw, keep_edited_manuscript
from moeaelp.errors import InputError
from moeaelp.reporting.view import View
from moeaelp.runs.folder import folder_for, locked_folder
from moeaelp.runs.manifests import PlanManifest
from moeaelp.runs.run import Run
from moeaelp.runs.sharing import saved_part
from moeaelp.runs.stored_runs import load_run, read_manifest
from moeaelp.settings.commands import ReportSettings
from moeaelp.settings.keywords import command
from moeaelp.storage.inputs import refuse_to_replace


@command(ReportSettings)
def report(run: str | os.PathLike[str] | Run, settings: ReportSettings) -> Run:
    """Redraw a run's figures, tables and report.html from its saved results, fitting nothing.

    They are redrawn in the run's own folder. With `out`, they are drawn there for sharing, with
    nothing about single eyes. The manuscript is for sharing wherever it is written.
    """
    saved = run if isinstance(run, Run) else load_run(run)
    if saved.facts.for_sharing:
        raise InputError(
            f"{saved.folder} holds a report for sharing, without the results that drawing needs. "
            "Give the run's own folder."
        )
    if settings.manuscript and isinstance(saved.facts, PlanManifest):
        raise InputError("A plan has no results for a manuscript. plan.csv has its sentence.")
    view = View(saved, settings.methods, settings.labels)  # checks them before anything is written
    path = saved.folder if settings.out is None else Path(settings.out)
    if path is None:
        raise InputError("This run was never saved. Give out= to say where its report goes.")
    if settings.manuscript and not settings.overwrite:
        from moeaelp.reporting.manuscript import refuse_to_lose_edits

        refuse_to_lose_edits(path)
    # A run that this function returned knows the shared folder, and not its own.
    if not (read_manifest(path) or {}).get("for_sharing"):
        if saved.folder is not None and path.resolve() == saved.folder.resolve():
            with locked_folder(path, overwrite=True) as folder:
                return draw(saved, folder, settings, view)
        refuse_to_replace([saved], path)
    if settings.overwrite and not settings.manuscript:
        keep_edited_manuscript(path)
    with folder_for(view.shared.facts, path, settings.overwrite) as folder:
        folder.save(saved_part(view.shared.run))
        return draw(saved, folder, settings, view.shared)
