"""A batch of many small cells, each of which a worker does from start to end."""

import pytest

import moeaelp
from moeaelp import InputError, RunError
from moeaelp.commands import batch_cells
from moeaelp.execution import tasks
from moeaelp.settings.study_files import read_study
from tests.support import stop_after

pytestmark = pytest.mark.usefixtures("no_report")


@pytest.fixture
def study(cohort, monkeypatch):
    monkeypatch.setattr(batch_cells, "_CELLS_FOR_EACH_WORKER", 2)
    grid = {"seed": [0, 1], "predictors": ["al", "al,aqd"]}
    return {"cohort": cohort, "methods": "ols,ridge", "splits": 3, "resamples": 100, "grid": grid}


def tables(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.csv")}


def test_every_route_writes_the_same_tables(study, tmp_path, monkeypatch, caplog):
    whole, resumed, by_task = (tmp_path / name for name in "abc")
    moeaelp.batch(study, out=whole, jobs=2)
    with pytest.raises(KeyboardInterrupt):
        moeaelp.batch(study, out=resumed, jobs=1, progress=stop_after(40))
    moeaelp.batch(study, out=resumed, jobs=1)
    assert "2 of 4 comparisons were already done" in caplog.text
    monkeypatch.setattr(batch_cells, "_CELLS_FOR_EACH_WORKER", 100)
    moeaelp.batch(study, out=by_task, jobs=1)
    assert tables(whole) == tables(resumed) == tables(by_task)
    assert len(moeaelp.load_run(whole / "cells/4").summary) == 2
    assert not list(tmp_path.rglob("tasks"))


def test_a_failing_task_is_still_named_and_the_other_cells_finish(study, tmp_path, monkeypatch):
    do_task = tasks._do_task

    def faulty(work, method, train, *rest):
        if (work.seed, work.split.name, method.family) == (1, "split 2", "ols"):
            raise ArithmeticError("planted fault")
        return do_task(work, method, train, *rest)

    monkeypatch.setattr(tasks, "_do_task", faulty)
    with pytest.raises(RunError, match=r"cell 3 .*split 2, ols: ArithmeticError"):
        moeaelp.batch(study, out=tmp_path, jobs=1)
    assert sorted(path.parent.name for path in tmp_path.rglob("summary.csv")) == ["1", "2"]


@pytest.mark.parametrize("path", [r"C:\Users\me\eyes.csv", r"data\new.csv", r"data\table.csv"])
def test_a_backslash_in_a_study_file_is_explained_and_the_advice_works(path, tmp_path):
    file = tmp_path / "study.toml"
    file.write_text(f'# was "a\\b"\ncohort = "{path}"\n')
    with pytest.raises(InputError, match="line 2") as refusal:
        read_study(file)
    assert f"'{path}'" in str(refusal.value)
    for text in (f"'{path}'", '"' + path.replace("\\", "\\\\") + '"'):
        file.write_text(f"cohort = {text}\n")
        assert read_study(file)[0][0].cohort == tmp_path / path
