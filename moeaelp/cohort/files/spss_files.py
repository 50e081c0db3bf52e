"""SPSS files, which need the optional pyreadstat."""

from pathlib import Path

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
    # Where every code has a label (1 = male, 2 = female), the label is what the user means.
    for name, labels in about.variable_value_labels.items():
        if frame[name].dropna().isin(list(labels)).all():
            frame[name] = frame[name].map(labels)
    return sheet_from_frame(frame)
