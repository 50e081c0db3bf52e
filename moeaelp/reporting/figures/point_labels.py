"""Names written beside points, each where it covers nothing else."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from moeaelp.arrays import Bools, Floats
from moeaelp.reporting.figures.palette import GREY, INK

# All lengths are in points.
_SYMBOL = 3.5  # a symbol's radius, with a little air
_DISTANCES = (5.2, 10, 15, 22, 31, 42, 56)  # beyond the first, a line leads to the point
_ANGLES = np.radians(np.arange(0, 360, 22.5))
_DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]).round(9)
_ALONG_A_LEADER = np.linspace(0, 1, 16)[:, None]
_OUTWARD = np.array([-1, -1, 1, 1])  # widens a box
_ROUNDS = 3


class PointLabels(Artist):
    """Places its labels when it is drawn, since only then are the axes' size and limits known.

    `curves` are points along lines that labels should not cover, in data coordinates.
    """

    def __init__(
        self,
        ax: Axes,
        points: Floats,
        texts: Sequence[str],
        curves: Floats,
        size: float,
    ) -> None:
        super().__init__()
        self._ax, self._points, self._curves = ax, points, curves
        self._labels = [
            ax.annotate(
                text,
                tuple(point),
                (0, 0),
                textcoords="offset points",
                ha="center",
                va="center",
                color=INK,
                size=size,
                in_layout=False,
                zorder=5,
            )
            for point, text in zip(points, texts, strict=True)
        ]
        self._leaders = LineCollection([], colors=GREY, linewidths=0.5, zorder=2.6)
        self._placed_for: list[float] = []
        self.set(zorder=2.5, in_layout=False)
        ax.add_collection(self._leaders, autolim=False)
        ax.add_artist(self)

    def draw(self, renderer: Any) -> None:
        ax, pixels = self._ax, renderer.points_to_pixels(1.0)
        state = [*np.round(ax.bbox.size / pixels), *ax.get_xlim(), *ax.get_ylim()]
        if state == self._placed_for:
            return
        self._placed_for = state
        frame = ax.bbox.extents / pixels
        points, curves = (ax.transData.transform(p) / pixels for p in (self._points, self._curves))
        in_view = _covers(frame, points)
        labels = [label for label, seen in zip(self._labels, in_view, strict=True) if seen]
        sizes = [label.get_window_extent(renderer).size / pixels for label in labels]
        others = [part for part in (*ax.child_axes, ax.get_legend()) if part]
        taken = [box.extents / pixels for part in others if (box := part.get_tightbbox(renderer))]
        places = place_labels(points[in_view], sizes, curves, frame, taken)
        for label, (offset, _) in zip(labels, places, strict=True):
            label.xyann = tuple(offset)
        to_data = ax.transData.inverted().transform
        self._leaders.set_segments([to_data(ends * pixels) for _, ends in places if len(ends)])


def place_labels(
    points: Floats, sizes: Sequence[Floats], curves: Floats, frame: Floats, taken: Sequence[Floats]
) -> list[tuple[Floats, Floats]]:
    """For each point, the offset of its label's centre, and the ends of its leader, if it has one.

    Each label in turn takes the cheapest of its places, given where the others now stand. A box,
    like `frame` and those `taken`, is (left, bottom, right, top).
    """
    directions = np.tile(_DIRECTIONS, (len(_DISTANCES), 1))
    distances = np.repeat(_DISTANCES, len(_DIRECTIONS))
    has_leader = distances > _DISTANCES[0]
    symbols = np.hstack([points - _SYMBOL, points + _SYMBOL])
    boxes, leaders, costs = [], [], []
    for number, (point, size) in enumerate(zip(points, sizes, strict=True)):
        # The label touches its anchor with the side or corner that faces the point.
        anchors = point + distances[:, None] * directions
        centres = anchors + np.clip(2 * directions, -1, 1) * size / 2
        box = np.hstack([centres - size / 2 - 0.6, centres + size / 2 + 0.6])
        starts = (point + _SYMBOL * directions)[:, None]
        leader = starts + _ALONG_A_LEADER * ((anchors - 0.8 * directions)[:, None] - starts)
        others = np.delete(symbols, number, axis=0)
        cost = distances + 4 * has_leader + 2 * np.abs(directions[:, 1]) - directions[:, 0]
        cost += 1000 * ~(_covers(frame, box[:, :2]) & _covers(frame, box[:, 2:]))
        cost += 300 * _overlap(box[:, None], np.vstack([others, *taken])).sum(axis=1)
        cost += 120 * _covers(box[:, None] + _OUTWARD, curves).any(axis=1)
        cost += 25 * has_leader * _covers(others[:, None, None], leader).any(axis=2).sum(axis=0)
        # With no leader, a label close to another symbol could be taken for that one's.
        cost += 40 * ~has_leader * _overlap(box[:, None], others + 5 * _OUTWARD).any(axis=1)
        boxes.append(box)
        leaders.append(leader)
        costs.append(cost)

    chosen: dict[int, int] = {}
    for number in list(range(len(points))) * _ROUNDS:
        cost = costs[number].copy()
        for other, at in chosen.items():
            if other != number:
                box, leader = boxes[other][at], leaders[other][at]
                cost += 500 * _overlap(boxes[number], box)
                cost += 80 * has_leader * _covers(box, leaders[number]).any(axis=1)
                cost += 80 * has_leader[at] * _covers(boxes[number][:, None], leader).any(axis=1)
        chosen[number] = int(cost.argmin())
    return [
        (
            boxes[number][at].reshape(2, 2).mean(axis=0) - points[number],
            leaders[number][at][[0, -1] if has_leader[at] else []],
        )
        for number, at in chosen.items()
    ]


def _covers(boxes: Floats, points: Floats) -> Bools:
    return np.asarray(((boxes[..., :2] <= points) & (points <= boxes[..., 2:])).all(axis=-1))


def _overlap(boxes: Floats, others: Floats) -> Bools:
    in_each_direction = (boxes[..., :2] < others[..., 2:]) & (others[..., :2] < boxes[..., 2:])
    return np.asarray(in_each_direction.all(axis=-1))
