"""Which eyes train and which are held out. A patient's eyes always stay together."""

import zlib
from dataclasses import dataclass

import numpy as np

from moeaelp.arrays import Bools, Ints
from moeaelp.errors import InputError

PAPER_SHARE = 55 / 96
FOLDS = 10
FEWEST_HELD_OUT = 2
# Groups weigh the same, so a smaller one could decide the ranking and give away an eye's error.
FEWEST_IN_A_GROUP = 5
MOST_SPLIT_EYES = 50_000_000  # splits × eyes


@dataclass(frozen=True)
class Split:
    """`kind` is "split", "fold", or "all" for the fit that holds nothing out."""

    kind: str
    number: int
    held_out: Bools

    @property
    def name(self) -> str:
        return "all eyes" if self.kind == "all" else f"{self.kind} {self.number}"

    @property
    def train_eyes(self) -> int:
        return len(self.held_out) - int(np.count_nonzero(self.held_out))

    def rng(self, seed: int, family: str) -> np.random.Generator:
        return generator(seed, self.kind, self.number, family)


def generator(seed: int, *names: object) -> np.random.Generator:
    """Random numbers set by the seed and the names alone, so that no task affects another's."""
    return np.random.default_rng([seed, *(zlib.crc32(str(name).encode()) for name in names)])


def all_eyes(eyes: int) -> Split:
    return Split("all", 0, np.zeros(eyes, dtype=bool))


def training_size(train: float | None, eyes: int) -> int:
    train = train or PAPER_SHARE
    size = int(train if train >= 1 else train * eyes + 0.5)
    if eyes - size < FEWEST_HELD_OUT:
        raise InputError(
            f"Too few eyes: training on {size} of {eyes} leaves fewer than {FEWEST_HELD_OUT} to "
            "test on. Lower --train, or add eyes."
        )
    return size


def random_splits(patient: Ints, count: int, size: int, seed: int) -> list[Split]:
    """Splits of at most `size` training eyes. With one seed, a larger size only adds eyes."""
    if count * len(patient) > MOST_SPLIT_EYES:
        raise InputError(f"--splits times the eyes may be at most {MOST_SPLIT_EYES:,}.")
    _, member, eyes_of = np.unique(patient, return_inverse=True, return_counts=True)
    splits = []
    for number in range(1, count + 1):
        order = generator(seed, "split", number).permutation(len(eyes_of))
        held_out = np.empty(len(eyes_of), dtype=bool)
        held_out[order] = np.cumsum(eyes_of[order]) > size
        splits.append(Split("split", number, held_out[member]))
    return splits


def folds(patient: Ints, seed: int) -> list[Split]:
    patients, member = np.unique(patient, return_inverse=True)
    fold = (generator(seed, "folds").permutation(len(patients)) % FOLDS)[member]
    return [Split("fold", n + 1, fold == n) for n in range(min(FOLDS, len(patients)))]


def group_splits(patient: Ints, group: np.ndarray, column: str) -> tuple[list[Split], list[str]]:
    """One split for each group, and their names. A patient goes with the group of the first eye."""
    _, first, member = np.unique(patient, return_index=True, return_inverse=True)
    names, code = np.unique(group[first][member], return_inverse=True)
    if not 2 <= len(names) <= 100:
        raise InputError(f"--hold-out needs 2 to 100 groups, and {column} has {len(names)}.")
    labels = [name if isinstance(name, str) else f"{name:.12g}" for name in names.tolist()]
    groups = {label: code == n for n, label in enumerate(labels)}
    while len(groups) > 1:
        least, next_least = sorted(groups, key=lambda label: groups[label].sum())[:2]
        if groups[least].sum() >= FEWEST_IN_A_GROUP:
            splits = [Split("split", n, own) for n, own in enumerate(groups.values(), start=1)]
            return splits, list(groups)
        groups[f"{next_least} and {least}"] = groups.pop(next_least) | groups.pop(least)
    raise InputError(
        f"--hold-out needs two groups of {FEWEST_IN_A_GROUP} eyes or more in {column}."
    )
