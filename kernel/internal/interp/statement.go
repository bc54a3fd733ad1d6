package interp

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"reflect"

	"github.com/rowmill/rowmill/kernel/internal/cell"
	"github.com/rowmill/rowmill/kernel/internal/cellrt"
)

func (f *function) statements(list []ast.Stmt) {
	for _, s := range list {
		f.statement(s)
	}
}

func (f *function) statement(s ast.Stmt) { f.labelled(s, &jumps{}) }

// labelled lowers a statement, filling in where break and continue lead if it is one that they can leave.
func (f *function) labelled(s ast.Stmt, j *jumps) {
	if s == nil {
		return
	}
	f.at(s)
	switch s := s.(type) {
	case *ast.BlockStmt:
		f.statements(s.List)
	case *ast.LabeledStmt:
		j := f.named(s.Label)
		f.label(j.start)
		f.labelled(s.Stmt, j)
	case *ast.ExprStmt:
		values := f.evaluate(s.X)
		for _, i := range f.Discarded(s) {
			f.check(values[i])
		}
	case *ast.AssignStmt:
		if s.Tok == token.ASSIGN || s.Tok == token.DEFINE {
			f.assign(s.Lhs, s.Rhs)
		} else {
			f.update(s.Lhs[0], s.Tok-token.ADD_ASSIGN+token.ADD, s.Rhs[0])
		}
	case *ast.IncDecStmt:
		f.update(s.X, map[token.Token]token.Token{token.INC: token.ADD, token.DEC: token.SUB}[s.Tok], nil)
	case *ast.DeclStmt:
		f.declaration(s.Decl.(*ast.GenDecl))
	case *ast.ReturnStmt:
		if f.isLoopBody {
			f.unsupported("return within a range over a function")
		}
		for i, v := range f.evaluate(s.Results...) {
			f.store(f.results[i], v)
		}
		f.emit("return")
	case *ast.IfStmt:
		f.ifStatement(s)
	case *ast.BranchStmt:
		f.branch(s)
	case *ast.GoStmt:
		f.goStatement(s)
	case *ast.DeferStmt:
		f.deferStatement(s)
	case *ast.SendStmt:
		f.communicate([]ast.Stmt{s}, false)
	case *ast.EmptyStmt:
	default:
		f.breakable(s, j)
	}
}

func (f *function) check(v operand) {
	f.helper0(func(in []reflect.Value) { cellrt.Check(in[0].Interface()) }, v)
}

func (f *function) assign(left, right []ast.Expr) {
	f.prepare(left...)
	f.prepare(right...)
	values := f.values(right...)
	for i := range right {
		if len(left) == len(right) && f.Guarded(left[i], right[i]) {
			f.check(values[i])
		}
	}
	f.assignValues(left, values)
}

// assignValues assigns to prepared expressions, of which any may be nil.
func (f *function) assignValues(left []ast.Expr, values []operand) {
	places := make([]place, len(left))
	for i, e := range left {
		if e != nil {
			places[i] = f.place(e)
		}
	}
	for i, p := range places {
		if p.set != nil {
			p.set(values[i])
		}
	}
}

// update is x op= y, where a missing y is 1.
func (f *function) update(x ast.Expr, op token.Token, y ast.Expr) {
	f.prepare(x, y)
	p := f.place(x)
	var change operand
	switch {
	case y == nil:
		change = f.constant(f.Info.TypeOf(x), constant.MakeInt64(1))
	case op == token.SHL || op == token.SHR:
		change = f.integer(y)
	default:
		change = f.value(y)
	}
	p.set(f.arithmetic(op, p.get(), change))
}

func (f *function) declaration(decl *ast.GenDecl) {
	for _, spec := range decl.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			if !spec.Assign.IsValid() {
				f.unsupported("declaring a type")
			}
		case *ast.ValueSpec:
			if decl.Tok == token.CONST {
				continue
			}
			names := cell.Expressions(spec.Names)
			if spec.Values == nil {
				f.assignValues(names, make([]operand, len(names)))
			} else {
				f.assign(names, spec.Values)
			}
		}
	}
}

// jumps holds the labels of the lowered function that goto, continue and break lead to.
type jumps struct{ start, next, end string }

func (f *function) named(label *ast.Ident) *jumps {
	if f.isLoopBody {
		f.unsupported("a label within a range over a function")
	}
	if f.labels[label.Name] == nil {
		f.labels[label.Name] = &jumps{start: f.newName("L")}
	}
	return f.labels[label.Name]
}

// label marks a place. Yaegi needs a statement to attach it to.
func (f *function) label(name string) { f.emit("%s: _ = line", name) }

func (f *function) jump(label string) { f.emit("goto %s", label) }

func (f *function) jumpIf(condition operand, is bool, label string) {
	condition = f.plain(condition)
	if !is {
		condition = f.compute(boolType, "!%s", condition)
	}
	f.emit("if %s { goto %s }", condition, label)
}

func (f *function) poll() { f.direct(func() { cellrt.Current().Poll() }) }

func (f *function) branch(s *ast.BranchStmt) {
	candidates := f.enclosing
	if s.Label != nil {
		candidates = []*jumps{f.named(s.Label)}
	}
	for i := len(candidates) - 1; i >= 0; i-- {
		switch j := candidates[i]; {
		case s.Tok == token.GOTO:
			f.poll()
			f.jump(j.start)
		case s.Tok == token.BREAK:
			f.jump(j.end)
		case s.Tok == token.CONTINUE && j.next == "":
			continue
		case s.Tok == token.CONTINUE:
			f.jump(j.next)
		}
		return
	}
}

func (f *function) ifStatement(s *ast.IfStmt) {
	otherwise, end := f.newName("L"), f.newName("L")
	f.statement(s.Init)
	f.jumpIf(f.evaluate(s.Cond)[0], false, otherwise)
	f.statements(s.Body.List)
	f.jump(end)
	f.label(otherwise)
	f.statement(s.Else)
	f.label(end)
}

func (f *function) breakable(s ast.Stmt, j *jumps) {
	j.end = f.newName("L")
	f.enclosing = append(f.enclosing, j)
	switch s := s.(type) {
	case *ast.ForStmt:
		f.forStatement(s, j)
	case *ast.RangeStmt:
		f.rangeStatement(s, j)
	case *ast.SwitchStmt:
		f.switchStatement(s, j)
	case *ast.TypeSwitchStmt:
		f.typeSwitch(s, j)
	case *ast.SelectStmt:
		f.selectStatement(s, j)
	}
	f.enclosing = f.enclosing[:len(f.enclosing)-1]
	f.label(j.end)
}

// dispatch jumps to the first clause that has a matching expression, or else the default. It returns their labels.
func (f *function) dispatch(body *ast.BlockStmt, j *jumps, matches func(ast.Expr) operand) []string {
	labels := make([]string, len(body.List))
	otherwise := j.end
	for i, s := range body.List {
		labels[i] = f.newName("L")
		if s.(*ast.CaseClause).List == nil {
			otherwise = labels[i]
		}
		for _, e := range s.(*ast.CaseClause).List {
			f.jumpIf(matches(e), true, labels[i])
		}
	}
	f.jump(otherwise)
	return labels
}

func (f *function) switchStatement(s *ast.SwitchStmt, j *jumps) {
	f.statement(s.Init)
	tag := f.constant(boolType, constant.MakeBool(true))
	if s.Tag != nil {
		tag = f.evaluate(s.Tag)[0]
	}
	labels := f.dispatch(s.Body, j, func(e ast.Expr) operand { return f.compare(token.EQL, tag, f.evaluate(e)[0]) })
	for i, clause := range s.Body.List {
		body := clause.(*ast.CaseClause).Body
		f.label(labels[i])
		f.statements(body)
		if !fallsThrough(body) {
			f.jump(j.end)
		}
	}
}

func fallsThrough(body []ast.Stmt) bool {
	for i := len(body) - 1; i >= 0; i-- {
		switch s := body[i].(type) {
		case *ast.EmptyStmt:
			continue
		case *ast.LabeledStmt:
			return fallsThrough([]ast.Stmt{s.Stmt})
		case *ast.BranchStmt:
			return s.Tok == token.FALLTHROUGH
		}
		break
	}
	return false
}

func (f *function) typeSwitch(s *ast.TypeSwitchStmt, j *jumps) {
	f.statement(s.Init)
	var guard ast.Expr
	if assign, ok := s.Assign.(*ast.AssignStmt); ok {
		guard = assign.Rhs[0]
	} else {
		guard = s.Assign.(*ast.ExprStmt).X
	}
	x := f.evaluate(ast.Unparen(guard).(*ast.TypeAssertExpr).X)[0]
	labels := f.dispatch(s.Body, j, func(e ast.Expr) operand {
		if f.Info.Types[e].IsNil() {
			return f.compare(token.EQL, x, operand{})
		}
		return f.assert(x, f.Info.TypeOf(e), true)[1]
	})
	for i, clause := range s.Body.List {
		f.label(labels[i])
		if object := f.Info.Implicits[clause]; object != nil && types.Identical(object.Type(), x.typ) {
			f.declare(object, x)
		} else if object != nil {
			f.declare(object, f.assert(x, object.Type(), true)[0])
		}
		f.statements(clause.(*ast.CaseClause).Body)
		f.jump(j.end)
	}
}
