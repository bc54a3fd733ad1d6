package opt

import (
	"slices"

	"github.com/rowmill/rowmill/dataflow/internal/eval"
	"github.com/rowmill/rowmill/dataflow/internal/fn"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
)

// foldConstants computes what reads no column, and puts conditions in the forms that the other rules look for.
func foldConstants(g *graph) []plan.Node {
	return g.bottomUp(func(n plan.Node) plan.Node { return plan.MapExprs(n, fold) })
}

func fold(e plan.Expr) plan.Expr {
	if isLeaf(e) {
		return e
	}
	e = plan.MapOperands(e, fold)
	call, isCall := e.(*plan.Call)
	if (!isCall || !call.Volatile) && !slices.ContainsFunc(plan.Operands(e), func(operand plan.Expr) bool { return !isLiteral(operand) }) {
		// What fails is left for the run, in which no row may reach it.
		if value, err := eval.Constant(e); err == nil && value.T.Equal(e.Type()) {
			return value
		}
		return e
	}
	if choice, ok := e.(*plan.Case); ok {
		return foldCase(choice)
	}
	switch {
	case !isCall:
	case call.Name == "and" || call.Name == "or":
		return foldLogic(call)
	case call.Name == "not":
		return foldNot(call)
	case mirrored[call.Name] != "" && isLiteral(call.Args[0]):
		return withoutWidening(renamedCall(call, mirrored[call.Name], call.Args[1], call.Args[0]))
	default:
		return withoutWidening(e)
	}
	return e
}

// withoutWidening compares a date or an int32 in its own type, if the constants, now that they are known, fit that.
// Statistics and sources can then use the comparison.
func withoutWidening(e plan.Expr) plan.Expr {
	test, ok := comparesWithConstants(e)
	if !ok {
		return e
	}
	cast, ok := test.Args[0].(*plan.Cast)
	if !ok {
		return e
	}
	from := cast.X.Type().Kind
	if from == types.KindInt32 && cast.T.Kind == types.KindInt64 || from == types.KindDate && cast.T.Equal(types.Timestamp) {
		if narrow, err := fn.Resolve(test.Name, append([]plan.Expr{cast.X}, test.Args[1:]...)...); err == nil {
			return narrow
		}
	}
	return e
}

func renamedCall(call *plan.Call, name string, args ...plan.Expr) plan.Expr {
	renamed := *call
	renamed.Name, renamed.Args = name, args
	return &renamed
}

// constantValue returns the value of a literal.
func constantValue(e plan.Expr) (any, bool) {
	if literal, ok := e.(*plan.Literal); ok {
		return literal.Value, true
	}
	return nil, false
}

func foldCase(choice *plan.Case) plan.Expr {
	if !slices.ContainsFunc(choice.Branches, func(b plan.Branch) bool { return isLiteral(b.When) }) {
		return choice
	}
	folded := &plan.Case{Else: choice.Else, T: choice.T}
	for _, branch := range choice.Branches {
		if value, constant := constantValue(branch.When); !constant {
			folded.Branches = append(folded.Branches, branch)
		} else if value == true {
			folded.Else = branch.Then
			break
		}
	}
	if folded.Branches == nil {
		return folded.Else
	}
	return folded
}

func foldLogic(call *plan.Call) plan.Expr {
	decisive := call.Name == "or"
	changes := slices.ContainsFunc(call.Args, func(arg plan.Expr) bool {
		_, nested := called(arg, call.Name)
		return nested || isLiteral(arg)
	})
	if !changes {
		return call
	}
	var args []plan.Expr
	for _, arg := range call.Args {
		value, _ := constantValue(arg)
		if inner, nested := called(arg, call.Name); nested {
			args = append(args, inner...)
		} else if value == decisive {
			return boolean(decisive)
		} else if value == nil {
			args = append(args, arg)
		}
	}
	if len(args) == 1 && args[0].Type().Kind == types.KindBool {
		return args[0]
	}
	if len(args) < 2 {
		return call
	}
	return renamedCall(call, call.Name, args...)
}

// negated gives the opposite of each comparison. NaN has a place in the order, so this holds for floats too.
var negated = map[string]string{"=": "<>", "<>": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}

func foldNot(not *plan.Call) plan.Expr {
	inner, ok := not.Args[0].(*plan.Call)
	switch {
	case ok && inner.Name == "not" && inner.Args[0].Type().Kind == types.KindBool:
		return inner.Args[0]
	case ok && negated[inner.Name] != "":
		return renamedCall(inner, negated[inner.Name], inner.Args...)
	}
	return not
}
