"""What the workbook asks for: the measurements as the clinic's own file had them."""

from collections.abc import Mapping
from dataclasses import dataclass

from moeaelp.cohort.columns import KNOWN
from moeaelp.cohort.values.deriving import derivation
from moeaelp.methods.equation import Equation
from moeaelp.reporting.formatting import with_unit
from moeaelp.settings.cohort_reading import USUAL_INDEX

_ANY_NUMBER = 1e300
# In the order of a biometer's printout. Any other entry comes after these.
_HEADINGS = {
    "al": "Axial length, AL (mm)",
    "k1": "K1 (D)",
    "k2": "K2 (D)",
    "km": "Mean K (D)",
    "r1": "Corneal radius R1 (mm)",
    "r2": "Corneal radius R2 (mm)",
    "r_front": "Mean anterior corneal radius (mm)",
    "acd": "ACD, from the epithelium (mm)",
    "aqd": "Aqueous depth, AQD, from the endothelium (mm)",
    "lt": "Lens thickness, LT (mm)",
    "cct": "Corneal thickness, CCT (µm or mm)",
    "k1_back": "Posterior K1 (D, negative)",
    "k2_back": "Posterior K2 (D, negative)",
    "km_back": "Mean posterior K (D, negative)",
}
_OPTIONAL = {
    "target_refraction": "Target refraction (D; empty is 0)",
    "iol_power": "IOL power, if chosen (D)",
}
_HINTS = {
    "acd": "From the front of the cornea to the lens. Not the aqueous depth, which is 0.5 mm less.",
    "aqd": "From the back of the cornea to the lens. This is not the ACD: it is ACD minus CCT.",
}


@dataclass(frozen=True)
class Prompt:
    """One thing to type. `low` and `high` are the limits of the possible, in our own units."""

    name: str
    heading: str
    hint: str
    low: float
    high: float
    is_required: bool


def entries(equation: Equation, with_powers: bool) -> list[Prompt]:
    needs = equation.model.needs
    parts = {part: None for name in needs for part in _parts(equation, name)}
    names = [*filter(parts.__contains__, _HEADINGS), *parts, *(_OPTIONAL if with_powers else ())]
    return [_entry(equation, name, name in parts) for name in dict.fromkeys(names)]


def _parts(equation: Equation, name: str) -> tuple[str, ...]:
    return equation.read_from.get(name, (name,))


def _entry(equation: Equation, name: str, is_required: bool) -> Prompt:
    if name not in KNOWN:
        hint = "In the same unit as in the file that was fitted."
        return Prompt(name, name, hint, -_ANY_NUMBER, _ANY_NUMBER, is_required)
    column, hint = KNOWN[name], _HINTS.get(name, "")
    heading = (_HEADINGS if is_required else _OPTIONAL).get(
        name, with_unit(column.label, column.unit)
    )
    if name in ("k1", "k2", "km"):
        index = equation.keratometric_index or USUAL_INDEX
        heading = heading.replace("(D)", f"(D, index {index:g})")
        hint = (
            f"From a device set to the keratometric index {index:g}. Another gives a wrong power."
        )
    elif name == "sex" and equation.sex_codes[0].isdigit():
        heading = "Sex, coded as in the fitted file"
    return Prompt(name, heading, hint, column.low, column.high, is_required)


def value_formula(equation: Equation, name: str, cells: Mapping[str, str]) -> str:
    """A column of the model from the cells of its parts, by the rule with which files are read."""
    parts = _parts(equation, name)
    rule = derivation(name, parts, equation.keratometric_index or USUAL_INDEX).rule
    return str(rule(*(_Term(cells[part]) for part in parts)))


@dataclass(frozen=True)
class _Term:
    """Stands for a number in a calculation, and writes the calculation down."""

    text: str

    def __str__(self) -> str:
        return self.text

    def __add__(self, other: object) -> "_Term":
        return _Term(f"({self}+{other})")

    def __sub__(self, other: object) -> "_Term":
        return _Term(f"({self}-{other})")

    def __truediv__(self, other: object) -> "_Term":
        return _Term(f"({self}/{other})")

    def __rtruediv__(self, other: object) -> "_Term":
        return _Term(f"({other}/{self})")
