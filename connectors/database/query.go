package database

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/rowmill/rowmill/connectors/database/route"
	"github.com/rowmill/rowmill/connectors/database/sqlgen"
	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// engine is a DB as the planner sees it.
type engine struct{ db *DB }

func (e engine) String() string { return e.db.label }

var errSealed = errors.New("your own SQL cannot be a subquery; give its columns distinct names")

// Push writes the SQL for n.
func (e engine) Push(n plan.Node) (driver.Query, error) {
	q := &query{db: e.db, node: n}
	plan.Walk(func(n plan.Node) {
		if scan, ok := n.(*plan.Scan); ok && !slices.Contains(q.sources, scan.Source.(*source)) {
			q.sources = append(q.sources, scan.Source.(*source))
		}
	}, n)
	err := errSealed
	if !slices.ContainsFunc(q.sources, func(s *source) bool { return s.layout.Load().sealed }) {
		q.statement, err = sqlgen.Select(e.db.dialect, n, e.db.purpose())
	}
	if scan, lone := n.(*plan.Scan); lone && q.sources[0].Stored().IsQuery && (err != nil || q.needsNoWrapping(scan)) {
		q.statement, q.verbatim, err = &sqlgen.Statement{SQL: q.sources[0].Stored().SQL}, scan, nil
	}
	if err != nil {
		return nil, err
	}
	return q, nil
}

func (db *DB) purpose() sqlgen.Purpose {
	if db.server.Generic {
		return sqlgen.FetchGeneric
	}
	return sqlgen.Fetch
}

// query is a plan that the database computes.
type query struct {
	db        *DB
	node      plan.Node
	sources   []*source
	statement *sqlgen.Statement
	// verbatim, unless nil, is the scan of a user's query that is sent as it was written, with all its columns.
	verbatim *plan.Scan
	// limit, if positive, is the number of rows past which reading fails with refusal.
	limit   int64
	refusal error
	// direct says that the rows stream even if the session is shared.
	direct bool
}

func (q *query) Schema() types.Schema        { return plan.Schema(q.node) }
func (q *query) String() string              { return q.db.label }
func (q *query) Engine() driver.Engine       { return engine{q.db} }
func (q *query) SQL() string                 { return q.statement.SQL }
func (q *query) SortedBy() []plan.FieldOrder { return plan.FieldOrdering(q.node) }

// Statistics passes on the estimate of a table that is read whole.
func (q *query) Statistics() driver.Statistics {
	for n := q.node; ; n = n.Inputs()[0] {
		switch n := n.(type) {
		case *plan.Project, *plan.Window:
		case *plan.Scan:
			return n.Source.(*source).Statistics()
		default:
			return driver.Statistics{Rows: -1}
		}
	}
}

// Capped leaves an embedded database alone, since nothing is downloaded from it.
func (q *query) Capped(rows int64, refusal error) driver.Query {
	capped := *q
	if !q.db.server.Embedded {
		capped.limit, capped.refusal = rows, refusal
	}
	return &capped
}

// needsNoWrapping reports whether a scan wants all of a query's columns just as the server gives them.
func (q *query) needsNoWrapping(scan *plan.Scan) bool {
	l := q.sources[0].layout.Load()
	return len(scan.Fields) == len(l.schema) && !slices.ContainsFunc(scan.Fields, func(field int) bool {
		return l.stored.Columns[field].Read != "" || q.db.server.Generic && q.db.dialect.AsText.Of(l.schema[field].Type) != ""
	})
}

// narrowed returns the statement for a request: with its hints or its limit, if the server can apply them.
func (q *query) narrowed(request driver.Request) *sqlgen.Statement {
	n := q.node
	if request.Limit > 0 && len(request.Hints) == 0 {
		n = &plan.Limit{Input: n, Count: request.Limit}
	} else if len(request.Hints) == 0 {
		return q.statement
	}
	if q.verbatim != nil && q.sources[0].layout.Load().sealed {
		return q.statement
	}
	statement, err := sqlgen.Select(q.db.dialect, n, q.db.purpose(), request.Hints...)
	if err != nil {
		return q.statement
	}
	return statement
}

// Open sends the statement.
func (q *query) Open(ctx context.Context, request driver.Request) (driver.Scanner, error) {
	if shared, _ := q.db.pool.state(); shared && !q.db.server.Embedded && !q.direct {
		return q.openWhole(ctx, request)
	}
	statement := q.narrowed(request)
	c := &cursor{query: q, statement: statement, schema: q.Schema(), fields: request.Fields}
	if statement == q.statement && q.verbatim != nil {
		c.schema, c.fields = q.sources[0].Schema(), make([]int, len(request.Fields))
		for i, field := range request.Fields {
			c.fields[i] = q.verbatim.Fields[field]
		}
	}
	c.want = statement.Sent(c.schema)
	var err error
	if c.conn, err = q.db.pool.acquire(ctx); err != nil {
		return nil, q.db.fail(err)
	}
	if err = q.prepare(ctx, c.conn, statement); err == nil {
		c.rows, err = c.conn.Query(ctx, statement.SQL)
	}
	if err == nil && len(c.rows.Columns()) != len(c.want) {
		err = fmt.Errorf("the query now gives %d columns instead of %d; open it again", len(c.rows.Columns()), len(c.want))
	}
	if err != nil {
		c.finish(err)
		return nil, q.db.fail(err)
	}
	return driver.Stream(c.next, func() error { c.finish(nil); return nil }), nil
}

// prepare confirms what the statement assumes of its sources.
func (q *query) prepare(ctx context.Context, conn *session, statement *sqlgen.Statement) error {
	for _, s := range q.sources {
		var fields []int
		for _, use := range statement.Uses {
			if use.Table == s {
				fields = append(fields, use.Field)
			}
		}
		if err := s.refresh(ctx, conn); err != nil {
			return err
		}
		if err := s.check(ctx, conn, fields); err != nil {
			return err
		}
	}
	return nil
}

// openWhole reads all the rows into a cache, which may spill, so that the one session is free for the run's other scans.
func (q *query) openWhole(ctx context.Context, request driver.Request) (driver.Scanner, error) {
	direct := *q
	direct.direct = true
	cached := dataflow.From(&oneReading{schema: q.Schema(), query: &direct, request: request}).Unsampled().Cache(ctx)
	if err := cached.Err(); err != nil {
		var cause *readingError
		if errors.As(err, &cause) {
			return nil, cause.error
		}
		return nil, err
	}
	return cached.Plan().(*plan.Scan).Source.(driver.Source).Open(ctx, request)
}

// oneReading is a query as a plain source, with the hints and the limit of an outer request.
type oneReading struct {
	schema  types.Schema
	query   *query
	request driver.Request
}

// readingError keeps its cause from the inner run, so that it is the outer one that plans again.
type readingError struct{ error }

func (r *oneReading) Schema() types.Schema { return r.schema }
func (r *oneReading) String() string       { return r.query.String() }

func (r *oneReading) Open(ctx context.Context, inner driver.Request) (driver.Scanner, error) {
	inner.Hints, inner.Limit = r.request.Hints, r.request.Limit
	scanner, err := r.query.Open(ctx, inner)
	if err != nil {
		return nil, &readingError{err}
	}
	return scanner, nil
}

// cursor is one reading of a query.
type cursor struct {
	*query
	conn *session
	rows route.Rows
	// statement gives the columns want, which unpack to those of schema. Fields are the ones that are asked for.
	statement    *sqlgen.Statement
	want, schema types.Schema
	fields       []int
	count        int64
}

func (c *cursor) next(ctx context.Context, arena *vec.Arena) (*vec.Batch, error) {
	batch, err := c.rows.Next(ctx, c.want, arena)
	if err == nil {
		batch, err = c.statement.Unpack(arena, c.schema, batch)
	}
	if err != nil {
		return nil, c.ended(ctx, err)
	}
	if c.count += int64(batch.Len); c.limit > 0 && c.count > c.limit {
		return nil, c.refusal
	}
	picked := &vec.Batch{Len: batch.Len, Columns: make([]*vec.Vector, len(c.fields))}
	for i, field := range c.fields {
		picked.Columns[i] = batch.Columns[field]
	}
	return picked, nil
}

// ended frees the session as soon as the rows end. A value that did not fit may widen a loose column.
func (c *cursor) ended(ctx context.Context, err error) error {
	if c.finish(err); errors.Is(err, io.EOF) {
		return io.EOF
	}
	if misfit := new(route.Misfit); errors.As(err, &misfit) {
		if widened, sniffErr := c.settle(ctx); sniffErr == nil && widened {
			err = fmt.Errorf("%w: %w, or run it again", driver.ErrSchemaChanged, err)
		}
	}
	if c.direct {
		return &readingError{c.db.fail(err)}
	}
	return c.db.fail(err)
}

// settle types the loose columns of the sources by all their values, and reports any change.
func (q *query) settle(ctx context.Context) (widened bool, err error) {
	err = q.db.pool.use(ctx, func(conn *session) error {
		for _, s := range q.sources {
			changed, err := s.sniff(ctx, conn, 0)
			if widened = widened || changed; err != nil {
				return err
			}
		}
		return nil
	})
	return widened, err
}

func (c *cursor) finish(outcome error) {
	if c.conn == nil {
		return
	}
	if c.rows != nil {
		outcome = errors.Join(outcome, c.rows.Close())
	}
	c.db.pool.release(c.conn, outcome)
	c.conn = nil
}
