"""What a level's format needs to write it back. It is JSON-able, and opaque but for these keys:

- "format": the format's name.
- "files": the absolute path of each file that the level names, such as a tileset.
- "definitions": whatever else its tiles and objects refer to by name, such as a layer.
- "like": in a new level, the name of the approved one that it has most columns in common with.
- "identities": a fingerprint for each thing that must be alike in all levels that are learned together.
- "margin": how many columns away a change of one can alter the art.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from undertile.errors import UndertileError

from .level import Level

POOLED = ("files", "definitions", "identities")


def pooled(source: Any, others: Iterable[Any]) -> Any:
    """A source that also knows the names that the others do. The first to define a name decides."""
    if not source:
        return source
    alike = [source, *(other for other in others if other and other.get("format") == source.get("format"))]
    tables: dict[str, dict[str, Any]] = {key: {} for key in POOLED if key in source}
    for key, table in tables.items():
        for other in alike:
            table |= {name: value for name, value in other.get(key, {}).items() if name not in table}
    return source | tables


def check_alike(levels: Sequence[Level]) -> None:
    """Refuse levels in which one name stands for different things."""
    first: dict[str, tuple[Any, Level]] = {}
    for level in levels:
        source = level.source or {}
        for name, mark in {"the file format": source.get("format"), **source.get("identities", {})}.items():
            known, other = first.setdefault(name, (mark, level)) if mark else (mark, level)
            if mark != known:
                raise UndertileError(
                    f"{other.label} and {level.label} cannot be learned together: they differ in {name}"
                    f" ({known} and {mark})"
                )
