import zlib
from struct import pack

import numpy as np
import pytest

from undertile import UndertileError
from undertile.formats.images import read_image

RED, BLUE, CLEAR = [255, 0, 0, 255], [0, 0, 255, 255], [0, 0, 0, 0]


def aseprite(depth, pixel, *more):
    """A frame of 2 by 1, with a pixel on the right in a visible layer, and one on the left in a hidden group."""
    layers = [(0x2004, pack("<3H6xB5x", flags, 0, level, 255)) for flags, level in [(1, 0), (0, 0), (1, 1)]]
    cels = [
        (0x2005, pack("<HhhBH7x2H", layer, x, 0, 255, 2, 1, 1) + zlib.compress(pixel)) for layer, x in [(0, 1), (2, 0)]
    ]
    chunks = b"".join(pack("<IH", 6 + len(body), kind) + body for kind, body in [*more, *layers, *cels])
    header = pack("<4x5HI", 0xA5E0, 1, 2, 1, depth, 1).ljust(128, b"\0")
    return header + pack("<I12x", 16 + len(chunks)) + chunks


@pytest.mark.parametrize(
    ("data", "colour"),
    [
        (aseprite(32, bytes(RED)), RED),
        (aseprite(16, bytes([9, 255])), [9, 9, 9, 255]),
        (aseprite(8, b"\1", (0x2019, pack("<3I8xH4BH4B", 2, 0, 1, 0, *RED, 0, *BLUE))), BLUE),
        (aseprite(8, b"\1", (0x0004, pack("<H8B", 1, 0, 2, *RED[:3], *BLUE[:3]))), BLUE),
    ],
    ids=["colour", "grey", "indexed", "old palette"],
)
def test_visible_layers_are_drawn(tmp_path, data, colour):
    (tmp_path / "a.aseprite").write_bytes(data)
    assert np.array(read_image(tmp_path / "a.aseprite")).tolist() == [[CLEAR, colour]]


@pytest.mark.parametrize("length", [0, 100, 150, -8])
def test_a_cut_off_file_is_refused(tmp_path, length):
    (tmp_path / "a.ase").write_bytes(aseprite(32, bytes(RED))[:length])
    with pytest.raises(UndertileError, match="Aseprite"):
        read_image(tmp_path / "a.ase")
