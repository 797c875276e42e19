"""Writing a commented first guess at game.toml."""

import json
from collections.abc import Mapping
from pathlib import Path
from string import Template

from undertile.errors import UndertileError
from undertile.formats.files import AnyPath, write_files
from undertile.formats.game_file import NAME, game_files
from undertile.formats.level_files import read_levels
from undertile.levels.first_guess import guess_game


def init_game(folder: AnyPath, *, overwrite: bool = False) -> Path:
    """Write a game.toml that is guessed from the levels in a folder. Returns its path."""
    folder = Path(folder)
    if not folder.is_dir():
        raise UndertileError(f"{folder} is not a folder")
    levels = read_levels(folder)
    game = guess_game(levels)
    values = {
        **vars(game.tiles),
        **vars(game.player),
        "tiles": sorted({tile for level in levels for tile in level.tiles}),
        "level": levels[0].name,
        "columns": [0, min(40, levels[0].width)],
    }
    template = Template(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    text = template.substitute(
        {key: _toml(value) for key, value in values.items()},
        empty=_entries({"empty": game.tiles.empty}),
        tags=_entries(game.tags) or '# enemy = ["E"]\n',
        objects=f"\n[objects]\n{objects}" if (objects := _entries(vars(game.objects))) else "",
    )
    path = next(iter(game_files(folder)), folder / NAME)
    write_files({path: text.encode(errors="replace")}, overwrite=overwrite)
    return path


def _entries(table: Mapping[str, object]) -> str:
    return "".join(f"{key} = {_toml(value)}\n" for key, value in table.items() if value)


def _toml(value: object) -> str:
    """Strings, whole numbers and lists of them are spelt as in JSON."""
    return json.dumps(value, ensure_ascii=False)
