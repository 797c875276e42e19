"""What a project derives from its levels: their places, their background pictures and the table of contents."""

from collections.abc import Iterator, Sequence

from undertile.formats.ldtk.entities import link_to
from undertile.formats.ldtk.fields import entities_of, with_entities
from undertile.formats.ldtk.schema import Json

SPACING = 48
"""Pixels between levels, as the editor leaves in a linear layout."""

LINEAR = ("LinearHorizontal", "LinearVertical")


def arranged(world: Json, levels: Sequence[Json]) -> Json:
    """The world with these new levels, one under another where the layout gives them places. None touches another."""
    layout, step = world.get("worldLayout"), SPACING
    if layout in LINEAR:
        return world | {"levels": list(levels)}
    across, down = world.get("worldGridWidth") or 1, world.get("worldGridHeight") or 1
    if layout == "GridVania" and not any(level["pxWid"] % across or level["pxHei"] % down for level in levels):
        step = down
    else:  # The editor would resize a GridVania level that does not fit the world's grid.
        layout = "Free"
    placed, top = [], 0
    for level in levels:
        placed.append(level | {"worldX": 0, "worldY": top, "worldDepth": 0})
        top += level["pxHei"] + step
    return world | {"worldLayout": layout, "levels": placed}


def located(level: Json, world: Json, old: set[str]) -> Json:
    """The level with each entity that is not `old` given its place in the world. Linear layouts give none."""

    def with_place(entity: Json) -> Json:
        place = _world_place(entity, level["worldX"], level["worldY"])
        return entity if entity["iid"] in old else entity | {f"__{key}": at for key, at in place.items()}

    return level if world.get("worldLayout") in LINEAR else with_entities(level, with_place)


def background_place(level: Json, width: int, height: int) -> Json:
    """`__bgPos`, for a picture of this size."""
    fits = level["pxWid"] / width, level["pxHei"] / height
    scale = {"Contain": (min(fits),) * 2, "Cover": (max(fits),) * 2, "CoverDirty": fits}.get(level["bgPos"], (1, 1))
    crop, corner = [0.0] * 4, [0, 0]
    for axis, (room, side, pivot) in enumerate([("pxWid", width, "bgPivotX"), ("pxHei", height, "bgPivotY")]):
        shown = min(side, level[room] / scale[axis])
        crop[axis], crop[axis + 2] = level[pivot] * (side - shown), shown
        corner[axis] = int(level[pivot] * (level[room] - shown * scale[axis]))
    return {"topLeftPx": corner, "scale": list(scale), "cropRect": crop}


def contents(project: Json, worlds: Sequence[Json]) -> list[Json]:
    """The table of contents, for these worlds. Entities that it lists already keep their entries, but for fields."""
    old = {table["identifier"]: table for table in project["toc"]}
    tables = []
    for kind in (kind for kind in project["defs"]["entities"] if kind.get("exportToToc")):
        table = old.get(kind["identifier"], {"identifier": kind["identifier"], "instances": [], "instancesData": []})
        known = {row["iids"]["entityIid"]: row for row in table.get("instancesData", ())}
        rows = [
            known.get(row["iids"]["entityIid"], row) | {"fields": row["fields"]}
            for world in worlds
            for row in _rows(kind, world, world_iid(project, world))
        ]
        short = "ExportOldTableOfContentData" in project.get("flags", ()) or "instancesData" not in table
        lists = {"instances": [row["iids"] for row in rows] if short else [], "instancesData": rows}
        tables.append(table | {key: value for key, value in lists.items() if key in table})
    return tables


def world_iid(project: Json, world: Json) -> str:
    return str(world["iid"] if project.get("worlds") else project.get("dummyWorldIid", ""))


def _rows(kind: Json, world: Json, iid: str) -> Iterator[Json]:
    listed = {field["identifier"] for field in kind["fieldDefs"] if field.get("exportToToc")}
    layout, x, y = world.get("worldLayout"), 0, 0
    for level in world["levels"]:
        corner = (x, y) if layout in LINEAR else (level["worldX"], level["worldY"])
        for layer, entity in entities_of(level):
            if entity["defUid"] == kind["uid"]:
                values = {
                    f["__identifier"]: f["__value"] for f in entity["fieldInstances"] if f["__identifier"] in listed
                }
                size = {"widPx": entity["width"], "heiPx": entity["height"]}
                place = _world_place(entity, *corner)
                yield {"iids": link_to(entity, layer, level, iid), **place, **size, "fields": values}
        x, y = (x + level["pxWid"] + SPACING, 0) if layout == "LinearHorizontal" else (0, y + level["pxHei"] + SPACING)


def _world_place(entity: Json, x: int, y: int) -> dict[str, int]:
    return {"worldX": x + entity["px"][0], "worldY": y + entity["px"][1]}
