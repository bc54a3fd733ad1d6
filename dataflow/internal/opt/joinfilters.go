package opt

import (
	"slices"

	"github.com/rowmill/rowmill/dataflow/plan"
)

// joinPush sorts the conditions on and in one join into where they can be applied.
type joinPush struct {
	plan.Join
	isLeft func(plan.ColumnID) bool
	// below has the conditions for each side, and above those that stay over the join.
	below    map[plan.Sides][]condition
	above    []condition
	residual []plan.Expr
}

func (p *filterPusher) intoJoin(join *plan.Join, conditions []condition) plan.Node {
	if len(conditions) == 0 && join.Residual == nil {
		return mapInputs(join, p.start)
	}
	onRight := plan.IDs(join.Right.Columns())
	j := joinPush{Join: *join, below: map[plan.Sides][]condition{}, isLeft: func(id plan.ColumnID) bool { return !onRight[id] }}
	j.Keys = slices.Clip(j.Keys)
	for _, c := range conditions {
		j.dropPadding(c.expr)
	}
	cross := j.Kind == plan.Inner && len(j.Keys) == 0 && j.Residual == nil
	for _, c := range conditionsOf(j.Step, j.Residual) {
		j.placeResidual(c)
	}
	for i, c := range conditions {
		j.placeFilter(c, cross, i)
	}
	j.carryAcrossKeys()
	pushed := j.Join
	pushed.Residual = plan.And(j.residual...)
	pushed.Left, pushed.Right = p.push(j.Left, j.below[plan.LeftSide]), p.push(j.Right, j.below[plan.RightSide])
	return filtered(&pushed, j.above)
}

// dropPadding makes an outer join less so, if a filter above rejects the rows that it pads with nulls.
func (j *joinPush) dropPadding(e plan.Expr) {
	if (j.Kind == plan.Left || j.Kind == plan.Full) && rejectsNulls(e, func(id plan.ColumnID) bool { return !j.isLeft(id) }) {
		j.Kind = map[plan.JoinKind]plan.JoinKind{plan.Left: plan.Inner, plan.Full: plan.Right}[j.Kind]
	}
	if (j.Kind == plan.Right || j.Kind == plan.Full) && rejectsNulls(e, j.isLeft) {
		j.Kind = map[plan.JoinKind]plan.JoinKind{plan.Right: plan.Inner, plan.Full: plan.Left}[j.Kind]
	}
}

// rejectsNulls reports whether e cannot be true when all the chosen columns are null.
func rejectsNulls(e plan.Expr, chosen func(plan.ColumnID) bool) bool {
	rejects := func(arg plan.Expr) bool { return rejectsNulls(arg, chosen) }
	if args, ok := called(e, "and"); ok {
		return slices.ContainsFunc(args, rejects)
	}
	if args, ok := called(e, "or"); ok {
		return !slices.ContainsFunc(args, func(arg plan.Expr) bool { return !rejects(arg) })
	}
	if args, ok := called(e, "not"); ok {
		if tested, ok := called(args[0], "is_null"); ok {
			return isNullWith(tested[0], chosen)
		}
	}
	return isNullWith(e, chosen)
}

// isNullWith reports whether e is surely null when all the chosen columns are.
func isNullWith(e plan.Expr, chosen func(plan.ColumnID) bool) bool {
	switch e := e.(type) {
	case plan.Column:
		return chosen(e.ID)
	case *plan.Cast:
		return isNullWith(e.X, chosen)
	case *plan.Call:
		switch e.Name {
		case "in":
			return isNullWith(e.Args[0], chosen)
		case "not", "=", "<>", "<", "<=", ">", ">=", "+", "-", "*", "/", "//", "%", "neg", "like", "ilike":
			return slices.ContainsFunc(e.Args, func(arg plan.Expr) bool { return isNullWith(arg, chosen) })
		}
	}
	return false
}

// dropsUnmatched returns the sides whose rows give nothing unless they have a partner.
func (j *joinPush) dropsUnmatched() plan.Sides {
	switch j.Kind {
	case plan.Inner, plan.Semi:
		return plan.LeftSide | plan.RightSide
	case plan.Left, plan.Anti:
		return plan.RightSide
	case plan.Right:
		return plan.LeftSide
	}
	return 0
}

// unpadded returns the sides whose columns are never filled with nulls.
func (j *joinPush) unpadded() plan.Sides {
	switch j.Kind {
	case plan.Inner:
		return plan.LeftSide | plan.RightSide
	case plan.Right:
		return plan.RightSide
	case plan.Full:
		return 0
	}
	return plan.LeftSide
}

func isOneOf(side, allowed plan.Sides) bool {
	return (side == plan.LeftSide || side == plan.RightSide) && side&allowed != 0
}

// placeResidual places a condition that is part of the match.
func (j *joinPush) placeResidual(c condition) {
	side, safe := plan.SidesOf(c.expr, j.isLeft), !c.fallible && !c.random
	if key, ok := plan.AsJoinKey(c.expr, j.isLeft); ok && safe {
		j.Keys = append(j.Keys, key)
	} else if safe && isOneOf(side, j.dropsUnmatched()) {
		j.below[side] = append(j.below[side], c)
	} else {
		j.residual = append(j.residual, c.expr)
		j.pushImplied(c, j.dropsUnmatched())
	}
}

// placeFilter places a condition on the join's result, which has that many before it.
func (j *joinPush) placeFilter(c condition, cross bool, earlier int) {
	side := plan.SidesOf(c.expr, j.isLeft)
	movable := !c.random
	if c.fallible && movable {
		// It may move where it would meet the same rows. Only to spare a cross product may it meet more.
		keepsAll := j.Kind == plan.Left || j.Kind == plan.Right
		movable = keepsAll && earlier <= len(j.below[side]) && j.above == nil && isOneOf(side, j.unpadded())
		if cross && equatesColumns(c.expr) {
			movable = true
			j.lowerGuards(side)
		}
	}
	key, isKey := plan.AsJoinKey(c.expr, j.isLeft)
	switch {
	case movable && isOneOf(side, j.unpadded()):
		j.below[side] = append(j.below[side], c)
	case movable && j.Kind == plan.Inner && isKey:
		j.Keys = append(j.Keys, key)
	case movable && j.Kind == plan.Inner && side != 0 && !c.fallible:
		j.residual = append(j.residual, c.expr)
		j.pushImplied(c, j.unpadded())
	default:
		j.above = append(j.above, c)
		j.pushImplied(c, j.unpadded())
	}
}

// lowerGuards moves down the earlier conditions on these sides, which a key that can fail must not overtake.
func (j *joinPush) lowerGuards(sides plan.Sides) {
	j.above = slices.DeleteFunc(j.above, func(c condition) bool {
		side := plan.SidesOf(c.expr, j.isLeft)
		guards := !c.random && isOneOf(side, sides)
		if guards {
			j.below[side] = append(j.below[side], c)
		}
		return guards
	})
}

func equatesColumns(e plan.Expr) bool {
	args, ok := called(e, "=")
	none := func(plan.ColumnID) bool { return false }
	return ok && !readsOnly(args[0], none) && !readsOnly(args[1], none)
}

// pushImplied gives each allowed side what an OR asks of it in every alternative.
func (j *joinPush) pushImplied(c condition, allowed plan.Sides) {
	alternatives, ok := called(c.expr, "or")
	if !ok || c.random {
		return
	}
	for _, side := range []plan.Sides{plan.LeftSide, plan.RightSide} {
		implied := make([]plan.Expr, len(alternatives))
		for i, alternative := range alternatives {
			implied[i] = plan.And(slices.DeleteFunc(plan.Conjuncts(alternative), func(part plan.Expr) bool {
				return plan.SidesOf(part, j.isLeft) != side || plan.IsFallible(part)
			})...)
		}
		if side&allowed != 0 && !slices.ContainsFunc(implied, func(e plan.Expr) bool { return e == nil }) {
			j.below[side] = append(j.below[side], newCondition(c.step, or(implied...)))
		}
	}
}

// carryAcrossKeys tests the partner of a key in the same way as the key: a row that fails could match nothing.
func (j *joinPush) carryAcrossKeys() {
	left, right := j.below[plan.LeftSide], j.below[plan.RightSide]
	carry := func(conditions []condition, from, to plan.Expr, side plan.Sides) {
		if side&j.dropsUnmatched() == 0 || !isLeaf(to) && (!isCheap(to) || plan.IsFallible(to)) {
			return
		}
		for _, c := range conditions {
			if test, ok := comparesWithConstants(c.expr); ok && !c.fallible && plan.Equal(test.Args[0], from) {
				c.expr = renamedCall(test, test.Name, append([]plan.Expr{to}, test.Args[1:]...)...)
				j.below[side] = append(j.below[side], c)
			}
		}
	}
	for _, key := range j.Keys {
		carry(left, key.Left, key.Right, plan.RightSide)
		carry(right, key.Right, key.Left, plan.LeftSide)
	}
}
