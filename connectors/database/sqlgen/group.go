package sqlgen

import (
	"slices"
	"strconv"
	"strings"

	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
)

func (w *writer) aggregate(n *plan.Aggregate) (*relation, error) {
	r, err := w.node(n.Input, false)
	if err != nil {
		return nil, err
	}
	// Servers differ on expressions in GROUP BY, so each key becomes a column of a step below.
	r = w.open(r, plan.Exprs(n)...)
	keys, direct := make([]plan.Column, len(n.Keys)), true
	inputs := slices.Clone(r.outputs)
	for i, key := range n.Keys {
		v, err := w.expr(r, key.Expr)
		if err == nil {
			v, err = w.form(v, '=')
		}
		if err != nil {
			return nil, err
		}
		keys[i] = plan.NewColumn(key.Column.Name, key.Column.T)
		table, name, _ := strings.Cut(v.sql, ".")
		direct = direct && isWord(table) && isWord(strings.Trim(name, w.d.Quote))
		inputs = slices.Insert(inputs, i, output{keys[i], v})
	}
	r.outputs = slices.DeleteFunc(inputs, func(o output) bool { return plan.Position(keys, o.column.ID) < 0 && !callsRead(n.Calls, o.column) })
	if r.order = nil; !direct {
		r = w.wrap(r, "")
	}
	var outputs []output
	for i, key := range n.Keys {
		v, _ := r.lookup(keys[i].ID)
		outputs, r.groupBy = append(outputs, output{key.Column, v}), append(r.groupBy, v.sql)
	}
	for _, call := range n.Calls {
		v, err := w.aggregateCall(r, call, "")
		if err != nil {
			return nil, err
		}
		outputs = append(outputs, output{call.Column, v})
	}
	r.outputs, r.sealed, r.total = outputs, true, false
	if len(outputs) == 0 { // without an aggregate function the SELECT would not be one row
		r.outputs = []output{{hidden("n"), value{sql: "count(*)", t: types.Int64}}}
		r = w.wrap(r, "")
		r.outputs = nil
	}
	return r, nil
}

func callsRead(calls []plan.AggCall, column plan.Column) bool {
	isIt := func(part plan.Expr) bool { return plan.Equal(part, column) }
	return slices.ContainsFunc(plan.Exprs(&plan.Aggregate{Calls: calls}), func(e plan.Expr) bool { return plan.Contains(e, isIt) })
}

// aggregateCall writes a call, which is a window function if over is not empty.
func (w *writer) aggregateCall(r *relation, call plan.AggCall, over string) (value, error) {
	args := slices.Clone(call.Args)
	if call.Filter != nil { // aggregates skip nulls, and not every server has FILTER
		if len(args) == 0 {
			args = []plan.Expr{&plan.Literal{Value: int32(1), T: types.Int32}}
		}
		t := args[0].Type()
		args[0] = &plan.Case{Branches: []plan.Branch{{When: call.Filter, Then: args[0]}}, Else: &plan.Literal{T: t}, T: t}
	}
	template := w.d.Aggregate(call.Name, args...)
	ignoresRepeats := call.Name == "min" || call.Name == "max"
	switch {
	case template == "":
		return value{}, w.lacks("%s", signature(call.Name, call.Args))
	case len(args) == 2 && positional[call.Name] && isConstant(args[0]): // a server cannot tell its type
		return value{}, w.lacks("%s of a constant", call.Name)
	case over != "" && (call.Distinct || !strings.Contains(template, "{over}")):
		return value{}, w.lacks("%s over a window", signature(call.Name, call.Args))
	case call.Distinct && !ignoresRepeats && !strings.Contains(template, "{distinct}"):
		return value{}, w.lacks("%s of distinct values", call.Name)
	case call.Distinct:
		template = strings.ReplaceAll(template, "{distinct}{0}", "distinct {0=}")
	}
	values, err := w.arguments(r, args)
	if err != nil {
		return value{}, err
	}
	v, err := w.fill(template, call.Column.T, values, map[string]string{"over": over, "distinct": ""})
	v.computed = true
	return v, err
}

// positional are the window functions that have no frame. All but the ranks tell tied rows apart.
var positional = map[string]bool{"row_number": true, "rank": false, "dense_rank": false, "ntile": true, "lag": true, "lead": true}

// followsRows reports whether a call's result depends on the order of rows that tie.
func followsRows(call plan.WindowCall) bool {
	if follows, listed := positional[call.Name]; listed {
		return follows
	}
	return !call.Frame.Range && !isWhole(call.Frame)
}

func isWhole(f plan.Frame) bool {
	return f.Start.Kind == plan.UnboundedPreceding && f.End.Kind == plan.UnboundedFollowing
}

func (w *writer) window(n *plan.Window, ordered bool) (*relation, error) {
	ordered = ordered && !n.AnyOrder
	follows := slices.ContainsFunc(n.Calls, followsRows)
	r, err := w.node(n.Input, ordered || follows)
	if err == nil && follows && (len(r.order) > 0 || r.hiddenOrder) {
		r, err = w.number(r)
	}
	if err != nil {
		return nil, err
	}
	r = w.open(r, plan.Exprs(n)...)
	var partition []string
	for _, e := range slices.DeleteFunc(slices.Clone(n.PartitionBy), isConstant) {
		v, err := w.expr(r, e)
		if err == nil {
			v, err = w.form(v, '=')
		}
		if err != nil {
			return nil, err
		}
		partition = append(partition, v.sql)
	}
	keys, err := w.orderKeys(r, n.OrderBy)
	if err != nil {
		return nil, err
	}
	outputs := slices.Clone(r.outputs)
	for _, call := range n.Calls {
		order := keys
		if followsRows(call) {
			order = thenBy(keys, r.order)
		}
		if follows, listed := positional[call.Name]; listed && !follows && len(order) == 0 { // all rows tie, which some servers refuse
			first, err := w.literal(&plan.Literal{Value: int64(1), T: types.Int64})
			if err != nil {
				return nil, err
			}
			first.computed, first.bare = true, ""
			outputs = append(outputs, output{call.Column, first})
			continue
		}
		over, err := w.over(call, partition, order)
		if err != nil {
			return nil, err
		}
		v, err := w.aggregateCall(r, call.AggCall, over)
		if err != nil {
			return nil, err
		}
		outputs = append(outputs, output{call.Column, v})
	}
	r.outputs, r.sealed = outputs, true
	if !ordered {
		r.order, r.total = nil, false
	}
	return r, nil
}

func (w *writer) over(call plan.WindowCall, partition []string, order []orderKey) (string, error) {
	var clauses []string
	if len(partition) > 0 {
		clauses = append(clauses, "partition by "+strings.Join(partition, ", "))
	}
	_, frameless := positional[call.Name]
	whole := !frameless && (isWhole(call.Frame) || call.Frame.Range && len(order) == 0)
	if len(order) > 0 && !whole {
		clauses = append(clauses, "order by "+w.orderText(order))
	} else if !whole && w.d.AnyOrder != "" {
		clauses = append(clauses, w.d.AnyOrder)
	}
	if !frameless && !whole {
		frame, err := w.frame(call, order)
		if err != nil {
			return "", err
		}
		clauses = append(clauses, frame)
	}
	return " over (" + strings.Join(clauses, " ") + ")", nil
}

func (w *writer) frame(call plan.WindowCall, order []orderKey) (string, error) {
	f, unit := call.Frame, "rows"
	if f.Range {
		unit = "range"
	}
	if w.d.SubtractsFrames && call.Column.T.IsFloat() && f.Start.Kind != plan.UnboundedPreceding {
		return "", w.lacks("%s of floats over a sliding window", call.Name)
	}
	var bounds [2]string
	for i, bound := range []plan.Bound{f.Start, f.End} {
		bounds[i] = [...]string{"unbounded preceding", " preceding", "current row", " following", "unbounded following"}[bound.Kind]
		if bound.Kind != plan.Preceding && bound.Kind != plan.Following {
			continue
		}
		offset, whole := bound.Offset.Value.(int64)
		if !whole || offset < 0 || f.Range && (!w.d.NullOrder || len(order) != 1 || !order[0].value.t.IsInteger()) {
			return "", w.lacks("this window frame")
		}
		bounds[i] = strconv.FormatInt(offset, 10) + bounds[i]
	}
	return unit + " between " + bounds[0] + " and " + bounds[1], nil
}
