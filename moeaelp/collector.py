"""Python's garbage collector, set for a process of our own: the command, or a worker."""

import atexit
import gc


def collect_less() -> None:
    """numba, pandas and matplotlib make 240,000 lasting objects, which it would keep visiting."""
    gc.set_threshold(50_000, 20, 20)
    atexit.register(gc.freeze)
