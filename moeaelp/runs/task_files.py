"""One finished task, and its file."""

import io
import json
import zipfile
from dataclasses import dataclass
from typing import Any

import numpy as np

from moeaelp.arrays import Floats
from moeaelp.methods.method import Columns


@dataclass(frozen=True)
class TaskResult:
    predicted: dict[str, Floats]  # for the held-out eyes, by method
    tables: dict[str, Columns]
    models: dict[str, dict[str, Any]]
    notices: list[str]

    def as_bytes(self) -> bytes:
        """A zip, whose checksums show a file that was cut short or damaged."""
        rest = vars(self) | {"predicted": list(self.predicted)}
        file = io.BytesIO()
        with zipfile.ZipFile(file, "w") as archive:
            archive.writestr("task.json", json.dumps(rest))
            numbers = np.array(list(self.predicted.values()), dtype="<f8")
            archive.writestr("predicted.float64", numbers.tobytes())
        return file.getvalue()

    @classmethod
    def read(cls, path: Any) -> "TaskResult | None":
        """None for a file that is absent or not whole, so that the task is done again."""
        try:
            with zipfile.ZipFile(path) as archive:
                rest = json.loads(archive.read("task.json"))
                numbers = np.frombuffer(archive.read("predicted.float64"), dtype="<f8")
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile, NotImplementedError):
            return None
        names = rest.pop("predicted")
        return cls(dict(zip(names, np.split(numbers, len(names)), strict=True)), **rest)
