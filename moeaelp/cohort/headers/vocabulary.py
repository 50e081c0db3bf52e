"""What a header means, judged from its words alone.

A header is a known column only when all of it is understood: "AL SD" and "K1 axis" are not.
"""

import re
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import lru_cache

from moeaelp.cohort.columns import BIOMETRY, KNOWN, OUTCOMES
from moeaelp.cohort.headers.header_words import AFTER, BEFORE, UNITS, split_unit, without


class ColumnKind(StrEnum):
    KNOWN = "known"  # a canonical column or a part of one
    UNCLEAR = "unclear"  # may be the known column `name`, which only the user can tell
    IDENTIFIER = "identifier"
    COUNTER = "row number"
    DATE = "date"
    PREDICTION = "prediction"
    OUTCOME = "outcome"
    AUXILIARY = "axis or quality"  # says how a measurement was made, and predicts nothing
    SET_ASIDE = "set aside"  # used only where it is asked for by its header
    OTHER = "other"


@dataclass(frozen=True)
class HeaderMeaning:
    kind: ColumnKind
    name: str = ""  # of a known column; for an identifier, "name", "birth_date" or "id"
    unit: str = ""  # as the header gives it
    # The header is too short to be sure of. It needs fitting values, and yields to a plainer one.
    tentative: bool = False
    note: str = ""
    index: float | None = None  # the keratometric index of a K, if the file gives it
    is_reading: bool = False  # one of several readings, which are averaged


MAY_BE_ANOTHER_POWER = "need not be the implanted lens's power"

_NO = r"(?:id|no|nr|num|number|nummer|code|key|identifier)"
_LENS = r"(?:iol|pciol|intraocularlens|lens|implant)"
_USED = r"(?:implanted|inserted|used)"
_ACD = r"(?:acd|acdepth|a(?:nt|nterior)?chamberdepth|anteriorchamber)"
_INNER = r"(?:int|intern(?:[ae]|al)?|(?:from)?endo(?:theli(?:um|al))?"
_INNER += r"|(?:wo|without|excl(?:uding)?|minus)(?:cct|cornea))"
_OUTER = r"(?:ext|extern(?:[ae]|al)?|(?:from)?epi(?:theli(?:um|al))?|phakic"
_OUTER += r"|(?:with|incl(?:uding)?|plus)(?:cct|cornea))"
_ATA = r"(?:ata|angletoangle)"
_SE = r"(?:se|seq|ser|(?:sph|spherical|sphere)(?:e|eq|equiv|equivalent))"
_REFRACTION = r"(?:refraction|refractive|refr|ref|rx|mrx|mr)"
_HOW = r"(?:manifest|subjective|subj|spectacle|residual)"
_ANY_REFRACTION = rf"{_HOW}?(?:{_REFRACTION}{_SE}?|{_SE}{_REFRACTION}?|refractiveerror)"
_TARGET = r"(?:target|targeted|aim|aimed|intended|planned|desired|goal)"

# Each pattern is matched against a header's words joined together.
_PATTERNS = {
    "patient": rf"(?:patient|patienten|paciente|subject|participant|person|患者){_NO}?"
    rf"|(?:pat|pt|subj|study|hospital|hosp|nhs|chart|file|record|medicalrecord){_NO}"
    rf"|{_NO}(?:patient|paciente)|pid|mrn|uhid|nhc|カルテ番号|病历号|住院号",
    "eye": r"(?:operated|study|surgery|surgical|op|exam|examined|measured|treated)?"
    r"(?:eye|side|eyeside|laterality)|odos|rl|lr"
    r"|eye(?:odos|rl|lr|rightleft|operated)|rightleft|leftright",
    "surgeon": rf"surgeon(?:{_NO}|name|initials)?|operatingsurgeon",
    "age": r"(?:patient)?age(?:at(?:surgery|op|operation))?",
    "sex": r"(?:patient)?(?:sex|gender)(?:m[fw]|[fw]m|malefemale|femalemale|0?12?)?",
    "al": r"al|axl|alx|axlen|axlength|axiallen|axial(?:eye)?length",
    "acd": rf"{_OUTER}?{_ACD}{_OUTER}?|cctaqd|aqdcct",
    "aqd": rf"aqd|ad|aq(?:ueous)?depth|{_ACD}{_INNER}|{_INNER}{_ACD}",
    "lt": r"lt|(?:crystalline)?lensthick(?:ness)?",
    "cct": r"cct|(?:central)?corneal?thickness(?:central)?|(?:central)?pachy(?:metry)?"
    r"(?:apex|central|vertex)?|cct(?:apex|vertex)",
    "r_front": r"acc",
    "r_back": r"pcc",
    "wtw": r"(?:horizontal)?(?:wtw|whitetowhite|corneal?diameter)(?:distance|diameter)?"
    r"|hvid",
    "ata": _ATA,
    "ata_width": rf"{_ATA}(?:w|width|distance|diameter)",
    "ata_depth": rf"{_ATA}(?:d|depth)",
    "iol_model": rf"{_USED}?{_LENS}(?:model|name){_USED}?|model{_LENS}",
    "a_constant": rf"(?:{_LENS}|srkt)?a(?:constant|const)(?:srkt|{_USED})?",
    "iol_power": rf"{_USED}?{_LENS}{_USED}?(?:power|pwr|pow|diopters?|dioptres?|se)"
    rf"{_USED}?|{_USED}power|power{_USED}?{_LENS}|power{_USED}|piol|iolp",
    "target_refraction": rf"{_TARGET}{_ANY_REFRACTION}|{_ANY_REFRACTION}{_TARGET}",
    "refraction": _ANY_REFRACTION,
    "postop_sphere": rf"{_HOW}?{_REFRACTION}?(?:sphere|sph|s|ds)(?:power)?",
    "postop_cylinder": rf"{_HOW}?{_REFRACTION}?(?:cylinder|cyl|c|dc)(?:power)?",
    "elp": rf"elp|(?:effective|anatomical){_LENS}position",
    "keratometric_index": r"keratomet(?:ric|ry|er)(?:refractive)?index",
    "lane": r"(?:refraction|exam)?lane(?:length|distance)?",
    "eye_state": "eyestate",
}
_TENTATIVE_PATTERNS = {
    "iol_power": rf"{_USED}?{_LENS}{_USED}?|power",  # or the model, where it holds text
    "iol_model": rf"model|{_LENS}type?|type{_LENS}",  # a type may be only "toric"
    "elp": rf"{_LENS}position",  # or "bag" and "sulcus"
    "a_constant": rf"{_LENS}?const(?:ant)?|a",  # as the SRK formulas write it
    "al": "l|la|axial",
    "keratometric_index": r"(?:k|ker|corneal?|(?:corneal)?refr(?:active)?)(?:index|idx)"
    r"|index(?:refraction|k)|ri|nk|nc",
    "lane": r"(?:refraction|test|testing|chart)distance",
    "target_refraction": _TARGET,
}
_NAMES = [
    (re.compile(pattern), name, patterns is _TENTATIVE_PATTERNS)
    for patterns in (_PATTERNS, _TENTATIVE_PATTERNS)
    for name, pattern in patterns.items()
]

_CORNEA_WORD = (
    r"(?:corneal?|sim|central|anterior|ant|front|posterior|back|flat|steep|horizontal|vertical"
    r"|mean|avg|ave|average|curvature|keratometry|radius|readings?|power)"
)
_CORNEA = re.compile(
    rf"{_CORNEA_WORD}*(?P<p>p)?(?:(?P<radius>radius|radii|roc|cr|r)|k|keratometry|curvature"
    rf"|cornealpower){_CORNEA_WORD}*(?P<meridian>[12fsmhv])?{_CORNEA_WORD}*(?P<face>[fabp])?"
)

_DEVICES = re.compile(
    r"\b(?:iol ?master(?: [57]00)?|iolm|lenstar(?: ls)?(?: 900)?|anterion|argos|aladdin|eyestar"
    r"|oa(?: 2000)?|revo|myah"
    r"|(?P<tomographer>pentacam|casia(?: 2)?|sirius|orbscan|galilei|visante|as ?oct))\b"
)
_FILLER = re.compile(
    r"\b(?:values?|measured|measurements?|biometry|optical|data|results?|mean|avg|average"
    r"|in|of|the|operated|eye|de la?|del|della|de[rs]?|d[aiou])\b"
)
_JOINED_TIME = re.compile(r"(?:(post|pre)(?:operative|op)?)?(.+?)(?:(post|pre)(?:op)?|mm)?")

PREDICTION = re.compile(
    r"\b(?:kane|barrett?|bu ?ii|bu 2|srk|srkt|srkii|haigis|hoffer|hofferq|holladay|olsen|evo|hill"
    r"|rbf|pearl|ladas|castrop|okulix|cooke|naeser|vrf|t 2|k 6|formula|predicted|predictions?"
    r"|pred|expected|estimated|calculated|calculations?|calc|recommended|planned|pe|errors?"
    r"|residuals?|surprise)\b"
)
_NAME = re.compile(
    r"(?:patient|patienten|pat|pt|subject)?s?(?:first|last|family|given|middle|full|sur|fore|vor"
    r"|nach|familien)?name|nom|prenom|nombre|nome|apellidos?|(?:患者)?(?:氏名|名前|姓名|名)"
)
_BIRTH = re.compile(r"birth|\bd ?o ?b\b|\byob\b|\bborn\b|\bgeb|naissance|nacimiento|生年月日|出生")
_PERSONAL = re.compile(
    r"\b(?:name|surname|initials|mrn|ssn|nhs|phone|telephone|tel|mobile|e ?mail|address|street|zip"
    r"|post ?code|postal|insurance|passport|accession|uid|uuid)\b"
)
_NUMBERING = re.compile(rf"\bid\b|(?<!yes )\b{_NO}$|nummer$|番号")
_NOT_PERSONAL = re.compile(
    r"(?:cent(?:re|er)|site|clinic|hospital|device|group|arm|visit|formula|biometer)\b"
)
_COUNTER = re.compile(
    r"n|no|nr|num|number|index|idx|row|line|case|(?:row|sl|sr|serial|lfd)n[or]|sno"
)
_AUXILIARY = re.compile(
    r"\b(?:axis|axes|ax|sd(?! ?oct)|std|std? ?dev|standard (?:deviation|error)|snr"
    r"|signal|quality|qs|warnings?|error (?:code|flag))\b"
)
_DATE = re.compile(r"date\b|datum\b|\b(?:fecha|dos|timestamp)\b|日$|^(?:\w+ )?year(?: of \w+)?$")


@lru_cache(maxsize=4096)
def interpret(header: str) -> HeaderMeaning:
    """
    >>> [interpret(text).name for text in ("K1 F (D):", "ACD[Endo.]", "ACD 3 months", "AL_SD")]
    ['k1', 'aqd', 'postop_acd', '']
    """
    if header in KNOWN:
        return HeaderMeaning(ColumnKind.KNOWN, header)
    words, unit = split_unit(header[:200])
    time = "pre" if BEFORE.search(words) else "post" if AFTER.search(words) else ""
    stem = without(_DEVICES, without(AFTER, without(BEFORE, words)))
    found = _look_up(stem, unit)
    if found is None and not time and (joined := _JOINED_TIME.fullmatch(stem.replace(" ", ""))):
        found = _look_up(joined[2], unit) if len(joined[2]) > 1 else None
        time = (joined[1] or joined[3] or "") if found else ""
    if found is None and "(" in header:
        found = _named_twice(stem, unit)
    if found is None:
        return replace(_other_meaning(words, time), unit=unit)
    return _at_time(found, time, words, stem)


def says_equivalent(header: str) -> bool:
    """Whether a refraction's header says that it is a spherical equivalent."""
    return re.search(rf"\b(?:mr)?{_SE}\b|equiv|\beq\b", split_unit(header)[0]) is not None


def names_within(header: str) -> list[str]:
    """The known columns that some of a header's words name, by the longest phrase first.

    >>> names_within("Biometer B ACD endo")
    ['aqd']
    """
    words = without(AFTER, without(BEFORE, split_unit(header[:200])[0])).split()
    if any(re.fullmatch(_TARGET, word) for word in words):
        return ["target_refraction"]
    names, used = [], set[int]()
    for length in (4, 3, 2, 1):
        for start in range(len(words) - length + 1):
            phrase, places = " ".join(words[start : start + length]), range(start, start + length)
            if used.isdisjoint(places) and len(phrase) > 1 and (found := _look_up(phrase, "")):
                names.append(found.name)
                used.update(places)
    return [name for name in names if not KNOWN[name].is_text]


def _look_up(stem: str, unit: str) -> HeaderMeaning | None:
    """The known column that the words name, dropping as few of them as possible."""
    attempts = [(stem, unit), (without(_FILLER, stem), unit)]
    for words, _ in attempts.copy():
        rest, _, last = words.rpartition(" ")
        if last in UNITS and rest:
            attempts.append((rest.removesuffix(" in"), unit or UNITS[last]))
    for words, its_unit in attempts:
        key = words.replace(" ", "")
        for pattern, name, tentative in _NAMES:
            if pattern.fullmatch(key):
                return HeaderMeaning(ColumnKind.KNOWN, name, its_unit, tentative)
        if match := _CORNEA.fullmatch(key):
            return _cornea(match, its_unit)
    return None


def _named_twice(stem: str, unit: str) -> HeaderMeaning | None:
    """A name with its abbreviation: "Axial length (AL)"."""
    first, _, last = stem.rpartition(" ")
    name, abbreviation = _look_up(first, unit), _look_up(last, unit)
    return name if name and abbreviation and name.name == abbreviation.name else None


def _cornea(match: re.Match[str], unit: str) -> HeaderMeaning:
    key, letter = match[0], match["meridian"] or ""
    meridian = ""
    if letter in ("1", "f", "h") or re.search("flat|horizontal", key):
        meridian = "1"
    elif letter in ("2", "s", "v") or re.search("steep|vertical", key):
        meridian = "2"
    back = bool(match["p"] or match["face"] in ("b", "p") or re.search("posterior|back", key))
    if match["radius"] or (back and "curvature" in key):
        name = f"r{meridian}" + ("_back" if back else "" if meridian else "_front")
    else:
        name = f"k{meridian or 'm'}" + ("_back" if back else "")
    # Tomographers give horizontal and vertical meridians beside the flat and the steep.
    secondary = letter in ("h", "v") or bool(re.search("horizontal|vertical", key))
    return HeaderMeaning(ColumnKind.KNOWN, name, unit, secondary or (len(key) <= 2 and not letter))


def _at_time(found: HeaderMeaning, time: str, words: str, stem: str) -> HeaderMeaning:
    """What a column's name means before surgery, after it, or with no word on which."""
    name = found.name
    if name in OUTCOMES and time == "pre":
        kind = ColumnKind.PREDICTION if name == "elp" else ColumnKind.OTHER
        return HeaderMeaning(kind, unit=found.unit, note="from before surgery")
    if name in OUTCOMES and name != "elp" and not time:
        if re.fullmatch(r"refraction(?: d| dpt)?", stem):
            return found
        return _unclear(found, "may be from before surgery")
    if name == "refraction" and stem.endswith("error"):
        return _unclear(found, "may be the error of a prediction")
    if name == "iol_power" and time == "pre" and not found.tentative:
        return _unclear(found, "may be the power that was planned, not the one implanted")
    device = _DEVICES.search(words)
    if name == "acd" and device and device["tomographer"] and not re.search(_OUTER, stem):
        name = "postop_acd" if time == "post" else name
        return _unclear(replace(found, name=name), "may start at the endothelium on this device")
    if time == "post" and name in ("acd", "aqd"):
        return replace(found, name=f"postop_{name}")
    if time == "post" and name in BIOMETRY | {"age"}:
        if name in ("r_front", "km") and re.search(r"post\b(?! ?op)", words):
            back = replace(found, name="r_back" if name == "r_front" else "km_back")
            return _unclear(back, "may mean posterior or postoperative")
        return HeaderMeaning(ColumnKind.OUTCOME, unit=found.unit, note="from after surgery")
    return found


def _unclear(found: HeaderMeaning, why: str) -> HeaderMeaning:
    return replace(found, kind=ColumnKind.UNCLEAR, tentative=False, note=why)


def _other_meaning(words: str, time: str) -> HeaderMeaning:
    key = words.replace(" ", "")
    if not key:
        return HeaderMeaning(ColumnKind.SET_ASIDE, note="has no header")
    if _NAME.fullmatch(key):
        return HeaderMeaning(ColumnKind.IDENTIFIER, "name")
    if _BIRTH.search(words):
        return HeaderMeaning(ColumnKind.IDENTIFIER, "birth_date")
    if key == "id":
        return HeaderMeaning(ColumnKind.IDENTIFIER, "id", note="may number rows or patients")
    if _COUNTER.fullmatch(key):
        return HeaderMeaning(ColumnKind.COUNTER)
    if not _NOT_PERSONAL.match(words):
        if _PERSONAL.search(words):
            return HeaderMeaning(ColumnKind.IDENTIFIER)
        if _NUMBERING.search(words):
            return HeaderMeaning(ColumnKind.IDENTIFIER, "id")
    if _DATE.search(words):
        return HeaderMeaning(ColumnKind.DATE)
    if key in ("achieved", "actual", "outcome", "result"):
        note = "does not say what was measured"
        return HeaderMeaning(ColumnKind.UNCLEAR, "refraction", note=note)
    if key == "p":
        return HeaderMeaning(ColumnKind.UNCLEAR, "iol_power", note=MAY_BE_ANOTHER_POWER)
    if _AUXILIARY.search(words) and time != "post":
        return HeaderMeaning(ColumnKind.AUXILIARY)
    if PREDICTION.search(words) and time != "pre":
        return HeaderMeaning(ColumnKind.PREDICTION)
    if time == "post" or key in ("trueelp", "simulated"):
        return HeaderMeaning(ColumnKind.OUTCOME)
    return HeaderMeaning(ColumnKind.OTHER)
