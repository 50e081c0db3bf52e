"""Every command, Python example and link in the manual."""

import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import moeaelp
from moeaelp.cli.app import app
from moeaelp.settings.fitting import MethodSettings
from moeaelp.targets import Target
from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("results/**/*.md"))]
WORKED_STUDY = ROOT / "docs/worked-study.md"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def commands(page):
    lines = "".join(blocks(page, "sh")).splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("moeaelp ")]


def pages_with(find):
    found = [page for page in PAGES if find(page)]
    return pytest.mark.parametrize("page", found, ids=[page.name for page in found])


@pytest.fixture
def clinic(tmp_path, monkeypatch, no_report):
    """A folder with the files that the manual speaks of."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    for seed, name in enumerate(("cohort", "other-centre", "new-eyes")):
        eyes, rng = moeaelp.simulate(eyes=80, seed=seed), np.random.default_rng(seed)
        eyes["surgeon"] = rng.choice(["AB", "CD", "EF"], len(eyes))
        for formula in ("Kane", "Barrett"):
            eyes[formula] = eyes["refraction"] + rng.normal(0, 0.4, len(eyes))
        eyes.to_csv(f"{name}.csv", index=False)
    eyes.to_excel("eyes.xlsx", index=False)
    (tmp_path / "examples").mkdir()
    shutil.copy(ROOT / "examples/study.toml", "examples")


@pages_with(lambda page: page != WORKED_STUDY and commands(page))
def test_the_commands_run(page, clinic):
    for words in commands(page):
        if words[0] in ("demo", "compare"):
            words += ["--generations", "5"]
        result = CliRunner().invoke(app, words)
        assert result.exit_code == 0 and result.stdout, (words, result.output)


def test_the_worked_study_gives_what_it_shows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    said = ""
    for words in commands(WORKED_STUDY):
        result = CliRunner().invoke(app, words)
        assert result.exit_code == 0, (words, result.output)
        said += result.output
    assert all(line in said for line in blocks(WORKED_STUDY, "text")[0].splitlines())
    assert "is better than Castrop" in said and "Plain regression does as well" in said
    text = WORKED_STUDY.read_text("utf-8")
    assert all(Path(name).exists() for name in re.findall(r"`(\w+/[\w.]+)`", text))
    shown = [float(power) for power in re.findall(r"^\| O[DS] \| \S+ \| (\S+)", text, re.MULTILINE)]
    powers = pd.read_excel("powers.xlsx", engine="calamine")["power_for_target"]
    assert shown == pytest.approx(list(powers[:3]), abs=0.006)


@pages_with(lambda page: blocks(page, "python"))
def test_the_python_examples_run(page, clinic):
    names = {}
    for example in blocks(page, "python"):
        exec(example, names)
    if minimax := names.get("Minimax"):
        eyes, target = {"x": np.arange(4.0), "y": np.array([0, 3, 2, 3.0])}, Target(name="y")
        method = minimax("minimax", ("minimax",), ("x",), MethodSettings())
        model = method.fit(eyes, target, None).models["minimax"]
        assert list(model.predict(eyes)) == pytest.approx([1, 2, 3, 4])


def test_the_study_file_in_the_manual_is_valid(clinic):
    [study] = blocks(ROOT / "docs/batches.md", "toml")
    moeaelp.simulate(eyes=400, out="eyes.csv")
    Path("study.toml").write_text(study)
    assert len(moeaelp.batch("study.toml", dry_run=True).cells) == 16


def test_every_link_leads_somewhere():
    for page in PAGES:
        for link in re.findall(r'(?:\]\(|src=")([^)"]+)', page.read_text("utf-8")):
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            assert target.exists(), (page.name, link)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
                # As GitHub makes them: no punctuation, and hyphens for spaces.
                anchors = [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
                assert anchor in anchors, (page.name, link)


def test_ci_runs_the_readmes_test_command():
    [command] = [block.strip() for block in blocks(ROOT / "README.md", "sh") if "pytest" in block]
    assert command in (ROOT / ".ci/run").read_text("utf-8")
