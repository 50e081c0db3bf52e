"""Running the comparisons of a batch, and saving each in a folder of its own."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from moeaelp import notices
from moeaelp.commands.compare import comparison_run
from moeaelp.errors import RunError
from moeaelp.execution.pool import WorkerDied, spread
from moeaelp.execution.running import Results, compile_once, run_studies
from moeaelp.execution.workers import job_count
from moeaelp.planning.comparison import Comparison
from moeaelp.planning.workload import Study
from moeaelp.runs.folder import RunFolder
from moeaelp.runs.manifests import CompareManifest
from moeaelp.runs.run import Run
from moeaelp.runs.stored_runs import run_files
from moeaelp.scoring.across_cells import KEPT_TABLES, FinishedCell
from moeaelp.scoring.algorithm_scores import SEARCH_TABLES, search_tables
from moeaelp.scoring.held_out_errors import HeldOutErrors
from moeaelp.scoring.predictions import verdict_limit
from moeaelp.settings.output import PoolSettings

# Scoring a small comparison takes as long as fitting it, so where there are many, a worker does
# each from start to end. With this many for each worker, an interruption still loses little.
_CELLS_FOR_EACH_WORKER = 8
_MOST_EYES_TIMES_SPLITS = 150_000  # a cell's files are then some tens of MB


@dataclass(frozen=True)
class CellWork:
    study: Study
    comparison: Comparison
    manifest: CompareManifest
    folder: RunFolder | None
    is_contrasted: bool  # with cells that have other predictors

    @property
    def name(self) -> str:
        return self.study.name

    def scored(self, results: Results) -> Run:
        run = comparison_run(self.comparison, self.manifest, results)
        return replace(run, tables={**run.tables, **search_tables(self.study, results)})

    def finished(self, run: Run) -> FinishedCell:
        """The parts of a cell's run, new or resumed, that the batch's own tables need."""
        comparison, kept = self.comparison, (*KEPT_TABLES, *SEARCH_TABLES)
        methods = [name for name in self.manifest.methods if name not in self.manifest.formulas]
        fitted = None
        if self.is_contrasted and methods:
            fitted = HeldOutErrors.of_run(
                run, methods, comparison.splits, comparison.eyes["patient"]
            )
        trimmed = Run(run.facts, {stem: run.tables[stem] for stem in kept if stem in run.tables})
        limit = verdict_limit(comparison.plan.target, comparison.observed)
        return FinishedCell(trimmed, fitted, limit)

    @property
    def is_small(self) -> bool:
        size = len(self.comparison.observed) * len(self.comparison.splits)
        return size <= _MOST_EYES_TIMES_SPLITS


def run_cells(cells: Sequence[CellWork], settings: PoolSettings) -> list[FinishedCell]:
    runs = {
        cell.name: cell.finished(saved)
        for cell in cells
        if cell.folder and (saved := cell.folder.finished_run())
    }
    if runs:
        notices.tell(f"Resuming: {len(runs)} of {len(cells)} comparisons were already done.")
    total = sum(cell.study.task_count for cell in cells)
    done = sum(cell.study.task_count for cell in cells if cell.name in runs)
    progress = settings.progress or (lambda done, total: None)

    small = [cell for cell in cells if cell.name not in runs and cell.is_small]
    if not settings.scheduler and len(small) >= _CELLS_FOR_EACH_WORKER * job_count(settings.jobs):
        progress(done, total)
        for cell, finished in _cell_by_cell(small, settings.jobs):
            runs[cell.name] = finished
            done += cell.study.task_count
            progress(done, total)

    rest = [cell for cell in cells if cell.name not in runs]
    for cell in rest:
        if cell.folder:
            cell.folder.begin(cell.manifest)
    for index, results in run_studies(
        [cell.study for cell in rest],
        [cell.folder for cell in rest],
        settings.jobs,
        settings.scheduler,
        lambda more, _: progress(done + more, total),
    ):
        cell = rest[index]
        run = cell.scored(results)
        if cell.folder:
            cell.folder.save(run)
        runs[cell.name] = cell.finished(run)
    return [runs[cell.name] for cell in cells]


def _cell_by_cell(
    cells: Sequence[CellWork], jobs: int | None
) -> Iterator[tuple[CellWork, FinishedCell]]:
    """A cell that fails here is passed over. Run task by task, it will then name the cause."""
    compile_once([cell.study for cell in cells])
    for cell, outcome in spread(_whole_cell, cells, jobs):
        if outcome is None or isinstance(outcome, WorkerDied):
            continue
        run, files = outcome
        if cell.folder:
            cell.folder.begin(cell.manifest)
            cell.folder.save_files(files)
        yield cell, run


def _whole_cell(cell: CellWork) -> tuple[FinishedCell, list[tuple[str, bytes]]] | None:
    try:
        [(_, results)] = run_studies([cell.study], [None], jobs=1)
    except RunError:
        return None
    run = cell.scored(results)
    return cell.finished(run), list(run_files(run)) if cell.folder else []
