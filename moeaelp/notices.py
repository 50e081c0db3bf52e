"""Things that a user should know and that stop nothing. They go to the logger "moeaelp"."""

import logging
from collections.abc import Iterable

LOGGER = logging.getLogger("moeaelp")


class Public(str):
    """A notice that a shared report may show: it names no row, cell, file or --where text."""


def public_among(notices: Iterable[str]) -> list[str]:
    return [notice for notice in notices if isinstance(notice, Public)]


def prefixed(prefix: str, notices: Iterable[str]) -> list[str]:
    """Each notice after `prefix`, which must itself be fit to share. A public one stays public."""
    return [type(notice)(f"{prefix}: {notice}") for notice in notices]


def tell(*notices: str) -> None:
    # As warnings, Python shows them on standard error even where logging was never set up.
    for notice in notices:
        LOGGER.warning("%s", notice)
