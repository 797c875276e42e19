"""A level model as the tables that a runtime's LevelModel takes."""

import base64
import json
import zlib

import numpy as np
from numpy.typing import ArrayLike

from undertile.levels.level import NOTHING
from undertile.levels.style import Style

from .columns import columns_of
from .languages import Tables


def level_tables(style: Style) -> Tables:
    endless, direction = style.endless, style.game.direction
    tables, checks = endless.tables, endless.checks
    states = np.setdiff1d(tables.targets, [endless.end])
    columns, pixels = columns_of(endless, states)
    layers = list(dict.fromkeys(layer for column in columns for layer in column.layers))

    # Each of these numbers what is distinct, in order of first appearance.
    tiles: dict[str, int] = {}
    objects: dict[str, int] = {}
    distinct: dict[tuple[tuple[int, ...], tuple[int, ...]], int] = {}
    shown, blank = np.zeros(len(tables.live), np.int64), (NOTHING,) * endless.height
    for state, column in zip(states, columns, strict=True):
        cells = (tiles.setdefault(tile, len(tiles)) for layer in layers for tile in column.layers.get(layer, blank))
        own = (objects.setdefault(json.dumps(item), len(objects)) for item in column.objects)
        shown[state] = distinct.setdefault((tuple(cells), tuple(own)), len(distinct))

    numbers: dict[str, ArrayLike] = {
        "starts": tables.starts,
        "targets": tables.targets,
        "costs": tables.costs,
        "live": tables.live,
        "section": tables.section,
        "nearSections": tables.near_sections,
        "nearTags": tables.near_tags,
        "toFinish": tables.to_finish,
        "looks": checks.looks,
        "lasting": checks.sections,
        "repeats": checks.repeats,
        "vouched": checks.vouched,
        "copies": checks.copies[checks.copies >= 0],
        "columns": shown,
        "cells": [cells for cells, _ in distinct],
        "objectStarts": np.cumsum([0, *(len(own) for _, own in distinct)]),
        "objectIds": [number for _, own in distinct for number in own],
    }
    meaning = style.identity, endless.tags, endless.graph.states.columns.tolist()
    fields = {
        "fingerprint": zlib.crc32(ascii(meaning).encode()),
        "sections": list(style.names),
        "tags": list(endless.tags),
        "cap": checks.cap,
        "canFinish": endless.can_finish,
        "breadth": endless.height,
        "vertical": direction.vertical,
        "backward": direction.backward,
        "pixels": pixels,
        "layers": [] if layers == [""] else layers,
        "tiles": list(tiles),
        "objects": list(map(json.loads, objects)),
        **{name: _packed(table) for name, table in numbers.items()},
    }
    return Tables("LevelModel", fields, (list(style.names), list(endless.tags)))


def _packed(table: ArrayLike) -> str:
    """In base64: how many bytes a number takes, and then the numbers, low byte first."""
    numbers = np.ravel(table).astype("<u4")
    width = max((int(numbers.max(initial=0)).bit_length() + 7) // 8, 1)
    return base64.b64encode(bytes([width]) + numbers.view(np.uint8).reshape(-1, 4)[:, :width].tobytes()).decode()
