"""However eyes are held out, a patient's two eyes stay on one side."""

import numpy as np
import pandas as pd
import pytest

from moeaelp import InputError
from moeaelp.planning.comparison import Comparison, read_cohorts
from moeaelp.planning.splits import group_splits
from moeaelp.settings.commands import CompareSettings


def planned(cohort, **options):
    settings = CompareSettings.checked({"methods": "ols"} | options)
    return Comparison.of(read_cohorts(cohort, settings), settings)


@pytest.mark.parametrize("options", [{}, {"hold_out": "site"}])
def test_no_split_or_fold_parts_a_patients_eyes(cohort, options):
    cohort = cohort.sample(frac=1, random_state=0)
    cohort["site"] = np.resize(["north", "south", "west"], len(cohort))
    assert cohort.groupby("patient")["site"].nunique().max() == 2
    comparison = planned(cohort, **options)
    for split in (*comparison.splits, *comparison.folds):
        sides = pd.Series(split.held_out).groupby(cohort["patient"].to_numpy()).nunique()
        assert sides.max() == 1
    assert (sum(fold.held_out for fold in comparison.folds) == 1).all()


def test_external_patients_are_not_taken_for_training_ones(cohort):
    comparison = planned(cohort[:70], external=cohort[70:])
    patient, external = comparison.eyes["patient"], comparison.splits[0].held_out
    assert not set(patient[external]) & set(patient[~external])


def test_training_eyes_in_the_external_cohort_are_counted_out(cohort):
    cohort.loc[119, "al"] = np.nan
    tables = planned(cohort[:70], external=cohort[67:]).external.tables
    assert tables["flow"]["eyes"].tolist() == [53, 52, 49, 49]
    assert tables["excluded"]["row"].tolist() == [2, 3, 4, 54]


def test_a_tiny_group_is_held_out_with_the_next_smallest():
    group = np.repeat(["A", "B", "C", "D"], [30, 8, 3, 1])
    splits, names = group_splits(np.arange(42), group, "surgeon")
    assert names == ["A", "B and C and D"]
    assert [split.held_out.tolist() for split in splits] == [list(group == "A"), list(group != "A")]
    with pytest.raises(InputError, match="two groups of 5 eyes"):
        group_splits(np.arange(34), np.repeat(["A", "B"], [30, 4]), "surgeon")
