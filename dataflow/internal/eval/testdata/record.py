"""Records what DuckDB gives for expressions.txt on a table of edge values. Run it from this folder."""

import json
import random
from pathlib import Path

import duckdb

ROWS = 36
COLUMNS = {
    "b bool": "true|false",
    "i int": "0|1|-1|7|-7|2400|-155|2147483647|-2147483648",
    "j int": "0|1|2|3|7|-1|-2|-9",
    "n bigint": "0|1|-15|56|4294967296|9007199254740993|9223372036854775807|-9223372036854775808",
    "x double": "0|2.5|-2.5|0.49999999999999994|2.675|1e20|1e-7|nan|inf|-inf",
    "y double": "0|2.5|-1|0.125|1234.5678",
    "m decimal(12,3)": "0|2.5|-2.5|0.049|-14.995|999999999.999",
    "k decimal(30,10)": "0|2.5|-0.0000000001|12345678901234567890.5",
    "s varchar": "|abc|ABC| a,b,,c |12|-1.5|café É|the quick brown fox jumps|a😀b",
    "u varchar": "|b|abc|,|é|c ",
    "d date": "1969-12-31|2010-01-01|2010-01-31|2012-02-29|2012-12-31|1900-03-01|2100-02-28",
    "t timestamp": "1969-12-31 23:59:59.5|2010-01-01 00:00:00|2012-02-29 13:45:30.25|2013-03-10 02:30:00"
    "|2013-11-03 06:30:00|2010-01-31 23:10:00|2400-12-31 12:00:00",
    "v interval": "0 days|1 month|30 days|-1 year 2 days 03:00:00|25:00:00.5",
    "z varchar": "UTC|America/New_York|Asia/Kolkata|Australia/Sydney",
}


def main() -> None:
    """Writes duckdb.json: the columns, and then each expression's text for each row, or ERROR."""
    shuffler = random.Random(1)
    columns = {}
    for name, values in COLUMNS.items():
        column = ([*values.split("|"), None] * ROWS)[:ROWS]
        shuffler.shuffle(column)
        columns[name] = column
    db = duckdb.connect()
    db.execute(f"set timezone = 'UTC'; create table t (id int, {', '.join(COLUMNS)})")
    rows = [[number, *row] for number, row in enumerate(zip(*columns.values(), strict=True))]
    db.executemany(f"insert into t values (?{', ?' * len(COLUMNS)})", rows)

    def text(expression: str, row: int) -> str | None:
        try:
            value = db.execute(f"select ({expression})::varchar from t where id = {row}").fetchall()[0][0]
        except (duckdb.DataError, duckdb.InvalidInputException):
            return "ERROR"
        return None if value is None else str(value)

    lines = [[name, *column] for name, column in columns.items()]
    for line in Path("expressions.txt").read_text(encoding="utf-8").splitlines()[1:]:
        spellings = line.split(" <=> ")
        lines.append([spellings[0], *(text(spellings[-1], row) for row in range(ROWS))])
    body = ",\n".join(json.dumps(line, ensure_ascii=False, separators=(",", ":")) for line in lines)
    Path("duckdb.json").write_text(f'{{"Columns":{len(COLUMNS)},"Lines":[\n{body}\n]}}\n', encoding="utf-8")


if __name__ == "__main__":
    main()
