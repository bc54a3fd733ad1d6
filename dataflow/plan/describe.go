package plan

import (
	"fmt"
	"strings"

	"github.com/rowmill/rowmill/dataflow/types"
)

// Describe says in one line what a node does.
func Describe(n Node) string {
	switch n := n.(type) {
	case *Scan:
		return describeScan(n)
	case *Filter:
		return "keep " + Format(n.Predicate)
	case *Project:
		return "give " + listed(n.Items, formatNamed)
	case *Aggregate:
		return strings.TrimSpace(listed(n.Calls, formatCall) + clause(" for each ", listed(n.Keys, formatNamed)))
	case *Join:
		keys := listed(n.Keys, func(k JoinKey) string { return Format(k.Left) + " = " + Format(k.Right) })
		return n.Kind.String() + " join" + clause(" on ", keys) + clause(" where ", listed(Conjuncts(n.Residual), Format))
	case *Window:
		return listed(n.Calls, func(c WindowCall) string { return formatCall(c.AggCall) }) +
			clause(" within ", listed(n.PartitionBy, Format)) + clause(" in the order of ", listed(n.OrderBy, formatKey))
	case *Sort:
		return describeSort(n)
	case *Limit:
		if n.Count < 0 {
			return fmt.Sprintf("skip %d rows", n.Offset)
		} else if n.Offset > 0 {
			return fmt.Sprintf("skip %d rows, take %d", n.Offset, n.Count)
		}
		return fmt.Sprintf("take %d rows", n.Count)
	case *Union:
		return fmt.Sprintf("append %d inputs", len(n.From))
	case *Expand:
		return "repeat each row " + Format(n.Count) + " times"
	}
	return "give " + listed(n.Columns(), formatName)
}

func describeScan(n *Scan) string {
	columns := listed(n.Out, formatName)
	if len(n.Out) == 0 {
		columns = "the number of rows"
	}
	return "read " + columns + " from " + n.Source.String() + clause(", skipping by ", listed(n.Hints, Format))
}

func describeSort(n *Sort) string {
	keys := listed(n.Keys, formatKey)
	switch {
	case n.Assert:
		return "check the order of " + keys
	case n.Top > 0:
		return fmt.Sprintf("take the first %d by %s", n.Top, keys)
	}
	return "sort by " + keys
}

// listed joins the first items, since a plan may have thousands of columns.
func listed[T any](items []T, format func(T) string) string {
	const most = 12
	var parts []string
	for _, item := range items[:min(len(items), most)] {
		parts = append(parts, format(item))
	}
	if len(items) > most {
		parts = append(parts, fmt.Sprintf("and %d more", len(items)-most))
	}
	return strings.Join(parts, ", ")
}

func clause(lead, text string) string {
	if text == "" {
		return ""
	}
	return lead + text
}

func formatName(c Column) string { return types.QuoteIfNeeded(c.Name) }

func formatNamed(item Named) string {
	if column, ok := item.Expr.(Column); ok && column.Name == item.Column.Name {
		return formatName(column)
	}
	return Format(item.Expr) + " as " + formatName(item.Column)
}

func formatCall(call AggCall) string {
	args := listed(call.Args, Format)
	if call.Distinct {
		args = "distinct " + args
	} else if args == "" && call.Name == "count" {
		args = "*"
	}
	return call.Name + "(" + args + ")" + clause(" where ", listed(Conjuncts(call.Filter), Format))
}

func formatKey(key SortKey) string {
	text := Format(key.Expr)
	if key.Descending {
		text += " desc"
	}
	switch {
	case key.NullsFirst == key.Descending:
		return text
	case key.NullsFirst:
		return text + " nulls first"
	}
	return text + " nulls last"
}
