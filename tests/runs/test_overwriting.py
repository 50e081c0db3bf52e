"""Whatever stops an --overwrite, the folder holds the whole old run or the whole new one."""

import errno
import itertools
import os
import shutil
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pytest

import moeaelp
from moeaelp import InputError, RunError
from moeaelp.runs.folder import folder_for
from tests.support import QUICK, stop_after

PLAIN = QUICK | {"methods": "ols"}
SMALL_FIT = {"population": 8, "generations": 2, "jobs": 1}
CHANGES = [(os, "replace"), (os, "unlink"), (os, "rmdir"), (os, "mkdir"), (Path, "write_bytes")]
pytestmark = pytest.mark.usefixtures("no_report")


def files(folder):
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {p: (folder / p).read_bytes() for p in paths if not p.parts[0].startswith(".")}


def write_run(run, path, report):
    with folder_for(run.facts, path, overwrite=True) as folder:
        folder.save(run)
        for name in report:
            folder.write(name, run.facts.id.encode())


@pytest.fixture(scope="module")
def change(_cohort, tmp_path_factory):
    """A folder with an old run and the user's own files, and a function that overwrites it."""
    runs = [moeaelp.compare(_cohort, seed=seed, **PLAIN) for seed in (0, 1)]
    old, new = (moeaelp.Run(run.facts, {"summary": run.summary}) for run in runs)
    folder = tmp_path_factory.mktemp("old")
    write_run(old, folder, ["equation.xlsx", "figures/old.png", "tables/both.csv"])
    (folder / "figures/mine.png").write_text("the user's")
    return folder, lambda path: write_run(new, path, ["equation.xlsx", "tables/both.csv", "new/a"])


def fail_at(patch, step, error, for_good):
    """Returns a count of the changes to the disk. After a kill, no later change happens."""
    steps = itertools.count()

    def failing(real):
        def call(*arguments, **keywords):
            if (now := next(steps)) == step or (for_good and now > step):
                raise error
            return real(*arguments, **keywords)

        return call

    for owner, name in CHANGES:
        patch.setattr(owner, name, failing(getattr(owner, name)))
    return steps


@pytest.mark.parametrize(
    ("error", "for_good"),
    [
        (SystemExit(), True),
        (KeyboardInterrupt(), False),
        (OSError(errno.ENOSPC, "No space left on device"), True),
        (PermissionError(errno.EACCES, "In use"), False),
    ],
    ids=["kill", "Ctrl-C", "full disk", "locked file"],
)
def test_a_fault_at_any_step_leaves_one_whole_run(error, for_good, change, tmp_path):
    original, overwrite = change
    overwrite(shutil.copytree(original, tmp_path / "new"))
    old, new, outcomes = files(original), files(tmp_path / "new"), set()
    assert Path("figures/mine.png") in new and Path("figures/old.png") not in new
    for step in itertools.count():
        folder = shutil.copytree(original, tmp_path / str(step))
        with pytest.MonkeyPatch.context() as patch, suppress(type(error), RunError):
            steps = fail_at(patch, step, error, for_good)
            overwrite(folder)
        assert len(moeaelp.load_run(folder).summary) == 1
        assert files(folder) in (old, new)
        outcomes.add(files(folder) == new)
        overwrite(folder)
        assert files(folder).keys() == new.keys() and not list(folder.glob(".*run"))
        if next(steps) <= step:
            break
    assert step > 30 and outcomes == {False, True}


def test_a_file_that_is_open_in_excel_is_named_and_nothing_changes(change, tmp_path, monkeypatch):
    original, overwrite = change
    folder, replace = shutil.copytree(original, tmp_path / "run"), os.replace

    def as_windows_does(source, target):
        if folder / "equation.xlsx" in (Path(source), Path(target)):
            raise PermissionError(errno.EACCES, "Used by another process")
        replace(source, target)

    monkeypatch.setattr(os, "replace", as_windows_does)
    with pytest.raises(RunError, match=r"equation\.xlsx is open.*Close it"):
        overwrite(folder)
    assert files(folder) == files(original)


def test_an_interrupted_overwrite_keeps_the_old_run_and_resumes(cohort, tmp_path, caplog):
    moeaelp.compare(cohort, out=tmp_path, **PLAIN)
    before, again = files(tmp_path), PLAIN | {"seed": 1, "out": tmp_path, "overwrite": True}
    with pytest.raises(KeyboardInterrupt):
        moeaelp.compare(cohort, progress=stop_after(5), **again)
    assert files(tmp_path) == before
    run = moeaelp.compare(cohort, **again)
    assert "5 of 14 tasks were already done" in caplog.text and run.folder == tmp_path
    assert moeaelp.load_run(tmp_path).manifest["seed"] == 1 and not (tmp_path / "tasks").exists()


def test_no_command_replaces_its_own_input(cohort, tmp_path):
    fit, constants, eyes = tmp_path / "fit", tmp_path / "constants", tmp_path / "eyes.csv"
    fitted = moeaelp.fit(cohort, out=fit, **SMALL_FIT)
    moeaelp.constants(cohort, formula="srkt", out=constants)
    cohort.to_csv(eyes, index=False)
    before, new = files(tmp_path), moeaelp.simulate(eyes=30, lenses=2, seed=1)
    equations = [fit, fit / "equation.json", fit / "../fit", fitted, fitted.equation]
    saved = {"formula": "srkt", "constants": constants}
    attempts = [
        *((moeaelp.evaluate, new, {"equation": source, "out": fit}) for source in equations),
        (moeaelp.evaluate, new, saved | {"out": constants}),
        (moeaelp.predict, new, saved | {"out": constants / "constants.csv"}),
        (moeaelp.compare, fit / "training_eyes.csv", {"out": fit}),
        (moeaelp.compare, new, {"external": str(fit / "training_eyes.csv"), "out": fit}),
        (moeaelp.batch, {"cohort": str(fit / "training_eyes.csv")}, {"out": fit}),
        (moeaelp.check, eyes, {"out": eyes}),
    ]
    for command, first, options in attempts:
        with pytest.raises(InputError, match="This command reads"):
            command(first, overwrite=True, **options)
    assert files(tmp_path) == before


def test_the_users_cohort_may_lie_in_the_folder_that_is_overwritten(cohort, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    moeaelp.compare(cohort, out="ols", **PLAIN)
    cohort.to_csv("ols/mine.csv", index=False)
    moeaelp.compare("ols/mine.csv", out="ols", overwrite=True, seed=2, **PLAIN)
    assert len(pd.read_csv("ols/mine.csv")) == len(cohort)
