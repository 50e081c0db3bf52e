"""What each measurement usually looks like in a cohort, to judge what a column may hold."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from moeaelp.arrays import Floats
from moeaelp.cohort.columns import KNOWN

_FEWEST_FOR_SPREAD = 8


@dataclass(frozen=True)
class UsualValues:
    """The ranges in which a cohort's median and SD lie, from short eyes to long and young ones."""

    median: tuple[float, float]
    sd: tuple[float, float]
    step: float = 0  # the values are multiples of this


_RADIUS = UsualValues((7.2, 8.3), (0.1, 0.6))
_K = UsualValues((40, 47), (0.6, 3.2))
_WIDTH = UsualValues((11.2, 12.5), (0.15, 0.8))
USUAL = {
    "age": UsualValues((55, 82), (4, 16), 1),
    "al": UsualValues((21, 29), (0.4, 3.5)),
    "acd": UsualValues((2.7, 3.8), (0.15, 0.6)),
    "aqd": UsualValues((2.1, 3.3), (0.15, 0.6)),
    "lt": UsualValues((3.6, 5.1), (0.15, 0.7)),
    "cct": UsualValues((0.5, 0.59), (0.015, 0.06)),
    **dict.fromkeys(["r_front", "r1", "r2"], _RADIUS),
    **dict.fromkeys(["km", "k1", "k2"], _K),
    **dict.fromkeys(["wtw", "ata", "ata_width"], _WIDTH),
    "a_constant": UsualValues((117, 120.5), (0, 1)),
    "iol_power": UsualValues((12, 28), (1, 8), 0.25),
    "refraction": UsualValues((-2.5, 1), (0.15, 1.8), 0.125),
    "postop_sphere": UsualValues((-2.5, 1.5), (0.15, 1.8), 0.125),
    "postop_cylinder": UsualValues((-2, 2), (0.1, 1.5), 0.25),
}
# Narrower than the limits of a single value: no cohort's median is outside these.
_POSSIBLE_MEDIAN = {
    "acd": (1.8, 4.3),
    "lt": (3.2, 6),
    "iol_power": (-5, 38),
    "postop_acd": (3.5, 6.5),
    "elp": (3, 7.5),
    **dict.fromkeys(["refraction", "postop_sphere", "postop_cylinder"], (-4, 4)),
}

# For each of the project's units, the size in it of the others that a header may give.
_SIZES: dict[str, dict[str, Fraction]] = {
    "mm": {"m": Fraction(1000), "cm": Fraction(10), "µm": Fraction(1, 1000)},
    "m": {"ft": Fraction("0.3048"), "cm": Fraction(1, 100), "mm": Fraction(1, 1000)},
    "years": {
        **dict.fromkeys(["months", "m"], Fraction(1, 12)),
        "weeks": Fraction(28, 1461),
        "days": Fraction(4, 1461),
    },
}


def has_unit(name: str, unit: str) -> bool:
    """Whether a known column can be in the unit that a header gives."""
    own = KNOWN[name].unit
    return not own or unit in ("", own, *_SIZES.get(own, ()))


def in_own_unit(values: Floats, name: str, unit: str) -> tuple[Floats, str]:
    """The values in the project's unit, and a note on what was done."""
    column = KNOWN[name]
    if name == "cct" and (micrometres := values > 100 * column.high).any():
        # The two ranges are a factor of 1,000 apart, so each value tells its own unit.
        is_mixed = (values <= column.high).any()
        note = "converted from µm where it was not in mm" if is_mixed else "converted from µm"
        return np.where(micrometres, values / 1000, values), note
    if name == "keratometric_index" and (digits := values > 300).any():
        # 332, or the 1332 that a spreadsheet with decimal commas makes of 1.332.
        decimals = values / 10 ** np.floor(np.log10(np.where(digits, values, 1)))
        return np.where(decimals > 3, 1 + decimals / 10, decimals), "given its decimal point"
    if name.startswith("k") and name.endswith("_back"):
        return -np.abs(values), ""  # the sign of a posterior power is often dropped
    if name == "lane" and not unit and median_of(values) > column.high:
        unit = "ft"
    sizes = _SIZES.get(column.unit, {})
    if unit not in sizes:
        return values, ""
    median = median_of(values)
    if column.unit == "mm" and column.low <= median <= column.high:
        return values, "the values are in mm, whatever the header says"
    if column.unit == "mm" and unit == "m" and median > column.high:
        unit = "µm"  # as a program that drops the µ writes it
    return values * sizes[unit].numerator / sizes[unit].denominator, f"converted from {unit}"


def median_of(values: Floats) -> float:
    """The median of up to 5,000 values spread over a column, without the missing ones."""
    spread = values[:: len(values) // 5000 + 1]
    spread = spread[~np.isnan(spread)]
    return float(np.median(spread)) if len(spread) else np.nan


def robust_sd(values: Floats) -> float:
    """The SD of a normal distribution that has the same tenth and ninetieth percentile."""
    low, high = np.percentile(values, [10, 90])
    return float(high - low) / 2.563


def could_be(values: Floats, name: str, unit: str = "") -> bool:
    """Whether a sample of a column could be `name`, where its header suggests so."""
    if not (len(values) and has_unit(name, unit)):
        return False
    values, column = in_own_unit(values, name, unit)[0], KNOWN[name]
    low, high = _POSSIBLE_MEDIAN.get(name, (column.low, column.high))
    is_within = (values >= column.low) & (values <= column.high)
    if not low <= np.median(values) <= high or is_within.mean() < 0.75:
        return False
    if name == "iol_power":
        return _is_in_steps(values, USUAL[name].step)
    if name in ("refraction", "postop_sphere") and len(values) >= _FEWEST_FOR_SPREAD:
        # A target hardly varies, and a refraction from before surgery varies widely.
        return len(np.unique(values)) > min(len(values) // 4, 4) and robust_sd(values) <= 2.2
    return True


def is_typical(values: Floats, name: str, unit: str = "") -> bool:
    """Whether a sample looks like `name` by its values alone."""
    if name not in USUAL or not could_be(values, name, unit):
        return False
    values, usual = in_own_unit(values, name, unit)[0], USUAL[name]
    if not usual.median[0] <= np.median(values) <= usual.median[1]:
        return False
    if len(values) >= _FEWEST_FOR_SPREAD and not usual.sd[0] <= robust_sd(values) <= usual.sd[1]:
        return False
    if name == "postop_cylinder" and values.min() < 0 < values.max():
        return False
    if usual.step:
        return _is_in_steps(values, usual.step) and (usual.step == 1 or bool((values % 1).any()))
    # Lengths are given to 0.1 mm or finer, which tells them from powers and scores.
    return KNOWN[name].unit != "mm" or not _is_in_steps(values, 0.25) or name == "cct"


def _is_in_steps(values: Floats, step: float) -> bool:
    """Allows for rounding to two decimals, as in -0.38 D."""
    return bool((np.abs(values - step * np.round(values / step)) < 0.0051).mean() >= 0.8)


def varies_as_before_surgery(refractions: Floats) -> bool:
    return len(refractions) >= 10 and median_of(np.abs(refractions - median_of(refractions))) > 1.5


def could_be_axis(values: Floats) -> bool:
    """Whether a sample could be the axes of cylinders, where it stands beside one."""
    in_range = len(values) > 0 and values.min() >= 0 and 20 < values.max() <= 180
    return bool(in_range and not (values % 1).any())


def is_typical_axis(values: Floats) -> bool:
    """Whether a sample is spread over 0° to 180°, as no measurement of an eye is."""
    if len(values) < _FEWEST_FOR_SPREAD or not could_be_axis(np.round(values)):
        return False
    return bool(values.min() < 30 and values.max() > 150 and values.std() > 35)


def is_not_measured(values: Floats) -> np.ndarray:
    """Where a device wrote 0 or -1, in a measurement whose other values are far above that."""
    is_code = (values == 0) | (values == -1)
    if not is_code.any():
        return is_code
    others = values[~is_code & ~np.isnan(values)]
    # Grades and counts have few values or start just above 0, and their 0 is a real one.
    if len(np.unique(others[:1000])) < 4 or others.min() < 0:
        return np.zeros(len(values), bool)
    lowest, sd = others.min(), others.std()
    is_whole = not (others % 1).any()
    zero_is_code = lowest > max(1.25 * sd, 2 * is_whole) and others.mean() > 3 * sd
    is_refraction = not is_whole and _is_in_steps(others, 0.125)
    minus_one_is_code = zero_is_code or (lowest + 1 > 1.25 * sd and not (is_refraction or is_whole))
    return ((values == 0) & zero_is_code) | ((values == -1) & minus_one_is_code)
