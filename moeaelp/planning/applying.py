"""Getting a saved equation or a fixed formula ready for a cohort's eyes."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from moeaelp.arrays import Eyes
from moeaelp.cohort.table import Cohort
from moeaelp.cohort.wording import listed, quoted
from moeaelp.errors import InputError
from moeaelp.methods.equation import Equation
from moeaelp.methods.fixed import formula_model
from moeaelp.methods.model import Model
from moeaelp.methods.rules import LENS, PerLens
from moeaelp.notices import Public
from moeaelp.optics.formulas import FORMULAS, own_constants
from moeaelp.optics.published_lenses import PUBLISHED_LENSES, published_constants
from moeaelp.planning.sample import lens_labels, match_lenses
from moeaelp.runs.files import read_csv
from moeaelp.runs.run import Run
from moeaelp.settings.cohort_reading import USUAL_INDEX
from moeaelp.settings.commands import ApplySettings
from moeaelp.settings.fitting import checked_constants
from moeaelp.storage.replacing import settled
from moeaelp.targets import Target

POOLED = "pooled"
UNNAMED_LENS = "all"  # in constants.csv, for a cohort that names no lens


@dataclass(frozen=True)
class Applied:
    """A model, with what it must know of each eye's lens."""

    model: Model
    # The lenses for which it has numbers. With none, it takes every lens alike.
    lenses: tuple[str, ...]
    lens_column: str | None
    forced_lens: str | None
    notices: list[str]

    @property
    def choices(self) -> str:
        return f"Choose one with --iol-model: {quoted([*self.lenses, POOLED])}."

    def lens_needs(self, cohort: Cohort) -> tuple[list[str], list[str]]:
        """The numbers and the labels that tell each eye's lens."""
        column = self.lens_column or LENS
        if self.forced_lens or not self.lenses or not cohort.has(column):
            return [], []
        return ([], [LENS]) if column == LENS else ([column], [])

    def with_lenses(self, eyes: Eyes) -> Eyes:
        """`eyes` with each lens named as the model names it. An unknown lens is refused."""
        if not self.lenses:
            return eyes
        if self.forced_lens:
            labels = np.full(len(eyes["row"]), self.forced_lens)
        elif (self.lens_column or LENS) in eyes:
            labels = lens_labels(eyes, self.lens_column or LENS)
        elif len(self.lenses) == 1:
            labels = np.full(len(eyes["row"]), self.lenses[0])
            self.notices.append(f"No lens is named, so every eye is taken to have {labels[0]}.")
        else:
            raise InputError(f"The cohort does not say which lens each eye has. {self.choices}")
        labels = match_lenses(labels, [*self.lenses, POOLED])
        if unknown := sorted(set(np.unique(labels).tolist()) - {*self.lenses, POOLED}):
            raise InputError(
                f"There is no intercept or constant for {quoted(unknown)}. {self.choices}"
            )
        return {**eyes, LENS: labels}


def apply_equation(equation: Equation, cohort: Cohort, settings: ApplySettings) -> Applied:
    _check_index(equation.keratometric_index, cohort, "The equation was")
    if "a_constant" in equation.model.needs and settings.iol_model not in (None, POOLED):
        raise InputError(
            "This equation reads each eye's a_constant, which --iol-model cannot change. Put the "
            f"other lens's name and A constant in the file, or give --iol-model {POOLED}."
        )
    notices: list[str] = (
        [Public("This equation was fitted to simulated eyes.")] if equation.simulated else []
    )
    applied = Applied(
        equation.model, tuple(equation.lenses), equation.lens_column, settings.iol_model, notices
    )
    return _with_lenses_checked(applied, cohort)


def check_one_lens(applied: Applied, cohort: Cohort) -> None:
    """A model that knows no lens by name can give right powers for only one of several."""
    if applied.lenses or applied.forced_lens or "a_constant" in applied.model.needs:
        return
    if len(lenses := _lenses(cohort)) > 1:
        raise InputError(
            f"This was fitted to eyes that named no lens, so it cannot tell {quoted(lenses)} "
            f"apart. Keep the eyes with its own lens, by --where, or give --iol-model {POOLED} to "
            "treat every eye as having that lens."
        )


def _check_index(fitted: float | None, cohort: Cohort, what: str) -> None:
    """Refuses to assume the usual index for a model fitted at another: that can cost over 1 D."""
    if cohort.assumes_index and fitted not in (None, USUAL_INDEX):
        raise InputError(
            f"{what} fitted to K at the index {fitted:g}. Give --keratometric-index {fitted:g} "
            "if this file is from such a device too, or else its own index."
        )


def _with_lenses_checked(applied: Applied, cohort: Cohort) -> Applied:
    """Refuses, or warns, when the cohort names its lenses in a way that the model cannot use."""
    told = [name for name in (LENS, "a_constant") if cohort.has(name)]
    if applied.lenses:
        if told and not applied.forced_lens and applied.lens_column not in told:
            raise InputError(
                f"Lenses were told apart by {applied.lens_column}, and this cohort has only "
                f"{told[0]}. {applied.choices}"
            )
    elif (told or applied.forced_lens) and "a_constant" not in applied.model.needs:
        applied.notices.append(
            "This was fitted to eyes that named no lens, so it treats every lens as the one that "
            "they had. For any other lens, its predictions are wrong."
        )
    return applied


def apply_formula(
    name: str,
    target: Target,
    cohort: Cohort,
    settings: ApplySettings,
    will_optimise: bool = False,
    beside: Sequence[str] = (),
) -> Applied:
    """Constants come from --constants, else the cohort's A constants or the published table.

    `beside` names every formula that shares --constants.
    """
    formula = FORMULAS[name]
    lenses = [settings.iol_model] if settings.iol_model else _lenses(cohort)

    def ready(
        by_lens: dict[str, dict[str, float]],
        *notices: str,
        column: str = LENS,
        reads_a: bool = False,
    ) -> Applied:
        complete = {lens: formula.starting_constants(own) for lens, own in by_lens.items()}
        named = tuple(lens for lens in complete if lens != UNNAMED_LENS)
        constants = {
            key: PerLens(
                pooled=float(np.mean([own.get(key, 0) for own in complete.values()])),
                lenses={lens: complete[lens].get(key, 0) for lens in named},
            )
            for key in dict.fromkeys(key for own in complete.values() for key in own)
        }
        model = formula_model(name, target, constants, reads_a)
        # What is said of where the constants came from is untrue once they are optimised.
        return Applied(
            model, named, column, settings.iol_model, [] if will_optimise else [*notices]
        )

    if not isinstance(settings.constants, dict):
        saved, index = _saved_constants(settings.constants, name)
        _check_index(index, cohort, "The constants were")
        return _with_lenses_checked(ready(saved, column=_column_naming(saved, cohort)), cohort)
    given = own_constants(name, settings.constants, beside)
    if name == "haigis" and len(given.keys() & {"a1", "a2"}) == 1:
        raise InputError("Give both of Haigis's a1 and a2, or neither: they only work as a pair.")
    unsaid = {k: v for k, v in formula.starting_constants(given).items() if k not in given}
    by_default = listed(f"{key} = {value:g}" for key, value in unsaid.items())
    defaults = [f"{name} takes {by_default} by default."] if unsaid else []
    converted = (
        f"{name}'s {formula.main} is converted from the A constant, which is only a starting "
        "value. `moeaelp constants` optimises it."
    )
    if formula.main in given or ("A" in given and formula.from_a):
        notices = defaults if formula.main in given else [converted]
        if len(lenses) > 1:
            notices.append(f"One set of constants serves {quoted(lenses)}.")
        return ready({UNNAMED_LENS: given}, *notices)
    if formula.main == "H" and "C" in given:
        return ready({UNNAMED_LENS: given}, *defaults)

    published = {lens: own for lens in lenses if (own := published_constants(lens, name))}
    in_table = bool(lenses) and len(published) == len(lenses) and formula.from_a and not given
    has_a = cohort.has("a_constant") and formula.from_a and not settings.iol_model
    if in_table and not (has_a and formula.main == "A"):
        return ready(published, f"{name} takes ULIB's constants for {listed(lenses)}.")
    if has_a:
        notices = [] if formula.main == "A" else [converted]
        return ready({UNNAMED_LENS: given}, *notices, reads_a=True)
    if will_optimise:
        return ready({UNNAMED_LENS: given})
    example = ",".join(f"{k}={v:.3f}" for k, v in formula.starting_constants({}).items())
    table = f", or a lens in the published table ({listed(PUBLISHED_LENSES)}) as --iol-model"
    raise InputError(
        f"{name} needs your lens's constants, in the form --constants {example}"
        f"{table if formula.from_a else ''}."
    )


def _lenses(cohort: Cohort) -> list[str]:
    labels = cohort.select((), optional=[LENS]).eyes.get(LENS, ())
    return [lens for lens in np.unique(labels).tolist() if lens]


def _column_naming(lenses: Collection[str], cohort: Cohort) -> str:
    """The cohort's column in which to look up saved lenses: their names, or their A constants."""
    if not cohort.has("a_constant"):
        return LENS
    eyes = cohort.select((), optional=["a_constant"]).eyes
    is_known = "a_constant" in eyes and np.isin(lens_labels(eyes, "a_constant"), list(lenses)).any()
    return "a_constant" if is_known or not cohort.has(LENS) else LENS


def _saved_constants(source: Any, formula: str) -> tuple[dict[str, dict[str, float]], float | None]:
    """By lens, with their keratometric index, from what `constants` returned or wrote."""
    name = "The table of --constants"
    try:
        if isinstance(source, Path):
            name, path = str(source), source / "constants.csv" if source.is_dir() else source
            settled(path.parent)
            if not path.is_file():
                raise InputError(f"--constants: {name} is neither NAME=VALUE nor a constants.csv.")
            source = read_csv(path, ["formula", LENS, "name"])
        table = source.constants if isinstance(source, Run) else source
        table = table[table["formula"] == formula]
        if table.duplicated([LENS, "name"]).any():
            raise InputError(f"{name} has several values for a lens. Keep one surgeon's rows.")
        by_lens = {
            str(lens): checked_constants(
                dict(zip(own["name"], own["value"].astype(float), strict=True))
            )
            for lens, own in table.groupby(LENS)
        }
        index = max(map(float, table.get("keratometric_index", ())), default=None)
    except InputError:
        raise
    except (OSError, KeyError, ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{name} is not a usable constants.csv: {error}") from None
    # In a table that `constants` wrote, a missing constant or cell means that it was cut short.
    is_saved = "eyes" in table
    wanted = {FORMULAS[formula].main, *(FORMULAS[formula].others if is_saved else ())}
    is_cut = is_saved and table.iloc[-1:, -1].isna().any()
    if not by_lens or is_cut or any(wanted - own.keys() for own in by_lens.values()):
        raise InputError(f"{name} does not hold all the constants of {formula}.")
    return by_lens, index
