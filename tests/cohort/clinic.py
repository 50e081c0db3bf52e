"""A simulated clinic's eyes, and a way to follow the advice in a message as a user would."""

import re
import shlex

import numpy as np

from moeaelp.cohort.simulator import simulate_cohort
from tests.cohort.helpers import read

STUDY = ["al", "r_front", "acd", "iol_power", "refraction"]


def clinic(*without, eyes=40, seed=3, **more):
    table = simulate_cohort(eyes, seed)
    table["acd"] = (table["aqd"] + table["cct"]).round(2)
    return table[[*STUDY, "lt", "age"]].assign(**more).drop(columns=list(without))


CLINIC = clinic()


def assert_clinic(source, names=STUDY, **options):
    eyes = read(source, **options).select(names).eyes
    for name in names:
        np.testing.assert_allclose(eyes[name], CLINIC[name], atol=2e-3, err_msg=name)


def advised(message):
    """The keywords for each "give --option value..." in a message, split as a shell would."""
    offers = []
    for words in re.findall(r'[Gg]ive ((?: ?--[\w-]+ (?:"[^"]*"|[^\s"]*[^\s".;,]))+)', message):
        parts, options = shlex.split(words), {}
        for flag, value in zip(parts[::2], parts[1::2], strict=True):
            name = flag[2:].replace("-", "_")
            options[name] = [*options.get(name, []), value] if name == "column" else value
        if "=HEADER" not in words:
            offers.append(options)
    return offers
