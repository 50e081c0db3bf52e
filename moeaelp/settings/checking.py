"""What all settings share: they are frozen, checked on construction and refuse unknown names."""

import difflib
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from moeaelp.errors import InputError


def split_names(value: Any) -> Any:
    if isinstance(value, str):
        value = [name.strip() for name in value.split(",") if name.strip()]
    return tuple(dict.fromkeys(value)) if isinstance(value, Iterable) else value


# "a,b" or ["a", "b"].
Names = Annotated[tuple[str, ...], BeforeValidator(split_names)]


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


class Settings(BaseModel):
    """Each field is a Python keyword, a command-line option and a key of a study file."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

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
            option = f"--{str(first['loc'][0]).replace('_', '-')}: " if first["loc"] else ""
            raise InputError(f"{option}{reason}" + "." * (not reason.endswith("?"))) from None
