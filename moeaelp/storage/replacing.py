"""Replacing the run in a folder, so that whatever goes wrong leaves the old run or the new one.

The folder may hold the user's own files, or be a shell's working folder, so it cannot simply be
renamed. The new run is built in NEXT. The old files then move to NEXT/SET_ASIDE, and one rename of
NEXT to READY decides: before it `settle` puts the old files back, and after it moves the new in.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from moeaelp.errors import InputError, RunError
from moeaelp.storage.ledger import own_files

MANIFEST = "manifest.json"
LOCK = ".lock"
NEXT = ".next-run"
READY = ".ready-run"
SET_ASIDE = ".set-aside"


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other runs out of the folder, and first settle a replacement that was cut short."""
    from filelock import FileLock, Timeout

    lock = FileLock(folder / LOCK)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise InputError(f"Another run is using {folder}. Wait, or choose another.") from None
    try:
        _settle(folder)
        yield
    finally:
        lock.release()


def settled(folder: Path) -> Path:
    """`folder`, ready to be read: a replacement that was killed half way is finished or undone."""
    if (folder / READY).is_dir() or (folder / NEXT / SET_ASIDE).is_dir():
        with locked(folder):
            pass
    return folder


def replace_with_next(folder: Path) -> None:
    """Put the finished run in NEXT in place of the folder's own. The caller holds the lock."""
    old, staged = own_files(folder), folder / NEXT
    replaced = set(old)
    for file in own_files(staged):
        if (path := folder / file.relative_to(staged)) not in replaced and path.exists():
            raise foreign_file(path)
    try:
        # Without its manifest, a folder that is half emptied cannot be taken for a run.
        for file in sorted(old, key=lambda file: file.name != MANIFEST):
            aside = staged / SET_ASIDE / file.relative_to(folder)
            aside.parent.mkdir(parents=True, exist_ok=True)
            with asking_to_close(file):
                file.replace(aside)
        emptied = {
            folder / parent for file in old for parent in file.relative_to(folder).parents[:-1]
        }
        for inner in sorted(emptied, reverse=True):
            with suppress(OSError):  # it holds the user's own files
                inner.rmdir()
        staged.replace(folder / READY)
        _settle(folder)
    except BaseException:
        _settle(folder)
        raise


def foreign_file(path: Path) -> InputError:
    return InputError(
        f"{path} was not written by moeaelp, and stays as it is. Move it, or choose another --out."
    )


@contextmanager
def asking_to_close(file: Path) -> Iterator[None]:
    """Windows refuses to move or replace a file that Excel, Word or a PDF reader has open."""
    try:
        yield
    except PermissionError as error:
        raise RunError(
            f"{file} is open in another program, or is protected. Close it and repeat the command. "
            "Nothing was lost."
        ) from error


def _settle(folder: Path) -> None:
    if (aside := folder / NEXT / SET_ASIDE).is_dir():
        _move_contents(aside, folder)
        shutil.rmtree(aside)
    if (ready := folder / READY).is_dir():
        _move_contents(ready, folder)
        shutil.rmtree(ready, ignore_errors=True)


def _move_contents(source: Path, target: Path) -> None:
    for entry in sorted(source.iterdir(), key=lambda entry: entry.name == MANIFEST):
        if entry.name == SET_ASIDE:
            continue
        if entry.is_dir() and (target / entry.name).is_dir():
            _move_contents(entry, target / entry.name)
        else:
            entry.replace(target / entry.name)
