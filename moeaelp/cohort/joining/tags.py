"""Which columns hold dates, days of follow-up and acuity.

These are read only to choose among an eye's rows and to derive other columns, so each keeps its
header as its name. Its tag is the `name` of its meaning.
"""

import re
from collections.abc import Mapping
from dataclasses import replace

from moeaelp.cohort.columns import BIOMETRY, OUTCOMES, TAGS
from moeaelp.cohort.headers.header_words import AFTER, BEFORE, key_of, without, words_of
from moeaelp.cohort.headers.source_column import SourceColumn
from moeaelp.cohort.headers.sources import sources_named
from moeaelp.cohort.headers.vocabulary import ColumnKind, HeaderMeaning
from moeaelp.cohort.joining.visit_names import DAYS_IN
from moeaelp.errors import InputError

BIRTH, SURGERY, MEASURED, VISIT = "birth_date", "surgery_date", "biometry_date", "visit_date"
# Dates that are those of whatever their row holds. An examination is never the operation.
EXAMINED, DATED = "exam_date", "date"
DAYS, ACUITY = "follow_up_days", "cdva"

REFRACTION = frozenset({"refraction", "postop_sphere", "postop_cylinder"})

_NOTES = {SURGERY: "of surgery", MEASURED: "of biometry", VISIT: "of the visit"}
_DATE_WORDS = re.compile(
    r"\b(?:date|dt|time|day|of|the|on|de|du|la|fecha|data|am|tag)\b|datum\b|日期?$"
)
_FORMAT = re.compile(r"\b(?:dd|mm|yy|yyyy|tt|jjjj)\b")
_DATES = {
    SURGERY: r"(?:cataract|iol|lens)?(?:surgery|surgical|surg|sx|op|operations?|operated|operative"
    r"|procedure|implant|implantation|implanted|phaco|theatre|dos|doo|chirurgie|intervention"
    r"|operatoire|cirugia|operacion|cirurgia|手術|手术)",
    MEASURED: r"biometry|biometrie|biometria|measurement|measured|meas|acquisition|acq|scan|mess"
    r"|messung|測定",
    VISIT: r"(?:clinic)?(?:visit|visited|visite|visita|review|appointment|appt|encounter|seen"
    r"|consultation|refraction|refraktion|kontrolle?|受診|随访)",
    EXAMINED: r"exam|examination|examined|examen|untersuchungs?|test|assessment|検査|检查",
    DATED: r"|event|timestamp|service|clinic",
}
_PERIOD = r"(?P<period>days?|d|weeks?|wks?|months?|tage)"
_FOLLOW_UP = re.compile(
    rf"(?:followup|fu|postop(?:erative)?|time(?:after|since|from)(?:surgery|op))(?:time|interval)?"
    rf"(?:in)?{_PERIOD}|pod"
)
_SINCE_SURGERY = re.compile(
    rf"{_PERIOD}(?:(?:after|since|from|post)(?:surgery|op|operation|operative)"
    r"|(?:of|to)?(?:followup|fu|visit|refraction))"
)
_NOTATION = re.compile(
    r"\b(?:log ?mar|snellen|de[cz]imal|dec|distance|feet|ft|met[er]+s|20 x|6 x|etdrs|letters)\b"
)
_CORRECTED = re.compile(
    r"b?cdva|bs?cva|bdcva|dcva|cva|(?:best)?(?:spectacle)?corrected(?:va|(?:visual)?acuity|vision)"
    r"|(?:va|visus|av)(?:cc|corrected|best|withcorrection)|bestva|ccva|avcc|mavc|矯正視力|(?:最佳)?矫正视力"
)
_ANY_ACUITY = re.compile(r"va|(?:visual)?acuity|vision|visus|視力|视力")


def tag_of(source: SourceColumn) -> str:
    """The known column's name, or the tag, or "" for any other column."""
    meaning = source.meaning
    is_tagged = meaning.name in (*TAGS, EXAMINED, DATED)
    return meaning.name if is_tagged else source.known_name


def with_tags(sources: list[SourceColumn], forced: Mapping[str, str]) -> list[SourceColumn]:
    """`forced` has a header for each of some tags."""
    chosen = {s: tag for tag, header in forced.items() for s in sources_named(sources, header)}
    found = {source: _date_tag(source) or _days_tag(source) for source in sources}
    found |= dict.fromkeys(_acuities(sources), ACUITY)
    tagged = []
    for source in sources:
        if source in chosen:
            source = replace(_tagged(source, chosen[source]), forced=True)
        elif found[source] and found[source] not in forced:
            source = _tagged(source, found[source])
        elif tag_of(source) in forced:
            source = untagged(source)
        tagged.append(source)
    return tagged


def tags_in(sources: list[SourceColumn]) -> set[str]:
    return {tag_of(source) for source in sources} - {""}


def untagged(source: SourceColumn) -> SourceColumn:
    return replace(source, meaning=replace(source.meaning, name="", note=""))


def days_in_unit(source: SourceColumn) -> float:
    """The days in one unit of a column of follow-up times."""
    words = words_of(source.header)
    return DAYS_IN[
        "w" if re.search(r"\bw(?:ee)?ks?\b", words) else "m" if "month" in words else "d"
    ]


def _tagged(source: SourceColumn, tag: str) -> SourceColumn:
    if source.is_private and not source.meaning.tentative and tag != BIRTH:
        raise InputError(f"--column: '{source.header}' identifies patients, so it cannot be {tag}.")
    if tag == BIRTH:
        meaning = HeaderMeaning(ColumnKind.IDENTIFIER, BIRTH)
    elif tag in (DAYS, ACUITY):
        meaning = HeaderMeaning(ColumnKind.OUTCOME, tag, note=f"gives {tag}")
    else:
        meaning = HeaderMeaning(ColumnKind.DATE, tag, note=_NOTES.get(tag, ""))
    return replace(source, meaning=meaning)


def _date_tag(source: SourceColumn) -> str:
    kind, words = source.meaning.kind, without(_FORMAT, words_of(source.stem))
    if kind not in (ColumnKind.DATE, ColumnKind.OUTCOME, ColumnKind.OTHER, ColumnKind.PREDICTION):
        return ""
    if kind is not ColumnKind.DATE and not source.holds_dates:
        return ""
    key = without(_DATE_WORDS, without(AFTER, without(BEFORE, words))).replace(" ", "")
    tag = next((tag for tag, pattern in _DATES.items() if re.fullmatch(pattern, key)), "")
    if tag and BEFORE.search(words):
        return "" if tag == SURGERY or key.startswith("refra") else MEASURED
    if tag and AFTER.search(words) and tag != SURGERY:
        return "" if tag == MEASURED else VISIT
    return tag if key or re.search("dat|fecha|日", words) else ""


def _days_tag(source: SourceColumn) -> str:
    key = key_of(source.stem)
    is_free = not (source.known_name or source.is_private)
    return DAYS if is_free and (_FOLLOW_UP.fullmatch(key) or _SINCE_SURGERY.fullmatch(key)) else ""


def _acuities(sources: list[SourceColumn]) -> list[SourceColumn]:
    """The columns that are most plainly a corrected acuity from after surgery."""
    named = {source.known_name for source in sources}
    # An acuity in a biometer's export or a surgery log is from before surgery.
    may_be_after = bool(named & OUTCOMES) or not named & (BIOMETRY | {"iol_power"})
    ranks = {}
    for source in sources:
        words = words_of(source.stem)
        is_after = bool(AFTER.search(words))
        is_in_time = is_after or may_be_after or source.header == ACUITY
        if source.is_private or BEFORE.search(words) or not is_in_time:
            continue
        key = without(_NOTATION, without(AFTER, words)).replace(" ", "")
        is_only_notation = not key and re.search("snellen|log ?mar", words)
        if _CORRECTED.fullmatch(key) or _ANY_ACUITY.fullmatch(key) or is_only_notation:
            ranks[source] = (is_after, bool(_CORRECTED.fullmatch(key)))
    return [source for source, rank in ranks.items() if rank == max(ranks.values())]
