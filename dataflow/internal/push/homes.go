package push

import (
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/plan"
)

// home is the one database that holds everything a node reads, or the reason why there is none.
type home struct {
	engine driver.Engine
	why    error
	// arbitrary says that two runs in the database may give different rows, as a limit without an order does.
	arbitrary bool
	// readers counts the nodes and outputs that read the node. If it is arbitrary, it is fetched once for all of them.
	readers int
}

type homes map[plan.Node]home

func findHomes(roots ...plan.Node) homes {
	readers := map[plan.Node]int{}
	for _, root := range roots {
		readers[root]++
	}
	plan.Walk(func(n plan.Node) {
		for _, input := range n.Inputs() {
			readers[input]++
		}
	}, roots...)
	found := homes{}
	plan.Walk(func(n plan.Node) {
		h := found.of(n)
		h.readers = readers[n]
		found[n] = h
	}, roots...)
	return found
}

// of returns the home of a node whose inputs' homes are known.
func (known homes) of(n plan.Node) home {
	switch n := n.(type) {
	case *plan.Scan:
		if remote := remoteOf(n); remote != nil {
			return home{engine: remote.Engine()}
		}
		return home{why: errLocalSource}
	case *plan.Map:
		return home{why: errUserCode}
	case *plan.Placement:
		return home{why: errAskedLocal}
	}
	h := home{arbitrary: picksRows(n), why: errLocalSource}
	for _, input := range n.Inputs() {
		from := known[input]
		switch {
		case from.why != nil:
			return home{why: from.why}
		case from.arbitrary && from.readers > 1:
			return home{why: errPinned}
		case h.engine != nil && h.engine != from.engine:
			return home{why: fmt.Errorf("it combines %s with %s", h.engine, from.engine)}
		}
		h.engine, h.why, h.arbitrary = from.engine, nil, h.arbitrary || from.arbitrary
	}
	return h
}

// picksRows reports whether n's result depends on the order in which a database happens to see rows.
func picksRows(n plan.Node) bool {
	switch n := n.(type) {
	case *plan.Limit:
		return true
	case *plan.Sort:
		return n.Top > 0
	case *plan.Aggregate:
		return slices.ContainsFunc(n.Calls, func(call plan.AggCall) bool { return followsOrder[call.Name] })
	case *plan.Window:
		return slices.ContainsFunc(n.Calls, func(call plan.WindowCall) bool {
			whole := call.Frame.Start.Kind == plan.UnboundedPreceding && call.Frame.End.Kind == plan.UnboundedFollowing
			ranks := call.Name == "rank" || call.Name == "dense_rank"
			return followsOrder[call.Name] || !ranks && !whole && !call.Frame.Range
		})
	}
	return false
}

var followsOrder = map[string]bool{
	"first": true, "last": true, "list": true, "string_agg": true, "row_number": true, "ntile": true, "lag": true, "lead": true,
}

// push returns the query that computes n, or why there is none.
func (known homes) push(n plan.Node) (driver.Query, error) {
	h := known[n]
	if h.why != nil {
		return nil, h.why
	}
	return h.engine.Push(n)
}
