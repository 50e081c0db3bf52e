"""A command's options, made from the fields of its settings so that each is written once."""

import inspect
import typing
from collections.abc import Iterator
from typing import Annotated, Any, Literal

import typer
from pydantic.fields import FieldInfo

from moeaelp.settings.checking import Settings
from moeaelp.settings.cohort_reading import ReadSettings
from moeaelp.settings.output import PoolSettings

_METAVARS = {
    "column": "CANONICAL=HEADER",
    "constants": "NAME=VALUE,...",
    "current": "NAME=VALUE,...",
    "precision": "NAME=VALUE,...",
    "equation": "FILE",
    "external": "FILE",
    "implant": "FILE",
    "prior": "PATH",
    "zero": "FILE|cohort",
    "scheduler": "ADDRESS",
    "out": "PATH",
    "where": "CONDITION",
    "join": "FILE",
    "reading": "FILE",
    "save_reading": "FILE",
    "follow_up": "MIN:MAX",
    "min_acuity": "ACUITY",
    "lens": "PATTERN=NAME",
    "exports": "FOLDER",
    "panel": "A",
    "xlim": "LOW,HIGH",
    "ylim": "LOW,HIGH",
}
_FOR_PYTHON_ONLY = ("progress", "ax")
# Each repeat of these is one value, which may hold a comma.
_WHOLE = ("column", "join", "lens", "equation")


def parameter(name: str, kind: Any, declaration: Any, default: Any = None) -> inspect.Parameter:
    annotation = Annotated[kind, declaration]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation
    )


def option_parameters(settings: type[Settings], reads_file: bool) -> Iterator[inspect.Parameter]:
    """Values stay text: the settings check them, in the same words as for Python."""
    fields = sorted(
        settings.model_fields.items(), key=lambda item: (_panel(item[0]) or "", item[0] != "out")
    )
    for name, field in fields:
        if name in _FOR_PYTHON_ONLY or (_is_for_reading(name) and not reads_file):
            continue
        is_flag, text = field.annotation is bool, field.description or ""
        default = None if field.is_required() or is_flag else field.default
        if default not in (None, (), {}):
            text += f" By default {','.join(default) if isinstance(default, tuple) else default}."
        option = typer.Option(
            f"--{name.replace('_', '-')}",
            help=text,
            metavar=None if is_flag else _METAVARS.get(name) or _metavar(field),
            show_default=False,
            rich_help_panel=_panel(name),
        )
        kind = bool if is_flag else list[str] if _takes_several(field) else str
        yield parameter(name, kind | None, option)


def given_options(values: dict[str, Any]) -> dict[str, Any]:
    """The options that were given. One that was repeated holds all its values."""
    return {
        name: ",".join(value) if isinstance(value, list) and name not in _WHOLE else value
        for name, value in values.items()
        if value not in (None, [], False)
    }


def _types(annotation: Any) -> Iterator[Any]:
    yield typing.get_origin(annotation) or annotation
    for argument in typing.get_args(annotation):
        yield from _types(argument)


def _takes_several(field: FieldInfo) -> bool:
    return any(kind in (tuple, dict) for kind in _types(field.annotation))


def _metavar(field: FieldInfo) -> str:
    types = list(_types(field.annotation))
    if Literal in types:
        words = [kind for kind in types if isinstance(kind, str)]
        return "|".join([*words, "N"] if float in types else words)
    return "A,B" if _takes_several(field) else "N" if int in types or float in types else "NAME"


def _panel(name: str) -> str | None:
    if name in PoolSettings.model_fields and name != "out":
        return "Running and output"
    return "Reading the cohort" if _is_for_reading(name) else None


def _is_for_reading(name: str) -> bool:
    return name in ReadSettings.model_fields and name != "seed"
