"""A run folder. It lists the files that it wrote, and never replaces or removes any other."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from moeaelp.errors import InputError
from moeaelp.runs.files import json_bytes, write_whole
from moeaelp.runs.manifests import Manifest
from moeaelp.runs.run import Run
from moeaelp.runs.sharing import ABOUT_PRIVACY
from moeaelp.runs.stored_runs import load_run, read_manifest, run_files
from moeaelp.storage.ledger import LEDGER, read_ledger
from moeaelp.storage.replacing import (
    LOCK,
    MANIFEST,
    NEXT,
    foreign_file,
    locked,
    replace_with_next,
    settled,
)

TASKS = "tasks"
PRIVACY_FILE = "PRIVATE.txt"
_ABOUT_EQUATION = "The files named equation, if there are any, hold nothing about single eyes."
# What a file browser leaves behind in a folder that its user thinks is empty.
_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini"}


class RunFolder:
    """Files are written in `path`, and end up in `home`. The two differ during an overwrite."""

    def __init__(self, path: Path, home: Path | None = None) -> None:
        self.path, self.home = path, home or path
        self._written = read_ledger(path)

    def wrote(self, name: str) -> bool:
        """Whether this run wrote the file. A file that it did not write may be from other data."""
        return name in self._written

    def write(self, name: str, content: bytes) -> None:
        self._claim([name])
        write_whole(self.path / name, content)

    def inner(self, names: list[str]) -> list["RunFolder"]:
        """Run folders inside this one, which this one's lock covers."""
        self._claim([f"{name}/" for name in names])
        return [RunFolder(self.path / name, self.home / name) for name in names]

    def begin(self, manifest: Manifest) -> None:
        """Start the run, unless the folder already holds all or part of it."""
        earlier = read_manifest(self.path)
        if earlier is None and not self._written - {MANIFEST}:
            self.write(MANIFEST, json_bytes(manifest.unsaved().as_json()))
        elif earlier is None or earlier.get("id") != manifest.id:
            raise InputError(
                f"{self.path} holds a run with other data or settings, or from another version. "
                "Choose another --out, or give --overwrite to replace that run."
            )
        if not manifest.for_sharing:
            self.write(PRIVACY_FILE, f"{ABOUT_PRIVACY}\n\n{_ABOUT_EQUATION}\n".encode())

    def finished_run(self) -> Run | None:
        """The run that the folder holds, if it was saved and every file is still whole."""
        try:
            return load_run(self.path)
        except InputError:
            return None

    def save(self, run: Run) -> None:
        self._claim([f"{stem}.csv" for stem in run.tables])
        self.save_files(run_files(run))

    def save_files(self, files: Iterable[tuple[str, bytes]]) -> None:
        """Write what `run_files` gave. The tasks were kept only for resuming, and can then go."""
        for name, content in files:
            self.write(name, content)
        self.discard_tasks()

    def discard_tasks(self) -> None:
        tasks = {name for name in self._written if Path(name).parent == Path(TASKS)}
        with suppress(OSError):  # one that is locked stays listed, and the user's own files stay
            for name in tasks:
                (self.path / name).unlink(missing_ok=True)
            if tasks:
                write_whole(self.path / LEDGER, "\n".join(sorted(self._written - tasks)).encode())
                self._written -= tasks
                (self.path / TASKS).rmdir()

    def _claim(self, names: list[str]) -> None:
        """List files before they are written, so that a kill leaves none that is not listed."""
        if not (names := [name for name in names if not self.wrote(name)]):
            return
        for name in names:
            if (self.path / name).is_file():
                raise foreign_file(self.path / name)
        self.path.mkdir(parents=True, exist_ok=True)
        with (self.path / LEDGER).open("a", encoding="utf-8") as ledger:
            # A kill may have left the last line without its break.
            ledger.write("".join(f"\n{name}" for name in names))
        self._written.update(names)


@contextmanager
def locked_folder(path: Path, overwrite: bool = False) -> Iterator[RunFolder]:
    """Lock the folder for this process. One with the user's own files needs `overwrite`."""
    if any(part.is_file() for part in (path, *path.parents)):
        raise InputError(f"--out takes a folder here, and {path} is a file or lies under one.")
    present = {entry.name for entry in settled(path).iterdir()} if path.exists() else set()
    if present - _LITTER - {LOCK} and LEDGER not in present and not overwrite:
        raise InputError(
            f"{path} holds files that are not from moeaelp. Choose an empty folder, or give "
            "--overwrite to write beside them."
        )
    path.mkdir(parents=True, exist_ok=True)
    with locked(path):
        yield RunFolder(path)


@contextmanager
def folder_for(manifest: Manifest, path: Path, overwrite: bool) -> Iterator[RunFolder]:
    """Where to write this run. With `overwrite`, the old run stays until the block has ended."""
    with locked_folder(path, overwrite) as folder:
        earlier = read_manifest(path) or {}
        is_resumed = earlier.get("id") == manifest.id and "tables" not in earlier
        if is_resumed or not (overwrite and read_ledger(path)):
            folder.begin(manifest)
            yield folder
            return
        staged = path / NEXT
        if staged.exists() and (read_manifest(staged) or {}).get("id") != manifest.id:
            # The manifest goes first, so that what a kill leaves is never resumed.
            (staged / MANIFEST).unlink(missing_ok=True)
            shutil.rmtree(staged)
        folder = RunFolder(staged, home=path)
        folder.begin(manifest)
        yield folder
        replace_with_next(path)
