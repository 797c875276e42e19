"""Times as logs spell them."""

import re

import polars as pl

from undertile.errors import UndertileError
from undertile.play.guess import LogColumns

UNITS = {"days": 86_400e6, "s": 1e6, "ms": 1e3, "us": 1.0, "100ns": 0.1, "ns": 1e-3}
_EPOCHS = {"ms": 1e12, "us": 1e15, "ns": 1e18}  # September 2001; 0.9 to 4.2 times that is 1998 to 2103
_MOST_SECONDS = 1e11
_ISO = (
    r"^(\d{4})[-/](\d\d?)[-/](\d\d?)"
    r"(?:[Tt ]+(\d\d?:\d\d)(:\d\d(?:[.,]\d+)?)?)?"
    r"\s*(?:[Zz]|UTC|GMT)?([+-]\d\d(?::?\d\d)?)?(?: UTC)?$"
)
_COMPACT_ISO = r"^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)"
_ROUNDED = r"^\d([.,]\d{1,6})?E\+(09|1\d)$"  # an epoch as a spreadsheet shows it
_COMMON = "%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%dT%H:%M:%S%.f%#z", "%Y-%m-%dT%H:%M:%S%.f"


def in_microseconds(times: pl.Series, columns: LogColumns, *, decimal_comma: bool = False) -> pl.Series:
    """Null where a time cannot be read. One without a zone is taken as UTC."""
    if times.dtype == pl.Duration:
        return times.dt.total_microseconds()
    if times.dtype == pl.Time:
        return times.to_physical() // 1000
    if times.dtype.is_temporal():
        return times.dt.epoch("us")
    if columns.time_format is not None:
        return _formatted(times.cast(pl.String), columns.time_format)
    if times.dtype.is_numeric():
        return _numbers(times.cast(pl.Float64), columns.time_unit)

    numbers = times.str.replace(",", ".", literal=True) if decimal_comma else times
    if numbers.str.contains("E", literal=True).any():
        numbers = numbers.set(numbers.str.contains(_ROUNDED), None)
    result = _numbers(numbers.cast(pl.Float64, strict=False), columns.time_unit)
    for spelling in (*_COMMON, None):  # Respelling is slow, so it gets only what is left.
        if result.has_nulls():
            left = result.is_null().arg_true()
            rest = times.gather(left)
            result.scatter(left, _dates(rest, spelling) if spelling else _dates(_respelt(rest), _COMMON[1]))
    return result


def may_be_days(times: pl.Series, columns: LogColumns) -> bool:
    """Whether these look like a spreadsheet's dates from 2000 to 2050: days since 1900, with long fractions."""
    if columns.time_unit or columns.time_format or times.dtype.is_temporal():
        return False
    text = times.drop_nulls().head(1000).cast(pl.String)
    return text.str.contains(r"^(3[6-9]|4\d|5[0-4])\d{3}([.,]\d+)?$").all() and text.str.contains(r"[.,]\d{5}").any()


def complaint(time: object, columns: LogColumns) -> str:
    if columns.time_format is not None:
        return f"the time {time!r:.60} does not have the format {columns.time_format!r}"
    if date := re.match(r"\d\d?([-/.])\d\d?\1(\d{4}|\d\d)\b(.*)", str(time)):
        year, colons = "%Y" if len(date[2]) == 4 else "%y", date[3].count(":")
        clock = " %H:%M" + ":%S%.f" * (colons - 1) if colons else ""
        clock = clock.replace("%H", "%I") + " %p" if date[3].upper().endswith("M") else clock
        day_first, month_first = (date[1].join(order) + clock for order in (("%d", "%m", year), ("%m", "%d", year)))
        return (
            f"dates like {time!r:.60} are ambiguous: they may have the day or the month first. "
            f"Give --time-format '{day_first}' or '{month_first}'"
        )
    if re.match(_ROUNDED, str(time)):
        return f"a spreadsheet has rounded the time {time!r}. Export the log again, with that column as text"
    if columns.time_unit is None and re.fullmatch(r"[\d.]{12,}", str(time)):
        return (
            f"the time {time!r:.60} is too large for seconds, and is no recent epoch. Give --time-unit (100ns for "
            ".NET's ticks) or, for a date such as 20240531180405, --time-format '%Y%m%d%H%M%S'"
        )
    if re.fullmatch(r"[\d.]+,[\d.,]+", str(time)):
        return f"the comma in the time {time!r:.60} is ambiguous: write numbers as 1234.5"
    return (
        f"cannot read the time {time!r:.60}. Times are plain numbers, or dates such as 2024-05-31 18:04:05.250; "
        "for others give --time-format"
    )


def _numbers(numbers: pl.Series, unit: str | None) -> pl.Series:
    """Without a unit, a number is in seconds, or is a recent epoch in a finer one. Any other is not guessed at."""
    number = pl.first()
    scale: pl.Expr = pl.lit(UNITS[unit or "s"])
    if unit is None:
        scale = pl.when(number.abs() < _MOST_SECONDS).then(scale)
        for finer, size in _EPOCHS.items():
            scale = pl.when(number.is_between(0.9 * size, 4.2 * size)).then(UNITS[finer]).otherwise(scale)
    return numbers.to_frame().select((number * scale + 0.5).floor().cast(pl.Int64, strict=False)).to_series()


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
    times = times.str.replace(_COMPACT_ISO, "${1}-${2}-${3}T${4}:${5}:${6}")
    return times.str.extract_groups(_ISO).to_frame().select(full).to_series()
