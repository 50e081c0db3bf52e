"""No identifier reaches any output, and no text of the user's is ever run."""

import csv
import re
import zipfile

import numpy as np
import openpyxl
import pytest
from typer.testing import CliRunner

import moeaelp
from moeaelp.cli.app import app

HOSTILE = ("<script>alert(1)</script>", "=1+1", "$x^$", r"\input{a}")
COMMANDS = [
    "check eyes.csv --target refraction --out clean.csv",
    "compare eyes.csv --target refraction --methods pareto,ols --splits 2 --by iol_model {drawn}",
    "fit eyes.csv --target refraction --predictors {predictors} --out fit {drawn}",
    "select eyes.csv --target refraction --max-terms 2 --splits 2 {drawn}",
    "predict eyes.csv --equation fit --out powers.csv",
    "predict eyes.csv --equation fit --out powers.xlsx",
    "evaluate eyes.csv --predictions {predictions} {drawn}",
    "constants eyes.csv --formula srkt {drawn}",
]


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    """The folder in which every command ran, with all that they printed."""
    folder = tmp_path_factory.mktemp("outputs")
    table, rng = moeaelp.simulate(eyes=100, both_eyes=0.3), np.random.default_rng(0)
    number = table.pop("patient")
    table["Patient ID"] = "ZQ88123" + number.astype(str)
    table["Hospital number"] = 881230000 + number
    table["Surname"], table["First name"] = "Quenneville", "Zebulon"
    table["DOB"] = (number % 28 + 1).astype(str) + ".03.1947"
    table["Comments"] = "seen with Mr Quenneville"
    table["iol_model"] = np.resize(HOSTILE, len(table))
    for header in HOSTILE:
        table[header] = table["target_refraction"] + rng.normal(0, 0.2, len(table))
    table.to_csv(folder / "eyes.csv", index=False)
    words = {"predictors": ",".join(["al", *HOSTILE]), "predictions": ",".join(HOSTILE)}
    words["drawn"] = "--formats svg --jobs 1"
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for command in COMMANDS:
            result = CliRunner().invoke(app, command.format(**words).split())
            assert result.exit_code == 0, result.output
            with (folder / "printed.txt").open("a", encoding="utf-8") as printed:
                printed.write(result.output)
    (folder / "eyes.csv").unlink()
    return folder


def contents(folder):
    for path in folder.rglob("*.*"):
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                yield from ((path, archive.read(name)) for name in archive.namelist())
        elif path.is_file():
            yield path, path.read_bytes()


def test_no_identifier_reaches_any_output(outputs):
    # Digits count only as a planted value has them: any four turn up in some float or hash.
    planted = re.compile(
        rb"Quenneville|Zebulon|\d\.03\.1947|1947-03-|ZQ88123|(?<![\w.])8\.?81230\d{3}(?!\w)"
    )
    found = {path.name for path, content in contents(outputs) if planted.search(content)}
    assert not found and len(list(outputs.rglob("report.html"))) == 5


def test_pages_and_figures_hold_the_text_and_no_markup(outputs):
    for path in (*outputs.rglob("*.html"), *outputs.rglob("*.svg")):
        assert "<script" not in path.read_text("utf-8")
    assert all("&lt;script&gt;" in path.read_text("utf-8") for path in outputs.rglob("*.html"))
    assert any("$x^$" in path.read_text("utf-8") for path in outputs.rglob("*.svg"))


def test_latex_holds_no_command(outputs):
    text = "".join(path.read_text("utf-8") for path in outputs.rglob("*.tex"))
    assert r"\textbackslash{}input" in text and r"\input{a}" not in text and "$x^$" not in text


def test_no_cell_is_a_formula_of_the_users(outputs):
    cells = set()
    for path in outputs.rglob("*.csv"):
        cells |= {cell for row in csv.reader(path.read_text("utf-8").splitlines()) for cell in row}
    assert "'=1+1" in cells and not any(cell.startswith("=") for cell in cells)
    books = [openpyxl.load_workbook(path) for path in outputs.rglob("*.xlsx")]
    cells = [cell for book in books for sheet in book for row in sheet for cell in row]
    assert {cell.data_type for cell in cells if cell.value == "=1+1"} == {"s"}
    formulas = [cell for cell in cells if cell.data_type == "f"]
    assert {cell.parent.title for cell in formulas} == {"Calculator"}
    assert not any(text in cell.value for cell in formulas for text in HOSTILE)
