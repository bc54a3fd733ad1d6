"""Sums up a peer's answer as rowmill.go does."""

import polars as pl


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
