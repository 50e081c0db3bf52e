"""Mean errors along a measurement, and calibration. Both draw groups of eyes, never one eye."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from moeaelp.arrays import Floats, Ints
from moeaelp.optics.vergence import KERATOMETER
from moeaelp.reporting.figures.charts import Chart, Legend, Panel, axis_label, plot_method
from moeaelp.reporting.figures.palette import GREY, INK, Look, method_looks
from moeaelp.reporting.view import View
from moeaelp.runs.sharing import FEWEST_EYES

_EYES_PER_BIN, _MOST_BINS = 15, 8
_TAIL = 0.03  # where there are eyes enough, this share at each end is a bin of its own
_MOST_LINES = 4
_ALIKE = 0.25  # of the SD of the errors: two methods nearer than this would draw as one line
_BAND = "#ECECEC"
_BIOMETRY = {
    "al": "Axial length (mm)",
    "k": "Keratometry (D)",
    "acd": "Anterior chamber depth (mm)",
}


def methods_that_differ(view: View) -> list[str]:
    """The chief methods, and then formulas and better methods whose errors are unlike theirs."""
    if view.asked_for:
        return view.featured[: 2 * _MOST_LINES]
    chosen = {method: view.errors(method) for method in view.chief_methods}
    for method in sorted(view.methods, key=view.mae.__getitem__):
        if len(chosen) >= _MOST_LINES:
            break
        if view.formulas and method not in view.formulas and view.mae[method] > view.mae[view.lead]:
            continue
        errors = view.errors(method)
        gaps = (np.sqrt(np.mean((errors - other) ** 2)) for other in chosen.values())
        if min(gaps) > _ALIKE * errors.std():
            chosen[method] = errors
    return list(chosen)


def bins_of(values: Floats) -> Ints:
    """Each value's bin. Equal values share one, and a bin too small is merged with the next."""
    steps = list(np.linspace(0, 1, np.clip(len(values) // _EYES_PER_BIN, 1, _MOST_BINS) + 1)[1:-1])
    if _TAIL * len(values) >= _EYES_PER_BIN:
        steps = [_TAIL, *steps, 1 - _TAIL]
    ordered, edges, below = np.sort(values), [], 0
    for edge in np.quantile(ordered, steps):
        reached = int(np.searchsorted(ordered, edge, side="right"))
        if min(reached - below, len(values) - reached) >= FEWEST_EYES:
            edges.append(edge)
            below = reached
    return np.searchsorted(edges, values)


def _binned(x: Floats, y: Floats) -> pd.DataFrame:
    """The means of x and y in each bin of x, with the quartiles of y."""
    bins = bins_of(x)
    rows = [
        (x[own].mean(), y[own].mean(), *np.quantile(y[own], [0.25, 0.75]), own.sum())
        for own in (bins == number for number in range(bins.max() + 1))
    ]
    return pd.DataFrame(rows, columns=["x", "y", "lower_quartile", "upper_quartile", "eyes"])


def biometry_numbers(view: View) -> pd.DataFrame:
    eyes = view.table("eyes")
    measured = {name: eyes[name].to_numpy(float) for name in ("al", "acd") if name in eyes}
    if "r_front" in eyes:
        measured["k"] = KERATOMETER / eyes["r_front"].to_numpy(float)
    errors = {method: view.errors(method) for method in methods_that_differ(view)}
    parts = [
        _binned(measured[name][known], error[known]).assign(panel=name, kind="bin", method=method)
        for name in _BIOMETRY
        if name in measured and (known := np.isfinite(measured[name])).sum() >= FEWEST_EYES
        for method, error in errors.items()
    ]
    if not parts:
        return pd.DataFrame()
    return pd.concat(parts, ignore_index=True).rename(columns={"x": "measurement", "y": "error"})


def biometry_chart(view: View) -> Chart | None:
    if not view.has("accuracy") or not len(numbers := biometry_numbers(view.with_eyes)):
        return None
    error = axis_label(view, "Mean error")
    caption = (
        "Each point is a group of eyes. A line that leaves zero shows a bias in such eyes. "
        f"{view.direction_note} The band holds the middle half of the errors of "
        f"{view.label(view.lead)}. {view.scored}"
    )
    return Chart(
        "biometry",
        "Error against biometry",
        caption,
        numbers,
        _paint_biometry,
        [Panel(_BIOMETRY[key], error, key=key) for key in numbers["panel"].unique()],
        method_looks(view, list(numbers["method"].unique())),
        view.simulated,
    )


def _paint_biometry(ax: Axes, numbers: pd.DataFrame, looks: dict[str, Look]) -> Legend:
    lead = numbers[numbers["method"] == next(iter(looks))]
    band = lead[["measurement", "lower_quartile", "upper_quartile"]].to_numpy().T
    ax.fill_between(*band, color=_BAND, linewidth=0)
    ax.axhline(0, color=INK, linewidth=0.5)
    return _lines(ax, numbers, "measurement", "error", looks)


def _lines(ax: Axes, numbers: pd.DataFrame, x: str, y: str, looks: dict[str, Look]) -> Legend:
    methods, xs, ys = (numbers[name].to_numpy() for name in ("method", x, y))
    return [
        plot_method(ax, xs[methods == name], ys[methods == name], look, joined=True)
        for name, look in looks.items()
    ]


def calibration_chart(view: View) -> Chart | None:
    if not view.has_outcomes or view.table("accuracy")["eyes"].iloc[0] < FEWEST_EYES:
        return None
    methods = view.featured if view.asked_for else view.chief_methods
    parts = [
        _binned(*view.with_eyes.outcomes(method)[::-1]).assign(method=method) for method in methods
    ]
    numbers = pd.concat(parts, ignore_index=True)
    caption = (
        "Each point is a group of eyes with similar predictions. A method whose points lie on the "
        f"diagonal is right on average at every level. {view.scored}"
    )
    x, y = axis_label(view, "Mean predicted"), axis_label(view, "Mean observed")
    return Chart(
        "calibration",
        "Calibration",
        caption,
        numbers.rename(columns={"x": "predicted", "y": "observed"}),
        _paint_calibration,
        [Panel(x, y, key="calibration")],
        method_looks(view, methods),
        view.simulated,
        height=66,
    )


def _paint_calibration(ax: Axes, numbers: pd.DataFrame, looks: dict[str, Look]) -> Legend:
    values = numbers[["predicted", "observed"]].to_numpy()
    ends = [values.min(), values.max()]
    ax.plot(ends, ends, color=GREY, linewidth=0.6)
    return _lines(ax, numbers, "predicted", "observed", looks)
