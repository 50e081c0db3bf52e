"""From the names of methods to the families that fit them."""

import importlib
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from moeaelp.methods.fixed import FixedFormula, HeldFormula, SuppliedPredictions
from moeaelp.methods.method import Method
from moeaelp.methods.rules import PerLens
from moeaelp.optics.formulas import own_constants
from moeaelp.settings.fitting import MethodSettings
from moeaelp.settings.names import METHODS, PARETO_RULES

if TYPE_CHECKING:
    from moeaelp.methods.priors.source import SourceEquation


def build_families(
    names: Sequence[str],
    predictors: tuple[str, ...],
    settings: MethodSettings,
    supplied: tuple[str, ...] = (),
    threads: int = 1,
    source: "SourceEquation | None" = None,
    held: Mapping[str, Mapping[str, PerLens]] | None = None,
) -> tuple[Method, ...]:
    """A family's module is imported only if it is asked for: scikit-learn is slow to load."""
    # Only these fields go to workers; a command's other settings may hold a whole table.
    settings = MethodSettings(**settings.model_dump(include=set(MethodSettings.model_fields)))
    members: dict[str, list[str]] = {}
    for name in names:
        members.setdefault(PARETO_RULES[0] if name in PARETO_RULES else name, []).append(name)
    families: list[Method] = []
    for family, own in members.items():
        if held and family in held:
            families.append(HeldFormula(family, (family,), (), settings, constants=held[family]))
            continue
        constants = own_constants(family, settings.constants, names)
        own_settings = settings.model_copy(update={"constants": constants})
        families.append(
            _family_class(family)(family, tuple(own), predictors, own_settings, threads, source)
        )
    if supplied:
        families.append(SuppliedPredictions("supplied", supplied, predictors, settings))
    return tuple(families)


def _family_class(family: str) -> type[Method]:
    entry = METHODS[family]
    if entry.kind == "formula":
        return FixedFormula
    module, name = entry.source.rsplit(".", 1)
    return getattr(importlib.import_module(f"moeaelp.methods.{module}"), name)
