"""The versions of a file that users keep, and how an older one is brought up to date."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

from moeaelp.errors import InputError

Content: TypeAlias = dict[str, Any]


@dataclass(frozen=True)
class StoredFormat:
    """Each migration takes the content of one version to the next, the first from version 1."""

    migrations: tuple[Callable[[Content], Content], ...] = ()

    @property
    def version(self) -> int:
        return len(self.migrations) + 1

    def upgraded(self, content: Content, source: object) -> Content:
        """The content as this moeaelp would hold it. `source` names it in a message."""
        version = content.get("format_version")
        if not isinstance(version, int) or version < 1:
            raise InputError(f"{source} is damaged: it has no format version.")
        if version > self.version:
            raise InputError(f"{source} was written by a newer moeaelp. Upgrade to open it.")
        for migrate in self.migrations[version - 1 :]:
            content = migrate(content)
        return content | {"format_version": self.version}
