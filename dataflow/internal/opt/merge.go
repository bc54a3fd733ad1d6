package opt

import "github.com/rowmill/rowmill/dataflow/plan"

// maxInlinedParts bounds the expressions that merging builds up.
const maxInlinedParts = 64

// mergeProjections folds a projection into the projection or the grouping that reads it, where nothing is then
// computed twice, and removes the projections that do nothing.
func mergeProjections(g *graph) []plan.Node {
	return g.bottomUp(func(n plan.Node) plan.Node {
		switch n.(type) {
		case *plan.Project, *plan.Aggregate:
			if inner, ok := n.Inputs()[0].(*plan.Project); ok && !g.shared[inner] {
				n = inlined(n, inner)
			}
		}
		project, ok := n.(*plan.Project)
		if !ok {
			return n
		}
		if scan, ok := project.Input.(*plan.Scan); ok && !g.shared[scan] {
			return scanned(project, scan)
		}
		if changesNothing(project) {
			return project.Input
		}
		return n
	})
}

func inlined(reader plan.Node, inner *plan.Project) plan.Node {
	defined := definitions(inner.Items)
	if defined == nil {
		return plan.WithInputs(reader, inner.Input)
	}
	used, repeats, computes := plan.IDSet{}, false, false
	for _, e := range plan.Exprs(reader) {
		computes = computes || !isLeaf(e)
		plan.EachColumn(e, func(column plan.Column) {
			if value, ok := defined[column.ID]; ok && !isLeaf(value) {
				repeats = repeats || used[column.ID] || !isLeaf(e) && (!within(value, maxInlinedParts) || plan.VariesByRow(value))
				used[column.ID] = true
			}
		})
	}
	if repeats {
		return reader
	}
	merged := plan.WithInputs(plan.MapExprs(reader, func(e plan.Expr) plan.Expr { return plan.Substitute(e, defined) }), inner.Input)
	if project, ok := merged.(*plan.Project); ok && len(used) > 0 {
		project.Step = mergedStep(inner.Step, project.Step, computes)
	}
	return merged
}

// mergedStep names a projection after the steps that compute something in it, so that an error there can be traced.
func mergedStep(inner, outer plan.Step, outerComputes bool) plan.Step {
	const longest = 200
	switch {
	case !outerComputes || inner == outer || len(inner.Detail) > longest:
		return inner
	case inner.Verb != outer.Verb:
		return plan.Step{Verb: inner.Verb, Detail: inner.Detail + "; " + outer.Verb + " " + outer.Detail}
	}
	return plan.Step{Verb: inner.Verb, Detail: inner.Detail + "; " + outer.Detail}
}

func changesNothing(project *plan.Project) bool {
	for i := range project.Items {
		if !passes(&project.Items[i]) {
			return false
		}
	}
	return sameColumns(project.Columns(), project.Input.Columns())
}

// scanned returns a scan that gives a projection's columns itself, if they are just the scan's under other IDs.
func scanned(project *plan.Project, scan *plan.Scan) plan.Node {
	if len(project.Items) != len(scan.Out) || scan.Hints != nil {
		return project
	}
	for i := range project.Items {
		item := &project.Items[i]
		if column, ok := item.Expr.(plan.Column); !ok || column.ID != scan.Out[i].ID || item.Column.Name != scan.Out[i].Name {
			return project
		}
	}
	direct := *scan
	direct.Out = project.Columns()
	return &direct
}
