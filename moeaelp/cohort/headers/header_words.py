"""A header taken apart: its words, its unit, and whether it names a side or a time."""

import re
import unicodedata
from functools import lru_cache

from moeaelp.cohort.headers.glossary import in_english, without_accents

# Decoding can turn µ into any other letter or two, so the unit is known by its shape.
_MICROMETRES = re.compile(r"(?<=[\s(\[_,（])(?:[^\x00-\x7f]{1,3}|\?)[mM]\b|[µμ]m\b")
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[et]OP)(?=[A-Z]{2})")
_SYMBOLS = str.maketrans({"#": " no ", "@": " axis ", "°": " deg ", "%": " percent "})
_ZONE = re.compile(r"[(\[]\s*\d(?:[.,]\d)? ?mm(?: ring| zone)?\s*[)\]]")  # "K1 (3 mm)"
_BRACKETS = re.compile(r"[(\[{]([^()\[\]{}]*)[)\]}]")

UNITS = {
    **dict.fromkeys(["mm", "millimeters", "millimetres"], "mm"),
    **dict.fromkeys(["um", "micron", "microns", "micrometers", "micrometres", "mum"], "µm"),
    **dict.fromkeys(["d", "dpt", "dptr", "diopter", "diopters", "dioptre", "dioptres"], "D"),
    **dict.fromkeys(["y", "yr", "yrs", "year", "years"], "years"),
    **dict.fromkeys(["deg", "degree", "degrees"], "degrees"),
    **dict.fromkeys(["m", "meter", "meters", "metre", "metres"], "m"),
    **dict.fromkeys(["mo", "mos", "mths", "months"], "months"),
    **dict.fromkeys(["ft", "feet"], "ft"),
    **{unit: unit for unit in ("cm", "weeks", "days", "percent")},
}

_PERIOD = r"(?:m|mo|mos|mths?|months?|w|wks?|weeks?|days?|y|yrs?|years?)"
BEFORE = re.compile(
    r"\b(?:(?:pre|prae|pra) ?(?:op|operativ(?:e|ely)?|operatori[ao]|operatoire|surgery)?"
    r"|before(?: surgery)?|baseline)\b"
)
AFTER = re.compile(
    r"\b(?:post ?(?:op|operative(?:ly)?|surgery)?|po"
    r"|after(?: surgery)?|achieved|final|actual|observed|outcomes?|follow ?up|fu|pseudophakic"
    # "K1 M" and "R2 W" hold a meridian's number, which is no count of months.
    rf"|(?:(?:at|a|nach) )?(?<!\b[kr] )(?:\d (?:to )?)?[1-9]\d? {_PERIOD}"
    rf"|(?:at )?(?:{_PERIOD}|po[dwmy]) [1-9]\d?)\b"
)

_SURE_SIDES = re.compile(r"\b(?:(?P<OD>od|o d|right)|(?P<OS>os|o s|left))\b(?: eyes?\b)?")
_SHORT_SIDES = {
    **dict.fromkeys(["r", "re", "rt", "ra", "dx", "우"], "OD"),
    **dict.fromkeys(["l", "le", "lt", "la", "og", "oi", "oe", "sx", "sin", "좌"], "OS"),
}
SIDE_WORDS = _SHORT_SIDES | {"od": "OD", "right": "OD", "os": "OS", "left": "OS"}
_JOINED_SIDES = re.compile(r"(od|os)(.+)|(.+)(od|os)")


@lru_cache(maxsize=4096)
def words_of(header: str) -> str:
    """Lower-case words without accents or punctuation, one space apart, in English if known.

    >>> words_of("avePreOpK1 [µm]:")
    'ave pre op k 1 um'
    """
    # Without its umlaut, the German for SE would be a spherical aberration.
    text = without_accents(
        _MICROMETRES.sub(" um", re.sub("(?<![A-Za-z])S[Ää](?![a-z])", "SE", header))
    )
    text = _WORD_BREAK.sub(" ", text).translate(_SYMBOLS).casefold()
    # "W2W" would otherwise hold "2 w", two weeks.
    return in_english(" ".join(re.findall(r"\d+|[^\W\d_]+", text.replace("w2w", "wtw"))))


def key_of(header: str) -> str:
    """What is left of a header without its case, spacing and punctuation."""
    return words_of(header).replace(" ", "")


def split_unit(header: str) -> tuple[str, str]:
    """The header's words without a unit in brackets, and that unit."""
    text = unicodedata.normalize("NFKC", _MICROMETRES.sub("um", _ZONE.sub("", header)))
    for bracket in _BRACKETS.finditer(text):
        if unit := UNITS.get(key_of(bracket[1])):
            return words_of(f"{text[: bracket.start()]} {text[bracket.end() :]}"), unit
    return words_of(text), ""


def without(pattern: re.Pattern[str], words: str) -> str:
    return " ".join(pattern.sub(" ", words).split())


def sure_side(header: str) -> tuple[str, str] | None:
    """The side that a header spells out, as in "AL (OS)", and its other words."""
    words = words_of(header)
    sides = {match.lastgroup for match in _SURE_SIDES.finditer(words)}
    return (str(sides.pop()), without(_SURE_SIDES, words)) if len(sides) == 1 else None


def possible_sides(header: str) -> list[tuple[str, str]]:
    """The sides that a header may abbreviate, each with the header's other words.

    Each needs its fellow: "r_al" is the right eye's beside "l_al", but "r_front" is a radius.
    """
    words = words_of(header).split()
    readings = [
        (_SHORT_SIDES[word], " ".join(words[:place] + words[place + 1 :]))
        for place, word in enumerate(words)
        if word in _SHORT_SIDES and len(words) > 1
    ]
    if joined := _JOINED_SIDES.fullmatch(" ".join(words)):
        readings.append(((joined[1] or joined[4]).upper(), (joined[2] or joined[3]).strip()))
    return readings


def is_qualifier(cell: str) -> bool:
    """Whether a header cell holds only a unit, a side or a time, and so names nothing itself."""
    words = without(_SURE_SIDES, without(AFTER, without(BEFORE, split_unit(cell)[0])))
    return bool(words_of(cell)) and (not words or words in UNITS or words in _SHORT_SIDES)
