"""The table that sets search algorithms side by side, over the seeds of a batch."""

from collections.abc import Iterable, Iterator

from moeaelp.reporting.formatting import estimate
from moeaelp.reporting.tables.printed import Table, printed
from moeaelp.reporting.view import View
from moeaelp.settings.names import ALGORITHMS

INDICATORS = {
    "hypervolume": "Hypervolume",
    "igd_plus": "IGD+",
    "epsilon": "Epsilon",
    "seconds": "CPU time (s)",
}
INDICATOR_NOTE = (
    "Each search's own last population, on all eyes, is measured against the reference front, with "
    "both objectives scaled to that front's range. The hypervolume is a share of the reference's, "
    "so 1 is best; for IGD+ and additive epsilon, 0 is. They say nothing of new eyes."
)


def start_note(view: View) -> str:
    if (view.table("algorithms")["preset"] == "paper").all():
        return ""
    return (
        "With the preset fast, every algorithm starts on the reference front, so this shows only "
        "how well it keeps it. The preset paper starts from random solutions."
    )


def algorithm_tables(view: View) -> Iterator[Table]:
    if not view.has("algorithms"):
        return
    groups = view.table("algorithms").groupby(["problem", "algorithm"], sort=False, dropna=False)
    keys = groups.size().reset_index(name="seeds")
    columns: dict[str, Iterable[object]] = {}
    if keys["problem"].nunique() > 1:
        columns["Settings"] = keys["problem"]
    columns["Algorithm"] = keys["algorithm"].map(ALGORITHMS)
    labels = len(columns)
    columns |= {"Seeds": keys["seeds"], "Evaluations": groups["evaluations"].max()}
    for name, label in INDICATORS.items():
        spread = groups[name].agg(["median", "min", "max"]).to_numpy()
        decimals = 3 if name == "seconds" else 4
        columns[label] = [estimate(median, low, high, decimals) for median, low, high in spread]
    notes = "Medians over seeds, with their range.", INDICATOR_NOTE, start_note(view)
    yield printed(view, "algorithms", "Algorithms side by side", columns, *notes, labels=labels)
