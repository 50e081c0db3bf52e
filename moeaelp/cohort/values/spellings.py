"""How clinics write refractions, sexes and sides. Each function takes a cell in lower case."""

import re

from moeaelp.cohort.files.cells import parse_number
from moeaelp.cohort.headers.header_words import SIDE_WORDS, key_of

_UNIT = re.compile(r" ?(?:mm|[^\d .,]{1,2}m|microns?|d|dpt|diopt(?:er|re)s?|y|yrs?|years?)\.?$")
_PLANO = re.compile(r"[+-]?(?:plano|plan|pl|emmetropia|emmetropic|±0(?:[.,]0+)?)\.?")
_SPHERICAL = re.compile(r" ?(?:d\.?s|sph|sphere|spherical)\.?$")
_POWER = r"[+-]? ?(?:\d+(?:[.,]\d+)?|[.,]\d+)"
_PRESCRIPTION = re.compile(
    rf"(?:s|sph)? ?(?P<sphere>{_POWER}|plano|pl) ?(?:ds|d|sph)? ?[/=(]? ?(?:c|cyl)? ?"
    rf"(?=[+-]|(?<![\d.,])0[.,]00)(?P<cylinder>{_POWER}) ?(?:dc|d|cyl)? ?"
    r"(?:[x×@*/à)]|ax|axis|\) ?x) ?\d{1,3} ?°?\)?"
)

_MALE = "m male man men boy männlich mann h homme hombre masculin masculino maschio varón м муж"
_FEMALE = "f w female woman women girl weiblich frau femme mujer féminin femenino feminino femmina"
_SEXES = {
    **dict.fromkeys(f"{_MALE} 男 男性 남".split(), 1.0),
    **dict.fromkeys(f"{_FEMALE} vrouw ж жен 女 女性 여".split(), 0.0),
    **dict.fromkeys(["u", "other", "diverse"], float("nan")),
}


def read_with_unit(text: str) -> float | None:
    return parse_number(_UNIT.sub("", text))


def read_sphere(text: str) -> float | None:
    text = _SPHERICAL.sub("", text)
    return 0.0 if _PLANO.fullmatch(text) else read_with_unit(text)


def read_cylinder(text: str) -> float | None:
    """A cylinder, where "DS" or "sph" says that there is none."""
    if _SPHERICAL.fullmatch(text) or text in ("none", "nil"):
        return 0.0
    return read_sphere(text.removesuffix("dc").strip())


def read_refraction(text: str) -> float | None:
    """The spherical equivalent of a sphere or of a whole prescription.

    >>> [read_refraction(text) for text in ("plano", "-0.50 ds", "+0.25/-1.00x90", "1.00/0.50")]
    [0.0, -0.5, -0.25, None]
    """
    if match := _PRESCRIPTION.fullmatch(text):
        sphere, cylinder = read_sphere(match["sphere"]), parse_number(match["cylinder"])
        return None if sphere is None or cylinder is None else sphere + cylinder / 2
    return read_sphere(text)


def read_sex(text: str) -> float | None:
    return _SEXES.get(text.rstrip("."))


def read_word(text: str) -> float | None:
    """The words that are numbers in a column of any meaning."""
    return 0.0 if _PLANO.fullmatch(text) else {"true": 1.0, "false": 0.0}.get(text)


def read_side(text: str) -> str:
    """The side as "OD" or "OS", and "" for anything else."""
    keys = map(key_of, re.split(r"[(/]", text))
    sides = {SIDE_WORDS.get(key.replace("eye", ""), "") for key in keys}
    return sides.pop() if len(sides) == 1 else ""
