"""Quotes as exports really place them. Polars takes only those of strict CSV.

A value is quoted if, apart from padding, it begins and ends with a quote, and those between are doubled or, as Spark
and MySQL write them, follow a backslash. Any other quote is plain text, as in `5" nail` or in JSON between tabs, so a
stray one cannot swallow the rows below it.
"""

import re
from collections.abc import Iterable, Iterator

import polars as pl


def strict_blocks(blocks: Iterable[bytes], separator: str, longest_row: int) -> Iterator[bytes]:
    """Blocks of whole lines, as blocks of whole rows of strict CSV."""
    held = b""
    for block in blocks:
        block = _mended(held + block, separator, may_go_on=len(held) < longest_row)
        end = _end_of_rows(block)
        held = block[end:]
        if end:
            yield block[:end]
    if held:
        yield _mended(held, separator, may_go_on=False)


def _mended(block: bytes, separator: str, *, may_go_on: bool) -> bytes:
    """If the text `may_go_on`, a quoted value that is still open at the block's end stays open."""
    if b'"' not in block:
        return block
    ends, inside = separator + "\n", '[^"]*(?:""[^"]*)*'
    strict = f'^(?:(?:"{inside}"|[^"{ends}]*)[{ends}])*' + f'(?:"{inside})?' * may_go_on + "$"
    if pl.Series([block.decode()]).str.contains(strict).item():  # Many times faster than the search below.
        return block
    quoted = f'"(?>{inside})' + (rf'(?:"(?= *[{ends}])|\Z)' if may_go_on else f'"(?= *[{ends}])')
    escaped = rf'"((?:[^"\\\n]|\\.)*+)" *(?=[{ends}])'
    value = f'(?<![^{ends}])(?: *+({quoted}) *| *+{escaped}|[^"{ends}]*+"[^{ends}]*)'
    return re.sub(value.encode(), _strict_value, block)


def _strict_value(match: re.Match[bytes]) -> bytes:
    quoted, escaped = match.groups()
    if quoted:
        return quoted
    text = match[0] if escaped is None else re.sub(rb'\\(["\\])', rb"\1", escaped)
    return b'"%b"' % text.replace(b'"', b'""')


def _end_of_rows(block: bytes) -> int:
    """Just past the last line break that is not between quotes."""
    end, odd = len(block), block.count(b'"') % 2
    while odd:
        end, later = block.rfind(b"\n", 0, end - 1) + 1, end
        odd ^= block.count(b'"', end, later) % 2
    return end
