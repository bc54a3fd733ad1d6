"""Times Polars, on the quicker of its engines, on the suite that main.go describes in the one argument."""

import json
import sys
from collections.abc import Callable
from functools import partial

import digest
import meters
import peer
import polars as pl
from polars import col

suite = json.loads(sys.argv[1])
Questions = dict[str, Callable[[], pl.LazyFrame]]


def load(names: list[str]) -> dict[str, pl.LazyFrame]:
    """Loads the tables, with an enum for each text column that has few values. Columns of one name share it."""
    frames = {name: pl.read_parquet(f"{name}.parquet") for name in names}
    for column in {name for frame in frames.values() for name, dtype in frame.schema.items() if dtype == pl.String}:
        holders = [name for name, frame in frames.items() if column in frame.columns]
        values = pl.concat([frames[name][column] for name in holders]).drop_nulls().unique()
        if len(values) <= suite["Rows"] // 8:
            enum = pl.Enum(values.sort())
            frames |= {name: frames[name].cast({column: enum}) for name in holders}
    return {name: frame.rechunk().lazy() for name, frame in frames.items()}


def group(x: pl.LazyFrame) -> Questions:
    return {
        "q1": lambda: x.group_by("id1").agg(pl.sum("v1")),
        "q2": lambda: x.group_by("id1", "id2").agg(pl.sum("v1")),
        "q3": lambda: x.group_by("id3").agg(pl.sum("v1"), pl.mean("v3")),
        "q4": lambda: x.group_by("id4").agg(pl.mean("v1", "v2", "v3")),
        "q5": lambda: x.group_by("id6").agg(pl.sum("v1", "v2", "v3")),
        "q6": lambda: x.group_by("id4", "id5").agg(median_v3=pl.median("v3"), sd_v3=pl.std("v3")),
        "q7": lambda: x.group_by("id3").agg(range_v1_v2=pl.max("v1") - pl.min("v2")),
        "q8": lambda: x.drop_nulls("v3").group_by("id6").agg(col("v3").top_k(2)).explode("v3"),
        "q9": lambda: x.group_by("id2", "id4").agg(r2=pl.corr("v1", "v2") ** 2),
        "q10": lambda: x.group_by("id1", "id2", "id3", "id4", "id5", "id6").agg(pl.sum("v3"), pl.len()),
    }


def join(x: pl.LazyFrame, small: pl.LazyFrame, medium: pl.LazyFrame, big: pl.LazyFrame) -> Questions:
    return {
        "q1": lambda: x.join(small, on="id1"),
        "q2": lambda: x.join(medium, on="id2"),
        "q3": lambda: x.join(medium, on="id2", how="left"),
        "q4": lambda: x.join(medium, on="id5"),
        "q5": lambda: x.join(big, on="id3"),
    }


def operators(events: pl.LazyFrame) -> Questions:
    amount, url, happened = col("amount"), col("url"), col("happened").dt
    channels = ["app", "mail", "phone", "shop", "web"]
    return {
        "sort": lambda: events.select("id", "happened", "amount").sort("happened"),
        "sort 3 keys": lambda: events.select("id", "country", "quantity", "amount").sort(
            "country", "quantity", "amount", descending=[False, True, False]
        ),
        "sort text": lambda: events.select("id", "url").sort("url"),
        "top-k": lambda: events.sort("amount", "id", descending=[True, False]).head(100),
        "running sum": lambda: events.select("id", amount.cum_sum().over("customer", order_by=["happened", "id"])),
        "rank": lambda: events.select("id", amount.rank("min", descending=True).over("country")),
        "moving mean": lambda: events.select("id", "amount").sort("id").select("id", amount.rolling_mean(100, min_samples=1)),
        "distinct": lambda: events.select("customer", "country").unique(),
        "count distinct": lambda: events.group_by("country").agg(col("customer").n_unique()),
        "pivot": lambda: events.pivot("channel", channels, index="product", values="amount", aggregate_function="sum"),
        "quantile": lambda: events.group_by("channel").agg(p50=amount.median(), p99=amount.quantile(0.99, "linear")),
        "strings": lambda: events.select(
            host=url.str.slice(8, 12).str.to_uppercase(),
            size=url.str.len_chars(),
            short=url.str.replace_all("/item/", "/", literal=True),
        ),
        "like": lambda: events.filter(url.str.contains("item/77", literal=True)).select("id", "amount"),
        "regex extract": lambda: events.select("id", url.str.extract("item/([0-9]+)")),
        "regex match": lambda: events.filter(url.str.contains("[a-z]+7[0-9]?[.]example/.*ref=[0-9]*5$")).select("id", "amount"),
        "dates": lambda: events.select(y=happened.year(), m=happened.month(), d=happened.weekday(), h=happened.truncate("1h")),
        "arithmetic": lambda: events.filter(amount > 20, col("quantity").is_between(2, 7)).select(
            "id", amount * col("quantity") * 1.2 - 3
        ),
    }


def scan(name: str, kind: str) -> pl.LazyFrame:
    if kind == "parquet":
        return pl.scan_parquet(f"{name}.parquet")
    return pl.scan_csv(f"{name}.csv")


def files(kind: str) -> Questions:
    totals = [pl.sum("amount"), pl.len()]
    cheap = [col("country") == "c07", col("amount") < 10]
    events = partial(scan, "events", kind)
    # Parsing only the rows that pass is several times as quick as declaring the column.
    happened = col("happened").str.to_datetime("%Y-%m-%d %H:%M:%S", time_unit="us") if kind == "csv" else col("happened")
    return {
        f"{kind} filter": lambda: events().filter(cheap).select("id", happened, "amount"),
        f"{kind} group": lambda: events().group_by("country", "channel").agg(totals),
        f"{kind} join": lambda: events().join(scan("customers", kind), on="customer").group_by("segment").agg(totals),
    }


def flights(file: str) -> pl.LazyFrame:
    # Polars takes one zone for a whole column. All three origins are in New York's, so that is what it is given.
    minutes = col("dep_time") // 100 * 60 + col("dep_time") % 100
    local = pl.datetime("year", "month", "day") + pl.duration(minutes=minutes)
    up = local.dt.replace_time_zone("America/New_York", ambiguous="earliest", non_existent="null").dt.epoch("s")
    skipped = local.dt.epoch("s") + 5 * 3600
    count = col("len")
    return (
        pl.scan_csv(file, null_values="NA")
        .filter(col("air_time") > 0)
        .join(pl.scan_csv("airports.csv", null_values="NA"), left_on="origin", right_on="faa", how="left")
        .filter(col("tzone").is_not_null())
        .select("air_time", up=up.fill_null(skipped))
        .select(h=pl.int_ranges(col("up") // 3600, (col("up") + col("air_time") * 60 - 1) // 3600 + 1))
        .explode("h")
        .group_by("h")
        .len()
        .group_by(hour_utc=col("h") % 24)
        .agg(
            n=pl.len(),
            low=count.min(),
            q1=count.quantile(0.25, "linear"),
            mid=count.median(),
            q3=count.quantile(0.75, "linear"),
            high=count.max(),
        )
    )


def questions() -> Questions:
    tables = load(suite["Tables"] or [])
    data = suite["Data"].partition("-")[0]
    if data == "flights":
        return {file: partial(flights, file) for file in ["flights.csv", "flights.csv.gz"]}
    if data == "meters":
        return {"key figures": meters.key_figures, "sort by time": lambda: meters.readings().sort("code")}
    if not tables:
        return files("csv") | files("parquet")
    builders: dict[str, Callable[..., Questions]] = {"group": group, "join": join, "events": operators}
    return builders[data](**tables)


def collect(question: Callable[[], pl.LazyFrame], engine: str) -> pl.DataFrame:
    return question().collect(engine=engine)


asked = questions()
# Polars has no memory budget. Its streaming engine is its way to stay within one.
engines = ["streaming"] if suite["Memory"] else ["in-memory", "streaming"]
if __name__ == "__main__":
    for case in suite["Cases"]:
        ways = [partial(collect, asked[case["Name"]], engine) for engine in engines]
        peer.report(case["Name"], suite["Runs"], ways, partial(digest.digest, ordered=case["Ordered"]))
