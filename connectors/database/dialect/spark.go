package dialect

import "github.com/rowmill/rowmill/dataflow/types"

// Spark serves Spark's Thrift server, natively and over ODBC. In ANSI mode it fails where a number overflows, as we do.
var Spark = hiveQL.Derive(func(d *Dialect) {
	d.Name, d.Title, d.Products = "spark", "Spark", []string{"spark"}
	d.Session = []string{
		"set spark.sql.session.timeZone=UTC", "set spark.sql.ansi.enabled=true", "set spark.sql.datetime.java8API.enabled=true",
		"set spark.sql.decimalOperations.allowPrecisionLoss=false", "set spark.sql.parser.escapedStringLiterals=false",
		"set spark.sql.thriftServer.incrementalCollect=true",
	}
	d.NestedComments, d.CachesTables, d.AntiJoins = true, true, true
	for _, name := range []string{"array", "map", "struct"} {
		d.Natives[name] = Native{Type: types.String, Read: "to_json({0})"}
	}
	// The cast sheds a collation, and is no step at all for a column that has none.
	d.Natives["string"] = d.Natives["varchar"]
	d.Functions.Set("{0} + {1}", "+(int64,int64)", "+(decimal,decimal)")
	d.Functions.Set("{0} - {1}", "-(int64,int64)", "-(decimal,decimal)")
	d.Functions.Set("cast({0} as {type})", "cast(int64,int32)", "cast(int|decimal,decimal)", "cast(decimal,float64)", "cast(bool,string)")
	d.Functions.Add(Templates{
		"*(int64,int64)":     "{0} * {1}",
		"/(float64,float64)": "try_divide({0}, {1})",
		"//(int64,int64)":    "{0} div nullif({1}, 0)",
		"%(int64,int64)":     "{0} % nullif({1}, 0)",
		"neg(int64|decimal)": "- {0}",
		"abs(int64|decimal)": "abs({0})",
		"is_nan(float64)":    "{0} = double('NaN')",
		"is_finite(float64)": "abs({0}) < double('Infinity')",
		// From 2⁵² on every float is whole, and the server's own functions would give a bigint.
		"floor(float64)":    "if(abs({0}) < 1e18, cast(floor({0}) as double), {0})",
		"ceil(float64)":     "if(abs({0}) < 1e18, cast(ceil({0}) as double), {0})",
		"round(float64)":    "round({0})",
		"cast(float64,int)": "cast(round({0}) as {type})",
		"greatest(any...)":  "greatest({*<})",
		"least(any...)":     "least({*<})",
		"bit_count(int64)":  "cast(bit_count({0}) as bigint)",

		"like(string,string)":             `{0=} like replace({1=}, '\\', '\\\\')`,
		"contains(string,string)":         "contains({0=}, {1=})",
		"starts_with(string,string)":      "startswith({0=}, {1=})",
		"ends_with(string,string)":        "endswith({0=}, {1=})",
		"strpos(string,text)":             "cast(instr({0=}, {1}) as bigint)",
		"substr(string,positive)":         "substr({0}, {1})",
		"substr(string,positive,natural)": "substr({0}, {1}, {2})",
		"left(string,natural)":            "left({0}, {1})",
		"right(string,natural)":           "right({0}, {1})",
		"lpad(string,natural,text)":       "lpad({0}, {1}, {2})",
		"rpad(string,natural,text)":       "rpad({0}, {1}, {2})",
		"reverse(string)":                 "reverse({0})",
		"trim(string,text)":               "trim(both {1} from {0=})",
		"ltrim(string,text)":              "trim(leading {1} from {0=})",
		"rtrim(string,text)":              "trim(trailing {1} from {0=})",

		"make_date(int64,int64,int64)": "make_date(cast({0} as int), cast({1} as int), cast({2} as int))",
		"to_micros(timestamp|instant)": "unix_micros(cast({0} as timestamp))",
		"from_micros(int64)":           "timestamp_micros({0})",

		"date_trunc('year'|'quarter'|'month'|'week'|'hour'|'minute'|'second',timestamp)": "date_trunc({0}, {1})",
	})
	d.Aggregates.Add(Templates{
		"sum(int)":                   "sum({distinct}{0}){over}",
		"sum(float64)":               "sum({distinct}{0}){over}",
		"sum(decimal)":               "sum(cast({0} as {type})){over}",
		"avg(float64)":               "avg({distinct}{0}){over}",
		"median(float64)":            "percentile({0}, 0.5)",
		"quantile(float64,fraction)": "percentile({0}, {1})",
		"bit_or(int64)":              "bit_or({0}){over}",
		"bit_and(int64)":             "bit_and({0}){over}",
		"stddev(float64)":            "stddev_samp({0}){over}",
		"var(float64)":               "var_samp({0}){over}",
		"stddev_pop(float64)":        "stddev_pop({0}){over}",
		"var_pop(float64)":           "var_pop({0}){over}",
	})
	d.Shift, d.AnyOrder = "timestampadd({unit}, {1}, {0})", "order by 1"
	d.Create = createAs("using parquet")
})
