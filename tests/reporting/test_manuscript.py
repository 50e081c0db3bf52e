import re

import docx
import numpy as np
import pytest
from scipy.stats import wilcoxon

import moeaelp
from moeaelp import InputError
from moeaelp.reporting.figures import CHARTS
from moeaelp.reporting.manuscript import manuscript_files
from moeaelp.reporting.prose.methods_text import methods_paragraphs
from moeaelp.reporting.tables.split_by_split import split_by_split_tables
from moeaelp.reporting.view import View
from moeaelp.settings.output import DrawSettings
from tests.support import QUICK, ROOT

SMALL = {"formats": "png", "dpi": 150, "jobs": 1}
ODD_NAME = "</w:t> & {Ours}, 2nd\x0b 眼"


def text_of(document):
    cells = (cell for table in document.tables for row in table.rows for cell in row.cells)
    return "\n".join(part.text for part in (*document.paragraphs, *cells))


@pytest.fixture(scope="module")
def eyes():
    table = moeaelp.simulate(eyes=110, seed=6).drop(columns="patient")
    table.loc[:2, "lt"] = np.nan
    return table.rename(columns={"refraction": "Postop sphere"}).assign(remark="none")


@pytest.fixture(scope="module")
def run(eyes):
    return moeaelp.compare(
        eyes,
        target="refraction",
        column="refraction=Postop sphere",
        where="age >= 65 and remark != 'Mrs Okafor'",
        methods="pareto,stepwise,ols,srkt",
        **QUICK,
    )


@pytest.fixture(scope="module")
def folder(run, tmp_path_factory):
    out, labels = tmp_path_factory.mktemp("paper"), f"pareto={ODD_NAME},srkt=Sanders"
    return moeaelp.report(run, out=out, manuscript=True, labels=labels, **SMALL).folder


@pytest.fixture(scope="module")
def document(folder):
    return docx.Document(folder / "manuscript.docx")


def test_each_table_figure_and_reference_is_mentioned_in_its_order(document, folder):
    body = " ".join(p.text for p in document.paragraphs if p.style.name == "Normal")
    captions = " ".join(p.text for p in document.paragraphs if p.style.name == "Caption")
    for kind, count in (("Table", len(document.tables)), ("Figure", len(document.inline_shapes))):
        numbers = [str(n) for n in range(1, count + 1)]
        assert count >= 5 and re.findall(rf"{kind} (\d+)", body) == numbers
        assert re.findall(rf"{kind} (\d+)\. ", captions) == numbers
    assert (folder / f"manuscript-figures/figure-{len(document.inline_shapes)}.png").exists()
    cited = list(dict.fromkeys(re.findall(r" \[(\d+)\]\.", body)))
    assert cited and cited == re.findall(r"\[(\d+)\] [A-Z]", body)


def test_the_results_are_the_runs_numbers_under_the_new_names(document, run):
    text, name = text_of(document), ODD_NAME.replace("\x0b", " ")
    mae = run.summary.set_index("method")["mae"]
    assert f"{name} had an MAE of {mae['pareto']:.3f} D" in text
    assert f"against {mae['srkt']:.3f} D" in text and "Sanders" in text
    assert "SRK/T" not in text and "Pareto (arc mean)" not in text


def test_the_methods_claim_nothing_that_the_cohort_does_not_show(document):
    text = text_of(document)
    assert "the postoperative sphere," in text and "spherical equivalent" not in text.lower()
    assert "with age of at least 65 years" in text
    assert "did not identify patients" in text and not re.search(r"of \d+ patients", text)
    assert "Okafor" not in text and "--where" not in text and not re.search(r"\brows? \d", text)


def test_the_methods_tell_how_the_optics_was_found(cohort, runs):
    def methods(run):
        return " ".join(methods_paragraphs(View(run).shared))

    options = {"target": "refraction", "methods": "pareto-stable", **QUICK}
    learned, weighted, borrowed = "optics were learned", "weights down", "another cohort"
    with_prior = methods(moeaelp.compare(cohort, prior=runs["fit"], **options))
    assert learned in with_prior and weighted in with_prior and borrowed in with_prior
    thin = methods(moeaelp.compare(cohort, optics="thin", **options))
    assert weighted in thin and learned not in thin and borrowed not in thin
    old = methods(moeaelp.load_run(ROOT / "tests/fixtures/format-1/fit"))
    assert "CV+" in old and learned not in old and weighted not in old


def test_the_flow_diagram_counts_each_criterion(run, eyes):
    young = eyes["age"] < 65
    gaps = (eyes["lt"].isna() & ~young).sum()
    boxes = CHARTS["flow"](View(run)).numbers
    assert list(boxes["left_out"]) == [0, young.sum(), 0, gaps, 0]
    assert (boxes["eyes"].iloc[0], boxes["eyes"].iloc[-1]) == (110, 110 - young.sum() - gaps)


def test_the_main_papers_table_2_can_be_worked_from_the_predictions(run):
    first = run.predictions.query("split == 1")
    size = {
        m: (p["observed"] - p["predicted"]).abs().to_numpy() for m, p in first.groupby("method")
    }
    expected = [f(size[m]) for m in ("stepwise", "pareto") for f in (np.mean, np.std)]
    row = next(split_by_split_tables(View(run))).cells[0]
    correction = np.sqrt(len(size["pareto"]) / (len(size["pareto"]) - 1))
    assert [cell.value for cell in row[1:5]] == pytest.approx(
        expected * np.tile([1, correction], 2)
    )
    assert row[5].value == pytest.approx(
        wilcoxon(size["stepwise"], size["pareto"]).pvalue, abs=0.02
    )


def test_an_edited_manuscript_is_not_replaced(run, folder):
    path = folder / "manuscript.docx"
    original, edited = path.read_bytes(), docx.Document(path)
    edited.add_paragraph("Three evenings of work.")
    edited.save(path)
    with pytest.raises(InputError, match="has been edited"):
        moeaelp.report(run, out=folder, manuscript=True, **SMALL)
    assert "Three evenings" in text_of(docx.Document(path))
    path.write_bytes(original)
    moeaelp.report(run, out=folder, manuscript=True, methods="ols", **SMALL)
    assert "Stepwise is" not in text_of(docx.Document(path))


@pytest.mark.parametrize(
    ("labels", "message"), [("kane=Kane", "no method kane"), ("ols=Stepwise", "same name")]
)
def test_labels_that_would_mislead_are_refused(labels, message, run, tmp_path):
    with pytest.raises(InputError, match=message):
        moeaelp.report(run, out=tmp_path, labels=labels)


@pytest.mark.parametrize("kind", ["fit", "evaluate", "batch"])
def test_other_commands_have_a_manuscript_too(kind, runs, tmp_path):
    files = dict(manuscript_files(View(runs[kind]), DrawSettings(formats="png", dpi=150), {}))
    (path := tmp_path / "manuscript.docx").write_bytes(files["manuscript.docx"])
    text = text_of(docx.Document(path))
    assert "Table 1" in text and not re.search(r"\b(nan|None|inf)\b|not shown in a shared", text)
    assert all(paragraph in text for paragraph in methods_paragraphs(View(runs[kind]).shared))
