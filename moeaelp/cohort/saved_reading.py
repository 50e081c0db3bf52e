"""The commented file of reading options that `check --save-reading` writes."""

import json
import os
import textwrap
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from moeaelp.cohort.wording import counted
from moeaelp.settings.cohort_reading import NO_LAST_DAY, SAVED_OPTIONS, ReadSettings

_INTRODUCTION = (
    "How moeaelp reads this clinic's files. Give this file to any command as --reading. A line "
    "that starts with # does nothing: remove the # to use it. An option on the command line wins "
    "over the same one here."
)
# Shown for the options that were not given and have no default.
_EXAMPLES = {
    "join": ["surgery.xlsx", "visits.csv"],
    "follow_up": (21, 180),
    "min_acuity": "20/40",
    "acuity_scale": "decimal",
    "date_order": "dmy",
    "repeats": "mean",
    "sheet": "Sheet1",
    "encoding": "cp1250",
    "where": "al >= 20",
    "one_eye": "first",
}
_TABLES = ("column", "lens")


def reading_text(
    settings: ReadSettings, folder: Path, likely: Mapping[str, str], lenses: pd.DataFrame
) -> str:
    """`likely` has a meaning for each header that was not read. Paths start from `folder`."""
    lines = _comment(_INTRODUCTION)
    for name in SAVED_OPTIONS:
        if name not in _TABLES:
            lines += ["", *_option(name, settings, folder)]

    lines += ["", "[column]", *_comment('What headers mean, as in al = "Length".')]
    lines += [f"{_toml(name)} = {_toml(header)}" for name, header in settings.column.items()]
    if likely:
        lines += _comment("These were not read. Each meaning is a guess, so check it first.")
        lines += [f"# {name} = {_toml(header)}" for header, name in likely.items()]

    lines += ["", "[lens]", *_comment('Names that are one model, as in "SN6AT*" = "SN6AT".')]
    lines += [f"{_toml(pattern)} = {_toml(name)}" for pattern, name in settings.lens.items()]
    if len(lenses):
        lines += _comment("The models that were found:")
    for name, eyes, alike in lenses.itertuples(index=False):
        lines.append(f"#   {name}: {counted(eyes, 'eye')}{f'; resembles {alike}' if alike else ''}")
    return "\n".join(lines) + "\n"


def _option(name: str, settings: ReadSettings, folder: Path) -> Iterator[str]:
    yield from _comment(ReadSettings.model_fields[name].description or "")
    value, is_given = getattr(settings, name), name in settings.model_fields_set
    if name == "join":
        # A DataFrame has no path to save.
        value = [_relative(path, folder) for path in value if isinstance(path, str | os.PathLike)]
    if value is None or value == []:
        value, is_given = _EXAMPLES.get(name, ""), False
    if name == "follow_up":
        value = f"{value[0]}:{'' if value[1] == NO_LAST_DAY else value[1]}"
    yield f"{'' if is_given else '# '}{name} = {_toml(value)}"


def _relative(path: str | os.PathLike[str], folder: Path) -> str:
    whole, start = Path(path).expanduser().resolve(), folder.resolve()
    return Path(os.path.relpath(whole, start) if whole.drive == start.drive else whole).as_posix()


def _toml(value: Any) -> str:
    """Text, numbers, truth values and lists of them are written in TOML as in JSON."""
    return json.dumps(value, ensure_ascii=False)


def _comment(text: str) -> list[str]:
    return textwrap.wrap(text, 98, initial_indent="# ", subsequent_indent="# ")
