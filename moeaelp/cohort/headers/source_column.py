"""One column of a file, with what it is taken for."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from moeaelp.arrays import Floats, Ints
from moeaelp.cohort.columns import KNOWN, SIDES
from moeaelp.cohort.files.cells import Cells, folded, parse_number
from moeaelp.cohort.headers.header_words import AFTER, words_of
from moeaelp.cohort.headers.vocabulary import ColumnKind, HeaderMeaning
from moeaelp.cohort.values.dates import looks_like_date
from moeaelp.cohort.values.spellings import read_refraction, read_side, read_word
from moeaelp.cohort.values.usual_values import could_be, is_typical, median_of
from moeaelp.cohort.wording import column_option


@dataclass(frozen=True)
class SourceColumn:
    """A column of the file, or the right and the left eye's columns as one."""

    header: str  # distinct from every other; for a pair, what the two headers share
    meaning: HeaderMeaning
    cells: Cells
    forced: bool = False
    side: str = ""
    stem: str = ""  # the header without its side, legend or "[2]"; empty if the file gives none
    pair: tuple[tuple[str, str], ...] = ()  # the sides and headers that were joined
    place: int = 0  # among the file's columns
    refusal: str = ""  # why no option can make it usable

    @property
    def known_name(self) -> str:
        return self.meaning.name if self.meaning.kind is ColumnKind.KNOWN else ""

    def taken_for(self, kind: ColumnKind, name: str = "", note: str = "") -> "SourceColumn":
        unit, index = self.meaning.unit, self.meaning.index
        return replace(self, meaning=HeaderMeaning(kind, name, unit, note=note, index=index))

    def doubted(self, why: str, name: str = "") -> "SourceColumn":
        return self.taken_for(ColumnKind.UNCLEAR, name or self.meaning.name, why)

    def option(self, name: str) -> str:
        """The option that takes it for `name`. One side's header brings the other side's too."""
        return column_option(name, self.pair[0][1] if self.pair else self.header)

    @property
    def is_private(self) -> bool:
        return self.meaning.kind is ColumnKind.IDENTIFIER or self.known_name == "patient"

    @property
    def is_untimed(self) -> bool:
        """Whether neither an option, the project's own name nor its header says postoperative."""
        return not (self.forced or self.header in KNOWN or AFTER.search(words_of(self.stem)))

    @cached_property
    def is_numeric(self) -> bool:
        """Whether most of its cells are numbers."""
        if self.cells.is_typed:
            return bool(self.cells.filled.any())
        texts = [folded(text) for text in self.cells.sample]
        readers = (parse_number, read_word, read_refraction)
        return 2 * sum(any(read(t) is not None for read in readers) for t in texts) > len(texts)

    @cached_property
    def side_codes(self) -> Ints:
        """For a column of sides, each cell's place in SIDES, or -1."""
        codes, texts = self.cells.distinct
        sides = (read_side(folded(text)) for text in texts)
        return np.array([SIDES.index(side) if side else -1 for side in sides], np.int64)[codes]

    @property
    def holds_dates(self) -> bool:
        texts = self.cells.sample[:30]
        return 2 * sum(map(looks_like_date, texts)) > len(texts)

    @cached_property
    def numbers(self) -> Floats:
        """A sample of its values; none if most cells are text."""
        if not self.is_numeric:
            return np.empty(0)
        values = self.cells.take(self.cells.sample_places).numbers(read_refraction)[0]
        return values[~np.isnan(values)]

    @property
    def median(self) -> float:
        return median_of(self.numbers)

    def could_be(self, name: str) -> bool:
        return could_be(self.numbers, name, self.meaning.unit)

    def is_typical(self, name: str) -> bool:
        return is_typical(self.numbers, name, self.meaning.unit)
