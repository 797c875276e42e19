"""A play model as source code for a game, beside the runtime that follows it."""

import json
import re
import textwrap
import unicodedata
from pathlib import Path
from typing import Any

import numpy as np

from undertile.errors import UndertileError
from undertile.formats.files import AnyPath, check_replaceable, write_files
from undertile.play.guess import expect
from undertile.play.model import PlayModel
from undertile.play.rules import IGNORED, UNKNOWN, spellings

RUNTIMES = Path(__file__).parents[1] / "runtimes"

_NOTICE = "// Written by `undertile play export`{}, which will replace any change.\n"
_WORD = re.compile(r"[^\W_\U00010000-\U0010ffff]+")  # the letters and digits that C# takes in a name
_CSHARP_TYPES = {
    **dict.fromkeys(("states", "actions", "numbers", "patterns"), "string[]"),
    **dict.fromkeys(("start", "transition", "ending", "emission"), "double[]"),
    **dict.fromkeys(("widths", "offsets", "contexts", "patternCodes"), "int[]"),
    "triggers": "Trigger[]",
    "levels": "int[][]",
    "bins": "double[][]",
    "sectionNames": "string[][]",
    "sectionWeights": "double[][]",
}


def export(model: PlayModel, folder: AnyPath, *, to: str, name: str = "modes", overwrite: bool = False) -> list[Path]:
    """Write a model and its runtime, for `to` "js" or "csharp", and return the files.

    Models of different names can share a folder. An earlier export of the same name is replaced; any other file only
    with `overwrite`.
    """
    expect(model, PlayModel, "a model from fit_play or load")
    if to not in ("js", "csharp"):
        raise UndertileError(f"a model can be exported to js or csharp, not {to!r}")
    words = _WORD.findall(name := unicodedata.normalize("NFKC", name))
    if not words or words[0][0].isdigit() or "".join(words).lower() == "undertile":
        words.insert(0, "play")
    runtime = {file.name: file.read_text(encoding="utf-8") for file in sorted((RUNTIMES / to).iterdir())}
    own = (_javascript if to == "js" else _csharp)(_tables(model), words)
    # Two names may still come to one file, so the model's files say whose they are.
    plain, named = _NOTICE.format(""), _NOTICE.format(f" from {json.dumps(name)}")
    files = {
        Path(folder, file): ((named if file in own else plain) + text).encode()
        for file, text in (runtime | own).items()
    }
    opening = "|".join(re.escape(notice.strip()) for notice in (plain, named)).encode()
    for path in () if overwrite else files:
        check_replaceable(path, opening, f"export of a model called {name!r}")
    write_files(files, overwrite=True)
    return list(files)


def _tables(model: PlayModel) -> dict[str, Any]:
    """What both runtimes' Model takes. Names are never keys, so none can clash with a language's own."""
    hmm, rules = model.hmm, model.rules
    codes = {None: IGNORED} | {action: code for code, action in enumerate(model.actions)}
    respelt = [(each, action) for action in model.actions for each in spellings(action) if each not in codes]
    patterns = rules.patterns + [(each, action) for each, action in respelt if "*" not in each]
    sections = [model.sections.get(state, {}) for state in model.states]
    triggers = [
        {
            "name": name,
            "mode": model.states.index(trigger.mode),
            "above": trigger.above,
            "steps": trigger.steps,
            "release": trigger.rearms_at,
            "cooldown": trigger.cooldown,
            "nudge": trigger.nudge,
            "strength": trigger.strength,
        }
        for name, trigger in model.triggers.items()
    ]
    # A context is a place among the last step's symbols and then this one's.
    contexts = [context.channel + len(model.widths) * (not context.before) for context in model.contexts]
    rows = model.positional.emissions
    return {
        "fingerprint": model.fingerprint,
        "states": list(model.states),
        "actions": list(model.actions),
        "numbers": list(rules.bins),
        "triggers": triggers,
        "start": hmm.start.tolist(),
        "transition": hmm.transition.ravel().tolist(),
        "ending": model.ending.ravel().tolist(),
        "emission": np.hstack(rows).T.ravel().tolist(),
        "widths": model.widths,
        "offsets": np.cumsum([0, *(table.shape[1] for table in rows[:-1])]).tolist(),
        "contexts": contexts,
        "bins": [list(map(float, edges)) for _, edges in rules.measures],
        "levels": [list(edges) for edges in rules.counts.values()],
        "patterns": [pattern for pattern, _ in patterns],
        "patternCodes": [codes.get(action, UNKNOWN) for _, action in patterns],
        "tick": rules.tick_length,
        "pause": rules.pause_length,
        "sectionNames": [list(weights) for weights in sections],
        "sectionWeights": [list(weights.values()) for weights in sections],
    }


def _javascript(tables: dict[str, Any], words: list[str]) -> dict[str, str]:
    stem, fields = "-".join(words), _fields({key: json.dumps(value) for key, value in tables.items()}, 2)
    states, triggers = (
        " | ".join(map(json.dumps, names)) or "never"
        for names in (tables["states"], [trigger["name"] for trigger in tables["triggers"]])
    )
    return {
        f"{stem}.mjs": f'import {{ Model }} from "./undertile.mjs";\n\nexport default new Model({{\n{fields}\n}});\n',
        f"{stem}.d.mts": (
            'import type { Model } from "./undertile.mjs";\n\n'
            f"declare const model: Model<{states}, {triggers}>;\nexport default model;\n"
        ),
    }


def _csharp(tables: dict[str, Any], words: list[str]) -> dict[str, str]:
    joined = "_".join(word[0].upper() + word[1:] for word in words)
    name = re.sub(r"(?<!\d)_|_(?!\d)", "", joined) + "Model"  # V1_2 is not V12.
    fields = _fields({key: _literal(value, _CSHARP_TYPES.get(key, "")) for key, value in tables.items()}, 12)
    return {
        f"{name}.cs": (
            f"\nnamespace Undertile\n{{\n    public static class {name}\n    {{\n"
            f"        public static readonly Model Instance = new Model(\n{fields});\n    }}\n}}\n"
        )
    }


def _literal(value: Any, kind: str) -> str:
    """JSON spells numbers, null and escaped ASCII strings as C# does."""
    if isinstance(value, dict):
        return f"new {kind}({', '.join(f'{key}: {json.dumps(item)}' for key, item in value.items())})"
    if isinstance(value, list):
        return f"new {kind} {{ {', '.join(_literal(item, kind.removesuffix('[]')) for item in value)} }}"
    return json.dumps(value)


def _fields(literals: dict[str, str], depth: int) -> str:
    """Lines of `key: literal`. Only one without a string in it can be wrapped at any space."""
    indent, lines = " " * depth, []
    for key, literal in literals.items():
        line = f"{indent}{key}: {literal}"
        lines.append(
            line if '"' in line else textwrap.fill(line, 119, subsequent_indent=indent + "  ", break_on_hyphens=False)
        )
    return ",\n".join(lines)
