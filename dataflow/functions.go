package dataflow

import "github.com/rowmill/rowmill/dataflow/internal/fn"

// Function describes an operator or a function of the expression language.
type Function struct {
	Name    string
	Aliases []string
	// Family is its heading in the reference, and Signature how it is called, such as substr(s, start[, length]).
	Family, Signature, Doc string
	// Example is an expression, and Result its value.
	Example, Result string
}

// Functions lists every operator and function, family by family.
func Functions() []Function {
	var all []Function
	for _, f := range fn.All() {
		all = append(all, Function{f.Name, f.Aliases, string(f.Family), f.Signature, f.Doc, f.Example, f.Result})
	}
	return all
}
