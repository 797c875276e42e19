"""Putting a level's tiles into a map's layers, so that Tiled draws each where the level has it."""

from collections.abc import Iterator, Sequence

import numpy as np

from undertile.errors import UndertileError
from undertile.formats.grids import paste
from undertile.formats.tiled import layer_data
from undertile.formats.tiled.layer_data import Box, Gids
from undertile.formats.tiled.layers import KINDS, Layer
from undertile.formats.tiled.maps import Map
from undertile.formats.tiled.tilesets import Tile
from undertile.formats.tiled.tree import Node, unpacked
from undertile.levels.level import NOTHING, Level


def fill_tiles(map: Map, level: Level, corner: tuple[int, int]) -> None:
    """`corner` is the level's top left cell in the map. A layer whose tiles are all the same keeps its text."""
    used = {place: Tile.named(level.tiles[place]) for place in np.unique(level.cells) if level.tiles[place] != NOTHING}
    tiled = [(node, Tile.named(node.get("gid"))) for node in map.object_nodes() if node.get("gid")]
    firsts = _first_gids(map, [*used.values(), *(tile for _, tile in tiled)])
    for node, tile in tiled:
        node.set(gid=tile.gid(firsts[tile.tileset]))

    box = (*corner, level.width, level.height)
    grids = {layer.name: grid for layer, grid in _grids(map, level, used, firsts)}
    layers = [(layer, grids.get(layer.name, np.zeros(box[:1:-1], np.uint32))) for layer in map.layers_tagged("layer")]
    in_place = box == map.bounds and not level.source.like
    changed = [(layer, grid) for layer, grid in layers if not _shows(map, layer, grid, box)]
    if map.infinite:
        for layer, grid in changed:
            right, down = map.shift(layer)
            layer_data.fill(layer.node, grid, corner[0] - right, corner[1] - down, _chunk_size(map))
    elif in_place and all(_reaches(map, layer, grid, box) for layer, grid in changed):
        for layer, grid in changed:
            own = _own_box(map, layer)
            paste(whole := map.gids(layer, own), grid, box[0] - own[0], box[1] - own[1])
            layer_data.fill(layer.node, whole, 0, 0, None)
        return
    else:
        for layer, grid in layers:
            if in_place:
                _keep_outside(map, layer, box)
            _move(map, layer, corner, map.nudge(layer))
            layer_data.fill(layer.node, grid, 0, 0, None)
    if not map.infinite or box[2:] != map.bounds[2:]:
        map.root.set(width=level.width, height=level.height)


def _grids(map: Map, level: Level, used: dict[int, Tile], firsts: dict[str, int]) -> Iterator[tuple[Layer, Gids]]:
    """The numbers for each layer that has tiles. Those that lie otherwise off the grid need a layer of their own."""
    numbers = np.zeros(len(level.tiles), np.uint32)
    numbers[list(used)] = [tile.gid(firsts[tile.tileset]) for tile in used.values()]
    for name, cells in zip(level.layers, level.cells, strict=True):
        nudges: dict[tuple[float, float], list[int]] = {}
        for place in used.keys() & np.unique(cells).tolist():
            nudges.setdefault(used[place].nudge, []).append(place)
        if not nudges:
            continue
        layer = map.layer("layer", name)
        if map.nudge(layer) not in nudges:
            _move(map, layer, map.shift(layer), min(nudges))
        for nudge in sorted(nudges):
            own = layer
            if nudge != map.nudge(layer):
                own = _twin(map, layer, f"{name}|{nudge}")
                _move(map, own, map.shift(layer), nudge)
            yield own, np.where(np.isin(cells, nudges[nudge]), numbers[cells], np.uint32(0))


def _shows(map: Map, layer: Layer, grid: Gids, box: Box) -> bool:
    return box == map.bounds and np.array_equal(grid, map.gids(layer, box))


def _own_box(map: Map, layer: Layer) -> Box:
    return *map.shift(layer), map.root.whole("width"), map.root.whole("height")


def _reaches(map: Map, layer: Layer, grid: Gids, box: Box) -> bool:
    """Whether a finite map's layer, with the offset that it has, can hold all these tiles."""
    left, top, width, height = _own_box(map, layer)
    paste(own := np.zeros((height, width), np.uint32), grid, box[0] - left, box[1] - top)
    return bool(np.count_nonzero(own) == np.count_nonzero(grid))


def _keep_outside(map: Map, layer: Layer, box: Box) -> None:
    """The tiles that a layer's offset puts beyond the level's sides get a layer of their own, before it is moved."""
    left = map.shift(layer)[0]
    outside = map.gids(layer, (left, *box[1:]))
    outside[:, max(box[0] - left, 0) : max(box[0] + box[2] - left, 0)] = 0
    if outside.any():
        twin = _twin(map, layer, f"{layer.name}|outside")
        twin.node.attributes["name"] += " (outside)"
        _move(map, twin, (left, box[1]), map.nudge(layer))
        layer_data.fill(twin.node, outside, 0, 0, None)


def _twin(map: Map, layer: Layer, name: str) -> Layer:
    """An empty copy of a layer, in front of it."""
    *groups, (packed, _) = layer.definition()
    return map.add(name, [*groups, (packed, [layer.node.get("name")])])


def _move(map: Map, layer: Layer, shift: tuple[int, int], nudge: tuple[float, float]) -> None:
    """Give a layer this offset, counting that of its groups."""
    for axis, name in enumerate(("offsetx", "offsety")):
        if map.offsets and (further := shift[axis] * map.cell[axis] + nudge[axis] - layer.offset[axis]):
            layer.node.set(**{name: layer.node.number(name) + further})


def _chunk_size(map: Map) -> tuple[int, int]:
    size = next((size for node in map.root.all("editorsettings") for size in node.all("chunksize")), Node("chunksize"))
    width, height = (min(max(size.whole(side, 16), 1), 1024) for side in ("width", "height"))
    return width, height


def _first_gids(map: Map, tiles: Sequence[Tile]) -> dict[str, int]:
    """Add the tilesets that the map lacks. Those that it has keep their numbers, unless one has outgrown them."""
    highest: dict[str, int] = {}
    for tile in tiles:
        if not map.assets.tileset(tile.tileset).has(tile.id):
            raise UndertileError(f"tileset {tile.tileset!r} no longer has tile {tile.id}: fit the model again")
        highest[tile.tileset] = max(highest.get(tile.tileset, 0), tile.id)
    entries = sorted(zip(map.root.all("tileset"), map.names, strict=True), key=lambda pair: pair[0].whole("firstgid"))
    firsts: dict[str, int] = {}
    needed = free = 1
    for node, name in entries:
        if (first := node.whole("firstgid", 1)) < needed:
            node.set(firstgid=(first := free))
        firsts.setdefault(name, first)
        needed, free = first + highest.get(name, -1) + 1, first + max(map.assets.tileset(name).count, 1)
    for name in [name for name in highest if name not in firsts]:
        node = unpacked(map.assets.defined("tileset", name))
        node.set(firstgid=free)
        firsts[name], free = free, free + map.assets.tileset(name).count
        children = map.root.children
        children.insert(next((i for i, child in enumerate(children) if child.tag in KINDS), len(children)), node)
    return firsts
