"""A project's definitions, indexed."""

from collections import Counter, defaultdict
from statistics import multimode

from undertile.errors import UndertileError
from undertile.formats.ldtk.schema import Json


class Definitions:
    def __init__(self, data: Json) -> None:
        if not data["layers"]:
            raise UndertileError("there is nothing to learn: the project has no layers")
        self.data = data
        self.layers: dict[int, Json] = _by_uid(data["layers"])
        self.tilesets: dict[int, Json] = _by_uid(data["tilesets"])
        self.entities: dict[int, Json] = _by_uid(data["entities"])
        self.tileset_named = {tileset["identifier"]: tileset for tileset in data["tilesets"]}
        self.entity_named = {entity["identifier"]: entity for entity in data["entities"]}
        self.rules = {uid: _rules(layer) for uid, layer in self.layers.items()}
        self.newest = max(
            [*self.layers, *self.tilesets, *self.entities, *(r for rs in self.rules.values() for r in rs)]
        )
        """The uid of what was defined last."""

        main = next(
            layers
            for kind in ("IntGrid", "Tiles", "Entities", "AutoLayer")
            if (layers := [layer for layer in data["layers"] if layer["__type"] == kind])
        )
        self.cell: int = max(multimode(layer["gridSize"] for layer in main))
        """A cell's side in pixels: the commonest grid of the IntGrid layers, where collision usually is."""

        self.tags: defaultdict[tuple[str, int], list[str]] = defaultdict(list)
        for tileset in data["tilesets"]:
            for tag in tileset["enumTags"]:
                for tile in tag["tileIds"]:
                    self.tags[tileset["identifier"], tile].append(tag["enumValueId"])

    def tileset_of(self, instance: Json) -> Json | None:
        """A level may replace a layer's tileset."""
        uid = instance.get("overrideTilesetUid")
        return self.tilesets.get(self.layers[instance["layerDefUid"]].get("tilesetDefUid", -1) if uid is None else uid)

    def source_of(self, layer: Json) -> Json:
        """The IntGrid layer that a layer's rules read, if there is one."""
        return layer if layer["__type"] == "IntGrid" else self.layers.get(layer.get("autoSourceLayerDefUid", -1), {})


def value_names(layer: Json) -> dict[int, str]:
    """An IntGrid value goes by its identifier, if it has one of its own."""
    uses = Counter(value["identifier"] for value in layer["intGridValues"])
    return {
        value["value"]: name if (name := value["identifier"]) and uses[name] == 1 else numbered(layer, value["value"])
        for value in layer["intGridValues"]
    }


def numbered(layer: Json, value: int) -> str:
    return f"{layer['identifier']}:{value}"


def _rules(layer: Json) -> dict[int, Json]:
    """Each rule's group. The tiles of a later rule lie over those of an earlier one."""
    return {rule["uid"]: group for group in layer["autoRuleGroups"][::-1] for rule in group["rules"][::-1]}


def _by_uid(definitions: list[Json]) -> dict[int, Json]:
    for key in ("uid", "identifier"):
        for value, count in Counter(definition[key] for definition in definitions).most_common(1):
            if count > 1:
                raise UndertileError(f"{count} definitions have the {key} {value}")
    return {definition["uid"]: definition for definition in definitions}
