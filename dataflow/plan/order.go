package plan

// SortedSource is a source that knows the keys that its rows are sorted on.
type SortedSource interface {
	Source
	// SortedBy returns the keys, the most significant first.
	SortedBy() []FieldOrder
}

// FieldOrder is a sort key that is a position in a schema.
type FieldOrder struct {
	Field                  int
	Descending, NullsFirst bool
}

// Ordering returns the keys that n's rows are known to be sorted on, as expressions over n's columns.
func Ordering(n Node) []SortKey {
	switch n := n.(type) {
	case *Scan:
		return scanOrdering(n)
	case *Sort:
		return n.Keys
	case *Project:
		return projectedOrdering(Ordering(n.Input), n.Items)
	case *Filter, *Limit, *Expand, *Placement:
		return Ordering(n.Inputs()[0])
	case *Window:
		if !n.AnyOrder {
			return Ordering(n.Input)
		}
	case *Join:
		if n.KeepOrder {
			return Ordering(n.Left)
		}
	}
	return nil
}

// FieldOrdering returns as much of Ordering as consists of plain columns, as positions among n's columns.
func FieldOrdering(n Node) []FieldOrder {
	var fields []FieldOrder
	for _, key := range Ordering(n) {
		column, ok := key.Expr.(Column)
		if !ok {
			break
		}
		fields = append(fields, FieldOrder{Position(n.Columns(), column.ID), key.Descending, key.NullsFirst})
	}
	return fields
}

func scanOrdering(scan *Scan) []SortKey {
	source, ok := scan.Source.(SortedSource)
	if !ok {
		return nil
	}
	read := make(map[int]Column, len(scan.Fields))
	for i, field := range scan.Fields {
		read[field] = scan.Out[i]
	}
	var keys []SortKey
	for _, order := range source.SortedBy() {
		column, ok := read[order.Field]
		if !ok {
			break
		}
		keys = append(keys, SortKey{Expr: column, Descending: order.Descending, NullsFirst: order.NullsFirst})
	}
	return keys
}

// projectedOrdering returns the leading keys that a projection outputs.
func projectedOrdering(keys []SortKey, items []Named) []SortKey {
	var kept []SortKey
	for i, key := range keys {
		for _, item := range items {
			if Equal(item.Expr, key.Expr) && !IsVolatile(key.Expr) {
				kept = append(kept, SortKey{Expr: item.Column, Descending: key.Descending, NullsFirst: key.NullsFirst})
				break
			}
		}
		if len(kept) == i {
			break
		}
	}
	return kept
}

// FollowsOrder reports whether the result of the aggregate with that canonical name depends on the order of its rows.
func FollowsOrder(aggregate string) bool {
	switch aggregate {
	case "first", "last", "list", "string_agg", "adaptive_histogram":
		return true
	}
	return false
}
