package interp

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"reflect"
	"unicode/utf8"

	"github.com/rowmill/rowmill/kernel/internal/cell"
)

// loop emits head, which may jump to the end, then the body, then tail, again and again.
func (f *function) loop(j *jumps, body *ast.BlockStmt, head, tail func()) {
	top := f.newName("L")
	j.next = f.newName("L")
	f.label(top)
	f.poll()
	head()
	f.statements(body.List)
	f.label(j.next)
	tail()
	f.jump(top)
}

func (f *function) forStatement(s *ast.ForStmt, j *jumps) {
	f.statement(s.Init)
	f.loop(j, s.Body, func() {
		if s.Cond != nil {
			f.at(s.Cond)
			f.jumpIf(f.evaluate(s.Cond)[0], false, j.end)
		}
	}, func() {
		for _, name := range cell.DeclaredBy(s.Init) {
			if p, ok := f.boxes[f.Info.Defs[name]]; ok { // Each turn has its own copy.
				f.emit("%s = %s", p, f.boxed(f.load(p), elem(p.typ)))
			}
		}
		f.statement(s.Post)
	})
}

func (f *function) rangeStatement(s *ast.RangeStmt, j *jumps) {
	t := f.Info.TypeOf(s.X)
	if has[*types.Pointer](t) {
		if s.Value == nil {
			f.unsupported("range over the indexes of a pointer to an array")
		}
	} else if has[*types.Array](t) && s.Value == nil && !isName(s.X) {
		f.unsupported("range over the indexes of an array that is not a variable") // It may have to stay unevaluated.
	}
	x := f.evaluate(s.X)[0]
	turn := func(values ...operand) {
		f.prepare(s.Key, s.Value)
		f.assignValues([]ast.Expr{s.Key, s.Value}, values)
	}
	count := func(n operand, head func(i operand) (step operand)) {
		i := f.temp(n.typ.Underlying())
		f.emit("%s = %s", i, f.temp(i.typ))
		var step operand
		f.loop(j, s.Body, func() {
			f.jumpIf(f.compare(token.LSS, i, n), false, j.end)
			step = head(i)
		}, func() { f.emit("%s = %s", i, f.arithmetic(token.ADD, i, step)) })
	}

	switch u := t.Underlying().(type) {
	case *types.Signature:
		f.rangeFunction(s, x, u.Params().At(0).Type())
	case *types.Chan:
		f.loop(j, s.Body, func() {
			received := f.receive(x)
			f.jumpIf(received[1], false, j.end)
			turn(received[0])
		}, func() {})
	case *types.Map:
		iterator := f.helper1(anyType, func(in []reflect.Value) reflect.Value { return reflect.ValueOf(in[0].MapRange()) }, x)
		key, value := f.runtime(u.Key()), f.runtime(u.Elem())
		f.loop(j, s.Body, func() {
			next := f.helper([]types.Type{u.Key(), u.Elem(), boolType}, func(in []reflect.Value) []reflect.Value {
				if it := in[0].Interface().(*reflect.MapIter); it.Next() {
					return []reflect.Value{it.Key(), it.Value(), reflect.ValueOf(true)}
				}
				return []reflect.Value{reflect.Zero(key), reflect.Zero(value), reflect.ValueOf(false)}
			}, iterator)
			f.jumpIf(next[2], false, j.end)
			turn(next...)
		}, func() {})
	case *types.Basic:
		if is(u, types.IsInteger) {
			count(x, func(i operand) operand {
				turn(f.conversion(i, x.typ))
				return f.constant(i.typ, constant.MakeInt64(1))
			})
			return
		}
		decode := f.symbol(reflect.ValueOf(func(s string, i int) (rune, int) { return utf8.DecodeRuneInString(s[i:]) }))
		count(f.length(x), func(i operand) operand {
			decoded := f.invoke(decode, []operand{f.plain(x), i}, false, types.Typ[types.Rune], intType)
			turn(i, decoded[0])
			return decoded[1]
		})
	default:
		if has[*types.Array](t) {
			x = f.elements(f.boxed(x, t))
		} else if has[*types.Pointer](t) {
			x = f.elements(f.notNil(x))
		}
		count(f.length(x), func(i operand) operand {
			turn(i, f.load(f.element(x, i)))
			return f.number(1)
		})
	}
}

func isName(e ast.Expr) bool {
	_, ok := ast.Unparen(e).(*ast.Ident)
	return ok
}

// rangeFunction makes the body a closure that returns whether to go on.
func (f *function) rangeFunction(s *ast.RangeStmt, sequence operand, yield types.Type) {
	sig := yield.Underlying().(*types.Signature)
	inner := f.newFunction(f.Code, s.Pos())
	inner.isLoopBody = true
	params := inner.parameters(nil, sig.Params())
	inner.results = inner.parameters(nil, sig.Results())
	j := &jumps{next: inner.newName("L"), end: inner.newName("L")}
	inner.enclosing = []*jumps{j}

	ended := types.NewVar(token.NoPos, nil, "ended", boolType)
	f.declare(ended, operand{})
	inner.at(s)
	inner.poll()
	inner.failIf(inner.load(inner.variable(ended)), func() {
		panic(runtimeError("runtime error: range function continued iteration after function for loop body returned false"))
	})
	values := make([]operand, len(params))
	for i, p := range params {
		values[i] = inner.load(p)
	}
	inner.prepare(s.Key, s.Value)
	inner.assignValues([]ast.Expr{s.Key, s.Value}, values)
	inner.statements(s.Body.List)
	yes := inner.constant(boolType, constant.MakeBool(true))
	inner.label(j.next)
	inner.store(inner.results[0], yes)
	inner.emit("return")
	inner.label(j.end)
	inner.store(inner.variable(ended), yes)

	body := f.closure(inner, inner.finish(sig, params), sig)
	f.invoke(f.notNil(sequence).name, []operand{f.convert(body, yield)}, false)
}
