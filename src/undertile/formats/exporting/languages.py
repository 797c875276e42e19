"""How each language spells a model's tables, and the files of its runtime."""

import json
import re
import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

RUNTIMES = Path(__file__).parents[2] / "runtimes"

Files = dict[str, str]


class Tables(NamedTuple):
    """What a runtime's class takes. Users' names are never keys, so none can clash with a language's own."""

    holder: str
    """Model or LevelModel."""
    fields: dict[str, Any]
    names: tuple[list[str], list[str]]
    """What TypeScript knows of it: states and triggers, or sections and tags."""


class Language(NamedTuple):
    comment: str
    runtime: Callable[[], Files]
    model: Callable[[Tables, list[str]], Files]
    """Its files' names are made of these words."""


def _joined(folder: str, *parts: str) -> str:
    """A runtime is kept in parts, and given out as one file."""
    gap = "\n\n" if folder == "gdscript" else "\n"
    return gap.join((RUNTIMES / folder / part).read_text(encoding="utf-8") for part in parts)


def _fields(literals: dict[str, str], indent: str) -> str:
    """Lines of `key: literal`. Only one without a string in it can be wrapped at any space."""
    lines = []
    for key, literal in literals.items():
        line = f"{indent}{key}: {literal}"
        lines.append(
            line
            if '"' in literal
            else textwrap.fill(line, 119, subsequent_indent=indent + "  ", break_on_hyphens=False)
        )
    return ",\n".join(lines)


def _module_runtime() -> Files:
    return {
        "undertile.mjs": _joined("js", "play.mjs", "levels.mjs"),
        "undertile.d.mts": _joined("js", "play.d.mts", "levels.d.mts"),
    }


def _javascript_fields(tables: Tables) -> str:
    literals = {key: json.dumps(value) for key, value in tables.fields.items()}
    if "objects" in literals:  # Their properties may have users' names as keys, and a literal would act on __proto__.
        literals["objects"] = f"JSON.parse({json.dumps(literals['objects'])})"
    return f"{{\n{_fields(literals, '  ')}\n}}"


def _module(tables: Tables, words: list[str]) -> Files:
    stem, holder = "-".join(words), tables.holder
    names = ", ".join(" | ".join(map(json.dumps, names)) or "never" for names in tables.names)
    return {
        f"{stem}.mjs": (
            f'import {{ {holder} }} from "./undertile.mjs";\n\n'
            f"export default new {holder}({_javascript_fields(tables)});\n"
        ),
        f"{stem}.d.mts": (
            f'import type {{ {holder} }} from "./undertile.mjs";\n\n'
            f"declare const model: {holder}<{names}>;\nexport default model;\n"
        ),
    }


def _script_runtime() -> Files:
    """Browsers load no modules into a page that is opened from disk."""
    module = _module_runtime()["undertile.mjs"]
    classes, body = re.findall(r"(?m)^export class (\w+)", module), re.sub(r"(?m)^export ", "", module)
    public = ", ".join([*classes, "models: Object.create(null)"])
    return {"undertile.js": f'var undertile = (() => {{\n"use strict";\n{body}\nreturn {{ {public} }};\n}})();\n'}


def _script(tables: Tables, words: list[str]) -> Files:
    stem, fields = "-".join(words), _javascript_fields(tables)
    return {f"{stem}.js": f"undertile.models[{json.dumps(stem)}] = new undertile.{tables.holder}({fields});\n"}


_CSHARP_TYPES = {
    **dict.fromkeys(("states", "actions", "numbers", "patterns", "sections", "tags", "layers", "tiles"), "string[]"),
    **dict.fromkeys(("start", "transition", "ending", "emission"), "double[]"),
    **dict.fromkeys(("widths", "offsets", "contexts", "patternCodes"), "int[]"),
    "triggers": "Trigger[]",
    "levels": "int[][]",
    "bins": "double[][]",
    "sectionNames": "string[][]",
    "sectionWeights": "double[][]",
    "objects": "LevelObject[]",
}


def _csharp(tables: Tables, words: list[str]) -> Files:
    joined, holder = "_".join(word[0].upper() + word[1:] for word in words), tables.holder
    name = re.sub(r"(?<!\d)_|_(?!\d)", "", joined) + "Model"  # V1_2 is not V12.
    name = "MyLevelModel" if name == "LevelModel" else name
    literals = {key: _csharp_literal(value, _CSHARP_TYPES.get(key, "")) for key, value in tables.fields.items()}
    return {
        f"{name}.cs": (
            f"\nnamespace Undertile\n{{\n    public static class {name}\n    {{\n"
            f"        public static readonly {holder} Instance = new {holder}(\n{_fields(literals, ' ' * 12)});\n"
            "    }\n}\n"
        )
    }


def _csharp_literal(value: Any, kind: str) -> str:
    """JSON spells numbers, null and escaped ASCII strings as C# does."""
    if kind == "LevelObject":
        texts = {"layer": value["layer"], "type": value.get("type") or value.get("class", "")}
        box = {key: value.get(key, 0) for key in ("x", "y", "width", "height")}
        value = {**texts, "tile": value.get("tile", ""), **box, "json": json.dumps(value)}
    if isinstance(value, dict):
        return f"new {kind}({', '.join(f'{key}: {json.dumps(item)}' for key, item in value.items())})"
    if isinstance(value, list):
        return f"new {kind} {{ {', '.join(_csharp_literal(item, kind.removesuffix('[]')) for item in value)} }}"
    return json.dumps(value)


def _gdscript(tables: Tables, words: list[str]) -> Files:
    fields = "".join(f'\t\t"{key}": {_gdscript_literal(value)},\n' for key, value in tables.fields.items())
    fields += '\t\t"runtime": Undertile,\n'  # Godot 3 frees a script that nothing holds, though its classes are in use.
    return {
        f"{'_'.join(words)}.gd": (
            '\nconst Undertile = preload("undertile.gd")\n\n\n'
            f"static func create():\n\treturn Undertile.{tables.holder}.new({{\n{fields}\t}})\n"
        )
    }


def _gdscript_literal(value: Any) -> str:
    """As JSON, but Godot 3 cannot join an escaped surrogate pair, so those characters stand as they are."""

    def escaped(found: re.Match[str]) -> str:
        return f"\\u{ord(found[0]):04x}"

    return re.sub("[\x7f-\uffff]", escaped, json.dumps(value, ensure_ascii=False))


LANGUAGES = {
    "js": Language("//", _module_runtime, _module),
    "script": Language("//", _script_runtime, _script),
    "csharp": Language("//", lambda: {"Undertile.cs": _joined("csharp", "Play.cs", "Levels.cs")}, _csharp),
    "gdscript": Language(
        "#", lambda: {"undertile.gd": _joined("gdscript", "common.gd", "play.gd", "levels.gd")}, _gdscript
    ),
}
