"""A model written out: as text, as LaTeX and as spreadsheet formulas."""

import re
from collections.abc import Callable
from typing import NamedTuple

from moeaelp.cohort.columns import COLUMNS
from moeaelp.cohort.wording import column_letters
from moeaelp.methods.model import Model
from moeaelp.methods.rules import LENS, FormulaRule, Linear, PerLens
from moeaelp.optics.thin import THIN_FACTOR
from moeaelp.optics.vergence import AQUEOUS, VERTEX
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


# Plain ASCII: a console that is not UTF-8 would turn a typographic minus into a question mark.
_TEXT_STYLE = _Style(str, "{:.7g}".format, "*", " = ", 1000)
_LATEX_STYLE = _Style(
    lambda words: rf"\text{{{latex_text(words)}}}",
    lambda value: re.sub(r"e\+?(-?)0*(\d+)", r"\\times 10^{\1\2}", f"{value:.7g}"),
    r"\,",
    " &= ",
    3,
)


def as_text(model: Model) -> str:
    """The equation, then what its names mean."""
    if isinstance(model.rule, FormulaRule):
        return _formula_text(model, model.rule)
    if not isinstance(model.rule, Linear):
        return f"A {model.rule.kind} model of {', '.join(model.rule.needs)}, with no short equation"
    legend = [
        f"{name}: {COLUMNS[name].label}"
        + (" (male 1, female 0)" if name == "sex" else "")
        + (f", {COLUMNS[name].unit}" if COLUMNS[name].unit else "")
        for name in model.rule.needs
        if name in COLUMNS
    ]
    return "\n".join([*_lines(model, model.rule, _TEXT_STYLE), *filter(None, ["; ".join(legend)])])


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
    lines = _lines(model, model.rule, _LATEX_STYLE)
    body = " \\\\\n".join(rf"&\quad{line}" if line.startswith(" ") else line for line in lines)
    return f"\\begin{{align*}}\n{body}\n\\end{{align*}}"


def _lines(model: Model, rule: Linear, style: _Style) -> list[str]:
    intercept = rule.intercept.plus(model.offset)
    several = len(intercept.lenses) > 1
    terms = [
        f" {'-' if rule.coefficients[name] < 0 else '+'} "
        f"{style.number(abs(rule.coefficients[name]))}{style.times}{style.words(name)}"
        for name in rule.needs
    ]
    starts = range(0, len(terms), style.terms_per_line)
    lines = ["".join(terms[start : start + style.terms_per_line]) for start in starts] or [""]
    subject = style.words("ELP" if model.target.optics else model.target.name)
    lines[0] = subject + style.equals + ("C" if several else _per_lens(intercept, style)) + lines[0]
    return [*lines, "C" + style.equals + _per_lens(intercept, style)] if several else lines


def _per_lens(value: PerLens, style: _Style) -> str:
    if len(value.lenses) < 2:
        return style.number(value.pooled)
    return ", ".join(style.number(v) + style.words(f" for {k}") for k, v in value.lenses.items())


def as_spreadsheet(model: Model) -> dict[str, str]:
    """Row 2 of a sheet, by header from column A on: "" for an input, else a formula.

    Empty for a model that is not linear. A formula gives #N/A until its inputs are all numbers,
    because a spreadsheet would take an empty cell for 0.
    """
    if not isinstance(model.rule, Linear):
        return {}
    intercept = model.rule.intercept.plus(model.offset)
    thin = model.target.optics is not None and model.target.optics.name == "thin"
    inputs = [*model.rule.needs, LENS] if len(intercept.lenses) > 1 else [*model.rule.needs]
    if thin:
        inputs += ["al", "r_front", "iol_power", "target_refraction"]
    subject = "predicted_elp" if model.target.optics else "predicted"
    sheet = dict.fromkeys([*inputs, subject], "")
    cell = {name: f"{column_letters(i)}2" for i, name in enumerate(sheet)}

    def given(names: tuple[str, ...], formula: str) -> str:
        cells = ",".join(cell[name] for name in names)
        return f"=IF(COUNT({cells})={len(names)},{formula},NA())" if names else f"={formula}"

    constant = repr(intercept.pooled)
    if LENS in cell:
        constant = "NA()"
        for lens, value in reversed(intercept.lenses.items()):
            quoted = lens.replace('"', '""')
            constant = f'IF({cell[LENS]}&""="{quoted}",{value!r},{constant})'
    terms = (f"{model.rule.coefficients[name]:+}*{cell[name]}" for name in model.rule.needs)
    sheet[subject] = given(model.rule.needs, constant + "".join(terms))
    if thin:
        n, v, d = f"{AQUEOUS:g}", f"{VERTEX / 1000:g}", cell[subject]
        cornea, behind = f"{THIN_FACTOR:g}/{cell['r_front']}", f"{n}/({cell['al']}-{d})"
        wanting = f"({n}/({n}/({behind}-{cell['iol_power']})+{d})-{cornea})"
        aim = cell["target_refraction"]
        sheet["predicted_refraction"] = given(
            ("al", "r_front", "iol_power"), f"{wanting}/(1+{v}*{wanting})"
        )
        sheet["power_for_target"] = given(
            ("al", "r_front"), f"{behind}-{n}/({n}/({cornea}+{aim}/(1-{v}*{aim}))-{d})"
        )
    return sheet
