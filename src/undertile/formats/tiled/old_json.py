"""The JSON of Tiled before 1.2, which had tables by name and by id where later ones have lists."""

from collections.abc import Iterator
from typing import Any

Json = dict[str, Any]


def upgrade(document: Json) -> bool:
    """Change a map or a tileset to today's form. Returns whether it had the old one."""
    old = False
    for holder in _holders(document):
        if isinstance(holder.get("tiles"), dict) or "tileproperties" in holder:
            tiles, values, types = (
                _table(holder.pop(key, None)) for key in ("tiles", "tileproperties", "tilepropertytypes")
            )
            holder["tiles"] = [
                _table(tiles.get(id))
                | {"id": int(id)}
                | ({"properties": values[id], "propertytypes": types.get(id)} if id in values else {})
                for id in sorted(filter(str.isdecimal, tiles | values), key=int)
            ]
            old = True
        if isinstance(holder.get("properties"), dict):
            values, types = holder["properties"], _table(holder.pop("propertytypes", None))
            holder["properties"] = [
                {"name": name, "type": types.get(name, type_of(value)), "value": value}
                for name, value in values.items()
            ]
            old = True
    return old


def downgrade(document: Json) -> None:
    """The reverse, for the games that load such maps."""
    for holder in reversed(list(_holders(document))):
        if isinstance(items := holder.get("properties"), list):
            holder["properties"] = {item["name"]: item["value"] for item in items}
            holder["propertytypes"] = {item["name"]: item["type"] for item in items}
        if isinstance(holder.get("tiles"), list):
            tiles = {str(tile.pop("id")): tile for tile in holder.pop("tiles")}
            for key in ("properties", "propertytypes"):
                holder[f"tile{key}"] = {id: tile.pop(key) for id, tile in tiles.items() if key in tile}
            holder |= {"tiles": rest} if (rest := {id: tile for id, tile in tiles.items() if tile}) else {}


def type_of(value: Any) -> str:
    """The type of a property whose file does not give one."""
    return {bool: "bool", int: "int", float: "float", dict: "class", list: "list"}.get(type(value), "string")


def _table(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def _holders(holder: Any) -> Iterator[Json]:
    """All that can have properties, each before its parts."""
    if isinstance(holder, dict):
        yield holder
        for key in ("layers", "tilesets", "tiles", "objects", "objectgroup", "object"):
            for part in parts if isinstance(parts := holder.get(key), list) else [parts]:
                yield from _holders(part)
