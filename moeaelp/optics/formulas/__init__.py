"""The fixed formulas, by name."""

import pkgutil
from collections.abc import Iterable, Mapping

from moeaelp.optics.formulas.formula import Formula
from moeaelp.settings.names import FORMULA_NAMES, METHODS

FORMULAS: dict[str, Formula] = {
    name: pkgutil.resolve_name(f"{__name__}.{METHODS[name].source}") for name in FORMULA_NAMES
}


def own_constants(name: str, given: Mapping[str, float], chosen: Iterable[str]) -> dict[str, float]:
    """One formula's share of constants given for several. R is Castrop's, if that is among them."""
    owners = [other for other in chosen if other in FORMULAS and "R" in FORMULAS[other].others]
    return {k: v for k, v in given.items() if k != "R" or not owners or name in owners}
