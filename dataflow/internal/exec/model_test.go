package exec_test

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/internal/eval"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// The model runs plans by the definitions, one boxed value at a time. It shares no code with the executor.

type row = []any

func rowsOf(batches ...*vec.Batch) []row {
	var rows []row
	for _, batch := range batches {
		for i := range batch.Len {
			r := make(row, len(batch.Columns))
			for j, v := range batch.Columns {
				r[j] = v.Value(i)
			}
			rows = append(rows, r)
		}
	}
	return rows
}

func batchOf(columns []plan.Column, rows []row) *vec.Batch {
	batch := &vec.Batch{Len: len(rows)}
	for i, column := range columns {
		builder := vec.NewBuilder(column.T)
		for _, r := range rows {
			builder.Append(r[i])
		}
		batch.Columns = append(batch.Columns, builder.Finish())
	}
	return batch
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func values(columns []plan.Column, rows []row, exprs ...plan.Expr) []row {
	if len(rows) == 0 {
		return nil
	}
	computed := must(must(eval.Compile(exprs, columns, eval.Run{})).Eval(new(vec.Arena), batchOf(columns, rows)))
	return rowsOf(&vec.Batch{Len: len(rows), Columns: computed})
}

// order compares two values of one type, with null highest.
func order(a, b any) int {
	if a == nil || b == nil {
		return boolInt(a == nil) - boolInt(b == nil)
	}
	switch a := a.(type) {
	case bool:
		return boolInt(a) - boolInt(b.(bool))
	case int32:
		return cmp.Compare(a, b.(int32))
	case int64:
		return cmp.Compare(a, b.(int64))
	case float32:
		return order(float64(a), float64(b.(float32)))
	case float64:
		return -cmp.Compare(-a, -b.(float64)) // which puts NaN highest
	case string:
		return strings.Compare(a, b.(string))
	case []byte:
		return bytes.Compare(a, b.([]byte))
	case types.Int128:
		return convert.ToBig(a).Cmp(convert.ToBig(b.(types.Int128)))
	case types.Duration:
		length := func(d types.Duration) int64 { return int64(30*d.Months+d.Days)*types.MicrosPerDay + d.Micros }
		return cmp.Compare(length(a), length(b.(types.Duration)))
	}
	return slices.CompareFunc(a.([]any), b.([]any), order)
}

func boolInt(b bool) int {
	if b {
		return 1
	}
	return 0
}

func orderBy(sortKeys []plan.SortKey, a, b row) int {
	for i, key := range sortKeys {
		c := order(a[i], b[i])
		if a[i] == nil || b[i] == nil {
			c *= 1 - 2*boolInt(key.NullsFirst)
		} else if key.Descending {
			c = -c
		}
		if c != 0 {
			return c
		}
	}
	return 0
}

func keyExprs(sortKeys []plan.SortKey) (exprs []plan.Expr) {
	for _, key := range sortKeys {
		exprs = append(exprs, key.Expr)
	}
	return exprs
}

func itemExprs(items []plan.Named) (exprs []plan.Expr) {
	for _, item := range items {
		exprs = append(exprs, item.Expr)
	}
	return exprs
}

func count(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}

// groupsOf returns the rows that have each distinct key, in input order.
func groupsOf(rowKeys []row) (groups [][]int) {
	sorted := count(len(rowKeys))
	slices.SortStableFunc(sorted, func(a, b int) int { return order(rowKeys[a], rowKeys[b]) })
	for i, r := range sorted {
		if i == 0 || order(rowKeys[r], rowKeys[sorted[i-1]]) != 0 {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], r)
	}
	return groups
}

func model(node plan.Node) (out []row) {
	var in []row
	var columns []plan.Column
	if inputs := node.Inputs(); len(inputs) > 0 {
		in, columns = model(inputs[0]), inputs[0].Columns()
	}
	switch n := node.(type) {
	case *plan.Scan:
		return rowsOf(n.Source.(*driver.Memory).Table.Batches...)
	case *plan.Project:
		return values(columns, in, itemExprs(n.Items)...)
	case *plan.Filter:
		for i, passed := range values(columns, in, n.Predicate) {
			if passed[0] == true {
				out = append(out, in[i])
			}
		}
	case *plan.Limit:
		if out = in[min(len(in), int(n.Offset)):]; n.Count >= 0 {
			out = out[:min(len(out), int(n.Count))]
		}
	case *plan.Union:
		for _, from := range n.From {
			out = append(out, model(from)...)
		}
	case *plan.Expand:
		for i, times := range values(columns, in, n.Count) {
			for copied := int64(0); times[0] != nil && copied < times[0].(int64); copied++ {
				out = append(out, append(slices.Clip(in[i]), copied))
			}
		}
	case *plan.Sort:
		rowKeys, sorted := values(columns, in, keyExprs(n.Keys)...), count(len(in))
		slices.SortStableFunc(sorted, func(a, b int) int { return orderBy(n.Keys, rowKeys[a], rowKeys[b]) })
		for _, i := range sorted {
			if n.Top <= 0 || len(out) < int(n.Top) {
				out = append(out, in[i])
			}
		}
	case *plan.Aggregate:
		return modelAggregate(n, in)
	case *plan.Join:
		return modelJoin(n, in, model(n.Right))
	case *plan.Window:
		return modelWindow(n, in)
	default:
		panic(fmt.Sprintf("no model of %T", n))
	}
	return out
}

func modelJoin(n *plan.Join, left, right []row) (out []row) {
	var leftExprs, rightExprs []plan.Expr
	for _, key := range n.Keys {
		leftExprs, rightExprs = append(leftExprs, key.Left), append(rightExprs, key.Right)
	}
	leftKeys, rightKeys := values(n.Left.Columns(), left, leftExprs...), values(n.Right.Columns(), right, rightExprs...)
	matched := make([]bool, len(right))
	for l := range left {
		var pairs []row
		var partners []int
		for r := range right {
			same := true
			for k, key := range n.Keys {
				same = same && order(leftKeys[l][k], rightKeys[r][k]) == 0 && (key.NullsMatch || leftKeys[l][k] != nil)
			}
			if same {
				pairs, partners = append(pairs, slices.Concat(left[l], right[r])), append(partners, r)
			}
		}
		var passed, found []row
		if n.Residual != nil {
			passed = values(slices.Concat(n.Left.Columns(), n.Right.Columns()), pairs, n.Residual)
		}
		for i, pair := range pairs {
			if passed == nil || passed[i][0] == true {
				found, matched[partners[i]] = append(found, pair), true
			}
		}
		switch {
		case n.Kind == plan.Semi || n.Kind == plan.Anti:
			if len(found) > 0 == (n.Kind == plan.Semi) {
				out = append(out, left[l])
			}
		case len(found) == 0 && (n.Kind == plan.Left || n.Kind == plan.Full):
			out = append(out, slices.Concat(left[l], make(row, len(n.Right.Columns()))))
		default:
			out = append(out, found...)
		}
	}
	for r := range right {
		if !matched[r] && (n.Kind == plan.Right || n.Kind == plan.Full) {
			out = append(out, slices.Concat(make(row, len(n.Left.Columns())), right[r]))
		}
	}
	return out
}
