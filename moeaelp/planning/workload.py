"""The fits that a study calls for, ready to be run as tasks."""

from dataclasses import dataclass

from moeaelp.arrays import Eyes
from moeaelp.methods.method import Method
from moeaelp.planning.splits import Split
from moeaelp.targets import Target


@dataclass(frozen=True)
class Study:
    eyes: Eyes
    target: Target
    tasks: tuple[tuple[Split, tuple[Method, ...]], ...]
    seed: int
    keep_models: bool = False
    name: str = ""

    @property
    def task_count(self) -> int:
        return sum(len(families) for _, families in self.tasks)
