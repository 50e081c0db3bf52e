"""Making a large cohort's tables in threads, since the workers are idle by then."""

import importlib
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
from threadpoolctl import threadpool_limits

from moeaelp.execution.workers import job_count

Tables = dict[str, pd.DataFrame]
_FEWEST_EYES = 5000  # with fewer, the time goes to Python and not to NumPy, and threads only queue


def side_by_side(
    parts: Sequence[Callable[[], Tables]], eyes: int, jobs: int | None
) -> list[Tables]:
    """Each part's result. It does not depend on the number of threads."""
    if eyes < _FEWEST_EYES or job_count(jobs) == 1:
        return [part() for part in parts]
    importlib.import_module("scipy.stats")  # threads that import it at once can see half of it
    # The parts change both of these for the whole process, and would restore them out of turn.
    with (
        threadpool_limits(1),
        warnings.catch_warnings(),
        ThreadPoolExecutor(job_count(jobs)) as threads,
    ):
        return list(threads.map(lambda part: part(), parts))
