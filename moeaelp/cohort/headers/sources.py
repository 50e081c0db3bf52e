"""The file's columns, each with what it is taken for: by its header, its values or --column."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from moeaelp.cohort.columns import COLUMNS, KNOWN, POWER_OF_RADIUS
from moeaelp.cohort.files.cells import Cells, folded, parse_number
from moeaelp.cohort.files.sheet import Sheet
from moeaelp.cohort.headers.header_words import AFTER, key_of, possible_sides, sure_side, words_of
from moeaelp.cohort.headers.vocabulary import ColumnKind, HeaderMeaning, interpret, says_equivalent
from moeaelp.cohort.values.spellings import read_refraction, read_with_unit, read_word
from moeaelp.cohort.wording import column_letters, quoted
from moeaelp.errors import InputError
from moeaelp.settings.checking import suggestion

_RADIUS_OF_POWER = {power: radius for radius, power in POWER_OF_RADIUS.items()}
_SHORT_PART_NAMES = {"sphere": "postop_sphere", "cylinder": "postop_cylinder", "k": "km"}
_DATE = re.compile(r"\d{1,4}([-./])(?:\d{1,2}|[A-Za-z]{3})\1\d{2,4}\b")


@dataclass(frozen=True)
class SourceColumn:
    """A column of the file, or the right and the left eye's columns as one."""

    header: str  # distinct from every other; for a pair, what the two headers share
    meaning: HeaderMeaning
    cells: Cells
    forced: bool = False
    side: str = ""
    stem: str = ""  # the header's words without the side
    pair: tuple[tuple[str, str], ...] = ()  # the sides and headers that were joined

    @property
    def known_name(self) -> str:
        return self.meaning.name if self.meaning.kind is ColumnKind.KNOWN else ""

    def taken_for(self, kind: ColumnKind, name: str = "", note: str = "") -> "SourceColumn":
        return replace(self, meaning=HeaderMeaning(kind, name, self.meaning.unit, note=note))

    def doubted(self, why: str) -> "SourceColumn":
        return replace(self, meaning=replace(self.meaning, kind=ColumnKind.UNCLEAR, note=why))

    @property
    def is_private(self) -> bool:
        return self.meaning.kind is ColumnKind.IDENTIFIER or self.known_name == "patient"

    @property
    def is_numeric(self) -> bool:
        """Whether most of its cells are numbers."""
        texts = [folded(text) for text in self.cells.sample()]
        readers = (parse_number, read_word, read_refraction)
        return 2 * sum(any(read(t) is not None for read in readers) for t in texts) > len(texts)

    @property
    def median(self) -> float:
        numbers = [read_with_unit(folded(text)) for text in self.cells.sample()]
        readable = [number for number in numbers if number is not None]
        return float(np.median(readable)) if readable else np.nan


def find_sources(sheet: Sheet, forced: Mapping[str, str]) -> list[SourceColumn]:
    sources = []
    seen: Counter[str] = Counter()
    sides = _sides(sheet.headers)
    for place, (header, cells) in enumerate(zip(sheet.headers, sheet.columns, strict=True)):
        if not header and not cells.filled.any():
            continue
        side, stem = sides[place]
        meaning = interpret(stem if side else header)
        header = header or f"column {column_letters(place)}"
        seen[header] += 1
        distinct = header if seen[header] == 1 else f"{header} [{seen[header]}]"
        sources.append(SourceColumn(distinct, meaning, cells, side=side, stem=stem))
    for name, header in forced.items():
        sources = _force(sources, name, header)
    sources = [replace(source, meaning=_by_values(source)) for source in sources]
    sources = [_yield_to_plainer(source, sources) for source in sources]
    return [_doubt_refraction(place, sources) for place in range(len(sources))]


def _sides(headers: list[str]) -> list[tuple[str, str]]:
    """For each header, the side that it names, if any, and its other words."""
    sure = [sure_side(header) for header in headers]
    readings = [
        [side] if side and side[1] else [] if side else _short_readings(header)
        for header, side in zip(headers, sure, strict=True)
    ]
    offered = {(side, stem.replace(" ", "")) for options in readings for side, stem in options}

    def is_paired(stem: str) -> bool:
        return {("OD", stem.replace(" ", "")), ("OS", stem.replace(" ", ""))} <= offered

    has_pairs = any(is_paired(stem) for options in readings for _, stem in options)
    sides = []
    for header, is_sure, options in zip(headers, sure, readings, strict=True):
        paired = [reading for reading in options if is_sure or is_paired(reading[1])]
        if not paired and has_pairs and interpret(header).kind is ColumnKind.OTHER:
            paired = [each for each in options if interpret(each[1]).kind is ColumnKind.KNOWN]
        sides.append(paired[0] if paired else ("", ""))
    return sides


def _short_readings(header: str) -> list[tuple[str, str]]:
    """The sides that a header may abbreviate, unless it is a known name such as "LT mean"."""
    is_known = interpret(header).kind is ColumnKind.KNOWN
    return [
        (side, stem)
        for side, stem in possible_sides(header)
        if not is_known or interpret(stem).kind is ColumnKind.KNOWN
    ]


def _force(sources: list[SourceColumn], typed_name: str, header: str) -> list[SourceColumn]:
    name = _SHORT_PART_NAMES.get(typed_name.lower(), typed_name.lower())
    if name not in KNOWN:
        raise InputError(
            f"--column: '{typed_name}' is not a column's name.{suggestion(name, KNOWN)} "
            f"Write NAME=HEADER, where NAME is one of {', '.join(KNOWN)}."
        )
    key = key_of(header)
    matches = (
        [source for source in sources if source.header == " ".join(header.split())]
        or [source for source in sources if key_of(source.header) == key]
        or [source for source in sources if source.side and key_of(source.stem) == key]
    )
    headers = [source.header for source in sources]
    if not matches:
        raise InputError(
            f"--column: the file has no header '{header}'.{suggestion(header, headers)} "
            f"Its headers are {quoted(headers, most=40)}."
        )
    if len(matches) > len({source.side for source in matches}):
        raise InputError(
            f"--column: '{header}' could be {quoted(s.header for s in matches)}. Type it exactly."
        )
    first = matches[0]
    if first.forced:
        raise InputError(f"--column: '{header}' is given for both {first.known_name} and {name}.")
    if first.is_private and name != "patient":
        raise InputError(
            f"--column: '{header}' identifies patients, so it cannot be {name}. "
            "If it does not, rename it in the file."
        )
    if first.side and len(matches) == 1:
        same_stem = [s for s in sources if s.side and key_of(s.stem) == key_of(first.stem)]
        turn = [s for s in same_stem if s.side == first.side].index(first)
        matches += [s for s in same_stem if s.side != first.side][turn : turn + 1]
    return [
        replace(source.taken_for(ColumnKind.KNOWN, name), forced=True)
        if source in matches
        else source
        for source in sources
    ]


def _by_values(source: SourceColumn) -> HeaderMeaning:
    """The header's meaning, settled or withdrawn by its unit and by what the column holds."""
    meaning, name = source.meaning, source.known_name
    if not name:
        return _unknown_by_values(source) if meaning.kind is ColumnKind.OTHER else meaning
    if name in POWER_OF_RADIUS or name in _RADIUS_OF_POWER:
        meaning = _radius_or_power(source)
    column = KNOWN[meaning.name]
    if source.forced or column.is_text or meaning.kind is not ColumnKind.KNOWN:
        return meaning
    fitting_units = ("mm", "µm", "cm") if column.unit == "mm" else (column.unit,)
    if column.unit and meaning.unit not in ("", *fitting_units):
        note = f"is in {meaning.unit}, but {meaning.name} is in {column.unit}"
        return replace(meaning, kind=ColumnKind.UNCLEAR, note=note)
    if not meaning.tentative:
        return meaning
    if name == "iol_power":
        return _power_or_model(source)
    if column.low <= source.median <= column.high:
        return meaning
    return _unknown_by_values(source.taken_for(ColumnKind.OTHER))


def _power_or_model(source: SourceColumn) -> HeaderMeaning:
    """A bare "IOL" or "Power" is the power where its values are those that lenses are made in."""
    if not source.is_numeric and "power" not in key_of(source.header):
        return replace(source.meaning, name="iol_model")
    if (
        12 <= source.median <= 30
        and np.nanmedian(source.cells.numbers(read_with_unit)[0] % 0.25) == 0
    ):
        return source.meaning
    return source.doubted("need not be the implanted lens's power").meaning


def _radius_or_power(source: SourceColumn) -> HeaderMeaning:
    """Devices give "K1" in millimetres as readily as in dioptres."""
    meaning, median = source.meaning, source.median
    radius = _RADIUS_OF_POWER.get(meaning.name, meaning.name)
    power = POWER_OF_RADIUS[radius]
    is_back = radius.endswith("_back")
    looks_like_power = median < 0 if is_back else median > COLUMNS["r_front"].high
    if np.isnan(median):
        return meaning
    if source.forced:
        return meaning if is_back else replace(meaning, name=power if looks_like_power else radius)
    if meaning.unit in ("mm", "D"):
        return replace(meaning, name=power if meaning.unit == "D" else radius)
    if meaning.name == radius or looks_like_power:
        return meaning
    if is_back:
        # A posterior cornea is about 6.4 mm and about -6.2 D, and the sign is often dropped.
        note = f"may be a radius or a power (which is {power})"
        return replace(meaning, kind=ColumnKind.UNCLEAR, name=radius, note=note)
    return replace(meaning, name=radius)


def _unknown_by_values(source: SourceColumn) -> HeaderMeaning:
    """Dates, record numbers and row counters under headers that do not say so."""
    texts = source.cells.sample()
    if texts and 2 * sum(bool(_DATE.match(text)) for text in texts) > len(texts):
        return HeaderMeaning(ColumnKind.DATE)
    if texts and all(text.isdecimal() and len(text) >= 5 for text in texts):
        if max(map(len, texts)) == 5:
            return HeaderMeaning(
                ColumnKind.DATE, note="five digits, as in a spreadsheet's count of days"
            )
        return HeaderMeaning(ColumnKind.IDENTIFIER, "id", note="long whole numbers, as of records")
    if len(texts) >= 5 and all(text.isdecimal() for text in texts):
        numbers = source.cells.numbers()[0]
        steps = np.diff(numbers[~np.isnan(numbers)])
        if (steps > 0).all() and np.median(steps) == 1:
            return HeaderMeaning(ColumnKind.COUNTER)
    return source.meaning


def _doubt_refraction(place: int, sources: list[SourceColumn]) -> SourceColumn:
    """Doubt a "Refraction" whose neighbours suggest that it is preoperative, or a sphere."""
    source = sources[place]
    if source.known_name != "refraction" or source.forced or source.header == "refraction":
        return source
    others = [s for s in sources if s is not source and s.side == source.side and s.known_name]
    named = {other.known_name for other in others}
    filled = {other.known_name for other in others if other.cells.filled.any()}
    before, after = (sources[max(place - 1, 0)], sources[min(place + 1, len(sources) - 1)])
    can_be_compared = "refraction" in filled or {"postop_sphere", "postop_cylinder"} <= filled
    is_bare = not AFTER.search(words_of(source.header))
    if is_bare and named & {"refraction", "postop_sphere"} and not can_be_compared:
        note = "may be from before surgery, since another header says postoperative"
    elif (
        after.meaning.name == "postop_cylinder"
        and before.meaning.name != "postop_sphere"
        and "postop_sphere" not in named
        and not says_equivalent(source.header)
    ):
        note = "stands before a cylinder, and may be only the sphere"
    else:
        return source
    return source.doubted(note)


def _yield_to_plainer(source: SourceColumn, sources: list[SourceColumn]) -> SourceColumn:
    """Set a header aside where --column or a plainer header gives its column."""
    name = source.known_name
    if not name or source.forced:
        return source
    for other in sources:
        plainer = source.meaning.tentative and not other.meaning.tentative
        if other.known_name == name and (other.forced or (plainer and other.cells.filled.any())):
            kind = ColumnKind.IDENTIFIER if name == "patient" else ColumnKind.SET_ASIDE
            return source.taken_for(kind, note=f"{name} is taken from '{other.header}'")
    return source
