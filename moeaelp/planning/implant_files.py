"""The user's table of an implant's radii and thicknesses."""

from typing import Any

import numpy as np

from moeaelp.cohort.reading import read_cohort
from moeaelp.errors import InputError, about_file
from moeaelp.optics.implants import LensDesign
from moeaelp.settings.cohort_reading import ReadSettings

_COLUMNS = ("iol_power", "implant_front", "implant_back", "implant_thickness", "implant_index")
_CONICS = ("implant_front_q", "implant_back_q")
_MOST_POWER_ERROR = 1.5  # D; ISO 11979-2 allows 1, and printed radii are rounded


def read_implant(source: Any) -> LensDesign:
    """The lens in a file or DataFrame, read as a cohort is; with None, the generic lens."""
    if source is None:
        return LensDesign()
    with about_file(f"In --implant, which needs the columns {', '.join(_COLUMNS)}"):
        table = read_cohort(source, ReadSettings())
        rows = table.select([*_COLUMNS, *filter(table.has, _CONICS)]).eyes
    power = rows["iol_power"]
    if np.ptp(rows["implant_index"]) or not 1.36 < rows["implant_index"][0] < 1.8:
        raise InputError("--implant needs one refractive index for all rows, from 1.36 to 1.8.")
    if len(np.unique(power)) < max(len(power), 2):
        raise InputError("--implant needs at least two rows, each with a power of its own.")
    radii = np.array([rows["implant_front"], rows["implant_back"]])
    curvatures = np.divide(1, radii, out=np.zeros_like(radii), where=radii != 0)  # 0 is flat
    conics = [rows.get(name, np.zeros(len(power))) for name in _CONICS]
    shapes = np.column_stack([power, *curvatures, rows["implant_thickness"], *conics])[
        np.argsort(power)
    ]
    design = LensDesign(float(rows["implant_index"][0]), tuple(map(tuple, shapes.tolist())))
    lens = design.surfaces(power)
    actual = lens.front + lens.back - lens.thickness / lens.material * lens.front * lens.back
    worst = np.argmax(np.abs(actual - power))
    if (
        abs(actual[worst] - power[worst]) > _MOST_POWER_ERROR
        or rows["implant_thickness"].min() <= 0
    ):
        raise InputError(
            f"--implant, row {rows['row'][worst]}: that shape has {actual[worst]:.1f} D, not "
            f"{power[worst]:g}. Lengths are in mm, and a biconvex lens has a negative back radius."
        )
    return design
