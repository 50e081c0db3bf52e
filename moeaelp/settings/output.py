"""Where work runs, and what is written."""

import os
from collections.abc import Callable
from typing import Annotated, Literal, TypeAlias

from moeaelp.settings.checking import Names, Settings, option
from moeaelp.settings.fitting import one_of

Out: TypeAlias = str | os.PathLike[str] | None
# Called with the tasks done and the tasks in all.
Progress: TypeAlias = Callable[[int, int], None]
FIGURE_FORMATS = ("png", "pdf", "svg", "tiff", "eps")


class WriteSettings(Settings):
    out: Out = option(None, "The CSV file to write.", exclude=True)
    overwrite: bool = option(False, "Replace what an earlier run wrote at --out.")


class DrawSettings(Settings):
    formats: Annotated[Names, one_of(FIGURE_FORMATS)] = option(
        ("png", "pdf"), "Figure formats, from png,pdf,svg,tiff,eps."
    )
    width: Literal["one", "two"] | None = option(
        None, "Make every figure one or two journal columns wide."
    )
    dpi: int = option(300, "Resolution of PNG and TIFF figures.", ge=50, le=1200)
    jobs: int | None = option(
        None, "Processes to use. By default, one for each core.", ge=1, le=1024
    )


class RunSettings(DrawSettings, WriteSettings):
    """None of these changes a number, so a run may be resumed with others."""

    out: Out = option(
        None,
        "The folder for the results. {id} in its name stands for a hash of the data and settings.",
        exclude=True,
    )


class TaskSettings(RunSettings):
    progress: Progress | None = option(
        None, "A function that is called with the tasks done and the tasks in all.", exclude=True
    )


class PoolSettings(TaskSettings):
    scheduler: str | None = option(None, "Run the tasks on the Dask scheduler at this address.")
