"""Options kept in TOML files, where a path starts from the file's own folder."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from moeaelp.errors import InputError
from moeaelp.settings.checking import suggestion
from moeaelp.settings.toml_files import read_toml


def underscored(table: Mapping[str, Any]) -> dict[str, Any]:
    return {key.replace("-", "_"): value for key, value in table.items()}


def from_folder(folder: Path, paths: Any) -> Any:
    """A path, or each of a list. Anything else, such as a DataFrame, stays as it is."""
    if isinstance(paths, list | tuple):
        return [from_folder(folder, path) for path in paths]
    return folder / Path(paths).expanduser() if isinstance(paths, str) else paths


def saved_options(path: Path, names: Collection[str]) -> dict[str, Any]:
    """The options in a file that --save-reading wrote."""
    options = underscored(read_toml(path.expanduser()))
    for key, value in options.items():
        if key not in names:
            raise InputError(f"--reading: there is no option '{key}'.{suggestion(key, names)}")
        for inner in value if key == "lens" and isinstance(value, dict) else ():
            if inner.replace("-", "_") in names:
                raise InputError(f"--reading: move the line for {inner} above [column] and [lens].")
    if "join" in options:
        options["join"] = from_folder(path.expanduser().parent, options["join"])
    return options
