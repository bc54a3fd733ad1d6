package session

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// generator writes a random, type-correct program whose output the language defines: calls that change variables
// stand alone, appends never share spare capacity, and only statements that are meant to can panic.
type generator struct {
	*rand.Rand
	prefix    string // of names at the top of the package
	vars      []variable
	functions []string // each is a func(int, string) (int, string)
	loops     []string // labels
	names     int
	depth     int
	result    string // what a return statement returns, if there may be one
	maybe     bool   // whether a statement may panic
}

type variable struct {
	name, typ string
	fixed     bool
}

// randomProgram is declarations followed by statements, each a cell.
type randomProgram struct{ declarations, statements []string }

var (
	integers = []string{"int", "int", "int8", "uint8", "int32", "uint16", "int64", "uint64", "time.Duration"}
	allTypes = []string{"int", "int8", "uint8", "int32", "uint16", "int64", "uint64", "time.Duration", "float64", "float32",
		"string", "bool", "[]int", "[3]int", "map[string]int", "P", "*P", "[]P", "map[int]P", "any", "error", "*int"}
)

// generate writes a program. With named set, its struct is a declared type, which has to be compiled.
func generate(seed uint64, named bool) randomProgram {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 1)), prefix: fmt.Sprintf("p%d_", seed)}
	var p randomProgram
	globals := "type P = struct{ A int; b string; C [3]int }\n"
	if named {
		globals = strings.Replace(globals, "=", "", 1)
	}
	for _, t := range allTypes {
		name := g.prefix + g.name()
		globals += fmt.Sprintf("var %s %s = %s\n", name, t, g.literal(t))
		g.vars = append(g.vars, variable{name: name, typ: t})
	}
	p.declarations = append(p.declarations, globals+fmt.Sprintf("func %strace(n int) int { fmt.Print(n, \";\"); return n }", g.prefix))
	for range 1 + g.IntN(2) {
		name := g.prefix + g.name()
		p.declarations = append(p.declarations, "func "+name+g.function())
		g.functions = append(g.functions, name)
	}
	p.statements = append(p.statements, "var later []func()")
	g.vars = append(g.vars, variable{"later", "[]func()", true})
	g.maybe = g.IntN(5) == 0
	for range 2 + g.IntN(2) {
		p.statements = append(p.statements, g.statements(2+g.IntN(4))+"fmt.Println()")
	}
	last := "for _, f := range later { f() }\n"
	for _, v := range g.vars {
		last += g.print(v) + "\n"
	}
	p.statements = append(p.statements, last)

	rename := strings.NewReplacer("fmt.P", "fmt.P", "P", g.prefix+"T")
	for _, list := range [][]string{p.declarations, p.statements} {
		for i := range list {
			list[i] = rename.Replace(list[i])
		}
	}
	return p
}

func (g *generator) name() string {
	g.names++
	return fmt.Sprint("v", g.names)
}

func (g *generator) pick(options ...string) string { return options[g.IntN(len(options))] }

// fill replaces each «type» in one of the forms with an expression, and each ‹type› with a variable that stays the
// same throughout the form. A type of T means t.
func (g *generator) fill(t string, budget int, forms ...string) string {
	form := strings.NewReplacer("«T»", "«"+t+"»", "‹T›", "‹"+t+"›").Replace(g.pick(forms...))
	for strings.Contains(form, "‹") {
		_, rest, _ := strings.Cut(form, "‹")
		inner, _, _ := strings.Cut(rest, "›")
		form = strings.ReplaceAll(form, "‹"+inner+"›", g.variable(inner, false))
	}
	for strings.Contains(form, "«") {
		before, rest, _ := strings.Cut(form, "«")
		inner, after, _ := strings.Cut(rest, "»")
		form = before + g.expression(inner, budget-1) + after
	}
	return form
}

func (g *generator) variable(t string, assignable bool) string {
	var names []string
	for _, v := range g.vars {
		if v.typ == t && (!assignable || !v.fixed) {
			names = append(names, v.name)
		}
	}
	return names[max(g.IntN(len(names)), g.IntN(len(names)))]
}

func (g *generator) literal(t string) string {
	n := fmt.Sprint(1 + g.IntN(100))
	switch t {
	case "string":
		return g.pick(`"a"`, `"héé"`, `""`, `"xyz"`)
	case "bool":
		return g.pick("true", "false")
	case "float64", "float32":
		return n + ".3"
	case "[]int", "[3]int":
		return t + g.pick("{1, 2, 3}", "{2: "+n+"}", "{"+n+"}")
	case "map[string]int":
		return t + `{"a": ` + n + "}"
	case "P", "*P":
		return strings.Replace(t, "*", "&", 1) + g.pick("{}", "{A: "+n+"}", `{4, "q", [3]int{5}}`)
	case "[]P", "map[int]P":
		return t + "{0: {A: " + n + "}, 1: {}}"
	case "*int":
		return "new(" + n + ")"
	case "error":
		return "nil"
	}
	return n
}

const (
	sliceElement  = "‹[]int›[uint(«int»)%uint(len(‹[]int›))]"
	structElement = "‹[]P›[uint(«int»)%uint(len(‹[]P›))]"
)

var expressionForms = map[string][]string{
	"int": {"len(«string»)", "len(«[]int»)", "len(«map[string]int»)", "«map[string]int»[«string»]", sliceElement, "«P».A", "«*P».A", "(*«*int»)",
		"«[3]int»[uint(«int»)%3]", "«P».C[1]", "strings.Count(«string», «string»)",
		"func(a ...int) int { return len(a) + a[0] }(«int», «int»)", "func() int { if n, ok := «any».(int); ok { return n }; return -1 }()"},
	"float64": {"(«T» + «T»)", "(«T» - 0.1)", "float64(«T» * «T»)", "float64(«T» / «T»)", "(-«T»)", "float64(«int8»)", "float64(«float32»)", "min(«T», «T»)"},
	"float32": {"(«T» + «T»)", "float32(«T» * 1.1)", "float32(«T» / «T»)", "float32(«int64»)", "float32(«uint64»)", "float32(«float64»)"},
	"string": {`fmt.Sprintf("%.9s", «T» + «T»)`, "fmt.Sprint(«int8», «bool»)", "«P».b", "‹T›[len(‹T›)/2:]", "string(rune(«uint8»))",
		"strings.ToUpper(«T»)", "string([]byte(«T»))", "max(«T», «T»)", "«time.Duration».String()", "string([]rune(«T»))"},
	"bool": {"(«T» && «T»)", "(«T» || «T»)", "(!«T»)", "(«int» < «int»)", "(«uint8» >= «uint8»)", "(«float64» <= «float64»)", "(«string» > «string»)",
		"(«P» == «P»)", "(«*P» != «*P»)", "(«any» == «any»)", "(«any» == «int»)", "(«error» != nil)", "(«[3]int» == «[3]int»)", "(«T» != «T»)",
		"(«float32» == «float32»)", "(«time.Duration» > 5)", "(«[]int» == nil)"},
	"[]int": {"[]int{«int», «int»}", "append(‹T›[:min(len(‹T›), 3):min(len(‹T›), 3)], «int»)", "‹T›[len(‹T›)/2:]", "‹[3]int›[1:]",
		"append([]int(nil), «T»...)", "make([]int, 1+«uint8»%3)", "‹*P›.C[:]"},
	"[3]int":         {"[3]int{«int», 2: «int»}", "«P».C", "[...]int{1, «int», 3}"},
	"map[string]int": {"map[string]int{«string»: «int»}"},
	"P":              {"(P{«int», «string», «[3]int»})", "(P{b: «string»})", "(*«*P»)", structElement, "«map[int]P»[«int»%3]"},
	"*P":             {"(&P{A: «int»})", "(&‹P›)", "(&" + structElement + ")", "new(«P»)"},
	"[]P":            {"[]P{«P», {A: «int»}}", "append(‹T›[:1:1], «P»)"},
	"map[int]P":      {"map[int]P{«int»%3: «P»}"},
	"any":            {"any(«int»)", "any(«string»)", "any(«P»)", "any(«error»)", "any(«int8»)", "any(«[3]int»)", "any(«time.Duration»)"},
	"error":          {`fmt.Errorf("e%d", «int»)`, "error(nil)"},
	"*int":           {"(&‹P›.A)", "(&" + sliceElement + ")", "new(«int»)", "(&‹[3]int›[2])"},
}

// expression is never a constant, so it can neither overflow nor divide by zero at compile time.
func (g *generator) expression(t string, budget int) string {
	if budget <= 0 || g.IntN(5) == 0 {
		return g.variable(t, false)
	}
	if t == "int" && g.IntN(8) == 0 {
		return g.fill(t, budget, g.prefix+"trace(«int»)")
	}
	if !slices.Contains(integers, t) || t == "int" && g.IntN(2) == 0 {
		return g.fill(t, budget, expressionForms[t]...)
	}
	op := g.pick("+", "-", "*", "&", "|", "^", "&^")
	return g.fill(t, budget, "(«T» "+op+" «T»)", "(«T» "+op+" "+g.literal(t)+")", "(«T» / («T» | 1))", "(«T» % («T» | 1))",
		"(«T» << («uint8» % 70))", "(«T» >> («int» & 7))", "(^«T»)", "(-«T»)", t+"(«"+g.pick(integers...)+"»)", "max(«T», «T», 7)")
}

// target is something to assign to.
func (g *generator) target(t string) string {
	if forms := map[string][]string{
		"int":    {"‹P›.A", "‹*P›.C[uint(«int»)%3]", "*‹*int›", sliceElement, "‹map[string]int›[«string»]", "‹[3]int›[1]", structElement + ".A"},
		"string": {"‹P›.b", "‹*P›.b"},
		"P":      {"*‹*P›", structElement, "‹map[int]P›[«int»%3]"},
		"[3]int": {"‹P›.C"},
	}[t]; forms != nil && g.IntN(2) == 0 {
		return g.fill(t, 2, forms...)
	}
	return g.variable(t, true)
}

func (g *generator) print(v variable) string {
	switch v.typ {
	case "*int":
		return "fmt.Println(*" + v.name + ")"
	case "[]func()":
		return ""
	}
	return fmt.Sprintf(`fmt.Printf("%%+v\n", %s)`, v.name)
}

func (g *generator) statements(n int) string {
	text := ""
	for range n {
		text += g.statement() + "\n"
	}
	return text
}

// block writes statements that see some more variables, and prints those.
func (g *generator) block(more ...variable) string {
	defer func(n int) { g.vars, g.depth = g.vars[:n], g.depth-1 }(len(g.vars))
	g.vars, g.depth = append(g.vars, more...), g.depth+1
	text := "\n" + g.statements(1+g.IntN(3))
	for _, v := range more {
		text += g.print(v) + "\n"
	}
	return text
}

// closure writes a body that no loop or return statement can be left from.
func (g *generator) closure(result string, more ...variable) string {
	defer func(loops []string, result string) { g.loops, g.result = loops, result }(g.loops, g.result)
	g.loops, g.result = nil, result
	return g.block(more...)
}

func (g *generator) function() string {
	a, s, x, y := g.name(), g.name(), g.name(), g.name()
	body := g.closure(g.pick("«int», «string»", " ", a+", "+y),
		variable{name: a, typ: "int"}, variable{name: s, typ: "string"}, variable{name: x, typ: "int"}, variable{name: y, typ: "string"})
	return fmt.Sprintf("(%s int, %s string) (%s int, %s string) {%sreturn %[3]s + %[1]s, %[2]s }", a, s, x, y, body)
}

func (g *generator) loop(header string, more ...variable) string {
	label := "L" + g.name()
	g.loops = append(g.loops, label)
	defer func() { g.loops = g.loops[:len(g.loops)-1] }()
	return fmt.Sprintf("%s:\nfor %s { if %s { continue %[1]s }%[4]s}", label, header, g.fill("", 2, "(«int»%5 == 0)"), g.block(more...))
}

func (g *generator) statement() string {
	if g.depth < 3 && g.IntN(5) < 2 {
		return g.compound()
	}
	t, u, a, b := g.pick(allTypes...), g.pick(allTypes...), g.name(), g.name()
	declare := func(text string, types ...string) string {
		for i, t := range types {
			name := []string{a, b}[i]
			g.vars = append(g.vars, variable{name: name, typ: t})
			text += "; _ = " + name
		}
		return text
	}
	switch g.IntN(14) {
	case 0:
		return declare(g.fill(t, 4, a+" := «T»", "var "+a+" "+t+" = «T»"), t)
	case 1:
		return declare(g.fill("", 3, a+", "+b+" := «map[string]int»[«string»]", a+", "+b+" := «any».(int)"), "int", "bool")
	case 2:
		if len(g.functions) > 0 && len(g.loops) < 2 {
			return declare(g.fill("", 3, a+", "+b+" := "+g.pick(g.functions...)+"(«int», «string»)"), "int", "string")
		}
	case 3:
		return g.target(t) + ", " + g.target(u) + g.fill(t, 3, " = «T», «"+u+"»")
	case 4:
		x, y := g.target("int"), g.target("int")
		return fmt.Sprintf("%s, %s = %[2]s, %[1]s", x, y)
	case 5, 6:
		t = g.pick(integers...)
		return g.target(t) + g.fill(t, 3, "++", "--", " += «T»", " -= «T»", " *= «T»", " ^= «T»", " &^= «T»", " <<= «uint8» % 9", " /= «T» | 1", " %= 7")
	case 7:
		return g.fill("", 3, "delete(«map[string]int», «string»)", "copy(«[]int», «[]int»)", "clear(«[]int»)", "‹*P›.b += \"+\"")
	case 8:
		if len(g.loops) > 0 {
			return g.fill("", 3, "if «bool» { "+g.pick("break", "continue")+" "+g.pick(append([]string{""}, g.loops...)...)+" }")
		} else if g.result != "" {
			return g.fill("", 3, "if «bool» { return "+g.result+" }")
		}
	case 9:
		if g.result != "" {
			return g.fill("", 3, "defer fmt.Println(«int», «P»)", "defer func(n int) { "+g.target("int")+" += n }(«int»)")
		}
	case 10:
		if g.maybe {
			return g.fill("", 0, "fmt.Println(«[]int»[«uint8»%4])", "fmt.Println(«int» / («int» & 3))", "fmt.Println(«any».(int))", "fmt.Println(«string»[«uint8»%3:])")
		}
		return g.fill("", 4, "fmt.Println(«int», «float32», «string», «bool»)")
	}
	return g.target(t) + g.fill(t, 4, " = «T»", " = «T»", " = "+g.literal(t))
}

func (g *generator) compound() string {
	a, b := g.name(), g.name()
	counter := variable{a, "int", true}
	switch g.IntN(13) {
	case 0:
		return g.fill("", 3, "if «bool» {") + g.block() + g.fill("", 3, "} else if "+a+" := «int»; "+a+" > 3 {") + g.block(counter) + "} else {" + g.block(counter) + "}"
	case 1:
		return g.loop(g.pick(a+" := 0; "+a+" < 3; "+a+"++", a+" := range 3", a+", _ := 3, 0; "+a+" > 0; "+a+" -= 2"), counter)
	case 2:
		return g.loop(g.fill("", 2, a+", "+b+" := range («[]int»)", a+", "+b+" := range («[3]int»)", a+", "+b+" := range &‹[3]int›"), counter, variable{name: b, typ: "int"})
	case 3:
		return g.loop(g.fill("", 1, a+", "+b+` := range fmt.Sprintf("%.3s", «string»)`), counter, variable{name: b, typ: "int32"})
	case 4:
		return g.loop(g.fill("", 2, "_, "+b+" := range («[]P»)"), variable{name: b, typ: "P"})
	case 5:
		clauses := []string{g.fill("", 2, "case «int» % 3, 1:"), "case 0, -1:", "default:"}
		header := g.fill("", 3, "switch «int» % 3 {\n")
		if g.IntN(2) == 0 {
			header, clauses[0], clauses[1] = "switch {\n", g.fill("", 3, "case «bool», «bool»:"), g.fill("", 3, "case «bool»:")
		}
		for n, i := range g.Perm(3) {
			if header += clauses[i] + g.block(); n < 2 && g.IntN(3) == 0 {
				header += "fallthrough\n"
			}
		}
		return header + "}"
	case 6:
		return g.fill("", 2, "switch "+a+" := («any»).(type) {\ncase int:") + g.block(counter) + "case P:" + g.block(variable{name: a, typ: "P"}) +
			"case nil, string, error:" + g.block(variable{name: a, typ: "any"}) + "}"
	case 7:
		text := a + " := func" + g.function() + "\n" + g.fill("", 2, "fmt.Println("+a+"(«int», «string»))")
		return text + g.fill("", 2, "\nfmt.Println("+a+"("+a+"(«int», «string»)))")
	case 8:
		if slices.ContainsFunc(g.vars, func(v variable) bool { return v.name == "later" }) {
			return "if len(later) < 6 { later = append(later, func() {" + g.closure(" ") + "}) }"
		}
	case 9:
		return g.fill("", 3, "{ "+b+" := 0; for k, v := range («map[string]int») { "+b+" += len(k) * v }; fmt.Println("+b+") }")
	case 10:
		return g.fill("", 3, "{ c := make(chan P, 2); c <- «P»; select { case c <- «P»: default: }; close(c); for v := range c { fmt.Println(v) } }",
			"{ c := make(chan int); go func(n int) { defer close(c); c <- n }(«int»); v, ok := <-c; fmt.Println(v, ok); v, ok = <-c; fmt.Println(v, ok) }")
	case 11:
		return "{ " + a + " := 0\nL" + b + ":\n{" + g.block(counter) + "}\nif " + a + "++; " + a + " < 2 { goto L" + b + " } }"
	}
	return "func() {" + g.closure(" ") + "}()"
}
