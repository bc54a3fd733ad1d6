package plan

import (
	"hash/maphash"
	"math"
	"math/bits"
	"reflect"
	"slices"

	"github.com/rowmill/rowmill/dataflow/types"
)

// Operands returns the expressions directly inside e.
func Operands(e Expr) []Expr {
	switch e := e.(type) {
	case *Call:
		return e.Args
	case *Cast:
		return []Expr{e.X}
	case *Case:
		operands := make([]Expr, 0, 2*len(e.Branches)+1)
		for _, b := range e.Branches {
			operands = append(operands, b.When, b.Then)
		}
		return append(operands, e.Else)
	}
	return nil
}

// WithOperands returns a copy of e with other operands, given in the order of Operands.
func WithOperands(e Expr, operands []Expr) Expr {
	switch e := e.(type) {
	case *Call:
		call := *e
		call.Args = operands
		return &call
	case *Cast:
		return &Cast{X: operands[0], T: e.T, Try: e.Try}
	case *Case:
		branches := make([]Branch, len(e.Branches))
		for i := range branches {
			branches[i] = Branch{When: operands[2*i], Then: operands[2*i+1]}
		}
		return &Case{Branches: branches, Else: operands[len(operands)-1], T: e.T}
	}
	return e
}

// Rewrite rebuilds e from the leaves up, putting change's result in the place of each part.
func Rewrite(e Expr, change func(Expr) Expr) Expr {
	if operands := Operands(e); len(operands) > 0 {
		changed := make([]Expr, len(operands))
		for i, operand := range operands {
			changed[i] = Rewrite(operand, change)
		}
		e = WithOperands(e, changed)
	}
	return change(e)
}

// Contains reports whether test holds for e or any part of it.
func Contains(e Expr, test func(Expr) bool) bool {
	return test(e) || slices.ContainsFunc(Operands(e), func(operand Expr) bool { return Contains(operand, test) })
}

// EachColumn calls visit for every column that e reads.
func EachColumn(e Expr, visit func(Column)) {
	if column, ok := e.(Column); ok {
		visit(column)
	}
	for _, operand := range Operands(e) {
		EachColumn(operand, visit)
	}
}

// IsVolatile reports whether e may give another result in another run.
func IsVolatile(e Expr) bool {
	return Contains(e, func(part Expr) bool {
		call, ok := part.(*Call)
		return ok && call.Volatile
	})
}

// IsFallible reports whether some value can make e fail the run.
func IsFallible(e Expr) bool {
	return Contains(e, func(part Expr) bool {
		switch part := part.(type) {
		case *Call:
			return part.Fallible
		case *Cast:
			common, ok := types.Common(part.X.Type(), part.T)
			widens := ok && common.Equal(part.T) && part.T.Precision < types.MaxPrecision
			return !part.Try && !widens && part.T.Kind != types.KindString
		}
		return false
	})
}

// Equal reports whether a and b are the same expression. It takes no account of volatility.
func Equal(a, b Expr) bool {
	same := false
	switch a := a.(type) {
	case nil:
		return b == nil
	case Column:
		other, ok := b.(Column)
		return ok && a.ID == other.ID
	case *Literal:
		other, ok := b.(*Literal)
		same = ok && sameValue(a.Value, other.Value)
	case *Call:
		other, ok := b.(*Call)
		same = ok && a.Name == other.Name
	case *Cast:
		other, ok := b.(*Cast)
		same = ok && a.Try == other.Try
	case *Case:
		_, same = b.(*Case)
	}
	return same && a.Type().Equal(b.Type()) && slices.EqualFunc(Operands(a), Operands(b), Equal)
}

var hashSeed = maphash.MakeSeed()

// Hash returns a number that is the same, within this process, for lists of expressions that are Equal. Some may be nil.
func Hash(exprs ...Expr) (hash uint64) {
	for _, e := range exprs {
		var own uint64
		switch e := e.(type) {
		case Column:
			own = uint64(e.ID)
		case *Call:
			own = maphash.String(hashSeed, e.Name)
		case *Literal:
			switch value := e.Value.(type) {
			case float64:
				own = math.Float64bits(value)
			case int32, int64, string, types.Int128, types.Duration:
				own = maphash.Comparable(hashSeed, value)
			}
		}
		hash = bits.RotateLeft64(hash, 29)*0x9e3779b97f4a7c15 + own + 31*Hash(Operands(e)...)
	}
	return hash
}

// sameValue compares floats by their bits, so that NaN is itself and -0 is not 0.
func sameValue(a, b any) bool {
	switch a := a.(type) {
	case float64:
		other, ok := b.(float64)
		return ok && math.Float64bits(a) == math.Float64bits(other)
	case float32:
		other, ok := b.(float32)
		return ok && math.Float32bits(a) == math.Float32bits(other)
	case []any:
		other, ok := b.([]any)
		return ok && slices.EqualFunc(a, other, sameValue)
	}
	return reflect.DeepEqual(a, b)
}

// Conjuncts returns the conditions that e joins by AND, in order. A nil e has none.
func Conjuncts(e Expr) []Expr {
	if e == nil {
		return nil
	}
	call, ok := e.(*Call)
	if !ok || call.Name != "and" {
		return []Expr{e}
	}
	var all []Expr
	for _, arg := range call.Args {
		all = append(all, Conjuncts(arg)...)
	}
	return all
}

// And joins conditions by AND. With none it returns nil.
func And(conditions ...Expr) Expr {
	switch len(conditions) {
	case 0:
		return nil
	case 1:
		return conditions[0]
	}
	return &Call{Name: "and", Args: conditions, T: types.Bool}
}
