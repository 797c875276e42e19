"""Adding a level to a folder of approved ones."""

import json
import re
import unicodedata
from collections import Counter
from dataclasses import replace
from itertools import count
from pathlib import Path

from undertile.errors import UndertileError
from undertile.formats.files import AnyPath
from undertile.formats.ldtk.source import LdtkSource
from undertile.formats.level_files import format_of, write_level
from undertile.levels.level import Level

PORTABLE_NAME = re.compile(r'(?!\.|(con|prn|aux|nul|com\d|lpt\d)(\.|$))[^\x00-\x1f<>:"/\\|?*#]{1,60}', re.IGNORECASE)
"""A folder of levels is shared between systems, so a name must suit them all."""


def approve_level(level: Level, folder: AnyPath, name: str = "approved") -> Path:
    """Save a level as a new file in a folder. A name that is taken gets a number. Returns the file."""
    folder, name, suffixes = Path(folder), name.strip(), format_of(level).suffixes
    if name.lower().endswith(suffixes):
        name = name.rpartition(".")[0]
    if not PORTABLE_NAME.fullmatch(name):
        raise UndertileError(
            f'{name!r} cannot name a file: use 1 to 60 characters, none of < > : " / \\ | ? * #, and no dot in front'
        )
    present = list(folder.iterdir())
    usual = Counter(path.suffix.lower() for path in present)
    taken = {_spelling(path.stem) for path in present}
    stems = (f"{name}-{number}" if number > 1 else name for number in count(1))
    stem = next(stem for stem in stems if _spelling(stem) not in taken)
    path = folder / (stem + max(suffixes, key=usual.__getitem__))
    write_level(replace(level, name=stem), path)
    return path


def has_copied_definitions(level: Level) -> bool:
    """Whether a level is in an LDtk project that undertile made. Its ids are of version 5, and the editor's are not."""
    return isinstance(level.source, LdtkSource) and str(json.loads(level.source.project).get("iid"))[13:15] == "-5"


def _spelling(name: str) -> str:
    """Names that some file systems do not tell apart are spelt alike."""
    return unicodedata.normalize("NFC", name).casefold()
