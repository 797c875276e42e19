"""JSON objects, and the fields inside them."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

import polars as pl

from undertile.errors import UndertileError

from .lines import LONGEST_ROW

_parse = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None).raw_decode  # Ids stay whole.
_next_value = re.compile(r"[^\s,\[\]]").search
_SLOT = "string_value", "int_value", "float_value", "double_value"  # GA4 fills one; the rest are null, "" or 0.
_LINES = 10_000  # at a time, because each error counts the lines before it


def objects_in(blocks: Iterable[pl.Series]) -> Iterator[list[Any]]:
    """One or several on a line, over many lines, or in a list. A broken one costs its line, and gives None."""
    text = ""
    for lines in (block[first : first + _LINES] for block in blocks for first in range(0, len(block), _LINES)):
        text, objects, at = "\n".join([text, *lines.to_list(), ""]), [], 0
        while start := _next_value(text, at):
            try:
                found, at = _parse(text, start.start())
            except (ValueError, RecursionError) as error:
                if getattr(error, "pos", 0) == len(text) < LONGEST_ROW + start.start():  # The rest is yet to come.
                    break
                found = None
            at = at if type(found) is dict else text.index("\n", start.start())
            objects.append(found if type(found) is dict else None)
        text = text[start.start() :] if start else ""
        yield objects
    if text:  # It was cut off, and may have taken the next line for a value.
        yield from ([None], *objects_in([pl.Series(text.strip().split("\n")[1:][-1:], dtype=pl.String)]))


@lru_cache(1 << 12)
def located(name: str, titles: tuple[str, ...]) -> tuple[int, str] | None:
    """Which of the titles a dotted name begins with, and the rest of the name."""
    keys, folded = name.split("."), [title.replace("_", " ").casefold().split() for title in titles]
    for start in (".".join(keys[:count]) for count in range(len(keys), 0, -1)):
        exact = [column for column, title in enumerate(titles) if title == start]
        words = start.replace("_", " ").casefold().split()
        if alike := exact or [column for column, title in enumerate(folded) if title == words]:
            if len(alike) > 1:
                raise UndertileError(f"there are {len(alike)} columns called {start!r}: rename all but one")
            return alike[0], name[len(start) + 1 :]
    return None


def field(value: Any, name: str) -> str | None:
    """The text under a dotted name."""
    if name in (value := value if type(value) is dict else opened(value)):
        value = value[name]
    elif found := located(name, keys := tuple(value)):
        return field(value[keys[found[0]]], found[1]) if found[1] else field(value, keys[found[0]])
    else:
        return None
    if type(value) is dict and (typed := [item for key, item in value.items() if key.endswith(_SLOT)]):
        value = max(typed, key=lambda item: (item not in (None, ""), item not in (0, "0", "0.0")))
    if type(value) is str:
        return value if value.isascii() else value.encode(errors="backslashreplace").decode()  # half an emoji
    return None if value is None else json.dumps(value, default=str).strip('"')


def opened(value: Any) -> dict[str, Any]:
    """The fields of an object, which may be stored as text, or as a list of keys and values."""
    try:
        value = _parse(value.lstrip())[0] if isinstance(value, str) else value
        return value if isinstance(value, dict) else {str(pair["key"]): pair["value"] for pair in value}
    except (ValueError, RecursionError, TypeError, KeyError):
        return {}


def names_in(value: Any, depth: int = 5) -> list[str]:
    inside = [(key, item) for key, item in opened(value).items() if depth and not key.endswith(_SLOT)]
    return [name for key, item in inside for name in [f"{key}.{rest}" for rest in names_in(item, depth - 1)] or [key]]
