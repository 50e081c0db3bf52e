"""The file's columns, each with what it is taken for: by its header, its values or --column."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from moeaelp.cohort.columns import COLUMNS, KNOWN, POWER_OF_RADIUS, RADIUS_OF_POWER, TAGS
from moeaelp.cohort.files.cells import folded, says_no_value
from moeaelp.cohort.files.sheet import Sheet
from moeaelp.cohort.files.text_files import NAME_THE_ENCODING
from moeaelp.cohort.headers import neighbours
from moeaelp.cohort.headers.header_rows import known_name
from moeaelp.cohort.headers.header_words import AFTER, key_of, possible_sides, sure_side, words_of
from moeaelp.cohort.headers.legends import (
    OTHER_MEDIUM,
    Legend,
    index_in_remarks,
    legends_in_remarks,
    split_index,
    split_legend,
    with_other_sex,
)
from moeaelp.cohort.headers.source_column import SourceColumn
from moeaelp.cohort.headers.vocabulary import (
    MAY_BE_ANOTHER_POWER,
    ColumnKind,
    HeaderMeaning,
    interpret,
)
from moeaelp.cohort.values.eye_states import names_a_state
from moeaelp.cohort.values.spellings import read_side
from moeaelp.cohort.values.usual_values import has_unit, is_typical_axis, varies_as_before_surgery
from moeaelp.cohort.wording import column_letters, quoted
from moeaelp.errors import InputError
from moeaelp.settings.checking import suggestion

_SHORT_PART_NAMES = {"sphere": "postop_sphere", "cylinder": "postop_cylinder", "k": "km"}
_ANOTHER_EYE = re.compile(
    r"\b(?:domin\w+|fellow|other|first|second|better|worse|previous|ambly\w+)"
)
# What pandas, R, SPSS and Excel's tables write in place of an empty header.
_STANDS_FOR_NO_HEADER = re.compile(
    r"Unnamed: \d+|\.\.\.\d+|X(?:\.\d+)?|VAR\d+|(?:Column|Spalte|Colonne|Columna|列) ?\d+"
)
_LIST_OF_PARTS = re.compile(r"(?i)[(\[]?\bs(?:ph\w*)?[ /,]+c(?:yl\w*)?(?:[ /,x]+a\w*)?\b[)\]]?")
_AQUEOUS_INDEX = 1.336


def find_sources(sheet: Sheet, forced: Mapping[str, str]) -> list[SourceColumn]:
    sources, legends = _by_headers(sheet)
    for name, header in forced.items():
        sources = _force(sources, name, header)
    sources = [
        _labelled(source, legends[source.place], source.header in sheet.value_labels)
        for source in sources
    ]
    sources = neighbours.with_series(sources)
    sources = [_by_values(source) for source in neighbours.with_readings(sources)]
    sources = neighbours.with_shared_headers(sources)
    sources = [_yield_to_plainer(source, sources) for source in sources]
    return [neighbours.doubt_refraction(place, sources) for place in range(len(sources))]


def _by_headers(sheet: Sheet) -> tuple[list[SourceColumn], list[Legend]]:
    """The columns as their headers alone describe them, and the legend at each place."""
    bare, legends, indices = [], [], []
    stated_index = index_in_remarks(sheet.remarks)
    stated_legends = legends_in_remarks(sheet.remarks)
    for header in sheet.headers:
        description = sheet.descriptions.get(header, "")
        is_described = interpret(split_legend(description)[0]).kind is ColumnKind.KNOWN
        if is_described and interpret(header).kind is not ColumnKind.IDENTIFIER:
            is_described = not sure_side(header) and not AFTER.search(words_of(header))
        name, legend = split_legend(description if is_described else header)
        name, index = split_index(name)
        bare.append("" if _STANDS_FOR_NO_HEADER.fullmatch(name) else name)
        legend = legend or sheet.value_labels.get(header, {})
        legends.append(legend or stated_legends.get(key_of(name), {}))
        indices.append(index or stated_index)
    for place in range(len(bare) - 1):
        if not bare[place + 1]:
            bare[place] = _as_a_whole(bare[place])

    sources = []
    seen: Counter[str] = Counter()
    for place, (side, stem) in enumerate(neighbours.sides_of_blocks(bare, _sides(bare))):
        header, cells = sheet.headers[place], sheet.columns[place]
        if not header and not cells.filled.any():
            continue
        stem = stem if side else bare[place]
        meaning = replace(interpret(stem or header), index=indices[place])
        header = header or f"column {column_letters(place)}"
        seen[header] += 1
        distinct = header if seen[header] == 1 else f"{header} [{seen[header]}]"
        sources.append(SourceColumn(distinct, meaning, cells, side=side, stem=stem, place=place))
    return sources, legends


def _as_a_whole(header: str) -> str:
    """A header that lists the parts under it, such as "K1/K2", as the name of their whole."""
    header = re.sub(r"(?i)\b([kr]) ?1 ?[/,&] ?[kr] ?2(?: ?[/,&] ?ax\w*)?", r"\1", header)
    rest = _LIST_OF_PARTS.sub("", header)
    return rest if rest == header or interpret(rest).name else f"{rest} refraction"


def _labelled(source: SourceColumn, legend: Legend, is_from_spss: bool) -> SourceColumn:
    """A category's codes become their labels. A measurement loses only those for "missing"."""
    if not legend:
        return source
    name, cells = source.known_name, source.cells
    if name == "sex":
        legend = with_other_sex(legend, cells)
    if name:
        is_category = name == "sex" or KNOWN[name].is_text
    else:
        is_covered = 2 * sum(folded(text) in legend for text in cells.sample) >= len(cells.sample)
        is_category = any(map(names_a_state, [source.stem, *legend.values()])) or (
            is_from_spss and is_covered
        )
    if not is_category:
        legend = {code: "" for code, label in legend.items() if says_no_value(label)}
    return replace(source, cells=cells.relabelled(legend))


def doubt_on_encoding(sheet: Sheet) -> str:
    """A sentence on headers that a wrong code page may have garbled, or nothing."""
    strange = [
        header
        for header in sheet.headers
        if sheet.assumed_code_page
        and re.search(r"[^\x00-\x7f°µ]", header)
        and not known_name(header)
        and interpret(header).kind in (ColumnKind.OTHER, ColumnKind.SET_ASIDE)
    ]
    if not strange:
        return ""
    return (
        f"The file was read as {sheet.assumed_code_page}, which gives {quoted(strange, most=3)}. "
        f"Is that garbled? {NAME_THE_ENCODING}"
    )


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


def sources_named(
    sources: list[SourceColumn], header: str, *, required: bool = True
) -> list[SourceColumn]:
    """The column that a header in --column means, or the right and the left eye's."""
    key = key_of(header)
    matches = (
        [source for source in sources if source.header == " ".join(header.split())]
        or [source for source in sources if key_of(source.header) == key]
        or [source for source in sources if source.side and key_of(source.stem) == key]
    )
    headers = [source.header for source in sources]
    if required and not matches:
        raise InputError(
            f"--column: the file has no header '{header}'.{suggestion(header, headers)} "
            f"Its headers are {quoted(headers, most=40)}."
        )
    if required and len(matches) > len({source.side for source in matches}):
        raise InputError(
            f"--column: '{header}' could be {quoted(s.header for s in matches)}. Type it exactly."
        )
    if len(matches) == 1 and (first := matches[0]).side:
        same_stem = [s for s in sources if s.side and key_of(s.stem) == key_of(first.stem)]
        turn = [s for s in same_stem if s.side == first.side].index(first)
        matches += [s for s in same_stem if s.side != first.side][turn : turn + 1]
    return matches


def _force(sources: list[SourceColumn], typed_name: str, header: str) -> list[SourceColumn]:
    name = _SHORT_PART_NAMES.get(typed_name.lower(), typed_name.lower())
    if name not in KNOWN:
        names = [*KNOWN, *TAGS]
        raise InputError(
            f"--column: '{typed_name}' is not a column's name.{suggestion(name, names)} "
            f"Write NAME=HEADER, where NAME is one of {', '.join(names)}."
        )
    matches = sources_named(sources, header)
    first = matches[0]
    if first.forced:
        raise InputError(f"--column: '{header}' is given for both {first.known_name} and {name}.")
    if first.is_private and name != "patient":
        raise InputError(
            f"--column: '{header}' identifies patients, so it cannot be {name}. "
            "If it does not, rename it in the file."
        )
    return [
        replace(source.taken_for(ColumnKind.KNOWN, name), forced=True)
        if source in matches
        else source
        for source in sources
    ]


def _by_values(source: SourceColumn) -> SourceColumn:
    """The header's meaning, settled or withdrawn by its unit and by what the column holds."""
    name = source.known_name
    if not name:
        return _unknown_by_values(source)
    if name in POWER_OF_RADIUS or name in RADIUS_OF_POWER:
        source = replace(source, meaning=_radius_or_power(source))
    meaning, column = source.meaning, KNOWN[source.meaning.name]
    if source.forced or column.is_text or not source.known_name:
        return source
    if meaning.unit == "degrees":
        return source.taken_for(ColumnKind.AUXILIARY)
    if not has_unit(meaning.name, meaning.unit):
        return source.doubted(f"is in {meaning.unit}, but {meaning.name} is in {column.unit}")
    if name == "refraction" and names_a_state(source.stem) and set(source.numbers) <= {0, 1}:
        return source.taken_for(ColumnKind.OTHER)  # "Post-refractive", yes or no
    if name == "refraction" and source.is_untimed and varies_as_before_surgery(source.numbers):
        return source.doubted("varies as much as refractions do before surgery")
    if not meaning.tentative:
        return source
    if name == "iol_power":
        return _power_or_model(source)
    is_fitting = column.low <= source.median <= column.high or source.could_be(meaning.name)
    if name in ("al", "a_constant"):  # a bare "L" or "A" may also be a power or an axis
        is_fitting = source.is_typical(name) if name == "al" else source.could_be(name)
    return source if is_fitting else _unknown_by_values(source.taken_for(ColumnKind.OTHER))


def _power_or_model(source: SourceColumn) -> SourceColumn:
    """A bare "IOL" or "Power" is the power where its values are those that lenses are made in."""
    if not source.is_numeric and "power" not in key_of(source.header):
        return replace(source, meaning=replace(source.meaning, name="iol_model"))
    if 12 <= source.median <= 30 and np.median(source.numbers % 0.25) == 0:
        return source
    return source.doubted(MAY_BE_ANOTHER_POWER)


def _radius_or_power(source: SourceColumn) -> HeaderMeaning:
    """Devices give "K1" in millimetres as readily as in dioptres."""
    meaning, median = source.meaning, source.median
    radius = RADIUS_OF_POWER.get(meaning.name, meaning.name)
    power = POWER_OF_RADIUS[radius]
    is_back = radius.endswith("_back")
    looks_like_power = median < 0 if is_back else median > COLUMNS["r_front"].high
    if np.isnan(median):
        return meaning
    if meaning.unit in ("m", "cm", "µm"):
        return replace(meaning, name=radius)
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


def _unknown_by_values(source: SourceColumn) -> SourceColumn:
    """Dates, record numbers, axes and the like, under headers that do not say so."""
    kind, texts, words = source.meaning.kind, source.cells.sample, words_of(source.stem)
    if kind is ColumnKind.UNCLEAR and source.meaning.name == "refraction" and source.median > 30:
        return source.doubted("holds a cornea's power", "km")  # as an IOLMaster's "SE" does
    is_whole = bool(texts) and all(text.isdecimal() for text in texts)
    if kind is ColumnKind.PREDICTION and is_whole and words in ("error", "errors"):
        return source.taken_for(ColumnKind.AUXILIARY, note="a device's code")
    if kind in (ColumnKind.OTHER, ColumnKind.COUNTER) and _holds_indices(source):
        return source.taken_for(ColumnKind.KNOWN, "keratometric_index")
    if kind is not ColumnKind.OTHER or not texts:
        return source
    if source.holds_dates and not source.is_numeric:
        return source.taken_for(ColumnKind.DATE)
    if is_whole and min(map(len, texts)) >= 5:
        if max(map(len, texts)) == 5:
            note = "five digits, as in a spreadsheet's count of days"
            return source.taken_for(ColumnKind.DATE, note=note)
        note = "long whole numbers, as of records"
        meaning = HeaderMeaning(ColumnKind.IDENTIFIER, "id", tentative=True, note=note)
        return replace(source, meaning=meaning)
    if is_whole and len(texts) >= 5:
        numbers = source.cells.numbers()[0]
        steps = np.diff(numbers[~np.isnan(numbers)])
        if (steps > 0).all() and np.median(steps) == 1:
            return source.taken_for(ColumnKind.COUNTER)
    is_short = len(words.replace(" ", "")) <= 3 or re.search(r"\b(?:k|r|deg|angle|mer\w+)\b", words)
    if (is_short or source.meaning.unit == "degrees") and is_typical_axis(source.numbers):
        return source.taken_for(ColumnKind.AUXILIARY, note="spread over 0 to 180, as axes are")
    is_about_eye = "eye" in words.split() and not _ANOTHER_EYE.search(words)
    if is_about_eye and all(read_side(folded(text)) for text in texts):
        return replace(source, meaning=HeaderMeaning(ColumnKind.KNOWN, "eye", tentative=True))
    return source


def _holds_indices(source: SourceColumn) -> bool:
    """No other measurement of an eye stays between 1.33 and 1.34, but for its fluids' index."""
    values = source.numbers
    is_in_range = len(values) > 1 and values.min() > 1.33 and values.max() < 1.34
    is_of_fluid = (values == _AQUEOUS_INDEX).all() or OTHER_MEDIUM.search(words_of(source.stem))
    return bool(is_in_range and not is_of_fluid)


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
