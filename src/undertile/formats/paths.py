"""The paths by which one file names another."""

import os
import warnings
from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from undertile.errors import NotCarriedWarning


def as_named(path: Path | str) -> Path:
    """A whole path that still goes through the symbolic links that it names."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def shared(paths: Sequence[Sequence[str]]) -> int:
    """How many first parts some paths have in common."""
    return len(list(takewhile(lambda parts: len(set(parts)) == 1, zip(*paths, strict=False))))


def absolute(reference: str, folder: Path) -> Path:
    """Editors take `..` by the letter, and games by the disk. The two differ in a folder that is a symbolic link."""
    reference = reference.replace("\\", "/")
    path = as_named(os.path.join(folder, reference))  # noqa: PTH118
    if ".." in reference and not path.exists() and (folder / reference).exists():
        return Path(os.path.normpath(folder.resolve() / reference))
    return path


def relative(file: str, folder: Path) -> str:
    """The shortest path from a folder that both editors and games can follow. Failing that, the whole path."""
    named, real, target = os.path.abspath(folder), os.path.realpath(folder), os.path.realpath(file)  # noqa: PTH100
    ways = []
    for to, base in dict.fromkeys([(file, named), (target, real)]):
        with suppress(ValueError):  # From another drive, there is only the whole path.
            ways.append(Path(os.path.relpath(to, base)))
    if named != real:
        ways = [way for way in ways if all(_leads_to(base / way, target) for base in (named, real))]
    if not ways:
        message = (
            f"what is written to {folder} has whole paths, as no others hold from a symbolic link or another drive"
        )
        warnings.warn(NotCarriedWarning(message), stacklevel=1)
    return min(ways, key=lambda way: len(way.parts), default=Path(file)).as_posix()


def recorded(file: str, folder: Path) -> str:
    """A file as a model in this folder names it. A path that would spell out the home folder begins with `~`."""
    home, real = Path.home().resolve(), Path(os.path.realpath(file))
    if home.name and real.is_relative_to(home) and not folder.is_relative_to(home):
        return Path("~", real.relative_to(home)).as_posix()
    return relative(file, folder)


def recalled(name: str, folder: Path, saved_in: str | None) -> Path:
    """The file that a model in this folder names. The first release recorded whole paths, and the model's own."""
    if name.startswith("~/"):
        return Path(name).expanduser()
    with suppress(ValueError):
        if saved_in and (moved := absolute(os.path.relpath(name, saved_in), folder)).exists():
            return moved
    return absolute(name, folder)


def found_in(folder: Path, files: dict[str, Path]) -> dict[str, Path]:
    """The files under a folder that have these files' names. Of several, the one whose path ends most alike."""
    namesakes: dict[str, list[Path]] = {file.name: [] for file in files.values()}
    for parent, _, names in sorted(os.walk(as_named(folder))):
        for name in namesakes.keys() & names:
            namesakes[name].append(Path(parent, name))
    return {
        key: max(paths, key=lambda path: (shared([path.parts[::-1], file.parts[::-1]]), -len(path.parts)))
        for key, file in files.items()
        if (paths := namesakes[file.name])
    }


def _leads_to(path: Path, target: str) -> bool:
    return os.path.realpath(os.path.normpath(path)) == target
