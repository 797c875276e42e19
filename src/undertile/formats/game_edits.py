"""Changing game.toml, so that its comments and layout stay as they are."""

import tomllib
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.container import Container
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import AoT, Array, InlineTable, Table

from undertile.errors import UndertileError
from undertile.formats.files import read_encoded, write_files
from undertile.formats.game_file import LARGEST_FILE
from undertile.formats.source import newline_of
from undertile.formats.toml import parse_toml
from undertile.levels.game import ID_RANGE, Game, is_called, matches
from undertile.validation import validated

Keys = Sequence[str]
"""The way to a value, such as ("player", "dash")."""

SHORTEST_RANGE = 3
MOST_TILES = 100_000


@contextmanager
def editing(path: Path) -> Iterator["GameText"]:
    """Saves the changes at the end, unless the file would then be invalid. A missing file is made."""
    text, encoding = read_encoded(path, LARGEST_FILE) if path.exists() else ("", "utf-8")
    before = validated(Game, parse_toml(text, path), path)
    try:
        yield (edited := GameText(text.replace("\r\n", "\n"), before))
        result = edited.document.as_string()
        data = tomllib.loads(result)
    except (TOMLKitError, tomllib.TOMLDecodeError) as error:
        raise UndertileError(f"cannot change {path} as it is laid out: give each table a [header] there") from error
    validated(Game, data, path)
    try:
        write_files({path: result.replace("\n", newline_of(text)).encode(encoding)}, overwrite=True)
    except UnicodeEncodeError as error:
        raise UndertileError(f"{path} cannot hold {error.object[error.start]!r}: save the file as UTF-8") from error


class GameText:
    def __init__(self, text: str, before: Game) -> None:
        self.document, self.before = tomlkit.parse(text), before

    def get(self, *keys: str) -> Any:
        found: Any = self.document
        for key in keys:
            if (found := found.get(key)) is None:
                break
        return found

    def set(self, keys: Keys, value: Any) -> None:
        """None removes the key."""
        *above, key = keys
        if value is None:
            (self.get(*above) or {}).pop(key, None)
            return
        if self.get(*above) is None:
            self.set(above, tomlkit.inline_table() if isinstance(self.get(*above[:-1]), InlineTable) else {})
        table = self.get(*above)
        # Comments at the end of a table introduce the next one, so a new key goes above them.
        body = table.value.body if isinstance(table, Table) and type(value) is not dict else []
        tail: list[Any] = []
        while key not in table and body and body[-1][0] is None:
            tail.insert(0, body.pop())
        table[key] = value
        body += tail

    def listed(self, *keys: str) -> Any:
        """A list, which is made if it is missing."""
        if self.get(*keys) is None:
            self.set(keys, [])
        return self.get(*keys)

    def add_names(self, keys: Keys, names: Collection[str]) -> None:
        patterns = self.listed(*keys)
        patterns.extend(_in_ranges([name for name in names if not matches(name, patterns)]))

    def remove_names(self, keys: Keys, unwanted: Collection[str], known: dict[str, str]) -> None:
        """A pattern that stands for an unwanted name gives way to the others that it stands for.

        Args:
            known: Every name in the levels, with all its labels, and what to write for it.
        """
        patterns = self.get(*keys) or []
        gone = [name for name, short in known.items() if short in unwanted]
        for place, pattern in reversed(list(enumerate(patterns))):
            if any(matches(name, [pattern]) for name in gone):
                others = {known[name] for name in known if matches(name, [pattern])}
                if (ids := ID_RANGE.fullmatch(pattern)) and "*" not in pattern and int(ids[3]) < MOST_TILES:
                    # It also speaks for tiles that no level has yet.
                    others = {f"{ids[1]}{id}" for id in range(int(ids[2]), int(ids[3]) + 1)}
                del patterns[place]
                self.add_names(keys, [other for other in others if not any(matches(name, [other]) for name in gone)])

    def set_rule(self, kind: str, tag: str, value: Any) -> None:
        """None removes the rule."""
        if kind == "reachable":
            tags = self.listed("rules", kind)
            if tag in tags:
                tags.remove(tag)
            tags.extend([tag] if value else [])
            return
        if self.get("rules", kind) is None:
            self.set(("rules", kind), tomlkit.inline_table())
        self.set(("rules", kind, tag), value)

    def add_passage(self, level: str, columns: tuple[int, int]) -> None:
        if self.get("passages") is None:
            self.document["passages"] = tomlkit.aot()
        passages = self.get("passages")
        passages.append(span_table(level, columns) if isinstance(passages, Array) else _span(level, columns))

    def remove_passage(self, level: str, columns: tuple[int, int]) -> None:
        for place, span in reversed(list(enumerate(self.before.passages))):
            if is_called(level, span.level) and span.columns == columns:
                del self.get("passages")[place]

    def rename_level(self, old: str, new: str) -> None:
        """In the marks of sections, and in passages."""
        sections = (self.get("sections", name, "spans") or () for name in self.get("sections") or ())
        for span in (span for spans in (*sections, self.get("passages") or ()) for span in spans):
            if is_called(old, unicodedata.normalize("NFC", span["level"])):
                span["level"] = new

    def rename_section(self, old: str, new: str) -> None:
        _rename(self.document, ("sections", old), new)
        for pair in self.get("forbid", "changes") or ():
            for side in (side for side in (0, 1) if pair[side] == old):
                pair[side] = new


def span_table(level: str, columns: tuple[int, int]) -> InlineTable:
    table = tomlkit.inline_table()
    table.update(_span(level, columns))
    return table


def _span(level: str, columns: tuple[int, int]) -> dict[str, Any]:
    return {"level": level, "columns": list(columns)}


def _rename(container: Container, keys: Keys, new: str) -> None:
    """In place: taking a table out and adding it again would move it, with the next table's comments."""
    for place, (key, item) in enumerate(container.body):
        if key is None or unicodedata.normalize("NFC", key.key) != keys[0]:
            continue
        if keys[1:]:
            _rename(item.value, keys[1:], new)
            continue
        line = tomlkit.key(new).as_string() + (".x = 0" if key.is_dotted() else " = 0")
        is_header = isinstance(item, Table) and not key.is_dotted()
        container.body[place] = tomlkit.key(new) if is_header else tomlkit.parse(line).body[0][0], item
        if isinstance(item, Table | AoT):
            item.invalidate_display_name()


def _in_ranges(names: Collection[str]) -> list[str]:
    """Tiles that follow one another in a tileset become "castle:4-9"."""
    parted = {name: found for name in names if (found := ID_RANGE.fullmatch(f"{name}-0"))}
    ids = sorted({(found[1], int(found[2])) for found in parted.values()})
    written = sorted({*names} - {*parted})
    for (tileset, _), members in groupby(enumerate(ids), lambda entry: (entry[1][0], entry[1][1] - entry[0])):
        run = [id for _, (_, id) in members]
        written += [f"{tileset}{id}" for id in run] if len(run) < SHORTEST_RANGE else [f"{tileset}{run[0]}-{run[-1]}"]
    return written
