// Package fn is the table of operators and functions: how each is typed, what it computes and how it is documented.
//
// Resolve, Cast and Case build typed expressions. Bind turns one node of an expression into a Kernel,
// which package eval runs on batches.
package fn

//go:generate go test . -run TestReferenceIsCurrent -update

import (
	"slices"
	"strings"

	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
)

// function is all that is known of one operator or function.
type function struct {
	name string
	// aliases are other names, with spaces between them.
	aliases string
	// params lists names and classes, as in "s string, start int, length int?". A class that ends in ? is optional,
	// and one that ends in ... takes one or more arguments. See classes.
	params string
	// syntax is how an operator is written.
	syntax string
	// The example, written as text, gives the result.
	doc, example, result string

	// returns is the result's type, unless resolve sets it.
	returns types.Type
	// resolve finishes a call whose arguments fit params. It may return another expression in its place.
	resolve func(call *plan.Call) (plan.Expr, error)
	// volatile and fallible are as on plan.Call.
	volatile, fallible bool

	// run computes the function, or bind chooses a kernel for one call. A function that resolve lowers has neither.
	run  kernel
	bind func(b *binding) kernel
	// seesNulls says that a null argument need not give null, so the kernel marks the nulls itself.
	seesNulls bool
	// cost is roughly the work per row, where an addition is 1. Zero means defaultCost.
	cost int

	family Family
	parsed []param
}

const defaultCost = 20

// Family is a group of functions in the reference.
type Family string

// The families.
const (
	Operators   Family = "Operators"
	Conditional Family = "Conditional"
	Math        Family = "Math"
	Strings     Family = "Strings"
	Regex       Family = "Regular expressions"
	DateParts   Family = "Date parts"
	Dates       Family = "Dates and times"
	Zones       Family = "Time zones"
	Conversion  Family = "Conversion"
	Nested      Family = "Lists and structs"
	Other       Family = "Other"
	Aggregates  Family = "Aggregates"
	Windows     Family = "Window functions"
)

var (
	families = []Family{
		Operators, Conditional, Math, Strings, Regex, DateParts, Dates, Zones, Conversion, Nested, Other, Aggregates, Windows,
	}
	entries []*function
	byName  = map[string]*function{}
)

func register(family Family, functions ...*function) {
	for _, f := range functions {
		f.family, f.parsed = family, parseParams(f.params)
		entries = append(entries, f)
		for _, name := range append(strings.Fields(f.aliases), f.name) {
			if byName[name] != nil {
				panic("two functions are named " + name)
			}
			byName[name] = f
		}
	}
}

// Info describes a function for the reference and for completion.
type Info struct {
	Name    string
	Aliases []string
	Family  Family
	// Signature is how it is called, such as substr(s, start[, length]).
	Signature string
	Doc       string
	// Example is an expression, and Result its value as text. Those of aggregates and window functions are taken over
	// a column x that holds 1, 2, 2 and 7; a window function's Result has the value of each row.
	Example, Result string
	// Volatile says that the result differs between runs.
	Volatile bool
}

// All returns every operator and function, family by family.
func All() []Info {
	infos := make([]Info, len(entries))
	for i, f := range entries {
		infos[i] = Info{
			Name: f.name, Aliases: strings.Fields(f.aliases), Family: f.family, Signature: f.signature(),
			Doc: f.doc, Example: f.example, Result: f.result, Volatile: f.volatile,
		}
	}
	slices.SortStableFunc(infos, func(a, b Info) int {
		return slices.Index(families, a.Family) - slices.Index(families, b.Family)
	})
	return infos
}

func (f *function) signature() string {
	if f.syntax != "" {
		return f.syntax
	}
	text := f.name + "("
	for i, p := range f.parsed {
		part := ", "[:2*min(i, 1)] + p.name
		if p.repeats {
			part += ", …"
		}
		if p.optional {
			part = "[" + part + "]"
		}
		text += part
	}
	return text + ")"
}
