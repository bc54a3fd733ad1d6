package push

import (
	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/plan"
)

// placeParts pushes what it can of a filter or projection that cannot be pushed whole. It returns the local rest,
// over the scan of a query, or nil if no part can be pushed.
func (s *splitter) placeParts(n plan.Node) plan.Node {
	engine := s.homes[n].engine
	if engine == nil {
		return nil
	}
	switch n := n.(type) {
	case *plan.Filter:
		return splitFilter(engine, n)
	case *plan.Project:
		return splitProject(engine, n)
	}
	return nil
}

func splitFilter(engine driver.Engine, n *plan.Filter) plan.Node {
	var pushed, kept []plan.Expr
	for _, condition := range plan.Conjuncts(n.Predicate) {
		// A condition that can fail must not overtake one that guards it.
		overtakes := len(kept) > 0 && plan.IsFallible(condition)
		if !overtakes && accepts(engine, &plan.Filter{Step: n.Step, Input: n.Input, Predicate: condition}) {
			pushed = append(pushed, condition)
		} else {
			kept = append(kept, condition)
		}
	}
	if len(pushed) == 0 || len(kept) == 0 {
		return nil
	}
	remote := &plan.Filter{Step: n.Step, Input: n.Input, Predicate: plan.And(pushed...)}
	query, err := engine.Push(remote)
	if err != nil {
		return nil
	}
	return &plan.Filter{Step: n.Step, Input: scanOf(remote, query), Predicate: plan.And(kept...)}
}

func splitProject(engine driver.Engine, n *plan.Project) plan.Node {
	remote := &plan.Project{Step: n.Step, Input: n.Input}
	rest := &plan.Project{Step: n.Step}
	fetched, computed := map[plan.ColumnID]bool{}, false
	fetch := func(column plan.Column) {
		if !fetched[column.ID] {
			fetched[column.ID] = true
			remote.Items = append(remote.Items, plan.Named{Column: column, Expr: column})
		}
	}
	for _, item := range n.Items {
		if len(plan.Operands(item.Expr)) > 0 && accepts(engine, &plan.Project{Step: n.Step, Input: n.Input, Items: []plan.Named{item}}) {
			remote.Items, computed = append(remote.Items, item), true
			item.Expr = item.Column
		} else {
			plan.EachColumn(item.Expr, fetch)
		}
		rest.Items = append(rest.Items, item)
	}
	if !computed {
		return nil
	}
	query, err := engine.Push(remote)
	if err != nil {
		return nil
	}
	rest.Input = scanOf(remote, query)
	return rest
}

func accepts(engine driver.Engine, n plan.Node) bool {
	_, err := engine.Push(n)
	return err == nil
}
