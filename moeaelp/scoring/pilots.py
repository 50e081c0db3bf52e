"""What a pilot's verdicts say about the study that is to follow it."""

from collections.abc import Sequence
from dataclasses import dataclass

from scipy import special

from moeaelp.errors import InputError
from moeaelp.runs.manifests import CohortManifest
from moeaelp.runs.run import Run
from moeaelp.scoring.lead_method import lead_method
from moeaelp.scoring.table_parts import FEWEST_PATIENTS_TO_TEST
from moeaelp.scoring.verdict_tables import BEST_FORMULA
from moeaelp.stats.study_sizes import Metric
from moeaelp.stats.verdicts import LEVEL

_BOUNDS = {"mae": ["low", "high"], "sd": ["sd_low", "sd_high"]}


@dataclass(frozen=True)
class Pilot:
    """`difference` is the first method's metric minus the second's, with its 95 % interval."""

    facts: CohortManifest
    methods: tuple[str, str]
    eyes: int
    difference: float
    low: float
    high: float

    @classmethod
    def of(cls, run: Run, methods: Sequence[str], metric: Metric) -> "Pilot":
        facts, rows = run.facts, run.table("verdicts")
        if not isinstance(facts, CohortManifest) or "sd_low" not in rows:
            raise InputError(
                "A pilot is a cohort, or a run of compare, fit or evaluate by this version of "
                f"moeaelp. This run of {facts.command} has no verdicts to plan from."
            )
        if not len(rows):
            raise InputError(
                f"A pilot needs two methods and at least {FEWEST_PATIENTS_TO_TEST} patients. It "
                f"has {', '.join(facts.methods)}, and {facts.patients:,}."
            )
        mae = dict(zip(rows["method"], rows["mae"], strict=True))
        first, second = _pair(facts, {name: mae[name] for name in facts.methods}, methods)
        # The row against the best formula is widened for the pick. Its mirror image is not.
        rows = rows[rows["method"].isin([first, second]) & rows["against"].isin([first, second])]
        row = rows[rows["role"] != BEST_FORMULA].iloc[0]
        sign = 1 if row["method"] == first else -1
        low, high = sorted(sign * row[_BOUNDS[metric]])
        difference = sign * row[f"{metric}_difference"]
        return cls(facts, (first, second), int(row["eyes"]), difference, low, high)

    @property
    def both_eyes(self) -> float:
        """The share of eyes whose fellow is in the pilot too."""
        return min(2 * (1 - self.facts.patients / self.facts.eyes), 1)

    @property
    def spread(self) -> float:
        """As in `PairedStudy`."""
        degrees = self.eyes * (1 - self.both_eyes / 2) - 1
        return (self.high - self.low) / 2 / special.stdtrit(degrees, 1 - LEVEL / 2) * self.eyes**0.5


def _pair(facts: CohortManifest, mae: dict[str, float], wanted: Sequence[str]) -> tuple[str, str]:
    if wanted:
        if len(wanted) != 2 or not {*wanted} <= {*mae}:
            raise InputError(f"--methods takes two of the pilot's methods: {', '.join(mae)}.")
        return wanted[0], wanted[1]
    lead = lead_method(mae, facts.kept_method)
    others = [name for name in mae if name != lead]
    formulas = [name for name in others if name in facts.formulas]
    return lead, min(formulas or others, key=mae.__getitem__)
