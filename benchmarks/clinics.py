"""Simulated clinics whose truths differ in their optics, lens position, noise and measurements.

The truths are written out here, apart from the formulas and the priors that they test.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

import moeaelp
from moeaelp.optics.formulas import FORMULAS
from moeaelp.optics.raytrace import RayTrace

BASIC = ("al", "r_front", "acd")
BIOMETER = (*BASIC, "lt", "cct", "aqd", "age", "sex")
EVERYTHING = (*BIOMETER, "r_back", "ata_width", "ata_depth")
REPEATABILITY = {"al": 0.015, "r_front": 0.02, "r_back": 0.04, "acd": 0.02, "lt": 0.03}


def anatomy(rng, count, long_share):
    """Mostly ordinary eyes, with a tail of long ones and a few short ones."""
    kind, noise = rng.random(count), rng.standard_normal((8, count)).clip(-3.5, 3.5)
    al = np.where(kind < long_share, 25.5 + rng.gamma(1.6, 1.5, count), 23.45 + 0.95 * noise[0])
    al = np.where(kind > 0.98, rng.uniform(20.3, 22, count), al).clip(20, 34)
    age, size = rng.normal(72, 9, count).clip(40, 95), np.minimum(al, 25.5) - 23.6
    acd = 3.1 + 0.16 * size - 0.0146 * (age - 72) + 0.33 * noise[1]
    r_front = 7.7 + 0.11 * np.minimum(size, 1.2) + 0.22 * noise[2]
    return {
        "al": al,
        "acd": acd,
        "lt": 4.6 - 0.05 * size + 0.019 * (age - 72) - 0.22 * noise[1] + 0.3 * noise[3],
        "r_front": r_front,
        "r_back": 0.84 * r_front + 0.1 * noise[4],
        "cct": 0.55 + 0.033 * noise[5],
        "ata_width": 11.7 + 0.7 * (r_front - 7.7) + 0.3 * (acd - 3.1) + 0.3 * noise[6],
        "ata_depth": 3.3 + 0.2 * (acd - 3.1) + 0.17 * noise[7],
        "age": age.round(),
        "sex": (rng.random(count) < 0.43).astype(float),
    }


def vergence(cornea, length, position, power):
    at_cornea = 1336 / (1336 / (1336 / (length - position) - power) + position) - cornea
    return at_cornea / (1 + 0.012 * at_cornea)


def segments(e):
    """Cooke's modified length."""
    return 1.23853 + 0.95855 * e["al"] - 0.05467 * e["lt"]


def two_surfaces(e, settling, power):
    front, back = 376 / e["r_front"], -40 / e["r_back"]
    cornea = front + back - e["cct"] / 1376 * front * back
    position = e["acd"] + 0.37 * e["lt"] + 0.15 + settling
    return vergence(cornea, segments(e) + 0.05, position + 0.05, power)


def haigis(e, settling, power):
    position = -0.769 + 0.234 * e["acd"] + 0.217 * e["al"] + settling
    return vergence(331.5 / e["r_front"], e["al"], position, power)


def low_index(e, settling, power):
    position = -0.3 + 0.5 * e["acd"] + 0.2 * e["lt"] + 0.11 * np.minimum(e["al"], 27) + settling
    return vergence(326.5 / e["r_front"], e["al"], position, power)


def corneal_height(e, settling, power):
    r, width = e["r_front"], np.minimum(12.3 + 0.35 * (e["al"] - 23.45), 13.2)
    position = 1.75 + 0.8 * (r - np.sqrt(np.maximum(r, 7) ** 2 - width**2 / 4)) + 0.3 * e["acd"]
    length = e["al"] + 0.2 - 0.13 * np.maximum(e["al"] - 25.5, 0)
    return vergence(333.3 / r, length, position + settling, power)


def traced(e, settling, power):
    position = 0.9 + 0.55 * e["acd"] + 0.25 * e["lt"] + 0.03 * e["al"] + settling
    position += 0.5 * (e["ata_depth"] - 3.3) - 0.004 * (e["age"] - 72)
    optics = RayTrace(pupil=3.5, measured=("r_back", "cct"))
    return optics.refraction(e | {"al": segments(e)}, position, power) + 1 / 4 - 1 / 6


def curved_length(e, settling, power):
    position = 0.1 + 0.45 * e["acd"] + 0.22 * e["lt"] + 0.11 * e["al"] + settling
    length = segments(e) + 0.1 - 0.004 * np.maximum(e["al"] - 24, 0) ** 2
    return vergence(330 / e["r_front"], length, position, power)


class Clinic(NamedTuple):
    truth: Callable
    columns: tuple[str, ...]
    settling: float  # SD of the lens's position about its expectation, in mm
    refracting: float  # SD of the refraction's own error, in D
    long_share: float = 0.08


CLINICS = {
    "two surfaces": Clinic(two_surfaces, (*BIOMETER, "r_back"), 0.16, 0.25),
    "Haigis": Clinic(haigis, EVERYTHING, 0.12, 0.33),
    "low index": Clinic(low_index, BIOMETER, 0.2, 0.22),
    "corneal height": Clinic(corneal_height, BIOMETER, 0.15, 0.28),
    "traced": Clinic(traced, EVERYTHING, 0.15, 0.25, long_share=0.2),
    "three measurements": Clinic(curved_length, BASIC, 0.17, 0.3, long_share=0.06),
}
NAMES = ("simulator", *CLINICS)


def cohort(name, count, seed):
    """`count` operated eyes of one clinic, as a table that moeaelp reads."""
    if name == "simulator":
        table = moeaelp.simulate(eyes=count, seed=seed)
        return table[[*EVERYTHING, "iol_power", "target_refraction", "refraction"]].astype(float)
    clinic, rng = CLINICS[name], np.random.default_rng([seed, NAMES.index(name)])
    true = anatomy(rng, count, clinic.long_share)
    seen = {
        k: (v + rng.normal(0, REPEATABILITY.get(k, 0), count)).round(2) for k, v in true.items()
    }
    seen["aqd"] = (seen["acd"] - seen["cct"]).round(2)
    aim = rng.choice([0, -0.25, -0.5, -2.5], count, p=[0.3, 0.35, 0.25, 0.1])
    power = np.maximum(np.round(2 * FORMULAS["srkt"].power(seen, {"A": 118.9}, aim)) / 2, -10)
    settling = clinic.settling * (rng.standard_t(6, count) / np.sqrt(1.5)).clip(-6, 6)
    refraction = clinic.truth(true, settling, power) + rng.normal(0, clinic.refracting, count)
    outcome = {
        "iol_power": power,
        "target_refraction": aim,
        "refraction": (8 * refraction).round() / 8,
    }
    return pd.DataFrame({name: seen[name] for name in clinic.columns} | outcome)
