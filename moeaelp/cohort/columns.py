"""The columns that a cohort can have, with their units and the limits of what is possible."""

from dataclasses import dataclass, replace
from math import inf


@dataclass(frozen=True)
class Column:
    """`low` and `high` admit rare real eyes and shut out slipped decimals and codes like 999."""

    label: str
    unit: str = ""
    low: float = -inf
    high: float = inf
    is_text: bool = False


COLUMNS: dict[str, Column] = {
    "patient": Column("Patient", is_text=True),
    "eye": Column("Eye", is_text=True),
    "surgeon": Column("Surgeon", is_text=True),
    "age": Column("Age", "years", 0, 120),
    "sex": Column("Sex", "", 0, 1),
    "al": Column("Axial length", "mm", 14, 40),
    "acd": Column("Anterior chamber depth", "mm", 0.9, 6.5),  # epithelium to crystalline lens
    "aqd": Column("Aqueous depth", "mm", 0.3, 6),  # endothelium to crystalline lens
    "lt": Column("Lens thickness", "mm", 2, 7.5),
    "cct": Column("Central corneal thickness", "mm", 0.25, 0.95),
    "r_front": Column("Anterior corneal radius", "mm", 4.5, 13),
    "r_back": Column("Posterior corneal radius", "mm", 3.5, 11),
    "wtw": Column("White-to-white distance", "mm", 8, 15.5),
    "ata_width": Column("Angle-to-angle width", "mm", 8, 15.5),
    "ata_depth": Column("Angle-to-angle depth", "mm", 1.5, 5.5),
    "eye_state": Column("State of the eye when it was measured", is_text=True),
    "iol_model": Column("IOL model", is_text=True),
    "a_constant": Column("A constant", "", 100, 125),
    "iol_power": Column("IOL power", "D", -15, 65),
    "target_refraction": Column("Target refraction", "D", -15, 15),
    "refraction": Column("Postoperative spherical equivalent", "D", -20, 20),
    "postop_acd": Column("Postoperative anterior chamber depth", "mm", 2, 8.5),
    "elp": Column("Measured lens position", "mm", 1.5, 10),
}

_K = Column("Mean keratometry", "D", 26, 75)
_K_BACK = Column("Mean posterior corneal power", "D", -11.4, -3.6)

# What files hold in place of a column above. A part in a file keeps its own header as its name.
PARTS: dict[str, Column] = {
    "r1": replace(COLUMNS["r_front"], label="First anterior radius"),
    "r2": replace(COLUMNS["r_front"], label="Second anterior radius"),
    "km": _K,
    "k1": replace(_K, label="First keratometry"),
    "k2": replace(_K, label="Second keratometry"),
    "r1_back": replace(COLUMNS["r_back"], label="First posterior radius"),
    "r2_back": replace(COLUMNS["r_back"], label="Second posterior radius"),
    "km_back": _K_BACK,
    "k1_back": replace(_K_BACK, label="First posterior corneal power"),
    "k2_back": replace(_K_BACK, label="Second posterior corneal power"),
    "ata": replace(COLUMNS["ata_width"], label="Angle-to-angle distance"),
    "postop_sphere": replace(COLUMNS["refraction"], label="Postoperative sphere"),
    "postop_cylinder": Column("Postoperative cylinder", "D", -15, 15),
    "postop_aqd": Column("Postoperative aqueous depth", "mm", 1.5, 8),
    "keratometric_index": Column("Keratometric index", "", 1.3, 1.4),
    "lane": Column("Length of the refraction lane", "m", 1, 8),
}

SIDES = ("OD", "OS")
SEXES = ("female", "male")  # 0 and 1

KNOWN = COLUMNS | PARTS

# Read only to choose among an eye's rows and to derive columns. --column takes these names too.
TAGS = ("birth_date", "surgery_date", "biometry_date", "visit_date", "follow_up_days", "cdva")

OUTCOMES = frozenset(
    {"refraction", "postop_acd", "elp", "postop_sphere", "postop_cylinder", "postop_aqd"}
)

# Measured on one eye, so that a value cannot stand for both eyes of a row.
PER_EYE = frozenset(name for name, column in KNOWN.items() if column.unit in ("mm", "D")) - {
    "target_refraction"
}

# Measured before surgery, usually more than once.
BIOMETRY = PER_EYE - OUTCOMES - {"iol_power"}

MERIDIANS = {"km": ("k1", "k2"), "r_front": ("r1", "r2")}
POWER_OF_RADIUS = {"r_front": "km", "r1": "k1", "r2": "k2"}
POWER_OF_RADIUS |= {"r_back": "km_back", "r1_back": "k1_back", "r2_back": "k2_back"}
RADIUS_OF_POWER = {power: radius for radius, power in POWER_OF_RADIUS.items()}
