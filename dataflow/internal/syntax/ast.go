// Package syntax parses expressions and queries. It knows nothing of columns, functions or tables.
package syntax

import "github.com/rowmill/rowmill/dataflow/types"

// Span is the bytes of the text that a node was parsed from.
type Span struct{ Start, End int }

// At returns s, which makes it part of every node.
func (s Span) At() Span { return s }

// Expr is an expression: one of the pointer types below.
type Expr interface{ At() Span }

// Name is a column, perhaps after its table and before a field.
type Name struct {
	Span
	Parts []string
}

// Number is a number as it was written, with its sign.
type Number struct {
	Span
	Text string
}

// Constant is a string, a bool or NULL.
type Constant struct {
	Span
	Value any
}

// Parameter is :Name, or else the ? with that Index, from 0.
type Parameter struct {
	Span
	Name  string
	Index int
}

// Operator applies a function that is spelled with marks or keywords. Its span starts at the first operand.
type Operator struct {
	Span
	// Mark is where the operator itself stands.
	Mark int
	Name string
	Args []Expr
}

// Call is a function call. The name is in lower case.
type Call struct {
	Span
	Name string
	Args []Expr
	// Options are the arguments that are given by name.
	Options  []Option
	Distinct bool
	OrderBy  []Order
	Filter   Expr
	Over     *Window
}

// Option is an argument that is given by name.
type Option struct {
	Name  string
	Value Expr
}

// Cast is CAST, TRY_CAST, :: or a typed literal.
type Cast struct {
	Span
	X    Expr
	Type types.Type
	Try  bool
	// Literal says that this is a constant such as DATE '2013-01-31', whose text must be valid.
	Literal bool
}

// Case is a CASE expression. Operand and Else may be nil.
type Case struct {
	Span
	Operand, Else Expr
	When, Then    []Expr
}

// Between is X BETWEEN Low AND High.
type Between struct {
	Span
	X, Low, High Expr
}

// In tests X against a List, or else against the rows of a Query.
type In struct {
	Span
	X     Expr
	List  []Expr
	Query *Query
}

// Subquery is a query that gives one value, or with Exists whether it has a row.
type Subquery struct {
	Span
	Query  *Query
	Exists bool
}

// Star is * or table.* in a select list, or the argument of count(*).
type Star struct {
	Span
	Table   string
	Exclude []*Name
	Replace []Item
}

// Item is one entry of a select list.
type Item struct {
	Expr Expr
	// Alias counts only if Aliased, because "" is a name too.
	Alias   string
	Aliased bool
}

// Order is one sort key.
type Order struct {
	Expr                   Expr
	Descending, NullsFirst bool
}

// Window is what follows OVER.
type Window struct {
	Span
	// Base, unless empty, names the window that this one extends.
	Base        string
	PartitionBy []Expr
	OrderBy     []Order
	Frame       *Frame
}

// Frame is a ROWS or RANGE clause.
type Frame struct {
	Range      bool
	Start, End Bound
}

// Bound is one end of a frame: the current row if Side is 0, else before (-1) or after (1) it.
// Without an Offset it is unbounded.
type Bound struct {
	Side   int
	Offset Expr
}

// Mode says what a statement does with its query.
type Mode uint8

// The modes of a statement.
const (
	Run Mode = iota
	Explain
	Analyze
	Describe
)

// Statement is a whole SQL text.
type Statement struct {
	Mode  Mode
	Query *Query
}

// Query is a body with the clauses that surround it.
type Query struct {
	Span
	With []*Common
	// Body is a *Select, *SetOperation, *Values, *Pivot or *Query.
	Body          any
	OrderBy       []Order
	Limit, Offset Expr
}

// Common is one named query of a WITH clause.
type Common struct {
	Alias
	Query *Query
}

// Select is one SELECT block.
type Select struct {
	Span
	Distinct   bool
	DistinctOn []Expr
	Items      []Item
	// From is nil if there is no FROM.
	From                   Table
	Where, Having, Qualify Expr
	GroupBy                []Expr
	GroupAll               bool
	Windows                map[string]*Window
}

// SetOperation combines queries from left to right.
type SetOperation struct {
	Span
	// Name is UNION, INTERSECT or EXCEPT. Only a union has more than two inputs.
	Name        string
	All, ByName bool
	Inputs      []*Query
}

// Values is a VALUES list.
type Values struct {
	Span
	Rows [][]Expr
}

// Pivot turns the values of On into columns. Without In they are found by reading the table.
type Pivot struct {
	Span
	From    Table
	On      Expr
	In      []Item
	Using   []Item
	GroupBy []Item
}

// Table is what FROM reads: a *Relation or a *Join.
type Table interface{ At() Span }

// Alias renames a table, and perhaps its first columns.
type Alias struct {
	Span
	Name    string
	Columns []string
}

// Relation is one table in FROM.
type Relation struct {
	Span
	// Source is a *Name, a *Constant that holds a path, a *Call or a *Query.
	Source any
	Alias  Alias
}

// Join pairs two tables. With neither On, Using nor Natural it is a cross join.
type Join struct {
	Span
	// Kind is inner, left, right, full, semi or anti.
	Kind        string
	Left, Right Table
	On          Expr
	Using       []*Name
	Natural     bool
}
