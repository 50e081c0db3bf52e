"""What a header says of the values under it: the meaning of its codes, or the index of its K."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from moeaelp.cohort.files.cells import Cells, folded
from moeaelp.cohort.headers.header_words import key_of, words_of
from moeaelp.cohort.values.spellings import read_sex

# From the text of a cell, in lower case, to what it stands for.
Legend = dict[str, str]

_CODE = r"(?<![\w.])-?\d{1,4}(?![.,]\d\d|\d)"
_WORD = r"[^\W\d_][^=:,;/|()\[\]]*?"
_END = r"(?=\s*(?:[,;/|)\]]|$)"
_CODE_FIRST = re.compile(
    rf"(?P<code>{_CODE})\s*(?P<sign>[=:]|[-–.]?)\s*(?P<label>{_WORD}){_END}|\s+-?\d+[-=:\sa-z])"
)
_LABEL_FIRST = re.compile(
    rf"(?P<label>[^\W\d_][\w-]*)\s*(?P<sign>[=:]?)\s*(?P<code>{_CODE}){_END}|\s+[^\W\d_])"
)
_IN_PARALLEL = re.compile(r"(\w+)/(\w+)\s*[=:,(]\s*(\w+)/(\w+)")  # "M/F = 0/1"
_NAMES_ONE_SEX = re.compile(r"(?:is|sex|gender)?(male|female)(?:sex|gender|yn|yesno)?|sex([mf])")

_INDEX = re.compile(r"(?:(?:\bn|\bindex|@)\s*[=:]?\s*)?(?<![\d.,])(1[.,]3\d{2,3})(?!\d)", re.I)
_ABOUT_K = re.compile(r"\b(?:n|k|index|keratomet\w+|kindex)\b")
OTHER_MEDIUM = re.compile(r"\b(?:aq\w*|vit\w*|lens|iol|water|group)\b")


def split_legend(header: str) -> tuple[str, Legend]:
    """A header without its legend, and the legend.

    >>> split_legend("Sex (0=male, 1=female)")
    ('Sex', {'0': 'male', '1': 'female'})
    >>> split_legend("SE (1 month)")
    ('SE (1 month)', {})
    """
    text = unicodedata.normalize("NFKC", header[:200]).replace("_", " ").replace("、", ",")
    if both := _IN_PARALLEL.search(text):
        labels, codes = sorted([both.groups()[:2], both.groups()[2:]], key=lambda p: p[0].isdigit())
        if all(map(str.isdigit, codes)) and not any(map(str.isdigit, labels)):
            return text[: both.start()].strip(" ([:,"), dict(zip(codes, labels, strict=True))
    # The first word is the column's name, even in "Sex: 1=male".
    start = len(re.split(r"[\s(\[:]", text)[0]) + 1
    readings = [list(form.finditer(text, start)) for form in (_CODE_FIRST, _LABEL_FIRST)]
    pairs = min(filter(_are_codes, readings), key=lambda p: (-len(p), p[0].start()), default=None)
    if pairs:
        name = text[: pairs[0].start()].strip(" ([:,;")
        closed = f"{name})" if name.count("(") > name.count(")") else name
        return closed, {pair["code"]: pair["label"] for pair in pairs}
    if match := _NAMES_ONE_SEX.fullmatch(key_of(header)):
        sex = match[1] or match[2]
        legend = dict.fromkeys(["1", "y", "yes", "true"], sex)
        return "Sex", legend | dict.fromkeys(["n", "no", "false"], _other_sex(sex))
    return header, {}


def _are_codes(pairs: Sequence[re.Match[str]]) -> bool:
    """Without "=", only sexes and sides are a legend: "K1 3 mm, 5 mm" is none."""
    labels = [pair["label"] for pair in pairs]
    if any(pair["sign"] == "=" for pair in pairs):
        return True
    is_marked = len(pairs) >= 2 and all(pair["sign"] for pair in pairs)
    are_sides = {words_of(label) for label in labels} in ({"od", "os"}, {"right", "left"})
    are_sexes = {read_sex(folded(label)) for label in labels} >= {0, 1}
    return is_marked or are_sides or are_sexes


def _other_sex(label: str) -> str:
    return "female" if read_sex(folded(label)) else "male"


def with_other_sex(legend: Legend, cells: Cells) -> Legend:
    """A legend such as "1=female", completed with the one other code that the column has."""
    named = [label for code, label in legend.items() if code.isdigit()]
    named = [label for label in named if read_sex(folded(label)) in (0, 1)]
    unnamed = {"0", "1", "2"}.intersection(cells.distinct[1]) - legend.keys()
    if len(named) == len(unnamed) == 1:
        return legend | {unnamed.pop(): _other_sex(named[0])}
    return legend


def split_index(header: str) -> tuple[str, float | None]:
    """A header without the keratometric index that it gives, and that index.

    >>> split_index("K1 (n=1.332)")
    ('K1 ()', 1.332)
    """
    match = _INDEX.search(header)
    if match is None:
        return header, None
    return header[: match.start()] + header[match.end() :], float(match[1].replace(",", "."))


def index_in_remarks(remarks: Iterable[str]) -> float | None:
    """The index in a title or a footnote, such as "Keratometric index: 1.332"."""
    for remark in remarks:
        for phrase in re.split(r"(?<=\d)[,;]? (?=[^\W\d_])", remark):
            index, words = split_index(phrase)[1], words_of(phrase)
            if index and _ABOUT_K.search(words) and not OTHER_MEDIUM.search(words):
                return index
    return None


def legends_in_remarks(remarks: Iterable[str]) -> dict[str, Legend]:
    """By the key of a column's name, the legends in lines such as "Sex: 1=female, 2=male"."""
    named = (split_legend(remark.lstrip("*#† ")) for remark in remarks)
    return {key_of(name): legend for name, legend in named if legend}


def is_legend(cell: str) -> bool:
    """Whether a cell under a header holds only the legend of its column."""
    name, legend = split_legend(f"Codes {cell}")
    return bool(legend) and name == "Codes"
