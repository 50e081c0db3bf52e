"""The Methods of a manuscript. Each part is a generator: to add a sentence, yield it there."""

from collections.abc import Iterator

from moeaelp.cohort.wording import counted, listed
from moeaelp.reporting.prose.eyes import eye_sentences, outcome_sentences
from moeaelp.reporting.prose.fitted_methods import (
    equation_sentences,
    method_sentences,
    search_sentences,
)
from moeaelp.reporting.prose.formulas import formula_sentences
from moeaelp.reporting.prose.references import SOFTWARE, Cited, References, Sentence
from moeaelp.reporting.prose.statistics import significance_sentences, validation_sentences
from moeaelp.reporting.tables.grids import grid_keys
from moeaelp.reporting.view import View
from moeaelp.runs.manifests import BatchManifest

_LIBRARIES = ("pymoo", "numpy", "scipy", "scikit-learn")


def methods_parts(view: View, references: References) -> dict[str, list[str]]:
    """The paragraphs under each heading."""
    parts = {
        "Eyes": [eye_sentences, outcome_sentences],
        "Predictions": [equation_sentences, method_sentences, search_sentences, formula_sentences],
        "Statistics": [validation_sentences, significance_sentences],
    }
    if isinstance(view.facts, BatchManifest):
        parts = {"Design": [_batch_sentences]}
    return {
        heading: [text for write in writers if (text := references.paragraph(write(view)))]
        for heading, writers in (parts | {"Software": [_software_sentences]}).items()
    }


def methods_paragraphs(view: View) -> list[str]:
    references = References()
    parts = methods_parts(view, references)
    return [text for paragraphs in parts.values() for text in paragraphs] + references.listed()


def _software_sentences(view: View) -> Iterator[Sentence]:
    versions, seed = view.facts.versions, view.facts.seed
    libraries = listed(f"{name} {versions[name]}" for name in _LIBRARIES if name in versions)
    seeds = listed(seed) if isinstance(seed, list) else seed
    yield Cited(f"The analysis used moeaelp {versions['moeaelp']}", SOFTWARE)
    yield f"It ran on {libraries}, with random seed {seeds}."


def _batch_sentences(view: View) -> Iterator[Sentence]:
    cells = view.table("cells")
    source = " of simulated eyes" if view.simulated else ""
    yield f"We ran {counted(len(cells), 'comparison')}{source}."
    for key in grid_keys(view):
        yield f"The setting {key} took the values {listed(cells[key].unique())}."
    yield f"The methods were {view.labels(view.methods)}."
    yield (
        "Within a comparison all methods had the same splits, and comparisons that differ only in "
        "their predictors had the same eyes."
    )
    yield from significance_sentences(view)
