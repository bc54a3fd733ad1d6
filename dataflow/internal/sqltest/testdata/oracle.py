"""Runs SQL in DuckDB. Each line of input is a statement as a JSON string, and each line of output its result."""

import json
import sys

import duckdb


def answer(connection: duckdb.DuckDBPyConnection, statement: str) -> dict[str, object]:
    """Returns the rows as text, or the error."""
    try:
        relation = connection.sql(statement)
        if relation is None:
            return {}
        as_text = ", ".join(f"#{i + 1}::varchar" for i in range(len(relation.columns)))
        return {"types": [str(t) for t in relation.types], "rows": relation.project(as_text).fetchall()}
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
