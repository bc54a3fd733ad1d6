package dialect

import (
	"strings"

	"github.com/rowmill/rowmill/dataflow/types"
)

// SQLite has no statement that raises an error, so these expressions fail instead of giving a wrong number.
const (
	sqliteOverflow = "abs(-9223372036854775807 - 1)"
	sqliteNaN      = "json_extract('0', 'the result is NaN, which SQLite cannot hold; use Local()')"
)

// sqliteWhole fails where SQLite would go on with a float.
func sqliteWhole(sum string) string {
	return "case typeof(" + sum + ") when 'real' then " + sqliteOverflow + " else " + sum + " end"
}

// sqliteReal fails where SQLite would turn NaN into null, which is when the result is null although defined holds.
func sqliteReal(result, defined string) string {
	return "coalesce(" + result + ", case when " + defined + " then " + sqliteNaN + " end)"
}

func sqlitePart(format string) string {
	return "cast(strftime('" + format + "', substr({0}, 1, 19)) as integer)"
}

// SQLite serves both the embedded engine and its ODBC driver. Dates and times are ISO text, and instants are in UTC.
var SQLite = Modern.Derive(func(d *Dialect) {
	d.Name, d.Title, d.Products = "sqlite", "SQLite", []string{"sqlite"}
	d.Session = []string{"pragma full_column_names = off", "pragma short_column_names = on"}
	d.OneSession, d.Brackets = true, true
	d.HexString = "cast(x'{0}' as text)"
	d.Literals.Set("'{0}'", "decimal", "date", "time", "timestamp", "instant")
	d.Literals.Add(Templates{
		"true": "1", "false": "0", "inf": "9e999", "-inf": "-9e999", "binary": "x'{0}'", "typed null": "null",
		"interval": "'{0} months {1} days {2} microseconds'",
	})
	d.Types.Add(Templates{
		"null": "text", "int32": "int32", "int64": "integer", "float32": "float32", "float64": "real", "string": "text",
		"binary": "blob", "time": "time", "timestamp": "timestamp", "instant": "timestamptz", "interval": "interval_text",
	})
	// A decimal column stores floats, unless the name of its type holds the word text.
	d.WideDecimal, d.ExactDigits = "decimal_text({p},{s})", 15
	d.Declared, d.Declarations = sqliteDeclared, "select lower(type) from pragma_table_xinfo({0}, {1}) where hidden <> 1"
	d.Sniff = "case typeof({0}) when 'integer' then 'int64' when 'real' then 'float64' else typeof({0}) end"
	const fraction = "(length({0}) = {1} or substr({0}, {1} + 1) glob '.[0-9][0-9][0-9][0-9][0-9][0-9]' and substr({0}, {1} + 1) <> '.000000')"
	d.Regular.Set("typeof({0}) = 'integer'", "int32", "int64")
	d.Regular.Set("typeof({0}) = 'real'", "float32", "float64")
	d.Regular.Set("substr({0}, 1, 19) = datetime(substr({0}, 1, 19), '+0 days') and "+Fill(fraction, "{0}", "19"), "timestamp", "instant")
	d.Regular.Add(Templates{
		"bool": "typeof({0}) = 'integer' and {0} in (0, 1)", "string": "typeof({0}) = 'text'", "binary": "typeof({0}) = 'blob'",
		"date": "{0} = date({0}, '+0 days')", "time": "substr({0}, 1, 8) = time(substr({0}, 1, 8)) and " + Fill(fraction, "{0}", "8"),
	})
	d.AsText.Set("case typeof({0}) when 'real' then printf('%!.20e', {0}) else {0} end", "float32", "float64")
	d.AsText["decimal"] = "case typeof({0}) when 'real' then printf('%!.15g', {0}) else {0} end"
	d.AsText["string"] = "case when instr({0}, char(0)) then json_extract('0', 'the driver would cut text at a NUL; use a sqlite: URL') else cast({0} as text) end"
	d.AsText["binary"] = "case when {0} is not null then '\\x' || hex({0}) end"

	for _, forms := range []Templates{d.Equality, d.Ordering} {
		forms.Add(Templates{"string": "{0} collate binary", "decimal": ""})
	}
	const both = "{0} is not null and {1} is not null"
	d.Functions.Add(Templates{
		"is_not_distinct(any,any)": "{0=} is {1=}",
		"+(int64,int64)":           sqliteWhole("{0} + {1}"),
		"-(int64,int64)":           sqliteWhole("{0} - {1}"),
		"*(int64,int64)":           sqliteWhole("{0} * {1}"),
		"//(int64,int64)":          sqliteWhole("{0} / {1}"),
		"//(int64,divisor)":        "{0} / {1}",
		"%(int64,int64)":           "{0} % {1}",
		"floor_div(int64,divisor)": "{0} / {1} - ({0} % {1} < 0)",
		"neg(int64)":               sqliteWhole("0 - {0}"),
		"abs(int64|float64)":       "abs({0})",
		"+(float64,float64)":       sqliteReal("{0} + {1}", both),
		"-(float64,float64)":       sqliteReal("{0} - {1}", both),
		"*(float64,float64)":       sqliteReal("{0} * {1}", both),
		"/(float64,float64)":       sqliteReal("{0} / {1}", "{0} is not null and {1} <> 0"),
		"is_finite(float64)":       "abs({0}) < 9e999",
		"neg(float64)":             "{0} * -1.0",
		"greatest(any,any)":        "coalesce(max({0<}, {1<}), {0}, {1})",
		"least(any,any)":           "coalesce(min({0<}, {1<}), {0}, {1})",

		"||(string,string)":          "{0} || {1}",
		"contains(string,string)":    "instr({0}, {1}) > 0",
		"starts_with(string,string)": "instr({0}, {1}) = 1",
		"strpos(string,string)":      "instr({0}, {1})",

		"year(date|timestamp)":        "cast(substr({0}, 1, 4) as integer)",
		"quarter(date|timestamp)":     "(cast(substr({0}, 6, 2) as integer) + 2) / 3",
		"month(date|timestamp)":       "cast(substr({0}, 6, 2) as integer)",
		"day(date|timestamp)":         "cast(substr({0}, 9, 2) as integer)",
		"hour(timestamp)":             "cast(substr({0}, 12, 2) as integer)",
		"minute(timestamp)":           "cast(substr({0}, 15, 2) as integer)",
		"second(timestamp)":           "cast(substr({0}, 18, 2) as integer)",
		"day_of_year(date|timestamp)": sqlitePart("%j"),
		"day_of_week(date|timestamp)": "(" + sqlitePart("%w") + " + 6) % 7 + 1",

		"cast(bool,int)":        "{0} + 0",
		"cast(int,bool)":        "{0} <> 0",
		"cast(int,float64)":     "cast({0} as real)",
		"cast(float32,float64)": "{0}",
		"cast(int,string)":      "cast({0} as text)",
		"cast(date,string)":     "{0} || ''",
		"cast(date,timestamp)":  "{0} || ' 00:00:00'",
		"cast(timestamp,date)":  "substr({0}, 1, 10)",
	})
	d.Aggregates.Add(Templates{
		"sum(int)":     "sum({distinct}{0}){over}",
		"sum(float64)": sqliteReal("sum({distinct}{0}){over}", "count({0}){over} > 0"),
		"avg(int)":     "cast(sum({distinct}{0}){over} as real) / count({distinct}{0}){over}",
		"avg(float64)": sqliteReal("avg({distinct}{0}){over}", "count({0}){over} > 0"),
		"any(bool)":    "max({0}){over}",
		"all(bool)":    "min({0}){over}",
	})
	d.KeepsOrder, d.JoinsOnColumns, d.SubtractsFrames = true, true, true
	d.Fence = "limit -1 offset 0"
	d.Tables = "select 'main', name, type from sqlite_master where type in ('table', 'view') and substr(name, 1, 7) <> 'sqlite_' " +
		"union all select 'temp', name, type from sqlite_temp_master where type in ('table', 'view')"
	d.RowEstimate = "select max(rowid) from {0}"
	d.Transactions = FullTransactions
	// Otherwise a view of the old table would stop the rename.
	d.Rename = []string{"pragma legacy_alter_table = on", "alter table {0} rename to {2}", "pragma legacy_alter_table = off"}
	d.Variants = []Variant{
		{When: "select 1 from pragma_encoding where encoding <> 'UTF-8'", Change: func(d *Dialect) { d.Ordering["string"] = "" }},
		{When: "select 1 where cast(substr(sqlite_version(), 3) as integer) < 39", Change: func(d *Dialect) { d.FullJoin = false }},
	}
})

var sqliteNames = map[string]types.Type{
	"bool": types.Bool, "boolean": types.Bool, "int32": types.Int32, "float32": types.Float32, "date": types.Date,
	"time": types.Time, "timestamp": types.Timestamp, "datetime": types.Timestamp, "timestamptz": types.Zoned("UTC"),
	"timestamp with time zone": types.Zoned("UTC"), "interval_text": types.Interval,
}

// sqliteDeclared reads the names that Load writes and the usual ones, and otherwise follows SQLite's rules of affinity.
func sqliteDeclared(name string) Native {
	word, size, sized := strings.Cut(name, "(")
	word = strings.TrimSpace(word)
	has := func(parts ...string) bool {
		for _, part := range parts {
			if strings.Contains(word, part) {
				return true
			}
		}
		return false
	}
	if t, known := sqliteNames[word]; known {
		return Native{Type: t}
	}
	if t, err := types.Parse("decimal(" + size); sized && err == nil && has("decimal", "numeric") {
		return Native{Type: t}
	}
	switch {
	case has("int"):
		return Native{Type: types.Int64}
	case has("char", "clob", "text"):
		return Native{Type: types.String}
	case has("blob"):
		return Native{Type: types.Binary}
	case has("real", "floa", "doub"):
		return Native{Type: types.Float64}
	}
	return Native{Type: types.String, Loose: true}
}
