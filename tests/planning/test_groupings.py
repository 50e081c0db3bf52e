"""--by and --hold-out print the names of groups, and never one patient's value."""

import numpy as np
import pandas as pd
import pytest

import moeaelp
from moeaelp import InputError
from tests.support import QUICK

PLAIN = {"methods": "ols", "resamples": 100, "jobs": 1}
LISTS = pd.date_range("2021-03-01", periods=10, freq="7D").repeat(12)
NO_GROUPS = {
    "case numbers": [f"ZQ-{n}" for n in range(120)],
    "a count": np.arange(1, 121),
    "notes": [*["ZQ none"] * 110, *(f"ZQ seen by {letter}" for letter in "abcdefghij")],
    "ISO dates": LISTS.strftime("%Y-%m-%d"),
    "German dates": LISTS.strftime("%d.%m.%y"),
    "dates in words": LISTS.strftime("%d %b %Y"),
}


def groups_of(run, column):
    own = run.subgroups[run.subgroups["grouping"] == column]
    return own.drop_duplicates("group").set_index("group")["eyes"].to_dict()


@pytest.mark.parametrize("option", ["by", "hold_out"])
@pytest.mark.parametrize("values", NO_GROUPS.values(), ids=NO_GROUPS)
def test_case_numbers_notes_and_dates_are_refused(values, option, cohort):
    with pytest.raises(InputError, match="extra") as refusal:
        moeaelp.compare(cohort.assign(extra=values), **{option: "extra"}, **PLAIN)
    assert "ZQ" not in str(refusal.value) and "2021" not in str(refusal.value)


def test_numbers_fall_in_round_bins_and_rare_labels_are_pooled(cohort):
    table = cohort.assign(
        pupil=np.linspace(2.001, 5.999, 120),
        site=["ZQ at home", *["north"] * 59, *["south"] * 60],
        grade=np.resize([1, 2, 3], 120),
    )
    by = "pupil,site,grade,age,al"
    runs = (
        moeaelp.compare(table, by=by, methods="ols", **QUICK),
        moeaelp.evaluate(table, formula="srkt", by=by, resamples=100),
    )
    for run in runs:
        assert groups_of(run, "pupil") == {"< 3": 30, "3 to < 4": 30, "4 to < 5": 30, "≥ 5": 30}
        assert groups_of(run, "site") == {"north": 59, "other": 1, "south": 60}
        assert groups_of(run, "grade") == {"1": 40, "2": 40, "3": 40}
        assert len(groups_of(run, "age")) == 4 and "22–26 mm" in groups_of(run, "al")
        assert not any("ZQ" in table.to_csv() for table in run.tables.values())
