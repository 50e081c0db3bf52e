import pytest

import moeaelp
from moeaelp.cli.results import show
from moeaelp.reporting.view import View
from tests.support import QUICK


@pytest.mark.parametrize(
    ("methods", "lead"), [("ols,stepwise,pareto-knee", "pareto-knee"), ("srk2,haigis,ols", "ols")]
)
def test_the_terminal_and_the_report_are_about_one_method(methods, lead, cohort, capsys):
    run = moeaelp.compare(cohort, methods=methods, target="refraction", **QUICK)
    show("compare", run, None)
    assert View(run).lead == lead
    assert f"(%)\n{View(run).label(lead)}" in capsys.readouterr().out  # the table's first row
