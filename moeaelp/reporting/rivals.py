"""The few comparisons that a clinician asks about, each with its saved verdict."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from moeaelp.reporting.contrasts import against_all, in_groups
from moeaelp.reporting.view import View
from moeaelp.scoring.verdict_tables import BEST_FORMULA

IN_USE, REFERENCE, RUNNER_UP, CONTROL = "in use now", "reference", "next best", "control"


@dataclass(frozen=True)
class Rival:
    """`row` is the lead against this rival, with the columns of the table `verdicts`."""

    label: str
    roles: tuple[str, ...]
    row: Any
    is_targets: bool = False  # the clinic's target refractions, which are no method

    @property
    def method(self) -> str:
        return self.row.against

    @property
    def verdict(self) -> str:
        return self.row.verdict


def chief_rivals(view: View) -> list[Rival]:
    """The one to beat comes first: the best formula, if the run has a formula."""
    verdicts = against_all(view, view.lead)
    if not len(verdicts):
        return _targets(view)
    rows = {row.against: row for row in _with_scores(view, verdicts).itertuples()}
    named = {BEST_FORMULA: view.best_formula, IN_USE: view.in_use}
    if view.lead_is_picked and view.lead in view.formulas:
        named = {RUNNER_UP: view.best(list(rows)), IN_USE: view.in_use}
    if view.reference != view.in_use and (view.settings.get("reference") or not view.formulas):
        named[REFERENCE] = view.reference
    if not any(method in rows for method in named.values()):
        named[RUNNER_UP] = view.best(list(rows))
    roles: dict[str, tuple[str, ...]] = {}
    for role, method in (named | {CONTROL: "ols"}).items():
        if method and method in rows:
            roles[method] = (*roles.get(method, ()), role)
    rivals = [Rival(view.label(method), own, rows[method]) for method, own in roles.items()]
    return [rivals[0], *_targets(view), *rivals[1:]]


def length_groups(view: View, rival: Rival) -> pd.DataFrame:
    return pd.DataFrame() if rival.is_targets else in_groups(view, view.lead, rival.method)


def _targets(view: View) -> list[Rival]:
    """The target refractions stand for the clinic's practice only where no method does."""
    table = view.table("target_verdicts")
    rows = [] if view.in_use else table[table["method"] == view.lead].itertuples()
    return [Rival("Target refractions", (IN_USE,), row, True) for row in rows]


def _with_scores(view: View, verdicts: pd.DataFrame) -> pd.DataFrame:
    scores = view.scores
    return verdicts.assign(
        **{
            metric + suffix: scores.loc[verdicts[side], metric].to_numpy()
            for metric in ("mean_error", "sd", "mae")
            for side, suffix in (("method", ""), ("against", "_against"))
        }
    )
