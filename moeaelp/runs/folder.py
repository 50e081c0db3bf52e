"""A run folder. It lists the files that it wrote, and never replaces or removes any other."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from filelock import FileLock, Timeout

from moeaelp.errors import InputError
from moeaelp.runs.files import atomic, text_columns, write_csv
from moeaelp.runs.manifests import Manifest
from moeaelp.runs.run import MANIFEST, Run, read_manifest
from moeaelp.settings.names import EQUATION_FILE

LEDGER = "written-files.txt"
_LOCK = ".lock"
# What a file browser leaves behind in a folder that its user thinks is empty.
_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini"}


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        ledger = path / LEDGER
        self._written = set(ledger.read_text("utf-8").split()) if ledger.exists() else set()

    def wrote(self, name: str) -> bool:
        """Whether this run wrote the file. A file that it did not write may be from other data."""
        return name in self._written

    @contextmanager
    def writing(self, name: str) -> Iterator[IO[bytes]]:
        self._claim(name)
        with atomic(self.path / name) as file:
            yield file

    def write(self, name: str, content: bytes) -> None:
        with self.writing(name) as file:
            file.write(content)

    def write_json(self, name: str, content: dict[str, Any]) -> None:
        self.write(name, json.dumps(content, indent=1, ensure_ascii=False).encode() + b"\n")

    def inner(self, name: str) -> "RunFolder":
        """A run folder inside this one, which this one's lock covers."""
        self._claim(f"{name}/")
        return RunFolder(self.path / name)

    def save(self, run: Run) -> None:
        """Write the tables and then the manifest, whose list of tables marks the run finished."""
        for stem in run.tables:
            self._refuse_if_foreign(f"{stem}.csv")
        for stem, table in run.tables.items():
            with self.writing(f"{stem}.csv") as file:
                write_csv(table, file)
        if run.equation:
            self.write_json(EQUATION_FILE, run.equation)
        tables = {stem: text_columns(table) for stem, table in run.tables.items()}
        self.write_json(MANIFEST, run.manifest | {"tables": tables})

    def begin(self, manifest: Manifest, overwrite: bool) -> None:
        """Start the run, or resume it. Another run is replaced only with `overwrite`."""
        earlier = read_manifest(self.path)
        if overwrite:
            self._clear()
        elif earlier and earlier.get("id") == manifest.id:
            return
        elif earlier or self._written - {MANIFEST}:
            raise InputError(
                f"{self.path} holds a run with other data or settings, or from another version. "
                "Choose another --out, or give --overwrite to replace that run."
            )
        self.write_json(MANIFEST, manifest.model_copy(update={"tables": None}).as_json())

    def _refuse_if_foreign(self, name: str) -> None:
        if not self.wrote(name) and (self.path / name).is_file():
            raise InputError(
                f"{self.path / name} was not written by moeaelp, and stays as it is. "
                "Move it, or choose another --out."
            )

    def _claim(self, name: str) -> None:
        if self.wrote(name):
            return
        self._refuse_if_foreign(name)
        self.path.mkdir(parents=True, exist_ok=True)
        with (self.path / LEDGER).open("a", encoding="utf-8") as ledger:
            ledger.write(f"\n{name}")  # a kill may have left the last line without its break
        self._written.add(name)

    def _clear(self) -> None:
        root = self.path.resolve()
        paths = {name: root / name for name in self._written}
        inside = {name: path for name, path in paths.items() if root in path.resolve().parents}
        # The manifest goes first, so that a folder half cleared is never taken for a whole run.
        for name in sorted(inside, key=lambda name: name != MANIFEST):
            if name.endswith("/"):
                RunFolder(inside[name])._clear()
            elif inside[name].is_file():
                inside[name].unlink()
        (root / LEDGER).unlink(missing_ok=True)
        folders = {
            f for path in inside.values() for f in (path, *path.parents) if root in f.parents
        }
        for folder in sorted(folders, reverse=True):
            with suppress(OSError):  # it holds someone else's files, or was a file
                folder.rmdir()
        self._written = set()


@contextmanager
def locked_folder(path: Path, overwrite: bool = False) -> Iterator[RunFolder]:
    """Lock the folder for this process. One with the user's own files needs `overwrite`."""
    if any(part.is_file() for part in (path, *path.parents)):
        raise InputError(f"--out takes a folder here, and {path} is a file or lies under one.")
    present = {entry.name for entry in path.iterdir()} if path.exists() else set()
    if present - _LITTER - {_LOCK} and LEDGER not in present and not overwrite:
        raise InputError(
            f"{path} holds files that are not from moeaelp. Choose an empty folder, or give "
            "--overwrite to write beside them."
        )
    path.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path / _LOCK)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise InputError(f"Another run is using {path}. Wait, or choose another --out.") from None
    try:
        yield RunFolder(path)
    finally:
        lock.release()
