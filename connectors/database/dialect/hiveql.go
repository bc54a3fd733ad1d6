package dialect

import (
	"math"

	"github.com/rowmill/rowmill/dataflow/types"
)

// hiveQL is what Hive and Spark have in common. Their sessions are in UTC, so an instant is kept as a timestamp.
var hiveQL = Modern.Derive(func(d *Dialect) {
	// The server replaces ${name} anywhere in a statement, even in quotes, and some drivers cut it at any semicolon.
	d.Quote, d.BadInNames, d.Backslashes, d.Awkward = "`", "{", true, ""
	d.BareStrings = true
	d.Escapes = map[byte]string{'\\': `\\`, '\'': `\'`, '$': `\u0024`, ';': `\u003B`, 0: `\u0000`, '\n': `\n`, '\r': `\r`}
	d.Types.Add(Templates{
		"null": "string", "string": "string", "binary": "binary", "int32": "int", "float32": "float", "float64": "double",
		"time": "", "timestamp": "timestamp", "instant": "timestamp",
	})
	d.Literals.Set("cast('{0}' as {type})", "float32", "decimal")
	d.Literals.Add(Templates{
		"int64": "{0}L", "float64": "{0}D", "binary": "unhex('{0}')", "time": "", "instant": "timestamp '{0}'",
		"nan": "cast('NaN' as {type})", "inf": "cast('Infinity' as {type})", "-inf": "cast('-Infinity' as {type})",
	})
	for _, name := range []string{"boolean", "int", "integer", "bigint", "float", "double", "decimal", "string", "binary", "date", "timestamp"} {
		d.Natives[name] = Native{}
	}
	small, text := Native{Type: types.Int32, Read: "cast({0} as int)"}, Native{Type: types.String, Read: "cast({0} as string)"}
	d.Natives["tinyint"], d.Natives["smallint"], d.Natives["char"], d.Natives["varchar"] = small, small, text, text
	d.Natives["*"] = Native{Type: types.String, Opaque: true}
	d.Equality["string"], d.Ordering["string"] = "{0}", "{0}"

	d.Functions.Set("cast({0} as {type})", "widen(decimal,decimal)", "cast(int32,int64)", "cast(int,float64|string)",
		"cast(float32,float64)", "cast(bool,int)", "cast(date,timestamp)", "cast(timestamp,date)")
	d.Functions.Add(Templates{
		"cast(int,bool)":           "{0} <> 0",
		"is_not_distinct(any,any)": "{0=} <=> {1=}",
		"+(float64,float64)":       "{0} + {1}",
		"-(float64,float64)":       "{0} - {1}",
		"*(float64,float64)":       "{0} * {1}",
		"neg(float64)":             "- {0}",
		"abs(float64)":             "abs({0})",
		"//(int64,divisor)":        "{0} div {1}",
		"%(int64,divisor)":         "cast({0} % {1} as bigint)",
		"floor_div(int64,divisor)": "{0} div {1} - if({0} % {1} < 0, 1, 0)",
		"sqrt(float64)":            "case when not {0} < 0 then sqrt({0}) end",

		"||(string,string)":           "concat({0}, {1})",
		"concat(string...)":           "concat_ws('', {*})",
		"length(string)":              "cast(length({0}) as bigint)",
		"contains(string,text)":       "instr({0=}, {1}) > 0",
		"starts_with(string,text)":    "instr({0=}, {1}) = 1",
		"replace(string,text,string)": "replace({0=}, {1}, {2})",
		"day_of_week(date|timestamp)": "cast(pmod(datediff({0}, date '1970-01-05'), 7) + 1 as bigint)",
		"day_of_year(date|timestamp)": "cast(datediff({0}, trunc({0}, 'YEAR')) + 1 as bigint)",
		"week(date|timestamp)":        "cast(weekofyear({0}) as bigint)",
		"date_trunc('day',timestamp)": "cast(cast({1} as date) as timestamp)",
		"date_trunc('day',date)":      "cast({1} as {type})",
		"date_trunc('month',date)":    "cast(trunc({1}, 'MONTH') as {type})",
		"date_trunc('year',date)":     "cast(trunc({1}, 'YEAR') as {type})",
		"date_trunc('week',date)":     "cast(date_sub({1}, pmod(datediff({1}, date '1970-01-05'), 7)) as {type})",
	})
	for _, part := range []string{"year", "quarter", "month", "day"} {
		d.Functions[part+"(date|timestamp)"] = "cast(" + part + "({0}) as bigint)"
	}
	for _, part := range []string{"hour", "minute", "second"} {
		d.Functions[part+"(timestamp)"] = "cast(" + part + "({0}) as bigint)"
	}
	for _, rank := range []string{"row_number", "rank", "dense_rank"} {
		d.Aggregates[rank+"()"] = "cast(" + rank + "(){over} as bigint)"
	}
	d.Aggregates["ntile(positive)"] = "cast(ntile({0}){over} as bigint)"
	// The servers' own mean adds up floats, which loses the small among large numbers.
	d.Aggregates["avg(int)"] = "cast(sum(cast({0} as decimal(28,0))){over} as double) / greatest(count({0}){over}, 1L)"
	d.Aggregates["sum(float64)"] = "sum({0}){over}"
	d.Aggregates.Set("min({0}){over}", "all(bool)")
	d.Aggregates.Set("max({0}){over}", "any(bool)")

	d.MaxLimit, d.SemiJoins = math.MaxInt32, true
	d.Expand = "lateral view posexplode(split(space(cast(greatest({0} - 1, 0L) as int)), ' ')) {1} as i, blank"
	d.ExpandIndex = "cast({0}.i as bigint)"
	d.Transactions, d.Insert, d.CreateAs = NoTransactions, InsertPacked, true
	d.Rename = []string{"alter table {0} rename to {1}"}
})

// createAs returns a Create for tables whose files have the format that a clause names.
func createAs(format string) func(*Dialect, TableDef) (string, error) {
	return func(_ *Dialect, table TableDef) (string, error) {
		if table.Query != "" {
			return "create table " + table.Name + " " + format + " as " + table.Query, nil
		}
		return "create table " + table.Name + " (" + table.Columns + ") " + format, nil
	}
}
