"""Layouts from public tools and studies, each with its right result."""

import numpy as np
import pytest

import moeaelp
from moeaelp.errors import InputError
from tests.cohort.clinic import advised
from tests.cohort.helpers import SHARED, needs_shared, read

pytestmark = needs_shared
SRKT = {"formula": "srkt", "constants": "A=119"}


def field(name):
    return SHARED / "inputs" / "field" / f"{name}.csv"


def refusal(command, name, **options):
    with pytest.raises(InputError) as caught:
        command(field(name), **options)
    return str(caught.value)


def test_errors():
    beside = refusal(moeaelp.evaluate, "errors-beside-refraction", predictions="Kane PE,Barrett PE")
    for name, options in [
        ("errors-beside-refraction", advised(beside)[0]),
        ("errors-only", {"prediction_errors": "Kane,Barrett"}),
    ]:
        summary = moeaelp.evaluate(field(name), resamples=100, **options).summary
        assert summary["mae"].round(2).tolist() == [0.27, 0.23]


def test_one_header_over_three():
    found = moeaelp.constants(field("one-header-over-three"), formula="srkt")
    assert found.constants["value"].round(2).tolist() == [118.96]


@pytest.mark.parametrize(
    ("name", "eyes", "column", "first"),
    [
        ("three-readings", 8, "r_front", [7.880, 7.718]),
        ("index-column", 30, "r_front", [7.880, 7.650]),
        ("legend-in-header", 6, "sex", [1, 0]),
        ("summary-words", 6, "al", [23.01, 22.9]),
        ("metres-labelled", 5, "al", [23.73, 25.06]),
        ("pentacam-exam-eye", 8, "eye", ["OD", "OS"]),
    ],
)
def test_what_check_reads(name, eyes, column, first):
    table = moeaelp.check(field(name)).table
    assert len(table) == eyes and table.round(3)[column][:2].tolist() == first
    assert not read(field(name)).predictions


@pytest.mark.parametrize("name", ["chinese-gbk", "japanese-cp932", "german", "srk-letters"])
def test_other_languages(name):
    options = {"encoding": "gbk"} if name == "chinese-gbk" else {}
    if options:
        message = refusal(moeaelp.check, name, target="refraction")
        assert "--encoding" in message and not advised(message)
    result = moeaelp.check(field(name), target="refraction", **options)
    first = result.table.loc[0, ["al", "iol_power", "refraction"]]
    assert first.tolist() == [23.73, 21.5, 0] and not any("not read" in n for n in result.notices)


def test_duplicate_rows():
    result = moeaelp.check(field("duplicate-rows"), target="refraction")
    assert len(result.table) == len(result.excluded) == 15


def test_altered_eyes():
    table = moeaelp.predict(field("altered-eyes"), formula="haigis", iol_model="SN60WF")
    assert table["row"][table["power_for_target"].isna() & (table["note"] != "")].tolist() == [3, 4]


def test_depth_from_the_endothelium():
    cohort = moeaelp.simulate(eyes=200).drop(columns=["r_back", "ata_width", "ata_depth"])
    fitted = moeaelp.fit(cohort, target="refraction", method="ols")
    message = refusal(moeaelp.predict, "acd-from-endothelium", equation=fitted)
    deep, shallow = (
        moeaelp.predict(field("acd-from-endothelium"), equation=fitted, **offer)["power_for_target"]
        for offer in advised(message)
    )
    assert np.mean(deep - shallow) > 0.3


def test_blank_cylinder():
    for offer, eyes in zip(
        advised(refusal(moeaelp.constants, "blank-cylinder", formula="srkt")), (40, 30), strict=True
    ):
        assert (
            len(moeaelp.check(field("blank-cylinder"), target="refraction", **offer).table) == eyes
        )


def test_biometer_printout():
    message = refusal(moeaelp.evaluate, "biometer-printout", **SRKT)
    assert "no refraction" in message and "'SE (D)'" not in message and "'Ref'" not in message
    defaults = read(field("biometer-printout")).default_predictors("wtw")
    assert "al" in defaults and not [name for name in defaults if "SD" in name or "Axis" in name]


@pytest.mark.parametrize(("name", "eyes"), [("eyecee-60", 60), ("icl-vault", 270)])
def test_real_eyes_raise_no_doubt(name, eyes):
    cohort = read(SHARED / "data" / f"{name}.csv")
    selection = cohort.select(cohort.numeric_names)
    assert len(set(selection.eyes["patient"])) == eyes and not selection.notices
