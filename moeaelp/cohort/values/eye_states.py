"""Eyes that a file marks as altered before they were measured, for which no usual formula holds."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from moeaelp.arrays import Bools
from moeaelp.cohort.files.cells import folded
from moeaelp.cohort.headers.header_words import AFTER, words_of
from moeaelp.cohort.headers.source_column import SourceColumn
from moeaelp.cohort.headers.vocabulary import ColumnKind
from moeaelp.cohort.values.fields import CheckedField

EYE_STATE, UNALTERED = "eye_state", "unaltered"
# Each value of the column eye_state, and how a message says it.
STATES = {
    "pseudophakic": "already implanted",
    "aphakic": "without a lens",
    "keratorefractive": "after laser or other refractive surgery",
    "oil": "filled with silicone oil",
    "altered": "marked as altered",
}
# In a surgery log or a list of visits, these are what the operation made of the eye.
AFTER_SURGERY = ("pseudophakic", "aphakic")

_STATE = re.compile(
    r"(?P<pseudophakic>pseudo.?(?:ph|f)[aá][kcq]|piggy.?back|iol眼|偽水晶体|人工晶状?体眼|артифак)"
    r"|(?P<aphakic>\ba(?:ph|f)[aá][kcq]|無水晶体|无晶状?体|афаки)"
    r"|(?P<keratorefractive>las[ie]k|(?<![a-z])(?:prk|lvc)(?![a-z])|relex|excimer|radial kerat"
    r"|keratorefractive|ref(?:r|ra[ck]tive?)?.?(?:surg|sx|laser|chir)|post.?refractive(?! err| out)"
    r"|corneal surg|cirug[ií]a refractiva"
    r"|chirurgie r[ée]fractive|laser (?:vision|eye|refractive)|レーシック|屈折矯正|屈光手术)"
    r"|(?P<oil>sili[ck]one?.?(?:oil|öl)|硅油|シリコー?ンオイル)"
)
# These are also initials or ordinary words, and count only in a column about the eye's past.
_SHORT_STATE = re.compile(
    r"\b(?:(?P<keratorefractive>rk|ptk|smile)|(?P<oil>oil))\b"
    r"|^(?P<pseudophakic>(?:[pa]c.?)?iol(?: ?\(.*| in .*)?|pseudo)$"
)
_ABOUT_THE_PAST = re.compile(
    r"\b(?:stat(?:e|us)|ls|vs|history|hx|previous|prior|past|mode|eye type)\b"
)
_NOT_THIS_EYE_THEN = re.compile(
    r"\b(?:fellow|contralateral|other eye|partner|enhance\w*|touch.?up|retreat\w*|planned|later"
    r"|complications?|cm[eo]|o?edema|bullous|post.?op\w*)\b"
)
_DENIAL = re.compile(r"\b(?:no|not|non|nil|never|without|denies|kein\w*|ohne|sin|sans)\b|なし|无屈")
_YES = re.compile(
    r"y|yes|true|x|\+|j|ja|oui|s[ií]|sim|tak|да|有|あり|是|[1-9]|[mh]|(?:my|hyper)op.*"
)
_NO = re.compile(r"n|no|false|0|nein|non")


@dataclass(frozen=True)
class Alteration:
    """The eyes that one column marks as being in one of the STATES."""

    source: SourceColumn | None  # None where the measurements show it
    state: str
    marked: Bools
    ambiguity: str = ""


def find_alterations(
    sources: list[SourceColumn], given: Mapping[str, CheckedField]
) -> list[Alteration]:
    found = [alteration for source in sources for alteration in _stated_by(source)]
    depth = next((name for name in ("acd", "aqd") if name in given), None)
    if depth and "lt" in given and given["lt"].faults:
        # A "lens" a millimetre thick, behind a deep chamber, is an implant.
        thickness = given["lt"].faults[0].cells.numbers()[0]
        is_deep = given[depth].values > (4 if depth == "acd" else 3.5)
        implanted = is_deep & (thickness > 0.3) & (thickness < 1.5)
        if implanted.any():
            found.append(Alteration(None, "pseudophakic", implanted))
    return found


def eye_states(alterations: list[Alteration]) -> CheckedField:
    """The column eye_state, in which an eye with several states has the first."""
    states = np.full(len(alterations[0].marked), UNALTERED, dtype=object)
    for alteration in reversed(alterations):
        states[alteration.marked] = alteration.state
    headers = tuple(dict.fromkeys(each.source.header for each in alterations if each.source))
    ambiguity = next((each.ambiguity for each in alterations if each.ambiguity), "")
    return CheckedField(states, headers, ambiguity=ambiguity)


def names_a_state(text: str) -> bool:
    return _STATE.search(folded(text)) is not None


def _stated_by(source: SourceColumn) -> Iterator[Alteration]:
    is_state = source.known_name == EYE_STATE
    is_open = source.meaning.kind in (ColumnKind.OTHER, ColumnKind.OUTCOME, ColumnKind.SET_ASIDE)
    # "Lens: pseudophakic" is first taken for a lens's model.
    if not (is_state or is_open or source.known_name == "iol_model"):
        return
    words = words_of(source.stem)
    in_header = _STATE.search(f"{words} {folded(source.stem)}") or _SHORT_STATE.search(words)
    flag = str(in_header.lastgroup) if in_header and is_open and words != "iol" else ""
    if not is_state and (_NOT_THIS_EYE_THEN.search(words) or (AFTER.search(words) and not flag)):
        return
    is_inverse = re.fullmatch(r"(?:is )?phakic(?: y n| yes no)?", words) is not None
    if is_inverse or (is_state and not flag):
        flag = "pseudophakic" if is_inverse else "altered"
    if source.is_numeric and not (flag and np.isin(source.numbers, range(10)).all()):
        return
    codes, texts = source.cells.distinct
    is_about_past = bool(flag or _ABOUT_THE_PAST.search(words))
    if not (is_about_past or _STATE.search(folded("\n".join(texts)))):
        return

    def state_of(text: str) -> str:
        if flag and ((_NO if is_inverse else _YES).fullmatch(text) or text == flag):
            return flag
        for phrase in re.split(r"[,;.] ", text):
            match = _STATE.search(phrase) or (is_about_past and _SHORT_STATE.search(phrase))
            if match and not (_DENIAL.search(phrase) or _NOT_THIS_EYE_THEN.search(phrase)):
                return str(match.lastgroup)
        return ""

    states = np.array([state_of(folded(text)) for text in texts])
    if flag and set(source.numbers) == {1, 2}:
        problem = (
            f"Which of 1 and 2 means yes in '{source.header}'? Add a legend such as (1=yes, 2=no) "
            "to the header, or choose the eyes by that column with --where."
        )
        yield Alteration(source, flag, np.zeros(len(codes), bool), problem)
        return
    for state in STATES:
        if state in states or state == flag:
            yield Alteration(source, state, (states == state)[codes])
