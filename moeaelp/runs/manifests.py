"""What a run records of itself in manifest.json, with one class for each command."""

import hashlib
import json
from functools import cache
from importlib import metadata
from typing import Any, ClassVar, Literal, Self, TypedDict, TypeVar

from pydantic import BaseModel, ConfigDict, model_validator

from moeaelp.notices import public_among
from moeaelp.settings.checking import Settings
from moeaelp.settings.names import EQUATION_FILE
from moeaelp.settings.output import PoolSettings
from moeaelp.storage.formats import Content, StoredFormat

FORMAT = "moeaelp-run"
_LIBRARIES = (
    *("moeaelp", "numpy", "scipy", "pandas", "numba", "pymoo", "moocore"),
    *("scikit-learn", "matplotlib", "joblib"),
)

Kind = TypeVar("Kind", bound="Manifest")


def _from_format_1(manifest: Content) -> Content:
    """Format 1 had no checksums. A fit's equation is listed with none, so that it is read."""
    return manifest | {
        "checksums": {EQUATION_FILE: None} if manifest.get("command") == "fit" else {}
    }


RUN_FORMAT = StoredFormat((_from_format_1,))


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class TargetFacts(_Record):
    name: str
    label: str
    unit: str
    optics: str
    train_on: str | None
    front_unit: str


class Manifest(_Record):
    """A field added to any manifest needs a default, or a migration in `RUN_FORMAT`."""

    title: ClassVar[str]

    format: str = FORMAT
    format_version: int = RUN_FORMAT.version
    command: str
    id: str  # stands for all that decides the numbers: two runs with one id may share a folder
    settings: dict[str, Any]  # the options as that version of moeaelp named them
    seed: int | list[int]  # a batch lists those of its cells
    cohort_hash: str
    versions: dict[str, str]
    simulated: bool
    methods: list[str]
    notices: list[str]
    public_notices: list[str] = []  # those of them that a shared report may show
    for_sharing: bool = False
    tables: dict[str, list[str]] | None = None  # once the run is saved, each one's text columns
    checksums: dict[str, int | None] = {}  # of the files that hold the results

    @model_validator(mode="before")
    @classmethod
    def _note_public_notices(cls, fields: dict[str, Any]) -> dict[str, Any]:
        return {"public_notices": public_among(fields.get("notices", ()))} | fields

    @property
    def kept_method(self) -> str | None:
        """The method whose equation the run saves, if it saves one."""
        return None

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude={"tables"} if self.tables is None else None)

    def as_kind(self, kind: type[Kind]) -> Kind:
        """This manifest, for code that only runs of that kind reach."""
        if not isinstance(self, kind):
            raise TypeError(f"A run of {self.command} has no {kind.__name__}.")
        return self

    def with_notices(self, notices: list[str]) -> Self:
        public = self.public_notices + public_among(notices)
        return self.model_copy(update={"notices": self.notices + notices, "public_notices": public})

    def unsaved(self) -> Self:
        return self.model_copy(update={"tables": None, "checksums": {}})


class CohortManifest(Manifest):
    """A run that scores one prediction for each eye of a cohort."""

    eye_predictions: ClassVar[str] = "predictions"  # the table that holds them

    eyes: int
    patients: int
    target: TargetFacts
    formulas: list[str]  # the methods that are built-in formulas or columns of predictions
    limits: list[float]
    reference: str | None = None
    margin: float | None = None  # None where nothing is judged, and in format 1 outside compare


class TrainingManifest(CohortManifest):
    """A run that fits methods to some eyes and predicts others."""

    eye_predictions = "out_of_fold"

    predictors: list[str]
    coefficients: int  # how many a linear equation has


class CompareManifest(TrainingManifest):
    title = "Comparison of methods"

    scheme: Literal["random", "hold-out", "external"]
    splits: int
    groups: list[str]  # with --hold-out, the group that each split leaves out
    train_eyes: list[int]  # the fewest and the most in any split
    external_eyes: int | None
    reference: str
    margin: float
    large_error: float


class DemoManifest(CompareManifest):
    """A comparison on eyes that it simulated itself."""


class SelectManifest(CompareManifest):
    title = "Selection of predictors"

    forced: list[str]
    optics_needs: list[str] = []  # what a refraction needs besides the predictors


class FitManifest(TrainingManifest):
    title = "Fitted equation"

    method: str

    @property
    def kept_method(self) -> str:
        return self.method


class EvaluateManifest(CohortManifest):
    title = "Evaluation of predictions"

    zeroed_on: Literal["cohort", "separate set"] | None
    training_eyes_scored: int


class ConstantsManifest(CohortManifest):
    title = "Lens constants"

    optics: dict[str, str]  # by formula


class BatchManifest(Manifest):
    title = "Batch of comparisons"

    grid: list[str]
    named_in_grid: list[str] = []  # the keys whose values the study file gave names to


class PilotFacts(_Record):
    """The first method's MAE or SD minus the second's, with its 95 % interval."""

    eyes: int
    difference: float
    low: float
    high: float


class PlanManifest(Manifest):
    title = "Eyes needed"

    unit: str
    both_eyes: float  # the share of eyes whose fellow is in the study too
    pilot: PilotFacts | None


MANIFESTS: dict[str, type[Manifest]] = {
    "demo": DemoManifest,
    "compare": CompareManifest,
    "select": SelectManifest,
    "fit": FitManifest,
    "evaluate": EvaluateManifest,
    "constants": ConstantsManifest,
    "batch": BatchManifest,
    "plan": PlanManifest,
}


class Identity(TypedDict):
    command: str
    id: str
    settings: dict[str, Any]
    cohort_hash: str
    versions: dict[str, str]


def identity(command: str, settings: Settings, cohort_hash: str) -> Identity:
    """The fields with which every manifest starts."""
    sources = {*settings.sources(), "scheduler"}
    shown = {name: _recorded(value, name in sources) for name, value in settings.recorded().items()}
    deciding = {k: v for k, v in shown.items() if k not in (*PoolSettings.model_fields, "dry_run")}
    versions = library_versions()
    run_id = json.dumps(
        [command, deciding, cohort_hash, versions["moeaelp"], RUN_FORMAT.version], sort_keys=True
    )
    return Identity(
        command=command,
        id=digest(run_id),
        settings=shown,
        cohort_hash=cohort_hash,
        versions=versions,
    )


@cache
def library_versions() -> dict[str, str]:
    return {name: metadata.version(name) for name in _LIBRARIES}


def digest(*parts: str | bytes) -> str:
    encoded = (part.encode() if isinstance(part, str) else part for part in parts)
    return hashlib.sha256(b"\0".join(encoded)).hexdigest()


def _recorded(value: Any, is_source: bool) -> Any:
    are_constants = isinstance(value, dict) and all(isinstance(v, float) for v in value.values())
    # The cohort's hash covers what a source holds, and its path may have someone's name in it.
    if is_source and not are_constants:
        is_absent = value is None or (isinstance(value, tuple) and not value)
        return None if is_absent else "given"
    return list(value) if isinstance(value, tuple) else value
