"""Reading a TOML file that someone typed, perhaps with Windows paths in it."""

import re
import tomllib
from pathlib import Path
from typing import Any

from moeaelp.errors import InputError

# Between double quotes, "\n" is a line break and "\U" starts a code: "data\new.csv" is no path.
_TEXT_OR_COMMENT = re.compile(r"""#.*|'[^'\n]*'|"(?P<quoted>(?:[^"\\\n]|\\.)*\\?)\"""")
_MEANT_ESCAPE = re.compile(r'\\[\\"]|\\u[0-9a-fA-F]{4}')


def read_toml(path: Path) -> dict[str, Any]:
    try:
        text = path.read_text(encoding="utf-8-sig")
        _check_backslashes(text, path)
        return tomllib.loads(text)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    except (UnicodeDecodeError, tomllib.TOMLDecodeError) as error:
        raise InputError(f"{path} is not TOML in UTF-8: {error}") from None


def _check_backslashes(text: str, path: Path) -> None:
    for number, line in enumerate(text.splitlines(), start=1):
        for found in _TEXT_OR_COMMENT.finditer(line):
            quoted = found["quoted"] or ""
            if re.search(r"\\(?!n)|\\n.*\.\w+$", _MEANT_ESCAPE.sub("", quoted)):
                raise InputError(
                    f"In line {number} of {path}, a backslash stands between double quotes, where "
                    f"TOML takes it for a code. Use single quotes, as in '{quoted}', or forward "
                    "slashes."
                )
