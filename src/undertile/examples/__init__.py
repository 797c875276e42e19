"""The bundled examples: twenty text levels with their tileset, the same as a Tiled project, and play logs."""

from pathlib import Path

from undertile.formats.files import AnyPath, write_files

LEVELS = Path(__file__).with_name("levels")
TILED = Path(__file__).with_name("tiled")
PLAY = Path(__file__).with_name("play")


def copy_example(folder: AnyPath, example: Path = LEVELS) -> None:
    """Copy an example, LEVELS, TILED or PLAY, into a folder. Files that are there already stay as they are."""
    copies = {Path(folder, file.name): file for file in example.iterdir() if not file.name.startswith("_")}
    write_files({copy: file.read_bytes() for copy, file in copies.items() if not copy.exists()})
