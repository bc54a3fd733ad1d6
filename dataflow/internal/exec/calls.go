package exec

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/internal/agg"
	"github.com/rowmill/rowmill/dataflow/internal/keys"
	"github.com/rowmill/rowmill/dataflow/internal/simd"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// firstPosition is an aggregate that only lowering makes: the position of a group's first row.
const firstPosition = "first position"

// callBinder turns aggregate calls into the columns to compute and the calls of package agg on those.
type callBinder struct {
	exprs exprList
	// positionAt is the column that is filled with each row's position, or -1.
	positionAt int
}

// reserve adds a column that the step fills itself.
func (l *exprList) reserve(t types.Type) int {
	*l = append(*l, &plan.Call{Name: reserved, T: t})
	return len(*l) - 1
}

const reserved = "reserved column"

// computable returns the list with a null in the place of each reserved column.
func (l exprList) computable() []plan.Expr {
	exprs := slices.Clone(l)
	for i, e := range exprs {
		if call, ok := e.(*plan.Call); ok && call.Name == reserved {
			exprs[i] = &plan.Literal{T: call.T}
		}
	}
	return exprs
}

func positions(arena *vec.Arena, first int64, rows int) *vec.Vector {
	v := arena.New(types.Int64, rows)
	values := v.Int64s()
	for i := range values {
		values[i] = first + int64(i)
	}
	return v
}

func (b *callBinder) position() int {
	if b.positionAt < 0 {
		b.positionAt = b.exprs.reserve(types.Int64)
	}
	return b.positionAt
}

// bind binds all of a call but its filter. After the values come its constant, and from lowering maybe its rank.
func (b *callBinder) bind(call plan.AggCall) agg.Call {
	bound := agg.Call{Name: call.Name, Result: call.Column.T, Filter: -1}
	if call.Name == firstPosition {
		bound.Name, bound.Type, bound.Args = "min", types.Int64, []int{b.position()}
		return bound
	}
	traits := agg.TraitsOf(call.Name)
	for i, arg := range call.Args {
		if literal, ok := arg.(*plan.Literal); ok && i >= traits.Values {
			bound.Param = literal.Value
			continue
		}
		if cast, ok := arg.(*plan.Cast); ok && cast.X.Type().Kind == types.KindInt32 && cast.T.Kind == types.KindInt64 &&
			(call.Name == "sum" || call.Name == "avg") {
			arg = cast.X // they widen as they add
		}
		if i == 0 {
			bound.Type = arg.Type()
		}
		if plan.IsFallible(arg) {
			arg = onlyWhere(call.Filter, arg)
		}
		bound.Args = append(bound.Args, b.exprs.add(arg))
	}
	if traits.Ranked && len(bound.Args) == traits.Values {
		bound.Args = append(bound.Args, b.position())
	}
	return bound
}

// onlyWhere returns e for the rows that pass a filter, which may be nil, and null for the others.
func onlyWhere(filter, e plan.Expr) plan.Expr {
	if filter == nil {
		return e
	}
	return &plan.Case{Branches: []plan.Branch{{When: filter, Then: e}}, Else: &plan.Literal{T: e.Type()}, T: e.Type()}
}

// selector turns the value of one expression into its slot among some literals, for calls that are filtered
// on equality with those, as a pivot's are.
type selector struct {
	at     int
	table  *keys.Table
	expr   plan.Expr
	values []plan.Expr
	slots  []uint32 // of the values
}

// equality returns the two sides of a filter that compares an expression with a literal.
func equality(filter plan.Expr) (plan.Expr, *plan.Literal) {
	if call, ok := filter.(*plan.Call); ok && call.Name == "=" && !plan.IsVolatile(call) {
		for i, arg := range call.Args {
			if literal, ok := arg.(*plan.Literal); ok && literal.Value != nil && literal.T.Equal(call.Args[1-i].Type()) {
				return call.Args[1-i], literal
			}
		}
	}
	return nil, nil
}

// bindAll binds calls with their filters, and fuses those that differ only in the literal that a filter equals.
func (b *callBinder) bindAll(calls []plan.AggCall, options keys.Options) ([]agg.Call, []*selector) {
	type family struct {
		selector
		members []int
	}
	bound := make([]agg.Call, len(calls))
	var families []*family
	for i, call := range calls {
		bound[i] = b.bind(call)
		e, literal := equality(call.Filter)
		if e == nil {
			if call.Filter != nil {
				bound[i].Filter = b.exprs.add(call.Filter)
			}
			continue
		}
		at := slices.IndexFunc(families, func(f *family) bool {
			first := bound[f.members[0]]
			return first.Name == call.Name && slices.Equal(first.Args, bound[i].Args) && plan.Equal(f.expr, e)
		})
		if at < 0 {
			at, families = len(families), append(families, &family{selector: selector{expr: e}})
		}
		families[at].members, families[at].values = append(families[at].members, i), append(families[at].values, literal)
	}
	var selectors []*selector
	for _, f := range families {
		if len(f.members) == 1 {
			bound[f.members[0]].Filter = b.exprs.add(calls[f.members[0]].Filter)
			continue
		}
		at := slices.IndexFunc(selectors, func(s *selector) bool {
			return plan.Equal(s.expr, f.expr) && slices.EqualFunc(s.values, f.values, plan.Equal)
		})
		if at < 0 {
			f.prepare(options)
			f.at = b.exprs.reserve(types.Int32)
			at, selectors = len(selectors), append(selectors, &f.selector)
		}
		for i, member := range f.members {
			s := selectors[at]
			bound[member].Filter, bound[member].Slots, bound[member].Slot = s.at, s.table.Len(), int(s.slots[i])
		}
	}
	return bound, selectors
}

func (s *selector) prepare(options keys.Options) {
	values := vec.NewBuilder(s.expr.Type())
	for _, literal := range s.values {
		values.Append(literal.(*plan.Literal).Value)
	}
	s.table = keys.NewTable([]types.Type{s.expr.Type()}, options)
	s.slots = s.table.Add(nil, []*vec.Vector{values.Finish()})
}

// slotsOf returns the slot of each row, or null.
func slotsOf(arena *vec.Arena, finder *keys.Finder, values *vec.Vector) *vec.Vector {
	slots := finder.Find(arena, []*vec.Vector{values})
	v := arena.Header(*vec.Of(types.Int32, slots))
	if marks := found(arena, slots); simd.Count(marks) < len(marks) {
		simd.Not(marks, marks)
		v.Nulls = marks
	}
	return v
}

// blameCall names the call and the group in an error from package agg.
func (s *step) blameCall(err error, calls []plan.AggCall, names []plan.Named, groupKeys []*vec.Vector) error {
	bad, ok := errors.AsType[*agg.Error](err)
	if !ok {
		return s.blame(err)
	}
	call := calls[bad.Call]
	place := fmt.Sprintf("%s, for the column %q", plan.Format(&plan.Call{Name: call.Name, Args: call.Args}), call.Column.Name)
	if len(names) > 0 {
		parts := make([]string, len(names))
		for i, key := range names {
			parts[i] = key.Column.Name + " = " + showValue(groupKeys[i], bad.Group)
		}
		place += " where " + strings.Join(parts, ", ")
	}
	return s.blame(fmt.Errorf("%s: %w", place, err))
}

// showValue returns a value as short text for an error.
func showValue(v *vec.Vector, row int) string {
	if v.IsNull(row) {
		return "null"
	}
	text := convert.AppendText(nil, v, row)
	if v.Type.Kind == types.KindString {
		return fmt.Sprintf("%.80q", text)
	}
	return fmt.Sprintf("%.80s", text)
}
