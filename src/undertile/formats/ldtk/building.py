"""A level's JSON, made by filling an empty one or by changing the one that it was read from."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from undertile.errors import UndertileError
from undertile.formats.ldtk.auto_layers import with_art
from undertile.formats.ldtk.definitions import Definitions
from undertile.formats.ldtk.entities import ValueGrids, write_entities
from undertile.formats.ldtk.int_grids import Names, write_values
from undertile.formats.ldtk.offsets import AXES, Offsets, shifted
from undertile.formats.ldtk.project import grid_size
from undertile.formats.ldtk.schema import Json
from undertile.formats.ldtk.source import CONTENT, Template, art_of
from undertile.formats.ldtk.tiles import write_tiles
from undertile.levels.level import NOTHING, Level


class Builder:
    """Builds the levels of one world. `lost` counts what could not be carried over, by its description."""

    def __init__(self, definitions: Definitions, world: str, iids: Iterator[str]) -> None:
        self._definitions, self._world, self._iids = definitions, world, iids
        self.lost: Counter[str] = Counter()

    def new(self, level: Level, template: Template, uid: int, origin: Json | None = None) -> Json:
        """`origin` is the level that this one was redrawn from. Where they agree, its baked tiles stay."""
        definitions, blank = self._definitions, template.level
        # A level of another size begins on the grid, whatever slivers resizing left in the template.
        resized = Offsets(blank, definitions).shape != (level.height, level.width)
        size = {"pxWid": level.width * definitions.cell, "pxHei": level.height * definitions.cell} if resized else {}
        data = blank | size | {"iid": next(self._iids), "uid": uid, "__neighbours": []}
        instances = {instance["layerDefUid"]: instance for instance in blank["layerInstances"]}
        settings = {uid: _settings(instances.get(uid, {}), resized) for uid in definitions.layers}
        data["layerInstances"] = [instance | {"layerDefUid": uid} for uid, instance in settings.items()]
        reach = self._reach(level, data)
        empty = [
            self._empty_layer(
                layer, settings[uid], data, reach.get(definitions.source_of(layer).get("uid", uid), (0, 0))
            )
            for uid, layer in definitions.layers.items()
        ]
        baked = {instance["layerDefUid"]: instance for instance in origin["layerInstances"]} if origin else {}
        pairs = [(own, baked.get(own["layerDefUid"], {})) for own in empty]
        if any(own[key] != old.get(key) for own, old in pairs for key in ("__cWid", "__cHei")):
            return self._filled(level, data | {"layerInstances": empty}, None, None)
        data["layerInstances"] = [own | {"autoLayerTiles": old["autoLayerTiles"]} for own, old in pairs]
        return self._filled(level, data, None, origin)

    def _reach(self, level: Level, data: Json) -> dict[int, tuple[int, int]]:
        """How many pixels further left and up a layer must begin, where its offset leaves out some of its tiles."""
        offsets, planes, cell = self._offsets(level, data), _planes(level), self._definitions.cell
        reach = {}
        for instance in data["layerInstances"]:
            right, down = (max(cells, 0) for cells in offsets.cells(instance))
            name = self._definitions.layers[instance["layerDefUid"]]["identifier"]
            own = (names for plane, names in planes.items() if plane.partition("/")[0] == name)
            if any(names[:down].any() or names[:, :right].any() for names in own):
                reach[instance["layerDefUid"]] = right * cell, down * cell
        return reach

    def _offsets(self, level: Level, data: Json) -> Offsets:
        return Offsets(data, self._definitions, level.source.version > 1)

    def changed(self, level: Level, data: Json, before: Level) -> Json:
        """`data` is the JSON of `before`. Whatever is the same in `level` stays as it is there."""
        return self._filled(level, data, before, data)

    def _filled(self, level: Level, data: Json, before: Level | None, baked_for: Json | None) -> Json:
        planes, old = _planes(level), _planes(before) if before else {}
        shape, offsets = (level.height, level.width), self._offsets(level, data)
        instances, unplaced = [], set(planes)
        for instance in data["layerInstances"]:
            layer = self._definitions.layers[instance["layerDefUid"]]
            name, (right, down) = layer["identifier"], offsets.cells(instance)
            nothing = np.full(offsets.own_shape(instance, shape), NOTHING, object)
            mine = [plane for plane in planes | old if plane.partition("/")[0] == name]
            own, was = (
                {p: shifted(of.get(p, nothing), -right, -down, nothing.shape) for p in mine} for of in (planes, old)
            )
            beyond = sum(np.count_nonzero(planes[p]) - np.count_nonzero(own[p]) for p in mine if p in planes)
            self.lost[f"tiles of {name} that were left out, as its offset keeps it from their cells"] += int(beyond)
            unplaced -= own.keys()
            changed = np.any([nothing != NOTHING, *(own[plane] != was[plane] for plane in mine)], axis=0)
            if layer["__type"] == "IntGrid":
                values = write_values(own.get(name, nothing), changed, instance, layer, self._definitions.cell)
                instance = instance | {"intGridCsv": values}
                if "intGrid" in instance:  # The older listing, which a project's flag may still ask for.
                    instance["intGrid"] = [{"coordId": at, "v": value - 1} for at, value in enumerate(values) if value]
            elif changed.any():
                instance = self._with_tileset(write_tiles(own, changed, instance, self._definitions, self.lost))
            instances.append(instance)
        if unplaced := {name for name in unplaced if planes[name].any()}:
            raise UndertileError(f"the project has no layer named {min(unplaced).partition('/')[0]!r}")
        data = with_art(
            data | {"layerInstances": instances},
            baked_for,
            art_of(level),
            self._definitions,
            bool(level.source.like),
        )
        objects, ground = before.objects if before else (), ValueGrids(planes, self._definitions, shape)
        return write_entities(
            data, level.objects, objects, self._definitions, ground, offsets, self._world, self._iids, self.lost
        )

    def _empty_layer(self, layer: Json, settings: Json, level: Json, reach: tuple[int, int]) -> Json:
        instance = settings | {key: settings[key] - pixels for key, pixels in zip(AXES, reach, strict=True)}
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


def _settings(model: Json, resized: bool) -> Json:
    """A new level's layer, as far as its template's decides."""
    usual = dict.fromkeys(AXES, 0)
    unset = {"visible": True, "optionalRules": [], "seed": 0, "overrideTilesetUid": None}
    return model | {key: model.get(key, value) for key, value in (usual | unset).items()} | (usual if resized else {})


def _planes(level: Level) -> dict[str, Names]:
    return dict(zip(level.layers, np.array(level.tiles, object)[level.cells], strict=True))
