"""The main paper's Table 2: two methods' errors in each split."""

from collections.abc import Iterator

from moeaelp.reporting.contrasts import SIGNIFICANT, by_split, pair_p
from moeaelp.reporting.formatting import number, p_value, with_unit
from moeaelp.reporting.tables.printed import Columns, Table, printed
from moeaelp.reporting.view import View

_MOST_SPLITS = 100


def split_by_split_tables(view: View) -> Iterator[Table]:
    tested = view.table("paper_splits")
    tested = tested[(tested["method"] == view.lead) & tested["against"].isin(view.methods)]
    if view.splits < 2 or not len(tested):
        return
    reference, shown = tested["against"].iloc[0], tested[:_MOST_SPLITS]
    columns: Columns = {"Split": [*shown["split"], "Mean", "SD"]}
    for method in (reference, view.lead):
        for metric, name in (("mae", "MAE"), ("sd_absolute", "SD")):
            values, every = (by_split(own, metric)[method] for own in (view, view.with_eyes))
            cells = [*values[shown["split"]], every.mean(), every.std()]
            heading = with_unit(f"{view.label(method)}: {name}", view.unit)
            columns[heading] = [number(value, view.decimals) for value in cells]
    (over_splits,) = pair_p(view, "paper-wilcoxon-mae", [(view.lead, reference)], "p")
    columns["P"] = [*map(p_value, [*shown["wilcoxon_p"], over_splits]), ""]
    marks = [
        view.label(view.lead if row.mae < row.mae_against else reference)
        if row.wilcoxon_p < SIGNIFICANT
        else ""
        for row in shown.itertuples()
    ]
    columns[f"Lower, P < {SIGNIFICANT}"] = [*marks, "", ""]
    notes = (
        "MAE and SD are the mean and the standard deviation of the absolute errors on held-out "
        "eyes. P values are from Wilcoxon's signed-rank test, unadjusted. That beside the mean "
        "takes the splits for independent, and so overstates significance.",
        f"The first {_MOST_SPLITS} splits are listed." if len(tested) > len(shown) else "",
    )
    yield printed(view, "paper_table_2", "Absolute errors in each split", columns, *notes)
