package dialect

// ANSI serves any server that is not known. It trusts only what every SQL database does alike: it compares, joins,
// groups and counts whole numbers, decimals and dates. Arithmetic and anything on text run locally.
var ANSI = new(Dialect).Derive(func(d *Dialect) {
	d.Name, d.Title = "ansi", "this database"
	// Some servers read a backslash as an escape, so none is sent.
	d.Quote, d.BadInNames, d.Awkward = `"`, `\`, "\x00\\"
	d.Literals.Set("{0}", "int32", "int64", "decimal", "float32", "float64")
	// ODBC defines these escapes, and each driver turns them into its server's own form.
	d.Literals.Add(Templates{"date": "{d '{0}'}", "timestamp": "{ts '{0}'}", "typed null": "null"})
	d.Types.Add(Templates{
		"null": "varchar(1)", "bool": "boolean", "int32": "integer", "int64": "bigint", "float32": "real",
		"float64": "double precision", "decimal": "decimal({p},{s})", "string": "varchar(4000)", "binary": "varbinary(4000)",
		"date": "date", "time": "time(6)", "timestamp": "timestamp(6)", "instant": "timestamp(6)",
	})
	for _, forms := range []Templates{d.Equality, d.Ordering} {
		forms.Set("{0}", "int32", "int64", "decimal", "date")
	}
	d.Functions.Add(Templates{
		"is_null(any)":      "{0} is null",
		"cast(int32,int64)": "{0}",
	})
	d.Aggregates.Add(Templates{
		"count()":               "count(*)",
		"count(int|date)":       "count({distinct}{0})",
		"min(int|decimal|date)": "min({0})",
		"max(int|decimal|date)": "max({0})",
	})
	// Whatever the collation, text equals itself.
	d.Superset.Add(Templates{"=(string,ascii)": "{0} = {1}"})
	for _, name := range []string{"clob", "nclob", "text", "ntext", "long", "xml", "uniqueidentifier", "uuid", "json"} {
		d.Natives[name] = Native{Opaque: true}
	}
	d.Transactions, d.Create = RowTransactions, createTable
})

func createTable(_ *Dialect, table TableDef) (string, error) {
	if table.Query != "" {
		return "create table " + table.Name + " as " + table.Query, nil
	}
	return "create table " + table.Name + " (" + table.Columns + ")", nil
}

// Modern is what the well-known servers have in common, for their dialects to start from.
var Modern = ANSI.Derive(func(d *Dialect) {
	d.BadInNames, d.Awkward = "", "\x00"
	d.Literals.Add(Templates{
		"true": "true", "false": "false", "typed null": "cast(null as {type})",
		"date": "date '{0}'", "time": "time '{0}'", "timestamp": "timestamp '{0}'",
	})
	for _, forms := range []Templates{d.Equality, d.Ordering} {
		forms.Set("{0}", "bool", "float32", "float64", "binary", "time", "timestamp", "instant")
	}
	d.Functions.Add(Templates{
		"coalesce(any...)": "coalesce({*})",
		"nullif(any,any)":  "case when {0=} = {1=} then null else {0} end",
	})
	d.Aggregates = Templates{
		"count()":         "count(*){over}",
		"count(any)":      "count({distinct}{0}){over}",
		"min(any)":        "min({0<}){over}",
		"max(any)":        "max({0<}){over}",
		"row_number()":    "row_number(){over}",
		"rank()":          "rank(){over}",
		"dense_rank()":    "dense_rank(){over}",
		"ntile(positive)": "ntile({0}){over}",
	}
	d.Aggregates.Set("lag({*}){over}", "lag(any,natural)")
	d.Aggregates.Set("lead({*}){over}", "lead(any,natural)")
	d.Superset, d.Natives = Templates{}, nil
	d.Booleans, d.With, d.NullOrder, d.FullJoin = true, true, true, true
	d.Limit, d.Offset = "limit {0}", "limit {0} offset {1}"
	d.Rename = []string{"alter table {0} rename to {2}"}
})
