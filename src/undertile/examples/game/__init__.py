"""A browser game that runs the whole loop with no Python: modes, regimes and an endless level."""

import json
from dataclasses import asdict
from pathlib import Path

from undertile.examples import copy_example
from undertile.formats.export import export
from undertile.formats.files import check_replaceable, write_files
from undertile.levels.style import Style
from undertile.play.model import PlayModel

_NOTICE = "// Written from game.toml by the demo, which will replace any change."


def write_game(folder: Path, style: Style, modes: PlayModel, regimes: PlayModel, overwrite: bool = False) -> Path:
    """Write the game with these models, and return its page."""
    copy_example(folder, Path(__file__).parent)
    for name, model in ("levels", style), ("modes", modes), ("regimes", regimes):
        export(model, folder / "models", to="script", name=name, overwrite=overwrite)
    rules, path = (
        {"tiles": asdict(style.game.tiles), "tags": style.game.tags, "art": style.game.art},
        folder / "rules.js",
    )
    if not overwrite:
        check_replaceable(path, _NOTICE.encode(), "file of rules")
    write_files({path: f"{_NOTICE}\nconst rules = {json.dumps(rules, indent=1)};\n".encode()}, overwrite=True)
    return folder / "index.html"
