"""The custom fields of entities and levels. Three kinds depend on where they are: points, links and file paths."""

from collections.abc import Callable, Iterator
from typing import Any

from undertile.formats.ldtk.schema import File, GridPoint, Json, Link
from undertile.validation import validated

POINT, LINK, FILE = "Point", "EntityRef", "FilePath"

SCHEMAS: dict[str, Any] = {POINT: GridPoint, LINK: Link, FILE: File}

Change = Callable[[Any], Any]


def kind_of(field: Json) -> str:
    return str(field["__type"]).removeprefix("Array<").removesuffix(">")


def values_of(field: Json) -> list[Any]:
    value = field["__value"]
    return [item for item in (value if isinstance(value, list) else [value]) if item is not None]


def mapped(field: Json, change: Change) -> Any:
    """A field's value with each item changed. An item that changes to None leaves its array."""
    value = field["__value"]
    if not isinstance(value, list):
        return None if value is None else change(value)
    return [new for item in value if (new := None if item is None else change(item)) is not None or item is None]


def with_value(field: Json, value: Any) -> Json:
    """Games read `__value`, and the editor reads `realEditorValues`."""
    spellings: dict[str, Change] = {POINT: "{0[cx]},{0[cy]}".format, LINK: "{0[entityIid]}".format, FILE: str}
    items = value if isinstance(value, list) else [] if value is None else [value]
    spell = spellings[kind_of(field)]
    editor = [None if item is None else {"id": "V_String", "params": [spell(item)]} for item in items]
    return field | {"__value": value, "realEditorValues": editor}


def entities_of(level: Json) -> Iterator[tuple[Json, Json]]:
    """Each entity, after its layer."""
    return ((layer, entity) for layer in level["layerInstances"] for entity in layer["entityInstances"])


def fields_of(level: Json, kind: str) -> Iterator[Json]:
    """The fields of one kind in a level and its entities, or in one entity."""
    holders = (level, *(entity for layer in level.get("layerInstances", ()) for entity in layer["entityInstances"]))
    return (field for holder in holders for field in holder["fieldInstances"] if kind_of(field) == kind)


def check_fields(level: Json) -> None:
    for kind, schema in SCHEMAS.items():
        for field in fields_of(level, kind):
            for value in values_of(field):
                validated(schema, value, f"the field {field['__identifier']}")


def with_changed(level: Json, kind: str, change: Change) -> Json:
    """The level with every value of one kind changed, in its own fields and in its entities'."""

    def changed_field(field: Json) -> Json:
        if kind_of(field) != kind or (value := mapped(field, change)) == field["__value"]:
            return field
        return with_value(field, value)

    def changed(holder: Json) -> Json:
        fields = [changed_field(field) for field in holder["fieldInstances"]]
        return holder if fields == holder["fieldInstances"] else holder | {"fieldInstances": fields}

    return with_entities(changed(level), changed)


def with_entities(level: Json, change: Change) -> Json:
    layers = [old | {"entityInstances": list(map(change, old["entityInstances"]))} for old in level["layerInstances"]]
    return level | {"layerInstances": layers}
