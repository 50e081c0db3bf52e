"""The rule that no command replaces or removes what it was given to read."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from moeaelp.errors import InputError
from moeaelp.storage.ledger import own_files, read_ledger


def refuse_to_replace(inputs: Iterable[object], out: object) -> None:
    """An input counts if it is a path, or a run that was saved. `out` is a file or a folder."""
    if (target := _existing(out)) is None:
        return
    for given in inputs:
        if (path := _existing(given)) and _is_lost(path, target):
            raise InputError(
                f"This command reads {path}, which --out {out} would replace. Choose another --out."
            )


def _existing(given: object) -> Path | None:
    path = getattr(given, "folder", given)  # a run knows its folder, and so does its equation
    with suppress(OSError):  # such as a name that is too long, which its reader will report
        if isinstance(path, str | os.PathLike) and Path(path).exists():
            return Path(path)
    return None


def _is_lost(path: Path, out: Path) -> bool:
    if path.samefile(out):
        return True
    if out.is_file():
        return path.samefile(out.parent) and out.name in read_ledger(path)
    if not any(parent.samefile(out) for parent in path.resolve().parents):
        return False
    return any(path.samefile(file) or path.samefile(file.parent) for file in own_files(out))
