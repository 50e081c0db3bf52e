"""A run as a report sees it: the methods shown, their names, and the eyes behind each score."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

import pandas as pd

from moeaelp.arrays import Floats
from moeaelp.cohort.wording import counted, listed
from moeaelp.errors import InputError
from moeaelp.planning.description import SPHERE, refraction_label
from moeaelp.planning.splits import FOLDS
from moeaelp.reporting.formatting import decimals_for, fixed, span, with_unit
from moeaelp.reporting.labels import column_words, method_label
from moeaelp.runs.manifests import (
    CohortManifest,
    CompareManifest,
    ConstantsManifest,
    EvaluateManifest,
    TrainingManifest,
)
from moeaelp.runs.run import Run
from moeaelp.runs.sharing import EyesWithheld, for_sharing
from moeaelp.runs.table_schemas import schema_of
from moeaelp.scoring.lead_method import lead_method, named_lead
from moeaelp.settings.names import FORMULA_NAMES, METHODS, PARETO_RULES, RECOMMENDED, SAVED_EQUATION
from moeaelp.targets import BACK_CALCULATED, MEASURED_POSITIONS, REFRACTION

PARETO_METHODS = (RECOMMENDED, *PARETO_RULES)
SIMULATED = "Simulated eyes"
_MOST_FEATURED = 6
_POSITIONS = (BACK_CALCULATED, *MEASURED_POSITIONS)


class View:
    def __init__(
        self,
        run: Run,
        methods: Sequence[str] = (),
        labels: Mapping[str, str] | None = None,
        split: int | None = None,
    ) -> None:
        """`methods` are the only ones to show, and `labels` gives some of them other names.
        `split` is the one whose search is drawn."""
        self._labels = dict(labels or {})
        facts = run.facts
        self.run, self.facts, self.settings = run, facts, facts.settings
        self.simulated, known = facts.simulated, facts.methods
        if unknown := [name for name in (*methods, *self._labels) if name not in known]:
            raise InputError(f"The run has no method {unknown[0]}. It has {', '.join(known)}.")
        if self._labels and len(set(map(self.label, known))) < len(known):
            raise InputError("--labels would give two methods the same name.")
        self.methods = [name for name in known if name in methods or not methods]
        self.hidden = [name for name in known if name not in self.methods]
        self.unit = facts.target.unit if isinstance(facts, CohortManifest) else ""
        self.is_fitted_here = isinstance(facts, TrainingManifest)
        self.scheme = facts.scheme if isinstance(facts, CompareManifest) else ""
        self.splits = facts.splits if isinstance(facts, CompareManifest) else 0
        if split and split > self.splits:
            raise InputError(f"There is no split {split}: the run has {self.splits or 'none'}.")
        self.asked_for, self.split = tuple(methods), split
        self._tables: dict[str, pd.DataFrame] = {}
        self.for_sharing = facts.for_sharing
        # In a report for sharing, only code that summarises eyes may turn to this.
        self.with_eyes = self

    @cached_property
    def shared(self) -> "View":
        """This view, with nothing about single eyes."""
        if self.for_sharing:
            return self
        choices = self.asked_for, self._labels, self.split
        shared, whole = View(for_sharing(self.run), *choices), View(self.run, *choices)
        shared.with_eyes, whole.for_sharing = whole, True
        return shared

    @property
    def study(self) -> CohortManifest:
        return self.facts.as_kind(CohortManifest)

    @property
    def training(self) -> TrainingManifest:
        return self.facts.as_kind(TrainingManifest)

    @property
    def comparison(self) -> CompareManifest:
        return self.facts.as_kind(CompareManifest)

    def label(self, method: str) -> str:
        return self._labels.get(method) or method_label(method)

    def labels(self, methods: Iterable[str]) -> str:
        names = [self.label(method) for method in methods]
        return listed(names, most=len(names))

    def table(self, stem: str) -> pd.DataFrame:
        """The rows of the methods shown. It has none if this run lacks the table."""
        if self._withholds(stem):
            raise EyesWithheld(stem)
        if stem not in self._tables:
            table = self.run.table(stem)
            for column in ("method", "method_a", "method_b", "formula", "rule"):
                if self.asked_for and column in table:
                    table = table[table[column].isin(self.asked_for)]
            self._tables[stem] = table
        return self._tables[stem]

    def has(self, stem: str) -> bool:
        return not self._withholds(stem) and len(self.table(stem)) > 0

    def _withholds(self, stem: str) -> bool:
        return self.facts.for_sharing and schema_of(stem).about_single_eyes

    @cached_property
    def scores(self) -> pd.DataFrame:
        """By method: over splits where there are splits, and else over eyes."""
        return self.table("summary" if self.has("summary") else "accuracy").set_index("method")

    @cached_property
    def mae(self) -> dict[str, float]:
        return self.scores["mae"].to_dict()

    @cached_property
    def lead(self) -> str:
        """The method that the report is about."""
        return lead_method(self.mae, self.facts.kept_method)

    @property
    def lead_is_picked(self) -> bool:
        """Whether the lead was chosen for its score, which flatters it."""
        return not named_lead(self.methods, self.facts.kept_method) and len(self.methods) > 1

    def best(self, methods: Sequence[str]) -> str:
        return min(methods, key=self.mae.__getitem__)

    @cached_property
    def formulas(self) -> list[str]:
        """Built-in formulas and columns of predictions."""
        if isinstance(self.facts, CohortManifest):
            return [name for name in self.methods if name in self.facts.formulas]
        return [name for name in self.methods if name in FORMULA_NAMES or name not in METHODS]

    @property
    def built_in_formulas(self) -> list[str]:
        """Those that moeaelp calculated. In an evaluation, a column may bear a formula's name."""
        is_evaluation = isinstance(self.facts, EvaluateManifest)
        calculated = self.settings["formula"] if is_evaluation else FORMULA_NAMES
        return [name for name in self.methods if name in calculated]

    @cached_property
    def best_formula(self) -> str | None:
        """The best one other than the lead."""
        formulas = [name for name in self.formulas if name != self.lead]
        return self.best(formulas) if formulas else None

    @property
    def reference(self) -> str | None:
        return self.facts.reference if isinstance(self.facts, CohortManifest) else None

    @property
    def margin(self) -> float:
        """The difference in MAE that counts as none; 0 if the run has no such margin."""
        return (self.facts.margin or 0.0) if isinstance(self.facts, CohortManifest) else 0.0

    @cached_property
    def in_use(self) -> str | None:
        """What the clinic uses now: the formula given as --reference, or else its first column."""
        if self.settings.get("reference") and self.reference in self.study.formulas:
            chosen = [self.reference]
        elif self.lead in self.formulas:  # a contest of formulas says nothing of which is in use
            chosen = []
        else:
            chosen = [name for name in self.study.formulas if name not in METHODS][:1]
        return next((name for name in chosen if name in self.methods), None)

    @cached_property
    def rivals(self) -> list[str]:
        """The lead's rivals in the main paper's figures, with the reference first."""
        others = [name for name in self.methods if name != self.lead]
        wanted = [self.reference, "ols", "ridge", self.best_formula]
        found = [name for name in dict.fromkeys(wanted) if name and name in others]
        return found or ([self.best(others)] if others else [])

    @cached_property
    def chief_methods(self) -> list[str]:
        """The lead, the best formula and what is in use; failing those, the lead's first rival."""
        wanted = [name for name in (self.best_formula, self.in_use) if name] or self.rivals[:1]
        return list(dict.fromkeys([self.lead, *wanted]))

    @cached_property
    def featured(self) -> list[str]:
        """The methods that figures show, with the lead first. Most fitted ones are much alike."""
        by_error = sorted(self.methods, key=self.mae.__getitem__)
        if self.asked_for or not self.is_fitted_here or len(self.methods) <= _MOST_FEATURED:
            return list(dict.fromkeys([self.lead, *by_error]))
        plain = [name for name in (self.reference, "ols") if name and name in self.methods]
        formulas = [name for name in by_error if name in self.formulas]
        ahead = [name for name in by_error if self.mae[name] < self.mae[self.lead] - self.margin]
        wanted = dict.fromkeys([*self.chief_methods, *ahead[:1], *plain, *formulas])
        shown = list(wanted)[:_MOST_FEATURED]
        return [self.lead, *(name for name in by_error if name in shown[1:])]

    @property
    def subject(self) -> str:
        """What a sentence calls the lead."""
        is_one_equation = self.lead not in self.formulas and not self.lead_is_picked
        return "the equation" if is_one_equation else self.label(self.lead)

    @cached_property
    def outcome(self) -> str:
        is_labelled_here = self.is_refraction and self.with_eyes.has("headers")
        return (
            refraction_label(self.with_eyes.table("headers"))
            if is_labelled_here
            else self.study.target.label
        )

    @property
    def is_refraction(self) -> bool:
        return isinstance(self.facts, CohortManifest) and self.facts.target.name == REFRACTION

    @property
    def is_sphere(self) -> bool:
        """Whether a sphere stands in for the spherical equivalent."""
        return self.is_refraction and self.outcome == SPHERE

    @property
    def is_of_a_lens(self) -> bool:
        """Whether methods predict a lens position, and not another outcome such as a vault."""
        return self.is_refraction or self.study.target.name in _POSITIONS

    @property
    def scope(self) -> str:
        """A sentence on what was predicted, and in how many eyes."""
        if not isinstance(self.facts, CohortManifest):
            return ""
        return f"{with_unit(self.outcome, self.unit)} in {self.eyes(self.facts.eyes)}."

    @cached_property
    def knows_patients(self) -> bool:
        """Whether the cohort says whose eyes they are. If not, each row passes for a patient."""
        is_named = (self.with_eyes.table("headers")["taken_as"] == "patient").any()
        return bool(is_named) or self.study.patients < self.study.eyes

    @property
    def participants(self) -> str:
        patients = f" of {counted(self.study.patients, 'patient')}" if self.knows_patients else ""
        return self.eyes(self.study.eyes) + patients

    @property
    def direction_note(self) -> str:
        meaning = {
            REFRACTION: ": positive is more hyperopic than predicted, and negative more myopic",
            **dict.fromkeys(_POSITIONS, ": positive is a lens deeper in the eye than predicted"),
        }
        return f"An error is observed minus predicted{meaning.get(self.study.target.name, '')}."

    def direction(self, error: float) -> str:
        """A mean error in words that lead up to "than predicted"."""
        size = self.amount(abs(error), -1 if self.decimals else 0)
        if self.is_refraction:
            return f"the outcome was {size} more {'hyperopic' if error > 0 else 'myopic'}"
        if self.study.target.name in _POSITIONS:
            return f"the lens sat {size} {'deeper' if error > 0 else 'shallower'}"
        return f"the outcome was {size} {'higher' if error > 0 else 'lower'}"

    @cached_property
    def decimals(self) -> int:
        return decimals_for(self.unit, min(self.mae.values()))

    def amount(self, value: float, more_decimals: int = 0) -> str:
        return f"{fixed(value, self.decimals + more_decimals)} {self.unit}".rstrip()

    def interval(self, low: float, high: float) -> str:
        return f"{span(low, high, self.decimals)} {self.unit}".rstrip()

    def limit(self, value: float) -> str:
        return f"{value:.3g} {self.unit}".rstrip() if value < 1000 else self.amount(value)

    def eyes(self, count: int) -> str:
        return counted(count, "simulated eye" if self.simulated else "eye")

    def outcomes(self, method: str) -> tuple[Floats, Floats]:
        """Observed and predicted, once for each eye of the table `eyes`."""
        table = self.table(self.study.eye_predictions)
        own = (table["method"] == method).to_numpy()
        return table["observed"].to_numpy(float)[own], table["predicted"].to_numpy(float)[own]

    @property
    def has_outcomes(self) -> bool:
        """Whether what was observed is known, as it is not where only errors were supplied."""
        return self.has("accuracy") and bool(self.table("accuracy")["r2"].notna().any())

    def errors(self, method: str) -> Floats:
        table = self.table(self.study.eye_predictions)
        if "error" in table:
            return table["error"].to_numpy(float)[(table["method"] == method).to_numpy()]
        observed, predicted = self.outcomes(method)
        return observed - predicted

    @cached_property
    def scored(self) -> str:
        """A sentence on how the eyes were predicted, for the note of each table over eyes."""
        eyes = self.eyes(int(self.table("accuracy")["eyes"].iloc[0]))
        if isinstance(self.facts, ConstantsManifest):
            return f"In-sample: the constants were optimised on these same {eyes}."
        if isinstance(self.facts, EvaluateManifest):
            said = f"Predictions were scored on {eyes}."
            if self.facts.zeroed_on == "cohort":
                said += " In-sample: mean errors were zeroed on these same eyes."
            elif self.facts.zeroed_on:
                said += " Mean errors were zeroed on a separate set."
            if (seen := self.facts.training_eyes_scored) and SAVED_EQUATION in self.methods:
                said += f" In-sample: a saved equation was trained on {seen:,} of these eyes."
            return said
        if self.scheme == "external":
            return f"Scores are from an external cohort of {eyes}, with nothing re-optimised."
        if self.scheme == "hold-out":
            return f"Each of {eyes} was predicted with its own group left out of training."
        return f"Each of {eyes} was predicted once, in {self.folds}-fold cross-validation."

    @property
    def basis(self) -> str:
        """A sentence on which errors stand behind `scores`."""
        if not self.splits or self.scheme == "external":
            return self.scored
        if self.scheme == "hold-out":
            group = column_words(self.settings["hold_out"])
            return (
                f"Each {group} was left out of the fit in turn, and then predicted. Errors are "
                "means over these groups."
            )
        return (
            f"Errors are on eyes that the fit had not seen, over {counted(self.splits, 'split')} "
            f"with {self.train_eyes} eyes for fitting."
        )

    @property
    def train_eyes(self) -> str:
        return " to ".join(f"{n:,}" for n in dict.fromkeys(self.comparison.train_eyes))

    @property
    def folds(self) -> int:
        return min(FOLDS, self.study.patients)

    @property
    def per_eye_caveat(self) -> str:
        if self.scheme == "external":
            return "Tests over eyes judge these fitted equations, not how they vary with training."
        if self.is_fitted_here:
            return (
                "Tests and intervals over eyes ignore the variation between training sets, so on "
                "cross-validated predictions they can overstate the evidence."
            )
        return ""
