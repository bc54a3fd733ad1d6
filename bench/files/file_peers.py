"""DuckDB's and Polars' side of the file benchmark. Arguments: the engine or "prepare", the number of runs, the jobs."""

import itertools
import json
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal

import duckdb
import peer
import polars as pl

SQL_TYPES = {"int64": "bigint", "float64": "double", "string": "varchar", "date": "date"}
POLARS_TYPES: dict[str, pl.DataType] = {"int64": pl.Int64(), "float64": pl.Float64(), "string": pl.String(), "date": pl.Date()}


@dataclass
class Job:
    """One case; main.go describes the fields."""

    name: str
    action: str
    input: str
    delimiter: str
    columns: str
    used: int

    def fields(self) -> list[tuple[str, str, int, int]]:
        """Returns each column's name, type, offset and width."""
        parts = [[*column.split(), "0"] for column in self.columns.split(", ")]
        widths = [int(part[2]) for part in parts]
        offsets = itertools.accumulate(widths, initial=0)
        return [(part[0], part[1], offset, width) for part, offset, width in zip(parts, offsets, widths, strict=False)]


def duckdb_source(job: Job, path: str, delimiter: str) -> str:
    """Returns the SQL that reads a file."""
    if path.endswith(".parquet"):
        return f"read_parquet('{path}')"
    if job.action != "fixed":
        columns = {name: SQL_TYPES[kind] for name, kind, _, _ in job.fields()}
        dialect = f"""delim='{delimiter}', quote='"', escape='"', header=true"""
        return f"read_csv('{path}', {dialect}, columns={columns}, auto_detect=false)"
    cuts = []
    for name, kind, offset, width in job.fields()[: job.used]:
        cut = f"substr(line, {offset + 1}, {width})"
        cuts.append(f"trim({cut}) as {name}" if kind == "string" else f"{cut}::{SQL_TYPES[kind]} as {name}")
    lines = f"read_csv('{path}', header=true, quote='', columns={{'line': 'varchar'}}, auto_detect=false)"
    return f"(select {', '.join(cuts)} from {lines})"


def duckdb_sum_up(job: Job, path: str, delimiter: str) -> list[float]:
    """Gives the number of rows, and a figure for each column in use."""
    forms = {"string": "count({})", "date": "year(max({}))"}
    figures = [forms.get(kind, "sum({})").format(name) for name, kind, _, _ in job.fields()[: job.used]]
    query = f"select count(*), {', '.join(figures)} from {duckdb_source(job, path, delimiter)}"
    return [float(value) for value in duckdb.sql(query).fetchall()[0]]


def polars_source(job: Job, path: str, delimiter: str) -> pl.LazyFrame:
    """Returns the frame that reads a file."""
    if path.endswith(".parquet"):
        return pl.scan_parquet(path)
    if job.action != "fixed":
        return pl.scan_csv(path, separator=delimiter, schema={name: POLARS_TYPES[kind] for name, kind, _, _ in job.fields()})
    cuts = []
    for name, kind, offset, width in job.fields()[: job.used]:
        cut = pl.col("line").str.slice(offset, width)
        cuts.append(
            (cut.str.to_date("%Y-%m-%d") if kind == "date" else cut.str.strip_chars(" ").cast(POLARS_TYPES[kind])).alias(name)
        )
    return pl.scan_csv(path, has_header=False, skip_rows=1, quote_char=None, schema={"line": pl.String()}).select(cuts)


def polars_sum_up(job: Job, path: str, delimiter: str, engine: Literal["streaming", "in-memory"] = "streaming") -> list[float]:
    """Gives the number of rows, and a figure for each column in use."""
    forms: dict[str, Callable[[pl.Expr], pl.Expr]] = {
        "string": pl.Expr.count,
        "date": lambda x: x.max().dt.year(),
    }
    figures = [forms.get(kind, pl.Expr.sum)(pl.col(name)) for name, kind, _, _ in job.fields()[: job.used]]
    return [
        float(value) for value in polars_source(job, path, delimiter).select(pl.len(), *figures).collect(engine=engine).row(0)
    ]


def seconds(run: Callable[[], Any]) -> float:
    """Times one run."""
    start = time.perf_counter()
    run()
    return time.perf_counter() - start


def time_read(engine: str, runs: int, job: Job) -> None:
    """Times a read. Polars gets the quicker of its two engines, where the file fits in memory."""
    read = partial(duckdb_sum_up if engine == "duckdb" else polars_sum_up, job, job.input, job.delimiter)
    if engine == "polars" and Path(job.input).stat().st_size < 2**30:
        read = min(read, partial(polars_sum_up, job, job.input, job.delimiter, "in-memory"), key=seconds)
    peer.report(job.name, runs, read, lambda answer: answer)


def writer(engine: str, job: Job, text: str, compression: Literal["snappy", "zstd"]) -> Callable[[str], Any]:
    """Loads a text file into memory, and returns the function that writes it to a path."""
    if engine == "duckdb":
        duckdb.execute(f"create or replace table held as from {duckdb_source(job, text, job.delimiter)}")
        return lambda path: duckdb.execute(f"copy held to '{path}'")
    held = polars_source(job, text, job.delimiter).collect()
    return lambda path: held.write_csv(path) if path.endswith(".csv") else held.write_parquet(path, compression=compression)


def time_write(engine: str, runs: int, job: Job) -> None:
    """Times a write to a new file. All engines compress Parquet with Snappy."""
    write = writer(engine, job, job.input, "snappy")

    def run() -> tempfile.TemporaryDirectory[str]:
        folder = tempfile.TemporaryDirectory(dir=Path(job.input).parent)  # removed between runs, off the clock
        write(f"{folder.name}/out{job.action}")
        return folder

    sum_up = duckdb_sum_up if engine == "duckdb" else polars_sum_up
    peer.report(job.name, runs, run, lambda folder: sum_up(job, f"{folder.name}/out{job.action}", ","))
    duckdb.execute("drop table if exists held")


def main() -> None:
    """Runs the jobs, or writes the Parquet files that they read, each with its writer's default settings."""
    engine, runs, jobs = sys.argv[1], int(sys.argv[2]), [Job(**job) for job in json.loads(sys.argv[3])]
    duckdb.execute("set enable_progress_bar = false")
    for job in jobs:
        if engine != "prepare":
            (time_write if job.action.startswith(".") else time_read)(engine, runs, job)
        elif not Path(job.input).exists():
            text, author, _ = job.input.rsplit(".", 2)
            writer(author, job, text, "zstd")(job.input)


if __name__ == "__main__":
    main()
