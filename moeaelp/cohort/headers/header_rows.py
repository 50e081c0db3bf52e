"""Finding the header among a table's first rows, and joining one that takes several rows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from moeaelp.cohort.columns import OUTCOMES, PER_EYE
from moeaelp.cohort.files.cells import is_blank, parse_number
from moeaelp.cohort.headers.header_words import (
    AFTER,
    BEFORE,
    UNITS,
    is_qualifier,
    key_of,
    sure_side,
    without,
    words_of,
)
from moeaelp.cohort.headers.legends import is_legend, split_index, split_legend
from moeaelp.cohort.headers.vocabulary import PREDICTION, ColumnKind, interpret
from moeaelp.cohort.values.dates import looks_like_date

PREVIEW_ROWS = 100

# A marker put in the cell after a merged header, where that header stops applying.
GROUP_END = "\x1f"

_GROUP_NOUN = re.compile(r"\b(?:target|iol|lens|refraction|posterior|back|fellow|contralateral)\b")
# Under a group with one of these words, "AL" is no longer this eye's axial length.
_OTHER_THING = re.compile(r"\b(?:fellow|contralateral|total|difference|change|sd)\b")


@dataclass(frozen=True)
class HeaderRows:
    names: list[str]
    first: int  # position of its first row among the rows given
    end: int  # position of the first row of eyes
    score: tuple[int, int]  # known columns, then cells with words


def find_header(rows: Sequence[Sequence[str]]) -> HeaderRows | None:
    """The row that names most known columns, or else the widest row of words."""
    width = max(map(len, rows), default=0)
    grid = [[*row, *[""] * (width - len(row))] for row in rows]
    scores = [header_score(row) for row in grid]
    if not any(words for _, words in scores):
        return None
    main = scores.index(max(scores))
    first, end = main, main + 1
    while first > max(main - 2, 0) and _is_group_row(grid[first - 1], grid[first]):
        first -= 1
    while end < min(main + 3, len(grid)) and _is_lower_row(grid[end], grid[main]):
        end += 1
    names = grid[end - 1]
    for upper in reversed(grid[first : end - 1]):
        names = _join_rows(upper, names)
    return HeaderRows([name.strip(GROUP_END) for name in names], first, end, scores[main])


def header_score(row: Sequence[str]) -> tuple[int, int]:
    words = [cell for cell in row if re.search(r"[^\W\d_]", cell) and parse_number(cell) is None]
    known = len({known_name(cell) for cell in words} - {""})
    values = sum(map(_is_value, row))
    if known >= 2 and values <= known:
        return known, len(words)
    # A first eye mistaken for a header would put a patient's name in every message.
    return 0, 0 if values else len(words)


def _is_value(cell: str) -> bool:
    return parse_number(cell) is not None or looks_like_date(cell)


@lru_cache(maxsize=4096)
def known_name(cell: str) -> str:
    cell = split_index(split_legend(cell)[0])[0]
    side = sure_side(cell)
    meaning = interpret(side[1] if side else cell)
    if meaning.kind is ColumnKind.OTHER or meaning.tentative:
        # The short marks of a side, as in "r_al" and "AL_L".
        meaning = interpret(re.sub(r"^(?:re?|le?) | (?:re?|le?)$", "", words_of(cell)))
    return meaning.name if meaning.kind is not ColumnKind.COUNTER and not meaning.tentative else ""


def _is_unit(cell: str) -> bool:
    return key_of(f"({cell})") in UNITS


def _says_when_or_which(cell: str) -> bool:
    words = words_of(cell)
    return bool(BEFORE.search(words) or AFTER.search(words) or sure_side(cell))


def _is_group_row(row: list[str], below: list[str]) -> bool:
    """Whether a row names groups of columns, as opposed to being a title or an export's details."""
    cells = [cell for cell in row if cell and cell != GROUP_END]
    if not cells or any(map(_is_value, cells)) or _is_detail(row, below):
        return False
    if len(cells) == 1:
        starts_table = row.index(cells[0]) <= next(i for i, cell in enumerate(below) if cell)
        if starts_table and GROUP_END not in row[: len(below) - 1]:
            return False
        is_short = len(cells[0].split()) <= 3
        return is_short and (_says_when_or_which(cells[0]) or bool(known_name(cells[0])))
    return any(
        _says_when_or_which(cell)
        or is_qualifier(cell)
        or known_name(cell)
        or any(words.search(words_of(cell)) for words in (_GROUP_NOUN, PREDICTION, _OTHER_THING))
        for cell in cells
    )


def _is_detail(row: list[str], below: list[str]) -> bool:
    """Whether a row is a name and its value, such as "Eye: Right"."""
    places = [place for place, cell in enumerate(row) if cell]
    if len(places) != 2 or places[1] != places[0] + 1 or GROUP_END in row:
        return False
    name = row[places[0]]
    return name.endswith(":") or (bool(below[places[0]]) and not is_qualifier(name))


def _is_lower_row(row: list[str], main: list[str]) -> bool:
    """Whether a row under the header holds units, sides or the names within groups."""
    cells = [cell for cell in row if cell != GROUP_END and not is_blank(cell)]
    if not cells or any(map(_is_value, cells)):
        return False
    if all(_is_unit(cell) or is_legend(cell) for cell in cells):
        return True
    above_understood = [
        above.strip(GROUP_END)
        for above, cell in zip(main, row, strict=True)
        if is_qualifier(cell) or known_name(cell)
    ]
    # An eye with no measurements can hold "OD" and "Y", but not under a measurement's header.
    in_place = any(not above or known_name(above) in PER_EYE for above in above_understood)
    return in_place and len(above_understood) >= max(2, len(cells) / 2)


def _join_rows(upper: list[str], lower: list[str]) -> list[str]:
    units = sum(map(_is_unit, lower))
    if units > sum(bool(known_name(cell)) for cell in lower):
        # A row of units, where "logMAR" or "text" is no column's name.
        lower = [
            cell
            if not above
            or _is_unit(cell)
            or is_legend(cell)
            or is_qualifier(cell)
            or known_name(cell)
            else ""
            for above, cell in zip(upper, lower, strict=True)
        ]
    names, group = [], ""
    for above, below in zip(upper, lower, strict=True):
        above, ended = above.strip(GROUP_END), above == GROUP_END
        below = "" if is_blank(below.strip(GROUP_END)) else below
        group = above or ("" if ended else group)
        names.append(_join(group, below, bool(above)) if group and below else below or above)
        if above and not below:
            group = ""
    return names


def _join(group: str, name: str, directly_above: bool) -> str:
    """One column's header from its group's name and its own."""
    if _is_unit(name) or is_legend(name):
        return f"{group} ({name.strip('()[]')})"
    if known_name(name) == "iol_power":
        # Sheets list the lens among what is known before surgery; it is still the one implanted.
        group = without(BEFORE, words_of(group)) if BEFORE.search(words_of(group)) else group
    joined = f"{group} {name}".strip()
    if is_qualifier(name) or interpret(joined).kind in (ColumnKind.KNOWN, ColumnKind.UNCLEAR):
        return joined
    alone = known_name(name)
    if not alone and directly_above and known_name(group):
        return joined
    # Of a group like "Postoperative visit, right eye", only the time and the side bear on a name.
    words, own_words = words_of(group), words_of(name)
    marks = [_OTHER_THING.search(words)]
    if not alone or alone in OUTCOMES or alone == "iol_power":
        marks += PREDICTION.finditer(words)
    if not (BEFORE.search(own_words) or AFTER.search(own_words)):
        marks.append(BEFORE.search(words) or AFTER.search(words))
    side = None if sure_side(name) else sure_side(group)
    if is_qualifier(group) and not _says_when_or_which(group):
        return joined
    if interpret(name).kind is ColumnKind.IDENTIFIER:
        return name
    return " ".join([*(mark[0] for mark in marks if mark), name, *(side[:1] if side else ())])
