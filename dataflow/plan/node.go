// Package plan describes what a frame computes, as an immutable graph of a few primitives.
// It knows nothing of running. A node that two others read is computed once.
package plan

import (
	"slices"

	"github.com/rowmill/rowmill/dataflow/types"
)

// Node is one primitive. Nodes are pointers, and are never changed once another node or a frame holds them.
type Node interface {
	// Columns returns the outputs, whose IDs are distinct. The caller does not change the slice.
	Columns() []Column
	// Inputs returns the nodes that this one reads.
	Inputs() []Node
	// Origin returns the step that made the node.
	Origin() Step
}

// Step names the verb or SQL clause that made a node, so that errors and plans speak the user's words.
type Step struct {
	// Verb is a name such as Filter, Burst or WHERE.
	Verb string
	// Detail is what the user wrote, with parameters left as ? marks.
	Detail string
}

// Origin returns s, which makes it part of every node.
func (s Step) Origin() Step { return s }

// Source is what a plan knows of a table. To be run, it must also be a driver.Source.
type Source interface {
	// Schema returns the columns, without I/O.
	Schema() types.Schema
	// String names the table in plans and errors. It holds no secret.
	String() string
}

// Scan reads a source, in the source's order.
type Scan struct {
	Step
	Source Source
	// Out are the columns that are read, and Fields their positions in the source's schema.
	Out    []Column
	Fields []int
	// Hints are conditions on Out that a Filter above applies anyway. The source may use them to skip rows.
	Hints []Expr
	// Limit, if positive, says that only that many rows from the start are wanted. It too is only a hint.
	Limit int64
}

// NewScan returns a scan of all of a source's columns.
func NewScan(step Step, source Source) *Scan {
	scan := &Scan{Step: step, Source: source}
	for i, field := range source.Schema() {
		scan.Out = append(scan.Out, NewColumn(field.Name, field.Type))
		scan.Fields = append(scan.Fields, i)
	}
	return scan
}

// Filter keeps the rows for which Predicate is true, in order.
// A conjunct is evaluated only for the rows that passed those before it.
type Filter struct {
	Step
	Input     Node
	Predicate Expr
}

// Project computes Items from each row, in order. Items read the input only, never each other.
type Project struct {
	Step
	Input Node
	Items []Named
}

// Aggregate gives one row for each distinct key, in no order: Keys, then Calls. Without keys it gives one row.
type Aggregate struct {
	Step
	Input Node
	Keys  []Named
	Calls []AggCall
}

// Sort orders rows by Keys. It is stable.
type Sort struct {
	Step
	Input Node
	Keys  []SortKey
	// Top, if positive, keeps only that many rows from the start.
	Top int64
	// Assert makes the node check the order instead: rows stream through, and one that is out of place fails the run.
	Assert bool
}

// Limit skips Offset rows and passes at most Count, in order. A negative Count passes all the rest.
type Limit struct {
	Step
	Input         Node
	Offset, Count int64
}

// Union gives the rows of each input in turn. Their columns match Out by position, and have its types.
type Union struct {
	Step
	From []Node
	Out  []Column
}

// Expand repeats each row Count times, in order, and appends Index, an int64 that numbers the copies from 0.
// A null or negative Count gives no row.
type Expand struct {
	Step
	Input Node
	Count Expr
	Index Column
	// MaxRows, if positive, fails the run rather than give more rows than that.
	MaxRows int64
}

// Placement changes no row. It says where its input must be computed.
type Placement struct {
	Step
	Input Node
	// MustPush fails the plan unless all of the input runs in a database.
	// Otherwise nothing above this node runs in one, and a large download is what the user asked for.
	MustPush bool
}

// Columns returns the columns that are read.
func (n *Scan) Columns() []Column { return n.Out }

// Columns returns the input's columns.
func (n *Filter) Columns() []Column { return n.Input.Columns() }

// Columns returns the items' columns.
func (n *Project) Columns() []Column { return namedColumns(n.Items) }

// Columns returns the keys, then the aggregates.
func (n *Aggregate) Columns() []Column {
	columns := namedColumns(n.Keys)
	for _, call := range n.Calls {
		columns = append(columns, call.Column)
	}
	return columns
}

// Columns returns the input's columns.
func (n *Sort) Columns() []Column { return n.Input.Columns() }

// Columns returns the input's columns.
func (n *Limit) Columns() []Column { return n.Input.Columns() }

// Columns returns the combined columns.
func (n *Union) Columns() []Column { return n.Out }

// Columns returns the input's columns, then the index.
func (n *Expand) Columns() []Column { return append(slices.Clip(n.Input.Columns()), n.Index) }

// Columns returns the input's columns.
func (n *Placement) Columns() []Column { return n.Input.Columns() }

// Inputs returns nothing.
func (n *Scan) Inputs() []Node { return nil }

// Inputs returns the one input.
func (n *Filter) Inputs() []Node { return []Node{n.Input} }

// Inputs returns the one input.
func (n *Project) Inputs() []Node { return []Node{n.Input} }

// Inputs returns the one input.
func (n *Aggregate) Inputs() []Node { return []Node{n.Input} }

// Inputs returns the one input.
func (n *Sort) Inputs() []Node { return []Node{n.Input} }

// Inputs returns the one input.
func (n *Limit) Inputs() []Node { return []Node{n.Input} }

// Inputs returns the inputs in order.
func (n *Union) Inputs() []Node { return n.From }

// Inputs returns the one input.
func (n *Expand) Inputs() []Node { return []Node{n.Input} }

// Inputs returns the one input.
func (n *Placement) Inputs() []Node { return []Node{n.Input} }

func namedColumns(items []Named) []Column {
	columns := make([]Column, len(items))
	for i, item := range items {
		columns[i] = item.Column
	}
	return columns
}
