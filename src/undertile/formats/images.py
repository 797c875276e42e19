"""The images that editors' files name."""

from __future__ import annotations

import struct
import zlib
from pathlib import Path
from typing import TYPE_CHECKING

from undertile.errors import UndertileError

if TYPE_CHECKING:
    from PIL.Image import Image


def read_image(path: Path) -> Image:
    """An image, in RGBA."""
    from PIL import Image

    from undertile.formats import aseprite

    try:
        if path.suffix.lower() in aseprite.SUFFIXES:
            return aseprite.read(path)
        with Image.open(path, formats=("PNG", "GIF", "BMP", "JPEG", "WEBP", "TGA")) as file:
            return file.convert("RGBA")
    except UndertileError:
        raise
    except (OSError, ValueError, LookupError, struct.error, zlib.error, Image.DecompressionBombError) as error:
        kinds = "PNG, GIF, BMP, JPEG, WebP, TGA or Aseprite"
        raise UndertileError(f"{path} is not a {kinds} image that can be read") from error
