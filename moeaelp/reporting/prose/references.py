"""The works that the text cites, numbered as they first appear."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

MAIN_PAPER = "Prediction of Effective Lens Position Using Multiobjective Evolutionary Algorithm."
WEIGHTED_HAIGIS = (
    "Determination of Personalized IOL-Constants for the Haigis Formula under Consideration of "
    "Measurement Precision. doi:10.1371/journal.pone.0158988"
)
LEARNED_POSITION = (
    "Lou W, Zhou W, Wu M, Jin H. A New Intraocular Lens Power Formula Integrating an Artificial "
    "Intelligence–Powered Estimation for Effective Lens Position Based on Chinese Eyes."
)
ERROR_METRICS = "IOL Power Prediction Error Metrics: PE, MAE, SD, RMSE. Web page."
SOFTWARE = (
    "The moeaelp developers. moeaelp: a clinic's own effective lens position equation, by NSGA-II. "
    "Software."
)


class Cited(NamedTuple):
    """A sentence, without its full stop, and the work that it rests on."""

    words: str
    source: str


Sentence = str | Cited


@dataclass
class References:
    numbers: dict[str, int] = field(default_factory=dict)

    def paragraph(self, sentences: Iterable[Sentence]) -> str:
        return " ".join(map(self._with_number, sentences))

    def listed(self) -> list[str]:
        return [f"[{number}] {source}" for source, number in self.numbers.items()]

    def _with_number(self, sentence: Sentence) -> str:
        if isinstance(sentence, str):
            return sentence
        number = self.numbers.setdefault(sentence.source, len(self.numbers) + 1)
        return f"{sentence.words} [{number}]."
