"""A level's JSON, made by filling an empty one or by changing the one that it was read from."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from undertile.errors import UndertileError
from undertile.formats.ldtk.auto_layers import with_art
from undertile.formats.ldtk.definitions import Definitions
from undertile.formats.ldtk.entities import Ground, write_entities
from undertile.formats.ldtk.int_grids import Names, write_values
from undertile.formats.ldtk.project import grid_size
from undertile.formats.ldtk.shapes import Json
from undertile.formats.ldtk.source import CONTENT, Template, art_of
from undertile.formats.ldtk.tiles import write_tiles
from undertile.levels.level import NOTHING, Level


class Builder:
    """Builds the levels of one world. `lost` counts what could not be carried over, by its description."""

    def __init__(self, definitions: Definitions, world: str, iids: Iterator[str]) -> None:
        self._definitions, self._world, self._iids = definitions, world, iids
        self.lost: Counter[str] = Counter()

    def new(self, level: Level, template: Template, uid: int) -> Json:
        definitions, blank = self._definitions, template.level
        # A level of another size begins on the grid, whatever slivers resizing left in the template.
        resized = definitions.shape(blank) != (level.height, level.width)
        size = {"pxWid": level.width * definitions.cell, "pxHei": level.height * definitions.cell} if resized else {}
        data = blank | size | {"iid": next(self._iids), "uid": uid, "__neighbours": []}
        instances = {instance["layerDefUid"]: instance for instance in blank["layerInstances"]}
        data["layerInstances"] = [
            self._empty_layer(layer, instances.get(layer["uid"], {}), data, resized)
            for layer in definitions.layers.values()
        ]
        return self.changed(level, data, None)

    def changed(self, level: Level, data: Json, before: Level | None) -> Json:
        """`data` is the JSON of `before`. Whatever is the same in `level` stays as it is there."""
        planes, old = _planes(level), _planes(before) if before else {}
        shape = level.height, level.width
        nothing = np.full(shape, NOTHING, object)
        instances, unplaced = [], {name for name, names in planes.items() if names.any()}
        for instance in data["layerInstances"]:
            layer = self._definitions.layers[instance["layerDefUid"]]
            name = layer["identifier"]
            own = {plane: planes.get(plane, nothing) for plane in planes | old if plane.partition("/")[0] == name}
            changes = [names != old.get(plane, nothing) for plane, names in own.items()]
            unplaced -= own.keys()
            changed = np.any([nothing != NOTHING, *changes], axis=0)
            if layer["__type"] == "IntGrid":
                values = write_values(own.get(name, nothing), changed, instance, layer, self._definitions.cell)
                instance = instance | {"intGridCsv": values}
            elif changed.any():
                instance = self._with_tileset(write_tiles(own, changed, instance, self._definitions, self.lost))
            instances.append(instance)
        if unplaced:
            raise UndertileError(f"the project has no layer named {min(unplaced).partition('/')[0]!r}")
        data = with_art(
            data | {"layerInstances": instances}, data if before else None, art_of(level), self._definitions
        )
        objects, ground = before.objects if before else (), Ground(planes, self._definitions, shape)
        return write_entities(
            data, level.objects, objects, self._definitions, ground, self._world, self._iids, self.lost
        )

    def _empty_layer(self, layer: Json, model: Json, level: Json, resized: bool) -> Json:
        usual = {"pxOffsetX": 0, "pxOffsetY": 0}
        unset = {"visible": True, "optionalRules": [], "seed": 0, "overrideTilesetUid": None}
        instance = model | {key: model.get(key, value) for key, value in (usual | unset).items()}
        instance |= usual if resized else {}
        instance["__cWid"], instance["__cHei"] = grid_size(instance, layer, level)
        instance |= {
            "__identifier": layer["identifier"],
            "__type": layer["__type"],
            "__gridSize": layer["gridSize"],
            "__opacity": layer["displayOpacity"],
            "__pxTotalOffsetX": layer["pxOffsetX"] + instance["pxOffsetX"],
            "__pxTotalOffsetY": layer["pxOffsetY"] + instance["pxOffsetY"],
            "iid": next(self._iids),
            "levelId": level["uid"],
            "layerDefUid": layer["uid"],
        }
        return self._with_tileset(instance | {key: [] for key in CONTENT})

    def _with_tileset(self, instance: Json) -> Json:
        tileset = self._definitions.tileset_of(instance) or {}
        return instance | {"__tilesetDefUid": tileset.get("uid"), "__tilesetRelPath": tileset.get("relPath")}


def _planes(level: Level) -> dict[str, Names]:
    return dict(zip(level.layers, np.array(level.tiles, object)[level.cells], strict=True))
