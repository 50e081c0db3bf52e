"""The Results of a manuscript, which number each table and figure as they first mention it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import pandas as pd

from moeaelp.cohort.wording import counted, listed
from moeaelp.reporting.answer import answer_of
from moeaelp.reporting.answer.about_groups import biases, groups_lost
from moeaelp.reporting.contrasts import against_all
from moeaelp.reporting.figures import CHARTS
from moeaelp.reporting.figures.charts import Chart
from moeaelp.reporting.formatting import fixed, mean_and_sd, p_clause
from moeaelp.reporting.rivals import Rival, chief_rivals, length_groups
from moeaelp.reporting.tables import (
    by_eye,
    characteristics,
    grids,
    headline,
    lens_constants,
    models,
    selected,
)
from moeaelp.reporting.tables.algorithm_grid import algorithm_tables
from moeaelp.reporting.tables.cohorts import flow_steps
from moeaelp.reporting.tables.printed import Table
from moeaelp.reporting.tables.split_by_split import split_by_split_tables
from moeaelp.reporting.view import View
from moeaelp.runs.manifests import BatchManifest, SelectManifest

_CONCLUSIONS = {
    "better": "{lead} was better than {rival}",
    "worse": "{lead} was worse than {rival}",
    "equivalent": "{lead} was equivalent to {rival}",
    "inconclusive": "The comparison of {lead} with {rival} was inconclusive",
}


@dataclass
class Exhibits:
    view: View
    tables: list[Table] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)

    def add(self, tables: Iterable[Table] = (), figures: str = "") -> str:
        """Takes in those that the run has, and returns their names, as "Table 1 and Figure 2"."""
        names = []
        for table in tables:
            self.tables.append(table)
            names.append(f"Table {len(self.tables)}")
        for chart in filter(None, (CHARTS[name](self.view) for name in figures.split())):
            self.charts.append(chart)
            names.append(f"Figure {len(self.charts)}")
        return listed(names)


def results_paragraphs(view: View, exhibits: Exhibits) -> list[str]:
    writers = [_eyes, _accuracy, _groups, _fitted]
    if isinstance(view.facts, BatchManifest):
        writers = [_batch]
    elif isinstance(view.facts, SelectManifest):
        writers.insert(1, _subsets)
    return [text for write in writers if (text := " ".join(write(view, exhibits)))]


def _shown_in(subject: str, names: str) -> Iterator[str]:
    if names:
        yield f"{subject} shown in {names}."


def _in_brackets(names: str) -> str:
    return f" ({names})" if names else ""


def _eyes(view: View, exhibits: Exhibits) -> Iterator[str]:
    used = view.participants
    lost = sum(step.lost for step in flow_steps(view.table("flow")))
    where = _in_brackets(exhibits.add(figures="flow"))
    if view.scheme == "external":
        yield f"The methods were trained on {used}{where}. {view.scored}"
    elif lost:
        yield f"Of {view.study.eyes + lost:,} eyes, {lost:,} were excluded, leaving {used}{where}."
    else:
        yield f"All {used} were included{where}."
    cohort = view.table("cohort").dropna(subset="mean").set_index("column")
    summaries = [
        f"{words} was {mean_and_sd(cohort['mean'][name], cohort['sd'][name], places)} {unit}"
        for name, words, places, unit in (
            ("age", "age", 1, "years"),
            ("al", "axial length", 2, "mm"),
            ("follow_up_days", "follow-up", 0, "days"),
        )
        if name in cohort.index
    ]
    if summaries:
        yield f"The mean (± SD) {listed(summaries)}."
    yield from _shown_in(
        "Characteristics are", exhibits.add(characteristics.description_tables(view))
    )
    excluded = exhibits.add(characteristics.exclusion_tables(view))
    yield from _shown_in("The eyes that were excluded are", excluded)


def _accuracy(view: View, exhibits: Exhibits) -> Iterator[str]:
    lead, scores = view.label(view.lead), view.scores.loc[view.lead]
    where = _in_brackets(exhibits.add([headline.results_table(view)], "verdicts"))
    yield (
        f"{lead} had an MAE of {view.amount(scores['mae'])}, a mean error of "
        f"{view.amount(scores['mean_error'])} and an SD of {view.amount(scores['sd'])}{where}."
    )
    if view.lead_is_picked:
        yield "It was singled out for having the lowest MAE, which favours it."
    rivals = chief_rivals(view)
    for rival in rivals:
        yield from _against(view, rival, with_shares=rival is rivals[0])
    if len(verdicts := against_all(view, view.lead)):
        others = verdicts[~verdicts["against"].isin([rival.method for rival in rivals])]
        if len(ahead := others.loc[others["verdict"] == "worse", "against"]):
            yield f"It was also worse than {view.labels(ahead)}."
    shares = exhibits.add([headline.share_table(view)], "shares")
    yield from _shown_in("The shares within each limit are", shares)
    again = [
        table for table in by_eye.accuracy_tables(view) if table.name == "reoptimised_accuracy"
    ]
    yield from _shown_in("Errors with re-optimised constants are", exhibits.add(again))
    tests = [table for table in by_eye.significance_tables(view) if table.name == "tests"]
    yield from _shown_in("Tests of the SD and of other measures are", exhibits.add(tests))
    yield from _shown_in("Each split's errors are", exhibits.add(split_by_split_tables(view)))


def _against(view: View, rival: Rival, with_shares: bool) -> Iterator[str]:
    row, name = rival.row, rival.label
    if rival.is_targets:
        name = f"the recorded target refractions, in {counted(row.eyes, 'eye')}"
    elif rival.method == view.best_formula and len(view.formulas) > 1:
        name = f"the best {'other ' if view.lead in view.formulas else ''}formula ({name})"
    conclusion = _CONCLUSIONS[row.verdict].format(lead=view.label(view.lead), rival=name)
    test = f"; {p_clause(row.p)}" if pd.notna(row.p) else ""
    yield (
        f"{conclusion} (MAE {view.amount(row.mae)} against {view.amount(row.mae_against)}; "
        f"difference {view.amount(row.mae_difference)}, 95% interval "
        f"{view.interval(row.low, row.high)}{test})."
    )
    if with_shares and pd.notna(row.within):
        ours, theirs = (fixed(100 * share, 1) for share in (row.within, row.within_against))
        yield f"Errors were within ±{view.limit(row.limit)} in {ours}% of eyes, against {theirs}%."
    if with_shares and pd.notna(row.eyes_needed):
        yield f"About {int(row.eyes_needed):,} eyes would be needed to settle this comparison."


def _groups(view: View, exhibits: Exhibits) -> Iterator[str]:
    names = exhibits.add(headline.length_tables(view), "biometry")
    yield from _shown_in("Errors by biometry are", names)
    for rival in chief_rivals(view)[:1]:
        if len(groups := length_groups(view, rival)):
            each = (
                f"{row.verdict} at {row.group} ({counted(row.eyes, 'eye')})"
                for row in groups.itertuples()
            )
            lead, name = view.label(view.lead), rival.label
            yield f"By axial length, the verdict on {lead} against {name} was {listed(each)}."
            if lost := groups_lost(view, rival):
                yield f"{rival.label} was the better in eyes with {listed(lost)}."
            yield "These comparisons within groups were not adjusted for their number."
    for method in view.chief_methods:
        yield from biases(view, method)
    if not view.has_outcomes:
        return
    scores = view.table("accuracy").set_index("method").loc[view.lead]
    yield (
        f"The calibration line of observed on predicted values had a slope of "
        f"{fixed(scores['calibration_slope'], 2)} and an intercept of "
        f"{view.amount(scores['calibration_intercept'])} for {view.label(view.lead)}"
        f"{_in_brackets(exhibits.add(figures='calibration'))}."
    )


def _fitted(view: View, exhibits: Exhibits) -> Iterator[str]:
    yield from _shown_in("The constants are", exhibits.add(lens_constants.constant_tables(view)))
    changes = exhibits.add(lens_constants.change_tables(view))
    yield from _shown_in("The errors with the current and the optimised constants are", changes)
    yield from _shown_in("The coefficients are", exhibits.add(models.equation_tables(view)))
    if models.shows_search(view):
        yield from _shown_in("The Pareto front is", exhibits.add(figures="front"))


def _findings(view: View) -> Iterator[str]:
    for finding in answer_of(view).findings:
        yield f"{finding.claim} {finding.evidence}".rstrip()


def _subsets(view: View, exhibits: Exhibits) -> Iterator[str]:
    yield from _findings(view)
    tables = [*selected.size_tables(view), *selected.choice_tables(view)]
    yield from _shown_in("The subsets are", exhibits.add(tables, "subset_sizes predictor_shares"))


def _batch(view: View, exhibits: Exhibits) -> Iterator[str]:
    yield from _findings(view)
    tables = [*grids.grid_tables(view), *grids.predictor_tables(view), *algorithm_tables(view)]
    names = exhibits.add(tables, "learning_curve predictor_sets algorithms attainment")
    yield from _shown_in("The comparisons are", names)
