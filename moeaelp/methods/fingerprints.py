"""How an equation of format 1 recognises its training eyes. They can be recovered from it."""

import base64

import numpy as np

from moeaelp.arrays import Bools, Eyes
from moeaelp.methods.rules import count
from moeaelp.targets import Saved


class Fingerprints(Saved):
    """A 32-bit hash of each eye's `columns`, sorted, in base 64."""

    columns: tuple[str, ...]
    hashes: str

    def recognise(self, eyes: Eyes) -> Bools:
        known = np.frombuffer(base64.b64decode(self.hashes), dtype="<u4")
        return np.isin(_hashes(eyes, self.columns), known)


def _hashes(eyes: Eyes, columns: tuple[str, ...]) -> np.ndarray:
    state = np.zeros(count(eyes), dtype=np.uint64)
    for name in columns:
        # In thousandths, cut where no typed value falls, so that a re-saved file hashes alike.
        state += np.floor(eyes[name] * 1000 + 0.371).astype(np.int64).view(np.uint64)
        for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):  # SplitMix64's
            state = (state ^ (state >> np.uint64(29))) * np.uint64(factor) + np.uint64(1)
    return (state >> np.uint64(32)).astype("<u4")
