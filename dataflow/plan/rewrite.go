package plan

// MapExprs returns a copy of n in which change has replaced each of Exprs, or n itself if change returns
// every one as it is. The new expressions have the types of the old.
func MapExprs(n Node, change func(Expr) Expr) Node {
	m := exprMapper{change: change}
	var mapped Node
	switch n := n.(type) {
	case *Filter:
		mapped = edited(n, func(c *Filter) { c.Predicate = m.one(n.Predicate) })
	case *Project:
		mapped = edited(n, func(c *Project) { c.Items = mapEach(&m, n.Items, m.named) })
	case *Aggregate:
		mapped = edited(n, func(c *Aggregate) {
			c.Keys, c.Calls = mapEach(&m, n.Keys, m.named), mapEach(&m, n.Calls, m.call)
		})
	case *Join:
		mapped = edited(n, func(c *Join) { c.Keys, c.Residual = mapEach(&m, n.Keys, m.joinKey), m.one(n.Residual) })
	case *Window:
		mapped = edited(n, func(c *Window) {
			c.PartitionBy, c.OrderBy = mapEach(&m, n.PartitionBy, m.one), mapEach(&m, n.OrderBy, m.sortKey)
			c.Calls = mapEach(&m, n.Calls, func(call WindowCall) WindowCall { return WindowCall{m.call(call.AggCall), call.Frame} })
		})
	case *Sort:
		mapped = edited(n, func(c *Sort) { c.Keys = mapEach(&m, n.Keys, m.sortKey) })
	case *Expand:
		mapped = edited(n, func(c *Expand) { c.Count = m.one(n.Count) })
	case *Map:
		mapped = edited(n, func(c *Map) { c.Split.PartOf = m.one(n.Split.PartOf) })
	}
	if m.changes == 0 {
		return n
	}
	return mapped
}

type exprMapper struct {
	change  func(Expr) Expr
	changes int
}

// mapEach copies all only if a part of it changes.
func mapEach[T any](m *exprMapper, all []T, change func(T) T) []T {
	mapped, before := all, m.changes
	for i := range all {
		part := change(all[i])
		if m.changes == before {
			continue
		}
		if &mapped[0] == &all[0] {
			mapped = append([]T(nil), all...)
		}
		mapped[i] = part
	}
	return mapped
}

func (m *exprMapper) one(e Expr) Expr {
	if e == nil {
		return nil
	}
	changed := m.change(e)
	if !Identical(changed, e) {
		m.changes++
	}
	return changed
}

func (m *exprMapper) named(item Named) Named { return Named{item.Column, m.one(item.Expr)} }

func (m *exprMapper) sortKey(key SortKey) SortKey {
	key.Expr = m.one(key.Expr)
	return key
}

func (m *exprMapper) joinKey(key JoinKey) JoinKey {
	return JoinKey{m.one(key.Left), m.one(key.Right), key.NullsMatch}
}

func (m *exprMapper) call(call AggCall) AggCall {
	call.Args, call.Filter = mapEach(m, call.Args, m.one), m.one(call.Filter)
	return call
}

// Identical reports whether a and b are one column or one pointer. Unlike ==, it is safe on columns.
func Identical(a, b Expr) bool {
	if column, ok := a.(Column); ok {
		other, ok := b.(Column)
		return ok && column.ID == other.ID
	}
	return a == b
}

// MapOperands returns e with change applied to each of its operands, or e itself if none changes.
func MapOperands(e Expr, change func(Expr) Expr) Expr {
	operands := Operands(e)
	var mapped []Expr
	for i, operand := range operands {
		if changed := change(operand); mapped != nil || !Identical(changed, operand) {
			if mapped == nil {
				mapped = append([]Expr(nil), operands...)
			}
			mapped[i] = changed
		}
	}
	if mapped == nil {
		return e
	}
	return WithOperands(e, mapped)
}

// Substitute returns e with the expressions in values put in the place of the columns with those IDs.
func Substitute(e Expr, values map[ColumnID]Expr) Expr {
	if column, ok := e.(Column); ok {
		if value, found := values[column.ID]; found {
			return value
		}
		return e
	}
	return MapOperands(e, func(operand Expr) Expr { return Substitute(operand, values) })
}

// VariesByRow reports whether two evaluations of e in one run may differ, so that it may be neither repeated nor
// moved. The volatile calls that tell the time are fixed for a run.
func VariesByRow(e Expr) bool {
	return Contains(e, func(part Expr) bool {
		call, ok := part.(*Call)
		return ok && call.Volatile && !call.T.IsTemporal()
	})
}

// Sides says which of a join's inputs an expression reads.
type Sides uint8

// The sides are bits. An expression without columns has neither.
const (
	LeftSide Sides = 1 << iota
	RightSide
)

// SidesOf returns the inputs that e reads, where isLeft tells their columns apart.
func SidesOf(e Expr, isLeft func(ColumnID) bool) (sides Sides) {
	EachColumn(e, func(column Column) {
		if isLeft(column.ID) {
			sides |= LeftSide
		} else {
			sides |= RightSide
		}
	})
	return sides
}

// AsJoinKey returns the key that a condition stands for, if it equates something of one input with something of the other.
func AsJoinKey(condition Expr, isLeft func(ColumnID) bool) (JoinKey, bool) {
	call, ok := condition.(*Call)
	if !ok || call.Name != "=" && call.Name != "is_not_distinct" || VariesByRow(call) {
		return JoinKey{}, false
	}
	key := JoinKey{Left: call.Args[0], Right: call.Args[1], NullsMatch: call.Name != "="}
	first, second := SidesOf(key.Left, isLeft), SidesOf(key.Right, isLeft)
	if first == RightSide {
		key.Left, key.Right, first, second = key.Right, key.Left, second, first
	}
	return key, first == LeftSide && second == RightSide && key.Left.Type().Equal(key.Right.Type())
}

// IDs returns the set of the columns' IDs.
func IDs(columns []Column) IDSet {
	set := make(IDSet, len(columns))
	for i := range columns {
		set[columns[i].ID] = true
	}
	return set
}

// IDSet is a set of columns.
type IDSet map[ColumnID]bool

// Has reports whether the column is in the set.
func (s IDSet) Has(id ColumnID) bool { return s[id] }

// Passed returns the items of a Project that hands the columns on unchanged.
func Passed(columns []Column) []Named {
	items := make([]Named, len(columns))
	for i, column := range columns {
		items[i] = Named{Column: column, Expr: column}
	}
	return items
}
