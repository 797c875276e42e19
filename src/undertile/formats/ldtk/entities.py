"""Entities as objects that can travel, and back. Their points and links are kept relative to them."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import partial

from undertile.errors import UndertileError
from undertile.formats.ldtk import fields
from undertile.formats.ldtk.definitions import Definitions
from undertile.formats.ldtk.int_grids import Names
from undertile.formats.ldtk.json_text import compact
from undertile.formats.ldtk.offsets import Offsets
from undertile.formats.ldtk.schema import Json
from undertile.levels.level import LevelObject

PLACEMENT = ("iid", "px", "__grid", "width", "height")
WORLD_PLACE = ("__worldX", "__worldY")

Cell = tuple[int, int]


class ValueGrids:
    """A level's IntGrid values, as an entity's points meet them. Places are in the grid of the entity's layer."""

    def __init__(self, planes: Mapping[str, Names], definitions: Definitions, shape: tuple[int, int]) -> None:
        self._offset = 0, 0
        names = [layer["identifier"] for layer in definitions.layers.values() if layer["__type"] == "IntGrid"]
        self._planes, self._cell, self._shape = (
            [planes[name] for name in names if name in planes],
            definitions.cell,
            shape,
        )

    def seen_from(self, offset: tuple[int, int]) -> "ValueGrids":
        """The same, for a layer that is offset by so many pixels."""
        ground = copy(self)
        ground._offset = offset
        return ground

    def describe(self, start: Cell, grid: int, point: Json) -> Json:
        """A point from its entity, with what the straight way to it is like."""
        right, down = point["cx"] - start[0], point["cy"] - start[1]
        way = list(self._way(start, right, down, grid))
        through = sorted({value for x, y in way for value in self._at(x, y, grid)})
        return {
            "right": right,
            "down": down,
            "through": through,
            "floor": all(self._at(x, y + 1, grid) for x, y in way),
        }

    def follow(self, start: Cell, grid: int, way: Json) -> Cell:
        """As far along a way as it is still like that, so that a patrol stops at a new wall, pit or edge."""
        reached = start
        for x, y in self._way(start, way["right"], way["down"], grid):
            if self._at(x, y, grid) - set(way["through"]) or (way["floor"] and not self._at(x, y + 1, grid)):
                break
            reached = x, y
        return reached

    def _way(self, start: Cell, right: int, down: int, grid: int) -> Iterator[Cell]:
        steps = max(abs(right), abs(down))
        for step in range(1, steps + 1):
            x, y = start[0] + round(right * step / steps), start[1] + round(down * step / steps)
            if not self._holds(x, y, grid):
                return
            yield x, y

    def _holds(self, x: int, y: int, grid: int) -> bool:
        row, column = self._place(x, y, grid)
        return 0 <= row < self._shape[0] and 0 <= column < self._shape[1]

    def _place(self, x: int, y: int, grid: int) -> Cell:
        return (y * grid + self._offset[1]) // self._cell, (x * grid + self._offset[0]) // self._cell

    def _at(self, x: int, y: int, grid: int) -> set[str]:
        planes = self._planes if self._holds(x, y, grid) else []
        return {value for plane in planes if (value := plane[self._place(x, y, grid)])}


def read_entities(level: Json, definitions: Definitions, ground: ValueGrids, offsets: Offsets) -> Iterator[LevelObject]:
    by_iid = {entity["iid"]: entity for _, entity in fields.entities_of(level)}
    for instance, entity in fields.entities_of(level):
        if entity["defUid"] not in definitions.entities:
            raise UndertileError(f"an entity has the defUid {entity['defUid']}, which the project does not define")
        layer, offset = definitions.layers[instance["layerDefUid"]], offsets.pixels(instance)
        describe = ground.seen_from(offset).describe
        changes: dict[str, fields.Change] = {
            fields.POINT: partial(describe, _grid_cell(entity, layer["gridSize"]), layer["gridSize"]),
            fields.LINK: partial(_relative_link, entity, by_iid),
        }
        data = {key: None if key in PLACEMENT else value for key, value in entity.items() if key not in WORLD_PLACE}
        data["fieldInstances"] = [
            field | {"__value": fields.mapped(field, change), "realEditorValues": None}
            if (change := changes.get(fields.kind_of(field)))
            else field
            for field in entity["fieldInstances"]
        ]
        size = entity["width"], entity["height"]
        corner = [entity["px"][axis] + offset[axis] - entity["__pivot"][axis] * size[axis] for axis in (0, 1)]
        x, y, width, height = (round(pixels / definitions.cell, 9) for pixels in (*corner, *size))
        kind = definitions.entities[entity["defUid"]]
        # A zone under or over the level, such as one that kills, can go on for as long as a new level does.
        zone = kind.get("resizableX", True) and width > 0 and (y + height <= 0 or y >= offsets.shape[0])
        item = LevelObject(
            layer["identifier"], kind["identifier"], x, y, width, height, compact(data), zone, entity["iid"]
        )
        links = [
            link["entityIid"] for field in fields.fields_of(entity, fields.LINK) for link in fields.values_of(field)
        ]
        properties = tuple(_properties(entity, layer["gridSize"], definitions.cell))
        yield replace(item, properties=properties, links=tuple(iid for iid in links if iid in by_iid))


def _properties(entity: Json, grid: int, cell: int) -> Iterator[tuple[str, str]]:
    """The fields as text. A point is where the entity's corner would be if its own grid cell were that one."""
    start = _grid_cell(entity, grid)
    for field in entity["fieldInstances"]:
        kind, values = fields.kind_of(field), fields.values_of(field)
        if kind == fields.POINT:
            values = [
                f"{(at['cx'] - start[0]) * grid / cell:g},{(at['cy'] - start[1]) * grid / cell:g}" for at in values
            ]
        if values and kind not in (fields.LINK, fields.FILE, "Tile"):
            yield (
                field["__identifier"],
                " ".join(value if isinstance(value, str) else compact(value) for value in values),
            )


def write_entities(
    level: Json,
    objects: Sequence[LevelObject],
    before: Sequence[LevelObject],
    definitions: Definitions,
    ground: ValueGrids,
    offsets: Offsets,
    world: str,
    iids: Iterator[str],
    lost: Counter[str],
) -> Json:
    """The level with these objects. `before` are those that it has: any that is still there stays just as it is."""
    waiting: defaultdict[LevelObject, list[int]] = defaultdict(list)
    for item, (_, entity) in zip(before, fields.entities_of(level), strict=True):
        waiting[item].append(id(entity))
    kept, new = set(), []
    for item in objects:
        if waiting[item]:
            kept.add(waiting[item].pop(0))
        else:
            new.append(item)
    layers = {
        definitions.layers[layer["layerDefUid"]]["identifier"]: layer
        | {"entityInstances": [entity for entity in layer["entityInstances"] if id(entity) in kept]}
        for layer in level["layerInstances"]
    }
    added = []
    for item in new:
        uid = json.loads(item.data)["defUid"] if item.data else -1
        if item.layer not in layers or definitions.entities.get(uid, {}).get("identifier") != item.type:
            raise UndertileError(f"the project has no entity {item.type!r} for a layer {item.layer!r}")
        grid = definitions.layers[layers[item.layer]["layerDefUid"]]["gridSize"]
        offset = offsets.pixels(layers[item.layer])
        entity = _placed(item, definitions.cell, grid, offset, next(iids))
        added.append((item.type, grid, ground.seen_from(offset), entity))
        layers[item.layer]["entityInstances"].append(entity)

    level = level | {"layerInstances": list(layers.values())}
    targets = {
        (entity["defUid"], *entity["px"]): link_to(entity, layer, level, world)
        for layer, entity in fields.entities_of(level)
    }
    for kind, grid, ground, entity in added:
        for place, field in enumerate(entity["fieldInstances"]):
            name = f"{kind}.{field['__identifier']}"
            changes: dict[str, fields.Change] = {
                fields.POINT: partial(_point, entity, grid, ground, name, lost),
                fields.LINK: partial(_link, entity, targets, name, lost),
            }
            if change := changes.get(fields.kind_of(field)):
                entity["fieldInstances"][place] = fields.with_value(field, fields.mapped(field, change))
    return level


def link_to(entity: Json, layer: Json, level: Json, world: str) -> Json:
    return {"entityIid": entity["iid"], "layerIid": layer["iid"], "levelIid": level["iid"], "worldIid": world}


def _placed(item: LevelObject, cell: int, grid: int, offset: tuple[int, int], iid: str) -> Json:
    entity: Json = json.loads(item.data)
    right, down = entity["__pivot"]
    x, y = (item.x + right * item.width) * cell - offset[0], (item.y + down * item.height) * cell - offset[1]
    entity["px"] = [round(x), round(y)]
    size = {"width": round(item.width * cell), "height": round(item.height * cell)}
    return entity | size | {"iid": iid, "__grid": list(_grid_cell(entity, grid))}


def _grid_cell(entity: Json, grid: int) -> Cell:
    """A pivot on the right or the bottom edge counts as being inside the entity."""
    x, y = (int((at - (pivot == 1)) / grid) for at, pivot in zip(entity["px"], entity["__pivot"], strict=True))
    return x, y


def _relative_link(entity: Json, by_iid: Mapping[str, Json], link: Json) -> Json:
    """The target's kind, and where it stands from here. One in another level has neither."""
    if not (target := by_iid.get(link["entityIid"])):
        return {"to": None, "right": 0, "down": 0}
    return {
        "to": target["defUid"],
        "right": target["px"][0] - entity["px"][0],
        "down": target["px"][1] - entity["px"][1],
    }


def _link(
    entity: Json, targets: Mapping[tuple[int, ...], Json], name: str, lost: Counter[str], link: Json
) -> Json | None:
    target = targets.get((link["to"], entity["px"][0] + link["right"], entity["px"][1] + link["down"]))
    lost[f"links in {name} that were cleared, as their targets did not come along"] += target is None
    return target


def _point(entity: Json, grid: int, ground: ValueGrids, name: str, lost: Counter[str], way: Json) -> Json:
    x, y = entity["__grid"]
    reached = ground.follow((x, y), grid, way)
    lost[f"points in {name} that now stop at a wall, a pit or the edge"] += reached != (
        x + way["right"],
        y + way["down"],
    )
    return {"cx": reached[0], "cy": reached[1]}
