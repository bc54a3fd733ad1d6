package opt

import (
	"slices"

	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
)

// cheapParts is the size of an expression that may be computed twice to spare other work.
const cheapParts = 8

// called returns the arguments of e if it calls the function with that name.
func called(e plan.Expr, name string) ([]plan.Expr, bool) {
	if call, ok := e.(*plan.Call); ok && call.Name == name {
		return call.Args, true
	}
	return nil, false
}

// mirrored gives each comparison with its operands swapped.
var mirrored = map[string]string{"=": "=", "<>": "<>", "<": ">", "<=": ">=", ">": "<", ">=": "<="}

func isLiteral(e plan.Expr) bool {
	_, ok := e.(*plan.Literal)
	return ok
}

func isLeaf(e plan.Expr) bool {
	_, column := e.(plan.Column)
	return column || isLiteral(e)
}

// comparesWithConstants returns the tested value if e is a comparison or an IN whose other operands are constants.
func comparesWithConstants(e plan.Expr) (*plan.Call, bool) {
	call, ok := e.(*plan.Call)
	if !ok || mirrored[call.Name] == "" && call.Name != "in" {
		return nil, false
	}
	return call, !slices.ContainsFunc(call.Args[1:], func(arg plan.Expr) bool { return !isLiteral(arg) })
}

// within reports whether e has at most that many parts.
func within(e plan.Expr, parts int) bool {
	return !plan.Contains(e, func(plan.Expr) bool {
		parts--
		return parts < 0
	})
}

// isCheap reports whether e is a column, a constant, or a small expression that works on no strings or lists.
func isCheap(e plan.Expr) bool {
	return isLeaf(e) || within(e, cheapParts) && !plan.VariesByRow(e) && !plan.Contains(e, func(part plan.Expr) bool {
		t := part.Type()
		return !isLiteral(part) && (t.Kind == types.KindString || t.Kind == types.KindBinary || t.IsNested())
	})
}

// readsOnly reports whether every column of e passes the test.
func readsOnly(e plan.Expr, test func(plan.ColumnID) bool) bool {
	return plan.SidesOf(e, test)&plan.RightSide == 0
}

// definitions returns what the items compute, leaving out the columns that they only pass on.
func definitions(items []plan.Named) map[plan.ColumnID]plan.Expr {
	var defined map[plan.ColumnID]plan.Expr
	for i := range items {
		if item := &items[i]; !passes(item) {
			if defined == nil {
				defined = map[plan.ColumnID]plan.Expr{}
			}
			defined[item.Column.ID] = item.Expr
		}
	}
	return defined
}

func passes(item *plan.Named) bool {
	column, ok := item.Expr.(plan.Column)
	return ok && column.ID == item.Column.ID
}

func or(conditions ...plan.Expr) plan.Expr {
	if len(conditions) == 1 {
		return conditions[0]
	}
	return &plan.Call{Name: "or", Args: conditions, T: types.Bool}
}

func boolean(value bool) plan.Expr { return &plan.Literal{Value: value, T: types.Bool} }
