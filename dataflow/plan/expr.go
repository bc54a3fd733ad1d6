package plan

import (
	"sync/atomic"

	"github.com/rowmill/rowmill/dataflow/types"
)

// ColumnID tells columns apart where names cannot. A column that passes through a node unchanged keeps its ID.
type ColumnID uint64

// Column is one output of a node. As an expression, it is the value of the input's column with that ID.
type Column struct {
	ID   ColumnID
	Name string
	T    types.Type
}

var lastID atomic.Uint64

// NewColumn returns a column with an ID of its own.
func NewColumn(name string, t types.Type) Column {
	return Column{ID: ColumnID(lastID.Add(1)), Name: name, T: t}
}

// Expr is a typed, immutable expression: a Column, *Literal, *Call, *Cast or *Case.
type Expr interface {
	Type() types.Type
}

// Literal is a constant.
type Literal struct {
	// Value has the Go type that T's Kind names, or is nil.
	Value any
	T     types.Type
	// Digits is the text of a number that was written with a point, which is exact beside a decimal.
	Digits string
}

// Call applies a scalar function or an operator. Every implicit conversion of an argument is already a Cast.
//
// Name is the function's one canonical name. Operators are named and, or, not, =, <>, <, <=, >, >=, +, -, *, /, //, %,
// neg, ||, like, ilike, is_null, is_not_distinct and in (the value, then the list). And and or take two or more
// arguments. Other spellings, such as BETWEEN or date_part, are lowered to these and to the plain functions.
type Call struct {
	Name string
	Args []Expr
	T    types.Type
	// Volatile says that the result may differ between runs, as with now and random.
	Volatile bool
	// Fallible says that some value may fail the run, so the call must not see rows that a filter would have removed.
	Fallible bool
}

// Cast converts a value. With Try, a bad value gives null instead of failing the run.
type Cast struct {
	X   Expr
	T   types.Type
	Try bool
}

// Case gives the result of the first branch whose condition is true. All results have the type T.
type Case struct {
	Branches []Branch
	// Else is never nil.
	Else Expr
	T    types.Type
}

// Branch is one WHEN of a Case.
type Branch struct {
	When, Then Expr
}

// Type returns the column's type.
func (c Column) Type() types.Type { return c.T }

// Type returns the constant's type.
func (l *Literal) Type() types.Type { return l.T }

// Type returns the result's type.
func (c *Call) Type() types.Type { return c.T }

// Type returns the type that is converted to.
func (c *Cast) Type() types.Type { return c.T }

// Type returns the type of the results.
func (c *Case) Type() types.Type { return c.T }

// Named is an expression and the column that it fills. The IDs of both are equal only if Expr is that column.
type Named struct {
	Column Column
	Expr   Expr
}

// SortKey is one key of an ordering.
type SortKey struct {
	Expr Expr
	// NullsFirst is always explicit. Null is the highest value, so by default it equals Descending.
	Descending, NullsFirst bool
}

// AggCall applies an aggregate function, or in a Window also a ranking or offset function.
// Constant parameters, such as a quantile's fraction, are *Literal arguments. count(*) is count with no argument.
type AggCall struct {
	Column   Column
	Name     string
	Args     []Expr
	Distinct bool
	// Filter, unless nil, chooses the rows that count.
	Filter Expr
}
