package database

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rowmill/rowmill/connectors/database/dialect"
	"github.com/rowmill/rowmill/connectors/database/sqlgen"
	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/dataflow/plan"
)

// Call is a call of one of Aster's SQL-MapReduce functions. Its methods return a changed copy, and DB.Call runs it.
type Call struct {
	function  string
	inputs    []callInput
	arguments []string
	err       error
}

type callInput struct {
	frame                   *dataflow.Frame
	alias, partition, order string
	dimension               bool
}

var bareWord = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// MapReduce starts a call of a function on a frame, all of which must be computed in the database.
func MapReduce(function string, input *dataflow.Frame) Call {
	c := Call{function: function, inputs: []callInput{{frame: input}}}
	for part := range strings.SplitSeq(function, ".") {
		c = c.named(part)
	}
	return c
}

// Burst2014 calls BURST in its older form, which gives a row for each interval between two columns of times.
// The interval's start is in the column INTERVAL_START.
func Burst2014(input *dataflow.Frame, start, end string, every time.Duration) Call {
	return MapReduce("BURST", input).With("START_COLUMN", start).With("END_COLUMN", end).With("BURST_INTERVAL", seconds(every))
}

// Burst7 calls Burst as Aster 7 has it. Add PartitionBy, and further arguments such as Accumulate with With.
func Burst7(input *dataflow.Frame, start, end string, every time.Duration, values ...string) Call {
	return MapReduce("Burst", input).With("TimeColumn", start, end).With("TimeInterval", every.Seconds()).With("ValueColumns", values)
}

// Sessionize numbers the sessions of each partition. One ends where the time column leaves a gap longer than the timeout.
func Sessionize(input *dataflow.Frame, partition, timeColumn string, timeout time.Duration) Call {
	return MapReduce("Sessionize", input).PartitionBy(partition).OrderBy(timeColumn).With("TimeColumn", timeColumn).With("TimeOut", timeout.Seconds())
}

// NPath matches a pattern such as "H.P*.B" against the ordered rows of each partition, without overlaps unless Mode is
// given. Symbols and result are Aster's own SQL, such as "page = 'home' AS H" and "count(* OF P) AS pages".
func NPath(input *dataflow.Frame, partition, order, pattern, symbols, result string) Call {
	return MapReduce("nPath", input).PartitionBy(partition).OrderBy(order).
		WithSQL("Mode", "NONOVERLAPPING").With("Pattern", pattern).WithSQL("Symbols", symbols).WithSQL("Result", result)
}

func seconds(length time.Duration) string { return strconv.FormatFloat(length.Seconds(), 'f', -1, 64) }

func (c Call) named(word string) Call {
	if !bareWord.MatchString(word) {
		c.err = errors.Join(c.err, fmt.Errorf("%q is not a name of letters, digits and underscores", word))
	}
	return c
}

func (c Call) latest(change func(*callInput)) Call {
	if c.inputs = slices.Clone(c.inputs); len(c.inputs) > 0 {
		change(&c.inputs[len(c.inputs)-1])
	}
	return c
}

// As names the latest input.
func (c Call) As(alias string) Call {
	return c.named(alias).latest(func(in *callInput) { in.alias = alias })
}

// PartitionBy groups the latest input by a list of columns, or by ANY.
func (c Call) PartitionBy(columns string) Call {
	return c.latest(func(in *callInput) { in.partition = columns })
}

// OrderBy sorts each partition of the latest input by a list of columns, each of which may end in asc or desc.
func (c Call) OrderBy(columns string) Call {
	return c.latest(func(in *callInput) { in.order = columns })
}

// On adds another input.
func (c Call) On(input *dataflow.Frame) Call {
	c.inputs = append(slices.Clip(c.inputs), callInput{frame: input})
	return c
}

// OnDimension adds an input of which every worker gets all the rows.
func (c Call) OnDimension(input *dataflow.Frame) Call {
	return c.On(input).latest(func(in *callInput) { in.dimension = true })
}

// With sets an argument to values, which are written as literals. A []string gives several.
func (c Call) With(argument string, values ...any) Call {
	var literals []string
	for _, value := range values {
		texts, several := value.([]string)
		switch value := value.(type) {
		case int, int64:
			literals = append(literals, fmt.Sprint(value))
		case float64:
			literals = append(literals, strconv.FormatFloat(value, 'f', -1, 64))
		case string, bool:
			texts = []string{fmt.Sprint(value)}
		default:
			if !several {
				c.err = errors.Join(c.err, fmt.Errorf("%s is given a %T, and takes strings, numbers and bools", argument, value))
			}
		}
		for _, text := range texts {
			literal, err := dialect.Aster.AppendString(nil, text)
			literals, c.err = append(literals, string(literal)), errors.Join(c.err, err)
		}
	}
	return c.WithSQL(argument, strings.Join(literals, ", "))
}

// WithSQL sets an argument to text in Aster's own SQL, which is sent as it is.
func (c Call) WithSQL(argument, sql string) Call {
	c.arguments = slices.Clone(c.arguments)
	if at := slices.IndexFunc(c.arguments, func(set string) bool { return strings.HasPrefix(strings.ToLower(set), strings.ToLower(argument)+"(") }); at >= 0 {
		c.arguments[at] = argument + "(" + sql + ")"
	} else {
		c.arguments = append(c.arguments, argument+"("+sql+")")
	}
	return c.named(argument)
}

// Call returns the rows of a SQL-MapReduce call. It is lazy, and later verbs are pushed down around it.
func (db *DB) Call(ctx context.Context, call Call) *dataflow.Frame {
	text, err := db.CallSQL(ctx, call)
	if err != nil {
		return dataflow.Failed(err)
	}
	return db.SQL(ctx, text)
}

// CallSQL returns the query that Call would send.
func (db *DB) CallSQL(ctx context.Context, call Call) (string, error) {
	if err := db.Err(); err != nil {
		return "", err
	}
	if db.dialect.Name != dialect.Aster.Name {
		return "", fmt.Errorf("%s: SQL-MapReduce needs Aster, and the dialect is %s", db, db.dialect.Name)
	}
	var clauses []string
	for _, input := range call.inputs {
		clause, err := db.inputClause(ctx, input)
		clauses, call.err = append(clauses, clause), errors.Join(call.err, err)
	}
	if call.err != nil {
		return "", fmt.Errorf("%s: %w", call.function, call.err)
	}
	return "select * from " + call.function + "(\n  " + strings.Join(append(clauses, call.arguments...), "\n  ") + "\n)", nil
}

func (db *DB) inputClause(ctx context.Context, in callInput) (string, error) {
	root, err := in.frame.MustPush().Prepared(ctx)
	if err != nil {
		return "", err
	}
	var q *query
	if scan, ok := root.(*plan.Scan); ok {
		q, _ = scan.Source.(*query)
	}
	if q == nil || q.db != db {
		return "", fmt.Errorf("its input is not in %s; Load it first", db)
	}
	statement, err := sqlgen.Select(db.dialect, q.node, sqlgen.Store)
	if err != nil {
		return "", err
	}
	clause := "ON (" + statement.SQL + ")"
	if in.alias != "" {
		clause += " AS " + in.alias
	}
	if in.dimension {
		clause += " DIMENSION"
	}
	if strings.EqualFold(in.partition, "any") {
		clause, in.partition = clause+" PARTITION BY ANY", ""
	}
	partition, err := db.keyClause(" PARTITION BY ", in.partition, in.frame)
	order, orderErr := db.keyClause(" ORDER BY ", in.order, in.frame)
	return clause + partition + order, errors.Join(err, orderErr)
}

var directed = regexp.MustCompile(`(?is)^\s*(.*?)(\s+(?:asc|desc))?\s*$`)

func (db *DB) keyClause(words, list string, frame *dataflow.Frame) (string, error) {
	if list == "" {
		return "", nil
	}
	var keys []string
	for key := range strings.SplitSeq(list, ",") {
		parts := directed.FindStringSubmatch(key)
		at, err := frame.Schema().Find(strings.Trim(parts[1], `"`))
		if err != nil {
			return "", err
		}
		name, err := db.dialect.Identifier(frame.Schema()[at].Name)
		if err != nil {
			return "", err
		}
		keys = append(keys, name+parts[2])
	}
	return words + strings.Join(keys, ", "), nil
}
