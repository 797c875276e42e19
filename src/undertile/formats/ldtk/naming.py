"""Names and ids for what is new."""

import hashlib
import os
import re
import uuid
from collections.abc import Iterator, Sequence
from itertools import count

from undertile.levels.level import Level


def fresh_iids(levels: Sequence[Level], *context: str) -> Iterator[str]:
    """Ids follow from what is written, so that a seed gives the same file each time, and any other gives other ids."""
    digest = hashlib.sha256(ascii(context).encode())
    for level in levels:
        digest.update(ascii((level.name, level.tiles, level.objects)).encode() + level.cells.tobytes())
    space = uuid.UUID(bytes=digest.digest()[:16])
    return (str(uuid.uuid5(space, str(number))) for number in count())


def identifiers(levels: Sequence[Level], style: str) -> Iterator[str]:
    """Distinct names, in the project's style, that the editor will leave as they are."""
    taken = set()
    for level in levels:
        name = re.sub(r"[^A-Za-z0-9]+", "_", _own_name(level)).strip("_")
        name = name if name[:1].isalpha() else f"level_{name}".rstrip("_")
        styled = {"Uppercase": name.upper(), "Lowercase": name.lower(), "Free": name}
        name = styled.get(style, name[0].upper() + name[1:])
        name = next(free for n in count(1) if (free := name if n == 1 else f"{name}_{n}").lower() not in taken)
        taken.add(name.lower())
        yield name


def project_name(levels: Sequence[Level]) -> str:
    """level-7-0000 and level-7-0001 go into level-7."""
    names = list(map(_own_name, levels))
    return names[0] if len(names) == 1 else os.path.commonprefix(names).rpartition("-")[0] or "levels"  # noqa: RUF071


def _own_name(level: Level) -> str:
    return level.name.rpartition("#")[2]
