"""Times DuckDB on the suite that main.go describes in the one argument."""

import json
import sys
from functools import partial
from typing import Any

import digest
import duckdb
import peer
import polars as pl

suite = json.loads(sys.argv[1])
db = duckdb.connect(config={"memory_limit": f"{suite['Memory']}B"} if suite["Memory"] else {})
db.execute("set enable_progress_bar = false; set TimeZone = 'UTC'")


def load(tables: list[str]) -> None:
    """Loads the tables, with an enum for each text column that has few values. Columns of one name share it."""
    sources: dict[str, list[str]] = {}
    for table in tables:
        for name, kind, *_ in db.execute(f"describe from '{table}.parquet'").fetchall():
            if kind == "VARCHAR":
                sources.setdefault(name, []).append(f"select {name} as v from '{table}.parquet'")
    enums = []
    for name, selects in sources.items():
        values = f"select distinct v from ({' union all '.join(selects)}) where v is not null order by v"
        if db.execute(f"select count(*) from ({values})").fetchall()[0][0] <= suite["Rows"] // 8:
            db.execute(f"create type {name}_values as enum ({values})")
            enums.append(name)
    for table in tables:
        names = [row[0] for row in db.execute(f"describe from '{table}.parquet'").fetchall()]
        items = ", ".join(f"{name}::{name}_values as {name}" if name in enums else name for name in names)
        db.execute(f"create table {table} as select {items} from '{table}.parquet'")


def into_table(sql: str) -> None:
    db.execute(f"create or replace temp table answer as {sql}")


def into_arrow(sql: str) -> Any:
    return db.sql(sql).to_arrow_table()


def answer(ordered: str, result: Any) -> list[float]:
    if result is None:
        result = into_arrow("from answer")
    db.execute("drop table if exists answer")
    names = [f"{name}_{i}" if name in result.column_names[:i] else name for i, name in enumerate(result.column_names)]
    return digest.digest(pl.DataFrame(result.rename_columns(names)), ordered)


load(suite["Tables"] or [])
if __name__ == "__main__":
    for case in suite["Cases"]:
        sql = case["DuckSQL"] or case["SQL"]
        ways = [partial(into_table, sql), partial(into_arrow, sql)]
        peer.report(case["Name"], suite["Runs"], ways, partial(answer, case["Ordered"]))
        db.execute("drop table if exists answer")
