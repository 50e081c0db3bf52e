"""CPU time to join three exports of 200,000 rows, against pandas.read_csv and merge."""

import logging
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd

import moeaelp
from moeaelp.cohort.simulated_exports import clinic_exports

ROWS = 200_000
KEYS = {
    "biometer.csv": ("Pat_ID", "Eye"),
    "surgery.xlsx": ("MRN", "Side"),
    "visits.csv": ("Patient ID", "Eye"),
}


def write_files(folder: Path, prefix: str) -> list[Path]:
    """As CSV, shuffled, and with the same keys in all, so that a plain merge can match them."""
    exports = clinic_exports(moeaelp.simulate(eyes=ROWS, lenses=3, both_eyes=0.6), seed=0)
    paths = []
    for seed, (name, (record, side)) in enumerate(KEYS.items()):
        table = exports[name][:ROWS].sample(frac=1, random_state=seed)
        table = table.rename(columns={record: "MRN", side: "Eye"})
        table["MRN"] = prefix + table["MRN"].astype(str).str.zfill(7)
        table["Eye"] = table["Eye"].isin(["OD", "R", "Right"]).map({True: "OD", False: "OS"})
        paths.append((folder / name).with_suffix(".csv"))
        table.to_csv(paths[-1], index=False)
    return paths


def with_pandas(paths: list[Path]) -> pd.DataFrame:
    first, second, third = map(pd.read_csv, paths)
    return first.merge(second, on=["MRN", "Eye"]).merge(third, on=["MRN", "Eye"])


def with_moeaelp(paths: list[Path]) -> pd.DataFrame:
    options = {"follow_up": "21:180", "min_acuity": "20/40", "target": "refraction"}
    return moeaelp.check(paths[0], join=paths[1:], **options).table


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


if __name__ == "__main__":
    logging.disable()
    for kind, prefix in (("digits", ""), ("a letter and digits", "K")):
        with tempfile.TemporaryDirectory() as name:
            files = write_files(Path(name), prefix)
            ways = [partial(way, files) for way in (with_moeaelp, with_pandas)]
            ours, theirs = map(min, zip(*([*map(seconds, ways)] for _ in range(3)), strict=True))
        print(
            f"Record numbers of {kind}: {ours:.2f} s, pandas {theirs:.2f} s: {ours / theirs:.1f}x"
        )
