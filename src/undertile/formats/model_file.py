"""The model file: one readable JSON document, for any kind of model."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from undertile.errors import UndertileError
from undertile.formats.files import MEGABYTE, AnyPath, check_replaceable, read_bytes, write_files
from undertile.formats.paths import found_in, recalled, recorded

FORMAT = "undertile model"
VERSION = 1

LARGEST_FILE = 1000 * MEGABYTE
LINE = 120


@dataclass(frozen=True)
class Kind:
    """Where a kind's class and its two conversions are. They are named, so that only the kind in use is imported."""

    type: str
    to_data: str
    from_data: str


# A subclass stands before its base.
KINDS = {
    "hmm": Kind("hmm:HMM", "formats.hmm_data:hmm_to_data", "formats.hmm_data:hmm_from_data"),
    "chain": Kind("hmm:Chain", "formats.hmm_data:chain_to_data", "formats.hmm_data:chain_from_data"),
    "levels": Kind("levels.style:Style", "formats.level_data:style_to_data", "formats.level_data:style_from_data"),
    "play": Kind("play.model:PlayModel", "formats.play_data:play_to_data", "formats.play_data:play_from_data"),
}


def save(model: object, path: AnyPath, *, overwrite: bool = False) -> None:
    """Write a model, so that `load` gives it back bit for bit.

    An earlier model of the same kind is replaced atomically. Any other file is replaced only with `overwrite`.
    """
    path = Path(path)
    name = next((name for name, kind in KINDS.items() if isinstance(model, _resolve(kind.type))), None)
    if name is None:
        hint = ": save its .model" if hasattr(model, "model") else ""
        raise UndertileError(f"a {type(model).__name__} is not a model that can be saved{hint}")
    if not overwrite:
        check_model_path(path, name)
    document = {"format": FORMAT, "version": VERSION, "kind": name, "model": _resolve(KINDS[name].to_data)(model)}
    files = _files(document)
    files |= {key: recorded(file, path.resolve().parent) for key, file in files.items()}
    # Where a name holds bytes that are not text, backslashreplace writes JSON's own escape for them.
    write_files({path: f"{_layout(document)}\n".encode(errors="backslashreplace")}, overwrite=True)


def load(path: AnyPath, *, kind: str | None = None, assets: AnyPath | None = None) -> Any:
    """Read a model that `save` or a command wrote. With `kind`, refuse a model of another kind.

    A level model looks for its tilesets where they were, as seen from the model, or else under the folder `assets`.
    """
    return load_with_kind(Path(path), [kind] if kind else [], None if assets is None else Path(assets))[0]


def load_with_kind(path: Path, kinds: Sequence[str] = (), assets: Path | None = None) -> tuple[Any, str]:
    document = _document(path)
    found = document.get("kind")
    if not isinstance(found, str) or found not in KINDS:
        raise UndertileError(f"{path} holds an unknown kind of model, {found!r}")
    if kinds and found not in kinds:
        needed = " or ".join(map(repr, kinds))
        raise UndertileError(f"{path} holds a model of kind {found!r}, and one of kind {needed} is needed here")
    _find_files(document, path.resolve().parent, assets)
    try:
        return _resolve(KINDS[found].from_data)(document.get("model")), found
    except UndertileError as error:
        raise UndertileError(f"{path}: {error}") from error


def check_model_path(path: Path, kind: str) -> None:
    """Refuse a path where `save` would destroy something other than a model of the same kind."""
    opening = rf'\s*\{{\s*"format":\s*"{FORMAT}",\s*"version":\s*\d+,\s*"kind":\s*"{kind}"'
    check_replaceable(path, opening.encode(), f"model of kind {kind!r}")


def _files(document: dict[str, Any]) -> dict[str, str]:
    """The tilesets and other files that a level model names."""
    try:
        files = document["model"]["source"]["files"]
        return files if all(isinstance(file, str) and "\0" not in file for file in files.values()) else {}
    except (KeyError, TypeError, AttributeError):
        return {}


def _find_files(document: dict[str, Any], folder: Path, assets: Path | None) -> None:
    """Give the files their whole paths. Those that are found in `assets` are taken from there."""
    files, saved_in = _files(document), document.get("folder")
    paths = {key: recalled(name, folder, saved_in and str(saved_in)) for key, name in files.items()}
    if assets and not assets.is_dir():
        raise UndertileError(f"cannot look for tilesets in {assets}: it is not a folder")
    paths |= found_in(assets, paths) if assets else {}
    files |= {key: path.as_posix() for key, path in paths.items()}


def _resolve(name: str) -> Any:
    return resolve_name(f"undertile.{name}")


def _document(path: Path) -> dict[str, Any]:
    content = read_bytes(path, LARGEST_FILE)
    try:
        document = json.loads(content)
    except json.JSONDecodeError as error:
        fault = "is cut off or damaged" if error.doc.lstrip()[:1] in "{" else "is not an undertile model"
        raise UndertileError(f"{path} {fault}: its JSON fails at line {error.lineno}, column {error.colno}") from error
    except UnicodeDecodeError as error:
        raise UndertileError(f"{path} is damaged, or not an undertile model: it is not UTF-8 text") from error
    except (RecursionError, ValueError) as error:
        raise UndertileError(f"{path} is damaged: {error}") from error
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise UndertileError(f'{path} is not an undertile model: it lacks "format": "{FORMAT}"')
    if (version := document.get("version")) != VERSION:
        advice = "upgrade undertile" if isinstance(version, int) and version > VERSION else "fit the model again"
        raise UndertileError(f'{path} has "version": {version!r}, and this undertile reads {VERSION}: {advice}')
    return document


def _layout(value: Any, indent: str = "") -> str:
    """JSON with a table's row, or anything short, on one line."""
    inner = indent + "  "
    if isinstance(value, dict):
        brackets, items = "{}", [f"{_compact(key)}: {_layout(item, inner)}" for key, item in value.items()]
    elif isinstance(value, list | tuple) and value and not isinstance(value[0], int | float):
        brackets, items = "[]", [_layout(item, inner) for item in value]
    else:
        return _compact(value)
    if indent and len(indent) + sum(len(item) + 2 for item in items) <= LINE:
        return brackets[0] + ", ".join(items) + brackets[1]
    return f"{brackets[0]}\n{inner}" + f",\n{inner}".join(items) + f"\n{indent}{brackets[1]}"


_compact = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode
