"""What `report --out` writes has nothing about one eye, and nothing that the user typed of them."""

import codecs
import re
import zipfile

import docx
import numpy as np
import pandas as pd
import pytest

import moeaelp
from moeaelp import InputError
from moeaelp.reporting import outline, rendering
from moeaelp.reporting.answer import answer_of
from moeaelp.reporting.figures import CHARTS
from moeaelp.reporting.view import View
from tests.support import QUICK, ROOT

DRAWN = {"formats": "svg", "dpi": 50, "jobs": 1}
WHERE = "remark != 'ZQ neighbour' and al > 1"
MEASURED = ["al", "r_front", "acd", "refraction"]


@pytest.fixture(scope="module")
def eyes():
    table = moeaelp.simulate(eyes=70, seed=3)[[*MEASURED, "iol_power", "age"]]
    table[MEASURED] += np.random.default_rng(0).uniform(0, 0.01, (70, 4))  # so that none is round
    table.loc[5, "al"] = np.nan
    return table.assign(remark=["ZQ neighbour", *["none"] * 69])


@pytest.fixture(scope="module")
def runs(eyes, tmp_path_factory):
    folder = tmp_path_factory.mktemp("ZQ-folder")
    eyes.to_csv(file := folder / "ZQ-clinic.csv", index=False)
    eyes[1:].to_csv(other := folder / "ZQ-other.csv", index=False)
    grid = {"cohort": [str(file), str(other)], "where": [WHERE, "al > 2"]}
    formula = {"formula": "srkt", "where": WHERE}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(rendering, "render_files", lambda *arguments: [])
        small = {"population": 8, "generations": 2, "jobs": 1, "where": WHERE}
        return {
            "compare": moeaelp.compare(file, where=WHERE, methods="pareto,ols,srkt", **QUICK),
            "fit": moeaelp.fit(file, out=folder / "fit", **small),
            "evaluate": moeaelp.evaluate(file, constants="A=119", zero=other, **formula),
            "constants": moeaelp.constants(file, **formula),
            "batch": moeaelp.batch({"methods": "ols,srkt", "splits": 2, "jobs": 1, "grid": grid}),
        }


def texts(folder):
    for path in filter(lambda path: path.is_file(), folder.rglob("*")):
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                parts = (archive.read(name) for name in archive.namelist() if name.endswith("xml"))
                yield path, b" ".join(parts).decode()
        else:
            yield path, re.sub(r"base64,[^\"]*", "", path.read_text("utf-8"))


@pytest.mark.parametrize("kind", ["compare", "fit", "evaluate", "constants", "batch"])
def test_a_shared_report_names_no_row_path_or_condition_and_no_eyes_value(
    kind, runs, eyes, tmp_path
):
    run = runs[kind]
    moeaelp.report(run, out=tmp_path, **DRAWN)
    own = eyes[MEASURED].to_numpy().ravel()
    for path, text in texts(tmp_path):
        assert not re.search(r"ZQ|remark !=|\b[Rr]ows? (?!2:)\d", text), path
        if path.suffix in (".csv", ".json"):
            numbers = np.array(re.findall(r"-?\d+\.\d{8,}", text), dtype=float)
            assert not np.isin(numbers.round(8), own.round(8)).any(), path
        if path.suffix == ".csv":
            table = pd.read_csv(path)
            assert not {"row", "Row"} & {*table}, path
            assert "kind" not in table or "eye" not in set(table["kind"])
    assert moeaelp.load_run(tmp_path).manifest["for_sharing"]
    assert not (tmp_path / "PRIVATE.txt").exists()


@pytest.mark.parametrize("kind", ["compare", "fit", "evaluate", "constants", "batch"])
def test_sharing_keeps_every_figure_and_the_answer(kind, runs):
    def figures(view):
        sections = outline.outline(view, answer_of(view))
        return [chart.name for section in sections for chart in section.charts]

    view = View(runs[kind])
    assert figures(view.shared) == figures(view)
    assert answer_of(view.shared).findings[0].claim == answer_of(view).findings[0].claim


def test_a_new_figure_of_single_eyes_is_left_out_unless_it_asks_for_them(runs, monkeypatch):
    shares = CHARTS["shares"]
    monkeypatch.setitem(CHARTS, "shares", lambda view: len(view.errors("ols")) and shares(view))
    view = View(runs["compare"])
    assert outline._charts(view, ["shares"]) and not outline._charts(view.shared, ["shares"])


def test_an_equation_of_format_1_is_not_passed_on(tmp_path):
    moeaelp.report(ROOT / "tests/fixtures/format-1/fit", out=tmp_path, **DRAWN)
    assert not list(tmp_path.glob("equation.*"))
    assert "Run fit again" in (tmp_path / "report.html").read_text("utf-8")
    tables = list(tmp_path.glob("tables/*.csv"))
    assert tables and all(path.read_bytes().startswith(codecs.BOM_UTF8) for path in tables)


def test_a_shared_folder_never_takes_in_private_files(runs, no_report, tmp_path):
    assert "as private as the cohort" in (runs["fit"].folder / "PRIVATE.txt").read_text("utf-8")
    returned = moeaelp.report(runs["fit"], out=tmp_path)
    assert (
        len(moeaelp.predict(moeaelp.simulate(eyes=3).drop(columns="iol_model"), equation=tmp_path))
        == 3
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(rendering, "render_files", lambda view, _: [("a", bytes([view.for_sharing]))])
        moeaelp.report(returned)
    assert (tmp_path / "a").read_bytes() == b"\1"
    with pytest.raises(InputError, match="run's own folder"):
        moeaelp.report(tmp_path)


def test_replacing_a_run_never_takes_an_edited_manuscript_with_it(eyes, no_report, tmp_path):
    options = {"formula": "srkt", "out": tmp_path, "overwrite": True}
    moeaelp.constants(eyes, **options)
    docx.Document().save(tmp_path / "manuscript.docx")
    with (tmp_path / "written-files.txt").open("a") as ledger:
        ledger.write("\nmanuscript.docx")
    with pytest.raises(InputError, match="has been edited"):
        moeaelp.constants(eyes[1:], **options)
    assert (tmp_path / "manuscript.docx").exists()
