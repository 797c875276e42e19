"""Checking a file's data against a dataclass, with messages in the file's own terms."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import fields, is_dataclass
from difflib import get_close_matches
from functools import cache
from typing import Any, TypeVar, cast, get_args, get_origin, get_type_hints

from pydantic import ConfigDict, TypeAdapter, ValidationError, with_config
from pydantic_core import ErrorDetails

from undertile.errors import UndertileError

Shape = TypeVar("Shape")

Key = tuple[str | int, ...]

ANY_NAME = "*"

EXPECTED = {
    "tuple_type": "a list in [ ]",
    "list_type": "a list in [ ]",
    "dict_type": "a table of keys and values",
    "dataclass_type": "a table of keys and values",
    "string_type": "text in quotes",
    **dict.fromkeys(("int_type", "int_parsing", "int_from_float"), "a whole number"),
    **dict.fromkeys(("float_type", "float_parsing", "finite_number"), "a number"),
}

known_keys_only = with_config(ConfigDict(extra="forbid", allow_inf_nan=False))
"""Marks a dataclass in which a misspelt key is an error."""


def validated(shape: type[Shape], data: Any, place: object) -> Shape:
    """`data` as a `shape`, or a refusal that names `place` and the first key at fault."""
    try:
        return cast(Shape, adapter(shape).validate_python(data))
    except ValidationError as error:
        # A misspelt key also leaves the right one missing, and the misspelling is the cause.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "unexpected_keyword_argument")
        raise UndertileError(f"{place}: {_describe(fault, shape)}") from error


adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)
"""Building one takes milliseconds, so each is kept."""


def _describe(fault: ErrorDetails, shape: type) -> str:
    key, kind = fault["loc"], fault["type"]
    if kind == "unexpected_keyword_argument":
        return f"{_dotted(key)} is not a known key; {_suggestion(key, shape)}"
    if kind == "missing":
        return f"{_dotted(key)} is missing"
    if kind == "value_error":
        return str(fault["ctx"]["error"])
    if kind in EXPECTED:
        return f"{_dotted(key)} should be {EXPECTED[kind]}, not {fault['input']!r:.60}"
    return f"{_dotted(key)}: {fault['msg']}"


def _suggestion(key: Key, shape: type) -> str:
    known = list(_keys(shape))
    name = str(key[-1]).lower()
    siblings = [
        other[-1]
        for other in known
        if len(other) == len(key) and all(b in (a, ANY_NAME) for a, b in zip(key[:-1], other, strict=False))
    ]
    if close := get_close_matches(name, siblings, n=1):
        return f"did you mean {close[0]}?"
    if elsewhere := [other for other in known if other[-1] == name and len(other) > 1]:
        return f"does it belong under [{_dotted(elsewhere[0][:-1])}]?"
    return f"the keys there are {', '.join(siblings)}"


def _keys(shape: Any, parent: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    if is_dataclass(shape):
        hints = get_type_hints(shape)
        for field in fields(shape):
            yield (*parent, field.name)
            yield from _keys(hints[field.name], (*parent, field.name))
    for inner in get_args(shape):
        yield from _keys(inner, (*parent, ANY_NAME) if get_origin(shape) in (dict, list, tuple) else parent)


def _dotted(key: Sequence[str | int]) -> str:
    parts = (f"[{part}]" if isinstance(part, int) else f".{part}" for part in key)
    return "".join(parts).removeprefix(".") or "the content"
