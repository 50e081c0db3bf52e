"""`check`: the clean table, privacy, and the outside files."""

import csv
import shlex

import numpy as np
import pandas as pd
import pytest

from moeaelp.commands.check import check
from moeaelp.errors import InputError
from tests.cohort.helpers import EYES, NAMES, SHARED, frame, needs_shared, read, refusal

PERSONAL = {
    "Pat_ID": ["ZQ7001", "ZQ7001", "ZQ7002", "ZQ7003"],
    "Last_Name": ["Quillfeather", "Quillfeather", "Zabriskie", "Oxenbould"],
    "DOB": ["17.03.1941", "17.03.1941", "28.11.1952", "09.07.1938"],
    "Akte": [48151623, 48151623, 27182818, 31415926],
    "Remarks": ["Mrs Quillfeather is happy", "", "", ""],
}
SECRETS = {str(cell) for column in PERSONAL.values() for cell in column if cell}


def assert_private(*outputs):
    text = " ".join(o.to_csv() if isinstance(o, pd.DataFrame) else str(o) for o in outputs)
    assert [secret for secret in SECRETS if secret in text] == []


def test_the_clean_table_reads_back(tmp_path):
    table = frame("r_front", Km=337.5 / EYES.r_front, CCT=540, Kane=0.1, Lens="XY1", Sex="M")
    first = check(table.assign(**PERSONAL, simulated=1), out=tmp_path / "clean.csv", lane=4)
    assert first.table["patient"].tolist() == [1, 1, 2, 3]
    assert {"aqd", "Kane", "iol_model", "simulated"} <= set(first.table)
    pd.testing.assert_frame_equal(check(tmp_path / "clean.csv").table, first.table, rtol=1e-14)


def test_a_file_is_replaced_only_on_request(tmp_path):
    check(EYES, out=tmp_path / "clean.csv")
    check(EYES, out=tmp_path / "clean.csv")  # the same bytes again lose nothing
    with pytest.raises(InputError, match="--overwrite"):
        check(EYES[:3], out=tmp_path / "clean.csv")
    check(EYES[:3], out=tmp_path / "clean.csv", overwrite=True)


def test_only_a_target_makes_faults_stop_it():
    table = frame(al=[23, 2.35, 23, 23], ACD=EYES.acd + 0.2)
    result = check(table)
    assert len(result.table) == 4 and "acd" not in result.table
    assert "differ" in result.notices[0] and "2.35" in result.notices[1]
    with pytest.raises(InputError, match="differ"):
        check(table, target="refraction")
    settled = {"target": "refraction", "column": "acd=ACD"}
    with pytest.raises(InputError, match=r"2\.35"):
        check(table, **settled)
    assert len(check(table, **settled, exclude_invalid=True).table) == 3


def test_nothing_personal_is_in_any_output(tmp_path):
    frame(**PERSONAL).to_csv(tmp_path / "eyes.csv", index=False)
    result = check(tmp_path / "eyes.csv", out=tmp_path / "clean.csv", one_eye="first")
    assert_private(*vars(result).values(), (tmp_path / "clean.csv").read_text())


@pytest.mark.parametrize("header", PERSONAL)
def test_nothing_personal_is_in_any_message(tmp_path, header):
    table = frame(**PERSONAL)
    slipped = table.assign(al=table[header])
    assert_private(refusal(slipped), *vars(check(slipped)).values())
    assert_private(refusal(table, where=f"{header} > 1"))
    if header != "Akte":  # known only by its long numbers, which may be named as a measurement
        assert_private(refusal(table, [header]))
    assert_private(refusal(table, column={"al": header}))
    table.to_csv(tmp_path / "eyes.csv", index=False, header=False)
    assert_private(refusal(tmp_path / "eyes.csv"))


def test_users_text_is_no_formula_in_the_clean_table(tmp_path):
    lenses = ["=1+1", "<script>", "$x^$", r"\input"]
    result = check(frame(iol_model=lenses, **{"=Kane": 0.1}), out=tmp_path / "clean.csv")
    assert result.table["iol_model"].tolist() == lenses
    cells = [
        cell for row in csv.reader((tmp_path / "clean.csv").read_text().split()) for cell in row
    ]
    assert "'=1+1" in cells and not any(cell.startswith("=") for cell in cells)


@needs_shared
def test_the_example_files():
    folder = SHARED / "inputs"
    clean = pd.read_csv(folder / "clean.csv")
    for case in pd.read_csv(folder / "expected.csv").fillna("").itertuples():
        words = shlex.split(case.options)
        options = {name[2:]: value for name, value in zip(words[::2], words[1::2], strict=True)}
        if case.expect == "same":
            table = check(folder / case.file, **options).table[list(clean)]
            np.testing.assert_allclose(table, clean, atol=1e-4, err_msg=case.file)
        else:
            with pytest.raises(InputError) as caught:
                check(folder / case.file, **options)
            assert case.message_names in str(caught.value)


@needs_shared
def test_real_cohorts():
    vault = read(SHARED / "data" / "icl-vault.csv")
    predictors = vault.default_predictors("vault")
    assert len(predictors) == 10 and len(vault.select(["vault", *predictors]).eyes["row"]) == 270
    eyecee = SHARED / "data" / "eyecee-60.csv"
    assert "cylinder" in refusal(eyecee)
    assert len(read(eyecee, column="refraction=Postop sphere (D)").select(NAMES).eyes["row"]) == 60
    formulas = pd.read_csv(SHARED / "reference" / "formulas.csv")
    assert len(check(formulas).table) == len(formulas)
