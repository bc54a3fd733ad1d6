package plan

import "slices"

// Window appends columns that are computed over the rows of each partition. Rows that tie under OrderBy,
// or all rows if there is none, are taken in input order. The output keeps input order unless AnyOrder is set.
type Window struct {
	Step
	Input       Node
	PartitionBy []Expr
	OrderBy     []SortKey
	Calls       []WindowCall
	// AnyOrder says that nothing above depends on the order of the output.
	AnyOrder bool
	// Top, if positive, says that Calls[0] is a ranking function and that a Filter above drops the rows that rank
	// past Top, so the node may drop them too.
	Top int64
}

// WindowCall is an aggregate over a frame, or row_number, rank, dense_rank, ntile, lag or lead, which ignore it.
type WindowCall struct {
	AggCall
	Frame Frame
}

// Frame chooses the rows around the current one. It is always explicit.
type Frame struct {
	// Range measures by the values of the one ordering key, with peers included. Otherwise rows are counted.
	Range      bool
	Start, End Bound
}

// Bound is one end of a Frame.
type Bound struct {
	Kind BoundKind
	// Offset is the distance of Preceding and Following: an int64 for rows, else what can be added to the key.
	Offset *Literal
}

// BoundKind says where a Bound lies.
type BoundKind uint8

// The places of a bound, in row order.
const (
	UnboundedPreceding BoundKind = iota
	Preceding
	CurrentRow
	Following
	UnboundedFollowing
)

// Columns returns the input's columns, then the calls'.
func (n *Window) Columns() []Column {
	columns := slices.Clip(n.Input.Columns())
	for _, call := range n.Calls {
		columns = append(columns, call.Column)
	}
	return columns
}

// Inputs returns the one input.
func (n *Window) Inputs() []Node { return []Node{n.Input} }
