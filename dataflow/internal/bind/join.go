package bind

import (
	"cmp"
	"slices"

	"github.com/rowmill/rowmill/dataflow/internal/syntax"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
)

// JoinOptions are the choices of a join verb. All but KeepKeys are those of plan.Join.
type JoinOptions struct {
	Kind plan.JoinKind
	// KeepKeys keeps both columns of each pair of keys, where otherwise they are merged under the left name.
	KeepKeys, Merge, KeepOrder bool
	MaxRows                    int64
}

// Join pairs the rows of two inputs. On is "" for every pair, or lists shared names and conditions, in which
// left.x and right.x name a side. In a = b, a is taken from the left and b from the right if they are there.
func Join(step plan.Step, left, right plan.Node, on string, args []any, options JoinOptions) (plan.Node, error) {
	isLeft := plan.IDs(left.Columns())
	if slices.ContainsFunc(right.Columns(), func(c plan.Column) bool { return isLeft[c.ID] }) {
		right = renumbered(step, right)
	}
	b := newBinder(&step, args)
	j := verbJoin{binder: b, kind: options.Kind, left: newScope("left", left.Columns()), right: newScope("right", right.Columns())}
	j.both = &clause{block: &block{binder: b, scope: joinedScope(j.left, j.right)}, place: "the condition of a join"}
	var conditions []plan.Expr
	if on != "" {
		for _, listed := range read(b, on, syntax.ParseExprs) {
			for _, tree := range conjuncts(listed) {
				conditions = append(conditions, j.condition(tree))
			}
		}
	}
	return b.finish(func() plan.Node {
		join := joined(step, options.Kind, left, right, isLeft, conditions)
		join.Merge, join.KeepOrder, join.MaxRows = options.Merge, options.KeepOrder, options.MaxRows
		if options.Kind == plan.Semi || options.Kind == plan.Anti {
			return join
		}
		if !options.KeepKeys {
			j.mergeKeys()
		}
		out := newOutputs(len(j.both.scope.entries))
		for _, e := range slices.Concat(j.left.entries, j.right.entries) {
			if !e.qualified {
				out.add(e.name, e.expr())
			}
		}
		suffixRepeats(out.items)
		return &plan.Project{Step: step, Input: join, Items: out.items}
	})
}

type verbJoin struct {
	*binder
	kind        plan.JoinKind
	left, right *scope
	both        *clause
	// pairs are the keys that are plain columns.
	pairs [][2]*entry
}

func (j *verbJoin) condition(tree syntax.Expr) plan.Expr {
	var left, right *entry
	switch e := tree.(type) {
	case *syntax.Name:
		left, right = j.on(j.left, e), j.on(j.right, e)
		if only := cmp.Or(left, right); (left == nil || right == nil) && (only == nil || only.value.Type().Kind != types.KindBool) {
			side, lacking := "left", j.left
			if left != nil {
				side, lacking = "right", j.right
			}
			return j.fail(e.Start, "the %s side has %w", side, lacking.missing(e))
		}
	case *syntax.Operator:
		if e.Name != "=" {
			break
		}
		if left, right = j.on(j.left, e.Args[0]), j.on(j.right, e.Args[1]); left == nil || right == nil {
			left, right = j.on(j.left, e.Args[1]), j.on(j.right, e.Args[0])
		}
	}
	if left == nil || right == nil {
		return j.both.condition(tree)
	}
	j.pairs = append(j.pairs, [2]*entry{left, right})
	return j.apply(tree.At().Start, "=", left.expr(), right.expr())
}

// on returns the column of one side that tree is, or nil.
func (j *verbJoin) on(side *scope, tree syntax.Expr) *entry {
	if name, ok := tree.(*syntax.Name); ok {
		if position, parts := j.lookup(side, name); position >= 0 && parts == len(name.Parts) {
			return &side.entries[position]
		}
	}
	return nil
}

func (j *verbJoin) mergeKeys() {
	merged := map[*entry]bool{}
	for _, pair := range j.pairs {
		if left, right := pair[0], pair[1]; !merged[left] && !merged[right] {
			left.value, right.qualified = j.mergedKey(0, j.kind, left.expr(), right.expr()), true
			merged[left], merged[right] = true, true
		}
	}
}

// mergedKey returns the one value of a pair of equal keys, in the wider of their types.
func (b *binder) mergedKey(at int, kind plan.JoinKind, left, right plan.Expr) plan.Expr {
	switch kind {
	case plan.Full:
		return b.apply(at, "coalesce", left, right)
	case plan.Right:
		return b.unify(at, left, right)[1]
	}
	return b.unify(at, left, right)[0]
}

// conjuncts returns the conditions that tree joins by AND.
func conjuncts(tree syntax.Expr) []syntax.Expr {
	and, ok := tree.(*syntax.Operator)
	if !ok || and.Name != "and" {
		return []syntax.Expr{tree}
	}
	var all []syntax.Expr
	for _, arg := range and.Args {
		all = append(all, conjuncts(arg)...)
	}
	return all
}

// joined returns the join on the conditions, whose equalities become its keys.
func joined(step plan.Step, kind plan.JoinKind, left, right plan.Node, isLeft plan.IDSet, conditions []plan.Expr) *plan.Join {
	join := &plan.Join{Step: step, Kind: kind, Left: left, Right: right}
	var residual []plan.Expr
	// A key is computed for every row of its side, so one that can fail is guarded by that side's earlier conditions.
	guarded := func(key plan.Expr, side plan.Sides) plan.Expr {
		if !plan.IsFallible(key) {
			return key
		}
		guards := slices.DeleteFunc(slices.Clone(residual), func(e plan.Expr) bool {
			return plan.SidesOf(e, isLeft.Has) != side || plan.VariesByRow(e)
		})
		if len(guards) == 0 {
			return key
		}
		return &plan.Case{Branches: []plan.Branch{{When: plan.And(guards...), Then: key}}, Else: &plan.Literal{T: key.Type()}, T: key.Type()}
	}
	for _, condition := range plan.Conjuncts(plan.And(conditions...)) {
		if key, ok := plan.AsJoinKey(condition, isLeft.Has); ok {
			key.Left, key.Right = guarded(key.Left, plan.LeftSide), guarded(key.Right, plan.RightSide)
			join.Keys = append(join.Keys, key)
		} else {
			residual = append(residual, condition)
		}
	}
	join.Residual = plan.And(residual...)
	return join
}
