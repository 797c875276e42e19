"""The example that comes with undertile: twenty text levels, their game.toml and their tileset."""

from pathlib import Path

from undertile.formats.files import AnyPath, write_files

LEVELS = Path(__file__).with_name("levels")


def copy_example(folder: AnyPath) -> None:
    """Copy the example into a folder. Files that are there already stay as they are."""
    copies = {Path(folder, file.name): file for file in LEVELS.iterdir()}
    write_files({copy: file.read_bytes() for copy, file in copies.items() if not copy.exists()})
