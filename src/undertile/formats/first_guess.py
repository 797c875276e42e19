"""Writing a commented first guess at game.toml."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from string import Template
from textwrap import fill

from undertile.errors import UndertileError
from undertile.formats import tile_sheet
from undertile.formats.files import AnyPath, write_files
from undertile.formats.game_file import NAME, game_files, read_game
from undertile.formats.level_files import format_of, read_levels
from undertile.levels.game import Game, Levels
from undertile.levels.guessing.game import guess_game
from undertile.levels.guessing.names import short_name
from undertile.levels.level import NOTHING, Level
from undertile.levels.shipping.layers import with_common_layers
from undertile.levels.shipping.preparing import included

MOST_LISTED = 60


def init_game(folder: AnyPath, *, overwrite: bool = False) -> Path:
    """Write a game.toml that is guessed from the levels in a folder, and a sheet of their tiles. Returns its path."""
    return write_guess(folder, overwrite=overwrite)[0]


def write_guess(folder: AnyPath, *, overwrite: bool = False, levels: Sequence[Level] = ()) -> tuple[Path, str]:
    """The same, with a sentence on how well the guess does. By default, `levels` are all those in the folder."""
    folder = Path(folder)
    if not folder.is_dir():
        raise UndertileError(f"{folder} is not a folder")
    path = next(iter(game_files(folder)), folder / NAME)
    chosen = _choices(path)
    levels = with_common_layers(included(levels or read_levels(folder), chosen), Game())
    game, finished = guess_game(levels)
    outcome = f"With these guesses, the player can finish {finished} of the {len(levels)} levels."
    values = {
        **vars(game.tiles),
        **vars(game.player),
        **vars(game.levels),
        "exclude": chosen.exclude,
        "keep": chosen.keep,
        "leave_out": chosen.leave_out,
        "level": levels[0].name,
        "columns": [0, min(40, game.direction.length(levels[0]))],
    }
    template = Template(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    text = template.substitute(
        {key: _toml(value) for key, value in values.items()},
        outcome=outcome,
        rules=_entries(vars(game.rules)),
        names=_names(levels, game),
        empty=_entries({"empty": game.tiles.empty}),
        tags=_entries(game.tags) or '# enemy = ["E"]\n',
        objects=f"\n[objects]\n{objects}" if (objects := _entries(vars(game.objects))) else "",
    )
    files = {path: text.encode(errors="replace")}
    sheet, format = folder / tile_sheet.NAME, format_of(levels[0])
    if (overwrite or not sheet.exists()) and (swatches := format.swatches(levels)):
        files[sheet] = tile_sheet.tile_sheet(swatches)
        outcome = f"{sheet.name} shows each tile's number. {outcome}"
    write_files(files, overwrite=overwrite)
    return path, outcome


def _choices(path: Path) -> Levels:
    """What to leave out and what to keep cannot be guessed, so an earlier file's word stands."""
    try:
        return read_game(path).levels
    except (UndertileError, OSError):
        return Levels()


def _names(levels: Sequence[Level], game: Game) -> str:
    """Comments that list what the rules can refer to."""
    objects = [item for level in levels for item in level.objects]
    layers = {layer for level in levels for layer in level.layers} | {item.layer for item in objects}
    tiles = {short_name(tile) for level in levels for tile in level.tiles if tile != NOTHING}
    if len(tiles) > MOST_LISTED:
        tiles = {re.sub(r":\d+$", ":*", tile) for tile in tiles}
    types = {short_name(game.objects.type_of(item.type)) for item in objects if item.type}
    types = {type for type in types if "=" not in type}
    lists = {"tiles": tiles, "layers": layers if game.tiles.empty is None else set(), "object types": types}
    lines = (f"The levels' {kind}: {_toml(sorted(names))}" for kind, names in lists.items() if names)
    return "\n".join(fill(line, 120, initial_indent="# ", subsequent_indent="#   ") for line in lines)


def _entries(table: Mapping[str, object]) -> str:
    return "".join(f"{key} = {_toml(value)}\n" for key, value in table.items() if value)


def _toml(value: object) -> str:
    """Strings, whole numbers and lists of them are spelt as in JSON."""
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{_toml(key)} = {_toml(entry)}' for key, entry in value.items())} }}"
    return json.dumps(value, ensure_ascii=False)
