package dialect

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
)

// Signature is a parsed key of Functions, Aggregates or Superset, such as "year(date|timestamp)".
//
// A parameter is one or more alternatives with | between them: a class; any; int for either width; a 'text' that must
// be that constant; or a constant that is positive (from 1 to 2³¹-1), natural (from 0), divisor (any int64 above 0),
// text (any string but the empty
// one), ascii (printable text), fraction (from 0 to 1) or seconds (an interval without a fraction of a second). The last may end in ... to repeat.
// A cast is "cast(from,to)" or "try_cast(from,to)"; "widen(from,to)" serves instead for one that cannot fail or round.
type Signature struct {
	Name       string
	Parameters [][]string
	Repeats    bool
	Template   string
}

// Signatures returns the entries that have a template, the most specific first.
func (t Templates) Signatures() []Signature {
	var all []Signature
	for key, template := range t {
		if template == "" {
			continue
		}
		name, list, _ := strings.Cut(strings.TrimSuffix(key, ")"), "(")
		s := Signature{Name: name, Template: template}
		if list, s.Repeats = strings.CutSuffix(list, "..."); list != "" {
			for parameter := range strings.SplitSeq(list, ",") {
				s.Parameters = append(s.Parameters, strings.Split(parameter, "|"))
			}
		}
		all = append(all, s)
	}
	slices.SortFunc(all, func(a, b Signature) int {
		return cmp.Or(cmp.Compare(a.breadth(), b.breadth()), cmp.Compare(a.String(), b.String()))
	})
	return all
}

// String spells the signature as its key does.
func (s Signature) String() string {
	parameters := make([]string, len(s.Parameters))
	for i, alternatives := range s.Parameters {
		parameters[i] = strings.Join(alternatives, "|")
	}
	if s.Repeats {
		return s.Name + "(" + strings.Join(parameters, ",") + "...)"
	}
	return s.Name + "(" + strings.Join(parameters, ",") + ")"
}

func (s Signature) breadth() int {
	breadth := 0
	for _, word := range slices.Concat(s.Parameters...) {
		switch {
		case word == "any":
			breadth += 100
		case constants[word] == nil && word[0] != '\'':
			breadth++
		}
	}
	return breadth
}

var constants = map[string]func(value any) bool{
	"positive": func(value any) bool { return wholeFrom(1, value) },
	"divisor":  func(value any) bool { n, ok := value.(int64); return ok && n > 0 },
	"natural":  func(value any) bool { return wholeFrom(0, value) },
	"text":     func(value any) bool { text, ok := value.(string); return ok && text != "" },
	"fraction": func(value any) bool { x, ok := value.(float64); return ok && x >= 0 && x <= 1 },
	"ascii": func(value any) bool {
		text, _ := value.(string)
		return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
	},
	"seconds": func(value any) bool {
		length, ok := value.(types.Duration)
		return ok && length.Micros%types.MicrosPerSecond == 0
	},
}

func wholeFrom(least int64, value any) bool {
	n, ok := value.(int64)
	return ok && n >= least && n <= math.MaxInt32
}

func (s Signature) accepts(args []plan.Expr) bool {
	if len(args) < len(s.Parameters) || len(args) > len(s.Parameters) && !s.Repeats {
		return false
	}
	for i, arg := range args {
		if !slices.ContainsFunc(s.Parameters[min(i, len(s.Parameters)-1)], func(word string) bool { return fits(word, arg) }) {
			return false
		}
	}
	return true
}

func fits(word string, arg plan.Expr) bool {
	t := arg.Type()
	literal, constant := arg.(*plan.Literal)
	switch test := constants[word]; {
	case word == "any":
		return !t.IsNested()
	case word == "int":
		return t.IsInteger()
	case test != nil:
		return constant && !t.IsTemporal() && test(literal.Value)
	case word[0] == '\'':
		return constant && t.Kind == types.KindString && literal.Value == any(strings.Trim(word, "'"))
	}
	return word == Class(t)
}

// The prefixes that keep the three tables apart in one index.
const (
	scalar    = "f "
	aggregate = "a "
	superset  = "s "
)

func (d *Dialect) index() {
	d.signatures = map[string][]Signature{}
	for prefix, table := range map[string]Templates{scalar: d.Functions, aggregate: d.Aggregates, superset: d.Superset} {
		for _, s := range table.Signatures() {
			d.signatures[prefix+s.Name] = append(d.signatures[prefix+s.Name], s)
		}
	}
}

func (d *Dialect) find(key string, args []plan.Expr) string {
	for _, s := range d.signatures[key] {
		if s.accepts(args) {
			return s.Template
		}
	}
	return ""
}

// Function returns the template of a scalar function for these arguments, or "".
func (d *Dialect) Function(name string, args ...plan.Expr) string { return d.find(scalar+name, args) }

// Aggregate returns the template of an aggregate or window function for these arguments, or "".
func (d *Dialect) Aggregate(name string, args ...plan.Expr) string {
	return d.find(aggregate+name, args)
}

// Wider returns the template of a condition that keeps at least the rows that this one does, or "".
func (d *Dialect) Wider(name string, args ...plan.Expr) string { return d.find(superset+name, args) }
