"""What the two peers share: choosing their quickest way, and summing up an answer as rowmill.go does."""

import time
from collections.abc import Callable, Sequence
from typing import TypeVar

import polars as pl

Result = TypeVar("Result")


def quickest(ways: Sequence[Callable[[], Result]], tries: int) -> Callable[[], Result]:
    """Tries each way of running a case, off the clock, and returns the one to time."""

    def took(way: Callable[[], Result]) -> float:
        start = time.perf_counter()
        way()
        return time.perf_counter() - start

    return ways[0] if len(ways) == 1 else min(ways, key=lambda way: min(took(way) for _ in range(tries)))


def as_number(name: str, dtype: pl.DataType) -> pl.Expr:
    column = pl.col(name)
    if dtype.is_temporal():
        return column.cast(pl.Datetime("us")).dt.epoch("us") / 1e6
    if dtype.is_numeric() or dtype == pl.Boolean:
        return column.cast(pl.Float64).fill_nan(None)
    text = column.cast(pl.String)
    return (text.str.len_chars() + text.str.tail(1).cast(pl.Int64, strict=False).fill_null(0)).cast(pl.Float64)


def digest(result: pl.DataFrame, ordered: str) -> list[float]:
    numbers = [as_number(name, dtype) for name, dtype in result.schema.items()]
    terms = [*numbers, numbers[0] * numbers[-1]]
    if ordered:
        terms.append(numbers[result.columns.index(ordered)] * (pl.int_range(1, pl.len() + 1) % 997))
    return [result.height, *(result.select(term.sum()).item() for term in terms)]
