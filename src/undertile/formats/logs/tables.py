"""Logs of separated values. Polars reads strict rows of the right width, and the csv module makes the others so."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress

import polars as pl

from .cores import matching
from .fields import UNREADABLE, Cells, Fields
from .lines import LONGEST_ROW

_MOST_LINES = 1000  # in one quoted value, and in the vote on the rows' width

csv.field_size_limit(max(csv.field_size_limit(), LONGEST_ROW))


def split(text: str, separator: str) -> tuple[list[str], bool]:
    """A row's values, and whether it leaves a quote open. Such a quote is kept as plain text."""
    for spelling in text, text.replace("\\\\", "\0").replace('\\"', '""').replace("\0", "\\"):  # Spark's and MySQL's
        with suppress(csv.Error):
            return next(csv.reader([spelling], delimiter=separator, skipinitialspace=True, strict=True)), False
    values, *closed = csv.reader([text, ""], delimiter=separator, skipinitialspace=True)
    return (values, False) if closed else ([*values[:-1], *f'"{values[-1]}'.split(separator)], True)


class Delimited:
    def __init__(self, header: str, separator: str, fields: Fields, dropped: Counter[str]) -> None:
        self._separator, self._fields, self._dropped = separator, fields, dropped
        self._open: list[str] = []  # the lines of a row whose quote is not closed yet
        self._begin(header)

    def cells(self, blocks: Iterable[pl.Series]) -> Iterator[Cells]:
        """Where logs were joined or one was rotated, a new header may put the columns in another order."""
        title, gap = re.escape(self._titles[self._places["session"][0]].strip()), re.escape(self._separator)
        for lines in blocks:
            first, titled = 0, matching(lines, f'(?i)(^|{gap})[" ]*{title}[" ]*($|{gap})')
            for at in titled.arg_true():
                if lines[at] != self._header and self._fields.is_header(split(lines[at], self._separator)[0]):
                    yield self._read(lines[first:at], last=True)
                    self._begin(lines[first := at])
            yield self._read(lines[first:])
        yield self._read(pl.Series(dtype=pl.String), last=True)

    def _begin(self, header: str) -> None:
        self._header, self._titles = header, split(header, self._separator)[0]
        self._places, self._votes = self._fields.find(self._titles), Counter({len(self._titles): 0})
        self._used = sorted({column for column, _ in self._places.values()})

    def _read(self, block: pl.Series, *, last: bool = False) -> Cells:
        lines, gap, titles = block.filter(block != self._header), self._separator, len(self._titles)
        self._dropped += Counter({"repeating the header": len(block) - len(lines)})
        for line in lines.head(_MOST_LINES if self._votes.total() < _MOST_LINES else 0):
            self._vote(*split(line, gap))
        self._width, value = self._votes.most_common(1)[0][0], f'("([^"]|"")*"|[^"{gap}]*)'
        row = f"[{gap}]".join(([value] * titles + [""] * self._width)[: self._width])
        strict = matching(lines, f"^{row}$").fill_null(False)  # null with thousands of columns
        if self._open or not strict.all():
            rows = [*self._rows(zip(lines, strict, strict=True)), *(self._released() if last else ())]
            lines = pl.Series(rows, dtype=pl.String)
        text = pl.Series([gap.join(map(str, range(self._width)))]).append(lines).str.join("\n").cast(pl.Binary)[0]
        table = pl.read_csv(text, separator=gap, columns=self._used, infer_schema=False)
        return {role: (table[str(column)], inner) for role, (column, inner) in self._places.items()}

    def _vote(self, row: list[str], is_open: bool) -> None:
        """Rows may end in a separator where the header does not, or the reverse. One that differs alone has shifted."""
        named = max(count for count, title in enumerate(self._titles, 1) if title.strip())
        has_comma = len(row) > named and re.search(r"\d,\d+,", self._separator.join([*row[: self._used[-1] + 2], ""]))
        padded = len(row) >= named and not "".join(row[named:]).strip() and not has_comma and not is_open
        self._votes[len(row)] += padded or len(row) == len(self._titles)

    def _rows(self, lines: Iterable[tuple[str, bool]]) -> Iterator[str]:
        """A quoted value may run over lines, but its quote was a stray one if the next line is a row by itself."""
        for line, strict in lines:
            if self._open:
                own, (time, _) = split(line, self._separator)[0], self._places.get("time", (None, ""))
                is_prose = (spaced := f"{self._separator} ") in re.sub('".*"', "", line) and spaced not in self._header
                is_row = len(own) == self._width and not is_prose and (time is None or re.search(r"\d", own[time]))
                row, is_open = split("\n".join([*self._open, line]), self._separator) if '"' in line else ([], True)
                closes = not is_open and len(row) == self._width
                if closes and not (is_row and len(split(self._open[0], self._separator)[0]) >= self._width):
                    self._open = []
                    yield from self._strict(row)
                    continue
                if is_open and not (is_row and strict) and len(self._open) < _MOST_LINES:
                    self._open.append(line)
                    continue
                yield from self._released()
            row, is_open = ([], False) if strict else split(line, self._separator)
            self._open += [line] * is_open
            yield from [line] if strict else [] if is_open else self._strict(row)

    def _released(self) -> list[str]:
        lines, self._open = self._open, []
        return [row for line in lines for row in self._strict(split(line, self._separator)[0])]

    def _strict(self, row: list[str]) -> list[str]:
        if len(row) == self._width and not "".join(row[len(self._titles) :]).strip():
            return [self._separator.join(['"' + value.replace('"', '""') + '"' for value in row])]
        fault = f"with too {'few' if len(row) < self._width else 'many'} values"
        self._dropped[fault if "".join(row).strip() else UNREADABLE] += 1
        return []
