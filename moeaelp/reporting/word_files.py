"""A Word file of headings, paragraphs, tables and figures, in which all text is only text."""

import hashlib
import io
import re
from pathlib import Path
from zipfile import BadZipFile

import docx
from docx.document import Document
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.opc.exceptions import OpcError
from docx.oxml import OxmlElement, parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Mm, Pt, RGBColor

from moeaelp.reporting.figures.charts import Chart
from moeaelp.reporting.figures.export import Rendering
from moeaelp.reporting.tables.printed import Table
from moeaelp.reporting.workbooks import FIXED_DATE

_FONT = "Times New Roman"
_PAGE, _MARGIN = (210, 297), 22  # mm, A4
_TEXT_WIDTH = _PAGE[0] - 2 * _MARGIN
_WIDEST_LABEL = 34  # characters, beyond which a label wraps
_LETTER, _PADDING, _NARROWEST_LABELS = 1.6, 0.8, 25  # mm, in a table
_NOT_IN_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
_CELL, _NOTE, _EQUATION = "Table Text", "Note", "Equation"


class WordFile:
    def __init__(self, title: str) -> None:
        self._document = document = docx.Document()
        page = document.sections[0]
        page.page_width, page.page_height = map(Mm, _PAGE)
        page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Mm(_MARGIN)
        about = document.core_properties
        about.title, about.author, about.comments = title, "", ""
        about.created = about.modified = FIXED_DATE
        self._set_styles()
        document.add_heading(title, 0)

    def heading(self, text: str, level: int = 1, new_page: bool = False) -> None:
        heading = self._document.add_heading(_plain(text), level)
        heading.paragraph_format.page_break_before = new_page

    def paragraph(self, text: str) -> None:
        self._document.add_paragraph(_plain(text))

    def note(self, text: str) -> None:
        self._document.add_paragraph(_plain(text), _NOTE)

    def equation(self, text: str) -> None:
        self._document.add_paragraph(_plain(text), _EQUATION)

    def table(self, number: int, table: Table) -> None:
        caption = self._document.add_paragraph(_plain(f"Table {number}. {table.title}"), "Caption")
        caption.paragraph_format.keep_with_next = True
        rows = [table.header, *table.rows]
        grid = self._document.add_table(0, len(table.header))
        grid.autofit = False
        grid._tbl.tblPr.insert_element_before(_padding(), "w:tblLook")
        for column, width in zip(grid.columns, _widths(table), strict=True):
            column.width = Mm(width)
        style = self._document.styles[_CELL].style_id
        for place, texts in enumerate(rows):
            row = grid.add_row()
            for column, (cell, text) in enumerate(zip(row.cells, texts, strict=True)):
                paragraph = cell.paragraphs[0]
                paragraph._p.style = style  # by id: looking a name up for each cell is slow
                paragraph.add_run(_plain(text)).bold = True if place == 0 else None
                if column >= table.labels:
                    paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
                if place in (0, len(rows) - 1):
                    rules = ("top", "bottom") if place == 0 else ("bottom",)
                    cell._tc.get_or_add_tcPr().append(_borders(rules))
        grid.rows[0]._tr.get_or_add_trPr().append(OxmlElement("w:tblHeader"))
        self.note(table.note)

    def figure(self, number: int, chart: Chart, drawn: Rendering) -> None:
        picture = self._document.add_paragraph()
        picture.paragraph_format.keep_with_next = True
        picture.paragraph_format.space_before = Pt(18)
        width = Mm(min(drawn.width, _TEXT_WIDTH))
        picture.add_run().add_picture(io.BytesIO(drawn.page_image), width=width)
        simulated = " (simulated eyes)" if chart.simulated else ""
        title = _plain(f"Figure {number}. {chart.title}{simulated}. ")
        caption = self._document.add_paragraph(title, "Caption")
        caption.add_run(_plain(chart.caption)).bold = False

    def as_bytes(self) -> bytes:
        file = io.BytesIO()
        self._document.core_properties.identifier = _fingerprint(self._document)
        self._document.save(file)
        return file.getvalue()

    def _set_styles(self) -> None:
        styles = self._document.styles
        for name in (_CELL, _NOTE, _EQUATION):
            styles.add_style(name, styles["Normal"].type).base_style = styles["Normal"]
        sizes = {"Normal": 11, "Title": 18, "Heading 1": 14, "Heading 2": 12, "Caption": 10}
        for name, size in (sizes | {_CELL: 8.5, _NOTE: 9, _EQUATION: 10}).items():
            font = styles[name].font
            # The template's theme fonts would win over a named one.
            for fonts in styles[name].element.findall(f".//{qn('w:rFonts')}"):
                fonts.getparent().remove(fonts)
            font.name, font.size, font.color.rgb = _FONT, Pt(size), RGBColor(0, 0, 0)
        cell = styles[_CELL].paragraph_format
        cell.space_before = cell.space_after = Pt(1)
        cell.line_spacing, cell.keep_with_next = 1, True  # a short table stays on one page
        styles[_NOTE].paragraph_format.space_before = Pt(3)
        styles[_EQUATION].paragraph_format.left_indent = Mm(8)
        styles["Caption"].paragraph_format.space_before = Pt(10)
        styles["Caption"].paragraph_format.space_after = Pt(4)


def was_edited(path: Path) -> bool:
    """Whether a file of ours has been changed."""
    try:
        document = docx.Document(str(path))
    except (OpcError, BadZipFile, KeyError, ValueError):
        return True
    return document.core_properties.identifier != _fingerprint(document)


def _fingerprint(document: Document) -> str:
    return hashlib.sha256(document.part.blob).hexdigest()


def _plain(text: str) -> str:
    return _NOT_IN_XML.sub(" ", text)


def _widths(table: Table) -> list[float]:
    """In mm. A number must not wrap, so a table that is too wide narrows its labels first."""
    needs = []
    for heading, *cells in zip(table.header, *table.rows, strict=True):
        lengths = [*(1.1 * len(word) + 1.3 for word in heading.split()), *map(len, cells)]
        needs.append(_LETTER * min(max(lengths), _WIDEST_LABEL) + 2 * _PADDING)
    labels, results = needs[: table.labels], needs[table.labels :]
    room = max(_TEXT_WIDTH - sum(results), _NARROWEST_LABELS)
    needs = [need * min(room / sum(labels), 1) for need in labels] + results
    return [_TEXT_WIDTH * need / sum(needs) for need in needs]


def _padding() -> object:
    sides = "".join(
        f'<w:{side} w:w="{Mm(_PADDING).twips}" w:type="dxa"/>' for side in ("left", "right")
    )
    return parse_xml(f"<w:tblCellMar {nsdecls('w')}>{sides}</w:tblCellMar>")


def _borders(sides: tuple[str, ...]) -> object:
    rules = "".join(f'<w:{side} w:val="single" w:sz="6" w:color="000000"/>' for side in sides)
    return parse_xml(f"<w:tcBorders {nsdecls('w')}>{rules}</w:tcBorders>")
