"""When two lens names are one model."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import combinations

import numpy as np
import pandas as pd

from moeaelp.cohort.files.cells import label_key
from moeaelp.cohort.values.fields import CheckedField

# A plus and a decimal point are part of a name: "+2.5" and "25" are different lenses.
_PUNCTUATION = re.compile(r"[^\w+.]|_|(?<!\d)\.|\.(?!\d)")
_LOOK_ALIKES = str.maketrans("oil", "011")
_MOST_COMPARED = 500


def lens_key(name: str) -> str:
    """A name without its case, spacing and punctuation.

    >>> lens_key("SN60-WF") == lens_key("sn60 wf.")
    True
    """
    return _PUNCTUATION.sub("", label_key(re.sub("[®™]", "", name))) or name


def pooled_name(name: str, patterns: Mapping[str, str]) -> str:
    """The model that --lens makes of a name. The first pattern that fits it counts."""
    return next((model for pattern, model in patterns.items() if _fits(name, pattern)), name)


def pool_lenses(field: CheckedField, patterns: Mapping[str, str]) -> tuple[CheckedField, list[str]]:
    """The lenses with one spelling for each model, and notices."""
    codes, names = pd.factorize(field.values)
    counts = np.bincount(codes)
    # The plainest spelling, and of those the commonest, whatever the order of the rows.
    ranked = sorted(
        (len(_PUNCTUATION.findall(name.replace(" ", ""))), -count, name)
        for name, count in zip(names, counts, strict=True)
    )
    preferred = [*patterns.values(), *(name for *_, name in ranked)]
    spelling = {lens_key(name): name for name in reversed(preferred)}
    models = [name and spelling[lens_key(pooled_name(name, patterns))] for name in names]
    notices = [
        f"--lens: no lens's name fits '{pattern}'."
        for pattern in patterns
        if not any(_fits(name, pattern) for name in names)
    ]
    return replace(field, values=np.array(models, dtype=object)[codes]), notices


def lens_table(lenses: Iterable[str]) -> pd.DataFrame:
    """Each model with its number of eyes, and the others that may be the same lens."""
    counts = pd.Series(lenses, dtype=object).value_counts().drop("", errors="ignore")
    twins: dict[str, list[str]] = {name: [] for name in counts.index}
    keys = [(name, lens_key(name).translate(_LOOK_ALIKES)) for name in twins]
    for (first, first_key), (second, second_key) in combinations(keys[:_MOST_COMPARED], 2):
        if _are_alike(*sorted((first_key, second_key), key=len)):
            twins[first].append(second)
            twins[second].append(first)
    alike = [", ".join(names[:5]) for names in twins.values()]
    return pd.DataFrame({"iol_model": list(twins), "eyes": counts.to_numpy(), "resembles": alike})


def _fits(name: str, pattern: str) -> bool:
    parts = re.split(r"([*?])", pattern)
    wanted = "".join(p if p in ("*", "?") else _PUNCTUATION.sub("", label_key(p)) for p in parts)
    return bool(name) and fnmatchcase(lens_key(name), wanted)


def _are_alike(shorter: str, longer: str) -> bool:
    """A maker's name or a suffix added, a toric step, or two characters typed out of turn."""
    if len(shorter) < 4:
        return False
    digits = "0123456789"
    is_step = shorter.rstrip(digits) == longer.rstrip(digits) and len(shorter.rstrip(digits)) >= 3
    is_slip = len(shorter) == len(longer) and sorted(shorter) == sorted(longer)
    return shorter in longer or is_step or is_slip
