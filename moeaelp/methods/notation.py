"""A model written out: as text, as LaTeX and as spreadsheet formulas."""

import re
from collections.abc import Callable
from typing import NamedTuple

from moeaelp.cohort.columns import COLUMNS
from moeaelp.methods.model import Model
from moeaelp.methods.rules import FormulaRule, Linear, PerLens
from moeaelp.optics.corrected import Correction
from moeaelp.optics.thin import THIN_FACTOR
from moeaelp.settings.names import METHODS

_LATEX = {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
}


def latex_text(text: str) -> str:
    r"""Users' text with nothing that LaTeX would act on.

    >>> print(latex_text(r"$x^$ \input"))
    \$x\textasciicircum{}\$ \textbackslash{}input
    """
    flat = re.sub(r"\s+", " ", text)
    return re.sub(r"[\\^~<>&%$#_{}]", lambda found: _LATEX.get(found[0], f"\\{found[0]}"), flat)


class _Style(NamedTuple):
    words: Callable[[str], str]
    number: Callable[[float], str]
    times: str
    equals: str
    terms_per_line: int
    larger: str  # the function max


# Plain ASCII: a console that is not UTF-8 would turn a typographic minus into a question mark.
_TEXT_STYLE = _Style(str, "{:.7g}".format, "*", " = ", 1000, "max")
_LATEX_STYLE = _Style(
    lambda words: rf"\text{{{latex_text(words)}}}",
    lambda value: re.sub(r"e\+?(-?)0*(\d+)", r"\\times 10^{\1\2}", f"{value:.7g}"),
    r"\,",
    " &= ",
    3,
    r"\max",
)


def as_text(model: Model) -> str:
    """The equation, then what its names mean."""
    if isinstance(model.rule, FormulaRule):
        return _formula_text(model, model.rule)
    if isinstance(model.rule, Linear):
        lines = _lines(model, model.rule, _TEXT_STYLE)
    else:
        needs = ", ".join(model.rule.needs)
        lines = [f"A {model.rule.kind} model of {needs}, with no short equation"]
        if _correction(model) is None:
            return lines[0]
    legend = [
        f"{name}: {COLUMNS[name].label}"
        + (" (male 1, female 0)" if name == "sex" else "")
        + (f", {COLUMNS[name].unit}" if COLUMNS[name].unit else "")
        for name in (model.needs if _correction(model) else model.rule.needs)
        if name in COLUMNS
    ]
    lines += _optics_lines(model, _TEXT_STYLE)
    return "\n".join([*lines, *filter(None, ["; ".join(legend)])])


def _formula_text(model: Model, rule: FormulaRule) -> str:
    shown = {name: _per_lens(value, _TEXT_STYLE) for name, value in model.lens_constants().items()}
    offset = shown.pop("offset", None)
    constants = ["each eye's A constant"] if rule.reads_a_constant else []
    constants += [f"{name} = {value}" for name, value in shown.items()]
    text = f"{METHODS[rule.formula].label} with {'; '.join(constants)}"
    if offset is None or model.offset == PerLens():
        return text
    return f"The position of {text}, plus in mm {offset}. This gives no constant for a biometer."


def as_latex(model: Model) -> str:
    """An `align*` environment (amsmath); empty for a model that is not linear."""
    if not isinstance(model.rule, Linear):
        return ""
    lines = _lines(model, model.rule, _LATEX_STYLE) + _optics_lines(model, _LATEX_STYLE)
    body = " \\\\\n".join(rf"&\quad{line}" if line.startswith(" ") else line for line in lines)
    return f"\\begin{{align*}}\n{body}\n\\end{{align*}}"


def _lines(model: Model, rule: Linear, style: _Style) -> list[str]:
    intercept = rule.intercept.plus(model.offset)
    several = len(intercept.lenses) > 1
    terms = [_term(rule.coefficients[n], style.times + style.words(n), style) for n in rule.needs]
    subject = "ELP" if model.target.optics else model.target.name
    lines = _sum(subject, "C" if several else _per_lens(intercept, style), terms, style)
    return [*lines, "C" + style.equals + _per_lens(intercept, style)] if several else lines


def _correction(model: Model) -> Correction | None:
    return model.target.optics.correction if model.target.optics else None


def _optics_lines(model: Model, style: _Style) -> list[str]:
    """What a learned optics puts in place of the measured length and the usual cornea."""
    if (learned := _correction(model)) is None:
        return []
    lines = _sum("optical length", *_length(learned, style), style)
    if learned.front is not None:
        lines += _sum("corneal power", *_cornea(learned.front, learned.back, style), style)
    return lines + _sum("refraction offset", style.number(learned.offset), [], style)


def _length(learned: Correction, style: _Style) -> tuple[str, list[str]]:
    al = style.words("al")
    factors = [(learned.per_al, al)]
    if learned.per_lt:
        factors.append((learned.per_lt, style.words("lt")))
    factors += [(slope, f"{style.larger}({al} - {knot:g}, 0)") for knot, slope in learned.bends]
    terms = [_term(value, style.times + factor, style) for value, factor in factors if value]
    return style.number(learned.length), terms


def _cornea(front: float, back: float, style: _Style) -> tuple[str, list[str]]:
    terms = [_term(back, "/" + style.words("r_back"), style)] if back else []
    return f"{style.number(front)}/{style.words('r_front')}", terms


def _term(value: float, factor: str, style: _Style) -> str:
    return f" {'-' if value < 0 else '+'} {style.number(abs(value))}{factor}"


def _sum(subject: str, first: str, terms: list[str], style: _Style) -> list[str]:
    starts = range(0, len(terms), style.terms_per_line)
    lines = ["".join(terms[start : start + style.terms_per_line]) for start in starts] or [""]
    return [style.words(subject) + style.equals + first + lines[0], *lines[1:]]


def _per_lens(value: PerLens, style: _Style) -> str:
    if len(value.lenses) < 2:
        return style.number(value.pooled)
    return ", ".join(style.number(v) + style.words(f" for {k}") for k, v in value.lenses.items())


def sheet_optics(model: Model, cell: Callable[[str], str]) -> tuple[str, str, str] | None:
    """A thin lens's optical length, corneal power and refraction offset, as spreadsheet formulas.

    `cell` gives the reference of a measurement. Any other optics has no formulas, and gives None.
    """
    if model.target.optics is None or model.target.optics.name not in ("thin", "fitted"):
        return None
    learned, style = _correction(model) or Correction(), _Style(cell, repr, "*", "=", 1000, "MAX")
    length = _length(learned, style)
    cornea = _cornea(learned.front or THIN_FACTOR, learned.back, style)
    length_text, cornea_text = (
        f"({first}{''.join(terms).replace(' - ', '-').replace(' + ', '+').replace(', ', ',')})"
        for first, terms in (length, cornea)
    )
    return length_text, cornea_text, f"({learned.offset!r})"


def sheet_position(model: Model, cell: Callable[[str], str]) -> tuple[PerLens, str]:
    """A linear model's intercept, and the terms to add to it as a spreadsheet formula."""
    rule = model.rule
    assert isinstance(rule, Linear)
    terms = "".join(f"{rule.coefficients[name]:+}*{cell(name)}" for name in rule.needs)
    return rule.intercept.plus(model.offset), terms
