"""What a run records of itself: its command, its settings and its identity."""

import hashlib
import json
from typing import Any

from moeaelp.runs.run import FORMAT, FORMAT_VERSION, library_versions
from moeaelp.settings.checking import Settings
from moeaelp.settings.output import PoolSettings

_SOURCES = ("constants", "equation", "external", "implant", "scheduler", "zero")


def new_manifest(
    command: str, settings: Settings, cohort_hash: str, **facts: Any
) -> dict[str, Any]:
    """`id` stands for all that decides the numbers: two runs with one id may share a folder."""
    shown = {name: _plain(name, value) for name, value in settings}
    deciding = {k: v for k, v in shown.items() if k not in (*PoolSettings.model_fields, "dry_run")}
    versions = library_versions()
    identity = json.dumps([command, deciding, cohort_hash, versions["moeaelp"]], sort_keys=True)
    return {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "command": command,
        "id": digest(identity),
        "settings": shown,
        "seed": shown.get("seed"),
        "cohort_hash": cohort_hash,
        "versions": versions,
        **facts,
    }


def digest(*parts: str | bytes) -> str:
    encoded = (part.encode() if isinstance(part, str) else part for part in parts)
    return hashlib.sha256(b"\0".join(encoded)).hexdigest()


def _plain(name: str, value: Any) -> Any:
    if name == "constants" and isinstance(value, dict):
        return value
    # The cohort's hash covers what these hold, and a path may have someone's name in it.
    if name in _SOURCES:
        is_absent = value is None or (isinstance(value, tuple) and not value)
        return None if is_absent else "given"
    return list(value) if isinstance(value, tuple) else value
