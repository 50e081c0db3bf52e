"""Where work runs, and what is written."""

from typing import Annotated, Literal

from pydantic import Field

from moeaelp.settings.checking import Names, Settings
from moeaelp.settings.fitting import one_of


class WriteSettings(Settings):
    overwrite: bool = Field(False, description="Replace what an earlier run wrote at --out.")


class DrawSettings(Settings):
    formats: Annotated[Names, one_of(("png", "pdf", "svg", "tiff"))] = Field(
        ("png", "pdf"), description="Figure formats, from png,pdf,svg,tiff."
    )
    width: Literal["one", "two"] | None = Field(
        None, description="Make every figure one or two journal columns wide."
    )
    dpi: int = Field(300, ge=50, le=1200, description="Resolution of PNG and TIFF figures.")
    jobs: int | None = Field(
        None, ge=1, le=1024, description="Processes to use. By default, one for each core."
    )


class RunSettings(DrawSettings, WriteSettings):
    """None of these changes a number, so a run may be resumed with others."""


class PoolSettings(RunSettings):
    scheduler: str | None = Field(
        None, description="Run the tasks on the Dask scheduler at this address."
    )
