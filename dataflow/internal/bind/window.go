package bind

import (
	"slices"
	"strings"

	"github.com/rowmill/rowmill/dataflow/internal/fn"
	"github.com/rowmill/rowmill/dataflow/internal/syntax"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
)

// windowed is the window calls that share a partitioning and an order.
type windowed struct {
	node        *plan.Window
	callsByHash hashIndex
}

func (w *windowed) rewrite(change func(plan.Expr) plan.Expr) {
	w.node = plan.MapExprs(w.node, change).(*plan.Window)
}

func (w *windowed) attach(input plan.Node, groups []plan.Column) plan.Node {
	node := *w.node
	node.Input, node.PartitionBy = input, append(asExprs(groups), node.PartitionBy...)
	return &node
}

var wholePartition = plan.Frame{Start: plan.Bound{Kind: plan.UnboundedPreceding}, End: plan.Bound{Kind: plan.UnboundedFollowing}}

func (c *clause) window(tree *syntax.Call) plan.Expr {
	switch {
	case !c.takesWindows:
		return c.fail(tree.Start, "a window function is not allowed in %s", c.place)
	case tree.OrderBy != nil:
		return c.fail(tree.Start, "ORDER BY inside the call is not supported with OVER")
	case (tree.Distinct || tree.Filter != nil) && fn.IsWindow(tree.Name) && !fn.IsAggregate(tree.Name):
		return c.fail(tree.Start, "%s takes no DISTINCT or FILTER", tree.Name)
	}
	if compose := composedWindows[tree.Name]; compose.build != nil {
		if len(tree.Args) != compose.args || tree.Distinct || tree.Filter != nil {
			return c.fail(tree.Start, "%s takes %s, and no DISTINCT or FILTER", tree.Name, [...]string{"no argument", "one argument"}[compose.args])
		}
		return c.expr(compose.build(composer{tree, c.definition(tree.Over, 0)}))
	}
	c.aggregatesSeen++
	inside := *c
	inside.place, inside.takesUnnest = "a window", false
	call := plan.WindowCall{AggCall: inside.resolveCall(tree, fn.ResolveWindow)}
	over := c.definition(tree.Over, 0)
	node := &plan.Window{Step: c.step("OVER", tree.Span), PartitionBy: inside.exprs(over.PartitionBy), OrderBy: inside.sortKeys(over.OrderBy)}
	if call.Frame = c.frame(over, node.OrderBy); c.err != nil {
		return null
	}
	call.Column = plan.NewColumn(c.source(tree.Span), call.Column.T)
	node.Calls = []plan.WindowCall{call}
	return c.stage.addWindow(node)
}

// addWindow returns the column of a node's one call, which joins an earlier node with the same window if it can.
func (s *stage) addWindow(node *plan.Window) plan.Column {
	call := node.Calls[0]
	hash, newest := hashOf(call.AggCall), newestColumn(plan.Exprs(node)...)
	for _, a := range *s {
		w, ok := a.(*windowed)
		if !ok || newest >= w.node.Calls[0].Column.ID ||
			!slices.EqualFunc(w.node.PartitionBy, node.PartitionBy, same) || !slices.EqualFunc(w.node.OrderBy, node.OrderBy, sameKey) {
			continue
		}
		for _, i := range w.callsByHash[hash] {
			if known := w.node.Calls[i]; sameCall(known.AggCall, call.AggCall) && sameFrame(known.Frame, call.Frame) {
				return known.Column
			}
		}
		w.callsByHash.add(hash, len(w.node.Calls))
		w.node.Calls = append(w.node.Calls, call)
		return call.Column
	}
	*s = append(*s, &windowed{node: node, callsByHash: hashIndex{hash: {0}}})
	return call.Column
}

func sameFrame(a, b plan.Frame) bool {
	sameBound := func(a, b plan.Bound) bool {
		return a.Kind == b.Kind && (a.Offset == nil || plan.Equal(a.Offset, b.Offset))
	}
	return a.Range == b.Range && sameBound(a.Start, b.Start) && sameBound(a.End, b.End)
}

// definition returns a window with what it takes from the one that it names.
func (k *block) definition(w *syntax.Window, depth int) *syntax.Window {
	if w.Base == "" {
		return w
	}
	base := k.windows[strings.ToLower(w.Base)]
	if base == nil || depth > min(len(k.windows), syntax.MaxDepth) {
		k.fail(w.Start, "the WINDOW clause does not define %q", w.Base)
		return w
	}
	merged := *k.definition(base, depth+1)
	if w.PartitionBy != nil || w.OrderBy != nil && merged.OrderBy != nil || (w.OrderBy != nil || w.Frame != nil) && merged.Frame != nil {
		k.fail(w.Start, "a window can add an order or a frame to %q, but cannot change what that has", w.Base)
	}
	if merged.Span = w.Span; w.OrderBy != nil {
		merged.OrderBy = w.OrderBy
	}
	if w.Frame != nil {
		merged.Frame = w.Frame
	}
	return &merged
}

// frame binds a window's frame. It may widen the one key of a RANGE to the type of the offsets.
func (b *binder) frame(w *syntax.Window, keys []plan.SortKey) plan.Frame {
	tree := w.Frame
	if tree == nil {
		tree = &syntax.Frame{Range: true, Start: syntax.Bound{Side: -1}}
	}
	frame := plan.Frame{Range: tree.Range, Start: boundOf(tree.Start), End: boundOf(tree.End)}
	var trees []syntax.Expr
	var bounds []*plan.Bound
	if tree.Start.Offset != nil {
		trees, bounds = append(trees, tree.Start.Offset), append(bounds, &frame.Start)
	}
	if tree.End.Offset != nil {
		trees, bounds = append(trees, tree.End.Offset), append(bounds, &frame.End)
	}
	switch {
	case !tree.Range:
		for i, offset := range trees {
			rows := b.count("the offset of a frame", offset)
			if bounds[i].Offset = integer(rows); rows < 0 {
				b.fail(offset.At().Start, "the offset of a frame cannot be null")
			}
		}
	case len(trees) > 0 && len(keys) != 1:
		b.fail(w.Start, "a RANGE frame with an offset needs exactly one ORDER BY key")
	case len(trees) > 0:
		for i, offset := range b.rangeOffsets(trees, &keys[0]) {
			bounds[i].Offset = offset
		}
	case len(keys) == 0:
		return wholePartition
	}
	return frame
}

func boundOf(tree syntax.Bound) plan.Bound {
	distance := 1
	if tree.Offset == nil {
		distance = 2
	}
	return plan.Bound{Kind: plan.BoundKind(int(plan.CurrentRow) + tree.Side*distance)}
}

func (b *binder) rangeOffsets(trees []syntax.Expr, key *plan.SortKey) []*plan.Literal {
	at, keyType := trees[0].At().Start, key.Expr.Type()
	exprs := make([]plan.Expr, len(trees))
	for i, tree := range trees {
		exprs[i] = b.constant("the offset of a frame", tree)
	}
	var zero plan.Expr = integer(0)
	switch {
	case keyType.IsNumber():
		unified := b.unify(at, append(exprs, key.Expr)...)
		exprs, key.Expr = unified[:len(trees)], unified[len(trees)]
	case keyType.IsTemporal():
		zero = &plan.Literal{Value: types.Duration{}, T: types.Interval}
		for i, e := range exprs {
			if keyType.Kind == types.KindDate && e.Type().IsInteger() {
				e = b.apply(at, "*", &plan.Literal{Value: types.Duration{Days: 1}, T: types.Interval}, e)
			}
			exprs[i] = b.cast(at, e, types.Interval)
		}
	default:
		b.fail(at, "a RANGE frame with an offset needs a key that is a number, date or time, not %s", keyType)
	}
	offsets := make([]*plan.Literal, len(exprs))
	for i, e := range exprs {
		if offsets[i] = b.fold(at, e); b.fold(at, b.apply(at, ">=", offsets[i], zero)).Value != true {
			b.fail(trees[i].At().Start, "the offset of a frame cannot be negative or null")
		}
	}
	return offsets
}

// numbered returns input with a column that counts the rows of each partition from 1.
func numbered(step plan.Step, input plan.Node, partition []plan.Expr, order []plan.SortKey) (plan.Node, plan.Column) {
	number := plan.NewColumn("row_number", types.Int64)
	call := plan.WindowCall{AggCall: plan.AggCall{Column: number, Name: "row_number"}, Frame: wholePartition}
	return &plan.Window{Step: step, Input: input, PartitionBy: partition, OrderBy: order, Calls: []plan.WindowCall{call}}, number
}
