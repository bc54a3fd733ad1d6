package sqlgen

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/rowmill/rowmill/connectors/database/dialect"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
)

func (w *writer) scan(n *plan.Scan, ordered bool) *relation {
	table := n.Source.(Table)
	stored, alias := table.Stored(), w.alias()
	r := &relation{from: stored.From() + " " + alias, hiddenOrder: ordered && stored.Ordered, narrowed: stored.IsQuery}
	w.size += len(stored.SQL)
	for i, field := range n.Fields {
		column := stored.Columns[field]
		v := value{sql: alias + "." + column.Name, t: n.Out[i].T, atomic: true, sources: []Use{{table, field}}}
		if column.Read != "" {
			v.sql, v.atomic = dialect.Fill(column.Read, v.sql), isAtomic(column.Read)
		}
		r.outputs = append(r.outputs, output{n.Out[i], v})
	}
	return r
}

func (w *writer) filter(n *plan.Filter, ordered bool) (*relation, error) {
	r, err := w.node(n.Input, ordered)
	if err != nil {
		return nil, err
	}
	for _, condition := range plan.Conjuncts(n.Predicate) {
		// A server tests conditions in any order, so one that can fail is kept from the rows that others drop.
		fallible := plan.IsFallible(condition) || r.reads([]plan.Expr{condition}, func(v value) bool { return v.fallible })
		if fallible && r.narrowed && w.d.Fence != "" {
			r = w.wrap(r, w.d.Fence)
		}
		r = w.open(r, condition)
		test, err := w.condition(r, condition)
		if err != nil {
			return nil, err
		}
		r.where, r.narrowed = append(r.where, conjunct(test, condition)), true
	}
	return r, nil
}

// narrow applies those of the hints that the server can test, or can test a wider form of.
func (w *writer) narrow(r *relation, hints []plan.Expr) *relation {
	for _, hint := range plan.Conjuncts(plan.And(hints...)) {
		write := func() (value, error) { return w.condition(r, hint) }
		if call, ok := hint.(*plan.Call); ok && w.d.Wider(call.Name, call.Args...) != "" {
			write = func() (value, error) { return w.apply(r, w.d.Wider(call.Name, call.Args...), types.Bool, call.Args...) }
		}
		if test, err := write(); err == nil && !test.fallible {
			r = w.open(r, hint)
			test, _ = write()
			r.where = append(r.where, conjunct(test, hint))
		}
	}
	return r
}

// conjunct spells a condition that is to stand beside AND.
func conjunct(test value, e plan.Expr) string {
	if call, ok := e.(*plan.Call); ok && (comparisons[call.Name] || call.Name == "in") {
		return test.sql
	}
	return test.operand()
}

func (w *writer) project(n *plan.Project, ordered bool) (*relation, error) {
	r, err := w.node(n.Input, ordered)
	if err != nil {
		return nil, err
	}
	return w.compute(r, n.Items, false)
}

// compute gives r the items as its outputs, after those that it has if it is to keep them.
func (w *writer) compute(r *relation, items []plan.Named, keep bool) (*relation, error) {
	var work []plan.Expr
	for _, item := range items {
		if _, copied := item.Expr.(plan.Column); !copied {
			work = append(work, item.Expr)
		}
	}
	if len(work) > 0 || len(items) == 0 && !keep {
		r = w.open(r, work...)
	}
	var outputs []output
	if keep {
		outputs = slices.Clone(r.outputs)
	}
	for _, item := range items {
		var v value
		if column, copied := item.Expr.(plan.Column); copied {
			v, _ = r.lookup(column.ID)
		} else {
			var err error
			if v, err = w.expr(r, item.Expr); err != nil {
				return nil, err
			}
			v.computed, v.bare = true, ""
		}
		outputs = append(outputs, output{item.Column, v})
	}
	r.outputs = outputs
	return r, nil
}

func (w *writer) sort(n *plan.Sort, ordered bool) (*relation, error) {
	if n.Assert {
		return nil, errors.New("only the rows as they arrive can be checked for their order")
	}
	if !ordered && n.Top <= 0 {
		return w.node(n.Input, false)
	}
	r, err := w.node(n.Input, true)
	if err != nil {
		return nil, err
	}
	if r.hiddenOrder {
		return nil, errHiddenOrder
	}
	r = w.open(r, plan.Exprs(n)...)
	keys, err := w.orderKeys(r, n.Keys)
	if err != nil {
		return nil, err
	}
	r.order = thenBy(keys, r.order) // the sort is stable
	if n.Top > 0 {
		return w.limit(r, 0, n.Top)
	}
	return r, nil
}

// orderKeys writes the keys that are not constant. A server would read a constant as a position.
func (w *writer) orderKeys(r *relation, keys []plan.SortKey) ([]orderKey, error) {
	var written []orderKey
	for _, key := range keys {
		if isConstant(key.Expr) {
			continue
		}
		v, err := w.expr(r, key.Expr)
		if err == nil {
			_, err = w.form(v, '<')
		}
		if err != nil {
			return nil, err
		}
		written = thenBy(written, []orderKey{{v, key.Descending, key.NullsFirst}})
	}
	return written, nil
}

func isConstant(e plan.Expr) bool {
	return !plan.IsVolatile(e) && !plan.Contains(e, func(part plan.Expr) bool { _, ok := part.(plan.Column); return ok })
}

// thenBy returns the keys, followed by those of more that could still break a tie.
func thenBy(keys, more []orderKey) []orderKey {
	keys = slices.Clip(keys)
	for _, key := range more {
		if !slices.ContainsFunc(keys, func(k orderKey) bool { return k.value.sql == key.value.sql }) {
			keys = append(keys, key)
		}
	}
	return keys
}

func (w *writer) limitNode(n *plan.Limit) (*relation, error) {
	r, err := w.node(n.Input, true)
	if err != nil {
		return nil, err
	}
	return w.limit(r, n.Offset, n.Count)
}

func (w *writer) limit(r *relation, offset, count int64) (*relation, error) {
	if r.hiddenOrder {
		return nil, errHiddenOrder
	}
	if count < 0 {
		count = math.MaxInt64 - offset
	}
	template := w.d.Limit
	if offset > 0 {
		template = w.d.Offset
	}
	if template == "" {
		return nil, w.lacks("a limit")
	}
	if w.d.MaxLimit > 0 && count > w.d.MaxLimit-offset {
		return nil, w.lacks("an offset without a limit, or a limit above %d", w.d.MaxLimit)
	}
	if r.limit != "" {
		r = w.wrap(r, "")
	}
	r.limit, r.narrowed = dialect.Fill(template, strconv.FormatInt(count, 10), strconv.FormatInt(offset, 10)), true
	return r, nil
}

// number gives r an order without ties that agrees with the one it has, so that every later step sees the same one.
func (w *writer) number(r *relation) (*relation, error) {
	template := w.d.Aggregate("row_number")
	switch {
	case r.hiddenOrder:
		return nil, errHiddenOrder
	case r.total:
		return r, nil
	case template == "":
		return nil, w.lacks("keeping the order of rows")
	}
	r = w.open(r)
	over := " over (" + w.d.AnyOrder + ")"
	if len(r.order) > 0 {
		over = " over (order by " + w.orderText(r.order) + ")"
	}
	position := value{sql: strings.ReplaceAll(template, "{over}", over), t: types.Int64, computed: true}
	r.order, r.total = []orderKey{{value: position}}, true
	return w.wrap(r, ""), nil
}

func (w *writer) union(n *plan.Union, ordered bool) (*relation, error) {
	parts, sorted := make([]*relation, len(n.From)), false
	for i, input := range n.From {
		r, err := w.node(input, ordered)
		if err == nil && ordered && (len(r.order) > 0 || r.hiddenOrder) {
			if r, err = w.number(r); err == nil && len(r.order) > 1 {
				r.total = false // only a single key fits the shared column
				r, err = w.number(r)
			}
			sorted = true
		}
		if err != nil {
			return nil, err
		}
		if !ordered && r.limit == "" {
			r.order = nil
		}
		if r.limit != "" {
			r = w.wrap(r, "")
		}
		parts[i] = r
	}
	alias, columns := w.alias(), slices.Clone(n.Out)
	if ordered {
		columns = append(columns, hidden("part"))
	}
	if sorted {
		columns = append(columns, hidden("position"))
	}
	all, names, taken := &relation{narrowed: true}, make([]string, len(columns)), map[string]bool{}
	for i, column := range columns {
		names[i] = w.freeName(column.Name, taken)
		v := value{sql: alias + "." + names[i], t: column.T, atomic: true}
		if i >= len(n.Out) {
			all.order = append(all.order, orderKey{value: v})
			continue
		}
		for _, part := range parts {
			v.sources, v.fallible = append(v.sources, part.outputs[i].value.sources...), v.fallible || part.outputs[i].value.fallible
		}
		all.outputs = append(all.outputs, output{column, v})
	}
	selects := make([]string, len(parts))
	for i, part := range parts {
		var texts []string
		for _, o := range part.outputs {
			texts = append(texts, o.value.sql)
		}
		texts = append(texts, strconv.Itoa(i), "0")
		if len(part.order) > 0 {
			texts[len(texts)-1] = part.order[0].value.sql
		}
		for j, name := range names {
			texts[j] = selectItem(texts[j], name)
		}
		selects[i] = w.selectText(part, texts[:len(names)], false, " ")
	}
	all.from = w.subquery(strings.Join(selects, " union all "), alias)
	return all, nil
}

// uncappedRows is the MaxRows from which on a step is left to a database, whose size is its own affair.
const uncappedRows = 1_000_000_000

func checkCap(maxRows int64) error {
	if maxRows > 0 && maxRows < uncappedRows {
		return fmt.Errorf("its limit of %d rows is enforced here", maxRows)
	}
	return nil
}

// fewCopies is the most copies of a row that are written out as a list, which any server can join.
const fewCopies = 400

func (w *writer) expand(n *plan.Expand, ordered bool) (*relation, error) {
	if err := checkCap(n.MaxRows); err != nil {
		return nil, err
	}
	r, err := w.node(n.Input, ordered)
	if err == nil && ordered && (len(r.order) > 0 || r.hiddenOrder) {
		r, err = w.number(r)
	}
	if err != nil {
		return nil, err
	}
	index := value{t: types.Int64}
	if copies := constantCount(n.Count); w.d.Expand == "" && w.d.With && copies > 0 && copies <= fewCopies {
		if ordered {
			if r, err = w.number(r); err != nil { // the server may put the list on the outside of its loop
				return nil, err
			}
		}
		selects := make([]string, copies)
		for i := range selects {
			selects[i] = "select " + strconv.Itoa(i) + " as i"
		}
		r = w.open(r)
		alias := w.alias()
		r.from += " cross join " + w.subquery(strings.Join(selects, " union all "), alias)
		index.sql, index.atomic = alias+".i", true
	} else if r, index.sql, err = w.expandBy(r, n.Count); err != nil {
		return nil, err
	}
	r.outputs, r.joined, r.narrowed = append(r.outputs, output{n.Index, index}), true, true
	if len(r.order) > 0 {
		r.order = thenBy(r.order, []orderKey{{value: index}})
	}
	return r, nil
}

func constantCount(count plan.Expr) int64 {
	if literal, ok := count.(*plan.Literal); ok {
		n, _ := literal.Value.(int64)
		return n
	}
	return 0
}

// expandBy applies the dialect's own way of repeating rows, and returns the SQL of the index.
func (w *writer) expandBy(r *relation, count plan.Expr) (*relation, string, error) {
	if w.d.Expand == "" {
		return nil, "", w.lacks("repeating each row a number of times")
	}
	copies := hidden("copies")
	r, err := w.compute(r, []plan.Named{{Column: copies, Expr: count}}, true)
	if err != nil {
		return nil, "", err
	}
	r = w.wrap(r, w.d.Fence) // or the server would compute the row again for each copy
	v, err := w.expr(r, copies)
	if err != nil {
		return nil, "", err
	}
	alias := w.alias()
	r.from += " " + dialect.Fill(w.d.Expand, v.operand(), alias)
	r.where, r.outputs = append(r.where, v.operand()+" > 0"), r.outputs[:len(r.outputs)-1]
	return r, dialect.Fill(w.d.ExpandIndex, alias), nil
}
