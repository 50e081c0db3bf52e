import re

import numpy as np
import openpyxl
import pandas as pd
import pytest

import moeaelp
from moeaelp.execution import running
from moeaelp.reporting.answer import answer_of
from moeaelp.reporting.contrasts import over_eyes
from moeaelp.reporting.formatting import number
from moeaelp.reporting.prose.methods_text import methods_paragraphs
from moeaelp.reporting.tables.by_eye import accuracy_tables
from moeaelp.reporting.tables.printed import printed
from moeaelp.reporting.view import View
from moeaelp.runs.folder import folder_for
from tests.support import QUICK, saved_tables

SMALL = {"formats": "png", "dpi": 150, "jobs": 1}


def claims(run):
    answer = answer_of(View(run))
    return [finding.claim for finding in answer.findings] + answer.doubts


@pytest.fixture(scope="module")
def saved(runs, tmp_path_factory):
    return moeaelp.report(runs["fifteen methods"], out=tmp_path_factory.mktemp("run"), **SMALL)


def test_a_tie_with_least_squares_is_said_and_so_is_a_win():
    eyes = moeaelp.simulate(eyes=1000, seed=2)
    said = claims(moeaelp.compare(eyes, methods="pareto,ols,srkt", **QUICK | {"splits": 10}))
    assert said[0] == "The equation is better than SRK/T, the best formula here."
    assert "Plain regression does as well." in said


def test_a_loss_to_a_formula_is_said():
    eyes = moeaelp.simulate(eyes=400, seed=2)
    options = {"target": "refraction", "methods": "pareto,haigis", "predictions": "Kane"}
    eyes["Kane"] = eyes["refraction"] + np.random.default_rng(0).normal(0, 0.2, len(eyes))
    said = claims(moeaelp.compare(eyes, **options, **QUICK | {"splits": 10}))
    assert (
        said[0] == "The equation is worse than Kane, the best formula here and the one you use now."
    )
    assert "Least squares was not among the methods, and it may gain as much." in said


def test_the_methods_paragraph_follows_the_settings(cohort):
    options = {"train": 50, "enter": 0.02, "seed": 5, "one_eye": "first", "preset": "paper"}
    options |= {"target": "refraction", "constants": "A=118"}
    run = moeaelp.compare(cohort, methods="pareto,stepwise,srkt,haigis", **options, **QUICK)
    text = " ".join(methods_paragraphs(View(run)))
    wanted = ["96 simulated eyes of 96 patients", "p < 0.02", "20 for 10 generations", "seed 5"]
    wanted += ["3 random splits, with 50 eyes", "from random coefficients", "The first eye"]
    wanted += ["For Haigis, the lens constant was set", "For SRK/T, the lens constant was held"]
    assert [words for words in wanted if words not in text] == []


def test_the_page_stands_alone_and_every_caption_names_a_file(saved):
    page = (saved.folder / "report.html").read_text("utf-8")
    assert all(
        link.startswith(("#", "data:")) for link in re.findall(r'(?:src|href)="(.{5})', page)
    )
    names = re.findall(r"<code>((?:figures|tables)/\w+)</code>", page)
    assert len(names) > 25
    for name in names:
        assert (saved.folder / f"{name}.csv").exists()
        assert (saved.folder / f"{name}.{'png' if 'figures' in name else 'tex'}").exists()
    assert not re.search(r"\b(nan|None|inf)\b", re.sub(r"<[^>]*>", " ", page))


def test_a_table_has_the_same_numbers_in_every_format(saved):
    expected = list(saved.summary["mae"].round(3))
    assert list(pd.read_csv(saved.folder / "tables/summary.csv")["MAE (D)"]) == expected
    sheet = openpyxl.load_workbook(saved.folder / "tables/tables.xlsx")["summary"]
    assert [cell.value for cell in sheet["D"][1:17]] == ["MAE (D)", *expected]
    lines = (saved.folder / "tables/summary.tex").read_text("utf-8").splitlines()
    assert [float(line.split(" & ")[3]) for line in lines if line.startswith("{}")] == expected


def test_redrawing_fits_nothing_and_changes_no_result(saved, tmp_path, monkeypatch):
    monkeypatch.setattr(running, "do_work", None)
    before = saved_tables(saved.folder)
    again = moeaelp.report(saved, out=tmp_path, methods="ols,haigis", formats="svg")
    assert set(pd.read_csv(tmp_path / "figures/shares.csv")["method"]) == {"ols", "haigis"}
    assert "Only some methods are shown" in (tmp_path / "report.html").read_text("utf-8")
    assert (tmp_path / "figures/shares.svg").exists() and len(again.summary) == 15
    assert saved_tables(saved.folder) == before


@pytest.mark.parametrize("kind", ["one-point front", "evaluate", "batch"])
def test_a_report_is_the_same_from_memory_and_from_disk(kind, runs, tmp_path):
    moeaelp.report(runs[kind], out=tmp_path / "first", **SMALL)
    with folder_for(runs[kind].facts, tmp_path / "run", overwrite=False) as folder:
        folder.save(runs[kind])
    moeaelp.report(tmp_path / "run", out=tmp_path / "second", **SMALL)
    first, second = (saved_tables(tmp_path / name / "tables") for name in ("first", "second"))
    assert first and first == second


def test_a_difference_over_eyes_turns_round_with_its_pair(runs):
    view = View(runs["fit"])
    there, back = over_eyes(view, [("ols", "srkt"), ("srkt", "ols")]).itertuples()
    assert there.mae_difference == pytest.approx(view.mae["ols"] - view.mae["srkt"])
    assert (back.mae_difference, back.low) == (-there.mae_difference, -there.high)


def test_words_that_look_like_numbers_stay_words(runs):
    columns = {"Lens": [409], "Code": ["0.50"], "Error": [number(-0.126, 2)], "Eyes": [7]}
    table = printed(View(runs["fit"]), "lenses", "Lenses", columns)
    assert table.rows == [["409", "0.50", "−0.13", "7"]]
    assert list(table.as_frame().iloc[0])[:4] == ["409", "0.50", -0.13, 7]


def test_a_printed_share_counts_the_eyes_within_its_limit(runs):
    view = View(runs["fit"])
    printed_shares = next(accuracy_tables(view)).as_frame()["Within ±0.5 D (%)"]
    counted = [100 * (abs(view.errors(method)) <= 0.5).mean() for method in view.methods]
    assert list(printed_shares) == pytest.approx(counted, abs=0.051)
