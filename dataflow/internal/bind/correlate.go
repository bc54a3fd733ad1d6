package bind

import (
	"slices"

	"github.com/rowmill/rowmill/dataflow/plan"
)

// correlation is how a subquery is computed at once for all the rows that ask it. The zero value is for one
// that reads nothing of them.
//
// Where its only ties are equalities in WHERE, its rows are grouped by their side of each. Otherwise they are paired
// with the domain: every distinct combination of the enclosing query's columns that it reads.
type correlation struct {
	domain plan.Node
	// keys join the enclosing query's rows, on the left, to the groups.
	keys []plan.JoinKey
	// own computes the groups if there is no domain.
	own []plan.Named
}

func (c correlation) groups() (groups []plan.Column) {
	for _, key := range c.keys {
		groups = append(groups, key.Right.(plan.Column))
	}
	return groups
}

func (k *block) isImport(id plan.ColumnID) bool {
	return slices.ContainsFunc(k.imports, func(i plan.Named) bool { return i.Column.ID == id })
}

func (k *block) readsImport(e plan.Expr) bool {
	return k.imports != nil && plan.SidesOf(e, k.isImport)&plan.LeftSide != 0
}

func (k *block) readsOwnColumn(e plan.Expr) bool {
	return plan.SidesOf(e, k.isImport)&plan.RightSide != 0
}

// exported puts an expression back in terms of the enclosing query's columns.
func (k *block) exported(e plan.Expr) plan.Expr {
	values := make(map[plan.ColumnID]plan.Expr, len(k.imports))
	for _, i := range k.imports {
		values[i.Column.ID] = i.Expr
	}
	return plan.Substitute(e, values)
}

// byEquality returns the correlation that needs no domain, if there is one.
func (s *selection) byEquality() (c correlation, ok bool) {
	if s.needsDomain {
		return c, false
	}
	for _, condition := range s.where.plain {
		if !s.readsImport(condition) {
			continue
		}
		key, ok := plan.AsJoinKey(condition, s.isImport)
		if !ok {
			return c, false
		}
		group := plan.NewColumn("key", key.Right.Type())
		c.own = append(c.own, plan.Named{Column: group, Expr: key.Right})
		c.keys = append(c.keys, plan.JoinKey{Left: s.exported(key.Left), Right: group, NullsMatch: key.NullsMatch})
	}
	return c, true
}

// correlate chooses how to compute the subquery for the rows of outer.
func (s *selection) correlate(outer plan.Node) correlation {
	if s.imports == nil {
		return correlation{}
	}
	// An aggregate without keys has a row even for values that match nothing, and only a domain lists those.
	if c, ok := s.byEquality(); ok && (!s.grouped || len(s.keys) > 0) {
		return c
	}
	c := correlation{domain: &plan.Aggregate{Step: s.selectStep, Input: outer, Keys: s.imports}}
	for _, i := range s.imports {
		c.keys = append(c.keys, plan.JoinKey{Left: i.Expr, Right: i.Column, NullsMatch: true})
	}
	return c
}

// chosenRows returns the rows that pass WHERE, with the groups.
func (s *selection) chosenRows(c correlation) plan.Node {
	if c.domain != nil {
		return s.where.attach(&plan.Join{Step: s.selectStep, Left: s.from, Right: c.domain}, c.groups())
	}
	where := s.where
	where.plain = slices.DeleteFunc(slices.Clone(where.plain), s.readsImport)
	if c.own == nil {
		return where.attach(s.from, nil)
	}
	return extended(where.step, where.attach(s.from, nil), c.own...)
}

// padded gives an aggregate a row for each value of the domain that had none.
func (s *selection) padded(domain plan.Node, aggregate *plan.Aggregate) plan.Node {
	inner := renumbered(aggregate.Step, aggregate)
	groups, columns := domain.Columns(), inner.Columns()
	join := &plan.Join{Step: aggregate.Step, Kind: plan.Left, Left: domain, Right: inner, Keys: matching(groups, columns)}
	items := plan.Passed(groups)
	for i, call := range aggregate.Calls {
		column := call.Column
		call.Column = columns[len(groups)+i]
		items = append(items, plan.Named{Column: column, Expr: s.overNoRows(call)})
	}
	return &plan.Project{Step: aggregate.Step, Input: join, Items: items}
}
