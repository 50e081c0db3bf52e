"""One search for the front, and the rules that each pick a solution from it."""

from dataclasses import dataclass

import numpy as np

from moeaelp.arrays import Eyes
from moeaelp.methods.design import Design
from moeaelp.methods.fitted import FittedMethod
from moeaelp.methods.method import Columns, Fit
from moeaelp.methods.model import Model
from moeaelp.search.choosing import choose
from moeaelp.search.front import Front, find_front
from moeaelp.search.indicators import against_reference, non_dominated
from moeaelp.targets import Target


@dataclass(frozen=True)
class Pareto(FittedMethod):
    """With `scores_search`, the fit also records how good and how quick its algorithm was."""

    scores_search: bool = False
    uses_kernels = True

    def learn(self, eyes: Eyes, target: Target, design: Design, rng: np.random.Generator) -> Fit:
        settings = self.settings
        front = find_front(
            design.matrix,
            design.observed,
            ratio=design.ratio,
            start=design.least_squares,
            errors=settings.errors,
            preset=settings.preset,
            algorithm=settings.algorithm,
            population=settings.population,
            generations=settings.generations,
            rng=rng,
            threads=self.threads,
        )
        notices = []
        if settings.errors == "signed" and design.ratio is None:
            notices.append(
                "With signed errors and a linear target the front is one point, least squares, "
                "and every Pareto rule returns it."
            )
        models = {n: Model(target=target, rule=design.rule(choose(front, n))) for n in self.names}
        tables = _search_tables(front) if self.scores_search else {}
        return Fit(models, notices, tables, search=(design, front))


def _search_tables(front: Front) -> dict[str, Columns]:
    """The algorithm's own last population, without the solutions that were known before it ran."""
    if front.search is None or front.reference is None:
        return {}
    search, reference = front.search, front.reference.front()
    found = search.values[non_dominated(search.values)]
    scores = against_reference(found, reference)
    scores |= {"evaluations": search.evaluations, "seconds": search.seconds}
    f1, f2 = np.vstack([found, reference]).T.tolist()
    is_reference = (np.arange(len(f1)) >= len(found)).tolist()
    return {
        "search_scores": {name: [value] for name, value in scores.items()},
        "search_points": {"f1": f1, "f2": f2, "is_reference": is_reference},
    }
