package dbtest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/dataflow/types"
)

// RandomPipelines checks that chains of verbs give the same rows on the database's tables as on the same rows in memory.
func (s Suite) RandomPipelines(t *testing.T) {
	var tables []twins
	for i, rows := range []int{40, 9} {
		local := randomTable(rand.New(rand.NewPCG(uint64(i), 1)), rows)
		tables = append(tables, twins{s.load(t, fmt.Sprint("check_random", i), local), local})
	}
	first, count := fromEnvironment("ROWMILL_SEED", 0), fromEnvironment("ROWMILL_PIPELINES", s.Pipelines)
	whole, failures := 0, 0
	for seed := first; seed < first+count && failures < 5; seed++ {
		g := &generator{Rand: rand.New(rand.NewPCG(uint64(seed), 2)), tables: tables}
		p := g.pipeline(1 + g.IntN(6))
		if isPushed(t, p.remote) {
			whole++
		}
		want, localErr := collect(t, p.local)
		got, err := collect(t, p.remote)
		if !p.ordered {
			slices.Sort(got)
			slices.Sort(want)
		}
		if difference := differ(got, want, exactly); difference != "" || err != nil || localErr != nil {
			t.Errorf("seed %d: %s\n%s; errors: %v, and locally %v\n%s", seed, p.text, difference, err, localErr, p.remote.Explain())
			failures++
		}
	}
	t.Logf("%d of %d pipelines ran wholly in the database", whole, count)
	if count >= 20 && whole == 0 && s.DB.Dialect() != "ansi" {
		t.Error("no pipeline was pushed down")
	}
}

// randomTable has few distinct values, so that keys repeat, and floats whose sums are exact in any order.
func randomTable(r *rand.Rand, count int) *dataflow.Frame {
	start := time.Date(2021, 3, 13, 22, 0, 0, 0, time.UTC)
	rows := make([][]any, count)
	for i := range rows {
		at := start.Add(time.Duration(r.IntN(12)) * 35 * time.Minute)
		rows[i] = []any{
			r.IntN(7) - 3, r.IntN(4), float64(r.IntN(17)-8) / 4, []string{"a", "A", "a ", "b", "é", "e", ""}[r.IntN(7)], r.IntN(2) == 0,
			start.AddDate(0, r.IntN(3), 0).Format(time.DateOnly), at, at.Add(time.Duration(r.IntN(6)-1) * 40 * time.Minute), fmt.Sprintf("%d.25", r.IntN(4)),
		}
		for j := range rows[i] {
			if r.IntN(6) == 0 {
				rows[i][j] = nil
			}
		}
	}
	return dataflow.FromRows("n int64, k int32, x float64, s string, b bool, d date, up timestamp, down timestamp, price decimal(8,2)", rows...)
}

type pipeline struct {
	twins
	text string
	// ordered says that the order of the rows is determined.
	ordered bool
}

type generator struct {
	*rand.Rand
	tables []twins
	names  int
}

func (g *generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g *generator) name() string {
	g.names++
	return fmt.Sprint("v", g.names)
}

func (g *generator) pipeline(steps int) pipeline {
	i := g.IntN(len(g.tables))
	p := pipeline{twins: g.tables[i], text: fmt.Sprint("table", i)}
	if g.IntN(3) == 0 {
		p = g.sortAll(p)
	}
	for range steps {
		if next := g.step(p); next.local.Err() == nil && len(next.local.Schema()) < 30 {
			p = next
		}
	}
	return p
}

func (p pipeline) with(ordered bool, text string, step func(*dataflow.Frame) *dataflow.Frame) pipeline {
	return pipeline{p.then(step), p.text + "." + text, ordered}
}

func (g *generator) sortAll(p pipeline) pipeline {
	keys := p.local.Schema().Names()
	g.Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
	list := strings.Join(keys, g.direction()+", ")
	return p.with(true, "Sort("+list+")", func(f *dataflow.Frame) *dataflow.Frame { return f.Sort(list) })
}

func (g *generator) direction() string {
	return g.pick("", "", " desc", " nulls first", " desc nulls last")
}

func (g *generator) step(p pipeline) pipeline {
	type frame = dataflow.Frame
	e := expressions{g, p.local.Schema()}
	verb := func(ordered bool, name, text string, apply func(*frame, string, ...any) *frame) pipeline {
		return p.with(ordered, name+"("+text+")", func(f *frame) *frame { return apply(f, text) })
	}
	switch g.IntN(16) {
	case 0, 1:
		return verb(p.ordered, "Filter", e.condition(2), (*frame).Filter)
	case 2, 3:
		return verb(p.ordered, "Derive", e.anything(2)+" as "+g.pick(g.name(), e.column()), (*frame).Derive)
	case 4:
		return verb(p.ordered, "Select", e.column()+", "+e.anything(1)+" as "+g.name(), (*frame).Select)
	case 5:
		return verb(p.ordered, "Sort", e.key()+g.direction(), (*frame).Sort)
	case 6:
		if !p.ordered {
			p = g.sortAll(p)
		}
		skip, count := int64(g.IntN(2)*3), int64(g.IntN(20))
		return p.with(true, fmt.Sprintf("Offset(%d).Limit(%d)", skip, count), func(f *frame) *frame { return f.Offset(skip).Limit(count) })
	case 7, 8:
		keys, aggregates := g.pick("", e.column(), e.column()+", "+e.key()+" as "+g.name()), e.aggregate()+" as "+g.name()+", "+e.aggregate()+" as "+g.name()
		return p.with(false, "GroupBy("+keys+").Agg("+aggregates+")", func(f *frame) *frame { return f.GroupBy(keys).Agg(aggregates) })
	case 9:
		keys := ""
		if p.ordered {
			keys = e.column()
		}
		return p.with(false, "Distinct("+keys+")", func(f *frame) *frame { return f.Distinct(keys) })
	case 10, 11:
		return verb(p.ordered, "Derive", e.window(p.ordered)+" as "+g.name(), (*frame).Derive)
	case 12, 13:
		return g.join(p)
	case 14:
		other := p.with(p.ordered, "…", func(f *frame) *frame { return f })
		if g.IntN(2) == 0 {
			other = g.pipeline(1)
		}
		return pipeline{twins{p.remote.Union(other.remote), p.local.Union(other.local)}, p.text + ".Union(" + other.text + ")", false}
	}
	return g.reshape(p, e)
}

func (g *generator) reshape(p pipeline, e expressions) pipeline {
	switch g.IntN(3) {
	case 0:
		return p.with(p.ordered, "Burst(up, down)", func(f *dataflow.Frame) *dataflow.Frame { return f.Burst("up", "down", time.Hour) })
	case 1:
		key, value := e.column(), "sum("+e.of(types.KindInt64, 1)+")"
		return p.with(false, "GroupBy("+key+").PivotOn(s, "+value+")", func(f *dataflow.Frame) *dataflow.Frame {
			return f.GroupBy(key).PivotOn("s", value, "a", "A")
		})
	}
	key, value := g.name(), g.name()
	return p.with(p.ordered, "Unpivot(n, k)", func(f *dataflow.Frame) *dataflow.Frame {
		return f.Unpivot(dataflow.Key(key), dataflow.Values(value, "n, k"))
	})
}

func (g *generator) join(p pipeline) pipeline {
	type frame = dataflow.Frame
	other := g.pipeline(g.IntN(2))
	kind := g.pick("Join", "LeftJoin", "RightJoin", "FullJoin", "SemiJoin", "AntiJoin", "CrossJoin")
	keyKind := []types.Kind{types.KindInt64, types.KindString, types.KindFloat64, types.KindDate}[g.IntN(4)]
	key, value := g.name(), g.name()
	right := expressions{g, other.local.Schema()}
	items := right.of(keyKind, g.IntN(2)) + " as " + key + ", " + right.of(types.KindInt64, 1) + " as " + value
	other = other.with(other.ordered, "Select("+items+")", func(f *frame) *frame { return f.Select(items) })
	left := expressions{g, p.local.Schema()}
	on := "(" + left.of(keyKind, g.IntN(2)) + g.pick(") = ", ") = ", ") is not distinct from ") + key + g.pick("", " and "+left.of(types.KindInt64, 0)+" < "+value)
	join := map[string]func(*frame, *frame, string, ...any) *frame{
		"Join": (*frame).Join, "LeftJoin": (*frame).LeftJoin, "RightJoin": (*frame).RightJoin, "FullJoin": (*frame).FullJoin,
		"SemiJoin": (*frame).SemiJoin, "AntiJoin": (*frame).AntiJoin,
		"CrossJoin": func(left, right *frame, _ string, _ ...any) *frame { return left.CrossJoin(right) },
	}[kind]
	ordered := p.ordered && (kind == "SemiJoin" || kind == "AntiJoin" || kind == "CrossJoin" && other.ordered)
	return pipeline{twins{join(p.remote, other.remote, on), join(p.local, other.local, on)}, p.text + "." + kind + "(" + other.text + ", " + on + ")", ordered}
}
