"""A level model as data: the style, the source that new levels are written with, and the files that this names."""

import warnings
from typing import Any

from undertile.errors import NotCarriedWarning, UndertileError
from undertile.formats.level_files import FORMATS, format_of
from undertile.formats.source import DAMAGED
from undertile.levels.style import Style
from undertile.validation import adapter, validated


def style_to_data(style: Style) -> dict[str, Any]:
    if source := style.record.source:
        own = adapter(type(source)).dump_python(source, exclude_defaults=True)
        return {"source": {"format": source.format, **own}} | style.to_data()
    return style.to_data()


def style_from_data(data: Any) -> Style:
    source = data.get("source") if isinstance(data, dict) else None
    if source is not None:
        if not isinstance(source, dict) or str(source.get("format")) not in FORMATS:
            raise UndertileError(f"{DAMAGED}: its source names none of the formats {', '.join(FORMATS)}")
        own = {key: value for key, value in source.items() if key != "format"} | {"learned": True}
        source = validated(FORMATS[source["format"]].source, own, f"{DAMAGED} in its source")
    style = Style.from_data(data, source)
    if change := format_of(style.levels[0]).change(style.levels):
        warnings.warn(NotCarriedWarning(change), stacklevel=1)
    return style
