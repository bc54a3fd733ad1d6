package database

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/rowmill/rowmill/connectors/database/dialect"
	"github.com/rowmill/rowmill/connectors/database/route"
	"github.com/rowmill/rowmill/connectors/database/sqlgen"
	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
)

// sniffRows is how many rows settle the type of a loose column at first. A later value that does not fit widens it.
const sniffRows = 1000

// source is a table, or a query of the user's.
type source struct {
	db    *DB
	title string
	// name is a table's, in parts.
	name []string
	// rows is an estimate, or negative.
	rows   int64
	layout atomic.Pointer[layout]
}

// layout is what is known of a source's columns. It is replaced, never changed.
type layout struct {
	stored sqlgen.Stored
	schema types.Schema
	// described is the server's own account of the columns, and changes is the DB's count when it was given.
	described []route.Column
	changes   int64
	loose     []bool
	// checked holds, for each column, the stamp of the data in which its values were found regular.
	checked []string
	// sealed says that the query cannot be a subquery, so it is only ever sent as it is.
	sealed bool
}

func (s *source) Schema() types.Schema          { return s.layout.Load().schema }
func (s *source) Stored() sqlgen.Stored         { return s.layout.Load().stored }
func (s *source) String() string                { return s.title }
func (s *source) Engine() driver.Engine         { return engine{s.db} }
func (s *source) Statistics() driver.Statistics { return driver.Statistics{Rows: s.rows} }

// Open serves a plan that was not split.
func (s *source) Open(ctx context.Context, request driver.Request) (driver.Scanner, error) {
	query, err := s.Engine().Push(plan.NewScan(plan.Step{}, s))
	if err != nil {
		return nil, err
	}
	request.Hints = nil
	return query.Open(ctx, request)
}

// edit replaces the layout by a changed copy.
func (s *source) edit(change func(*layout)) {
	for {
		old := s.layout.Load()
		l := *old
		l.schema, l.checked, l.stored.Columns = slices.Clone(l.schema), slices.Clone(l.checked), slices.Clone(l.stored.Columns)
		if change(&l); s.layout.CompareAndSwap(old, &l) {
			return
		}
	}
}

// describe asks the server for the columns. It keeps what has been learnt of them if they are as before.
func (s *source) describe(ctx context.Context, conn *session, stored sqlgen.Stored) error {
	l := &layout{stored: stored, changes: s.db.changes.Load()}
	var err error
	if l.described, l.sealed, err = s.db.columnsOf(ctx, conn, stored); err != nil {
		return err
	}
	if err := s.declare(ctx, conn, l.described); err != nil {
		return err
	}
	same := func(a, b route.Column) bool { return a.Name == b.Name && a.Native == b.Native && a.Type.Equal(b.Type) }
	if old := s.layout.Load(); old != nil && slices.EqualFunc(old.described, l.described, same) {
		s.edit(func(kept *layout) { kept.changes = l.changes })
		return nil
	}
	l.stored.Columns, l.checked = make([]sqlgen.StoredColumn, len(l.described)), make([]string, len(l.described))
	names := types.Names{}
	for i, column := range l.described {
		native := s.db.native(column, stored.IsQuery)
		quoted, err := s.db.dialect.Identifier(column.Name)
		if err != nil && !stored.IsQuery {
			return err
		}
		l.sealed = l.sealed || err != nil
		l.schema = append(l.schema, types.Field{Name: names.Claim(fieldName(column, i)), Type: native.Type})
		l.loose = append(l.loose, native.Loose)
		if l.stored.Columns[i] = (sqlgen.StoredColumn{Name: quoted, Read: native.Read}); native.Opaque {
			l.stored.Columns[i].Opaque = "has the type " + column.Native + ", which the server may compare in its own way"
		}
	}
	s.layout.Store(l)
	_, err = s.sniff(ctx, conn, sniffRows)
	return err
}

// declare replaces a generic driver's names for a table's types by the server's own.
func (s *source) declare(ctx context.Context, conn *session, columns []route.Column) error {
	d := s.db.dialect
	if s.name == nil || !s.db.server.Generic || d.Declarations == "" {
		return nil
	}
	args := []string{"null", "null"}
	for i := range min(len(s.name), len(args)) {
		literal, err := d.AppendString(nil, s.name[len(s.name)-1-i])
		if err != nil {
			return err
		}
		args[i] = string(literal)
	}
	declared, err := conn.texts(ctx, dialect.Fill(d.Declarations, args...))
	if len(declared) == len(columns) {
		for i := range columns {
			columns[i].Native = declared[i][0]
		}
	}
	return err
}

func fieldName(column route.Column, position int) string {
	if column.Name == "" {
		return "column" + strconv.Itoa(position+1)
	}
	return column.Name
}

// columnsOf describes a table or a query, and says whether the query is unfit to be a subquery.
func (db *DB) columnsOf(ctx context.Context, conn *session, stored sqlgen.Stored) (columns []route.Column, sealed bool, err error) {
	if stored.IsQuery {
		columns, err = conn.Describe(ctx, stored.SQL)
	}
	if !stored.IsQuery || errors.Is(err, errors.ErrUnsupported) {
		columns, err = conn.shape(ctx, stored.From())
	} else if err == nil {
		nested, nestedErr := conn.shape(ctx, stored.From())
		if errors.Is(nestedErr, route.ErrLost) || ctx.Err() != nil {
			return nil, false, errors.Join(nestedErr, ctx.Err())
		}
		sealed = !slices.EqualFunc(columns, nested, func(a, b route.Column) bool { return a.Name == b.Name })
	}
	seen := map[string]bool{}
	for _, column := range columns {
		sealed = sealed || stored.IsQuery && seen[strings.ToLower(column.Name)]
		seen[strings.ToLower(column.Name)] = true
	}
	return columns, sealed, err
}

// native settles how a column is read, between what the route reports and what the dialect knows.
func (db *DB) native(column route.Column, computed bool) dialect.Native {
	native := db.dialect.Native(column.Native)
	if native.Type.Kind == types.KindNull {
		native.Type, native.Loose = column.Type, column.Loose
	} else if native.Loose {
		native.Type = column.Type
	} else if computed && column.Loose && db.dialect.Declared != nil { // a driver's guess at the type of an expression
		native.Loose = true
	}
	if native.Type.Zone != "" {
		native.Type = types.Zoned(types.DefaultZone())
	}
	return native
}

// sniff types the loose columns by their values in the first rows, or in all if that is 0. It reports any change.
func (s *source) sniff(ctx context.Context, conn *session, rows int) (changed bool, err error) {
	l, d := s.layout.Load(), s.db.dialect
	var fields []int
	var probes []string
	for i, loose := range l.loose {
		if loose {
			fields = append(fields, i)
			probes = append(probes, dialect.Fill(d.Sniff, "t."+l.stored.Columns[i].Name)+" as p"+strconv.Itoa(i))
		}
	}
	if len(fields) == 0 || d.Sniff == "" {
		return false, nil
	}
	from := l.stored.From()
	if l.sealed { // its own names cannot be used
		names := make([]string, len(l.schema))
		for i := range names {
			names[i] = "c" + strconv.Itoa(i)
		}
		for i, field := range fields {
			probes[i] = dialect.Fill(d.Sniff, "t."+names[field]) + " as p" + strconv.Itoa(field)
		}
		from = "(with sniffed_(" + strings.Join(names, ", ") + ") as " + from + " select * from sniffed_)"
	}
	sample := "select " + strings.Join(probes, ", ") + " from " + from + " t"
	if rows > 0 {
		sample += " " + dialect.Fill(d.Limit, strconv.Itoa(rows))
	}
	found, err := conn.texts(ctx, "select distinct * from ("+sample+") s")
	if err != nil {
		return false, err
	}
	s.edit(func(l *layout) {
		for i, field := range fields {
			t := commonType(found, i)
			if t.Kind == types.KindNull || t.Equal(l.schema[field].Type) {
				continue
			}
			l.schema[field].Type, l.checked[field], changed = t, "", true
			if t.Kind == types.KindFloat64 && l.described[field].Type.Kind == types.KindDecimal {
				l.stored.Columns[field].Read = "cast({0} as " + d.CastType(t) + ")"
				driver.Notify(ctx, "%s: column %q has no declared scale and values that no decimal holds, so it is read as float64", s, l.schema[field].Name)
			}
		}
	})
	return changed, nil
}

// commonType returns the type that holds values of all the named types, which is text if they are mixed.
func commonType(rows [][]string, column int) types.Type {
	common := types.Null
	for _, row := range rows {
		t, err := types.Parse(row[column])
		joined, ok := types.Common(common, t)
		if err != nil || !ok {
			return types.String
		}
		common = joined
	}
	return common
}

// refresh describes the source again if a statement or a load may have changed it.
func (s *source) refresh(ctx context.Context, conn *session) error {
	old := s.layout.Load()
	if old.changes == s.db.changes.Load() {
		return nil
	}
	if err := s.describe(ctx, conn, old.stored); err != nil {
		return err
	}
	if !old.schema.Equal(s.Schema()) {
		return fmt.Errorf("%w: %s now has the columns %s", driver.ErrSchemaChanged, s, s.Schema())
	}
	return nil
}

// stamp returns text that changes with the data, or "" if that cannot be known.
func (db *DB) stamp(conn *session) string {
	if stamper, ok := conn.Conn.(route.Stamper); ok {
		return strconv.FormatInt(db.changes.Load(), 10) + " " + stamper.Stamp()
	}
	return ""
}

// check makes sure that the fields hold only values which the server computes with as we do. Those that do not are
// widened or become opaque, and the error then asks for a new plan.
func (s *source) check(ctx context.Context, conn *session, fields []int) error {
	l, stamp := s.layout.Load(), s.db.stamp(conn)
	var due []int
	var tests []string
	for _, field := range fields {
		name := "t." + l.stored.Columns[field].Name
		if regular := s.db.dialect.Regular.Of(l.schema[field].Type); regular != "" && (stamp == "" || l.checked[field] != stamp) {
			due = append(due, field)
			tests = append(tests, "when "+name+" is not null and ("+dialect.Fill(regular, name)+") is not true then "+strconv.Itoa(field))
		}
	}
	if len(due) == 0 {
		return nil
	}
	odd := "case " + strings.Join(tests, " ") + " end"
	found, err := conn.texts(ctx, "select "+odd+" from "+l.stored.From()+" t where "+odd+" is not null "+dialect.Fill(s.db.dialect.Limit, "1"))
	if err != nil {
		return err
	}
	if len(found) == 0 {
		s.edit(func(l *layout) {
			for _, field := range due {
				l.checked[field] = stamp
			}
		})
		return nil
	}
	field, _ := strconv.Atoi(found[0][0])
	why := fmt.Sprintf("holds values that are not stored as %s usually stores a %s", s.db.dialect.Title, l.schema[field].Type)
	if widened, err := s.sniff(ctx, conn, 0); err != nil {
		return err
	} else if !widened {
		s.edit(func(l *layout) { l.stored.Columns[field].Opaque = why })
	}
	return fmt.Errorf("%w: column %q %s; run it again", driver.ErrSchemaChanged, l.schema[field].Name, why)
}
