"""Python's database clients on the benchmark's table. Usage: peers.py CLIENT RUNS, with the address in BENCH_URL."""

import os
import sys
from typing import Any

import peer

QUERY = "select * from sales"
ADDRESS = os.environ["BENCH_URL"]
SUMMARY = """select count(*), sum(id), sum(shop), sum(weight), sum(price), sum(length(city) + length(note)),
    sum(extract(second from sold)), count(*) filter (where paid) from """


def summarise_rows(rows: list[Any]) -> list[float]:
    """Returns the answer for a list of tuples."""
    return [
        len(rows),
        sum(row[0] for row in rows),
        sum(row[1] for row in rows),
        sum(row[2] or 0 for row in rows),
        float(sum(row[3] for row in rows)),
        sum(len(row[4]) + len(row[5]) for row in rows),
        sum(row[6].second for row in rows),
        sum(row[7] for row in rows),
    ]


def summarise_arrow(table: Any) -> list[float]:
    """Returns the answer for an Arrow table."""
    import duckdb

    return [float(value) for value in duckdb.from_arrow(table).query("t", SUMMARY + "t").fetchall()[0]]


def connect_pyodbc() -> Any:
    """Connects with the encodings that pyodbc's manual gives for PostgreSQL."""
    import pyodbc

    connection = pyodbc.connect(ADDRESS)
    connection.setdecoding(pyodbc.SQL_WCHAR, encoding="utf-8")
    connection.setencoding(encoding="utf-8")
    return connection


def time_executemany(runs: int) -> None:
    """Times filling a new table with fast_executemany, in one transaction."""
    import pyodbc

    cursor = pyodbc.connect(ADDRESS).cursor()  # with UTF-8 parameters, fast_executemany cuts text in half
    rows = [tuple(row) for row in cursor.execute(QUERY).fetchall()]
    cursor.fast_executemany = True

    def load() -> None:
        cursor.execute("drop table if exists copy")
        cursor.execute("create table copy (like sales)")
        cursor.executemany("insert into copy values (?, ?, ?, ?, ?, ?, ?, ?)", rows)
        cursor.commit()

    peer.report("executemany", runs, load, lambda _: [float(x) for x in cursor.execute(SUMMARY + "copy").fetchone()])


def main(client: str, runs: int) -> None:
    """Times one client, importing only that one so that the peak memory is its own."""
    if client == "pyodbc":
        cursor = connect_pyodbc().cursor()
        peer.report(client, runs, lambda: cursor.execute(QUERY).fetchall(), summarise_rows)
    elif client == "arrow-odbc":
        import arrow_odbc
        import pyarrow

        def fetch() -> Any:
            reader = arrow_odbc.read_arrow_batches_from_odbc(QUERY, ADDRESS, batch_size=16384)
            return pyarrow.Table.from_batches(list(reader))

        peer.report(client, runs, fetch, summarise_arrow)
    elif client == "connectorx":
        import connectorx

        peer.report(client, runs, lambda: connectorx.read_sql(ADDRESS, QUERY, return_type="arrow"), summarise_arrow)
    else:
        time_executemany(runs)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
