"""The curves of plan: what a study gains with more eyes."""

import pandas as pd
from matplotlib.axes import Axes

from moeaelp.cohort.wording import counted
from moeaelp.reporting.figures.charts import Chart, Legend, Panel
from moeaelp.reporting.figures.palette import BLUE, GREY, INK, Look
from moeaelp.reporting.prose.protocol import sized
from moeaelp.reporting.view import View


def sample_size_chart(view: View) -> Chart | None:
    if not view.has("plan"):
        return None
    curve, panels, parts = view.table("curve"), [], []
    for row in view.table("plan").itertuples():
        if row.aim == "fit":
            aim, title = row.within, f"Fitting {counted(int(row.predictors), 'predictor')}"
            panels.append(Panel("Eyes", "RMSE above its limit (%)", title, row.aim))
        else:
            aim, title = row.power, f"Detecting {sized(view, row.difference)} in {row.aim.upper()}"
            panels.append(Panel("Eyes", "Power (%)", title, row.aim))
        own = curve[curve["aim"] == row.aim]
        line = {"eyes": own["eyes"], "percent": 100 * own["value"], "planned": False}
        dot = {"eyes": [row.eyes], "percent": 100 * aim, "planned": True}
        parts += [pd.DataFrame({"panel": row.aim} | part) for part in (line, dot)]
    numbers = pd.concat(parts, ignore_index=True)
    title, caption = "What more eyes bring", "The dot marks the study that was planned."
    return Chart("sample_size", title, caption, numbers, _paint, panels, {}, view.simulated)


def _paint(ax: Axes, numbers: pd.DataFrame, looks: dict[str, Look]) -> Legend:
    curve, is_fit = numbers[~numbers["planned"]], numbers["panel"].iloc[0] == "fit"
    eyes, aim = numbers[numbers["planned"]][["eyes", "percent"]].iloc[0]
    ax.plot([0, eyes, eyes], [aim, aim, 0], color=GREY, linewidth=0.7, linestyle="--")
    ax.plot(curve["eyes"], curve["percent"], color=BLUE, linewidth=1.3)
    ax.plot(eyes, aim, "o", color=INK, markersize=4, zorder=3)
    offset, side = ((5, 4), "bottom") if is_fit else ((5, -4), "top")
    ax.annotate(f"{eyes:,.0f} eyes", (eyes, aim), offset, textcoords="offset points", va=side)
    ax.set_xlim(0, curve["eyes"].max())
    ax.set_ylim(0, 4 * aim if is_fit else 102)
    if not is_fit:
        ax.set_yticks(range(0, 101, 20))
    return []
