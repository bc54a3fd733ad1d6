package dbtest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/connectors/database/dialect"
	"github.com/rowmill/rowmill/dataflow"
)

// twins is one table, in the database and in memory.
type twins struct{ remote, local *dataflow.Frame }

func (w twins) then(step func(*dataflow.Frame) *dataflow.Frame) twins {
	return twins{step(w.remote), step(w.local)}
}

// Functions checks every entry of the dialect, and the comparisons, on edge values.
func (s Suite) Functions(t *testing.T) {
	d := s.dialect(t)
	local := s.edges(t, d, false, 3)
	ordinary := twins{s.load(t, "check_ordinary", local), local}
	scalars := pushable(t, d, d.Functions.Signatures(), ordinary, func(f *dataflow.Frame, e string) *dataflow.Frame { return f.Select(e + " as x") })
	for _, class := range classes(d) {
		for _, e := range []string{"%s_0 = %[1]s_1", "%s_0 < %[1]s_1", "%s_0 in (%[1]s_1, %[1]s_2)", "if(id > 99, %s_0, %[1]s_1)"} {
			if e = fmt.Sprintf(e, class); isPushed(t, ordinary.remote.Select(e+" as x")) {
				scalars = append(scalars, e)
			}
		}
	}
	var safe, risky []string
	for _, e := range scalars {
		if _, err := ordinary.local.Select(e + " as x").Collect(t.Context()); err == nil {
			safe = append(safe, e)
		} else {
			risky = append(risky, e)
		}
	}
	compareAll(t, ordinary, safe, exactly, func(f *dataflow.Frame, list string) *dataflow.Frame { return f.Select("id, " + list) })

	grouped := func(f *dataflow.Frame, list string) *dataflow.Frame { return f.GroupBy("g").Agg(list) }
	windowed := func(f *dataflow.Frame, list string) *dataflow.Frame { return f.Select("id, " + list) }
	var groups, windows []string
	for _, call := range pushable(t, d, d.Aggregates.Signatures(), ordinary, func(f *dataflow.Frame, e string) *dataflow.Frame {
		if g := grouped(f, e+" as x"); g.Err() == nil {
			return g
		}
		return windowed(f, e+" over (order by id) as x")
	}) {
		for _, e := range []string{call, strings.Replace(call, "(", "(distinct ", 1), call + " filter (where id > 150)"} {
			if isPushed(t, grouped(ordinary.remote, e+" as x")) {
				groups = append(groups, e)
			}
		}
		for _, over := range []string{"partition by g order by id", "partition by g order by id desc rows between 2 preceding and 1 following"} {
			if e := call + " over (" + over + ")"; isPushed(t, windowed(ordinary.remote, e+" as x")) {
				windows = append(windows, e)
			}
		}
	}
	compareAll(t, ordinary, groups, summed, grouped)
	compareAll(t, ordinary, windows, summed, windowed)
	if s.Slow && fromEnvironment("ROWMILL_PIPELINES", 0) == 0 {
		return
	}
	local = s.edges(t, d, true, 3)
	extreme := twins{s.load(t, "check_extreme", local), local}
	if s.Slow {
		scalars = slices.DeleteFunc(scalars, func(e string) bool { return strings.HasPrefix(e, "from_micros") }) // it fails past the year 9999
		compareTogether(t, extreme, scalars, exactly, windowed)
		compareTogether(t, extreme, groups, summed, grouped)
		return
	}
	for _, e := range risky {
		compareParts(t, ordinary, e, "id", false)
	}
	for _, e := range scalars {
		compareParts(t, extreme, e, "id", true)
	}
	for _, e := range groups {
		if !strings.Contains(e, "distinct") && !strings.Contains(e, "filter") {
			compareParts(t, extreme, e, "g", true)
		}
	}
}

func isPushed(t *testing.T, frame *dataflow.Frame) bool {
	_, err := frame.MustPush().Prepared(t.Context())
	return err == nil
}

// pushable returns expressions that use the signatures and run in the database. Each signature must give one.
func pushable(t *testing.T, d *dialect.Dialect, signatures []dialect.Signature, table twins, use func(*dataflow.Frame, string) *dataflow.Frame) []string {
	var all []string
	for _, signature := range signatures {
		calls := spell(d, signature)
		pushed := slices.DeleteFunc(slices.Clone(calls), func(e string) bool { return !isPushed(t, use(table.remote, e)) })
		if len(pushed) == 0 && len(calls) > 0 {
			_, err := use(table.remote, calls[0]).MustPush().Prepared(t.Context())
			t.Errorf("the entry %s serves no expression; for %s: %v", signature, calls[0], err)
		}
		all = append(all, pushed...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

var constants = map[string][]string{
	"positive": {"1", "3"}, "divisor": {"3", "3600000000"}, "natural": {"0", "2"}, "text": {"'a'", "'é '"}, "ascii": {"'a'"}, "fraction": {"0.25", "1.0"},
	"seconds": {"interval '1 minute'", "interval '1 month'"},
}

var infix = map[string]string{"is_not_distinct": "is not distinct from", "like": "like", "ilike": "ilike"}

// spell returns the calls that a signature stands for. Parameters of any type all take the same one.
func spell(d *dialect.Dialect, signature dialect.Signature) []string {
	parameters := signature.Parameters
	if signature.Repeats {
		parameters = append(slices.Clip(parameters), parameters[len(parameters)-1])
	}
	lists := [][]string{nil}
	for i, alternatives := range parameters {
		var longer [][]string
		for _, list := range lists {
			for _, word := range alternatives {
				for _, arg := range arguments(d, word, i, list) {
					longer = append(longer, append(slices.Clip(list), arg))
				}
			}
		}
		lists = longer
	}
	var calls []string
	for _, args := range lists {
		switch name := signature.Name; {
		case name == "cast" || name == "try_cast" || name == "widen":
			target := samples[strings.TrimSuffix(args[1], "_1")].t
			if name == "widen" {
				name, target = "cast", samples["wide"].t
			}
			calls = append(calls, fmt.Sprintf("%s(%s as %s)", name, args[0], target))
		case name == "neg" || name == "not":
			calls = append(calls, strings.Replace(name, "neg", "-", 1)+" "+args[0])
		case name == "is_null":
			calls = append(calls, args[0]+" is null")
		case name == "count" && len(args) == 0:
			calls = append(calls, "count(*)")
		case infix[name] != "":
			calls = append(calls, args[0]+" "+infix[name]+" "+args[1])
		case name[0] < 'a' || name[0] > 'z':
			calls = append(calls, args[0]+" "+name+" "+args[1])
		default:
			calls = append(calls, name+"("+strings.Join(args, ", ")+")")
		}
	}
	return calls
}

func arguments(d *dialect.Dialect, word string, position int, earlier []string) []string {
	chosen := []string{word}
	switch {
	case word[0] == '\'':
		return chosen
	case constants[word] != nil:
		return constants[word]
	case word == "any" && position > 0:
		chosen = []string{strings.TrimSuffix(earlier[0], "_0")}
	case word == "any":
		chosen = classes(d)
	case word == "int":
		chosen = []string{"int32", "int64"}
	}
	var columns []string
	for _, class := range chosen {
		if slices.Contains(classes(d), class) {
			columns = append(columns, fmt.Sprint(class, "_", position%3))
		}
	}
	return columns
}

// compareAll runs many expressions in each query, and narrows a difference down to the one that causes it.
func compareAll(t *testing.T, table twins, exprs []string, tolerance float64, use func(*dataflow.Frame, string) *dataflow.Frame) {
	const perQuery = 24
	for some := range slices.Chunk(exprs, perQuery) {
		items := make([]string, len(some))
		for i, e := range some {
			items[i] = fmt.Sprint(e, " as x", i)
		}
		difference := compare(t, table.then(func(f *dataflow.Frame) *dataflow.Frame { return use(f, strings.Join(items, ", ")) }), tolerance)
		switch {
		case difference == "":
		case len(some) == 1:
			t.Errorf("%s: %s", some[0], difference)
		default:
			compareAll(t, table, some[:len(some)/2], tolerance, use)
			compareAll(t, table, some[len(some)/2:], tolerance, use)
		}
	}
}

// compareTogether checks extreme values in few queries. The server must fail where we do, and only there.
func compareTogether(t *testing.T, table twins, exprs []string, tolerance float64, use func(*dataflow.Frame, string) *dataflow.Frame) {
	var safe []string
	for _, e := range exprs {
		if _, err := use(table.local, e+" as x").Collect(t.Context()); err == nil {
			safe = append(safe, e)
		} else if _, serverErr := use(table.remote, e+" as x").MustPush().Collect(t.Context()); serverErr == nil {
			t.Errorf("%s: the server gives rows where we fail with: %v", e, err)
		}
	}
	compareAll(t, table, safe, tolerance, use)
}

func compare(t *testing.T, table twins, tolerance float64) string {
	want, err := collect(t, table.local)
	if err != nil {
		return "locally: " + err.Error()
	}
	got, err := collect(t, table.remote.MustPush())
	if err != nil {
		return err.Error()
	}
	slices.Sort(got)
	slices.Sort(want)
	return differ(got, want, tolerance)
}

// compareParts checks an expression that fails on some rows, or an aggregate that fails on some groups if the key is g.
// The server must fail where we do, and agree with us elsewhere, unless it is allowed to fail there too.
func compareParts(t *testing.T, table twins, e, key string, mayFail bool) {
	budget, tolerance := 24, exactly // queries in which the server's failures are narrowed down
	part := func(f *dataflow.Frame, ids []int) *dataflow.Frame {
		if f = f.Filter(key+" in ?", ids); key == "g" {
			return f.GroupBy("g").Agg(e + " as x")
		}
		return f.Select("id, " + e + " as x")
	}
	count := edgeRows
	if key == "g" {
		count, tolerance = 37, summed
	}
	var good, bad []int
	var sift func(ids []int)
	sift = func(ids []int) {
		if _, err := part(table.local, ids).Collect(t.Context()); err == nil {
			good = append(good, ids...)
		} else if len(ids) == 1 {
			bad = append(bad, ids...)
		} else {
			sift(ids[:len(ids)/2])
			sift(ids[len(ids)/2:])
		}
	}
	all := make([]int, count)
	for i := range all {
		all[i] = i
	}
	sift(all)
	for i := 0; i < len(bad); i += 1 + len(bad)/(6*max(1, fromEnvironment("ROWMILL_PIPELINES", 0))) {
		if got, err := collect(t, part(table.remote, bad[i:i+1]).MustPush()); err == nil {
			_, err = part(table.local, bad[i:i+1]).Collect(t.Context())
			t.Errorf("%s: the server gives %q where we fail with: %v", e, got, err)
			return
		}
	}
	for queue := [][]int{good}; len(queue) > 0 && len(good) > 0 && budget > 0; queue, budget = queue[1:], budget-1 {
		ids := queue[0]
		if _, err := part(table.remote, ids).MustPush().Collect(t.Context()); err != nil && mayFail {
			queue = append(queue, slices.Collect(slices.Chunk(ids, max(1, len(ids)/12)))[:min(len(ids)-1, 12)]...)
		} else if difference := compare(t, table.then(func(f *dataflow.Frame) *dataflow.Frame { return part(f, ids) }), tolerance); difference != "" {
			t.Errorf("%s, on extreme values: %s", e, difference)
			return
		}
	}
}
