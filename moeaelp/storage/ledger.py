"""A folder's list of the files that moeaelp wrote there. It never removes any other."""

from pathlib import Path

LEDGER = "written-files.txt"


def read_ledger(folder: Path) -> set[str]:
    """Relative names. One that ends in a slash is a folder with a ledger of its own."""
    try:
        return set(filter(None, (folder / LEDGER).read_text("utf-8", "replace").splitlines()))
    except (FileNotFoundError, NotADirectoryError):
        return set()


def own_files(folder: Path) -> list[Path]:
    """Every file that the ledgers list and that lies within `folder`, and the ledgers."""
    root, names = folder.resolve(), read_ledger(folder)
    # A name with "..", or a folder that is a link, could lead to someone else's files.
    parents = {(folder / name).parent for name in names}
    within = {parent for parent in parents if parent.resolve().is_relative_to(root)}
    files = []
    for name in sorted(names - {LEDGER}):
        path = folder / name
        if path.parent not in within or path.name == ".." or path == folder or path.is_symlink():
            continue
        if name.endswith("/"):
            files += own_files(path)
        elif path.is_file():
            files.append(path)
    return [*files, folder / LEDGER] if (folder / LEDGER).is_file() else files
