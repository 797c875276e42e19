"""A tile layer's numbers, in each encoding that Tiled has."""

import base64
import gzip
import zlib
from itertools import product

import numpy as np
from numpy.typing import NDArray

from undertile.errors import UndertileError
from undertile.formats.tiled.tree import Node

Gids = NDArray[np.uint32]
Box = tuple[int, int, int, int]
"""Left, top, width and height, in cells."""


def blocks(layer: Node, whole: Box | None) -> list[tuple[Node, Box]]:
    """The parts that hold a layer's numbers: all of a finite map's data, or an infinite map's chunks."""
    data = layer.find("data")
    if data is None:
        return []
    if whole and not data.find("chunk"):
        return [(data, _box(layer, *whole[2:]))]
    return [(chunk, _box(chunk, 0, 0)) for chunk in data.all("chunk")]


def _box(node: Node, width: int, height: int) -> Box:
    box = node.whole("x"), node.whole("y"), node.whole("width", width), node.whole("height", height)
    if min(box[2:]) < 0:
        raise UndertileError("its size is negative")
    return box


def decoded(data: Node, block: Node, box: Box) -> Gids:
    encoding, count = data.get("encoding"), box[2] * box[3]
    if encoding not in ("base64", "csv", ""):
        raise UndertileError(f"its encoding, {encoding!r}, is unknown")
    try:
        if encoding == "base64":
            content = base64.b64decode("".join(block.text.split()), validate=True)
            gids = np.frombuffer(_expanded(content, data.get("compression"), 4 * count + 4), "<u4")
        elif encoding == "csv":
            gids = np.array(block.text.strip().removesuffix(",").split(",", count + 1)[: count + 1], np.uint32)
        else:
            gids = np.array([tile.get("gid", "0") for tile in block.all("tile")], np.uint32)
    except (ValueError, OverflowError, zlib.error) as error:
        raise UndertileError(f"its data is corrupt ({str(error)[:100]})") from error
    if len(gids) != count:
        found = "more" if len(gids) > count else f"{len(gids):,}"
        raise UndertileError(
            f"its data is corrupt: {box[2]} by {box[3]} cells need {count:,} tiles, and it has {found}"
        )
    return gids.reshape(box[3], box[2])


def _expanded(content: bytes, compression: str, most: int) -> bytes:
    """No more is unpacked than it takes to see that there is too much."""
    if compression == "zstd":
        import zstandard

        try:
            return zstandard.ZstdDecompressor().stream_reader(content).read(most)
        except zstandard.ZstdError as error:
            raise ValueError(error) from error
    if compression in ("zlib", "gzip"):
        stream = zlib.decompressobj(zlib.MAX_WBITS | 32)
        content = stream.decompress(content, most)
        if len(content) < most and not stream.eof:
            raise ValueError("it is cut off")
    elif compression:
        raise ValueError(f"{compression!r} is no compression that Tiled has")
    return content


def fill(layer: Node, gids: Gids, left: int, top: int, chunk: tuple[int, int] | None) -> None:
    """Replace a layer's numbers, in the encoding that it has. An infinite map gives its size of chunk."""
    if (data := layer.find("data")) is None:
        layer.children.append(data := Node("data", {"encoding": "csv"}))
    data.children, data.text = [], ""
    if chunk is None:
        layer.set(width=gids.shape[1], height=gids.shape[0], **{name: 0 for name in "xy" if layer.get(name)})
        _encode(data, data, gids)
        return
    width, height = chunk
    bottom, right = top + gids.shape[0], left + gids.shape[1]
    gids = np.pad(gids, ((top % height, -bottom % height), (left % width, -right % width)))
    left, top = left - left % width, top - top % height
    for y, x in product(range(0, gids.shape[0], height), range(0, gids.shape[1], width)):
        if (part := gids[y : y + height, x : x + width]).any():
            data.children.append(block := Node("chunk"))
            block.set(x=left + x, y=top + y, width=width, height=height)
            _encode(data, block, part)
    if layer.get("startx"):
        layer.set(startx=left, starty=top, width=gids.shape[1], height=gids.shape[0])


def _encode(data: Node, block: Node, gids: Gids) -> None:
    if data.get("encoding") == "base64":
        content = _compressed(gids.astype("<u4").tobytes(), data.get("compression"))
        block.text = f"\n   {base64.b64encode(content).decode()}\n  "
    elif data.get("encoding") == "csv":
        block.text = "\n" + ",\n".join(",".join(map(str, row)) for row in gids.tolist()) + "\n"
    else:
        block.children = [Node("tile", {"gid": str(gid)} if gid else {}) for gid in gids.ravel().tolist()]


def _compressed(content: bytes, compression: str) -> bytes:
    if compression == "zstd":
        import zstandard

        return zstandard.compress(content)
    if compression == "gzip":
        return gzip.compress(content, mtime=0)
    return zlib.compress(content) if compression else content
