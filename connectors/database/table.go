package database

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rowmill/rowmill/connectors/database/dialect"
	"github.com/rowmill/rowmill/connectors/database/route"
	"github.com/rowmill/rowmill/connectors/database/sqlgen"
	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// Table returns a table or a view as a frame. Only its columns are read now.
// The name may start with a schema, and a part that holds a point is put in double quotes.
// If no table has exactly that name, one that differs only in case is taken.
func (db *DB) Table(ctx context.Context, name string) *dataflow.Frame {
	parts, err := splitName(name)
	if err != nil {
		return dataflow.Failed(err)
	}
	table, err := db.TableSource(ctx, parts...)
	if err != nil {
		return dataflow.Failed(err)
	}
	return dataflow.From(table)
}

// TableSource is Table for the engine's SQL, which makes a DB a driver.Catalog.
func (db *DB) TableSource(ctx context.Context, name ...string) (driver.Source, error) {
	if err := db.Err(); err != nil {
		return nil, err
	}
	var table *source
	err := db.pool.use(ctx, func(conn *session) (err error) {
		if table, err = db.table(ctx, conn, name); err == nil || errors.Is(err, route.ErrLost) || ctx.Err() != nil {
			return err
		}
		switch listed, nearest := db.findTable(ctx, conn, name); {
		case nearest != nil:
			return fmt.Errorf("%w (%w)", nearest, err)
		case listed != nil:
			table, err = db.table(ctx, conn, listed)
		}
		return err
	})
	if err != nil {
		return nil, db.fail(err)
	}
	return table, nil
}

func (db *DB) table(ctx context.Context, conn *session, name []string) (*source, error) {
	quoted, err := db.dialect.Identifier(name...)
	if err != nil {
		return nil, err
	}
	table := &source{db: db, name: name, title: strings.Join(name, ".") + " in " + db.label, rows: -1}
	if err := table.describe(ctx, conn, sqlgen.Stored{SQL: quoted}); err != nil {
		return nil, err
	}
	if literal, err := db.dialect.AppendString(nil, quoted); err == nil && db.dialect.RowEstimate != "" {
		// Some tables have no estimate, and the planner does without.
		if found, _ := conn.texts(ctx, dialect.Fill(db.dialect.RowEstimate, quoted, string(literal))); len(found) == 1 {
			if rows, err := strconv.ParseInt(found[0][0], 10, 64); err == nil && rows > 0 {
				table.rows = rows
			}
		}
	}
	return table, nil
}

// findTable looks a name up in the catalogue. It returns the name as it is listed, or an error that offers the nearest,
// or neither if there is no catalogue.
func (db *DB) findTable(ctx context.Context, conn *session, name []string) ([]string, error) {
	tables, err := db.tables(ctx, conn)
	if err != nil || len(name) > 2 {
		return nil, nil
	}
	var names []string
	listed := map[string][]string{}
	for _, table := range tables {
		parts := []string{table.Schema, table.Name}[2-len(name):]
		if text := strings.Join(parts, "."); listed[text] == nil {
			names, listed[text] = append(names, text), parts
		}
	}
	i, err := types.Find("table", strings.Join(name, "."), names)
	if err != nil {
		return nil, err
	}
	return listed[names[i]], nil
}

// splitName cuts a name at its points, except for those in double quotes.
func splitName(name string) ([]string, error) {
	parts, quoted := []string{""}, false
	for i := 0; i < len(name); i++ {
		switch last := &parts[len(parts)-1]; {
		case quoted && strings.HasPrefix(name[i:], `""`):
			*last += `"`
			i++
		case name[i] == '"' && (quoted || *last == ""):
			quoted = !quoted
		case name[i] == '.' && !quoted:
			parts = append(parts, "")
		default:
			*last += name[i : i+1]
		}
		if i > maxNameLength {
			return nil, fmt.Errorf("the table name %.40q… is longer than %d bytes", name, maxNameLength)
		}
	}
	if quoted || slices.Contains(parts, "") {
		return nil, fmt.Errorf("%q is not a table name such as sales or archive.sales", name)
	}
	return parts, nil
}

const maxNameLength = 1024

func (db *DB) tables(ctx context.Context, conn *session) (tables []route.Table, err error) {
	if lister, ok := conn.Conn.(route.Lister); ok && db.dialect.Tables == "" {
		tables, err = lister.Tables(ctx)
	} else {
		var found [][]string
		found, err = conn.texts(ctx, cmp.Or(db.dialect.Tables, standardCatalogue))
		for _, row := range found {
			tables = append(tables, route.Table{Schema: row[0], Name: row[1], Kind: row[2]})
		}
	}
	slices.SortFunc(tables, func(a, b route.Table) int {
		return cmp.Or(cmp.Compare(a.Schema, b.Schema), cmp.Compare(a.Name, b.Name))
	})
	return tables, err
}

const standardCatalogue = "select table_schema, table_name, case table_type when 'VIEW' then 'view' else 'table' end from information_schema.tables"

// Tables lists the tables and views, in the columns schema, name and kind.
func (db *DB) Tables(ctx context.Context) *dataflow.Frame {
	tables, err := db.listTables(ctx)
	if err != nil {
		return dataflow.Failed(err)
	}
	rows := make([][]string, len(tables))
	for i, table := range tables {
		rows[i] = []string{table.Schema, table.Name, table.Kind}
	}
	return textFrame(rows, "schema", "name", "kind")
}

// TableNames returns the names of the tables and views, without their schemas, sorted.
func (db *DB) TableNames(ctx context.Context) ([]string, error) {
	tables, err := db.listTables(ctx)
	names := make([]string, len(tables))
	for i, table := range tables {
		names[i] = table.Name
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

func (db *DB) listTables(ctx context.Context) (tables []route.Table, err error) {
	if err := db.Err(); err != nil {
		return nil, err
	}
	err = db.pool.use(ctx, func(conn *session) (err error) {
		tables, err = db.tables(ctx, conn)
		return err
	})
	return tables, db.fail(err)
}

// Columns lists a table's columns: the name, the type that it is read as, and the server's own type.
func (db *DB) Columns(ctx context.Context, table string) *dataflow.Frame {
	parts, err := splitName(table)
	if err != nil {
		return dataflow.Failed(err)
	}
	found, err := db.TableSource(ctx, parts...)
	if err != nil {
		return dataflow.Failed(err)
	}
	l := found.(*source).layout.Load()
	rows := make([][]string, len(l.schema))
	for i, field := range l.schema {
		rows[i] = []string{field.Name, field.Type.String(), l.described[i].Native}
	}
	return textFrame(rows, "name", "type", "server_type")
}

func textFrame(rows [][]string, names ...string) *dataflow.Frame {
	table := &vec.Table{Batches: []*vec.Batch{{Len: len(rows)}}}
	for i, name := range names {
		column := vec.NewBuilder(types.String)
		for _, row := range rows {
			column.AppendString(row[i])
		}
		table.Schema = append(table.Schema, types.Field{Name: name, Type: types.String})
		table.Batches[0].Columns = append(table.Batches[0].Columns, column.Finish())
	}
	return dataflow.FromTable(table)
}
