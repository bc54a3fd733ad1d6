"""The meter study's key figures in Polars, as meters.go has them in SQL."""

import polars as pl
from polars import col


def readings() -> pl.LazyFrame:
    schema = {"meter": pl.Int32, "code": pl.Int32, "kwh": pl.Float64}
    return pl.scan_csv("File*.txt", separator=" ", has_header=False, schema=schema, quote_char=None)


def calendar() -> pl.LazyFrame:
    day, slot, back = col("day"), col("slot"), col("day").is_in([298, 669])
    half = pl.when(back & (slot >= 5)).then(slot - 3).when((day == 452) & (slot == 4)).then(1).otherwise(slot - 1)
    hour = half // 2
    band = pl.when(hour < 7).then(5).otherwise(pl.sum_horizontal(hour >= start for start in [9, 13, 15, 17, 21]))
    return (
        pl.LazyFrame({"day": range(195, 731)})
        .join(pl.LazyFrame({"slot": range(1, 51)}), how="cross")
        .filter((slot <= 48) | back, ~((day == 452) & slot.is_in([2, 3])))
        .select(
            code=(day * 100 + slot).cast(pl.Int32),
            date=pl.date(2008, 12, 31) + pl.duration(days=day),
            hour_bit=pl.lit(2).pow(hour).cast(pl.Int32),
            band=band.cast(pl.Int8),
        )
    )


def key_figures() -> pl.LazyFrame:
    kwh, date = col("kwh"), col("date").dt
    total, weekday = kwh.sum(), date.weekday()
    return (
        readings()
        .join(calendar(), on="code")
        .group_by("meter", "date")
        .agg(total, col("hour_bit").bitwise_or(), *((kwh * (col("band") == b)).sum().alias(f"band{b}") for b in range(6)))
        .group_by("meter")
        .agg(
            total=total,
            yearly=total / date.year().n_unique(),
            monthly=total / date.truncate("1mo").n_unique(),
            weekly=total / date.truncate("1w").n_unique(),
            daily=kwh.mean(),
            hourly=total / col("hour_bit").bitwise_count_ones().sum(),
            business_day=kwh.filter(weekday <= 5).mean(),
            weekend_day=kwh.filter(weekday > 5).mean(),
            **{f"day{d}": kwh.filter(weekday == d).mean() for d in range(1, 8)},
            **{f"band{b}": pl.mean(f"band{b}") for b in range(6)},
        )
        .with_columns(
            **{f"day{d}_pct": 100 * col(f"day{d}") / col("weekly") for d in range(1, 8)},
            **{f"band{b}_pct": 100 * col(f"band{b}") / col("daily") for b in range(6)},
        )
    )
