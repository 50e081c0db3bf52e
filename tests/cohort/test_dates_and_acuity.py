"""Dates and acuities in the notations that clinics use."""

import datetime

import numpy as np
import pandas as pd
import pytest

from tests.cohort.helpers import frame, read, refusal, values

BORN = pd.to_datetime(["1947-03-25", "1928-02-29", "1950-12-01", "2001-06-15"])
OPERATED = pd.to_datetime(["2024-03-24", "2023-03-01", "2025-12-01", "2022-01-13"])
EXCEL = pd.Timestamp("1899-12-30")


def dated(write):
    return frame(DOB=write(BORN), **{"Date of surgery": write(OPERATED)})


@pytest.mark.parametrize(
    "write",
    [
        *(
            lambda dates, form=form: dates.strftime(form)
            for form in (
                *("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%m-%d-%y", "%Y/%m/%d", "%Y%m%d"),
                *("%d-%b-%Y", "%d%b%Y", "%B %d, %Y", "%Y-%m-%dT08:30:00", "%m/%d/%Y 1:05 PM"),
                "%Y年%m月%d日",
            )
        ),
        lambda dates: dates,
        lambda dates: dates.tz_localize("Asia/Tokyo"),
        lambda dates: [datetime.date(*day.timetuple()[:3]) for day in dates],
        lambda dates: (dates - EXCEL).days + 0.4,
    ],
)
def test_dates_give_age_and_year(write):
    eyes = read(dated(write)).select(["age", "year"]).eyes
    assert eyes["age"].tolist() == [76, 95, 75, 20]
    assert eyes["year"].tolist() == [2024, 2023, 2025, 2022]


def seen(dates):
    return frame(**{"Surgery date": "2024-01-01", "Visit date": dates})


def test_day_and_month_are_asked_for_where_the_column_does_not_show_them():
    table = seen(["02/03/2024", "01/02/2024", "03/03/2024", "04/02/2024"])
    assert "--date-order" in refusal(table, follow_up="0:400")
    assert "--date-order" in refusal(table, ["follow_up_days"])
    assert values(table, "follow_up_days", date_order="dmy").tolist() == [61, 31, 62, 34]
    assert values(table, "follow_up_days", date_order="mdy").tolist() == [33, 1, 62, 92]


def test_a_column_with_both_orders_is_refused():
    table = seen(["13/03/2024", "03/13/2024", "03/04/2024", "04/02/2024"])
    assert "in some rows" in refusal(table, follow_up="0:400")


def test_dates_that_a_spreadsheet_half_converted_are_refused():
    table = seen([*pd.to_datetime(["2024-05-02", "2024-06-02", "2024-07-03"]), "25/02/2024"])
    assert "swapped" in refusal(table, follow_up="0:400")


def test_a_day_that_does_not_exist_is_cited_by_its_row():
    table = seen(["13/03/2024", "30/02/2024", "03/04/2024", "04/02/2024"])
    message = refusal(table, follow_up="0:400")
    assert "row 3" in message and "30/02" not in message
    assert len(values(table, "al", follow_up="0:400", exclude_invalid=True)) == 3


def test_a_header_may_be_named_a_date():
    table = frame(T0="2024-01-01", T1="2024-01-31")
    days = values(table, "follow_up_days", column=["surgery_date=T0", "visit_date=T1"])
    assert days.tolist() == [30] * 4


@pytest.mark.parametrize(
    ("header", "cells", "expected"),
    [
        ("BCVA", ["20/40", "6/7.5", "20/25-2", "20/20 +1"], [0.301, 0.097, 0.137, -0.02]),
        ("Postop VA", ["CF 1m", "HM", "10/10", "6/9p"], [1.9, 2.3, 0, 0.176]),
        ("CDVA", ["1,0", "0.8", "0.5", "CF"], [0, 0.097, 0.301, 1.9]),
        ("CDVA", [0, 0.1, -0.1, 0.5], [0, 0.1, -0.1, 0.5]),
        ("cdva", [0, 0.1, 0, 0.5], [0, 0.1, 0, 0.5]),
        ("CDVA (logMAR)", [0.2, 0.3, 0.4, 0.5], [0.2, 0.3, 0.4, 0.5]),
        ("CDVA (decimal)", [0.2, 0.3, 0.4, 0.5], [0.699, 0.523, 0.398, 0.301]),
    ],
)
def test_acuity_becomes_logmar(header, cells, expected):
    np.testing.assert_allclose(values(frame(**{header: cells}), "cdva"), expected, atol=1e-3)


def test_decimal_and_logmar_are_not_guessed():
    table = frame(CDVA=[0.2, 0.3, 0.4, 0.5])
    assert "--acuity-scale" in refusal(table, min_acuity="20/40")
    assert len(values(table, "al", min_acuity="20/40", acuity_scale="decimal")) == 1
    assert len(values(table, "al", min_acuity="0.5 decimal", acuity_scale="logMAR")) == 2
    assert "0.5 decimal" in refusal(frame(CDVA="20/20"), min_acuity=0.5)


def test_only_a_corrected_acuity_from_after_surgery_is_taken():
    others = {"UDVA": "20/200", "Preop CDVA": "20/100", "BCVA": "20/80"}
    assert values(frame(**others, **{"BCVA 1 month": "20/20"}), "cdva").tolist() == [0] * 4
    assert "--column cdva=" in refusal(frame(UDVA="20/20"), min_acuity="20/40")
    assert not read(frame("refraction", VA="20/100")).has("cdva")


def test_an_unreadable_acuity_stops_the_filter():
    table = frame(CDVA=["20/20", "20/2O", None, "20/25"])
    assert "row 3, CDVA" in refusal(table, min_acuity="20/40")
    selection = read(table, min_acuity="20/40", exclude_invalid=True).select(["al"])
    assert selection.excluded["reason"].tolist() == ["invalid cdva", "no acuity"]


def test_a_condition_on_the_header_sees_the_files_own_numbers():
    table = frame(va=[1.0, 0.8, 0.4, 1.2])
    assert read(table, where="va >= 0.5").select(["al"]).eyes["row"].tolist() == [2, 3, 5]
