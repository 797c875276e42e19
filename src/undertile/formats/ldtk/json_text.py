"""JSON laid out much as LDtk does it. An edited file keeps the text of all that is unchanged, for a small diff."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from pydantic_core import to_json

compact = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":")).encode

NUMBERS_IN_A_LINE = 35

_decode = json.JSONDecoder().raw_decode
_BETWEEN = re.compile(r"[\s,:]*")


def laid_out(value: Any, indent: str = "\n") -> str:
    """`indent` begins each line after the first. Without one, all is on one line."""
    if not indent or not value or not isinstance(value, dict | list) or _is_tile(value):
        return compact(value)
    inner = indent + "\t"
    if isinstance(value, dict):
        return _block("{}", [f"{compact(key)}: {laid_out(item, inner)}" for key, item in value.items()], indent)
    if _is_tile(value[0]):  # Most of a file is tiles, which are far quicker to encode together.
        return _block("[]", [to_json(value).decode()[1:-1].replace('},{"px":', f'}},{inner}{{"px":')], indent)
    if not isinstance(value[0], int | float):
        return _block("[]", [laid_out(item, inner) for item in value], indent)
    lines = [compact(value[at : at + NUMBERS_IN_A_LINE])[1:-1] for at in range(0, len(value), NUMBERS_IN_A_LINE)]
    return _block("[]", lines, indent if len(lines) > 1 else "")


def edited(text: str, old: Any, new: Any) -> str:
    """The text of `new`, given the text of `old`."""
    body = text.strip()
    indent = "\r\n" if "\r\n" in body else "\n" if "\n" in body else ""
    return text.replace(body, _edited(body, old, new, indent), 1)


def _edited(text: str, old: Any, new: Any, indent: str) -> str:
    if old == new:
        return text
    if type(old) is not type(new) or not isinstance(old, dict | list):
        return laid_out(new, indent)
    inner, spans = indent and indent + "\t", list(_values(text))
    if isinstance(old, dict):
        if list(old) != list(new) or len(spans) != len(old):
            return laid_out(new, indent)
        old, new = list(old.values()), list(new.values())
    elif len(old) != len(new):
        known = {id(item): text[slice(*span)] for item, span in zip(old, spans, strict=True)}
        return _block("[]", [known.get(id(item)) or laid_out(item, inner) for item in new], indent if new else "")
    parts, done = [], 0
    for (first, stop), before, after in zip(spans, old, new, strict=True):
        parts += [text[done:first], _edited(text[first:stop], before, after, inner)]
        done = stop
    return "".join([*parts, text[done:]])


def _values(text: str) -> Iterator[tuple[int, int]]:
    """Where each value of an object or an array lies."""
    at = _next(text, 1)
    while at < len(text) - 1:
        if text[0] == "{":
            at = _next(text, _decode(text, at)[1])
        stop = _decode(text, at)[1]
        yield at, stop
        at = _next(text, stop)


def _next(text: str, at: int) -> int:
    return gap.end() if (gap := _BETWEEN.match(text, at)) else at


def _block(brackets: str, lines: Sequence[str], indent: str) -> str:
    inner = indent and indent + "\t"
    return brackets[0] + inner + f",{inner}".join(lines) + indent + brackets[1]


def _is_tile(value: Any) -> bool:
    return isinstance(value, dict) and "src" in value
