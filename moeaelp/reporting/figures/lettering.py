"""Users' text made fit for a figure: short, not read as maths, and in glyphs that fonts have."""

import textwrap
import unicodedata
from collections.abc import Iterable
from functools import cache

import matplotlib as mpl
from matplotlib import font_manager

LABEL_WIDTH = 26  # Latin characters
# Those that Windows, macOS and Linux ship for Chinese, Japanese and Korean.
_FALLBACK_FONTS = (
    *("Microsoft YaHei", "Yu Gothic", "Malgun Gothic", "Arial Unicode MS"),
    *("WenQuanYi Micro Hei", "Droid Sans Fallback", "IPAGothic"),
)


@cache
def font_families() -> list[str]:
    """Matplotlib's own font, so that a figure is the same everywhere, and what fills its gaps."""
    installed = {font.name for font in font_manager.fontManager.ttflist}
    return ["DejaVu Sans", *(name for name in _FALLBACK_FONTS if name in installed), "sans-serif"]


def wrapped(text: str, width: int) -> str:
    return _not_maths("\n".join(textwrap.wrap(_drawable(text), width)))


def short_labels(texts: Iterable[str]) -> list[str]:
    """Labels that shortening would make alike are numbered in their order.

    >>> short_labels(["a" * 30 + "1" + "z" * 30, "a" * 30 + "2" + "z" * 30, "$x^$"])
    ['aaaaaaaaaaaaaaaa…zzzzzzzzz (1)', 'aaaaaaaaaaaaaaaa…zzzzzzzzz (2)', '\\\\$x^\\\\$']
    """
    labels = [shortened(_drawable(text)) for text in texts]
    numbered = [f"{label} ({labels[: at + 1].count(label)})" for at, label in enumerate(labels)]
    pairs = zip(labels, numbered, strict=True)
    return [_not_maths(own if labels.count(own) == 1 else other) for own, other in pairs]


def shortened(text: str, width: int = LABEL_WIDTH) -> str:
    """Cuts out the middle of a long text, since names tend to differ at their ends."""
    is_wide = [unicodedata.east_asian_width(character) in "WF" for character in text]
    if len(text) + sum(is_wide) <= width:
        return text
    kept = (width - 1) // (2 if any(is_wide) else 1)
    tail = 3 * kept // 8
    return f"{text[: kept - tail]}…{text[len(text) - tail :]}"


def _not_maths(text: str) -> str:
    return text.replace("$", r"\$")


def _drawable(text: str) -> str:
    text = "".join(character if character.isprintable() else " " for character in text)
    if text.isascii():
        return text
    known = [_code_points(family) for family in mpl.rcParams["font.family"]]
    return "".join(
        character if any(ord(character) in own for own in known) else f"[{ord(character):04X}]"
        for character in text
    )


@cache
def _code_points(family: str) -> frozenset[int]:
    path = font_manager.findfont(font_manager.FontProperties(family=[family]))
    return frozenset(font_manager.get_font(path).get_charmap())
