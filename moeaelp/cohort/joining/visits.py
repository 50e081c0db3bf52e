"""Which of an eye's visits counts."""

from collections.abc import Sequence

import numpy as np

from moeaelp.arrays import Bools
from moeaelp.cohort.columns import OUTCOMES
from moeaelp.cohort.joining.exports import Export
from moeaelp.cohort.joining.matching import Matching
from moeaelp.cohort.joining.tags import REFRACTION
from moeaelp.cohort.joining.timeline import Timeline


class Visits:
    """`day` is that of each eye's latest refraction in the window, or else of another outcome."""

    def __init__(
        self,
        exports: Sequence[Export],
        matching: Matching,
        timeline: Timeline,
        window: tuple[int, int] | None,
    ) -> None:
        self._window = window
        self._eyes = {e: match.eyes for e, match in zip(exports, matching.matches, strict=True)}
        self._days = {e: times.day for e, times in zip(exports, timeline.rows, strict=True)}
        timed = [e for e, times in zip(exports, timeline.rows, strict=True) if times.has_visit_days]
        self.usable = {
            export: self._usable(export, export in timed, timeline) for export in exports
        }
        self.day = np.full(len(matching.patient), np.nan)
        self.has_choice = np.zeros(len(self.day), bool)
        with_outcomes = [export for export in timed if export.names & OUTCOMES]
        for names in (REFRACTION, OUTCOMES - REFRACTION):
            self._add_latest([(export, export.holding(names)) for export in with_outcomes])
        if not with_outcomes:
            self._add_latest([(export, self.usable[export]) for export in timed])

    def rows(self, export: Export, filled: Bools, *, same_day: bool) -> tuple[Bools, Bools]:
        """The rows of a column that count, and the eyes for which that needs a window.

        A value from the day of the refraction comes first. Unless `same_day`, an eye with none
        takes its latest.
        """
        eyes, day = self._eyes[export], self._days[export]
        rows = filled & self.usable[export]
        if np.isnan(day).all():
            return rows, np.zeros(eyes.size, bool)
        is_that_day = (day == eyes.spread(self.day)) | np.isnan(day)
        if same_day:
            return rows & is_that_day, self.has_choice
        rows = eyes.preferring(rows, is_that_day)
        latest = eyes.largest(day, rows)
        has_choice = (eyes.smallest(day, rows) < latest) & (self._window is None)
        return rows & ~(day < eyes.spread(latest)), has_choice | self.has_choice

    def _usable(self, export: Export, is_timed: bool, timeline: Timeline) -> Bools:
        eyes, day = self._eyes[export], self._days[export]
        usable = ~(day < 0) & ~(day >= eyes.spread(timeline.next_operation))
        if export.has_bare_refraction:
            usable &= day > 0
        if self._window and is_timed:
            usable &= (day >= self._window[0]) & (day <= self._window[1])
        return usable

    def _add_latest(self, files: list[tuple[Export, Bools]]) -> None:
        """Gives a day to the eyes that have none yet, from these rows."""
        latest, earliest = np.full((2, len(self.day)), np.nan)
        for export, rows in files:
            eyes, day, rows = self._eyes[export], self._days[export], rows & self.usable[export]
            latest = np.fmax(latest, eyes.largest(day, rows))
            if not self._window:
                earliest = np.fmin(earliest, eyes.smallest(day, rows))
        self.has_choice |= np.isnan(self.day) & (earliest < latest)
        self.day = np.where(np.isnan(self.day), latest, self.day)
