"""A fitted equation as text, as LaTeX and as a calculator."""

from collections.abc import Iterator

from moeaelp.cohort.columns import COLUMNS
from moeaelp.cohort.values.deriving import parts_of
from moeaelp.cohort.wording import listed
from moeaelp.methods.equation import Equation, load_equation
from moeaelp.methods.notation import latex_text
from moeaelp.methods.rules import Linear
from moeaelp.methods.uncertainty.cautions import FITTED_TO_SPHERES
from moeaelp.reporting.calculator.calculator_sheets import calculator_workbook
from moeaelp.reporting.formatting import with_unit
from moeaelp.reporting.latex import document_part
from moeaelp.reporting.view import View

DISCLAIMER = (
    "moeaelp is a research tool and not a medical device. Do not choose a patient's lens with it."
)


def equation_files(view: View) -> Iterator[tuple[str, bytes]]:
    if view.run.equation is None:
        return
    equation = load_equation(view.run)
    origin = f"{view.label(equation.method)}, fitted to {view.eyes(equation.training_eyes)}."
    about = [
        f"{origin} {FITTED_TO_SPHERES}" if view.is_sphere else origin,
        *([f"It holds for {listed(equation.lenses, most=100)}."] if equation.lenses else []),
        f"Optics: {equation.optics}.",
        DISCLAIMER,
    ]
    if isinstance(equation.model.rule, Linear) and equation.model.needs:
        outcome = with_unit(view.study.target.label, view.study.target.unit)
        yield "equation.xlsx", calculator_workbook(_with_its_parts(equation, view), outcome, about)
    yield "equation.txt", "\n".join([equation.text, "", *about, ""]).encode()

    legend = "; ".join(
        f"{name}: {with_unit(column.label, 'male 1, female 0' if name == 'sex' else column.unit)}"
        for name in equation.ranges
        if (column := COLUMNS.get(name)) and equation.latex
    )
    body = [equation.latex or latex_text(equation.text) + "."]
    body += [latex_text(line) for line in (f"{legend}." if legend else "", *about) if line]
    yield "equation.tex", document_part(*body)


def _with_its_parts(equation: Equation, view: View) -> Equation:
    """Format 1 did not record what the file had, but its run's table of headers tells."""
    if equation.read_from:
        return equation
    in_file = set(view.table("headers").dropna(subset="minimum")["taken_as"])
    read_from = {
        name: next(filter(in_file.issuperset, parts_of(name)), (name,))
        for name in equation.model.needs
    }
    return equation.model_copy(update={"read_from": read_from})
