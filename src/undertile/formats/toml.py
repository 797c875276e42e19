"""TOML that people type."""

import re
import tomllib
from pathlib import Path
from typing import Any

from undertile.errors import UndertileError


def parse_toml(text: str, path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        # Quoting the line shows up what cannot be seen in an editor, such as a no-break space.
        place = re.search(r"at line (\d+)", str(error))
        line = ": " + repr(text.split("\n")[int(place[1]) - 1].rstrip("\r"))[:100] if place else ""
        raise UndertileError(f"{path} is not valid TOML: {error}{line}") from error
