"""The tables that set search algorithms side by side, over the seeds of a batch."""

from collections.abc import Sequence

import moocore
import pandas as pd

from moeaelp.execution.running import Results
from moeaelp.planning.workload import Study
from moeaelp.runs.run import Run
from moeaelp.search.indicators import spread_along
from moeaelp.settings.study_files import Cell

ATTAINED = {"best": 0, "median": 50, "worst": 100}  # percentiles over seeds
REFERENCE = "reference"
SEARCH_TABLES = ("search_scores", "search_points")
_POINTS = 150


def search_tables(study: Study, results: Results) -> dict[str, pd.DataFrame]:
    """What one cell keeps of its search on all eyes, if that was scored."""
    tasks = results[study.tasks[-1][0].name].values()
    return {n: pd.DataFrame(t.tables[n]) for t in tasks for n in SEARCH_TABLES if n in t.tables}


def algorithm_tables(
    cells: Sequence[Cell], described: pd.DataFrame, runs: Sequence[Run]
) -> dict[str, pd.DataFrame]:
    """`algorithms` and `attainment`, from each cell's search on all eyes, where it has one.

    `problem` names the settings that a cell shares with its other algorithms and seeds.
    """
    rows, points, units = [], [], described.set_index("cell")["unit"]
    for cell, run in zip(cells, runs, strict=True):
        if "search_scores" not in run.tables:
            continue
        others = {k: v for k, v in cell.labels.items() if k not in ("algorithm", "seed")}
        names = {
            "cell": cell.number,
            "problem": "; ".join(f"{key} {label}" for key, label in others.items()),
            "algorithm": cell.settings.algorithm,
            "seed": cell.settings.seed,
        }
        unit = "mm" if cell.settings.train_on else units[cell.number]
        setting = {"preset": cell.settings.preset, "front_unit": unit}
        rows.append(pd.DataFrame(names | setting | dict(run.search_scores)))
        points.append(pd.DataFrame(names | dict(run.search_points)))
    if not rows:
        return {}
    scores = pd.concat(rows).merge(described[["cell", "simulated"]], on="cell")
    return {"algorithms": scores, "attainment": _attainment(pd.concat(points))}


def _attainment(points: pd.DataFrame) -> pd.DataFrame:
    """The boundaries of what the best, half and all of the seeds reached, and the reference."""
    curves = []
    for problem, own in points.groupby("problem", sort=False):
        found = own[~own["is_reference"]]
        reference = own[own["is_reference"] & (own["cell"] == own["cell"].iloc[0])]
        lines = {(REFERENCE, REFERENCE): reference[["f1", "f2"]].to_numpy()}
        for algorithm, runs in found.groupby("algorithm", sort=False):
            values, sets = runs[["f1", "f2"]].to_numpy(), runs["cell"].to_numpy()
            for level, percentile in ATTAINED.items():
                lines[algorithm, level] = moocore.eaf(values, sets, percentiles=[percentile])
        for (algorithm, level), line in lines.items():
            line = line[line[:, 0].argsort()]
            f1, f2 = line[spread_along(line[:, 0], line[:, 1], _POINTS), :2].T
            names = {"problem": problem, "algorithm": algorithm, "level": level}
            curves.append(pd.DataFrame(names | {"f1": f1, "f2": f2}))
    return pd.concat(curves, ignore_index=True)
