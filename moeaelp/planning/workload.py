"""The fits that a study calls for, ready to be run as tasks."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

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

    def changing(self, family: str, splits: Collection[str], **fields: Any) -> "Study":
        """This study, with other `fields` for one family in the splits of these names."""

        def changed(split: Split, method: Method) -> Method:
            is_meant = method.family == family and split.name in splits
            return replace(method, **fields) if is_meant else method

        tasks = ((split, tuple(changed(split, m) for m in own)) for split, own in self.tasks)
        return replace(self, tasks=tuple(tasks))
