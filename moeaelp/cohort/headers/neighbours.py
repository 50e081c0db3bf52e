"""What a column's neighbours say of it: its side, a header that it shares, or other readings."""

import re
from collections import Counter
from dataclasses import replace
from itertools import takewhile

from moeaelp.cohort.columns import BIOMETRY, MERIDIANS
from moeaelp.cohort.headers.header_words import BEFORE, key_of, split_unit, words_of
from moeaelp.cohort.headers.source_column import SourceColumn
from moeaelp.cohort.headers.vocabulary import ColumnKind, interpret, says_equivalent
from moeaelp.cohort.values.usual_values import could_be_axis

_READING = re.compile(
    r"\b(?P<word>ker|reading|measurement|messung|meas|scan|run|rep|repeat) [1-9]\b| [1-9]$"
)
_OVER_SEVERAL = "stands over several columns"


def sides_of_blocks(headers: list[str], sides: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """Give a side to the headers that follow both "K1 (OD)" and "K1 (OS)", such as "K2"."""
    blocks: dict[tuple[str, int], dict[str, int]] = {}
    turns: Counter[tuple[str, str]] = Counter()
    for place, (side, stem) in enumerate(sides):
        if side:
            turns[side, key_of(stem)] += 1
            blocks.setdefault((key_of(stem), turns[side, key_of(stem)]), {})[side] = place
    sides = sides.copy()
    for starts in (block for block in blocks.values() if len(block) == 2):
        right, left = (range(starts[side] + 1, len(headers)) for side in ("OD", "OS"))
        for od, os in zip(right, left, strict=False):
            if sides[od][0] or sides[os][0] or key_of(headers[od]) != key_of(headers[os]):
                break
            sides[od], sides[os] = ("OD", headers[od]), ("OS", headers[os])
    return sides


def with_shared_headers(sources: list[SourceColumn]) -> list[SourceColumn]:
    """Settle each header that stands over several columns, as a merged cell leaves it."""
    sources = sources.copy()
    for first, head in enumerate(sources):
        if head.stem and head.meaning.kind in (ColumnKind.KNOWN, ColumnKind.UNCLEAR):
            span = _span(sources, first)
            if len(span) > 1:
                share = _share_refraction if head.meaning.name == "refraction" else _share_other
                sources[first : first + len(span)] = share(span)
    return sources


def _span(sources: list[SourceColumn], first: int) -> list[SourceColumn]:
    """A column and those after it that have no header, or the same one."""
    head = sources[first]
    span = list(takewhile(lambda s: s.stem in ("", head.stem), sources[first : first + 6]))
    return [head] if any(source.forced for source in span[1:]) else span


def _is_unnamed_column(source: SourceColumn, head: SourceColumn) -> bool:
    """As opposed to a few stray cells, or the ends of rows that are too long."""
    return not source.stem and 4 * source.cells.filled.sum() > head.cells.filled.sum()


def _share_refraction(span: list[SourceColumn]) -> list[SourceColumn]:
    """A sphere, a cylinder and an axis are told by the axis. Anything less is asked about."""
    head = span[0]
    numeric = [head, *(source for source in span[1:] if source.is_numeric)]
    axis = next((source for source in numeric[1:] if could_be_axis(source.numbers)), None)
    # The axis ends a prescription, unless it stands between the sphere and the cylinder.
    end = max(numeric.index(axis), 3) if axis else None
    powers = [source for source in numeric[:end] if source is not axis]
    # Three powers are an equivalent and then its parts.
    has_parts = len(powers) > (2 if says_equivalent(head.stem) else 1)
    settled = {}
    if axis and has_parts and powers[-1].could_be("postop_cylinder"):
        kind, note = head.meaning.kind, head.meaning.note
        settled[powers[-2]] = powers[-2].taken_for(kind, "postop_sphere", note)
        settled[powers[-1]] = powers[-1].taken_for(kind, "postop_cylinder", note)
        settled[axis] = axis.taken_for(ColumnKind.AUXILIARY)
    others = [source for source in powers[1:] if axis or _is_unnamed_column(source, head)]
    if others and not (settled or head.forced):
        if others[0].is_typical("postop_cylinder"):
            why = f"{_OVER_SEVERAL}, and may be only the sphere"
            settled[head] = head.doubted(why, "postop_sphere")
            settled[others[0]] = others[0].doubted(f"is under '{head.header}'", "postop_cylinder")
        elif any(source.is_typical("refraction") for source in others):
            settled[head] = head.doubted(_OVER_SEVERAL)
    return [settled.get(source, source) for source in span]


def _share_other(span: list[SourceColumn]) -> list[SourceColumn]:
    """Two K with an axis are meridians. Other like columns may be two eyes, or two visits."""
    head, name = span[0], span[0].known_name
    if name in ("", "k1", "r1", "postop_sphere"):  # their other halves are advised
        return span
    alike = [source for source in span[1:] if source.is_typical(name)]
    if name in MERIDIANS and len(alike) == 1:
        has_axis = any(could_be_axis(source.numbers) for source in span if source not in alike)
        if has_axis or not (head.forced or alike[0].stem):
            kind, note = (ColumnKind.KNOWN, "") if has_axis else (ColumnKind.UNCLEAR, _OVER_SEVERAL)
            parts = dict(zip([head, *alike], MERIDIANS[name], strict=True))
            return [s.taken_for(kind, parts[s], note) if s in parts else s for s in span]
    if head.forced or not any(_is_unnamed_column(source, head) for source in alike):
        return span
    return [head.doubted(_OVER_SEVERAL), *span[1:]]


def with_series(sources: list[SourceColumn]) -> list[SourceColumn]:
    """In m1, m2, m3 no header is a month. Visits skip numbers, or else hold refractions."""
    stems = {words_of(source.stem) for source in sources}

    def is_member(source: SourceColumn) -> bool:
        match = re.fullmatch(r"([a-z]) (\d+)", words_of(source.stem))
        if not match or source.meaning.kind not in (ColumnKind.OUTCOME, ColumnKind.PREDICTION):
            return False
        near = [f"{match[1]} {int(match[2]) + step}" in stems for step in range(-2, 3)]
        is_in_a_run = any(all(near[start : start + 3]) for start in range(3))
        return is_in_a_run and not source.is_typical("refraction")

    return [s.taken_for(ColumnKind.OTHER) if is_member(s) else s for s in sources]


def with_readings(sources: list[SourceColumn]) -> list[SourceColumn]:
    """Mark repeated readings of one measurement, such as "AL 1" to "AL 5", to be averaged."""
    numbered: dict[tuple[str, str], list[tuple[SourceColumn, SourceColumn, bool]]] = {}
    known: dict[tuple[str, str], list[SourceColumn]] = {}
    for source in sources:
        known.setdefault((source.side, source.known_name), []).append(source)
        words = split_unit(source.stem)[0]
        if source.meaning.kind is ColumnKind.OTHER and (mark := _READING.search(words)):
            meaning = interpret(words[: mark.start()] + words[mark.end() :])
            reading = replace(source, meaning=replace(meaning, unit=source.meaning.unit))
            if reading.known_name in BIOMETRY and not meaning.tentative:
                entry = (source, reading, bool(mark["word"]))
                numbered.setdefault((source.side, meaning.name), []).append(entry)

    readings: dict[SourceColumn, SourceColumn] = {}
    for (side, name), group in numbered.items():
        # A bare 1 and 2 may as well be two eyes.
        is_counted = len(group) > 2 or all(has_word for *_, has_word in group)
        if (side, name) in known or not is_counted:
            continue
        readings |= {source: reading for source, reading, _ in group}
        # Only the first column of a block may carry the number: "KER_2 K1", then "K2".
        starts = [source.place for source, *_ in group]
        for (its_side, its_name), twins in known.items():
            is_alike = its_side == side and its_name in BIOMETRY and len(twins) == len(starts)
            places = [twin.place for twin in twins]
            if is_alike and len({p - s for p, s in zip(places, starts, strict=True)}) == 1:
                readings |= {twin: twin for twin in twins}
    return [
        replace(readings[s], meaning=replace(readings[s].meaning, is_reading=True))
        if s in readings
        else s
        for s in sources
    ]


def doubt_refraction(place: int, sources: list[SourceColumn]) -> SourceColumn:
    """Doubt a "Refraction" whose neighbours suggest that it is preoperative, or a sphere."""
    source = sources[place]
    if source.known_name != "refraction" or source.forced or source.header == "refraction":
        return source
    others = [s for s in sources if s is not source and s.side == source.side and s.known_name]
    named = {other.known_name for other in others}
    filled = {other.known_name for other in others if other.cells.filled.any()}
    before, after = (sources[max(place - 1, 0)], sources[min(place + 1, len(sources) - 1)])
    can_be_compared = "refraction" in filled or {"postop_sphere", "postop_cylinder"} <= filled
    if source.is_untimed and named & {"refraction", "postop_sphere"} and not can_be_compared:
        return source.doubted("may be from before surgery, since another header says postoperative")
    is_cylinder = after.meaning.name == "postop_cylinder" or (
        after.meaning.kind in (ColumnKind.OTHER, ColumnKind.OUTCOME)
        and not BEFORE.search(words_of(after.stem))
        and after.is_typical("postop_cylinder")
        and any(could_be_axis(axis.numbers) for axis in sources[place + 2 : place + 3])
    )
    if (
        is_cylinder
        and before.meaning.name != "postop_sphere"
        and "postop_sphere" not in named
        and not says_equivalent(source.header)
    ):
        why = "stands before a cylinder, and may be only the sphere"
        return source.doubted(why, "postop_sphere")
    return source
