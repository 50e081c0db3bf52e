"""Canonical columns from what the file has: radii from K, one depth from another, and so on."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from moeaelp.arrays import Floats, Ints
from moeaelp.cohort.columns import COLUMNS, KNOWN
from moeaelp.cohort.files.cells import Cells, label_key
from moeaelp.cohort.headers.sources import SourceColumn
from moeaelp.cohort.values.fields import CheckedField, combined, filled_from, within_limits
from moeaelp.cohort.wording import column_option, counted
from moeaelp.optics.corrections import lane_correction
from moeaelp.settings.cohort_reading import ReadSettings

# 1000 (1.336 - 1.376): aqueous less cornea, as tomographers compute the posterior power.
_POSTERIOR_STEP = -40.0


@dataclass(frozen=True)
class Derivation:
    """One way to compute a column: a rule, and the columns that it takes."""

    parts: tuple[str, ...]
    rule: Callable[..., Floats] = np.asarray
    # Those of one family restate one measurement, and must agree. Others only fill its gaps.
    family: str = ""


def _routes(keratometric_index: float) -> dict[str, list[Derivation]]:
    """For each column that can be derived, its routes in order of preference."""

    def cornea(radius: str, suffix: str, step: float) -> list[Derivation]:
        return [
            Derivation((f"r1{suffix}", f"r2{suffix}"), lambda a, b: (a + b) / 2, "radii"),
            Derivation((radius,), family="radii"),
            Derivation((f"k1{suffix}", f"k2{suffix}"), lambda a, b: (step / a + step / b) / 2, "K"),
            Derivation((f"km{suffix}",), lambda k: step / k, "K"),
        ]

    return {
        "r_front": cornea("r_front", "", 1000 * (keratometric_index - 1)),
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


def merge_twins(
    name: str, twins: list[tuple[SourceColumn, CheckedField]], rows: Ints
) -> CheckedField:
    """One field from all the headers that mean one column."""
    (source, field), *others = twins
    for other_source, other in others:
        if KNOWN[name].is_text:
            keys = np.vectorize(label_key, otypes=[str])
            differ = (keys(field.values) != keys(other.values)) & (field.values != "")
            differ &= other.values != ""
        else:
            differ = np.abs(field.values - other.values) > 1e-6
        differ |= (field.invalid != other.invalid) & ~field.missing & ~other.missing
        if differ.any():
            options = [column_option(name, twin.header) for twin in (source, other_source)]
            return _in_conflict(name, field, other, rows[differ], options)
        field = filled_from(field, other)
    return field


def _in_conflict(
    name: str, field: CheckedField, other: CheckedField, rows: Ints, options: list[str]
) -> CheckedField:
    return replace(
        field,
        ambiguity=f"{name} is given both by {field.origin} and by {other.origin}, and they differ "
        f"in {counted(len(rows), 'eye')}, first in row {rows[0]}. "
        f"Choose with {options[0]} or with {options[1]}.",
    )


def derive(
    given: dict[str, CheckedField],
    sources: dict[str, SourceColumn],
    rows: Ints,
    settings: ReadSettings,
) -> tuple[dict[str, CheckedField], list[str], float | None]:
    """The canonical columns, notices about them, and the index with which K gave the radii."""
    fields = {name: field for name, field in given.items() if name in COLUMNS}
    notices, index = [], None
    for name, routes in _routes(settings.keratometric_index).items():
        routes = [route for route in routes if all(part in given for part in route.parts)]
        if routes and routes[0].family:
            routes = [r for r in routes if any(sources[p].forced for p in r.parts)] or routes
        if not routes:
            continue
        first, *reserves = routes
        field = _follow(name, first, given)
        for route in reserves:
            reserve = _follow(name, route, given)
            if field.ambiguity or reserve.ambiguity:
                continue
            gap = np.abs(field.values - reserve.values)
            if route.family and route.family == first.family:
                differ = gap > _rounding(name)
                if differ.any():
                    options = [
                        " ".join(column_option(part, sources[part].header) for part in way.parts)
                        for way in (first, route)
                    ]
                    field = _in_conflict(name, field, reserve, rows[differ], options)
            elif (usual := _median(gap)) > (0.015 if route.family else 0.1):
                if name in ("r_front", "acd"):
                    notices.append(_disagreement(name, field, reserve, usual))
                continue
            field = filled_from(field, reserve)
        fields[name] = field
        if first.family == "K" and name == "r_front":
            index = settings.keratometric_index
            notices.append(
                f"K was turned into radii with the index {index:g}. "
                "If the device used another, such as 1.332, give --keratometric-index."
            )
    if "refraction" in fields and (shift := lane_correction(settings.lane)):
        fields["refraction"] = combined(lambda values: values + shift, fields["refraction"])
        notices.append(f"Refractions were moved by {shift:+.3f} D, from {settings.lane:g} to 6 m.")
    notices += _oddities(given, sources)
    return {name: field for name, field in fields.items() if not field.is_empty}, notices, index


def _follow(name: str, route: Derivation, given: dict[str, CheckedField]) -> CheckedField:
    if route.parts == (name,):
        return given[name]
    field = combined(route.rule, *(given[part] for part in route.parts))
    return within_limits(field, name, f"{name} from {field.origin}", Cells(field.values.round(4)))


def _rounding(name: str) -> float:
    """How far two statements of one measurement may differ.

    A spherical equivalent is often rounded to 0.25 D. The radius of the mean K falls short of the
    mean radius by 0.1 mm at 10 D of astigmatism.
    """
    return 0.13 if name == "refraction" else 0.1


def _median(values: Floats) -> float:
    spread = values[:: len(values) // 5000 + 1]
    spread = spread[~np.isnan(spread)]
    return float(np.median(spread)) if len(spread) else np.nan


def _disagreement(name: str, field: CheckedField, reserve: CheckedField, usual: float) -> str:
    cause = (
        "The device may use another keratometric index."
        if name == "r_front"
        else "Check that acd starts at the epithelium and aqd at the endothelium."
    )
    return (
        f"{name} is taken from {field.origin}, and would differ by about {usual:.2f} mm "
        f"from {reserve.origin}. {cause}"
    )


def _oddities(given: dict[str, CheckedField], sources: dict[str, SourceColumn]) -> Iterator[str]:
    """Columns whose values, taken together, are unlike what their header says."""

    def is_worth_judging(name: str) -> bool:
        return name in given and not sources[name].forced and (~given[name].missing).sum() >= 20

    # Cataractous eyes average about 3.1 mm from the epithelium and 2.6 mm from the endothelium.
    if is_worth_judging("acd") and "aqd" not in given and _median(given["acd"].values) < 2.75:
        yield (
            f"{given['acd'].origin} is shallow for a depth from the epithelium. If it starts at "
            f"the endothelium, give {column_option('aqd', sources['acd'].header)}."
        )
    if is_worth_judging("refraction"):
        values = given["refraction"].values
        if _median(np.abs(values - _median(values))) > 1.5:
            yield (
                f"{given['refraction'].origin} varies more than refractions after surgery do. "
                "Check that it is not from before surgery."
            )
