package dialect

import "github.com/rowmill/rowmill/dataflow/types"

// postgresRound rounds half away from zero, where PostgreSQL rounds floats to even.
const postgresRound = "case when abs({0} - trunc({0})) >= 0.5 then trunc({0}) + sign({0}) else trunc({0}) end"

func postgresPart(name string) string { return "cast(date_part('" + name + "', {0}) as bigint)" }

// PostgreSQL serves version 12 and later, natively and over ODBC.
var PostgreSQL = Modern.Derive(func(d *Dialect) {
	d.Name, d.Title, d.Products = "postgresql", "PostgreSQL", []string{"postgres"}
	d.Oldest = 12
	d.Session = []string{"set time zone 'UTC'; set datestyle = 'ISO'; set intervalstyle = 'postgres'; " +
		"set extra_float_digits = 3; set bytea_output = 'hex'; set standard_conforming_strings = on; set cursor_tuple_fraction = 1"}
	d.MaxName, d.NestedComments, d.DollarQuotes = 63, true, true
	// An E string means the same whatever standard_conforming_strings has been set to since.
	d.Escapes, d.EscapePrefix = map[byte]string{'\\': `\\`}, "E"
	d.Literals.Set("cast('{0}' as {type})", "float32", "float64")
	d.Literals.Add(Templates{
		"int64": "cast({0} as bigint)", "decimal": "cast({0} as {type})", "binary": "decode('{0}', 'hex')",
		"nan": "cast('NaN' as {type})", "inf": "cast('Infinity' as {type})", "-inf": "cast('-Infinity' as {type})",
		"instant": "timestamptz '{0}+00'", "interval": "interval '{0} months {1} days {2} microseconds'",
	})
	d.Types.Add(Templates{
		"null": "text", "string": "text", "binary": "bytea", "decimal": "numeric({p},{s})",
		"time": "time", "timestamp": "timestamp", "instant": "timestamptz", "interval": "interval",
	})
	d.Natives = map[string]Native{
		"bool": {Type: types.Bool}, "int2": {Type: types.Int32, Read: "cast({0} as integer)"},
		"int4": {Type: types.Int32}, "serial": {Type: types.Int32}, "int8": {Type: types.Int64}, "bigserial": {Type: types.Int64},
		"float4": {Type: types.Float32}, "float8": {Type: types.Float64}, "numeric": {},
		"text": {Type: types.String}, "varchar": {Type: types.String}, "bytea": {Type: types.Binary},
		"date": {Type: types.Date}, "time": {Type: types.Time}, "timestamp without time zone": {Type: types.Timestamp},
		"timestamp":   {Type: types.Timestamp},
		"timestamptz": {Type: types.Zoned("UTC")}, "interval": {Type: types.Interval},
		// Any other type is the text that it prints as. A cast would drop the padding of a char(n).
		"*": {Type: types.String, Read: "case when num_nulls({0}) = 0 then format('%s', {0}) end"},
	}
	d.Sniff = "case when {0} is null then 'null' when scale({0}) <= 20 and abs({0}) < 1e18 or scale({0}) = 0 and abs({0}) < 1e38 " +
		"then 'decimal(38,' || scale({0}) || ')' else 'float64' end"
	d.Pack = "concat"
	d.AsText.Set("cast({0} as text)", "date", "time", "timestamp", "instant", "interval")

	d.Equality["string"], d.Ordering["string"] = "{0}", `{0} collate "C"`
	d.Functions.Set("{0} + {1}", "+(int64,int64)", "+(float64,float64)", "+(decimal,decimal)", "+(timestamp|date,interval)", "+(interval,interval)")
	d.Functions.Set("{0} - {1}", "-(int64,int64)", "-(float64,float64)", "-(decimal,decimal)", "-(timestamp|date,interval)")
	d.Functions.Set("{0} * {1}", "*(int64,int64)", "*(float64,float64)", "*(decimal,decimal)", "*(seconds,int64)", "*(int64,seconds)")
	d.Functions.Set("{0} / nullif({1}, 0)", "/(float64,float64)", "//(int64,int64)")
	d.Functions.Set("cast({0} as {type})",
		"cast(int,int|float64|decimal|string)", "cast(float32,float64)", "cast(decimal,int|decimal|float64)",
		"cast(bool,int32|string)", "cast(date,timestamp)", "cast(timestamp,date|time)")
	d.Functions.Add(Templates{
		"cast(int32,int64)":        "",
		"widen(decimal,decimal)":   "{0}",
		"cast(int,bool)":           "{0} <> 0",
		"cast(bool,int64)":         "cast(cast({0} as integer) as bigint)",
		"cast(float64,int)":        "cast(" + postgresRound + " as {type})",
		"is_not_distinct(any,any)": "{0=} is not distinct from {1=}",
		"greatest(any...)":         "greatest({*<})",
		"least(any...)":            "least({*<})",

		"//(int64,divisor)":          "{0} / {1}",
		"%(int64,int64)":             "{0} % nullif({1}, 0)",
		"%(int64,divisor)":           "{0} % {1}",
		"floor_div(int64,divisor)":   "{0} / {1} - cast({0} % {1} < 0 as integer)",
		"neg(int64|float64|decimal)": "- {0}",
		"abs(int64|float64|decimal)": "abs({0})",
		"ceil(float64|decimal)":      "ceil({0})",
		"floor(float64|decimal)":     "floor({0})",
		"trunc(float64|decimal)":     "trunc({0})",
		"round(decimal)":             "round({0})",
		"round(float64)":             postgresRound,
		"sqrt(float64)":              "case when {0} >= 0 then sqrt({0}) end",
		"is_nan(float64)":            "{0} = 'NaN'",
		"is_finite(float64)":         "abs({0}) < 'Infinity'",

		"||(string,string)":               "{0} || {1}",
		"concat(string...)":               "concat({*})",
		"length(string)":                  "cast(length({0}) as bigint)",
		"like(string,string)":             "{0=} like {1} escape ''",
		"contains(string,string)":         "strpos({0=}, {1}) > 0",
		"starts_with(string,string)":      "starts_with({0=}, {1})",
		"ends_with(string,string)":        "right({0=}, length({1})) = {1}",
		"strpos(string,string)":           "cast(strpos({0=}, {1}) as bigint)",
		"substr(string,positive)":         "substr({0}, {1})",
		"substr(string,positive,natural)": "substr({0}, {1}, {2})",
		"left(string,natural)":            "left({0}, {1})",
		"right(string,natural)":           "right({0}, {1})",
		"lpad(string,natural,text)":       "lpad({0}, {1}, {2})",
		"rpad(string,natural,text)":       "rpad({0}, {1}, {2})",
		"replace(string,text,string)":     "replace({0=}, {1}, {2})",
		"reverse(string)":                 "reverse({0})",
		"trim(string,text)":               "btrim({0}, {1})",
		"ltrim(string,text)":              "ltrim({0}, {1})",
		"rtrim(string,text)":              "rtrim({0}, {1})",

		"second(timestamp|time)":       "cast(floor(date_part('second', {0})) as bigint)",
		"make_date(int64,int64,int64)": "make_date(cast({0} as integer) - cast({0} <= 0 as integer), cast({1} as integer), cast({2} as integer))",
		"to_micros(timestamp|instant)": "cast(extract(epoch from {0}) * 1000000 as bigint)",
		"from_micros(int64)":           "timestamp 'epoch' + {0} / 1000000 * interval '1 second' + {0} % 1000000 * interval '1 microsecond'",
	})
	d.Functions["date_trunc('year'|'quarter'|'month'|'week'|'day'|'hour'|'minute'|'second',timestamp)"] = "date_trunc({0}, {1})"
	d.Functions["date_trunc('year'|'quarter'|'month'|'week'|'day',date)"] = "cast(date_trunc({0}, cast({1} as timestamp)) as {type})"
	for ours, theirs := range map[string]string{
		"year": "year", "quarter": "quarter", "month": "month", "day": "day",
		"day_of_year": "doy", "day_of_week": "isodow", "week": "week", "iso_year": "isoyear",
	} {
		d.Functions[ours+"(date|timestamp)"] = postgresPart(theirs)
	}
	d.Functions["hour(timestamp|time)"], d.Functions["minute(timestamp|time)"] = postgresPart("hour"), postgresPart("minute")

	const ordered = "(int|float32|float64|decimal|string|date|time|timestamp|instant)"
	d.Aggregates.Set("", "min(any)", "max(any)")
	d.Aggregates.Set("bool_and({0}){over}", "min(bool)", "all(bool)")
	d.Aggregates.Set("bool_or({0}){over}", "max(bool)", "any(bool)")
	d.Aggregates.Add(Templates{
		"min" + ordered:                           "min({0<}){over}",
		"max" + ordered:                           "max({0<}){over}",
		"ntile(positive)":                         "cast(ntile({0}){over} as bigint)",
		"sum(int)":                                "cast(sum({distinct}{0}){over} as bigint)",
		"sum(float64|decimal)":                    "sum({distinct}{0}){over}",
		"avg(int|decimal)":                        "cast(avg({distinct}{0}){over} as double precision)",
		"avg(float64)":                            "avg({distinct}{0}){over}",
		"median(float64)":                         "percentile_cont(0.5) within group (order by {0})",
		"quantile(float64,fraction)":              "percentile_cont({1}) within group (order by {0})",
		"mode(int|decimal|string|date|timestamp)": "mode() within group (order by {0<})",
		"covar(float64,float64)":                  "covar_samp({0}, {1}){over}",
	})
	for ours, theirs := range map[string]string{"stddev": "stddev_samp", "var": "var_samp", "stddev_pop": "stddev_pop", "var_pop": "var_pop"} {
		d.Aggregates[ours+"(float64)"] = theirs + "({distinct}{0}){over}"
	}
	d.KeepsOrder, d.Fence = true, "offset 0"
	// IS NOT DISTINCT FROM would compare every pair of rows.
	d.NullSafeKey = "coalesce({0=}, {2}) = coalesce({1=}, {2}) and ({0} is null) = ({1} is null)"
	d.Expand, d.ExpandIndex = "cross join lateral generate_series(cast(0 as bigint), {0} - 1) as {1}(i)", "{0}.i"
	d.Tables = "select cast(table_schema as text), cast(table_name as text), case table_type when 'VIEW' then 'view' else 'table' end " +
		"from information_schema.tables where table_schema not in ('pg_catalog', 'information_schema')"
	d.RowEstimate = "select cast(reltuples as bigint) from pg_class where oid = to_regclass({1})"
	d.Transactions, d.Insert, d.CreateAs, d.Analyze = FullTransactions, InsertArrays, true, "analyze {0}"
	d.Variants = []Variant{
		{When: "select 1 where cast(current_setting('server_version_num') as integer) < 140000", Change: func(d *Dialect) { // EXTRACT gave a float
			d.Functions["to_micros(timestamp|instant)"] = "cast(date_part('epoch', date_trunc('second', {0})) as bigint) * 1000000 + " + postgresPart("microseconds") + " % 1000000"
		}},
		{When: "select 1 from pg_collation where not collisdeterministic", Change: func(d *Dialect) { d.Equality["string"] = d.Ordering["string"] }},
		{When: "select 1 where current_setting('server_encoding') <> 'UTF8'", Change: func(d *Dialect) {
			for name, native := range d.Natives {
				native.Opaque = native.Type.Kind == types.KindString
				d.Natives[name] = native
			}
		}},
	}
})
