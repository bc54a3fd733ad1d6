package dialect

import (
	"errors"
	"strings"

	"github.com/rowmill/rowmill/dataflow/types"
)

// Aster serves Teradata Aster over ODBC. Its SQL descends from PostgreSQL 8's, so this is the part of that dialect which
// needs nothing later: no collations, no WITH, no LATERAL and no unnest. Text is never ordered on the server.
var Aster = Modern.Derive(func(d *Dialect) {
	d.Name, d.Title, d.Products = "aster", "Aster", []string{" aster", "ncluster"}
	d.Session, d.MaxName = []string{"set time zone 'UTC'"}, 63
	// An E string means the same whether or not plain strings take backslashes as escapes.
	d.Escapes, d.EscapePrefix = PostgreSQL.Escapes, PostgreSQL.EscapePrefix
	d.Literals.Add(PostgreSQL.Literals)
	d.Types.Add(PostgreSQL.Types)
	d.Types.Set("varchar", "null", "string")
	d.AsText.Add(PostgreSQL.AsText)
	for name, native := range PostgreSQL.Natives {
		d.Natives[name] = native
	}
	for name, same := range map[string]string{
		"boolean": "bool", "smallint": "int2", "integer": "int4", "bigint": "int8", "real": "float4", "double precision": "float8",
		"decimal": "numeric", "character varying": "varchar", "time without time zone": "time", "timestamp with time zone": "timestamptz",
	} {
		d.Natives[name] = d.Natives[same]
	}
	d.Natives["*"] = Native{Type: types.String, Opaque: true}
	d.Sniff = "case when {0} is null then 'null' when abs({0}) < 1e18 and round({0}, 20) = {0} then 'decimal(38,20)' else 'float64' end"
	d.Equality["string"] = "{0}"

	portable := func(ours, theirs Templates, names string) {
		for key, template := range theirs {
			if name, _, _ := strings.Cut(key, "("); strings.Contains(" "+names+" ", " "+name+" ") {
				ours[key] = template
			}
		}
	}
	portable(d.Functions, PostgreSQL.Functions, "+ - * / // % cast widen is_not_distinct floor_div neg abs ceil floor trunc round sqrt is_nan is_finite "+
		"|| length contains strpos substr lpad rpad replace trim ltrim rtrim "+
		"year quarter month day day_of_year week hour minute second date_trunc to_micros from_micros")
	portable(d.Aggregates, PostgreSQL.Aggregates, "min max ntile sum avg stddev var stddev_pop var_pop")
	d.Aggregates.Set("", "min(bool)", "max(bool)")

	d.With, d.Fence, d.NullSafeKey = false, PostgreSQL.Fence, PostgreSQL.NullSafeKey
	d.Transactions, d.Insert, d.CreateAs, d.Analyze = FullTransactions, InsertLiterals, true, "analyze {0}"
	d.Create, d.TableOptions = createAster, []string{"DistributeBy", "PartitionKey", "Dimension"}
})

// createAster makes a fact table if it has a key, and otherwise a dimension table, of which every worker has a copy.
func createAster(_ *Dialect, table TableDef) (string, error) {
	hashed, partitioned := table.Options["DistributeBy"], table.Options["PartitionKey"]
	if len(hashed)+len(partitioned) > 1 {
		return "", errors.New("an Aster table is spread by one column; give one to DistributeBy or to PartitionKey")
	}
	kind, spread := "fact", " distribute by replication"
	if _, dimension := table.Options["Dimension"]; dimension || len(hashed)+len(partitioned) == 0 {
		kind = "dimension"
	}
	head := "create " + kind + " table " + table.Name
	switch {
	case len(hashed) == 1:
		spread = " distribute by hash(" + hashed[0] + ")"
	case len(partitioned) == 1 && table.Query != "":
		spread = " (partition key(" + partitioned[0] + "))"
	case len(partitioned) == 1:
		return head + " (" + table.Columns + ", partition key(" + partitioned[0] + "))", nil
	}
	if table.Query != "" {
		return head + spread + " as " + table.Query, nil
	}
	return head + " (" + table.Columns + ")" + spread, nil
}
