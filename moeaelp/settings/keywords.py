"""A command as a Python function, whose keywords are the fields of its settings.

Each option is written once, in the settings. Type checkers take the keywords from the settings'
constructor, and `help` from the signature and the docstring that are made here.
"""

import functools
import inspect
import textwrap
from collections.abc import Callable
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar

from pydantic.fields import FieldInfo

from moeaelp.settings.checking import Accepts, Settings

Options = ParamSpec("Options")
Checked = TypeVar("Checked", bound=Settings)
Input = TypeVar("Input")
Result = TypeVar("Result")
Given = TypeVar("Given", contravariant=True)
Taken = TypeVar("Taken", contravariant=True)
Returned = TypeVar("Returned", covariant=True)


def command(
    settings: Callable[Options, Checked],
) -> Callable[[Callable[[Input, Checked], Result]], Callable[Concatenate[Input, Options], Result]]:
    """Turns `function(input, settings)` into `function(input, **options)`."""
    return functools.partial(_with_keywords, settings)


def command_without_input(
    settings: Callable[Options, Checked],
) -> Callable[[Callable[[Checked], Result]], Callable[Options, Result]]:
    """Turns `function(settings)` into `function(**options)`."""
    return functools.partial(_with_keywords, settings)


class _WithOptionalInput(Protocol[Given, Options, Returned]):
    def __call__(
        self, pilot: Given = ..., *arguments: Options.args, **options: Options.kwargs
    ) -> Returned: ...


class _WithSettings(Protocol[Given, Taken, Returned]):
    def __call__(self, pilot: Given, *, settings: Taken) -> Returned: ...


def command_with_optional_input(
    settings: Callable[Options, Checked],
) -> Callable[[_WithSettings[Input, Checked, Result]], _WithOptionalInput[Input, Options, Result]]:
    """Turns `function(pilot=None, *, settings)` into `function(pilot=None, **options)`."""
    return functools.partial(_with_keywords, settings)


def _with_keywords(settings: Any, function: Callable[..., Any]) -> Any:
    own = inspect.signature(function)
    *inputs, last = own.parameters.values()

    @functools.wraps(function)
    def call(*arguments: Any, **options: Any) -> Any:
        named = {p.name: options.pop(p.name) for p in inputs if p.name in options}
        own.replace(parameters=inputs).bind(*arguments, **named)  # options are keywords only
        checked = settings.checked(options)
        checked.protect_inputs(*arguments, *named.values())
        return function(*arguments, **named, **{last.name: checked})

    fields = settings.model_fields
    keywords = [_keyword(name, field) for name, field in fields.items()]
    entries = (
        f"{keyword}\n{textwrap.indent(_wrapped(fields[keyword.name].description), '    ')}"
        for keyword in keywords
    )
    call.__doc__ = "\n".join([inspect.getdoc(function) or "", "\nParameters\n----------", *entries])
    call.__signature__ = own.replace(parameters=[*inputs, *keywords])  # type: ignore[attr-defined]
    return call


def _keyword(name: str, field: FieldInfo) -> inspect.Parameter:
    accepted = (note.given for note in field.metadata if isinstance(note, Accepts))
    return inspect.Parameter(
        name,
        inspect.Parameter.KEYWORD_ONLY,
        default=inspect.Parameter.empty if field.is_required() else field.default,
        annotation=next(accepted, field.annotation),
    )


def _wrapped(description: str) -> str:
    return textwrap.fill(description, 92, break_on_hyphens=False)
