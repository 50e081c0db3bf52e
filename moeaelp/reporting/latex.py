"""Tables and equations for LaTeX. They need the packages in `PREAMBLE`."""

import re
import textwrap

from moeaelp.methods.notation import latex_text
from moeaelp.reporting.tables.printed import Table

PREAMBLE = r"\usepackage[T1]{fontenc}\usepackage{amsmath,booktabs,graphicx}"
_ROWS_PER_PAGE = 36
_LONG_CELL = 40  # characters
_SYMBOLS = {
    "−": "-",
    "±": r"\pm",
    "×": r"\times",
    "≤": r"\le",
    "≥": r"\ge",
    "²": "^2",
    "†": r"\dagger",
}
# All but the Latin letters and punctuation that pdfLaTeX can set.
_BEYOND_PDFLATEX = re.compile("[^\n -~\xa1-\u017e–—‘’“”…]|[²±×ĦħĸĿŀŉŦŧ]")


def portable(source: str) -> str:
    r"""LaTeX source that any engine accepts: pdfLaTeX prints the number of a character it lacks.

    >>> print(portable("é ≤ 眼"))
    é \ensuremath{\le} \ifdefined\Umathchar 眼\else{}U+773C\fi{}
    """

    def spelt(found: re.Match[str]) -> str:
        character = found[0]
        if character in _SYMBOLS:
            return rf"\ensuremath{{{_SYMBOLS[character]}}}"
        if not character.isprintable():
            return " "
        return rf"\ifdefined\Umathchar {character}\else{{}}U+{ord(character):04X}\fi{{}}"

    return _BEYOND_PDFLATEX.sub(spelt, source)


def document_part(*lines: str) -> bytes:
    return portable("\n".join([f"% Needs {PREAMBLE}", *lines, ""])).encode()


def table_latex(table: Table) -> bytes:
    """One float for each pageful of rows, shrunk only if it is wider than the line."""
    rows = table.rows
    widest = [max(map(len, column)) for column in zip(table.header, *rows, strict=True)]
    kinds = [
        "r" if place >= table.labels else "p{14em}" if width > _LONG_CELL else "l"
        for place, width in enumerate(widest)
    ]
    header = " & ".join(map(_heading, table.header, kinds))
    lines: list[str] = []
    for start in range(0, len(rows), _ROWS_PER_PAGE):
        page = rows[start : start + _ROWS_PER_PAGE]
        if start:
            lines += [r"\clearpage", r"\addtocounter{table}{-1}"]
        lines += [
            r"\begin{table}[htbp]\centering\footnotesize",
            rf"\caption{{{latex_text(table.title)}{', continued' if start else ''}}}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{''.join(kinds)}}}",
            r"\toprule",
            rf"{header} \\",
            r"\midrule",
            # The empty group keeps a first cell's [ or * from being read as an option of \\.
            *(rf"{{}}{' & '.join(map(latex_text, row))} \\" for row in page),
            r"\bottomrule",
            r"\end{tabular}}",
            rf"\par\smallskip\raggedright{{}}{latex_text(table.note)}",
            r"\end{table}",
        ]
    return document_part(*lines)


def _heading(text: str, kind: str) -> str:
    lines = textwrap.wrap(text, 14, break_long_words=False)
    stacked = r"\\".join(rf"\strut{{}}{latex_text(line)}" for line in lines)
    return rf"\shortstack[{'r' if kind == 'r' else 'l'}]{{{stacked}}}"
