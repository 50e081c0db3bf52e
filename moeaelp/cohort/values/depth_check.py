"""Whether a chamber depth starts where its header says, judged by the eyes' other measurements.

A depth from the endothelium is a cornea's thickness short of one from the epithelium, which moves
a power by about 0.6 D. One eye cannot show that, but a few together can.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from moeaelp.arrays import Bools, Floats
from moeaelp.cohort.headers.header_words import words_of
from moeaelp.cohort.headers.source_column import SourceColumn
from moeaelp.cohort.values.fields import CheckedField
from moeaelp.cohort.values.usual_values import median_of, robust_sd

_CORNEA = 0.54  # mm
_FEWEST_EYES = 4
_LEAST = {"al": 20, "age": 3}  # below these, eyes are shallower than any rule for adults says
_ODDS_TO_STOP, _ODDS_TO_MENTION = 20, 4
_NAMES_ITS_START = re.compile(r"\b(?:epi|endo|ext|int|aq)")
_TRUST_IN_A_HEADER = 20  # the odds that such a header is right


@dataclass(frozen=True)
class DepthDoubt:
    message: str
    is_strong: bool  # enough to stop an analysis that uses the depth


def depth_doubt(
    given: Mapping[str, CheckedField], sources: Mapping[str, SourceColumn], phakic: Bools
) -> DepthDoubt | None:
    depths = [name for name in ("acd", "aqd") if name in given]
    if not depths or any(sources[name].forced for name in depths):
        return None
    if len(depths) == 2:
        return _disagreement(given, sources)
    name, source = depths[0], sources[depths[0]]
    is_usual = phakic & ~np.isnan(given[name].values)
    for other in _LEAST.keys() & given.keys():
        is_usual &= ~(given[other].values < _LEAST[other])
    eyes = np.flatnonzero(is_usual)
    eyes = eyes[:: len(eyes) // 5000 + 1]
    if len(eyes) < _FEWEST_EYES:
        return None
    beside = {n: given[n].values[eyes] for n in ("al", "lt", "age") if n in given}
    beside = {n: values for n, values in beside.items() if np.isnan(values).mean() < 0.5}
    if not beside.keys() & {"al", "lt"}:
        return None

    expected, between_eyes, between_clinics = _expected_acd(beside)
    excess = given[name].values[eyes] - expected + (_CORNEA if name == "aqd" else 0)
    middle, scatter = np.median(excess), robust_sd(excess)
    if scatter > 2 * between_eyes:
        return None  # these eyes follow no usual rule, so it cannot judge them
    between_eyes = max(between_eyes, scatter)
    excess = float(np.clip(excess, middle - 2 * between_eyes, middle + 2 * between_eyes).mean())
    variance = between_clinics**2 + between_eyes**2 / len(eyes)

    def log_odds(shift: float) -> float:
        """For a depth that is off by `shift`, against one that is as its header says."""
        return shift * (excess - shift / 2) / variance

    # Young eyes are deep too, which only the thickness of their lenses shows.
    others = {"aqd": -_CORNEA, "postop_acd": 1.6} if name == "acd" else {"postop_aqd": 1.6}
    if name == "aqd" and "lt" in beside:
        others["acd"] = _CORNEA
    other = max(others, key=lambda each: log_odds(others[each]))
    odds = log_odds(others[other])
    if _NAMES_ITS_START.search(words_of(source.header)):
        odds -= np.log(_TRUST_IN_A_HEADER)
    if odds < np.log(_ODDS_TO_MENTION):
        return None
    what = {"aqd": "starts at the endothelium", "acd": "starts at the epithelium"}
    needs_cornea = other == "aqd" and "cct" not in given
    return DepthDoubt(
        f"Which depth is '{source.header}'? It is {abs(excess):.2f} mm "
        f"{'deeper' if excess > 0 else 'shallower'} than the eyes' {', '.join(beside)} lead one to "
        f"expect. If it {what.get(other, 'is from after surgery')}, give {source.option(other)}"
        f"{' (a formula then needs a column of cct too)' if needs_cornea else ''}. If it "
        f"{what[name]} and ends at the natural lens, give {source.option(name)}.",
        odds >= np.log(_ODDS_TO_STOP * (1 + 10 / len(eyes))),  # a few eyes may be picked ones
    )


def _expected_acd(beside: Mapping[str, Floats]) -> tuple[Floats, float, float]:
    """The depth from the epithelium, and the SD about it of eyes and of cohorts' means, in mm.

    The slopes are rounded from regressions on the simulator's anatomy, and held level beyond the
    common lengths and ages. The SD of cohorts is an allowance for devices and populations.
    """

    def above(name: str, usual: float, low: float, high: float) -> Floats:
        return np.nan_to_num(np.clip(beside.get(name, np.array(usual)), low, high) - usual)

    length = above("al", 24, 20, 26)
    if "lt" in beside:
        return 3.14 + 0.105 * length - 0.52 * above("lt", 4.6, 3.7, 6), 0.3, 0.1
    return 3.16 + 0.13 * length - 0.01 * above("age", 73, 35, 90), 0.38, 0.13


def _disagreement(
    given: Mapping[str, CheckedField], sources: Mapping[str, SourceColumn]
) -> DepthDoubt | None:
    """Two depths must differ by the cornea."""
    gap = given["acd"].values - given["aqd"].values
    cornea = given["cct"].values if "cct" in given else _CORNEA
    if not abs(median_of(gap - cornea)) > 0.25:
        return None
    acd, aqd = sources["acd"], sources["aqd"]
    deeper = acd if median_of(gap) > 0 else aqd
    is_one_depth = abs(median_of(gap)) < 0.25
    advice = (
        f"If both start at the epithelium, give {acd.option('acd')}; if both start at the "
        f"endothelium, give {acd.option('aqd')}."
        if is_one_depth
        else f"If '{deeper.header}' starts at the epithelium, give {deeper.option('acd')}."
    )
    return DepthDoubt(
        f"'{acd.header}' less '{aqd.header}' is about {median_of(gap):.2f} mm, which is not the "
        f"cornea's thickness. {advice}",
        True,
    )
