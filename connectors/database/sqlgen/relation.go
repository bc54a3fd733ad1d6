package sqlgen

import (
	"slices"
	"strconv"
	"strings"

	"github.com/rowmill/rowmill/connectors/database/dialect"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
)

// value is the SQL of an expression, within one SELECT.
type value struct {
	sql string
	t   types.Type
	// atomic says that the text can be an operand without parentheses.
	atomic bool
	// computed says that the text is more than a way of reading a column, so that it is named before it is used.
	computed bool
	// fallible says that computing the value, here or in a step below, may fail.
	fallible bool
	// bare, unless empty, is a shorter spelling of a number, for where the operand beside it settles its type.
	bare string
	// sources are the stored columns that the value is a copy of.
	sources []Use
}

func (v value) operand() string {
	if v.atomic {
		return v.sql
	}
	return "(" + v.sql + ")"
}

type output struct {
	column plan.Column
	value  value
}

type orderKey struct {
	value                  value
	descending, nullsFirst bool
}

// relation is a SELECT that is still being put together.
type relation struct {
	outputs        []output
	from           string
	where, groupBy []string
	// order is the order that the rows are meant to have. It is written only where it matters.
	order []orderKey
	// total says that no two rows tie in that order.
	total bool
	// hiddenOrder says that the rows have an order that the user's own SQL gave them, which cannot be repeated.
	hiddenOrder bool
	// limit is the clause that cuts the rows.
	limit string
	// sealed says that the SELECT groups or has windows, so that further work needs a SELECT around it.
	sealed bool
	// joined says that from names more than one table.
	joined bool
	// narrowed says that some step below drops rows.
	narrowed bool
}

func (r *relation) lookup(id plan.ColumnID) (value, bool) {
	i := slices.IndexFunc(r.outputs, func(o output) bool { return o.column.ID == id })
	if i < 0 {
		return value{}, false
	}
	return r.outputs[i].value, true
}

// reads reports whether test holds for any column that the expressions read.
func (r *relation) reads(exprs []plan.Expr, test func(value) bool) bool {
	found := false
	for _, e := range exprs {
		plan.EachColumn(e, func(c plan.Column) {
			v, _ := r.lookup(c.ID)
			found = found || test(v)
		})
	}
	return found
}

func isComputed(v value) bool { return v.computed }

// open returns r in a form in which the expressions can be evaluated for each of its rows.
func (w *writer) open(r *relation, exprs ...plan.Expr) *relation {
	if r.sealed || r.limit != "" || r.reads(exprs, isComputed) {
		return w.wrap(r, "")
	}
	return r
}

// plain returns r as a table that is simply read.
func (w *writer) plain(r *relation) *relation {
	busy := slices.ContainsFunc(r.outputs, func(o output) bool { return o.value.computed }) ||
		slices.ContainsFunc(r.order, func(k orderKey) bool { return k.value.computed })
	if busy || r.joined || len(r.where) > 0 {
		return w.wrap(r, "")
	}
	return w.open(r)
}

// wrap finishes r's SELECT, and returns a new one that reads it. Without a limit of its own, it ends in fence.
func (w *writer) wrap(r *relation, fence string) *relation {
	alias := w.alias()
	outer := &relation{total: r.total, hiddenOrder: r.hiddenOrder, narrowed: r.narrowed}
	var items []string
	taken, exported := map[string]bool{}, map[string]string{}
	export := func(v value, wanted string) value {
		name, ok := exported[v.sql]
		if !ok {
			name = w.freeName(wanted, taken)
			exported[v.sql], items = name, append(items, selectItem(v.sql, name))
		}
		return value{sql: alias + "." + name, t: v.t, atomic: true, fallible: v.fallible, sources: v.sources}
	}
	for _, o := range r.outputs {
		outer.outputs = append(outer.outputs, output{o.column, export(o.value, o.column.Name)})
	}
	for _, key := range r.order {
		key.value = export(key.value, "sort_key")
		outer.order = append(outer.order, key)
	}
	if r.limit != "" {
		outer.from = w.subquery(w.selectText(r, items, true, " "), alias)
	} else {
		outer.from = w.subquery(strings.TrimSpace(w.selectText(r, items, false, " ")+" "+fence), alias)
	}
	return outer
}

// subquery returns what stands for a query in FROM.
func (w *writer) subquery(sql, alias string) string {
	w.size += len(sql)
	if !w.d.With {
		return "(" + sql + ") " + alias
	}
	w.steps = append(w.steps, alias+" as ("+sql+")")
	return alias
}

func selectItem(sql, name string) string {
	if table, rest, _ := strings.Cut(sql, "."); rest == name && isWord(table) {
		return sql
	}
	return sql + " as " + name
}

func (w *writer) selectText(r *relation, items []string, sorted bool, gap string) string {
	if len(items) == 0 {
		items = []string{"1 as one"}
	}
	clauses := []string{"select " + strings.Join(items, ", "), "from " + r.from}
	if len(r.where) > 0 {
		clauses = append(clauses, "where "+strings.Join(r.where, " and "))
	}
	if len(r.groupBy) > 0 {
		clauses = append(clauses, "group by "+strings.Join(r.groupBy, ", "))
	}
	if sorted && len(r.order) > 0 {
		clauses = append(clauses, "order by "+w.orderText(r.order))
	}
	if r.limit != "" {
		clauses = append(clauses, r.limit)
	}
	return strings.Join(clauses, gap)
}

// orderText spells keys whose types are known to have an Ordering.
func (w *writer) orderText(keys []orderKey) string {
	var terms []string
	for _, key := range keys {
		term, nulls, nullRank := dialect.Fill(w.d.Ordering.Of(key.value.t), key.value.operand()), " nulls last", "1 else 0"
		if key.descending {
			term += " desc"
		}
		if key.nullsFirst {
			nulls, nullRank = " nulls first", "0 else 1"
		}
		if w.d.NullOrder {
			terms = append(terms, term+nulls)
		} else {
			terms = append(terms, "case when "+key.value.operand()+" is null then "+nullRank+" end", term)
		}
	}
	return strings.Join(terms, ", ")
}

func (w *writer) alias() string {
	w.aliases++
	return w.prefix + strconv.Itoa(w.aliases)
}

// freeName returns a quoted name that every server accepts, and that differs from those taken even without case.
func (w *writer) freeName(wanted string, taken map[string]bool) string {
	const longest = 26
	if wanted = strings.TrimPrefix(wanted, "#"); !isWord(wanted) || len(wanted) > longest {
		wanted = "c"
	}
	name := wanted
	for n := len(taken); taken[strings.ToLower(name)]; n++ {
		name = wanted + "_" + strconv.Itoa(n)
	}
	taken[strings.ToLower(name)] = true
	return w.d.Quote + name + w.d.Quote
}

// isWord reports whether name is an ASCII letter, followed by letters, digits and underscores.
func isWord(name string) bool {
	for i, c := range []byte(name) {
		if letter := c|0x20 >= 'a' && c|0x20 <= 'z'; !letter && (i == 0 || c != '_' && (c < '0' || c > '9')) {
			return false
		}
	}
	return name != ""
}
