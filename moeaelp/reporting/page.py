"""What the report holds, in order, and report.html."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib import resources
from typing import Any

import jinja2

from moeaelp.optics.formulas import FORMULAS
from moeaelp.planning.study_plan import EYES_PER_COEFFICIENT
from moeaelp.reporting.equation_files import DISCLAIMER
from moeaelp.reporting.figures import CHARTS
from moeaelp.reporting.figures.charts import Chart
from moeaelp.reporting.figures.export import Rendering
from moeaelp.reporting.findings import state_findings
from moeaelp.reporting.procedure import methods_paragraphs
from moeaelp.reporting.tables import by_eye, by_split, cohorts, grids, models
from moeaelp.reporting.tables.printed import Table
from moeaelp.reporting.view import View
from moeaelp.runs.manifests import BatchManifest, EvaluateManifest

_MAIN_PAPER = (
    "These figures, measures and tests follow “Prediction of Effective Lens Position Using "
    "Multiobjective Evolutionary Algorithm”, called the main paper here."
)


@dataclass(frozen=True)
class Section:
    """`name` is its anchor, and tells the template where findings, equations and methods go."""

    name: str
    heading: str
    tables: list[Table] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)
    paragraphs: list[str] = field(default_factory=list)


def outline(view: View) -> list[Section]:
    def section(name: str, heading: str, figures: str, *tables: Any, text: Any = ()) -> Section:
        charts = [CHARTS[figure](view) for figure in figures.split()]
        made = [table for make in tables for table in make(view)]
        return Section(name, heading, made, [chart for chart in charts if chart], list(text))

    cohort = section("eyes", "Eyes", "", cohorts.cohort_tables, text=_eyes_per_coefficient(view))
    sections = [
        section("reading", "How the file was read", "", cohorts.header_tables),
        section("verdict", "Verdict", "verdicts", by_split.verdict_tables),
        section("constants", "Constants", "", models.constant_tables),
        section("grid", "Across the grid", "learning_curve", grids.grid_tables),
        section("predictors", "Predictors", "predictor_sets", grids.predictor_tables),
        cohort,
        section("equation", "Equations and optics", "", models.equation_tables),
        section(
            "errors",
            "Errors",
            "shares error_boxes bland_altman",
            by_split.split_tables,
            by_eye.accuracy_tables,
        ),
        section("tests", "Tests over eyes", "bootstrap", by_eye.significance_tables),
        section("groups", "Groups of eyes", "biometry", by_eye.subgroup_tables),
        section("search", "The search", "front front_spread convergence", models.search_tables),
        section(
            "paper",
            "The main paper's analysis",
            "split_errors coefficients split_pairs r_squared",
            by_split.paper_tables,
            models.standardised_tables,
            text=[_MAIN_PAPER] if view.splits > 1 else [],
        ),
        section("methods", "Methods, for a manuscript", "", text=methods_paragraphs(view)),
    ]
    always = {"verdict", "equation"} if _equations(view) else {"verdict"}
    return [s for s in sections if s.tables or s.charts or s.paragraphs or s.name in always]


def page_html(view: View, sections: Sequence[Section], drawn: Mapping[str, Rendering]) -> bytes:
    source = resources.files(__package__).joinpath("report.html.j2").read_text("utf-8")
    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    page = environment.from_string(source).render(
        view=view,
        title=view.facts.title,
        is_batch=isinstance(view.facts, BatchManifest),
        disclaimer=DISCLAIMER,
        forced=_forced_headers(view),
        findings=state_findings(view),
        equations=_equations(view),
        sections=sections,
        drawn=drawn,
    )
    return page.encode()


def _forced_headers(view: View) -> list[tuple[str, str]]:
    tables = [view.table(stem) for stem in ("headers", "external_headers")]
    rows = (row for table in tables for row in table.itertuples() if row.forced)
    return list(dict.fromkeys((row.header, row.taken_as) for row in rows))


def _eyes_per_coefficient(view: View) -> list[str]:
    if not (view.is_fitted_here and view.training.predictors) or len(view.formulas) == len(
        view.methods
    ):
        return []
    eyes = view.comparison.train_eyes[0] if view.splits else view.study.eyes
    count = view.training.coefficients
    said = (
        f"A linear equation has {count} coefficients and {eyes:,} training eyes here: "
        f"{eyes / count:.1f} eyes per coefficient."
    )
    return [f"{said} Expect unstable equations." if eyes < EYES_PER_COEFFICIENT * count else said]


def _equations(view: View) -> list[tuple[str, str, str]]:
    """The label, text and optics of each, the lead's first. A formula may have optics alone."""
    if isinstance(view.facts, BatchManifest):
        return []
    # In an evaluation, a column of predictions may bear a formula's name.
    built_in = view.settings["formula"] if isinstance(view.facts, EvaluateManifest) else FORMULAS
    found = {
        name: (view.label(name), "", FORMULAS[name].optics.describe())
        for name in view.methods
        if name in built_in
    }
    for row in view.table("equations").itertuples():
        # A column has a row in an evaluation only if it was moved.
        if row.method not in view.formulas or row.method in FORMULAS or not view.is_fitted_here:
            found[row.method] = view.label(row.method), row.text, row.optics
    return [
        found[name] for name in dict.fromkeys([view.lead, *view.methods, *found]) if name in found
    ]
