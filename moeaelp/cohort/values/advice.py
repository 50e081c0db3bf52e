"""What the unread columns of a file may hold, and the options that would read them.

A column is offered only if its values fit, and only with all else that the option needs.
"""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from moeaelp.cohort.columns import (
    COLUMNS,
    KNOWN,
    MERIDIANS,
    OUTCOMES,
    POWER_OF_RADIUS,
    RADIUS_OF_POWER,
)
from moeaelp.cohort.headers.header_words import AFTER, BEFORE, words_of
from moeaelp.cohort.headers.source_column import SourceColumn
from moeaelp.cohort.headers.vocabulary import ColumnKind, names_within
from moeaelp.cohort.values.deriving import parts_of
from moeaelp.cohort.values.usual_values import could_be_axis
from moeaelp.cohort.wording import in_a_sentence, listed, quoted

# Their values tell these apart. Of two that look alike, such as acd and aqd, the commoner is here.
_TOLD_BY_VALUES = (
    *("al", "acd", "lt", "cct", "r_front", "km", "wtw"),
    *("iol_power", "a_constant", "refraction", "age"),
)
_SOMETHING_ELSE = re.compile(
    r"\b(?:fellow|contralateral|other|total|tk|tse|tcrp|diff\w*|delta|change|ratio|[kr]?m(?:ax|in)"
    r"|thinnest|pupil\w*|pd|vault|icl|aca|iop|va|[ubc]+d?va|acuity|logmar|add|astig\w*|toric"
    r"|weight|height|bmi|time|days?|energy|cde|grade|score|volume|macul\w+|choroid\w*)\b|δ"
)
_OTHER_FORM = POWER_OF_RADIUS | RADIUS_OF_POWER
_GARBLED = re.compile("[\x80-\xff]{3}")  # as another script looks in a Western code page
_MOST_OFFERS = 3


@dataclass(frozen=True)
class Candidate:
    """A column that may be the known column `name`."""

    source: SourceColumn
    name: str
    strength: int  # 0 by its values alone, 1 by its header too, 2 if that also says when


def fitting_meanings(source: SourceColumn) -> list[Candidate]:
    """The known columns that an unread one's values fit, the likeliest first."""
    kind, words = source.meaning.kind, words_of(source.stem)
    is_open = kind in (ColumnKind.OTHER, ColumnKind.OUTCOME, ColumnKind.UNCLEAR) or (
        kind is ColumnKind.SET_ASIDE and not source.stem
    )
    if not is_open or source.refusal or _SOMETHING_ELSE.search(words):
        return []
    if _GARBLED.search(source.header):
        return []  # what cannot be read may say "before surgery"
    is_after, is_before = bool(AFTER.search(words)), bool(BEFORE.search(words))

    def is_in_time(name: str) -> bool:
        if name in OUTCOMES:
            return not is_before
        return not is_after or name == "iol_power" or name == source.meaning.name

    hinted = [source.meaning.name] if kind is ColumnKind.UNCLEAR else []
    if hinted in ([], ["postop_sphere"]):
        hinted += names_within(source.stem)
    if is_after:
        hinted = [f"postop_{name}" if name in ("acd", "aqd") else name for name in hinted]
    if kind is not ColumnKind.UNCLEAR:
        hinted += [_OTHER_FORM[name] for name in hinted if name in _OTHER_FORM]
    fitting = [name for name in dict.fromkeys(hinted) if is_in_time(name) and source.could_be(name)]
    # A biometer's "P" is the pupil, which is about as large as a chamber or a lens.
    if fitting or {*hinted} & {*OUTCOMES, "target_refraction"} or words == "p":
        return [Candidate(source, name, 1 + is_after) for name in fitting]
    typical = (name for name in _TOLD_BY_VALUES if is_in_time(name) and source.is_typical(name))
    return [Candidate(source, name, 2 * is_after) for name in typical][:1]


class Advice:
    """Advice on the canonical columns that a file lacks."""

    def __init__(
        self,
        sources: list[SourceColumn],
        givers: Mapping[str, SourceColumn],
        present: Collection[str],
    ) -> None:
        self._sources, self._givers = sources, givers
        self._lacking = [name for name in COLUMNS if name not in present]

    @cached_property
    def _candidates(self) -> list[Candidate]:
        found = {source: fitting_meanings(source) for source in self._sources}
        self._find_prescriptions(found)
        for mean, meridians in MERIDIANS.items():
            alike = [s for s, own in found.items() if own and own[0].name == mean]
            lacking = [name for name in meridians if name not in self._givers]
            if len(alike) == len(lacking):
                for source, name in zip(alike, lacking, strict=True):
                    found[source] = [Candidate(source, name, found[source][0].strength)]
        candidates = [candidate for own in found.values() for candidate in own]
        # In a table that is not about eyes, a column is like one of theirs only by chance.
        if len(self._givers) + len({candidate.name for candidate in candidates}) < 3:
            return [candidate for candidate in candidates if candidate.strength]
        return candidates

    def _find_prescriptions(self, found: dict[SourceColumn, list[Candidate]]) -> None:
        """A sphere and a cylinder each look like a refraction, and are told by their order."""
        sources = self._sources
        for place, (first, second) in enumerate(pairwise(sources)):
            own, next_ones = found[first], {candidate.name for candidate in found[second]}
            is_unread = second.meaning.kind is not ColumnKind.KNOWN and not second.refusal
            if not (is_unread and second.is_typical("postop_cylinder")):
                continue
            has_axis = any(could_be_axis(s.numbers) for s in sources[place + 2 : place + 3])
            if not (has_axis or next_ones & {"refraction", "postop_cylinder"}):
                continue
            is_sphere = first.meaning.name == "postop_sphere"
            if own and own[0].name == "refraction" and first.meaning.kind is not ColumnKind.UNCLEAR:
                found[first], is_sphere = [Candidate(first, "postop_sphere", own[0].strength)], True
            if is_sphere and "postop_cylinder" not in next_ones:
                found[second] = [Candidate(second, "postop_cylinder", 0)]
            elif has_axis and next_ones == {"refraction"} and not found[second][0].strength:
                found[second] = []

    def _offers(self, name: str) -> list[list[Candidate]]:
        """The sets of columns that would each give `name`. Weaker evidence yields to stronger."""
        offers: list[list[Candidate]] = []
        for parts in sorted(parts_of(name), key=len, reverse=True):
            lacking = [part for part in parts if part not in self._givers]
            choices = [[c for c in self._candidates if c.name == part] for part in lacking]
            if len(choices) == 1:
                offers += [[candidate] for candidate in choices[0]]
            elif choices and all(choices):
                best = [max(own, key=lambda candidate: candidate.strength) for own in choices]
                if len({candidate.source for candidate in best}) == len(best):
                    offers.append(best)
        strengths = [max(candidate.strength for candidate in offer) for offer in offers]
        strongest = [o for o, own in zip(offers, strengths, strict=True) if own == max(strengths)]
        return strongest[:_MOST_OFFERS]

    @cached_property
    def _unread(self) -> dict[str, list[list[Candidate]]]:
        """The offers for each lacking column, each under the first column that it would give."""
        unread: dict[str, list[list[Candidate]]] = {}
        offered: set[SourceColumn] = set()
        for name in self._lacking:
            # That aqd follows from acd and cct is no reason to offer those a second time.
            others = COLUMNS.keys() - {name}
            offers = [
                offer
                for offer in self._offers(name)
                if all(c.source not in offered and c.name not in others for c in offer)
            ]
            if offers:
                unread[name] = offers
                offered |= {candidate.source for offer in offers for candidate in offer}
        return unread

    @cached_property
    def likely(self) -> dict[SourceColumn, str]:
        """The known name that is offered for each unread column."""
        offers = [offer for own in self._unread.values() for offer in own]
        return {c.source: c.name for offer in reversed(offers) for c in offer}

    def notices(self, but: Collection[SourceColumn] = ()) -> list[str]:
        return [
            _sentences(offers)
            for offers in self._unread.values()
            if not any(candidate.source in but for offer in offers for candidate in offer)
        ]

    def on_absence(self, name: str) -> str:
        """The message for a missing column, with the options that could supply it."""
        offers = self._offers(name)
        hints = [_sentences(offers)] if offers else self._partial_hints(name)
        if name == "refraction" and "target_refraction" in self._givers:
            header = self._givers["target_refraction"].header
            hints.append(f"'{header}' is what was aimed at, not what was achieved.")
        parts = {part for route in parts_of(name) for part in route}
        for source in self._sources:
            if source.meaning.name in parts and source.refusal:
                hints.append(source.refusal)
            elif source.known_name in parts and source.known_name not in self._givers:
                hints.append(f"'{source.header}' is empty.")
        if not offers:
            hints.append(f"If another header holds it, give --column {name}=HEADER.")
        message = " ".join([f"The cohort has no {name} ({COLUMNS[name].label}).", *hints])
        offered = [candidate.source for offer in offers for candidate in offer]
        return "\n".join([message, *self.notices(but=offered)])

    def _partial_hints(self, name: str) -> list[str]:
        hints = []
        for parts in parts_of(name):
            present = [self._givers[part] for part in parts if part in self._givers]
            lacking = [part for part in parts if part not in self._givers]
            if present and lacking:
                hints.append(
                    f"'{present[0].header}' gives it only together with the "
                    f"{in_a_sentence(KNOWN[lacking[0]].label)} (--column {lacking[0]}=HEADER)."
                )
            if present and lacking == ["postop_cylinder"]:
                hints.append(
                    "A sphere with no cylinder is not a spherical equivalent; to use it all "
                    f"the same, give {present[0].option(name)}."
                )
        return hints


def _sentences(offers: list[list[Candidate]]) -> str:
    sentences, introduced = [], set[SourceColumn]()
    for offer in offers:
        first, meaning = offer[0].source, offer[0].source.meaning
        headers = quoted(candidate.source.header for candidate in offer)
        subject, verb = ("it", "is") if len(offer) == 1 else ("they", "are")
        is_like = meaning.name == offer[0].name or {meaning.name, offer[0].name} <= OUTCOMES
        if first in introduced:
            subject = f"instead {headers}"
        elif meaning.kind is ColumnKind.UNCLEAR and is_like:
            which = "it" if len(offer) == 1 else "the first"
            sentences.append(f"{headers} {verb} not read: {which} {meaning.note}.")
        else:
            sentences.append(f"{headers} {verb} not read.")
        introduced.add(first)
        labels = listed(in_a_sentence(KNOWN[candidate.name].label) for candidate in offer)
        options = " ".join(candidate.source.option(candidate.name) for candidate in offer)
        sentences.append(f"If {subject} {verb} the {labels}, give {options}.")
        if len(offer) == 1 and offer[0].name == "acd" and first.could_be("aqd"):
            # An option is believed, so no check of the depth would follow it.
            sentences.append("If it starts at the endothelium, write aqd for acd.")
    return " ".join(sentences)
