package bind

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/internal/opt"
	"github.com/rowmill/rowmill/dataflow/internal/syntax"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

var step = plan.Step{Verb: "Test"}

func tableOf(columns string) plan.Node {
	schema, err := types.ParseSchema(columns)
	if err != nil {
		panic(err)
	}
	return plan.NewScan(step, &driver.Memory{Table: &vec.Table{Schema: schema}})
}

// oneTable answers to every name.
type oneTable struct{ plan.Node }

func (t oneTable) Named(int, []string) (plan.Node, error) { return t.Node, nil }

func (t oneTable) Open(int, string, []any, map[string]any) (plan.Node, error) { return t.Node, nil }

func (oneTable) Collect(int, plan.Node) (*vec.Table, error) { return nil, errors.New("no rows here") }

func planned(query string, table plan.Node) (plan.Node, error) {
	statement, parsed, err := syntax.ParseStatement(query)
	if err != nil {
		return nil, err
	}
	return Query(statement.Query, parsed, oneTable{table}, nil)
}

func outcome(n plan.Node, err error) string {
	if err != nil {
		first, _, _ := strings.Cut(err.Error(), "\n")
		return first
	}
	return plan.Schema(n).String()
}

func TestVerbs(t *testing.T) {
	in, other := tableOf("a int32, b string, C float64"), tableOf("a int64, b string, d bool")
	inner := JoinOptions{}
	for _, c := range [][2]string{
		{outcome(Select(step, in, "* exclude (b), c + 1 as d, A as e", nil)), "a int32, C float64, d float64, e int32"},
		{outcome(Select(step, in, "a, b as a", nil)), `two columns are named "a"; rename one with AS`},
		{outcome(Select(step, in, "a b", nil)), `unexpected "b" (line 1, column 3)`},
		{outcome(Derive(step, in, "a / 2 as a, a as z, a + z as b", nil)), "a float64, b float64, C float64, z float64"},
		{outcome(Derive(step, in, "sum(a) as s", nil)), "the aggregate sum is not allowed in this step; add OVER (), or use Agg (line 1, column 1)"},
		{outcome(Filter(step, in, "a > avg(a) over ()", nil)), "a int32, b string, C float64"},
		{outcome(Sort(step, in, "2 desc, rank() over (order by a)", nil, false)), "a int32, b string, C float64"},
		{outcome(Aggregate(step, in, "a % ? as k, 2", "sum(c), count(*), k + max(a) * ? as m", []any{2, 3})), "k int64, b string, sum_c float64, count int64, m int64"},
		{outcome(Aggregate(step, in, "b", "sum(c) + a", nil)), "a must be a key of the grouping, or be inside an aggregate (line 1, column 10)"},
		{outcome(Join(step, in, other, "a", nil, inner)), "a int64, b string, C float64, b_right string, d bool"},
		{outcome(Join(step, in, other, "a = a, left.b < right.b and d", nil, JoinOptions{KeepKeys: true})), "a int32, b string, C float64, a_right int64, b_right string, d bool"},
		{outcome(Join(step, in, in, "b", nil, inner)), "a int32, b string, C float64, a_right int32, C_right float64"},
		{outcome(Join(step, in, other, "c", nil, inner)), `the right side has no column "c"; the nearest is "a" (line 1, column 1)`},
		{outcome(Join(step, in, other, "a > 1", nil, inner)), "column a is ambiguous; write left.a or right.a (line 1, column 1)"},
		{outcome(Union(step, []plan.Node{in, other}, true)), "a int64, b string, C float64, d bool"},
		{outcome(Union(step, []plan.Node{in, other}, false)), `column "d" is bool in input 2 and float64 before it; cast one of them`},
		{outcome(Pivot(step, in, "b", "a", "sum(c), count(*) as n", []any{1, nil})), `b string, "1_sum_c" float64, "1_n" int64, null_sum_c float64, null_n int64`},
		{outcome(Pivot(step, in, "a", "b", "max(c)", []any{"a"})), `two columns are named "a"; rename one with AS`},
	} {
		if c[0] != c[1] {
			t.Errorf("\n got %s\nwant %s", c[0], c[1])
		}
	}
}

func TestParameters(t *testing.T) {
	type lenient map[string]any
	columns := tableOf("a int64, b string").Columns()
	for _, c := range []struct {
		text string
		args []any
		want string
	}{
		{"b = ? or a = :n", []any{"x' or '1", map[string]any{"n": 2}}, "b = 'x'' or ''1' or a = 2"},
		{"a in ?", []any{[]int{1, 2}}, "a in (1, 2)"},
		{"a in (0, ?)", []any{[]int{1, 2}}, "a in (0, 1, 2)"},
		{"a in ?", []any{[]int{}}, "false"},
		{"a", []any{lenient{"spare": 1}}, "a"},
		{"a = ?", []any{1, 2}, "argument 2 has no ? to stand for"},
		{"a = ?", nil, "there is no argument for this ? (line 1, column 5)"},
		{":yaer", []any{lenient{"year": 1}}, "there is no value for the parameter :yaer; the nearest is :year (line 1, column 1)"},
	} {
		e, err := Expr(columns, c.text, c.args)
		var got string
		if err != nil {
			got = outcome(nil, err)
		} else {
			got = plan.Format(e)
		}
		if !strings.EqualFold(got, c.want) {
			t.Errorf("%s\n got %s\nwant %s", c.text, got, c.want)
		}
	}
}

func repeated(n int, separator string, part func(i int) string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = part(i)
	}
	return strings.Join(parts, separator)
}

func TestTextThatDoublesAtEachLevelIsRefused(t *testing.T) {
	for _, query := range []string{
		"select a as x0, " + repeated(60, ", ", func(i int) string { return fmt.Sprintf("x%d + x%[1]d as x%d", i, i+1) }) + " from t",
		"select " + strings.Repeat("(", 60) + "(a > 0)" + strings.Repeat(" between false and true)", 60) + " from t",
	} {
		if _, err := planned(query, tableOf("a int64")); err == nil || !strings.Contains(err.Error(), "parts") {
			t.Errorf("%.40s: %.200v", query, err)
		}
	}
}

// FuzzQuery checks that any text gives an error or a plan that survives the optimiser.
func FuzzQuery(f *testing.F) {
	paths, _ := filepath.Glob("../sqltest/testdata/corpus/*")
	for _, path := range paths {
		transcript, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		for line := range strings.Lines(string(transcript)) {
			if strings.Contains(line, "from") {
				f.Add(line)
			}
		}
	}
	table := tableOf("id int64, name string, team int32, pay float64, colour string, k string, x int64, y date, l int[]")
	f.Fuzz(func(t *testing.T, query string) {
		node, err := planned(query, table)
		if err != nil {
			_ = err.Error()
			return
		}
		optimised, err := opt.Optimize(t.Context(), node)
		if err != nil {
			t.Fatal(err)
		}
		plan.Walk(func(n plan.Node) { checkColumns(t, n) }, node, optimised[0])
	})
}

// checkColumns fails if a node reads a column that no input has, or has two with one ID.
func checkColumns(t *testing.T, n plan.Node) {
	var available []plan.Column
	for _, input := range n.Inputs() {
		available = append(available, input.Columns()...)
	}
	has := plan.IDs(available)
	if _, joins := n.(*plan.Join); joins && len(has) < len(available) || len(plan.IDs(n.Columns())) < len(n.Columns()) {
		t.Errorf("%T repeats a column", n)
	}
	for _, e := range plan.Exprs(n) {
		plan.EachColumn(e, func(column plan.Column) {
			if !has[column.ID] {
				t.Errorf("%T reads %s, which its input lacks", n, column.Name)
			}
		})
	}
}

func BenchmarkPlanning(b *testing.B) {
	flights := tableOf(`year int, month int, day int, dep_time int, sched_dep_time int, dep_delay int, arr_time int, sched_arr_time int,
		arr_delay int, carrier string, flight int, tailnum string, origin string, dest string, air_time int, distance int, hour int, minute int`)
	run := func(name string, build func() (plan.Node, error)) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				node, err := build()
				if err == nil {
					_, err = opt.Optimize(context.Background(), node)
				}
				if err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	query := func(name, text string, table plan.Node) {
		run(name, func() (plan.Node, error) { return planned(text, table) })
	}
	query("group", "select carrier, avg(arr_delay) as delay from f where month = 7 group by carrier order by delay desc limit 5", flights)
	query("join", "select a.dest, count(*) from f a join f b using (tailnum) where b.month = 7 group by 1", flights)
	for _, n := range []int{1000, 10_000} {
		wide := tableOf(repeated(n, ", ", func(i int) string { return fmt.Sprintf("c%d float64", i) }))
		sums := repeated(n, ", ", func(i int) string { return fmt.Sprintf("sum(c%d * 2) as s%[1]d", i) })
		query(fmt.Sprint("columns=", n), "select "+sums+" from f where c1 > 0 group by c0 order by 1", wide)
	}
	for _, n := range []int{100, 1000} {
		run(fmt.Sprint("steps=", n), func() (node plan.Node, err error) {
			node = flights
			for i := 0; i < n && err == nil; i += 2 {
				if node, err = Derive(step, node, "arr_delay + ? as arr_delay", []any{i}); err == nil {
					node, err = Filter(step, node, "arr_delay <> ? and distance > ?", []any{i, i})
				}
			}
			return node, err
		})
	}
}
