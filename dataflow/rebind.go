package dataflow

import "github.com/rowmill/rowmill/dataflow/plan"

// rebinder makes plans again where a source's schema, or the DevelopOn switch, has changed since they were made.
type rebinder struct {
	under   sampling
	changed map[plan.Node]bool
}

func newRebinder() *rebinder {
	return &rebinder{under: currentSampling(), changed: map[plan.Node]bool{}}
}

// current returns f's plan, up to date. Frames that need no change keep their nodes, so what was shared stays shared.
func (r *rebinder) current(f *Frame) (plan.Node, error) {
	bound := f.binding()
	if bound.err != nil || bound.under == r.under && !r.sourceChanged(bound.node) {
		return bound.node, bound.err
	}
	nodes := make([]plan.Node, len(f.inputs))
	for i, input := range f.inputs {
		var err error
		if nodes[i], err = r.current(input); err != nil {
			return nil, err
		}
	}
	node, err := f.build(nodes)
	if err != nil {
		return nil, err // not kept: the source may change back
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.bound = binding{node: node, under: r.under}
	return node, nil
}

func (r *rebinder) sourceChanged(n plan.Node) bool {
	changed, known := r.changed[n]
	if known {
		return changed
	}
	if scan, ok := n.(*plan.Scan); ok {
		changed = !scan.Source.Schema().Equal(plan.Schema(scan))
	}
	for _, input := range n.Inputs() {
		changed = changed || r.sourceChanged(input)
	}
	r.changed[n] = changed
	return changed
}

// eachFrame calls visit once for every frame that the roots are made of.
func eachFrame(visit func(*Frame), roots ...*Frame) {
	seen := map[*Frame]bool{}
	var walk func([]*Frame)
	walk = func(frames []*Frame) {
		for _, f := range frames {
			if !seen[f] {
				seen[f] = true
				visit(f)
				walk(f.inputs)
			}
		}
	}
	walk(roots)
}
