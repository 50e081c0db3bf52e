"""Every file of a run's report."""

import codecs
from collections.abc import Iterator, Sequence
from functools import partial

from moeaelp.execution.pool import WorkerDied, spread
from moeaelp.reporting.answer import answer_of
from moeaelp.reporting.equation_files import equation_files
from moeaelp.reporting.figures.charts import Chart
from moeaelp.reporting.figures.export import Rendering, render_chart
from moeaelp.reporting.latex import table_latex
from moeaelp.reporting.outline import outline
from moeaelp.reporting.page import page_html
from moeaelp.reporting.view import View
from moeaelp.reporting.workbooks import tables_workbook
from moeaelp.runs.files import csv_bytes, excel_csv_bytes
from moeaelp.runs.sharing import rounded_for_sharing
from moeaelp.settings.commands import ReportSettings
from moeaelp.settings.output import DrawSettings


def render_files(view: View, settings: DrawSettings) -> Iterator[tuple[str, bytes]]:
    """Each file's relative path and content."""
    answer = answer_of(view)
    sections = outline(view, answer)
    tables = [table for section in sections for table in section.tables]
    for table in tables:
        # Without a byte-order mark, Excel garbles ± and the like.
        yield f"tables/{table.name}.csv", codecs.BOM_UTF8 + csv_bytes(table.as_frame())
        yield f"tables/{table.name}.tex", table_latex(table)
    yield "tables/tables.xlsx", tables_workbook(tables)
    yield from equation_files(view)

    charts = [chart for section in sections for chart in section.charts]
    drawn = _rendered(charts, settings, settings.jobs)
    for chart in charts:
        numbers = chart.saved_numbers
        yield (
            f"figures/{chart.name}.csv",
            excel_csv_bytes(rounded_for_sharing(numbers) if view.for_sharing else numbers),
        )
        for kind in settings.formats:
            yield f"figures/{chart.name}.{kind}", drawn[chart.name].files[kind]
    yield "report.html", page_html(view, answer, sections, drawn)
    if isinstance(settings, ReportSettings) and settings.manuscript:
        from moeaelp.reporting.manuscript import manuscript_files

        yield from manuscript_files(view, settings, drawn if view.for_sharing else {})


def _rendered(
    charts: Sequence[Chart], settings: DrawSettings, jobs: int | None
) -> dict[str, Rendering]:
    render = partial(render_chart, settings=settings)
    slowest_first = sorted(charts, key=lambda chart: -len(chart.panels))
    return {
        chart.name: render(chart) if isinstance(result, WorkerDied) else result
        for chart, result in spread(render, slowest_first, jobs)
    }
