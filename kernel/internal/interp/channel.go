package interp

import (
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"slices"

	"github.com/rowmill/rowmill/kernel/internal/cellrt"
)

// choose is a select statement that a stop cuts short. It returns -1 for the default.
func choose(cases []reflect.SelectCase, hasDefault bool) (chosen int, v reflect.Value, ok bool) {
	n := len(cases)
	chosen, v, ok = reflect.Select(append(cases, reflect.SelectCase{Dir: reflect.SelectDefault}))
	if chosen < n {
		return chosen, v, ok
	}
	if hasDefault {
		return -1, v, false
	}
	stop := reflect.SelectCase{Dir: reflect.SelectRecv, Chan: reflect.ValueOf(cellrt.Current().Done())}
	if chosen, v, ok = reflect.Select(append(cases, stop)); chosen == n {
		panic(cellrt.Halt())
	}
	return chosen, v, ok
}

// receive is v, ok := <-c.
func (f *function) receive(c operand) []operand {
	return f.helper([]types.Type{elem(c.typ), boolType}, func(in []reflect.Value) []reflect.Value {
		_, v, ok := choose([]reflect.SelectCase{{Dir: reflect.SelectRecv, Chan: in[0]}}, false)
		return []reflect.Value{v, reflect.ValueOf(ok)}
	}, c)
}

// communicate carries out one of the sends and receives. It returns its index, whether a receive got a value that
// was sent, and then a value for each of them.
func (f *function) communicate(list []ast.Stmt, hasDefault bool) []operand {
	var args []operand
	var directions []reflect.SelectDir
	results := []types.Type{intType, boolType}
	for _, s := range list {
		var received ast.Expr
		switch s := s.(type) {
		case *ast.SendStmt:
			values := f.evaluate(s.Chan, s.Value)
			args = append(args, values[0], f.convert(values[1], elem(values[0].typ)))
			directions, results = append(directions, reflect.SelectSend), append(results, elem(values[0].typ))
			continue
		case *ast.AssignStmt:
			received = s.Rhs[0]
		case *ast.ExprStmt:
			received = s.X
		}
		c := f.evaluate(ast.Unparen(received).(*ast.UnaryExpr).X)[0]
		args = append(args, c, c)
		directions, results = append(directions, reflect.SelectRecv), append(results, elem(c.typ))
	}
	return f.helper(results, func(in []reflect.Value) []reflect.Value {
		cases := make([]reflect.SelectCase, len(directions))
		out := make([]reflect.Value, 2+len(cases))
		for i, direction := range directions {
			cases[i] = reflect.SelectCase{Dir: direction, Chan: in[2*i]}
			if direction == reflect.SelectSend {
				cases[i].Send = in[2*i+1]
			}
			out[2+i] = reflect.Zero(in[2*i].Type().Elem())
		}
		chosen, v, ok := choose(cases, hasDefault)
		out[0], out[1] = reflect.ValueOf(chosen), reflect.ValueOf(ok)
		if v.IsValid() {
			out[2+chosen] = v
		}
		return out
	}, args...)
}

func (f *function) selectStatement(s *ast.SelectStmt, j *jumps) {
	var list []ast.Stmt
	for _, clause := range s.Body.List {
		if comm := clause.(*ast.CommClause).Comm; comm != nil {
			list = append(list, comm)
		}
	}
	results := f.communicate(list, len(list) < len(s.Body.List))
	for _, clause := range s.Body.List {
		clause := clause.(*ast.CommClause)
		i, next := slices.Index(list, clause.Comm), f.newName("L")
		f.jumpIf(f.compare(token.EQL, results[0], f.number(i)), false, next)
		if assign, ok := clause.Comm.(*ast.AssignStmt); ok {
			f.prepare(assign.Lhs...)
			f.assignValues(assign.Lhs, []operand{results[2+i], results[1]})
		}
		f.statements(clause.Body)
		f.jump(j.end)
		f.label(next)
	}
}
