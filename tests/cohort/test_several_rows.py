"""Several rows for one eye: visits, forms, repeated measurements and second operations."""

import numpy as np
import pandas as pd
import pytest

import moeaelp
from tests.cohort.helpers import read, refusal, values
from tests.support import shared

EYE = {"MRN": 7, "Eye": "OD"}
BIOMETER = pd.DataFrame([EYE | {"al": 23.1}])
LOG = pd.DataFrame([EYE | {"Surgery date": "2024-03-01", "IOL power": 21.0}])


def rows(**columns):
    return pd.DataFrame(EYE | columns)


def visits(days, **columns):
    dates = pd.Timestamp("2024-03-01") + pd.to_timedelta(days, "D")
    return rows(**{"Visit date": dates}, **columns)


def joined(names, *files, main=BIOMETER, **options):
    eyes = read(main, join=files, **options).select(names).eyes
    return [eyes[name].item() for name in names]


@pytest.mark.parametrize(
    ("window", "expected"), [("21:180", [-0.5, 180]), ("21:179", [0.25, 21]), ("28:", [1, 181])]
)
def test_the_latest_refraction_in_the_window_counts(window, expected):
    seen = visits([180, 1, 181, 21, 60], refraction=[-0.5, -2, 1, 0.25, np.nan])
    assert joined(["refraction", "follow_up_days"], LOG, seen, follow_up=window) == expected


@pytest.mark.parametrize("repeats", [None, "mean", "first"])
def test_visits_on_several_days_need_a_window(repeats):
    files = [LOG, visits([1, 30], refraction=[-2, 0.25])]
    assert "--follow-up" in refusal(BIOMETER, ["refraction"], join=files, repeats=repeats)
    assert joined(["al"], *files) == [23.1]


def test_visits_may_be_spread_over_files():
    files = [LOG, visits([90], refraction=[0.5]), visits([30, 400], refraction=[-1, 2])]
    assert joined(["refraction"], *files, follow_up="21:180") == [0.5]
    assert "--follow-up" in refusal(BIOMETER, ["refraction"], join=files)


def test_a_visit_before_surgery_is_never_the_outcome():
    assert joined(["refraction"], LOG, visits([-20, 30], refraction=[-6, 0.25])) == [0.25]


def test_a_bare_sphere_counts_only_where_its_date_is_after_surgery():
    seen = visits([-20, 0, 30], Sphere=[-6, -5, 0.5], Cylinder=[-1, -1, -0.5])
    assert joined(["refraction"], LOG, seen) == [0.25]
    undated = [LOG.drop(columns="Surgery date"), seen]
    assert "no refraction" in refusal(BIOMETER, ["refraction"], join=undated)


@pytest.mark.parametrize(("repeats", "expected"), [("first", 0), ("last", 1), ("mean", 0.5)])
def test_a_sphere_stays_with_its_cylinder(repeats, expected):
    table = rows(postop_sphere=[0.5, 1], postop_cylinder=[-1, 0])
    assert values(table, "refraction", repeats=repeats).tolist() == [expected]


def test_acuity_is_that_of_the_visit_that_counts():
    seen = visits([30, 90], refraction=[0, -0.5], CDVA=["20/20", "20/80"])
    options = {"join": [LOG, seen], "min_acuity": "6/12"}
    assert "worse than 6/12" in refusal(BIOMETER, ["refraction"], follow_up="21:180", **options)
    flow = read(BIOMETER, follow_up="21:60", where="al > 22", **options).select(["al"]).flow
    assert flow["step"].tolist()[1:-1] == [
        "with a refraction 21 to 60 days after surgery",
        "with a corrected acuity of 6/12 or better",
        "with axial length above 22 mm",
    ]


def test_an_outcome_of_the_users_own_follows_the_window():
    seen = visits([1, 30, 400], vault=[700, 500, 300])
    assert joined(["vault"], LOG, seen, follow_up="21:180") == [500]


@pytest.mark.parametrize(
    "time", [{"Days after surgery": [1, 35, 365]}, {"Follow-up (weeks)": [0, 5, 52]}]
)
def test_follow_up_may_be_given_without_dates(time):
    table = rows(al=23.1, refraction=[-1, 0.25, 1], **time)
    assert joined(["refraction", "follow_up_days"], main=table, follow_up="21:90") == [0.25, 35]


def test_visits_may_be_named_and_not_dated():
    names = ["month_3_arm_1", "preop_arm_1", "day_1_arm_1", "month_1_arm_1"]
    table = rows(redcap_event_name=names, acd=[None, 3.1, None, 4.9], refraction=[0.5, -5, -1, 0])
    assert joined(["acd", "refraction"], main=table, follow_up="21:60") == [3.1, 0]
    assert joined(["refraction"], main=table, repeats="last") == [0.5]
    assert joined(["refraction"], main=table[:2]) == [0.5]
    assert "--repeats" in refusal(table, ["refraction"])


@pytest.mark.parametrize(
    "time", [{"Visit date": "2024-04-01"}, {"Exam date": "2024-04-01"}, {"follow_up_days": 31}]
)
def test_the_date_of_a_visit_is_not_that_of_the_biometry_beside_it(time):
    table = rows(al=[23.1], vault=500, **time, **{"Surgery date": "2024-03-01"})
    assert joined(["al", "vault", "follow_up_days"], main=table) == [23.1, 500, 31]


def test_a_window_needs_dates():
    assert "surgery_date" in refusal(rows(refraction=[0.0]), follow_up="21:180")
    assert "21:180" in refusal(BIOMETER, follow_up="180:21")


@pytest.mark.parametrize("header", ["Exam date", "Measurement date", "Date"])
@pytest.mark.parametrize("repeats", [None, "last", "mean"])
def test_biometry_from_after_surgery_is_never_used(header, repeats):
    table = rows(**{header: ["2024-04-02", "2024-02-01"]}, acd=[4.9, 3.1], wtw=[12, np.nan])
    cohort = read(table, join=LOG, repeats=repeats)
    assert cohort.select(["acd"]).eyes["acd"].tolist() == [3.1] and not cohort.has("wtw")


def test_an_eye_measured_only_after_surgery_is_left_out():
    table = rows(**{"Exam date": ["2024-04-02", "2024-02-01"]}, acd=[4.9, 3.1], Eye=["OD", "OS"])
    excluded = read(table, join=LOG).select(["acd"]).excluded
    assert excluded.to_numpy().tolist() == [[2, "biometry only from after surgery"]]


def test_an_examination_beside_both_is_known_by_its_side_of_surgery():
    table = rows(al=23 + np.arange(6) / 10, refraction=0.0, MRN=range(6))
    table["Surgery date"], table["Exam date"] = "2024-03-01", ["2024-02-01"] * 5 + ["2024-04-01"]
    assert len(values(table, "al")) == 5
    table["Exam date"] = "2024-04-01"
    assert values(table, "follow_up_days").tolist() == [31] * 6


def test_a_scan_of_the_implanted_eye_is_not_averaged_in():
    table = rows(acd=[4.9, 3.1], **{"Lens state": ["Pseudophakic", "Phakic"]})
    assert joined(["acd", "iol_power"], LOG, main=table, repeats="mean") == [3.1, 21]


def test_a_visit_that_calls_the_eye_pseudophakic_costs_no_eye():
    assert joined(["refraction"], LOG, visits([30], refraction=0.5, Notes="pseudophakic")) == [0.5]


def test_a_biometers_refraction_fills_no_gap_in_the_visits():
    table = rows(al=[23.1, 23.2], Eye=["OD", "OS"], Refraction=-3.0)
    assert values(table, "refraction", join=visits([30], refraction=0.5)).tolist() == [0.5]


def test_one_file_with_a_date_for_each_event():
    table = rows(
        Date=["2024-02-01", "2024-03-01", "2024-03-02", "2024-04-10", "2024-04-11"],
        acd=[3.1, None, None, None, 4.9],
        iol_power=[None, 21, None, None, None],
        refraction=[None, None, -2, 0.25, None],
    )
    names = ["acd", "iol_power", "refraction", "follow_up_days"]
    assert joined(names, main=table, follow_up="21:180") == [3.1, 21, 0.25, 40]


def test_a_second_implant_stops_the_run():
    log = pd.concat([LOG, LOG.assign(**{"Surgery date": "2024-05-01"})])
    message = refusal(BIOMETER, ["al"], join=log)
    assert "second operation" in message and "2024" not in message


def test_visits_after_another_operation_are_not_used():
    log = pd.concat([LOG.assign(**{"Surgery date": "2024-05-01", "IOL power": None}), LOG])
    seen = visits([30, 90], refraction=[-1.5, 0])
    assert joined(["refraction"], log, seen, follow_up="21:180") == [-1.5]


@pytest.mark.parametrize(("repeats", "al"), [("first", 23.1), ("last", 23.4), ("mean", 23.2)])
def test_repeats_go_by_date(repeats, al):
    table = rows(al=[23.1, 23.4, 23.1], **{"Exam date": ["2024-01-05", "2024-02-01", "2023-12-01"]})
    assert values(table, "al", repeats=repeats) == pytest.approx([al])
    assert "--repeats" in refusal(table, ["al"])


def test_a_mean_hides_no_bad_reading_and_no_other_eye():
    assert "row 3, al: 0" in refusal(rows(al=[23.1, 0, 23.2]), ["al"], repeats="mean")
    assert "disagree" in refusal(rows(al=[23.1, 25.4]), ["al"], repeats="mean")


def test_rows_that_are_the_same_count_once():
    selection = read(rows(al=[23.1, 23.1])).select(["al"])
    assert selection.excluded.to_numpy().tolist() == [[3, "repeats an earlier row"]]


def test_forms_with_a_row_for_the_patient_and_rows_for_each_eye():
    table = pd.DataFrame(
        {
            "record_id": [1, 1, 1, 1, 1],
            "sex": ["M", None, None, None, None],
            "eye": [None, "OD", "OS", "OS", "OD"],
            "al": [None, 23.1, 24.2, None, None],
            "postop_se": [None, None, None, -1, 0.5],
        }
    )
    selection = read(table).select(["sex", "al", "refraction"])
    assert selection.eyes["refraction"].tolist() == [0.5, -1] and selection.excluded.empty


def test_two_rows_with_no_side_stay_two_eyes():
    table = pd.DataFrame({"MRN": [1, 1, 2, 2], "al": [23, None, 24, 25], "elp": [None, 5, 6, 7]})
    assert values(table, "elp").tolist() == [5, 6, 7]
    assert read(table).select(["al", "elp"]).eyes["al"].tolist() == [24, 25]


def test_the_shared_events_and_repeated_measurements():
    for name, options in (("redcap-events", {}), ("repeated-measurements", {"repeats": "mean"})):
        path = shared(f"inputs/field/{name}.csv")
        raw = pd.read_csv(path)
        keys = ["record_id"] if "record_id" in raw else ["patient_id", "eye"]
        expected = raw.groupby(keys).mean(numeric_only=True).filter(regex="^ax|(?i:se)$")
        table = moeaelp.check(path, target="refraction", **options).table
        np.testing.assert_allclose(table[["al", "refraction"]], expected)
    assert "--repeats" in refusal(path)
