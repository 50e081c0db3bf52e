"""How often the reader stops for a depth, and how many eyes it takes for copies (simulated).

python benchmarks/screening.py [--cohorts 200]
"""

import argparse

import numpy as np
import pandas as pd

from moeaelp.cohort.reading import read_cohort
from moeaelp.cohort.simulator import simulate_cohort
from moeaelp.errors import InputError
from moeaelp.settings.cohort_reading import ReadSettings

NEEDED = ["al", "r_front", "acd", "iol_power", "refraction"]
BETWEEN_CLINICS = 0.08  # mm, the SD of the offset that each simulated device adds to its depths


def eyes_used(table: pd.DataFrame) -> int:
    """None are, where the reader stops."""
    try:
        return len(read_cohort(table, ReadSettings()).select(NEEDED).eyes["row"])
    except InputError:
        return 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cohorts", type=int, default=200)
    cohorts = parser.parse_args().cohorts
    rng = np.random.default_rng(0)
    pool = simulate_cohort(50_000, seed=0)
    pool["acd"] = (pool["aqd"] + pool["cct"]).round(2)

    print("Cohorts stopped, of those whose acd starts at the epithelium and at the endothelium")
    for beside in (["lt", "age"], []):
        for eyes in (5, 10, 30, 100):
            stopped = np.zeros(2)
            for _ in range(cohorts):
                sample, offset = pool.sample(eyes, random_state=rng), rng.normal(0, BETWEEN_CLINICS)
                depths = (sample[name] + offset for name in ("acd", "aqd"))
                stopped += [not eyes_used(sample[NEEDED + beside].assign(acd=d)) for d in depths]
            right, wrong = stopped / cohorts
            print(f"{'with' if beside else 'without':8}lt {eyes:4} eyes {right:7.1%} {wrong:7.1%}")

    print("Eyes with five columns: equal by chance, used, and used when each row is there thrice")
    for eyes in (60, 5_000, 50_000):
        table = pool[NEEDED][:eyes]
        tripled = pd.concat([table] * 3)
        print(f"{eyes:7}{table.duplicated().sum():4}{eyes_used(table):7}{eyes_used(tripled):7}")


if __name__ == "__main__":
    main()
