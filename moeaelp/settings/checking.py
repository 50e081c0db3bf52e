"""What all settings share: they are frozen, checked on construction and refuse unknown names."""

import difflib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Generic, Self, TypeVar, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from moeaelp.errors import InputError
from moeaelp.storage.inputs import refuse_to_replace

Given = TypeVar("Given")
Kept = TypeVar("Kept")


def option(default: Any, description: str, **limits: Any) -> Any:
    """A field of the settings, with its help. `limits` are pydantic's, such as ge=1."""
    return Field(default, description=description, **limits)


@dataclass(frozen=True)
class Accepts:
    """The type that `help` shows for an option, where it is wider than the type that is kept."""

    given: Any


if TYPE_CHECKING:

    class Converted(Generic[Given, Kept]):
        """An option that callers give as one type, such as "a,b", and that is kept as another.

        Type checkers read a descriptor's two methods in just that way.
        """

        def __set__(self, settings: object, value: Given) -> None: ...
        def __get__(self, settings: object, owner: object) -> Kept: ...

else:

    class Converted:
        def __class_getitem__(cls, types: tuple[Any, Any]) -> Any:
            return Annotated[types[1], Accepts(types[0])]


def split_names(value: Any) -> Any:
    if isinstance(value, str):
        value = [name.strip() for name in value.split(",") if name.strip()]
    return tuple(dict.fromkeys(value)) if isinstance(value, Iterable) else value


# "a,b" or ["a", "b"].
Names = Annotated[Converted[str | Iterable[str], tuple[str, ...]], BeforeValidator(split_names)]


def parse_pairs(value: Any) -> Any:
    """A dictionary from "KEY=VALUE" or a list of those; anything else is left for checking."""
    if isinstance(value, str):
        value = [value]
    if not isinstance(value, list | tuple):
        return value
    pairs: dict[str, str] = {}
    for item in value:
        key, equals, text = (part.strip() for part in str(item).partition("="))
        if not (key and equals and text):
            raise ValueError(f"'{item}' is not of the form NAME=VALUE")
        if pairs.setdefault(key, text) != text:
            raise ValueError(f"{key} is given twice")
    return pairs


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the known name nearest to a misspelt one, or nothing."""
    close = difflib.get_close_matches(name, list(known), n=1)
    return f" Did you mean '{close[0]}'?" if close else ""


def _takes_a_file(annotation: Any) -> bool:
    is_path = annotation is Any or annotation is Path
    return is_path or any(map(_takes_a_file, get_args(annotation)))


class Settings(BaseModel):
    """Each field is a Python keyword, a command-line option and a key of a study file."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    def sources(self) -> dict[str, Any]:
        """The options that name a file to read, which are those of the type `Source`."""
        fields = type(self).model_fields
        return {name: value for name, value in self if _takes_a_file(fields[name].annotation)}

    def protect_inputs(self, *arguments: object) -> None:
        """Refuse an --out that would replace one of the command's arguments or sources."""
        given = (*arguments, *self.sources().values())
        inputs = (value if isinstance(value, list | tuple) else [value] for value in given)
        refuse_to_replace(chain(*inputs), getattr(self, "out", None))

    def recorded(self) -> dict[str, Any]:
        """The options that describe a run: all but where it is saved and who follows it."""
        fields = type(self).model_fields
        return {name: value for name, value in self if not fields[name].exclude}

    @classmethod
    def checked(cls, options: Mapping[str, Any]) -> Self:
        """Settings from a user's options, where None stands for the default."""
        for name in options:
            if name not in cls.model_fields:
                raise InputError(
                    f"There is no option '{name}'.{suggestion(name, cls.model_fields)}"
                )
        try:
            return cls(**{name: value for name, value in options.items() if value is not None})
        except ValidationError as error:
            first = error.errors()[0]
            reason = first["msg"].removeprefix("Value error, ").rstrip(".")
            if first["type"] not in ("value_error", "missing"):
                reason += f", not {first['input']!r}"
            if first["type"] == "missing":
                reason = "this option is needed"
            flag = f"--{str(first['loc'][0]).replace('_', '-')}: " if first["loc"] else ""
            raise InputError(f"{flag}{reason}{'' if reason.endswith('?') else '.'}") from None
