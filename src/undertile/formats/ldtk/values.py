"""Reading and changing the plain fields of an entity or a level, as its JSON text holds them."""

import json
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache

from undertile.errors import UndertileError
from undertile.formats.ldtk import fields
from undertile.formats.ldtk.json_text import compact
from undertile.formats.ldtk.schema import Json
from undertile.formats.source import DAMAGED
from undertile.levels.level import LevelObject
from undertile.levels.sources import ELSEWHERE, Texts


@lru_cache(maxsize=4096)
def texts_in(holder: str) -> Texts:
    try:
        return _texts_in(holder)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise UndertileError(f"{DAMAGED}: it holds fields that did not come from a project") from error


def _texts_in(holder: str) -> Texts:
    texts = {}
    for field in json.loads(holder)["fieldInstances"] if holder else ():
        kind, values = fields.kind_of(field), fields.values_of(field)
        if kind == fields.LINK:
            values = [ELSEWHERE for link in values if link.get("to") is None]
        if kind in ("String", "Multilines", fields.FILE, fields.LINK) and any(values):
            texts[field["__identifier"]] = [str(value) for value in values if value]
    return texts


def changed(holder: str, values: Mapping[str, str | None]) -> str:
    """Every field is there whatever its value, so one that is emptied or removed is unset."""
    data = json.loads(holder)
    own = [
        _with_text(field, values[field["__identifier"]]) if field["__identifier"] in values else field
        for field in data["fieldInstances"]
    ]
    return compact(data | {"fieldInstances": own})


def with_values(item: LevelObject, values: Mapping[str, str]) -> LevelObject:
    properties = tuple((name, values.get(name, text)) for name, text in item.properties)
    return replace(item, data=item.data and changed(item.data, values), properties=properties)


def _with_text(field: Json, text: str | None) -> Json:
    many, kind = isinstance(field["__value"], list), fields.kind_of(field)
    if not text:
        return field | {"__value": [] if many else None, "realEditorValues": []}
    value: object = text
    if kind in ("Int", "Float"):
        value = int(number) if (number := float(text)).is_integer() else number
    editor = {"id": f"V_{kind if kind in ('Int', 'Float') else 'String'}", "params": [value]}
    return field | {"__value": [value] if many else value, "realEditorValues": [editor]}
