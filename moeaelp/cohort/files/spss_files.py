"""SPSS files, which need the optional pyreadstat."""

from dataclasses import replace
from pathlib import Path

from moeaelp.cohort.files.cells import cell_text, folded
from moeaelp.cohort.files.limits import MAX_EYES, check_shape
from moeaelp.cohort.files.sheet import Sheet, sheet_from_frame
from moeaelp.errors import InputError


def read_spss(path: Path) -> Sheet:
    try:
        import pyreadstat
    except ImportError:
        raise InputError(
            "Reading SPSS files needs an extra: pip install 'moeaelp[spss]'."
        ) from None
    try:
        _, about = pyreadstat.read_sav(str(path), metadataonly=True)
        check_shape(about.number_rows or 0, about.number_columns or 0)
        frame, _ = pyreadstat.read_sav(str(path), row_limit=MAX_EYES + 1)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError):
        raise InputError("The SPSS file is damaged. Save it again, or as CSV.") from None
    value_labels = {
        name: {folded(cell_text(code)): cell_text(label) for code, label in labels.items()}
        for name, labels in about.variable_value_labels.items()
    }
    descriptions = {name: text for name, text in about.column_names_to_labels.items() if text}
    return replace(sheet_from_frame(frame), descriptions=descriptions, value_labels=value_labels)
