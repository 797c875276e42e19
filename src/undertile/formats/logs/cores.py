"""A lazy frame works on every core, and a series on one."""

import polars as pl

_MANY = 10_000  # rows. For fewer, such as a live log's, starting the threads takes longer than the work.


def computed(values: pl.Series, of_first: pl.Expr) -> pl.Series:
    """`of_first` is an expression of `pl.first()`."""
    frame = values.to_frame()
    return (frame.select(of_first) if len(values) < _MANY else frame.lazy().select(of_first).collect()).to_series()


def matching(texts: pl.Series, pattern: str) -> pl.Series:
    return computed(texts, pl.first().str.contains(pattern, strict=False))
