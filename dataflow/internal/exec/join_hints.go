package exec

import (
	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/internal/keys"
	"github.com/rowmill/rowmill/dataflow/internal/spill"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// mostHintedKeys is the longest list of keys that a scan is told of.
const mostHintedKeys = 2048

// passHints tells the scan that a left key comes from which values can have a partner, if the others are dropped.
func (j *joiner) passHints(side *rightSide) {
	if j.keepsLeft() || side.table == nil || side.table.Len() == 0 {
		return
	}
	for i, key := range j.node.Keys {
		scan, column := j.run.sourceOf(j.node.Left, key.Left)
		if scan == nil || key.NullsMatch {
			continue
		}
		if j.run.hints == nil {
			j.run.hints = map[*plan.Scan][]plan.Expr{}
		}
		j.run.hints[scan] = append(j.run.hints[scan], rangeHints(column, side.Columns[j.right.keyAt[i]])...)
		if count := side.table.Len(); count <= mostHintedKeys {
			values := side.table.Keys(nil, keys.Sequence(nil, 0, count))[i]
			j.run.hints[scan] = append(j.run.hints[scan], listHint(column, values, j.keyOptions())...)
		}
	}
}

// sourceOf returns the scan whose column e is, if dropping rows there only drops rows of n and can save work.
func (r *run) sourceOf(n plan.Node, e plan.Expr) (*plan.Scan, plan.Column) {
	column, ok := e.(plan.Column)
	if !ok || r.shared[n] != nil {
		return nil, column
	}
	switch n := n.(type) {
	case *plan.Scan:
		if _, inMemory := n.Source.(*driver.Memory); !inMemory {
			return n, column
		}
	case *plan.Filter, *plan.Placement:
		return r.sourceOf(n.Inputs()[0], e)
	case *plan.Project:
		return r.sourceOf(n.Input, n.Items[plan.Position(n.Columns(), column.ID)].Expr)
	case *plan.Expand:
		if column.ID != n.Index.ID {
			return r.sourceOf(n.Input, e)
		}
	case *plan.Join:
		if n.Kind != plan.Right && n.Kind != plan.Full && plan.Position(n.Left.Columns(), column.ID) >= 0 {
			return r.sourceOf(n.Left, e)
		}
	}
	return nil, column
}

func condition(name string, args ...plan.Expr) plan.Expr {
	return &plan.Call{Name: name, Args: args, T: types.Bool}
}

func rangeHints(column plan.Column, values *vec.Vector) []plan.Expr {
	bounds := keys.Bounds(values)
	if !bounds.Known {
		return nil
	}
	ends := keys.Unrank(nil, column.T, []int64{bounds.Min, bounds.Max})
	return []plan.Expr{
		condition(">=", column, &plan.Literal{Value: ends.Value(0), T: column.T}),
		condition("<=", column, &plan.Literal{Value: ends.Value(1), T: column.T}),
	}
}

func listHint(column plan.Column, values *vec.Vector, options keys.Options) []plan.Expr {
	if t := column.T; !t.IsInteger() && !t.IsTemporal() && !spill.IsText(t) {
		return nil
	}
	distinct := keys.NewTable([]types.Type{column.T}, options)
	defer distinct.Free()
	args, next := []plan.Expr{column}, uint32(0)
	for row, id := range distinct.Add(nil, []*vec.Vector{values}) {
		if id == next {
			if next++; !values.IsNull(row) {
				args = append(args, &plan.Literal{Value: values.Value(row), T: column.T})
			}
		}
	}
	if len(args) == 1 {
		return nil
	}
	return []plan.Expr{condition("in", args...)}
}
