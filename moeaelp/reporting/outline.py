"""What the report holds after its answer, in order. To add a section, add one entry here."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass

from moeaelp.reporting.answer.parts import Answer
from moeaelp.reporting.equations import PrintedEquation, equation_remarks, printed_equations
from moeaelp.reporting.figures import CHARTS
from moeaelp.reporting.figures.charts import Chart
from moeaelp.reporting.prose.methods_text import methods_paragraphs
from moeaelp.reporting.tables import (
    by_eye,
    by_split,
    characteristics,
    cohorts,
    grids,
    headline,
    judged,
    lens_constants,
    models,
    selected,
)
from moeaelp.reporting.tables.algorithm_grid import algorithm_tables
from moeaelp.reporting.tables.printed import Table
from moeaelp.reporting.tables.split_by_split import split_by_split_tables
from moeaelp.reporting.view import View
from moeaelp.runs.manifests import PlanManifest
from moeaelp.runs.sharing import EyesWithheld


@dataclass(frozen=True)
class Topic:
    """A section that a run may have. `figures` are names in the registry, between spaces."""

    name: str
    heading: str
    figures: str = ""
    tables: tuple[Callable[[View], Iterable[Table]], ...] = ()
    text: Callable[[View], Iterable[str]] = lambda view: ()
    equations: Callable[[View], list[PrintedEquation]] = lambda view: []
    is_open: bool = False


@dataclass(frozen=True)
class Section:
    topic: Topic
    paragraphs: list[str]
    equations: list[PrintedEquation]
    charts: list[Chart]
    tables: list[Table]


def _about_the_main_paper(view: View) -> Iterable[str]:
    if view.splits > 1:
        yield (
            "These figures, measures and tests follow “Prediction of Effective Lens Position Using "
            "Multiobjective Evolutionary Algorithm”, called the main paper here."
        )


# What is open must stay short, and free of the statistician's and the optimiser's words.
TOPICS = (
    Topic(
        "constants",
        "Constants",
        "",
        (lens_constants.constant_tables, lens_constants.change_tables),
        is_open=True,
    ),
    Topic(
        "subsets",
        "The predictors",
        "predictor_shares",
        (selected.fitted_tables, selected.choice_tables),
        equations=selected.recommended_equations,
        is_open=True,
    ),
    Topic("algorithms", "Algorithms", "algorithms attainment", (algorithm_tables,), is_open=True),
    Topic("grid", "Across the grid", "learning_curve", (grids.grid_tables,), is_open=True),
    Topic("predictors", "Predictors", "predictor_sets", (grids.predictor_tables,), is_open=True),
    Topic(
        "where", "Where the errors lie", "biometry shares", (headline.length_tables,), is_open=True
    ),
    Topic(
        "equation", "Equations", text=equation_remarks, equations=printed_equations, is_open=True
    ),
    Topic("eyes", "The eyes", "", (characteristics.description_tables,), is_open=True),
    Topic(
        "errors",
        "Every method's errors",
        "error_boxes bland_altman",
        (by_split.split_tables, by_eye.accuracy_tables),
    ),
    Topic("verdict", "Every verdict", "", (judged.verdict_tables,)),
    Topic(
        "groups", "Every group of eyes", "", (judged.group_verdict_tables, by_eye.subgroup_tables)
    ),
    Topic("tests", "Statistical tests over eyes", "bootstrap", (by_eye.significance_tables,)),
    Topic(
        "selection",
        "Eyes left out",
        "",
        (cohorts.selection_tables, characteristics.exclusion_tables),
    ),
    Topic("reading", "How the file was read", "", (cohorts.header_tables,)),
    Topic("coefficients", "Coefficients, and records to check", "", (models.equation_tables,)),
    Topic(
        "search",
        "The search",
        "front front_spread convergence subset_front",
        (models.search_tables,),
    ),
    Topic(
        "paper",
        "The main paper's analysis",
        "split_errors coefficients split_pairs r_squared",
        (by_split.paper_tables, split_by_split_tables, models.standardised_tables),
        _about_the_main_paper,
    ),
    Topic("methods", "Methods, for a manuscript", text=methods_paragraphs),
)
_OPENING = Topic("answer", "The answer", is_open=True)


def outline(view: View, answer: Answer) -> list[Section]:
    """The answer's own section, and then each other that this run has anything for."""
    opening = _charts(view, [answer.figure] if answer.figure else [])
    sections = [Section(_OPENING, [], [], opening, [answer.table] if answer.table else [])]
    if isinstance(view.facts, PlanManifest):  # it scores no eyes, so its answer is all it has
        return sections
    for topic in TOPICS:
        charts = _charts(view, [name for name in topic.figures.split() if name != answer.figure])
        tables = [table for make in topic.tables for table in make(view) if table != answer.table]
        paragraphs, equations = list(topic.text(view)), topic.equations(view)
        if charts or tables or paragraphs or equations:
            sections.append(Section(topic, paragraphs, equations, charts, tables))
    return sections


def _charts(view: View, names: Iterable[str]) -> list[Chart]:
    charts = []
    for name in names:
        with suppress(EyesWithheld):  # a figure of single eyes is left out of a report for sharing
            charts.append(CHARTS[name](view))
    return [chart for chart in charts if chart]
