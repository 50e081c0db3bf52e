"""The program as a shell sees it."""

import os
import re
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from moeaelp.cli.app import COMMANDS, app
from tests.support import run_program


def test_help_loads_no_heavy_library():
    script = (
        "import sys, runpy\nsys.argv = ['moeaelp', 'compare', '--help']\n"
        "try: runpy.run_module('moeaelp', run_name='__main__')\nfinally: print(*sys.modules)"
    )
    words = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, check=True
    ).stdout.split()
    assert b"--predictors" in words
    assert not {b"numpy", b"pandas", b"scipy", b"numba", b"matplotlib", b"sklearn"} & set(words)


@pytest.mark.parametrize("command", COMMANDS)
def test_help_lists_the_options_that_python_takes(command):
    text = CliRunner().invoke(app, [command, "--help"], env={"COLUMNS": "200"}).stdout
    listed = {name.replace("-", "_") for name in re.findall(r"--([a-z-]+) ", text)}
    python_objects = {"progress", "ax"}  # a function and an axes, which no one can type
    missing = set(COMMANDS[command].settings.model_fields) - listed - python_objects
    assert "out" in listed and (not missing or (command == "demo" and "sheet" in missing))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("compare absent.csv", "absent.csv"),
        ("compare eyes.csv --target vault", "vault"),
        ("compare few.csv", "Too few eyes"),
        ("fit few.csv", "Too few eyes"),
        ("compare biometry.csv", "no measured elp, and no refraction"),
        ("compare eyes.csv --splits many", "--splits"),
        ("compare eyes.csv --out few.csv", "is a file"),
        ("compare eyes.csv --out eyes.csv", "would replace"),
        ("predict eyes.csv", "--equation"),
        ("predict eyes.csv --equation eyes.csv", "not an equation.json"),
        ("predict biometry.csv --formula haigis --constants A=119", "acd"),
        ("constants eyes.csv", "--formula"),
        ("evaluate eyes.csv", "Say what to score"),
        ("report .", "not a run folder"),
        ("batch absent.toml", "absent.toml"),
    ],
)
def test_bad_input_gets_one_message_and_status_2(arguments, message, cohort, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cohort.to_csv("eyes.csv", index=False)
    cohort[:12].to_csv("few.csv", index=False)
    cohort[["al", "r_front"]].to_csv("biometry.csv", index=False)
    result = CliRunner().invoke(app, arguments.split())
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr and len(result.stderr.splitlines()) == 1
    assert len(list(tmp_path.iterdir())) == 3


def test_check_names_an_impossible_value_and_goes_on(cohort, tmp_path):
    cohort.loc[3, "al"] = 231.4
    cohort.to_csv(tmp_path / "eyes.csv", index=False)
    result = CliRunner().invoke(app, ["check", str(tmp_path / "eyes.csv")])
    assert result.exit_code == 0 and "row 5, al: 231.4 is outside" in result.stderr


def test_repeated_options_add_up(cohort, tmp_path):
    cohort.to_csv(tmp_path / "eyes.csv", index=False)
    start = ["predict", str(tmp_path / "eyes.csv"), "--formula", "haigis", "--constants"]
    joined = CliRunner().invoke(app, [*start, "a0=-0.7,a1=0.3,a2=0.2"])
    repeated = CliRunner().invoke(app, [*start, "a0=-0.7", "--constants", "a1=0.3,a2=0.2"])
    assert joined.exit_code == 0 and "331.5/r" in joined.stdout
    assert repeated.stdout == joined.stdout


def test_accents_spaces_and_an_ascii_console(cohort, tmp_path):
    cohort["iol_model"] = cohort["iol_model"].str.replace("Simulated", "Lentille é 眼")
    cohort.to_csv(tmp_path / "mes yeux é.csv", index=False)
    options = "--out", "étude 1", "--formats", "svg", "--jobs", 1
    ascii_only = os.environ | {"PYTHONIOENCODING": "ascii"}
    done = run_program("fit", "mes yeux é.csv", *options, cwd=tmp_path, env=ascii_only)
    assert done.returncode == 0, done.stderr
    [equation] = re.findall(r"elp = C(.*?)\nC = ", done.stdout.decode("ascii"), re.DOTALL)
    assert " - " in equation and "?" not in equation
    assert "Lentille é 眼" in (tmp_path / "étude 1/equation.txt").read_text("utf-8")
