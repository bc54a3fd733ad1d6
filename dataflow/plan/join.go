package plan

import "slices"

// JoinKind says what becomes of rows with and without a partner.
type JoinKind uint8

// The kinds of join. An Inner join without keys or residual is a cross join.
const (
	Inner JoinKind = iota
	Left
	Right
	Full
	// Semi gives each left row that has a partner, once, with the left columns only.
	Semi
	// Anti gives each left row that has no partner, with the left columns only.
	Anti
)

// String returns the kind's name in SQL.
func (k JoinKind) String() string {
	return [...]string{"inner", "left", "right", "full", "semi", "anti"}[k]
}

// JoinKey is a pair of expressions of one type, over the left and the right input, that must be equal.
type JoinKey struct {
	Left, Right Expr
	// NullsMatch makes null equal to null. Otherwise a null key matches nothing.
	NullsMatch bool
}

// Join pairs the rows of two inputs, which share no column ID. The right input is the one held in a hash table.
type Join struct {
	Step
	Kind        JoinKind
	Left, Right Node
	Keys        []JoinKey
	// Residual, unless nil, must also be true for a pair to match.
	Residual Expr
	// Merge asks for a sort-merge join instead of a hash join. The rows are the same.
	Merge bool
	// KeepOrder promises the left input's order, then the right's, so the sides may not be swapped.
	// It is never set on a Right or Full join. Without it there is no order.
	KeepOrder bool
	// MaxRows, if positive, fails the run rather than give more rows than that.
	MaxRows int64
}

// Columns returns the left columns, then the right ones unless the join only filters.
func (n *Join) Columns() []Column {
	if n.Kind == Semi || n.Kind == Anti {
		return n.Left.Columns()
	}
	return slices.Concat(n.Left.Columns(), n.Right.Columns())
}

// Inputs returns the left and the right input.
func (n *Join) Inputs() []Node { return []Node{n.Left, n.Right} }
