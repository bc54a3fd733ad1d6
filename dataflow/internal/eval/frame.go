package eval

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/internal/simd"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// frame holds the values of nodes for some rows: those of a batch, a part of another frame's, or those of a lookup.
type frame struct {
	program *Program
	arena   *vec.Arena
	rows    int
	columns []*vec.Vector
	// parent and chosen say which rows a part has.
	parent *frame
	chosen []uint32
	// filling says that the frame computes a lookup, and so uses none.
	filling bool
	known   []*vec.Vector // by the node's id
	used    []int
}

func (p *Program) newFrame(arena *vec.Arena, rows int) *frame {
	if len(p.spare) == 0 {
		p.spare = append(p.spare, &frame{})
	}
	f := p.spare[len(p.spare)-1]
	p.spare = p.spare[:len(p.spare)-1]
	known := slices.Grow(f.known[:0], len(p.nodes))[:len(p.nodes)]
	*f = frame{program: p, arena: arena, rows: rows, known: known, used: f.used[:0]}
	return f
}

func (f *frame) release() {
	for _, id := range f.used {
		f.known[id] = nil
	}
	f.columns = nil
	f.program.spare = append(f.program.spare, f)
}

func (f *frame) remember(n *node, v *vec.Vector) *vec.Vector {
	f.known[n.id], f.used = v, append(f.used, n.id)
	return v
}

// recall returns a node's value if that takes no computing, and otherwise nil.
func (f *frame) recall(n *node) *vec.Vector {
	switch {
	case f.known[n.id] != nil:
		return f.known[n.id]
	case n.op == opLiteral:
		return f.remember(n, n.constant.Slice(f.arena, 0, f.rows))
	case f.parent != nil:
		if v := f.parent.recall(n); v != nil {
			return f.remember(n, v.Take(f.arena, f.chosen))
		}
	case n.op == opColumn:
		return f.columns[n.column]
	}
	return nil
}

func (f *frame) value(n *node) (v *vec.Vector, failed *failure) {
	if v = f.recall(n); v != nil {
		return v, nil
	}
	if f.rows == 0 {
		return vec.Repeat(n.expr.Type(), nil, 0), nil
	}
	if v, failed = f.lookUp(n); v == nil && failed == nil {
		v, failed = f.compute(n)
	}
	if failed != nil {
		return nil, failed
	}
	return f.remember(n, v), nil
}

func (f *frame) compute(n *node) (*vec.Vector, *failure) {
	switch n.op {
	case opAnd, opOr:
		return f.connective(n)
	case opCoalesce, opCase:
		return f.firstMatch(n)
	}
	return f.call(n)
}

func (f *frame) call(n *node) (*vec.Vector, *failure) {
	constant := len(n.args) > 0
	for _, arg := range n.args {
		v, failed := f.value(arg)
		if failed != nil {
			return nil, failed
		}
		constant = constant && v.Form == vec.Constant
	}
	rows := f.rows
	if constant {
		rows = 1
	}
	for i, arg := range n.args {
		switch v := f.recall(arg); {
		case constant:
			n.values[i] = v.Slice(f.arena, 0, 1)
		case n.kernel.AnyForm:
			n.values[i] = v
		default:
			n.values[i] = f.flatValue(arg, v)
		}
	}
	v, failed := n.kernel.Run(f.arena, rows, n.values)
	if failed != nil {
		return nil, f.newFailure(n, failed.Row, failed.Reason)
	}
	if constant {
		v = f.arena.Header(*v.Flatten(f.arena))
		v.Form, v.Len = vec.Constant, f.rows
	}
	return v, nil
}

// flatValue returns a node's value v in the Flat form. The copies of a literal are made only once.
func (f *frame) flatValue(n *node, v *vec.Vector) *vec.Vector {
	if n.op != opLiteral {
		return v.Flatten(f.arena)
	}
	if n.flat == nil || n.flat.Len < f.rows {
		n.flat = n.constant.Slice(nil, 0, f.rows).Flatten(nil)
	}
	return n.flat.Slice(f.arena, 0, f.rows)
}

// narrowingCost is the work per row of computing on a part of the rows: taking the arguments, and spreading the result.
const narrowingCost = 4

// valueWhere returns a node's value for the rows that are marked, of which there are count. Other rows are arbitrary,
// and raise no error.
func (f *frame) valueWhere(n *node, mask []bool, count int) (*vec.Vector, *failure) {
	if v := f.recall(n); v != nil {
		return v, nil
	}
	if count == f.rows {
		return f.value(n)
	}
	// Where few rows are left out, or each is cheap, it is quicker to compute them too and hope that none fails.
	if n.lookup.ready() || n.cost < maxEagerCost && n.cost*(f.rows-count) <= narrowingCost*(count+f.rows/8) {
		if v, failed := f.value(n); failed == nil {
			return v, nil
		}
	}
	part := f.program.newFrame(f.arena, count)
	defer part.release()
	part.parent, part.filling = f, f.filling
	part.chosen = simd.Select(vec.Alloc[uint32](f.arena, f.rows), mask)
	v, failed := part.value(n)
	if failed != nil {
		failed.row = int(part.chosen[failed.row])
		return nil, failed
	}
	if v.Form == vec.Constant {
		return v.Slice(f.arena, 0, f.rows), nil
	}
	if v.Type.Kind == types.KindBool && v.Form == vec.Flat {
		out := f.arena.New(v.Type, f.rows)
		if spread(out.Bools(), v.Bools(), part.chosen); v.Nulls != nil {
			out.Nulls = spread(vec.Alloc[bool](f.arena, f.rows), v.Nulls, part.chosen)
		}
		return out, nil
	}
	positions := vec.Alloc[uint32](f.arena, f.rows)
	clear(positions)
	for i, row := range part.chosen {
		positions[row] = uint32(i)
	}
	return v.Take(f.arena, positions), nil
}

// maxEagerCost is the cost from which a node is never computed for rows that do not need it.
const maxEagerCost = 1000

func spread(out, values []bool, rows []uint32) []bool {
	clear(out)
	for i, row := range rows {
		out[row] = values[i]
	}
	return out
}

// failure is an Error before its text is made. Most are dropped, being in rows that turn out not to matter.
type failure struct {
	node   *node
	row    int
	reason string
	// args are the values of the node's arguments, in which the failure is at argRow.
	args   []*vec.Vector
	argRow int
}

func (f *frame) newFailure(n *node, row int, reason string) *failure {
	failed := &failure{node: n, row: row, argRow: row, reason: reason}
	for _, arg := range n.args {
		if arg.op != opLiteral {
			failed.args = append(failed.args, f.recall(arg))
		}
	}
	return failed
}

func (failed *failure) describe() *Error {
	e := &Error{Expr: fmt.Sprintf("%.200s", plan.Format(failed.node.expr)), Row: failed.row, Reason: failed.reason}
	if call, ok := failed.node.expr.(*plan.Call); ok && call.Name == "error" {
		e.Expr = ""
	}
	for n := failed.node; n != nil; {
		if column, ok := n.expr.(plan.Column); ok {
			e.Column = column.Name
		}
		args := n.args
		if n = nil; slices.ContainsFunc(args, isVariable) {
			n = args[slices.IndexFunc(args, isVariable)]
		}
	}
	var values []string
	for _, v := range failed.args {
		text := convert.AppendText(nil, v, failed.argRow)
		if v.Type.Kind == types.KindString {
			values = append(values, fmt.Sprintf("%.80q", text))
		} else {
			values = append(values, fmt.Sprintf("%.80s", text))
		}
	}
	e.Value = strings.Join(values, ", ")
	return e
}

func isVariable(n *node) bool { return n.source != nil }
