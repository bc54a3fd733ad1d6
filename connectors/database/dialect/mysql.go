package dialect

import "github.com/rowmill/rowmill/dataflow/types"

// MySQL serves version 8.0.17 and later. It has no NaN or infinity, and keeps instants as UTC in a datetime.
var MySQL = Modern.Derive(func(d *Dialect) {
	d.Name, d.Title, d.Products = "mysql", "MySQL", []string{"mysql"}
	d.Oldest = 8
	d.Session = []string{"set time_zone = '+00:00', max_sort_length = 65536, sort_buffer_size = greatest(@@sort_buffer_size, 16777216), " +
		"sql_mode = concat_ws(',', nullif(@@sql_mode, ''), 'STRICT_ALL_TABLES')"}
	d.Quote, d.Backslashes, d.HashComments = "`", true, true
	// What a backslash means depends on sql_mode, so none is sent.
	d.Awkward, d.HexString = "\x00\\", "_utf8mb4 x'{0}'"
	d.Literals.Add(Templates{"instant": "timestamp '{0}'", "binary": "x'{0}'"})
	d.Types.Add(Templates{
		"null": "text", "bool": "bit(1)", "float32": "float", "float64": "double", "binary": "longblob",
		"string": "longtext character set utf8mb4", "timestamp": "datetime(6)", "instant": "datetime(6)",
	})
	d.Casts.Set("signed", "null", "bool", "int32", "int64")
	d.Casts.Add(Templates{"string": "char", "binary": "binary"})
	d.Natives = map[string]Native{
		"bit(1)": {Type: types.Bool, Read: "{0} <> 0"}, "bit": {Type: types.Binary, Opaque: true},
		"float": {Type: types.Float32}, "double": {Type: types.Float64}, "timestamp": {Type: types.Zoned("UTC")},
		"year": {Type: types.Int32, Read: "cast({0} as signed)"},
		// Unsigned columns would make the arithmetic on them unsigned.
		"bigint unsigned":  {Type: types.Decimal(20, 0), Read: "cast({0} as decimal(20,0))"},
		"integer unsigned": {Type: types.Int64, Read: "cast({0} as signed)"},
	}
	for _, small := range []string{"tinyint", "smallint", "mediumint"} {
		d.Natives[small+" unsigned"] = Native{Type: types.Int32, Read: "cast({0} as signed)"}
	}
	d.AsText.Set("cast({0} as char)", "date", "time", "timestamp", "instant")
	d.AsText["float32"] = "cast({0} as double)"

	mysqlCollation(d, "utf8mb4_0900_bin")
	d.Functions.Set("{0} + {1}", "+(int64,int64)", "+(float64,float64)", "+(decimal,decimal)")
	d.Functions.Set("{0} - {1}", "-(int64,natural)", "-(float64,float64)", "-(decimal,decimal)")
	d.Functions.Set("{0} * {1}", "*(int64,int64)", "*(float64,float64)")
	d.Functions.Set("cast({0} as {type})", "cast(int|float32|decimal,float64)", "cast(int|date,string)", "cast(date,timestamp)", "cast(timestamp,date|time)")
	d.Functions.Add(Templates{
		"widen(int|decimal,decimal)": "cast({0} as {type})",
		"cast(bool,int)":             "{0} + 0",
		"cast(int,bool)":             "{0} <> 0",
		"is_not_distinct(any,any)":   "{0=} <=> {1=}",
		"greatest(int|float64|decimal|string|date|timestamp,any)": "coalesce(greatest({0<}, {1<}), {0<}, {1<})",
		"least(int|float64|decimal|string|date|timestamp,any)":    "coalesce(least({0<}, {1<}), {0<}, {1<})",

		"/(float64,float64)":       "{0} / nullif({1}, 0)",
		"//(int64,int64)":          "{0} div nullif({1}, 0)",
		"%(int64,int64)":           "{0} % nullif({1}, 0)",
		"floor_div(int64,divisor)": "{0} div {1} - ({0} % {1} < 0)",
		// Subtracting the least integer from 0 would wrap around.
		"-(int64,int64)":             "{0} + {1} * -1",
		"neg(int64|decimal)":         "{0} * -1",
		"neg(float64)":               "- {0}",
		"abs(int64|float64|decimal)": "abs({0})",
		"ceil(float64)":              "ceil({0})",
		"floor(float64)":             "floor({0})",
		"is_finite(float64)":         "{0} = {0}",
		"sqrt(float64)":              "sqrt({0})",

		"length(string)":                  "char_length({0})",
		"like(string,string)":             "{0=} like replace({1=}, '|', '||') escape '|'",
		"contains(string,string)":         "instr({0=}, {1=}) > 0",
		"starts_with(string,string)":      "left({0=}, char_length({1})) = {1=}",
		"ends_with(string,string)":        "right({0=}, char_length({1})) = {1=}",
		"substr(string,positive)":         "substr({0}, {1})",
		"substr(string,positive,natural)": "substr({0}, {1}, {2})",
		"left(string,natural)":            "left({0}, {1})",
		"right(string,natural)":           "right({0}, {1})",
		"||(string,string)":               "concat({0=}, {1=})",

		"day_of_year(date|timestamp)":  "dayofyear({0})",
		"day_of_week(date|timestamp)":  "weekday({0}) + 1",
		"week(date|timestamp)":         "week({0}, 3)",
		"to_micros(timestamp|instant)": "timestampdiff(microsecond, timestamp '1970-01-01 00:00:00', {0})",
		// Outside the years 1 to 9999 the sum would be null, so the addition is made to overflow instead.
		"from_micros(int64)": "timestampadd(microsecond, case when {0} between -62135596800000000 and 253402300799999999 then {0} " +
			"else 9223372036854775807 + abs({0}) end, timestamp '1970-01-01 00:00:00.000000')",
	})
	for _, part := range []string{"year", "quarter", "month", "day"} {
		d.Functions[part+"(date|timestamp)"] = "cast(" + part + "({0}) as signed)"
	}
	for _, part := range []string{"hour", "minute", "second"} {
		d.Functions[part+"(timestamp|time)"] = part + "({0})"
	}
	d.Aggregates.Add(Templates{
		// DIV makes an integer of the decimal sum, and fails if it is too large, where a cast would clamp it.
		"sum(int)":             "sum({distinct}{0}){over} div 1",
		"sum(float64|decimal)": "sum({distinct}{0}){over}",
		"avg(int|decimal)":     "cast(sum({distinct}{0}){over} as double) / nullif(count({distinct}{0}){over}, 0)",
		"avg(float64)":         "avg({distinct}{0}){over}",
		"any(bool)":            "max({0}){over}",
		"all(bool)":            "min({0}){over}",
	})
	d.NullOrder, d.FullJoin, d.JoinsOnColumns, d.SubtractsFrames = false, false, true, true
	d.Fence = "limit 18446744073709551615"
	// REPEAT gives null past max_allowed_packet, so that case is made to overflow instead of dropping the row.
	d.Expand = "cross join json_table(concat('[0', coalesce(repeat(',0', {0} - 1), 9223372036854775807 + greatest({0}, 0)), ']'), " +
		"'$[*]' columns (i for ordinality)) as {1}"
	d.ExpandIndex = "cast({0}.i as signed) - 1"
	d.Tables = "select table_schema, table_name, if(table_type = 'VIEW', 'view', 'table') from information_schema.tables " +
		"where table_schema not in ('information_schema', 'mysql', 'performance_schema', 'sys')"
	d.Insert, d.CreateAs = InsertLiterals, true
	d.Create = func(_ *Dialect, table TableDef) (string, error) {
		return "create table " + table.Name + " (" + table.Columns + ") " + table.Query, nil
	}
	d.Rename, d.Swap = []string{"rename table {0} to {1}"}, "rename table {0} to {1}, {2} to {0}"
})

// MariaDB serves version 10.6 and later.
var MariaDB = MySQL.Derive(func(d *Dialect) {
	d.Name, d.Title, d.Products = "mariadb", "MariaDB", []string{"mariadb"}
	// Hash joins are off by default, and text keys have no index to use.
	// The subquery cache takes outer values that differ only in case or accents for the same.
	d.Session = append(d.Session, "set join_cache_level = 4, optimizer_switch = 'subquery_cache=off'")
	mysqlCollation(d, "utf8mb4_nopad_bin")
})

// mysqlCollation makes text compare by its code points, with trailing spaces counted.
func mysqlCollation(d *Dialect, name string) {
	exact := "convert({0} using utf8mb4) collate " + name
	d.Equality["string"], d.Ordering["string"] = exact, exact
}
