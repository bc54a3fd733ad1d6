package eval

import (
	"github.com/rowmill/rowmill/dataflow/internal/fn"
	"github.com/rowmill/rowmill/dataflow/internal/simd"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// The forms in this file compute each argument only for the rows that the ones before it left open.

func (f *frame) allRows() []bool {
	mask := vec.Alloc[bool](f.arena, f.rows)
	simd.Fill(mask, true)
	return mask
}

// allTrue returns the rows for which every argument is true.
func (f *frame) allTrue(n *node) ([]bool, *failure) {
	open, count := f.allRows(), f.rows
	for _, arg := range n.args {
		v, failed := f.valueWhere(arg, open, count)
		if failed != nil {
			return nil, failed
		}
		simd.And(open, open, fn.Truth(f.arena, v))
		if count = simd.Count(open); count == 0 {
			break
		}
	}
	return open, nil
}

// connective computes AND and OR. A row stays open until an argument is false, or true.
func (f *frame) connective(n *node) (*vec.Vector, *failure) {
	out := f.arena.New(types.Bool, f.rows)
	open, count := out.Bools(), f.rows
	simd.Fill(open, true)
	var unknown []bool
	for _, arg := range n.args {
		v, failed := f.valueWhere(arg, open, count)
		if failed != nil {
			return nil, failed
		}
		switch v = f.flatValue(arg, v); {
		case n.op == opOr:
			simd.AndNot(open, open, fn.Truth(f.arena, v))
		case v.Nulls == nil:
			simd.And(open, open, v.Bools())
		default:
			notFalse := vec.Alloc[bool](f.arena, f.rows)
			simd.Or(notFalse, v.Bools(), v.Nulls)
			simd.And(open, open, notFalse)
		}
		if v.Nulls != nil {
			if unknown == nil {
				unknown = f.arena.NoNulls(f.rows)
			}
			simd.Or(unknown, unknown, v.Nulls)
		}
		if count = simd.Count(open); count == 0 {
			break
		}
	}
	if unknown != nil {
		simd.And(unknown, unknown, open)
		out.Nulls = unknown
	}
	if n.op == opOr {
		simd.Not(open, open)
	}
	return out, nil
}

// firstMatch computes CASE, whose arguments are conditions and results in turn, and coalesce.
func (f *frame) firstMatch(n *node) (*vec.Vector, *failure) {
	t := n.expr.Type()
	blends := vec.Width(t.Kind) == 8 && (t.IsNumber() || t.IsTemporal()) && len(n.args) <= 5
	open, count := f.allRows(), f.rows
	var merged *vec.Vector // of the results so far, if they are blended one by one
	var index []uint32     // or else which of the choices each row takes
	choices := n.values[:0]
	for args := n.args; count > 0; {
		var b branch
		var failed *failure
		if b, args, failed = f.nextBranch(n, args, open, count); failed != nil {
			return nil, failed
		}
		switch {
		case b.count == f.rows:
			return b.value, nil
		case b.count == 0:
			continue
		case blends && merged == nil:
			merged = f.flatValue(b.node, b.value)
		case blends:
			merged = fn.PickOne(f.arena, t, b.rows, f.flatValue(b.node, b.value), merged)
		case index == nil:
			index, choices = vec.Alloc[uint32](f.arena, f.rows), append(choices, b.value)
			clear(index)
		default:
			simd.AddMask(index, open)
			choices = append(choices, b.value)
		}
		simd.AndNot(open, open, b.rows)
		count -= b.count
	}
	if blends {
		return merged, nil
	}
	return n.picker.Pick(f.arena, t, index, choices), nil
}

// branch is the result for some rows.
type branch struct {
	node  *node
	value *vec.Vector
	rows  []bool
	count int
}

// nextBranch computes the first branch of args for the open rows, and returns the arguments after it.
func (f *frame) nextBranch(n *node, args []*node, open []bool, count int) (b branch, rest []*node, failed *failure) {
	b = branch{node: args[0], rows: open, count: count}
	if b.value, failed = f.valueWhere(b.node, open, count); failed != nil || len(args) == 1 {
		return b, nil, failed
	}
	b.rows = vec.Alloc[bool](f.arena, f.rows)
	if n.op == opCoalesce {
		switch v := b.value; {
		case v.Nulls != nil && v.Form != vec.Constant:
			simd.AndNot(b.rows, open, v.Nulls)
		case v.IsNull(0):
			clear(b.rows)
		default:
			copy(b.rows, open)
		}
		b.count = simd.Count(b.rows)
		return b, args[1:], nil
	}
	simd.And(b.rows, open, fn.Truth(f.arena, b.value))
	if b.node, b.count = args[1], simd.Count(b.rows); b.count > 0 {
		b.value, failed = f.valueWhere(b.node, b.rows, b.count)
	}
	return b, args[2:], failed
}
