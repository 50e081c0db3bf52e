"""Canonical columns from what the file has: radii from K, one depth from another, and so on."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from moeaelp.arrays import Floats, Ints
from moeaelp.cohort.columns import COLUMNS, KNOWN
from moeaelp.cohort.files.cells import Cells, label_key
from moeaelp.cohort.headers.source_column import SourceColumn
from moeaelp.cohort.values.fields import CheckedField, combined, filled_from, within_limits
from moeaelp.cohort.values.stated_settings import (
    distinct_values,
    keratometric_index,
    stated_setting,
)
from moeaelp.cohort.values.usual_values import is_not_measured, median_of, varies_as_before_surgery
from moeaelp.cohort.wording import counted, eyes_in, row_list
from moeaelp.optics.corrections import lane_correction
from moeaelp.settings.cohort_reading import ReadSettings

# 1000 (1.336 - 1.376): aqueous less cornea, as tomographers compute the posterior power.
_POSTERIOR_STEP = -40.0
# How far apart one eye's readings usually are at most, in mm, where that is not 0.12.
_READINGS_AGREE = {"cct": 0.02, "lt": 0.25, "wtw": 0.35, "ata": 0.35, "ata_width": 0.35}
_SHORTEST_FOR_NO_POWER = 27  # mm. An eye that needs a lens of 0 D is over 30 mm long.


@dataclass(frozen=True)
class Derivation:
    """One way to compute a column: a rule, and the columns that it takes."""

    parts: tuple[str, ...]
    rule: Callable[..., Floats] = np.asarray
    # Those of one family restate one measurement, and must agree. Others only fill its gaps.
    family: str = ""


def _routes(index: float | Floats) -> dict[str, list[Derivation]]:
    """For each column that can be derived, its routes in order of preference."""

    def cornea(radius: str, suffix: str, step: float | Floats) -> list[Derivation]:
        return [
            Derivation((f"r1{suffix}", f"r2{suffix}"), lambda a, b: (a + b) / 2, "radii"),
            Derivation((radius,), family="radii"),
            Derivation((f"k1{suffix}", f"k2{suffix}"), lambda a, b: (step / a + step / b) / 2, "K"),
            Derivation((f"km{suffix}",), lambda k: step / k, "K"),
        ]

    return {
        "r_front": cornea("r_front", "", 1000 * (index - 1)),
        "r_back": cornea("r_back", "_back", _POSTERIOR_STEP),
        "acd": [Derivation(("acd",)), Derivation(("aqd", "cct"), np.add)],
        "aqd": [Derivation(("aqd",)), Derivation(("acd", "cct"), np.subtract)],
        "cct": [Derivation(("cct",)), Derivation(("acd", "aqd"), np.subtract)],
        "ata_width": [Derivation(("ata_width",), family="ata"), Derivation(("ata",), family="ata")],
        "postop_acd": [Derivation(("postop_acd",)), Derivation(("postop_aqd", "cct"), np.add)],
        "refraction": [
            Derivation(("refraction",), family="se"),
            Derivation(("postop_sphere", "postop_cylinder"), lambda s, c: s + c / 2, "se"),
        ],
    }


def parts_of(name: str) -> list[tuple[str, ...]]:
    """The sets of columns that give `name`."""
    return [route.parts for route in _routes(np.nan).get(name, [Derivation((name,))])]


def derivation(name: str, parts: tuple[str, ...], index: float) -> Derivation:
    """The way from `parts` to `name`, at a keratometric index."""
    return next(
        (way for way in _routes(index).get(name, ()) if way.parts == parts), Derivation(parts)
    )


def merge_twins(
    name: str, twins: list[tuple[SourceColumn, CheckedField]], rows: Ints
) -> CheckedField:
    """One field from all the headers that mean one column."""
    (source, field), *others = twins
    if others and all(twin.meaning.is_reading for twin, _ in twins):
        return _mean_of_readings(name, twins, rows)
    for other_source, other in others:
        if KNOWN[name].is_text:
            keys = np.vectorize(label_key, otypes=[str])
            differ = (keys(field.values) != keys(other.values)) & (field.values != "")
            differ &= other.values != ""
        else:
            differ = np.abs(field.values - other.values) > 1e-6
        differ |= (field.invalid != other.invalid) & ~field.missing & ~other.missing
        if differ.any():
            options = [twin.option(name) for twin in (source, other_source)]
            return _in_conflict(name, field, other, rows[differ], options)
        field = filled_from(field, other)
    return field


def _mean_of_readings(
    name: str, twins: list[tuple[SourceColumn, CheckedField]], rows: Ints
) -> CheckedField:
    """Readings differ by far less than eyes do. Columns that differ more are not readings."""
    fields = [field for _, field in twins]
    readings = np.array([field.values for field in fields])
    counts = (~np.isnan(readings)).sum(axis=0)
    mean = np.nansum(readings, axis=0) / np.where(counts, counts, np.nan)
    span = np.where(counts > 1, np.fmax.reduce(readings) - np.fmin.reduce(readings), np.nan)
    usual = _READINGS_AGREE.get(name, 0.6 if KNOWN[name].unit == "D" else 0.12)
    if median_of(span) > usual:
        other = int(np.argmax([median_of(np.abs(own - readings[0])) for own in readings[1:]])) + 1
        options = [twins[place][0].option(name) for place in (0, other)]
        differ = np.abs(readings[other] - readings[0]) > 0
        return _in_conflict(name, fields[0], fields[other], rows[differ], options)
    field = combined(lambda *_: mean, *fields)
    field = replace(field, values=np.where(field.invalid, np.nan, mean))
    reason = "is the gap between its readings"
    return field.rejecting(span > 4 * usual, twins[0][0].header, Cells(span.round(3)), reason)


def _in_conflict(
    name: str, field: CheckedField, other: CheckedField, rows: Ints, options: list[str]
) -> CheckedField:
    return replace(
        field,
        ambiguity=f"{name} is given both by {field.origin} and by {other.origin}, and they differ "
        f"in {counted(len(rows), 'eye')}, first in row {rows[0]}. "
        f"To choose, give {options[0]}, or give {options[1]}.",
    )


@dataclass(frozen=True)
class Derived:
    fields: dict[str, CheckedField]  # the canonical columns
    notices: list[str]
    index: CheckedField | None  # with which K gave the radii
    read_from: dict[str, tuple[str, ...]]  # the parts that each column takes first


def derive(
    given: dict[str, CheckedField],
    sources: dict[str, SourceColumn],
    rows: Ints,
    settings: ReadSettings,
) -> Derived:
    given = given | _without_unset_powers(given) | _with_blank_parts(given, sources, rows, settings)
    fields = {name: field for name, field in given.items() if name in COLUMNS}
    index, used_index = keratometric_index(given, sources, settings), None
    notices: list[str] = []
    read_from = {}
    for name, routes in _routes(index.values).items():
        routes = [route for route in routes if all(part in given for part in route.parts)]
        if routes and routes[0].family:
            routes = [r for r in routes if any(sources[p].forced for p in r.parts)] or routes
        if not routes:
            continue
        read_from[name] = routes[0].parts
        ways = [(route, _follow(name, route, given, index)) for route in routes]
        fields[name] = _reconciled(name, ways, sources, rows, notices)
        if routes[0].family == "K" and name == "r_front":
            used_index = index
            advice = " If the device used another, such as 1.332, give --keratometric-index."
            notices.append(
                f"K was turned into radii with the index {distinct_values(index)}"
                + (", as the file says." if index.headers else f".{advice}")
            )
    if refraction := fields.get("refraction"):
        lane = stated_setting("lane", given.get("lane"), ~refraction.missing, settings)
        if lane.ambiguity or (lane.values != 6).any():
            fields["refraction"] = combined(lambda a, b: a + lane_correction(b), refraction, lane)
            notices.append(
                f"Refractions were moved from {distinct_values(lane)} m to 6 m, by "
                f"{lane_correction(median_of(lane.values)):+.3f} D."
            )
        notices += _wide_refraction(given, sources)
    fields = {name: field for name, field in fields.items() if not field.is_empty}
    return Derived(fields, notices, used_index, read_from)


def _reconciled(
    name: str,
    ways: list[tuple[Derivation, CheckedField]],
    sources: dict[str, SourceColumn],
    rows: Ints,
    notices: list[str],
) -> CheckedField:
    """The first way's values, with its gaps filled from those that agree with it."""
    (first, field), *reserves = ways
    for route, reserve in reserves:
        if field.ambiguity:
            break
        gap = np.abs(field.values - reserve.values)
        if reserve.ambiguity:
            if (field.missing & ~reserve.missing).any():
                field = replace(field, ambiguity=reserve.ambiguity)
        elif route.family and route.family == first.family:
            # A spherical equivalent is often rounded to 0.25 D. The radius of the mean K falls
            # short of the mean radius by 0.1 mm at 10 D of astigmatism.
            if (differ := gap > (0.13 if name == "refraction" else 0.1)).any():
                options = [
                    " ".join(sources[part].option(part) for part in way.parts)
                    for way in (first, route)
                ]
                field = _in_conflict(name, field, reserve, rows[differ], options)
            field = filled_from(field, reserve)
        elif not (usual := median_of(gap)) > (0.015 if route.family else 0.1):
            field = filled_from(field, reserve)
        elif name in ("r_front", "acd"):
            cause = " The device may use another keratometric index." if route.family else ""
            notices.append(
                f"{name} is taken from {field.origin}, and would differ by about {usual:.2f} mm "
                f"from {reserve.origin}.{cause}"
            )
    return field


def _without_unset_powers(given: dict[str, CheckedField]) -> dict[str, CheckedField]:
    """A power of 0 or -1 D in an eye that is not long stands for a lens that was not recorded."""
    if not {"iol_power", "al"} <= given.keys():
        return {}
    power, is_long = given["iol_power"], ~(given["al"].values < _SHORTEST_FOR_NO_POWER)
    is_unset = is_not_measured(np.where(is_long, np.nan, power.values))
    return {"iol_power": power.not_measured(is_unset)}


def _with_blank_parts(
    given: dict[str, CheckedField],
    sources: dict[str, SourceColumn],
    rows: Ints,
    settings: ReadSettings,
) -> dict[str, CheckedField]:
    """A prescription often leaves a cylinder of 0 blank, and sometimes a sphere of 0.

    To leave those eyes out would leave out the best results, so the user must say which it is.
    """
    parts = ("postop_cylinder", "postop_sphere")
    if settings.blank_cylinder == "missing" or not all(part in given for part in parts):
        return {}
    settled = {}
    for name, other in (parts, parts[::-1]):
        field, blank = given[name], sources[name].cells.blank
        blank = blank & field.missing & ~given[other].missing
        if "refraction" in given:
            blank &= given["refraction"].missing
        if not blank.any():
            continue
        part = name.removeprefix("postop_")
        question = (
            f"{field.origin} is blank beside a value of {given[other].origin} in "
            f"{eyes_in(blank)} ({row_list(rows[blank])}). If a blank {part} is "
            "0, give --blank-cylinder zero. If it was not measured, give --blank-cylinder missing "
            "to leave those eyes out."
        )
        settled[name] = replace(
            field,
            values=np.where(blank, 0, field.values),
            ambiguity=field.ambiguity or ("" if settings.blank_cylinder else question),
        )
    return settled


def _follow(
    name: str, route: Derivation, given: dict[str, CheckedField], index: CheckedField
) -> CheckedField:
    if route.parts == (name,):
        return given[name]
    field = combined(route.rule, *(given[part] for part in route.parts))
    if name == "r_front" and route.family == "K":
        field = replace(combined(lambda radii, _: radii, field, index), headers=field.headers)
    return within_limits(field, name, f"{name} from {field.origin}", Cells(field.values.round(4)))


def _wide_refraction(given: dict[str, CheckedField], sources: dict[str, SourceColumn]) -> list[str]:
    """Children and eyes left myopic on purpose vary widely too, so the header is believed."""
    field = given.get("refraction")
    if field is None or sources["refraction"].forced or (~field.missing).sum() < 20:
        return []
    doubt = f"{field.origin} varies more than refractions after surgery do."
    advice = "Check that it is not from before surgery."
    return [f"{doubt} {advice}"] if varies_as_before_surgery(field.values) else []
