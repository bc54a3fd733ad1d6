package exec

import (
	"slices"

	"github.com/rowmill/rowmill/dataflow/internal/agg"
	"github.com/rowmill/rowmill/dataflow/internal/fn"
	"github.com/rowmill/rowmill/dataflow/internal/keys"
	"github.com/rowmill/rowmill/dataflow/internal/sched"
	"github.com/rowmill/rowmill/dataflow/internal/window"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

func (s *step) window(n *plan.Window) (stream, error) {
	covers := func(call plan.WindowCall) bool { return coversPartition(n, call) }
	switch {
	case onlyNumbersRows(n):
		return s.numberRows(n)
	case slices.ContainsFunc(n.Calls, covers):
		return s.lowerTo(lowerWholePartitions(n))
	}
	w := &windowing{step: s, node: n, callBinder: callBinder{exprs: listOf(n.Input.Columns()), positionAt: -1}}
	if err := w.bindAll(); err != nil {
		return nil, s.blame(err)
	}
	store := s.account.NewStore(exprTypes(w.exprs))
	store.RowCost = sortRowCost + 1 + 16*len(n.Calls)
	if err := s.pour(n.Input, s.computing(w.exprs, n.Input.Columns(), w.pruning(storing(store)))); err != nil {
		return nil, err
	}
	return func(sink sched.Sink) error {
		defer store.Free()
		switch {
		case store.Rows() == 0:
			return nil
		case w.arrivesInOrder(), !store.Spilled() && s.foundInOrder(store, w.keyAt, w.orders):
			rows := &storedRows{windowing: w, stored: indexRows(store.Chunks())}
			return w.emitComputed(rows, upTo(len(n.Input.Columns())), sink)
		case store.Spilled():
			return w.emitFromDisk(store, sink)
		}
		return w.emitFromMemory(store, sink)
	}, nil
}

// onlyNumbersRows reports whether every call is the number of the row as it comes.
func onlyNumbersRows(n *plan.Window) bool {
	return len(n.PartitionBy) == 0 && sortedBy(n.Input, n.OrderBy) &&
		!slices.ContainsFunc(n.Calls, func(call plan.WindowCall) bool { return call.Name != "row_number" })
}

func (s *step) numberRows(n *plan.Window) (stream, error) {
	rows, err := s.input(n.Input)
	if n.Top > 0 {
		rows = s.limited(rows, 0, n.Top)
	}
	return func(sink sched.Sink) error {
		return rows(s.ordered(sink, func(*sched.Worker) (sched.NumberedOperator, error) {
			var p picker
			return func(in *vec.Batch, before int64, emit sched.Emit) error {
				p.arena.Reset()
				out, numbers := p.slice(in, 0, in.Len), positions(&p.arena, before+1, in.Len)
				numbers.Bounds = vec.Bounds{Known: true, Min: before + 1, Max: before + int64(in.Len)}
				for range n.Calls {
					out.Columns = append(out.Columns, numbers)
				}
				return emit(out)
			}, nil
		}))
	}, err
}

// coversPartition reports whether a call is an aggregate of all its partition's rows in input order.
func coversPartition(n *plan.Window, call plan.WindowCall) bool {
	traits, frame := agg.TraitsOf(call.Name), call.Frame
	reaches := func(b plan.Bound, unbounded plan.BoundKind) bool {
		return b.Kind == unbounded || b.Kind == plan.CurrentRow && frame.Range && len(n.OrderBy) == 0
	}
	followsOrder := (traits.Ranked || traits.Serial) && call.Name != "mode" && call.Name != "approx_quantile"
	return traits.Values > 0 && reaches(frame.Start, plan.UnboundedPreceding) && reaches(frame.End, plan.UnboundedFollowing) &&
		(!followsOrder || len(n.OrderBy) == 0)
}

// lowerWholePartitions computes the calls that cover their partition by grouping and joining back, with no sort.
func lowerWholePartitions(n *plan.Window) plan.Node {
	input, partitionBy := withColumns(n.Step, n.Input, n.PartitionBy)
	totals := &plan.Aggregate{Step: n.Step, Input: input, Keys: renamed(partitionBy, nil)}
	rest := *n
	rest.PartitionBy, rest.Calls = partitionBy, nil
	for _, call := range n.Calls {
		if coversPartition(n, call) {
			totals.Calls = append(totals.Calls, call.AggCall)
		} else {
			rest.Calls = append(rest.Calls, call)
		}
	}
	rest.Input = &plan.Join{
		Step: n.Step, Kind: plan.Left, Left: input, Right: totals, Keys: matching(partitionBy, namedColumns(totals.Keys)),
		KeepOrder: !n.AnyOrder || len(rest.Calls) > 0,
	}
	if len(rest.Calls) == 0 {
		return selecting(n.Step, rest.Input, n.Columns())
	}
	return selecting(n.Step, &rest, n.Columns())
}

// windowing is a window whose rows have to be put in order.
type windowing struct {
	*step
	node *plan.Window
	// The computed columns start with the input's.
	callBinder
	keyAt  []int
	orders []keys.Order
	calls  []window.Call
	// read are the columns that the calls read.
	read []int
}

func (w *windowing) bindAll() (err error) {
	n := w.node
	w.keyAt = w.exprs.addAll(slices.Concat(n.PartitionBy, sortExprs(n.OrderBy)))
	w.orders = append(make([]keys.Order, len(n.PartitionBy)), sortOrders(n.OrderBy)...)
	for _, call := range n.Calls {
		bound := window.Call{Distinct: call.Distinct}
		if agg.TraitsOf(call.Name).Values == 0 {
			bound.Call = w.bindRanking(call.AggCall)
		} else if bound.Call = w.bind(call.AggCall); call.Filter != nil {
			bound.Filter = w.exprs.add(call.Filter)
		}
		if bound.Start, err = w.bindBound(call.Frame, call.Frame.Start); err != nil {
			return err
		}
		if bound.End, err = w.bindBound(call.Frame, call.Frame.End); err != nil {
			return err
		}
		w.calls, w.read = append(w.calls, bound), append(append(w.read, bound.Args...), bound.Filter)
	}
	w.exprs = w.exprs.computable()
	return nil
}

// bindRanking binds a function that is no aggregate. The constant is ntile's only argument, and lag's second.
func (w *windowing) bindRanking(call plan.AggCall) agg.Call {
	bound := agg.Call{Name: call.Name, Result: call.Column.T, Filter: -1}
	for i, arg := range call.Args {
		if i == 1 || call.Name == "ntile" {
			bound.Param = arg.(*plan.Literal).Value
		} else {
			bound.Args = append(bound.Args, w.exprs.add(arg))
		}
	}
	return bound
}

func (w *windowing) bindBound(frame plan.Frame, b plan.Bound) (window.Bound, error) {
	bound := window.Bound{Kind: b.Kind, Range: frame.Range}
	if b.Kind != plan.Preceding && b.Kind != plan.Following {
		return bound, nil
	}
	if !frame.Range {
		bound.Rows = b.Offset.Value.(int64)
		return bound, nil
	}
	order, operator := w.node.OrderBy[0], "+"
	if (b.Kind == plan.Preceding) != order.Descending {
		operator = "-"
	}
	key, offset, err := onALine(order.Expr, b.Offset)
	if err != nil {
		return bound, err
	}
	limit, err := fn.Resolve(operator, key, offset)
	if err != nil {
		return bound, err
	}
	both, err := fn.Unify(key, limit)
	if err != nil {
		return bound, err
	}
	bound.Key, bound.Limit, bound.Order = w.exprs.add(both[0]), w.exprs.add(both[1]), w.orders[len(w.node.PartitionBy)]
	w.read = append(w.read, bound.Key, bound.Limit)
	return bound, nil
}

// onALine returns a key and an offset whose sum does not wrap round, as a time of day's would.
func onALine(key plan.Expr, offset *plan.Literal) (plan.Expr, plan.Expr, error) {
	length, isInterval := offset.Value.(types.Duration)
	if key.Type().Kind != types.KindTime || !isInterval {
		return key, offset, nil
	}
	micros := min(length.Micros, types.MicrosPerDay)
	if length.Months > 0 || length.Days > 0 {
		micros = types.MicrosPerDay
	}
	key, err := fn.Resolve("to_micros", key)
	return key, &plan.Literal{Value: micros, T: types.Int64}, err
}

// prepare returns the window over rows, and its number of jobs.
func (w *windowing) prepare(rows window.Rows) (*window.Window, int, error) {
	all := &window.Window{Rows: rows, Calls: w.calls, Account: w.account, PositionAt: w.positionAt}
	all.BlockRows = 2 * w.run.knobs.batchRows()
	jobs, err := all.Prepare(w.crew())
	return all, jobs, w.blame(err)
}
