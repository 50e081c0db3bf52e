"""The report command."""

import os
from pathlib import Path

from moeaelp.commands.saving import draw
from moeaelp.errors import InputError
from moeaelp.reporting.view import View
from moeaelp.runs.folder import folder_for, locked_folder
from moeaelp.runs.run import Run
from moeaelp.runs.stored_runs import load_run
from moeaelp.settings.commands import ReportSettings
from moeaelp.settings.keywords import command
from moeaelp.storage.inputs import refuse_to_replace


@command(ReportSettings)
def report(run: str | os.PathLike[str] | Run, settings: ReportSettings) -> Run:
    """Redraw a run's figures, tables and report.html from its saved results, fitting nothing.

    They are redrawn in the run's own folder, or with `out` in a copy of the run.
    """
    saved = run if isinstance(run, Run) else load_run(run)
    View(saved, settings.methods)  # refuses an unknown method before anything is copied
    path = saved.folder if settings.out is None else Path(settings.out)
    if path is None:
        raise InputError("This run was never saved. Give out= to say where its report goes.")
    in_place = saved.folder is not None and path.resolve() == saved.folder.resolve()
    if in_place:
        with locked_folder(path, overwrite=True) as folder:
            return draw(saved, folder, settings, settings.methods)
    refuse_to_replace([saved], path)
    with folder_for(saved.facts, path, settings.overwrite) as folder:
        folder.save(saved)
        return draw(saved, folder, settings, settings.methods)
