"""Simulated eyes as a clinic's own systems would export them, with the usual untidiness."""

import numpy as np
import pandas as pd

from moeaelp.cohort.simulator import simulate_cohort

_FIRST_OPERATION, _DAYS_OF_SURGERY = pd.Timestamp("2023-01-02"), 1050
_NEXT_WEEK = 6  # eyes
_ACUITIES = {
    "20/16": 0.08,
    "20/20": 0.40,
    "20/20-1": 0.12,
    "20/25": 0.20,
    "20/25-2": 0.06,
    "20/30": 0.07,
    "20/40": 0.03,
    "20/60": 0.03,
    "CF": 0.01,
}


def clinic_exports(eyes: pd.DataFrame, seed: int) -> dict[str, pd.DataFrame]:
    """A biometer's export, a surgery log, a list of visits and next week's eyes, by file name."""
    rng = np.random.default_rng([seed, 1])
    lenses = eyes["iol_model"].nunique()
    coming = simulate_cohort(_NEXT_WEEK, seed + 1, lenses)
    coming["iol_model"] = rng.choice(eyes["iol_model"].unique(), _NEXT_WEEK)
    coming["patient"] += eyes["patient"].max()
    eyes = _dated(eyes, rng.integers(_DAYS_OF_SURGERY, size=len(eyes)), rng)
    coming = _dated(coming, np.full(len(eyes), _DAYS_OF_SURGERY + 120), rng)

    # The biometer also measures fellow eyes that are never operated on.
    fellows = eyes.drop_duplicates("patient", keep=False).sample(frac=0.2, random_state=rng)
    fellows = fellows.assign(
        eye=fellows["eye"].map({"OD": "OS", "OS": "OD"}),
        al=(fellows["al"] + rng.normal(0, 0.1, len(fellows))).round(2),
    )
    plans = {"IOL model": coming["iol_model"], "Target refraction": coming["target_refraction"]}
    tables = {
        "biometer.csv": _biometry(pd.concat([eyes, fellows]).sort_values(["patient", "eye"]), rng),
        "surgery.xlsx": _surgery_log(eyes.sort_values("operated", kind="stable"), rng),
        "visits.csv": _visits(eyes, rng),
        "next-week.csv": _biometry(coming, rng).assign(**plans),
    }
    return {name: table.assign(simulated=1) for name, table in tables.items()}


def _dated(eyes: pd.DataFrame, days: np.ndarray, rng: np.random.Generator) -> pd.DataFrame:
    """With dates that give each eye its age. A patient's second eye follows within two months."""
    patient = pd.factorize(eyes["patient"])[0]
    first = _FIRST_OPERATION + pd.to_timedelta(days[patient], "D")
    later = np.where(eyes["patient"].duplicated(), rng.integers(7, 60, len(eyes)), 0)
    lived = eyes["age"].to_numpy() * 365.25 + rng.integers(5, 295, len(eyes))[patient]
    return eyes.assign(
        record=eyes["patient"] * 13 + 7000,
        born=first - pd.to_timedelta(lived.round(), "D"),
        measured=first - pd.to_timedelta(rng.integers(7, 60, len(eyes))[patient], "D"),
        operated=first + pd.to_timedelta(later, "D"),
    )


def _biometry(eyes: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    toricity = rng.integers(12, size=len(eyes)) / 100
    return pd.DataFrame(
        {
            "Pat_ID": eyes["record"].astype(str).str.zfill(7),
            "DOB": eyes["born"].dt.strftime("%Y-%m-%d"),
            "Gender": eyes["sex"].map({0: "F", 1: "M"}),
            "Exam date": eyes["measured"].dt.strftime("%Y-%m-%d"),
            "Eye": eyes["eye"],
            "AL (mm)": eyes["al"],
            "R1 (mm)": (eyes["r_front"] + toricity).round(2),
            "R2 (mm)": (eyes["r_front"] - toricity).round(2),
            "ACD (mm)": eyes["acd"],
            "LT (mm)": eyes["lt"],
            "CCT (um)": (1000 * eyes["cct"]).round().astype(int),
            "WTW (mm)": eyes["wtw"],
        }
    )


def _surgery_log(eyes: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    lens = eyes["iol_model"]
    return pd.DataFrame(
        {
            "MRN": eyes["record"],
            "Side": eyes["eye"].map({"OD": "R", "OS": "L"}),
            "Surgery date": eyes["operated"],
            "Lens": lens.where(rng.random(len(eyes)) > 0.2, lens.str.replace(" ", "-")),
            "IOL power": eyes["iol_power"],
            "Target refraction": eyes["target_refraction"],
        }
    )


def _visits(eyes: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Half the eyes are refracted on the first day too, and a few never come back."""
    early, settled = (eyes.sample(frac=share, random_state=rng) for share in (0.5, 0.96))
    early = early.assign(
        day=1,
        refraction=early["refraction"] + rng.integers(-6, 7, len(early)) / 8,
        acuity=rng.choice(["20/30", "20/40", "20/60"], len(early)),
    )
    settled = settled.assign(
        day=rng.integers(28, 91, len(settled)),
        acuity=rng.choice(list(_ACUITIES), len(settled), p=list(_ACUITIES.values())),
    )
    visits = pd.concat([early, settled], ignore_index=True)
    visits["seen"] = visits["operated"] + pd.to_timedelta(visits["day"], "D")
    visits = visits.sort_values("seen", kind="stable")
    # An odd number of eighths needs an odd number of quarters in the cylinder.
    cylinder = -(visits["refraction"] * 8 % 2 + 2 * rng.integers(3, size=len(visits))) / 4 + 0.0
    return pd.DataFrame(
        {
            "Patient ID": visits["record"].astype(str).str.zfill(7),
            "Eye": visits["eye"].map({"OD": "Right", "OS": "Left"}),
            "Visit date": visits["seen"].dt.strftime("%d/%m/%Y"),
            "Sphere": visits["refraction"] - cylinder / 2,
            "Cylinder": cylinder,
            "CDVA": visits["acuity"],
        }
    )
