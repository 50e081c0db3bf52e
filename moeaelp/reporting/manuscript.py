"""manuscript.docx: Methods and Results, with their tables, figures and references."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from moeaelp.errors import InputError
from moeaelp.reporting.answer import answer_of
from moeaelp.reporting.equations import printed_equations
from moeaelp.reporting.figures.export import Rendering, render_chart
from moeaelp.reporting.prose.methods_text import methods_parts
from moeaelp.reporting.prose.references import References
from moeaelp.reporting.prose.results_text import Exhibits, results_paragraphs
from moeaelp.reporting.view import View
from moeaelp.reporting.word_files import WordFile, was_edited
from moeaelp.settings.output import DrawSettings
from moeaelp.targets import BACK_CALCULATED, REFRACTION

MANUSCRIPT = "manuscript.docx"
_TO_THE_AUTHOR = (
    "This draft has only what the analysis knows. Add the study's design, ethics approval, devices "
    "and surgery. Complete the references, and cite the source of each formula and test that you "
    "keep. Then delete this section."
)


def manuscript_files(
    view: View, settings: DrawSettings, drawn: Mapping[str, Rendering]
) -> Iterator[tuple[str, bytes]]:
    """The Word file, and each of its figures as a file for a journal.

    It is written to be sent, so it knows only what may be shared. `drawn` has any figures that
    were already drawn for sharing.
    """
    view = view.shared
    references, exhibits = References(), Exhibits(view)
    file = WordFile(view.facts.title + (" (simulated eyes)" if view.simulated else ""))
    file.heading("Notes for the author")
    for note in (_TO_THE_AUTHOR, *answer_of(view).doubts, *view.facts.notices):
        file.note(note)

    file.heading("Methods")
    for heading, paragraphs in methods_parts(view, references).items():
        file.heading(heading, 2)
        for paragraph in paragraphs:
            file.paragraph(paragraph)

    file.heading("Results")
    for paragraph in results_paragraphs(view, exhibits):
        file.paragraph(paragraph)
    for equation in printed_equations(view)[:1]:
        if equation.text:
            fitted = ", fitted to all eyes," if view.is_fitted_here else ""
            file.paragraph(f"{equation.label}{fitted} was:")
            file.equation(equation.text)
            if view.study.target.name in (REFRACTION, BACK_CALCULATED):
                file.paragraph(f"It holds only with these optics: {equation.optics}.")

    file.heading("References")
    for reference in references.listed():
        file.paragraph(reference)

    file.heading("Tables", new_page=True)
    for number, table in enumerate(exhibits.tables, 1):
        file.table(number, table)
    if exhibits.charts:
        file.heading("Figures", new_page=True)
    for number, chart in enumerate(exhibits.charts, 1):
        rendering = drawn.get(chart.name) or render_chart(chart, settings)
        file.figure(number, chart, rendering)
        for kind in settings.formats:
            yield f"manuscript-figures/figure-{number}.{kind}", rendering.files[kind]
    yield MANUSCRIPT, file.as_bytes()


def refuse_to_lose_edits(folder: Path, can_replace: bool = True) -> None:
    if (path := folder / MANUSCRIPT).exists() and was_edited(path):
        other_way = ", or replace it with --overwrite" if can_replace else ", or it would be lost"
        raise InputError(f"{path} has been edited. Move it elsewhere{other_way}.")
