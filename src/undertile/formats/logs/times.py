"""Times as logs spell them."""

import re

import polars as pl

from undertile.errors import UndertileError
from undertile.play.guess import TIME_UNITS, LogColumns

from .cores import computed, matching

_EPOCHS = {"ms": 1e12, "us": 1e15, "ns": 1e18}  # September 2001; 0.9 to 4.2 times that is 1998 to 2103
_MOST_SECONDS, _SAMPLE = 1e11, 1000
_ISO = (
    r"^(\d{4})[-/](\d\d?)[-/](\d\d?)"
    r"(?:[Tt ]+(\d\d?:\d\d)(:\d\d(?:[.,]\d+)?)?)?"
    r"\s*(?:[Zz]|UTC|GMT)?([+-]\d\d(?::?\d\d)?)?(?: UTC)?$"
)
_COMPACT_ISO = r"^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)", "${1}-${2}-${3}T${4}:${5}:${6}"
_ROUNDED = r"^\d([.,]\d{1,6})?E\+(09|1\d)$"  # an epoch as a spreadsheet shows it
_DAYS = r"^(3[6-9]|4\d|5[0-4])\d{3}([.,]\d+)?$"  # from 2000 to 2050, as a spreadsheet counts them since 1900
_MISLEADING = rf"{_ROUNDED}|^\d\d?[-/.]\d\d?[-/.](\d\d|\d{{4}})\b|^\d{{1,3}}([.,]\d{{3}})+[.,]\d+$"
_AMBIGUOUS = "the time {!r:.60} is ambiguous, as a mark in it may set off thousands: write numbers as 1234.5"
_COMMON = "%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%dT%H:%M:%S%.f%#z", "%Y-%m-%dT%H:%M:%S%.f"


class Clock:
    """Reads one log's times. An odd one costs its row; a way of writing them that could mislead is refused."""

    def __init__(self, columns: LogColumns, separator: str) -> None:
        self._columns, self._first, self._lead = columns, pl.Series(dtype=pl.String), 0  # of the read over the unread
        self._foreign = "." if separator == ";" else ","  # the mark that is not this file's usual decimal one

    def read(self, times: pl.Series) -> pl.Series:
        if not self._columns.time_format and not times.dtype.is_temporal():
            sample = pl.concat([self._first, times if times.dtype == pl.String else times[:_SAMPLE].cast(pl.String)])
            self._check_numbers(sample, self._columns.time_unit)
        result = _in_microseconds(times, self._columns)
        unread = times.filter(result.is_null()).cast(pl.String)
        self._lead += result.count() - len(unread)
        for time in unread if self._lead < 0 else unread.filter(unread.str.contains(_MISLEADING)):
            raise UndertileError(_complaint(time, self._columns))
        return result

    def _check_numbers(self, times: pl.Series, unit: str | None) -> None:
        self._first, days = times[:_SAMPLE], times[:_SAMPLE].filter(times[:_SAMPLE].str.contains(_DAYS))
        if not unit and len(days) > 0.9 * len(self._first) and days.str.contains(r"[.,]\d{5}").any():
            raise UndertileError(f"times like {days[0]} may be a spreadsheet's dates: give --time-unit days, or s")
        for mark in (mark for mark in ".," if not self._first.str.contains(rf"^\d+[{mark}](\d\d?|\d{{4,}})$").any()):
            marked = times.filter(matching(times, rf"^\d+[{mark}]\d+$"))
            if len(marked) and marked.str.contains(r"^[1-9]\d{0,2}\D\d{3}$").all():
                is_counting = times.str.contains(r"^\d{3}$").any()  # 999 and then 1.000
                if is_counting or (mark == self._foreign and unit != "s"):
                    raise UndertileError(_AMBIGUOUS.format(marked[0]) + " or give --time-unit s" * (not is_counting))


def _in_microseconds(times: pl.Series, columns: LogColumns) -> pl.Series:
    """Null where a time cannot be read. One without a zone is taken as UTC."""
    if times.dtype == pl.Duration:
        return times.dt.total_microseconds()
    if times.dtype == pl.Time:
        return times.to_physical() // 1000
    if times.dtype.is_temporal():
        return times.dt.epoch("us")
    if columns.time_format is not None:
        return _formatted(times.cast(pl.String), columns.time_format)
    numbers = computed(times, pl.first().cast(pl.Float64, strict=False))
    if times.dtype.is_numeric() or not (numbers.has_nulls() or matching(times, "E").any()):
        return _numbers(numbers, columns.time_unit)
    text = times.set(times.str.contains(_ROUNDED), None).str.replace_all(r"[\s'](\d{3})\b", "$1")  # as in 1 234,5
    result = _numbers(text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False), columns.time_unit)
    for spelling in (*_COMMON, None):  # Respelling is slow, so it gets only what is left.
        if result.has_nulls():
            rest = times.gather(left := result.is_null().arg_true())
            result.scatter(left, _dates(rest, spelling) if spelling else _dates(_respelt(rest), _COMMON[1]))
    return result


def _complaint(time: str, columns: LogColumns) -> str:
    if columns.time_format is not None:
        return f"the time {time!r:.60} does not have the format {columns.time_format!r}"
    if date := re.match(r"\d\d?([-/.])\d\d?\1(\d{4}|\d\d)\b(.*)", time):
        year, colons = "%Y" if len(date[2]) == 4 else "%y", date[3].count(":")
        clock = " %H:%M" + ":%S%.f" * (colons - 1) if colons else ""
        clock = clock.replace("%H", "%I") + " %p" if date[3].upper().endswith("M") else clock
        day_first, month_first = (date[1].join(order) + clock for order in (("%d", "%m", year), ("%m", "%d", year)))
        return (
            f"dates like {time!r:.60} are ambiguous: they may have the day or the month first. "
            f'Give --time-format "{day_first}" or "{month_first}"'
        )
    if re.match(_ROUNDED, time):
        return f"a spreadsheet has rounded the time {time!r}. Export the log again, with that column as text"
    if columns.time_unit is None and re.fullmatch(r"\d{12}[\d.]*", time):
        return (
            f"the time {time!r:.60} is too large for seconds, and is no recent epoch. Give --time-unit (100ns for "
            ".NET's ticks) or, for a date such as 20240531180405, --time-format %Y%m%d%H%M%S"
        )
    if re.match(_MISLEADING, time):
        return _AMBIGUOUS.format(time)
    return f"cannot read the time {time!r:.60}: unless it is a number or a date like 2024-05-31, give --time-format"


def _numbers(numbers: pl.Series, unit: str | None) -> pl.Series:
    """Without a unit, a number is in seconds, or is a recent epoch in a finer one. Any other is not guessed at."""
    number, scale = pl.first(), pl.lit(TIME_UNITS[unit or "s"])
    if unit is None:
        scale = pl.when(number.abs() < _MOST_SECONDS).then(scale)
        for finer, size in _EPOCHS.items():
            scale = pl.when(number.is_between(0.9 * size, 4.2 * size)).then(TIME_UNITS[finer]).otherwise(scale)
    return computed(numbers, (number * scale + 0.5).floor().cast(pl.Int64, strict=False))


def _formatted(times: pl.Series, spelling: str) -> pl.Series:
    """In Python, %f is a fraction of a second. To Polars it is a count of nanoseconds, and its fraction is %.f."""
    if "%f" in (own := spelling.replace(".%f", "%.f")):
        raise UndertileError(f"in the time format {spelling!r}, write %f with its number of digits: %3f, %6f or %9f")
    try:
        return _dates(times, own)
    except pl.exceptions.PolarsError as error:
        raise UndertileError(f"cannot use the time format {spelling!r}: {str(error).splitlines()[0]}") from error


def _dates(times: pl.Series, spelling: str) -> pl.Series:
    return times.str.to_datetime(spelling, time_unit="us", strict=False, cache=False).dt.epoch("us")


def _respelt(times: pl.Series) -> pl.Series:
    """Any year-first date, in full ISO 8601."""
    year, month, day, clock, seconds, zone = (pl.first().struct[group] for group in range(6))
    seconds = seconds.fill_null(":00").str.replace(",", ".", literal=True)
    full = pl.format("{}-{}-{}T{}{}{}", year, month, day, clock.fill_null("00:00"), seconds, zone.fill_null("Z"))
    return times.str.replace(*_COMPACT_ISO).str.extract_groups(_ISO).to_frame().select(full).to_series()
