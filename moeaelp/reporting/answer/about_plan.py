"""The answer of plan: the eyes needed, and what the number rests on."""

from collections.abc import Iterator
from typing import Any

from moeaelp.reporting.answer.parts import Answer, Finding
from moeaelp.reporting.prose.protocol import percent, protocol_sentence, sized
from moeaelp.reporting.tables.printed import Columns, Table, printed
from moeaelp.reporting.view import View
from moeaelp.runs.manifests import PlanManifest

_SMALL_PILOT = 50  # eyes


def plan_answer(view: View) -> Answer:
    rows = list(view.table("plan").itertuples())
    return Answer(
        "Each number counts the eyes that can be analysed, so add those that you expect to lose.",
        [Finding(_claim(view, row), protocol_sentence(view, row)) for row in rows],
        [doubt for row in rows for doubt in _doubts(view, row)],
        table=_alternatives(view),
        figure="sample_size",
    )


def _claim(view: View, row: Any) -> str:
    if row.aim == "fit":
        return f"To fit the equation: {row.eyes:,} eyes."
    return f"To detect {sized(view, row.difference)} in {row.aim.upper()}: {row.eyes:,} eyes."


def _doubts(view: View, row: Any) -> Iterator[str]:
    pilot = view.facts.as_kind(PlanManifest).pilot
    if row.aim == "fit":
        yield (
            "Fitting an equation takes fewer eyes than showing that it is better. Long and short "
            "eyes are rare, so it will be further from its limit in them."
        )
    elif pilot is None:
        yield (
            "The number depends steeply on the assumed correlation. A pilot measures it: give "
            "its file, with --predictions or --formula."
        )
        if row.aim == "sd" and view.settings["kurtosis"] == 3:
            yield (
                "Errors with longer tails than normal ones need more eyes to compare SDs: half as "
                "many again at --kurtosis 4.5."
            )
    else:
        if view.settings["difference"] is None:
            yield (
                "The difference is the pilot's own, which is uncertain: its 95% interval is "
                f"{sized(view, pilot.low)} to {sized(view, pilot.high)}. A protocol should name "
                "the smallest that matters, with --difference."
            )
        elif row.difference > 1.5 * max(-pilot.low, pilot.high):
            yield (
                "The pilot all but rules out so large a difference between these two. Methods "
                "that differ by that much also vary more, and would need more eyes."
            )
        if pilot.eyes < _SMALL_PILOT:
            yield f"From a pilot of {view.eyes(pilot.eyes)}, the number may be out by half."


def _alternatives(view: View) -> Table:
    rows = view.table("alternatives")
    is_fit, columns = rows["aim"] == "fit", Columns()
    if is_fit.all():
        columns["RMSE within this of its limit"] = map(percent, rows["size"])
        columns["Eyes"] = rows["eyes"]
    else:
        eyes = rows[~is_fit].pivot(index="size", columns="power", values="eyes")
        heading = f"Difference in {rows['aim'].iloc[0].upper()}"
        columns[heading] = [sized(view, size) for size in eyes.index]
        columns |= {f"Eyes for {percent(power)} power": eyes[power] for power in eyes}
    return printed(view, "alternatives", "Eyes needed for other aims", columns)
