"""Aseprite files, which LDtk takes as tilesets: the first frame's visible layers, blended normally."""

import zlib
from collections.abc import Iterator
from pathlib import Path
from struct import unpack_from

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from undertile.errors import UndertileError
from undertile.formats.files import MEGABYTE, read_bytes

SUFFIXES = (".ase", ".aseprite")

LARGEST_FILE = 200 * MEGABYTE
MOST_PIXELS = 200_000_000
"""In the frame and all its layers."""

MAGIC = 0xA5E0
OLD_PALETTE, LAYER, CEL, PALETTE = 0x0004, 0x2004, 0x2005, 0x2019
VISIBLE, BACKGROUND, REFERENCE = 1, 8, 64
RAW, COMPRESSED = 0, 2

Pixels = NDArray[np.uint8]


def read(path: Path) -> Image.Image:
    data = read_bytes(path, LARGEST_FILE)
    magic, _, width, height, depth, has_opacity, clear = unpack_from("<4x5HI10xB", data)
    chunks = list(_chunks(data)) if magic == MAGIC else []
    cels = sorted((unpack_from("<HhhBH7x2H", chunk), chunk[20:]) for kind, chunk in chunks if kind == CEL)
    if not chunks or width * height + sum(cel[5] * cel[6] for cel, _ in cels) > MOST_PIXELS:
        raise UndertileError(f"{path} is not an Aseprite file of up to {MOST_PIXELS:,} pixels")
    layers, palette, image = list(_layers(chunks)), _palette(chunks), Image.new("RGBA", (width, height))
    for (layer, x, y, opacity, kind, across, down), body in cels:
        flags, layer_opacity = layers[layer]
        if flags & (VISIBLE | REFERENCE) != VISIBLE or not across * down:
            continue
        if kind not in (RAW, COMPRESSED):
            raise UndertileError(f"{path} has a tilemap layer, which cannot be drawn: export it as a PNG")
        size = across * down * {8: 1, 16: 2, 32: 4}[depth]
        body = body[:size] if kind == RAW else zlib.decompressobj().decompress(body, size)
        values = np.frombuffer(body, np.uint8).reshape(down, across, depth // 8)
        pixels = palette[values[..., 0]] if depth == 8 else values[..., [0, 0, 0, 1] if depth == 16 else [0, 1, 2, 3]]
        if depth == 8 and not flags & BACKGROUND:
            pixels[values[..., 0] == clear] = 0
        pixels[..., 3] = pixels[..., 3] * (opacity / 255) * (layer_opacity / 255 if has_opacity & 1 else 1)
        image.alpha_composite(Image.fromarray(np.ascontiguousarray(pixels)), (x, y))
    return image


def _chunks(data: bytes) -> Iterator[tuple[int, bytes]]:
    """The first frame's."""
    at, stop = 144, 128 + unpack_from("<I", data, 128)[0]
    while at < stop:
        size, kind = unpack_from("<IH", data, at)
        yield kind, unpack_from(f"{size - 6}s", data, at + 6)[0]
        at += size


def _layers(chunks: list[tuple[int, bytes]]) -> Iterator[tuple[int, int]]:
    """Each layer's flags and opacity. A hidden group hides what is in it."""
    shown = {-1: VISIBLE}
    for flags, depth, opacity in (unpack_from("<H2xH6xB", chunk) for kind, chunk in chunks if kind == LAYER):
        shown[depth] = flags & shown[depth - 1]
        yield flags & ~VISIBLE | shown[depth], opacity


def _palette(chunks: list[tuple[int, bytes]]) -> Pixels:
    palette, found = np.full((256, 4), 255, np.uint8), dict(chunks)
    if chunk := found.get(PALETTE):
        (first, last), at = unpack_from("<4x2I", chunk), 20
        for index in range(first, min(last, 255) + 1):
            named, *palette[index] = unpack_from("<H4B", chunk, at)
            at += 6 + (2 + unpack_from("<H", chunk, at + 6)[0] if named & 1 else 0)
    elif chunk := found.get(OLD_PALETTE):
        colours = np.frombuffer(chunk, np.uint8, 3 * (chunk[3] or 256), 4).reshape(-1, 3)
        palette[: len(colours), :3] = colours
    return palette
