"""Runs SQL in DuckDB. Each line of input is a statement as a JSON string, and each line of output its result."""

import datetime
import json
import sys

import duckdb


def as_text(value: object) -> str | None:
    """Spells a value as a cast to a string does."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, datetime.datetime | datetime.time) and value.microsecond:
        return str(value).rstrip("0")
    return None if value is None else str(value)


def answer(connection: duckdb.DuckDBPyConnection, statement: str) -> dict[str, object]:
    """Returns the rows as text, or the error."""
    try:
        rows = connection.execute(statement).fetchall()
        types = [str(column[1]) for column in connection.description]
        return {"types": types, "rows": [[as_text(value) for value in row] for row in rows]}
    except duckdb.Error as error:
        return {"error": str(error)}


def main() -> None:
    """Answers until the input ends."""
    connection = duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})
    connection.execute("set default_null_order = 'nulls_last_on_asc_first_on_desc'; set timezone = 'UTC'")
    for line in sys.stdin:
        print(json.dumps(answer(connection, json.loads(line))), flush=True)


if __name__ == "__main__":
    main()
