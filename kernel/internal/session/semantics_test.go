package session

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"
	"weak"
)

func interpreted(t testing.TB) *notebook { return newNotebook(t, Options{NoToolchain: true}) }

func TestLastExpression(t *testing.T) {
	n := interpreted(t)
	n.run(`import ("errors"; "os"; "strconv"; "strings")`)
	for source, want := range map[string]string{
		"1 + 2.5":                    "3.5",
		"x := 2\nx > 1":              "true",
		`len("abc")`:                 "3",
		`strconv.Atoi("12")`:         "12",
		`strings.Cut("a=b", "=")`:    "[a b true]",
		`errors.New("shown")`:        "shown",
		`os.Setenv("ROWMILL_X", "")`: "",
		`fmt.Print("")`:              "",
		"7;":                         "",
		"7 // seven":                 "7",
		"y := 1":                     "",
		"// nothing":                 "",
		"return\n5":                  "",
	} {
		n.expect(source, want)
	}
	if e := n.fail(`strconv.Atoi("x")`, Failed); !strings.Contains(e.Message, "invalid syntax") {
		t.Error(e)
	}
}

func TestLatestDefinitionWins(t *testing.T) {
	n := interpreted(t)
	n.run("const k = 2", "limit := 5", "func scale(v int) int { return k * v }",
		"func over(v int) bool { return scale(v) > int(limit) }", "g := func() bool { return over(3) }", "p := &limit")
	n.expect("g()", "true")
	n.expect("limit := 50\nfmt.Sprint(g(), *p)", "false 5")
	n.expect("const k = 20\ng()", "true")
	n.expect("limit := 100.5\ng()", "false")
	n.expect("func scale(v int) int { return 1000 }\ng()", "true")

	n.run(`limit := "text"`)
	if e := n.fail("over(1)", CompileError); !strings.HasPrefix(e.Message, "over no longer compiles") || e.Cell != "[4]" {
		t.Error(e)
	}
	n.expect("over := 1\nover", "1")

	n.run("const (\na = iota\nb\nc = b + k\n)", "const b = 7")
	n.expect("const k = 1\nfmt.Sprint(a, b, c)", "0 7 8")
}

func TestVariablesMayHideOtherNames(t *testing.T) {
	n := interpreted(t)
	n.run("func mean(v []int) int { return max(v[0], 1) }\nfunc twice(v []int) int { return 2 * mean(v) }\nmax := 3")
	n.expect("mean := mean([]int{4})\nmean + twice([]int{5}) + max", "17")
	n.expect("time := time.Second\nfiles := 2\nfmt.Sprint(time, files)", "1s 2")
	n.expect("import \"time\"\ntime.Minute", "1m0s")
	n.expect("import . \"strings\"\nToUpper(\"a\")", "A")
}

func TestWholeProgram(t *testing.T) {
	n := interpreted(t)
	got := stdout(t, func() {
		n.run(`package main

import "fmt"

var total = sum()
var data = []int{1, 2}

func sum() int { return data[0] + data[1] }
func show()    { fmt.Println(total) }
func main() {
	total := 9
	show()
	fmt.Println(total)
}
func init() { total *= 2 }`)
	})
	if got != "6\n9\n" {
		t.Errorf("got %q", got)
	}
}

func TestFailedCells(t *testing.T) {
	n := interpreted(t)
	n.run("x := 1\nfunc f() int { return 1 }")
	n.fail("x := \"new\"\nfunc f() int { return 2 }\nimport \"os\"\nnonsense", CompileError)
	n.fail("x := \"new\"\nfunc f() int { return 2 }\ntype T int", Refused)
	n.expect("x + f()", "2")
	n.fail("os.Args", CompileError)

	n.fail("y := 5\nx := []int{}[y]\nz := 1", Panic)
	n.expect("x + y", "6")
	n.fail("z", CompileError)
}

func TestErrorsPointAtTheCell(t *testing.T) {
	n := interpreted(t)
	for _, c := range []struct {
		source       string
		line, column int
		message      string
	}{
		{"a := 1\nfunc f() {\n\tb := missing\n}", 12, 7, "undefined: missing"},
		{"type T int\n\n  x := 1 +* ", 12, 0, "expected operand"},
		{"fmt.Println(1\n", 10, 12, "never closed"},
		{"}", 10, 1, "unexpected }"},
		{`s := "abc`, 10, 6, "not terminated"},
		{`strings.Fields("")`, 10, 1, `add: import "strings"`},
		{"import \"os\"\nimport \"C\"", 11, 8, "cgo"},
		{"for range 1 {\n\tunused := 1\n}", 11, 2, "declared and not used"},
		{strings.Repeat("(", 1000), 10, 201, "nest"},
	} {
		_, err := n.Execute(t.Context(), Cell{Name: "[7]", Source: c.source, FirstLine: 10})
		e, _ := err.(*Error) //nolint:errorlint // Execute promises this type.
		if e == nil || e.Kind != CompileError || e.Cell != "[7]" || e.Line != c.line || c.column > 0 && e.Column != c.column ||
			!strings.Contains(e.Message, c.message) {
			t.Errorf("%q: got %#v", c.source, e)
		}
	}
}

func TestPanicsPointAtTheCell(t *testing.T) {
	bothWays(t, func(t *testing.T, n *notebook) {
		n.run("func at(s []int, i int) int {\n\treturn s[i]\n}")
		e := n.fail("s := []int{1}\n\nat(s, 4)", Panic)
		if e.Message != "runtime error: index out of range [4] with length 1" || e.Cell != "[1]" || e.Line != 2 ||
			fmt.Sprint(e.Traceback) != "[called from cell [2], line 3: at(s, 4)]" {
			t.Errorf("%#v", e)
		}
	})
}

func TestTypesAcrossCompiledCells(t *testing.T) {
	n := newNotebook(t, Options{})
	n.run(`type shape interface{ area() int }
type base struct{ id int }
type square struct { base; side int }
func (s square) area() int { return s.side * s.side }
type box[T any] struct{ item T }
one := square{base{1}, 2}
all := []shape{one, &square{side: 3}}
rows := []struct{ name string }{{"a"}}`, "var held any = map[int8][]uint16{1: {2}}")
	n.expect("one.side++\nfmt.Sprint(one.id, one.area(), all[1].area(), rows[0].name)", "1 9 9a")

	n.native = true
	n.expect(`type wide struct { square; box[string] }
w := wide{square{base{7}, 5}, box[string]{"x"}}
w.id++
list := []*square{{side: 4}}
rows = append(rows, struct{ name string }{"b"})
_, same := held.(map[int8][]uint16)
fmt.Sprintf("%+v %d %d %s %v", w, list[0].area(), func() square { return one }().side, rows[1].name, same)`,
		"{square:{base:{id:8} side:5} box:{item:x}} 16 3 b true")

	n.native = false
	n.run("func (s square) area() int { return -s.side }")
	n.expect("_, ok := all[0].(square)\nfmt.Sprint(one.area(), all[0].area(), all[1].area(), w.area(), ok)", "-3 -2 -3 -5 true")

	n.run("type square struct{ length int }")
	if e := n.fail("var s square = one", CompileError); !strings.Contains(e.Message, "one was made with an earlier definition of square") {
		t.Error(e)
	}
	n.expect("one.side", "3")
}

func TestCompiledStatements(t *testing.T) {
	n := newNotebook(t, Options{})
	n.run("count := 0\nfunc bump() { count++ }\ndouble := func(v int) int { return 2 * v }")
	n.native = true
	n.expect(`import ("sync"; "encoding/binary"; "unsafe")
func send[T any](c chan<- T, v T) { c <- v }
func safely(f func()) (r any) { defer func() { r = recover() }(); f(); return }
order := binary.BigEndian
sum, i := 0, 0
for i = 0; i < 4; i++ { sum += double(i); bump() }
for j := range 3 { sum += j; count++ }
sum, more := sum+1, 2.5
var c, d = make(chan any), make(chan int, 1)
go send(d, 3)
var wg sync.WaitGroup
wg.Go(func() { c <- 1 })
select {
case v := <-c: sum += v.(int)
}
wg.Wait()
fmt.Sprint(sum, i, count, more, <-d, order, unsafe.Sizeof(more), safely(func() { panic("!") }))`, "17 4 7 2.5 3 BigEndian 8!")
	n.native = false
	n.expect("order.Uint16([]byte{1, 0})", "256")
}

func TestContextIsTheCurrentCells(t *testing.T) {
	type key struct{}
	n := interpreted(t)
	n.run("import \"context\"\nfunc current() context.Context { return ctx }")
	ctx := context.WithValue(t.Context(), key{}, "second")
	result, err := n.Execute(ctx, n.cell("current()"))
	if err != nil || result.Value != ctx {
		t.Errorf("got %v, %v", result, err)
	}
	current := n.mustValue("current").(func() context.Context)
	var got context.Context
	if err := n.Call(ctx, func() { got = current() }); err != nil || got != ctx {
		t.Errorf("got %v, %v", got, err)
	}
}

func (n *notebook) mustValue(source string) any {
	result, err := n.try(source)
	if err != nil {
		n.t.Fatal(err)
	}
	return result.Value
}

func TestDefineAndParameters(t *testing.T) {
	n := interpreted(t)
	if err := n.Define("when", map[string]*time.Time{"a": {}}); err != nil {
		t.Fatal(err)
	}
	n.expect(`when["a"].Year()`, "1")
	if n.Define("no good", 1) == nil {
		t.Error("a bad name was accepted")
	}
	n.run("var (small int8; wait time.Duration; day time.Time; names []string; on bool; rate float64)\nconst fixed = 1")
	for name, text := range map[string]string{"small": "010", "wait": "90s", "day": "2013-01-31", "names": "a, b", "on": "true", "rate": "2"} {
		if err := n.SetParameter(name, text); err != nil {
			t.Error(err)
		}
	}
	n.expect("fmt.Sprint(small, wait, day.YearDay(), names, on, rate/4)", "10 1m30s 31 [a b] true 0.5")
	for name, text := range map[string]string{"small": "200", "on": "maybe", "fixed": "2", "absent": "1", "when": "x"} {
		if n.SetParameter(name, text) == nil {
			t.Errorf("%s=%s was accepted", name, text)
		}
	}
	if list := n.Variables(); len(list) != 7 || fmt.Sprint(list[5]) != "{wait time.Duration 1m30s}" {
		t.Error(list)
	}
}

func TestOldValuesAreFreed(t *testing.T) {
	bothWays(t, func(t *testing.T, way *notebook) {
		for again, first := range map[string]string{
			"big := make([]byte, 1)": "big := make([]byte, 1<<20)\nfunc size() int { return len(big) }",
			`big := "another type"`:  "big := make([]byte, 1<<20)",
		} {
			n := newNotebook(t, Options{})
			n.native = way.native
			n.run(first)
			value, _ := n.Lookup("big")
			old := weak.Make(&value.([]byte)[0])
			n.run(again)
			for i := 0; old.Value() != nil; i++ {
				if runtime.GC(); i > 20 {
					t.Fatalf("the old value is kept after %s", again)
				}
			}
		}
	})
}

func TestMemoryStaysFlat(t *testing.T) {
	n := interpreted(t)
	heap := func(cells int) int64 {
		for i := range cells {
			if n.run(fmt.Sprint("x := ", i)); i%10 == 0 {
				n.run("func f() int { return x }\ng := func() int { return f() }\ng()")
			}
		}
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	if before, after := heap(100), heap(10_000); after-before > 1<<20 {
		t.Errorf("the heap grew from %d to %d bytes", before, after)
	}
}

func TestCompiledCorners(t *testing.T) {
	n := newNotebook(t, Options{})
	n.run(`import ("cmp"; "errors"; "iter")
type number interface{ ~int | ~float64 }
type list[T number] struct { head *node[T]; size int }
type node[T number] struct { value T; next *node[T] }
func (l *list[T]) push(v T) { l.head = &node[T]{v, l.head}; l.size++ }
func (l *list[T]) all() iter.Seq[T] {
	return func(yield func(T) bool) { for n := l.head; n != nil && yield(n.value); n = n.next {} }
}
type level int
const ( low level = iota; high )
func (l level) String() string { return names[l] + suffix() }
func suffix() string { return "!" }
var names = [...]string{low: "low", high: "high"}
type pair = struct{ a, b int }
type point struct{ x, y int }
var errGone = errors.New("gone")
numbers := &list[float64]{}`)
	n.expect("func suffix() string { return \"?\" }\nnumbers.push(1.5)\nfmt.Sprint(high, numbers.size, numbers.head.value)", "high? 1 1.5")
	n.native = true
	n.expect(`func first[T number](l *list[T]) T { for v := range l.all() { return v + l.head.value }; return 0 }
func drain[C ~chan E, E any](c C) (n int) { for range c { n++ }; return }
type place point
type flag bool
seen := map[point]pair{{1, 2}: {3, 4}}
c := make(chan int, 1)
c <- 1
close(c)
var ok flag
var (_, _ = 1, 2; total int)
outer:
for i := range 3 {
	switch { case i == 1: continue outer; default: total += i }
}
for p := range seen { total += p.y }
if p := (point{y: 1}); p.y > 0 { total += place{5, 6}.x }
push := (*list[float64]).push
push(numbers, 2)
_, ok = seen[point{1, 2}]
fmt.Sprint(first(numbers), drain(c), seen[point{1, 2}].b, ok, total, cmp.Less(low, high), errGone,
	first(&list[int]{head: &node[int]{value: 4}}))`, "4 1 4 true 9 true gone 8")
}

func TestOnlyLongWorkIsCompiledForSpeed(t *testing.T) {
	n := interpreted(t)
	n.run("many := make([]int, 1e6)\nfunc fib(n int) int { if n < 2 { return n }; return fib(n-1) + fib(n-2) }")
	for source, want := range map[string]bool{
		"for range 1_000_000 {}":                            true,
		"for range 500 { for range 500 {} }":                true,
		"for range many {}":                                 true,
		"fmt.Println(fib(30))":                              true,
		"fib(5)":                                            false,
		"len(many) + 1_000_000":                             false,
		"for _, v := range []int{8_000_000} { _ = v }":      false,
		"for range 3 { for range 3 { fmt.Println(2013) } }": false,
		threeRows + ".Then(func(f *dataflow.Frame) *dataflow.Frame { return f })": false,
		"step := func(*dataflow.Row) error { return nil }":                        true,
	} {
		unit, err := n.notebook.Check(t.Context(), n.cell(source).source())
		if err != nil || unit.DeservesCompiling() != want {
			t.Errorf("%s: want %v (%v)", source, want, err)
		}
	}
}
