"""Writes one set of benchmark data into the current folder: generate.py NAME ROWS FLIGHTS_FOLDER."""

import gzip
import shutil
import sys
from pathlib import Path

import numpy as np
import polars as pl

random = np.random.default_rng(2013)


def draw(rows: int, distinct: int, kind: str) -> pl.Series:
    """Draws keys from 1 to distinct: evenly, with one in twenty null, or with a few keys taking most rows."""
    distinct = max(distinct, 1)
    if kind == "skewed":
        ranks = np.minimum((distinct + 1.0) ** random.random(rows), distinct).astype(np.int64) - 1
        return pl.Series(random.permutation(distinct)[ranks] + 1, dtype=pl.Int32)
    return with_nulls(pl.Series(random.integers(1, distinct + 1, rows), dtype=pl.Int32), kind)


def with_nulls(values: pl.Series, kind: str) -> pl.Series:
    if kind != "nulls":
        return values
    return values.scatter(np.flatnonzero(random.random(len(values)) < 0.05), None)


def label(keys: pl.Series, prefix: str, digits: int) -> pl.Series:
    return prefix + keys.cast(pl.String).str.zfill(digits)


def measure(rows: int, kind: str) -> pl.Series:
    return with_nulls(pl.Series(np.round(random.random(rows) * 100, 6)), kind)


def group(rows: int, kind: str) -> None:
    """The db-benchmark's table for grouping, with K = 100."""
    plain = "" if kind == "skewed" else kind
    pl.DataFrame(
        {
            "id1": label(draw(rows, 100, kind), "id", 3),
            "id2": label(draw(rows, 100, kind), "id", 3),
            "id3": label(draw(rows, rows // 100, kind), "id", 10),
            "id4": draw(rows, 100, kind),
            "id5": draw(rows, 100, kind),
            "id6": draw(rows, rows // 100, kind),
            "v1": draw(rows, 5, plain),
            "v2": draw(rows, 15, plain),
            "v3": measure(rows, kind),
        }
    ).write_parquet("x.parquet")


def join(rows: int, kind: str) -> None:
    """The db-benchmark's tables for joining: each right side has unique keys, of which nine in ten are on the left."""
    sizes = [max(rows // 1_000_000, 10), max(rows // 1000, 100), rows]

    def table(keys: list[pl.Series], value: str) -> pl.DataFrame:
        columns = {f"id{i + 1}": key for i, key in enumerate(keys)}
        columns |= {f"id{i + 4}": label(key, "id", 1) for i, key in enumerate(keys)}
        return pl.DataFrame(columns | {value: measure(len(keys[0]), kind)})

    def unique(size: int, shift: int) -> pl.Series:
        return pl.Series(random.permutation(size) + 1 + shift, dtype=pl.Int32)

    left = [draw(rows, size, kind) for size in sizes]
    if kind != "skewed":
        left[2] = with_nulls(unique(rows, 0), kind)
    table(left, "v1").write_parquet("x.parquet")
    for i, name in enumerate(["small", "medium", "big"]):
        keys = [draw(sizes[i], size, "") for size in sizes[:i]] + [unique(sizes[i], sizes[i] // 10)]
        table(keys, "v2").write_parquet(f"{name}.parquet")


def events(rows: int) -> None:
    """A web shop's orders over three years, and its customers."""
    people = rows // 20
    url = label(draw(rows, 500, ""), "https://shop", 1) + label(draw(rows, rows // 10, ""), ".example/item/", 1)
    orders = pl.DataFrame(
        {
            "id": np.arange(rows),
            "happened": pl.Series(random.integers(1_577_836_800, 1_672_531_200, rows) * 1_000_000).cast(pl.Datetime("us")),
            "customer": draw(rows, people, ""),
            "product": draw(rows, min(5000, rows // 10), "skewed"),
            "country": label(draw(rows, 40, ""), "c", 2),
            "channel": pl.Series(["app", "mail", "phone", "shop", "web"]).gather(draw(rows, 5, "") - 1),
            "quantity": draw(rows, 10, ""),
            "amount": np.round(random.lognormal(3, 1, rows), 2),
            "url": url + label(draw(rows, 1000, ""), "?ref=", 1),
        }
    )
    numbers = pl.Series(random.permutation(people) + 1, dtype=pl.Int32)
    customers = pl.DataFrame({"customer": numbers, "segment": label(draw(people, 12, ""), "s", 2)})
    for name, frame in [("events", orders), ("customers", customers)]:
        frame.write_parquet(f"{name}.parquet")
        frame.write_csv(f"{name}.csv", datetime_format="%Y-%m-%d %H:%M:%S")


def flights(rows: int, folder: Path) -> None:
    """The real flights, repeated over later years until there are enough."""
    shutil.copyfile(folder / "flights.csv.gz", "flights.csv.gz")
    Path("airports.csv").write_bytes(gzip.decompress((folder / "airports.csv.gz").read_bytes()))
    header, *lines = gzip.decompress(Path("flights.csv.gz").read_bytes()).splitlines(keepends=True)
    with Path("flights.csv").open("wb") as out:
        out.write(header)
        for copy, start in enumerate(range(0, rows, len(lines))):
            year = b"%d" % (2013 + copy % 20)
            out.write(b"".join(year + line[4:] for line in lines[: rows - start]))


def main() -> None:
    name, _, kind = sys.argv[1].partition("-")
    rows = int(sys.argv[2])
    if name == "flights":
        flights(rows, Path(sys.argv[3]))
    elif name == "events":
        events(rows)
    else:
        {"group": group, "join": join}[name](rows, kind)


main()
