"""Comma-, semicolon- and tab-separated files."""

import codecs
import csv
import io
import re
import warnings
from dataclasses import dataclass, replace
from itertools import islice

import charset_normalizer
import numpy as np
import pandas as pd

from moeaelp.arrays import Ints
from moeaelp.cohort.files.cells import Cells, cell_text
from moeaelp.cohort.files.limits import MAX_COLUMNS, check_shape
from moeaelp.cohort.files.sheet import Sheet, raw_array
from moeaelp.cohort.headers.header_rows import PREVIEW_ROWS, HeaderRows, find_header
from moeaelp.cohort.wording import row_list
from moeaelp.errors import InputError

NO_HEADER = (
    "Found no header. The table needs a row of column names, such as al, r_front, acd, "
    "iol_power and refraction, with one eye in each row below it."
)

NAME_THE_ENCODING = (
    "Save it as xlsx or CSV UTF-8, or name its code page with --encoding: gbk or big5 for Chinese, "
    "cp949 for Korean, cp932 for Japanese, cp1251 for Cyrillic, cp1250 for Central European, "
    "cp1254 for Turkish or cp1252 for Western."
)

_ENCODINGS = ["utf_8", "utf_16", "cp1252", "cp932"]
_SEPARATORS = ",;\t|"
_SEPARATOR_LINE = re.compile(rb'"?sep=([,;\t|: ])"?[,;\t ]*\n', re.IGNORECASE)
# Told to the parser, so that a column with these marks is still parsed as numbers.
_COMMON_BLANKS = ["", "NA", "N/A", "n/a", "NaN", "nan", "#N/A", "-", "--", "---", "."]
_PREVIEW_BYTES = 2_000_000
# Not "1,100", whose mark may be either kind.
_DECIMAL = re.compile(r"[-+−]?(?![1-9]\d{0,2}[.,]\d{3}$)\d+([.,])\d+")


@dataclass(frozen=True)
class _TextBody:
    """The rows under the header."""

    content: bytes  # the whole file, which is too large to copy lightly
    start: int
    separator: str
    header_width: int
    first_row: int
    preview: list[list[str]]

    def stream(self) -> io.BytesIO:
        stream = io.BytesIO(self.content)
        stream.seek(self.start)
        return stream

    def has_padding(self) -> bool:
        """Whether any cell starts with a space."""
        first = self.content.find(b" ", self.start)
        marks = (f"{before} ".encode() for before in (self.separator, "\n"))
        return first >= 0 and any(self.content.find(mark, first - 1) >= 0 for mark in marks)

    def count(self, mark: str) -> int:
        """As `bytes.count`, but several times faster."""
        codes, step = np.frombuffer(self.content, np.uint8), 2**17
        starts = range(self.start, len(codes), step)
        return sum(int(np.count_nonzero(codes[at : at + step] == ord(mark))) for at in starts)


def read_text(raw: bytes, encoding: str | None) -> Sheet:
    content, read_as = _decode(raw, encoding)
    separators = _SEPARATORS
    # Excel hides this line, so it is not counted as a row.
    if declared := _SEPARATOR_LINE.match(content):
        separators, content = declared[1].decode(), content[declared.end() :]
    separator, header, preview, line_ends = _find_table(content, separators)
    start = sum(map(len, islice(io.BytesIO(content), line_ends[header.end - 1])))
    content = _without_empty_end(content, separator)
    header_width = max(map(len, preview[header.first : header.end]))
    body = _TextBody(content, start, separator, header_width, header.end + 1, preview[header.end :])
    columns, widths = _read_even_rows(body) or _read_any_rows(body)
    width = len(columns)
    rows = np.arange(len(widths)) + header.end + 1
    headers = (header.names + [""] * width)[:width]

    last_named = max(place for place, name in enumerate(headers) if name)
    overlong = np.zeros(len(rows), bool)
    for cells in columns[last_named + 1 :]:
        overlong |= cells.filled & (widths > header_width)
    notices = _uneven_rows(np.where(overlong, 0, widths), rows)
    top = preview[: header.end]
    sheet = Sheet(headers, columns, rows, top, header.first, rows[overlong], notices)
    is_assumed = not encoding and not read_as.startswith("utf")
    return replace(sheet, assumed_code_page=read_as) if is_assumed else sheet


def _decode(raw: bytes, encoding: str | None) -> tuple[bytes, str]:
    """The file as UTF-8 with one kind of line end, and the encoding in which it was read."""
    try:
        allowed = [codecs.lookup(encoding).name] if encoding else _ENCODINGS
    except LookupError:
        raise InputError(f"--encoding: there is no encoding '{encoding}'.") from None
    allowed = [name.removesuffix("-sig") for name in allowed]
    # A table of numbers looks like noise to the library, so no reading is dropped as too noisy.
    readings = charset_normalizer.from_bytes(raw, cp_isolation=allowed, threshold=10)
    # They come best first, but it ranks "âˆ’0.5" above "−0.5".
    best = min(readings, key=lambda reading: reading.encoding != "utf_8", default=None)
    if best is None:
        raise InputError(
            f"The file is not text in {encoding or 'UTF-8, UTF-16, cp1252 or cp932'}. "
            f"{NAME_THE_ENCODING}"
        )
    content = raw if best.encoding == "utf_8" else str(best).encode()
    content = content.removeprefix(codecs.BOM_UTF8).replace(b"\0", b"")
    return _with_plain_line_ends(content) if b"\r" in content else content, best.encoding


def _with_plain_line_ends(content: bytes) -> bytes:
    codes = np.frombuffer(content, np.uint8)
    if (codes[np.flatnonzero(codes[:-1] == ord("\r")) + 1] == ord("\n")).all():
        return content.replace(b"\r", b"")  # several times faster than a search for two bytes
    return content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _without_empty_end(content: bytes, separator: str) -> bytes:
    """Excel can write a million rows of bare separators under a small table."""
    blanks = f"{separator} \t\n\x1a".encode()
    if content[content.rfind(b"\n", 0, -1) + 1 :].strip(blanks):
        return content
    return content[: content.find(b"\n", len(content.rstrip(blanks))) + 1]


def _find_table(
    content: bytes, separators: str
) -> tuple[str, HeaderRows, list[list[str]], list[int]]:
    """The separator that gives the best header, the first rows, and the line that ends each."""
    start = content[:_PREVIEW_BYTES]
    found = []
    for separator in [mark for mark in separators if mark.encode() in start] or separators[0]:
        lines = io.TextIOWrapper(io.BytesIO(start), encoding="utf-8", errors="ignore", newline="")
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        preview, line_ends = [], []
        try:
            for row in islice(reader, PREVIEW_ROWS):
                if len(row) > MAX_COLUMNS and any(row[MAX_COLUMNS:]):
                    check_shape(0, len(row))
                preview.append([cell_text(cell) for cell in row[: MAX_COLUMNS + 1]])
                line_ends.append(reader.line_num)
        except csv.Error:
            pass  # an endless cell: the wrong separator, or an open quote that is reported later
        if header := find_header(preview):
            found.append((separator, header, preview, line_ends))
    if not found:
        raise InputError(NO_HEADER)
    return max(found, key=lambda table: table[1].score)


def _read_even_rows(body: _TextBody) -> tuple[list[Cells], Ints] | None:
    """The columns and each row's width, if every line is one row and all are equally wide."""
    lines = body.count("\n") + (not body.content.endswith(b"\n"))
    separators, rest = divmod(body.count(body.separator), max(lines, 1))
    check_shape(lines, body.header_width)
    if rest or separators < max(body.header_width - 1, 1):
        return None
    check_shape(lines, separators + 1)
    try:
        columns = _parse(body, body.stream(), None)
    except (pd.errors.ParserError, pd.errors.EmptyDataError):
        return None
    # pandas refuses a row that is longer than the first, so by the total none is shorter.
    is_even = (len(columns), len(columns[0])) == (separators + 1, lines)
    return (columns, np.full(lines, separators + 1)) if is_even else None


def _read_any_rows(body: _TextBody) -> tuple[list[Cells], Ints]:
    widths = _row_widths(body)
    width = int(widths.max(initial=body.header_width))
    check_shape(len(widths), width)
    # pandas takes the table's width from its first row, so it is given a full one to skip.
    names = body.separator.join(map(str, range(width))).encode() + b"\n"
    try:
        return _parse(body, io.BytesIO(names + body.stream().read()), 0), widths
    except pd.errors.ParserError:
        raise InputError("A quotation mark is opened and never closed. Remove it.") from None


def _row_widths(body: _TextBody) -> Ints:
    """The number of cells in each row, which pandas does not tell."""
    lines = io.TextIOWrapper(body.stream(), encoding="utf-8", newline="")
    reader = csv.reader(lines, delimiter=body.separator, skipinitialspace=True)
    in_a_row = max(body.header_width - 1, 1)
    counts: list[int] = []
    line = 0
    try:
        for row in reader:
            if reader.line_num > line + 1 and any(
                "\n" in cell and cell.count(body.separator) >= in_a_row for cell in row
            ):
                raise csv.Error
            line = reader.line_num
            counts.append(len(row))
    except csv.Error:
        raise InputError(
            f"Row {body.first_row + len(counts)} opens a quotation mark that swallows the rows "
            "after it. Remove or close the mark."
        ) from None
    return np.array(counts, np.int64)


def _decimal_mark(rows: list[list[str]]) -> str:
    marks = [match[1] for row in rows for cell in row if (match := _DECIMAL.fullmatch(cell))]
    return "," if marks.count(",") > marks.count(".") else "."


def _parse(body: _TextBody, stream: io.BytesIO, header_row: int | None) -> list[Cells]:
    decimal = _decimal_mark(body.preview)
    worded = [
        place
        for place, cells in enumerate(zip(*body.preview, strict=False))
        if all(cell[:1].isalpha() for cell in cells)
    ]
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        frame = pd.read_csv(
            stream,
            sep=body.separator,
            header=header_row,
            decimal=decimal,
            dtype=dict.fromkeys(worded, object),
            skip_blank_lines=False,
            skipinitialspace=body.has_padding(),  # which takes pandas half as long again
            keep_default_na=False,
            na_values=_COMMON_BLANKS,
        )
    return [Cells(raw_array(values), decimal) for _, values in frame.items()]


def _uneven_rows(widths: Ints, rows: Ints) -> tuple[str, ...]:
    counted = widths[widths > 1]
    if not len(counted):
        return ()
    uneven = (widths > 1) & (widths != np.bincount(counted).argmax())
    if not uneven.any():
        return ()
    return (
        f"The number of cells in {row_list(rows[uneven])} differs from the other rows'. They were "
        "read from the left: check that no value stands under the wrong header.",
    )
