"""Each command as a Python function."""

import inspect
import pydoc

import pytest

import moeaelp
from moeaelp.cli.app import COMMANDS


@pytest.mark.parametrize("name", COMMANDS)
def test_help_shows_every_option_with_its_default(name):
    function = getattr(moeaelp, name)
    shown, parameters = (
        " ".join(pydoc.render_doc(function).split()),
        inspect.signature(function).parameters,
    )
    for option, field in COMMANDS[name].settings.model_fields.items():
        assert parameters[option].kind is inspect.Parameter.KEYWORD_ONLY
        assert field.is_required() or parameters[option].default == field.default
        assert field.description in shown


def test_the_cohort_may_be_named_and_an_option_must_be(cohort):
    assert len(moeaelp.check(cohort=cohort, target=None).table) == len(cohort)
    with pytest.raises(TypeError, match="too many positional"):
        moeaelp.check(cohort, "clean.csv")
    with pytest.raises(moeaelp.InputError, match="Did you mean 'splits'"):
        moeaelp.compare(cohort, splitz=3)


def test_where_a_run_is_saved_is_no_part_of_it(cohort, tmp_path, no_report):
    first, second = (moeaelp.constants(cohort, formula="srkt", out=tmp_path / n) for n in "ab")
    assert (first.folder / "manifest.json").read_text() == (
        second.folder / "manifest.json"
    ).read_text()
