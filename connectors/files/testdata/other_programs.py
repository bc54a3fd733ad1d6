"""The other side of the file tests: writes files with pyarrow, DuckDB, Polars and openpyxl, and reads ours with them."""

import bz2
import datetime as dt
import json
import math
import sys
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path
from typing import Any

import duckdb
import openpyxl
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from openpyxl.utils.datetime import CALENDAR_MAC_1904


def load(path: str | Path) -> pa.Table:
    """Reads a Parquet or Arrow file with pyarrow, or with DuckDB where pyarrow cannot read what DuckDB wrote."""
    if str(path).endswith("duckdbV2.parquet"):
        return duckdb.read_parquet(str(path)).to_arrow_table()
    if str(path).endswith(".parquet"):
        return pq.read_table(path, page_checksum_verification=True)
    return (pa.ipc.open_stream(path) if str(path).endswith(".arrows") else pa.ipc.open_file(path)).read_all()


def plain(value: Any) -> Any:
    """Returns a value in a form that does not depend on which of several equivalent types held it."""
    if isinstance(value, pa.MonthDayNano):
        return dt.timedelta(days=value.days, microseconds=value.nanoseconds // 1000)
    if isinstance(value, dict):
        return [plain(item) for item in value.values()]
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float) and math.isnan(value):
        return "nan"
    return value


def compare(name: object, want: pa.Table, got: pa.Table) -> None:
    """Exits unless both tables have the same names and values."""
    if want.column_names != got.column_names or want.num_rows != got.num_rows:
        sys.exit(f"{name}: {got.num_rows} rows of {got.column_names}, want {want.num_rows} of {want.column_names}")
    for column in want.column_names:
        if want[column].equals(got[column]):
            continue
        for row, (a, b) in enumerate(zip(want[column].to_pylist(), got[column].to_pylist(), strict=True)):
            if plain(a) != plain(b):
                sys.exit(f"{name}: {column}, row {row}: got {b!r}, want {a!r}")


def same(*paths: str) -> None:
    """Compares files in pairs."""
    for want, got in zip(paths[::2], paths[1::2], strict=True):
        compare(got, load(want), load(got))
    print(len(paths) // 2, "pairs agree")


def sample() -> pa.Table:
    """Returns a table with most of Arrow's types, and nulls in each."""
    start = dt.datetime(1969, 12, 1, tzinfo=dt.UTC)
    makers: dict[str, tuple[pa.DataType, Callable[[int], Any]]] = {
        "flag": (pa.bool_(), lambda i: i % 3 == 0),
        "i8": (pa.int8(), lambda i: i % 256 - 128),
        "u16": (pa.uint16(), lambda i: 65535 - i),
        "i32": (pa.int32(), lambda i: (i * 2654435761) % 2**32 - 2**31),
        "u32": (pa.uint32(), lambda i: 2**32 - 1 - i),
        "i64": (pa.int64(), lambda i: (i * 11400714819323198485) % 2**64 - 2**63),
        "u64": (pa.uint64(), lambda i: 2**64 - 1 - i),
        "f32": (pa.float32(), lambda i: i / 8),
        "f64": (pa.float64(), lambda i: i % 700 / 7),
        "d9": (pa.decimal128(9, 2), lambda i: Decimal(i - 900) / 100),
        "d30": (pa.decimal128(30, 4), lambda i: Decimal((900 - i) * 10**20 + i) / 10000),
        "text": (pa.string(), lambda i: f"né {i % 1500} " * (i % 40)),
        "enum": (pa.dictionary(pa.int32(), pa.string()), lambda i: "abc"[i % 3]),
        "blob": (pa.binary(), lambda i: bytes([i % 256]) * (i % 4)),
        "day": (pa.date32(), lambda i: start.date() + dt.timedelta(days=i)),
        "clock": (pa.time32("ms"), lambda i: dt.time(i % 24, i % 60)),
        "ms": (pa.timestamp("ms"), lambda i: start + dt.timedelta(hours=i)),
        "ns": (pa.timestamp("ns", "Europe/Dublin"), lambda i: start + dt.timedelta(hours=i, microseconds=i)),
        "list": (pa.list_(pa.int16()), lambda i: [i % 9, None, 3][: i % 4]),
        "pair": (pa.struct([("a", pa.int64()), ("b", pa.string())]), lambda i: {"a": i, "b": None if i % 2 else "x"}),
    }
    return pa.table(
        {
            name: pa.array([None if i % (7 + n) == 3 and i < 6000 else make(i) for i in range(9000)], kind)
            for n, (name, (kind, make)) in enumerate(makers.items())
        }
    )


def write(folder: str) -> None:
    """Writes the sample in many ways, and prints the files' names."""
    table, here = sample(), Path(folder)
    table_with_spans = table.append_column("span", pa.array(range(table.num_rows), pa.duration("s")))
    pq.write_table(table_with_spans, here / "default.parquet")
    pq.write_table(table, here / "small.parquet", data_page_size=999, dictionary_pagesize_limit=999, row_group_size=5000)
    pq.write_table(table, here / "plain.parquet", use_dictionary=False, compression="none", store_decimal_as_integer=True)
    rare = {"i32": "DELTA_BINARY_PACKED", "i64": "DELTA_BINARY_PACKED", "f64": "BYTE_STREAM_SPLIT", "flag": "RLE"}
    rare |= {"text": "DELTA_BYTE_ARRAY", "blob": "DELTA_LENGTH_BYTE_ARRAY", "d30": "DELTA_BYTE_ARRAY"}
    pq.write_table(table, here / "rare.parquet", use_dictionary=False, column_encoding=rare, data_page_version="2.0")
    pq.write_table(table.slice(0, 0), here / "empty.parquet")
    duckdb.register("sampled", table)
    for version in ("V1", "V2"):
        duckdb.execute(f"copy sampled to '{here}/duckdb{version}.parquet' (parquet_version {version})")
    pl.DataFrame(table).write_parquet(here / "polars.parquet")
    pl.DataFrame(table).write_ipc(here / "polars.arrow", compression="zstd")
    with pa.ipc.new_stream(here / "stream.arrows", table_with_spans.schema) as stream:
        stream.write_table(table_with_spans, max_chunksize=1000)
    print("\n".join(sorted(path.name for path in here.iterdir())))


def read(folder: str) -> None:
    """Checks that each of our files holds what t.arrow does."""
    here = Path(folder)
    want = load(here / "t.arrow")
    want.validate(full=True)
    compare("t.arrows", want, load(here / "t.arrows"))
    duckdb.execute("set timezone = 'UTC'")
    duckdb.register("want", want)

    def check(source: str, columns: str, where: str = "true") -> None:
        ours, theirs = f"select {columns} from {source} where {where}", f"select {columns} from want where {where}"
        if difference := duckdb.sql(f"({ours} except all {theirs}) union all ({theirs} except all {ours}) limit 2").fetchall():
            sys.exit(f"{source}: {difference}")

    for path in here.glob("*.parquet"):
        compare(path, want, load(path))
        check(f"'{path}'", "*")
    for where in ("i > 5", "s >= 'x'", "s = ''", "f > 1", "f <= 0", "d < 0", "day < '1970-01-01'", "n is null"):
        check(f"'{here}/snappy.parquet'", "i", where)
    compare("Polars", want.select(["i", "s", "f"]), pl.read_parquet(here / "snappy.parquet").select("i", "s", "f").to_arrow())

    kinds = {row[0]: row[1] for row in duckdb.sql("describe want").fetchall()}
    flat = ", ".join(f'"{name}"' for name, kind in kinds.items() if "[" not in kind and "STRUCT" not in kind)
    as_text = {name: "VARCHAR" if "[" in kind or "STRUCT" in kind else kind for name, kind in kinds.items()}
    for name in ("t.csv", "t.csv.gz", "t.csv.zst"):
        check(f"read_csv('{here / name}', columns={as_text}, header=true, auto_detect=false, allow_quoted_nulls=false)", flat)
    if bz2.decompress((here / "t.csv.bz2").read_bytes()) != (here / "t.csv").read_bytes():
        sys.exit("t.csv.bz2 differs from t.csv")
    for name in ("t.json", "t.jsonl"):
        check(f"read_json('{here / name}', columns={kinds})", "* exclude (f, r, blob)")
    if json.loads((here / "t.json").read_bytes()) != [json.loads(line) for line in (here / "t.jsonl").read_bytes().splitlines()]:
        sys.exit("t.json differs from t.jsonl")
    print("all agree")


def sheet(workbook_path: str, ours: str) -> None:
    """Compares a workbook's first sheet with what we read from it."""
    header, *rows = openpyxl.load_workbook(workbook_path, data_only=True).worksheets[0].values
    table = load(ours)
    got = [[dt.datetime.combine(v, dt.time()) if type(v) is dt.date else v for v in row.values()] for row in table.to_pylist()]
    if list(header) != table.column_names or got != [list(row) for row in rows]:
        sys.exit(f"{table.schema}\n{got[:1]}\n{header}\n{rows[:1]}")
    print("the sheet agrees")


def workbook(folder: str) -> None:
    """Writes a workbook as people make them, in each of Excel's date systems."""
    for name in ("1900", "1904"):
        book = openpyxl.Workbook()
        if name == "1904":
            book.epoch = CALENDAR_MAC_1904
        book.worksheets[0].title = "Cover"
        data = book.create_sheet("Data")
        day, moment = dt.date.fromisoformat, dt.datetime.fromisoformat
        rows: list[list[Any]] = [
            ["Quarterly figures"],
            [],
            ["code", "n", "x", "day", "at", "clock", "ok"],
            ["007", 1, 1.234, day("2024-01-31"), moment("2024-01-31 05:30"), dt.time(17, 45, 10), True],
            [],
            ["12", "n/a", "#DIV/0!", day("1999-12-31"), moment("2024-02-01"), dt.time(), False],
            [],
            ["Source: our own books"],
        ]
        for row in rows:
            data.append([None, *row])
        book.save(f"{folder}/{name}.xlsx")


def cells(path: str) -> None:
    """Prints the type and value of each cell of a workbook's second row."""
    for cell in openpyxl.load_workbook(path).worksheets[0][2]:
        print(cell.data_type, repr(cell.value))


if __name__ == "__main__":
    commands: list[Callable[..., None]] = [same, write, read, sheet, workbook, cells]
    {command.__name__: command for command in commands}[sys.argv[1]](*sys.argv[2:])
