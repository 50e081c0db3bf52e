"""How each method looks. Shape tells methods apart in grey and for the colour-blind."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from matplotlib.colors import to_hex, to_rgb

from moeaelp.reporting.view import View
from moeaelp.settings.names import METHODS, RECOMMENDED, SAVED_EQUATION

INK, GREY, PALE, BLUE = "#222222", "#8A8A8A", "#DDDDDD", "#0072B2"

# Colours are from the sets of Okabe and Ito and of Paul Tol, made for the colour-blind.
_MARKS = {
    RECOMMENDED: (BLUE, "o"),
    "pareto": ("#332288", "D"),
    "pareto-knee": ("#56B4E9", "p"),
    "pareto-min-mean": ("#6699CC", "<"),
    "pareto-min-sd": ("#AA4499", ">"),
    "stepwise": ("#D55E00", "s"),
    "ols": ("#E69F00", "^"),
    "ridge": ("#882255", "v"),
    "lad": ("#997700", "d"),
    "mlp": ("#CC6677", "P"),
    "boosting": ("#663333", "X"),
    "srkt": ("#009E73", "s"),
    "haigis": ("#225522", "o"),
    "haigis-triple": ("#557755", "h"),
    "hoffer-q": ("#999933", "^"),
    "holladay1": ("#555555", "D"),
    "holladay1-wk": ("#888888", "d"),
    "srk2": ("#44AA99", "v"),
    "t2": ("#117733", "p"),
    "castrop": ("#225555", "P"),
    "pareto-sparse": ("#004488", "h"),
    "lasso": ("#BB5566", "X"),
    SAVED_EQUATION: (BLUE, "*"),
}
_SPARE_COLOURS = ("#CC79A7", "#000000", "#CC3311", "#0099BB", "#EE7733", "#5544AA", "#778800")
_SPARE_MARKERS = "osD^vp<>"
_RUN_COLOURS = (
    BLUE,
    "#D55E00",
    "#009E73",
    "#222222",
    "#AA4499",
    "#997700",
    "#56B4E9",
    "#882255",
)
_DASHES = ("-", "--", "-.", ":")
_RUN_DASHES = (*_DASHES, (0, (8, 2)), (0, (5, 1, 1, 1, 1, 1)), (0, (2, 3)), (0, (8, 2, 3, 2)))


@dataclass(frozen=True)
class Look:
    """Fitted methods are filled, built-in formulas hollow, and columns of predictions halved."""

    label: str
    colour: str
    marker: str
    fill: str
    dash: str | tuple[int, tuple[int, ...]]

    @property
    def points(self) -> dict[str, Any]:
        return {
            "color": self.colour,
            "marker": self.marker,
            "fillstyle": self.fill,
            "markersize": 4.5,
            "markeredgewidth": 0.8,
            "linestyle": "none",
        }

    @property
    def curve(self) -> dict[str, Any]:
        return self.points | {"linestyle": self.dash, "linewidth": 1, "markersize": 3.5}


def method_looks(view: View, methods: Sequence[str] = ()) -> dict[str, Look]:
    """Each method's colour and symbol, which do not depend on which others are shown."""
    spare = [name for name in view.facts.methods if name not in _MARKS]
    looks = {}
    for name in methods or view.methods:
        if name in _MARKS:
            place, (colour, marker) = list(_MARKS).index(name), _MARKS[name]
            fill = "none" if name in METHODS and METHODS[name].kind == "formula" else "full"
        else:
            place, fill = spare.index(name), "left"
            colour = _SPARE_COLOURS[place % len(_SPARE_COLOURS)]
            marker = _SPARE_MARKERS[place % len(_SPARE_MARKERS)]
        looks[name] = Look(view.label(name), colour, marker, fill, _DASHES[place % len(_DASHES)])
    return looks


def run_look(place: int, name: str) -> Look:
    """For one of several runs on the same axes."""
    colour, marker = _RUN_COLOURS[place], _SPARE_MARKERS[place]
    return Look(name, colour, marker, "full", _RUN_DASHES[place])


def tint(colour: Any, strength: float) -> str:
    """The colour as it would look on white at that opacity. EPS has no transparency."""
    red, green, blue = (1 - strength * (1 - part) for part in to_rgb(colour))
    return to_hex((red, green, blue))
