package dialect

import "strings"

// asserted gives a value, but fails the query where a test is false. Left to itself, Hive wraps around or gives null.
func asserted(test, value string) string {
	return "if(assert_true(coalesce(" + test + ", true)) is null, " + value + ", null)"
}

// fitsInt64 tests a result that is computed in floats. It errs on the safe side.
func fitsInt64(approximate string) string { return "abs(" + approximate + ") < 9.2233720368e18D" }

// hiveNaN tests a float without comparing it with itself, which the planner would take to be always equal.
func hiveNaN(x string) string { return "cast(" + x + " as string) = 'NaN'" }

// Hive serves Apache Hive, natively and over ODBC.
var Hive = hiveQL.Derive(func(d *Dialect) {
	d.Name, d.Title, d.Products = "hive", "Hive", []string{"hive"}
	d.Session = []string{"set hive.resultset.use.unique.column.names=false", "set time zone UTC"}
	// Whether NaN equals itself, and 0 equals −0, depends on whether a step is vectorised.
	d.Equality.Set("", "float32", "float64")
	for operator := range strings.FieldsSeq("= <> < <= > >=") {
		d.Functions[operator+"(float64,float64)"] = "if(" + hiveNaN("{0} + {1}") + " and (" + hiveNaN("{0}") + " or " + hiveNaN("{1}") + "), " +
			"cast(" + hiveNaN("{0}") + " as int) " + operator + " cast(" + hiveNaN("{1}") + " as int), " +
			"if(abs({0}) + abs({1}) = 0, 0 " + operator + " 0, {0} " + operator + " {1}))"
	}
	for _, operator := range []string{"+", "-", "*"} {
		d.Functions[operator+"(int64,int64)"] = asserted(fitsInt64("cast({0} as double) "+operator+" {1}"), "{0} "+operator+" {1}")
	}
	const (
		day = "cast(concat(lpad(cast({0} as string), 4, '0'), '-', {1}, '-', {2}) as date)"
	)
	d.Functions.Add(Templates{
		"cast(int64,int32)":  asserted("{0} between -2147483648 and 2147483647", "cast({0} as int)"),
		"neg(int64)":         asserted("{0} >= -9223372036854775807", "- {0}"),
		"abs(int64)":         asserted("{0} >= -9223372036854775807", "abs({0})"),
		"/(float64,float64)": "{0} / {1}",
		"//(int64,int64)":    asserted("{0} >= -9223372036854775807 or {1} <> -1", "{0} div nullif({1}, 0L)"),
		"%(int64,int64)":     "{0} % {1}",
		"is_nan(float64)":    hiveNaN("{0}"),
		"make_date(int64,int64,int64)": asserted("{0} + {1} + {2} is null or {0} between 1 and 9999 and coalesce(day("+day+") = {2} and {1} between 1 and 12, false)",
			day),
		"to_micros(timestamp|instant)": "(cast(datediff({0}, date '1970-01-01') as bigint) * 86400 + hour({0}) * 3600 + minute({0}) * 60 + second({0})) * 1000000 + " +
			"cast(rpad(concat(substr(cast({0} as string), 21), '0'), 6, '0') as bigint)",
		"from_micros(int64)": asserted("{0} between -62135596800000000 and 253402300799999999",
			"cast(concat(from_unixtime(({0} - pmod({0}, 1000000)) div 1000000), '.', lpad(cast(pmod({0}, 1000000) as string), 6, '0')) as timestamp)"),
		"date_trunc('hour',timestamp)":   "cast(concat(substr(cast({1} as string), 1, 13), ':00:00') as timestamp)",
		"date_trunc('minute',timestamp)": "cast(concat(substr(cast({1} as string), 1, 16), ':00') as timestamp)",
		"date_trunc('month',timestamp)":  "cast(trunc({1}, 'MONTH') as timestamp)",
		"date_trunc('year',timestamp)":   "cast(trunc({1}, 'YEAR') as timestamp)",
	})
	d.Aggregates.Add(Templates{
		"sum(int)":             asserted(fitsInt64("sum(cast({0} as double)){over}"), "sum({0}){over}"),
		"sum(decimal)":         asserted("count({0}){over} = 0 or sum(cast({0} as {type})){over} is not null", "sum(cast({0} as {type})){over}"),
		"lead(any,natural)":    "", // it fails for an offset of 0
		"lead(any,positive)":   "lead({*}){over}",
		"avg(float64)":         "avg({0}){over}",
		"min(float32|float64)": "coalesce(min(if(" + hiveNaN("{0}") + ", null, {0})){over}, min({0}){over})",
		"max(float32|float64)": "coalesce(max(if(" + hiveNaN("{0}") + ", {0}, null)){over}, max({0}){over})",
	})
	d.SubtractsFrames = true
	d.Offset = "" // its planner drops an offset from a step that is known to give one row
	d.Shift = asserted("{1} between -2147483648 and 2147483647", "{0} + interval (cast({1} as int)) {unit}")
	// Hive's Parquet files take timestamps through the server's zone. ORC errs only in the last second before 1970.
	d.Create = createAs("stored as orc tblproperties ('orc.proleptic.gregorian'='true')")
	d.Storable.Set(asserted("cast({0} as string) not like '1969-12-31 23:59:59.%'", "{0}"), "timestamp", "instant")
})
