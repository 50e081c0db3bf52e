"""The plan command: how many eyes a study needs."""

import os
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from moeaelp.commands.saving import CohortSource, keep
from moeaelp.errors import InputError
from moeaelp.reporting.prose.protocol import protocol_sentence
from moeaelp.reporting.view import View
from moeaelp.runs.manifests import PilotFacts, PlanManifest, identity
from moeaelp.runs.run import Run
from moeaelp.runs.stored_runs import load_run
from moeaelp.scoring.pilots import Pilot
from moeaelp.settings.commands import EvaluateSettings, RivalSettings
from moeaelp.settings.keywords import command_with_optional_input
from moeaelp.settings.sample_size import (
    ASSUMED,
    USUAL_DIFFERENCE,
    USUAL_PREDICTORS,
    USUAL_SD,
    PlanSettings,
)
from moeaelp.stats.study_sizes import MAE_PER_SD, FittingStudy, PairedStudy, patients_of

PilotSource: TypeAlias = "CohortSource | Run | None"

MOST_EYES = 100_000_000
_MULTIPLES = (0.5, 0.75, 1, 1.5, 2)  # of what was asked for, in the table of alternatives
_CURVE = np.linspace(0.02, 2.5, 125)  # multiples of the eyes needed
_OF_A_COMPARISON = {*ASSUMED, "difference", "metric", "power", "alpha"} - {"both_eyes"}


@command_with_optional_input(PlanSettings)
def plan(pilot: PilotSource = None, *, settings: PlanSettings) -> Run:
    """The eyes needed to detect a difference between two formulas, or to fit an equation.

    `pilot` is a cohort with the options of `evaluate`, or a finished run. Without one, the answer
    rests on `sd` and `correlation`. The table `plan` has the eyes and a sentence for a protocol,
    `alternatives` has the eyes for other aims, and `curve` has what the figure shows.

    >>> plan(difference=0.03, sd=0.4, correlation=0.85).plan["eyes"].item()
    297
    """
    given = settings.model_fields_set
    found = _pilot(pilot, settings)
    unit = found.facts.target.unit if found else settings.unit
    both_eyes = found.both_eyes if found else settings.both_eyes
    asks_fit = bool(given & {"predictors", "within"})
    asks_comparison = bool(found or given & _OF_A_COMPARISON)
    parts = []
    if asks_comparison or not asks_fit:
        parts.append(_comparison_tables(settings, found))
    if asks_fit or not asks_comparison:
        predictors = settings.predictors or USUAL_PREDICTORS
        parts.append(
            _fit_tables(
                FittingStudy(predictors, both_eyes, settings.fellow_correlation), settings.within
            )
        )
    tables = {name: pd.concat([p[name] for p in parts], ignore_index=True) for name in parts[0]}
    tables["plan"].insert(
        2, "patients", [patients_of(n, both_eyes) for n in tables["plan"]["eyes"]]
    )

    manifest = PlanManifest(
        **identity("plan", settings, found.facts.id if found else ""),
        seed=settings.seed,
        simulated=bool(found and found.facts.simulated),
        methods=list(found.methods) if found else [],
        notices=found.facts.notices if found else [],
        public_notices=found.facts.public_notices if found else [],
        unit=unit,
        both_eyes=both_eyes,
        pilot=PilotFacts(
            eyes=found.eyes, difference=found.difference, low=found.low, high=found.high
        )
        if found
        else None,
    )
    view = View(Run(manifest, tables))
    sentences = [protocol_sentence(view, row) for row in tables["plan"].itertuples()]
    return keep(
        Run(manifest, tables | {"plan": tables["plan"].assign(sentence=sentences)}), settings
    )


def _pilot(source: PilotSource, settings: PlanSettings) -> Pilot | None:
    given = settings.model_fields_set
    for_a_cohort = sorted(given & RivalSettings.model_fields.keys() - {"seed"})
    if source is None:
        _refuse([*for_a_cohort, *given & {"methods"}], "needs a pilot. Name its file")
        return None
    _refuse([name for name in ASSUMED if name in given], "is taken from the pilot. Leave it out")
    if isinstance(source, Run) or (isinstance(source, str | os.PathLike) and Path(source).is_dir()):
        _refuse(for_a_cohort, "goes with a cohort, and this pilot is a finished run")
        run = source if isinstance(source, Run) else load_run(source)
    else:
        from moeaelp.cohort.reading import read_cohort
        from moeaelp.commands.evaluate import evaluate_cohort

        shared = {
            name: getattr(settings, name) for name in given & RivalSettings.model_fields.keys()
        }
        # No resample reaches the plan, so the fewest will do.
        scoring = EvaluateSettings.model_construct(**shared, resamples=100)
        run = evaluate_cohort(read_cohort(source, settings), scoring)
    return Pilot.of(run, settings.methods, settings.metric)


def _refuse(options: list[str], reason: str) -> None:
    if options:
        raise InputError(f"--{options[0].replace('_', '-')} {reason}.")


def _comparison_tables(settings: PlanSettings, pilot: Pilot | None) -> dict[str, pd.DataFrame]:
    metric, sd = settings.metric, settings.sd or USUAL_SD[settings.unit]
    if pilot:
        difference, largest = settings.difference or abs(pilot.difference), np.inf
        if not pilot.spread or not difference:
            raise InputError(
                f"In the pilot, {' and '.join(pilot.methods)} do not differ at all, so it cannot "
                "tell how many eyes a difference would take. Name others with --methods."
            )
    else:
        difference = settings.difference or USUAL_DIFFERENCE[settings.unit]
        largest = sd * MAE_PER_SD if metric == "mae" else sd
        if difference >= largest:
            raise InputError(
                f"--difference {difference:g} is impossible: with an SD of {sd:g}, the worse "
                f"formula's {metric.upper()} is itself only {largest:.3g} {settings.unit}."
            )

    def study_of(size: float) -> PairedStudy:
        if pilot:
            return PairedStudy(metric, size, pilot.spread, pilot.both_eyes, settings.alpha)
        return PairedStudy.from_assumptions(
            metric,
            size,
            sd=sd,
            correlation=settings.correlation,
            kurtosis=settings.kurtosis,
            both_eyes=settings.both_eyes,
            fellow_correlation=settings.fellow_correlation,
            alpha=settings.alpha,
        )

    study = study_of(difference)
    if study.power(MOST_EYES) < settings.power:
        raise InputError(
            f"A difference of {difference:.3g} would take more than {MOST_EYES:,} eyes. Give the "
            "smallest --difference that matters."
        )
    eyes = study.eyes(settings.power)
    row = {"aim": metric, "eyes": eyes, "difference": difference, "power": settings.power}
    row |= {"alpha": settings.alpha, "spread": study.spread}
    if not pilot:
        row |= {"sd": sd, "correlation": settings.correlation}
    alternatives = [
        {"aim": metric, "size": size, "power": power, "eyes": study_of(size).eyes(power)}
        for size in difference * np.array(_MULTIPLES)
        for power in sorted({settings.power, 0.8, 0.9})
        if size < largest
    ]
    sizes = np.unique(np.ceil(eyes * _CURVE).astype(int))
    return {
        "plan": pd.DataFrame([row]),
        "alternatives": pd.DataFrame(alternatives),
        "curve": pd.DataFrame({"aim": metric, "eyes": sizes, "value": study.power(sizes)}),
    }


def _fit_tables(study: FittingStudy, within: float) -> dict[str, pd.DataFrame]:
    eyes = study.eyes(within)
    row = {"aim": "fit", "eyes": eyes, "predictors": study.predictors, "within": within}
    alternatives = [
        {"aim": "fit", "size": size, "power": np.nan, "eyes": study.eyes(size)}
        for size in within * np.array(_MULTIPLES)
    ]
    sizes = np.unique(np.ceil(eyes * _CURVE).astype(int))
    curve = pd.DataFrame({"aim": "fit", "eyes": sizes, "value": study.excess(sizes)})
    return {
        "plan": pd.DataFrame([row]),
        "alternatives": pd.DataFrame(alternatives),
        "curve": curve[curve["value"] <= 4 * within],
    }
