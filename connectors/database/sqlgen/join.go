package sqlgen

import (
	"slices"
	"strings"

	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
)

func (w *writer) join(n *plan.Join, ordered bool) (*relation, error) {
	if err := checkCap(n.MaxRows); err != nil {
		return nil, err
	}
	if n.Kind == plan.Full && (!w.d.FullJoin || len(n.Keys) == 0) {
		return nil, w.lacks("this full join")
	}
	filters := n.Kind == plan.Semi || n.Kind == plan.Anti
	ordered = ordered && n.KeepOrder
	left, err := w.node(n.Left, ordered)
	if err != nil {
		return nil, err
	}
	right, err := w.node(n.Right, ordered && !filters)
	if err != nil {
		return nil, err
	}
	if ordered && right.hiddenOrder {
		return nil, errHiddenOrder
	}
	if ordered && !filters && (len(left.order) > 0 || len(right.order) > 0 || left.hiddenOrder) {
		if left, err = w.number(left); err != nil { // the partners of a row must stay together
			return nil, err
		}
	}
	leftCount, rightCount := len(left.outputs), len(right.outputs)
	keys := slices.Clone(n.Keys)
	if left, err = w.joinSide(left, keys, func(k *plan.JoinKey) *plan.Expr { return &k.Left }); err != nil {
		return nil, err
	}
	if right, err = w.joinSide(right, keys, func(k *plan.JoinKey) *plan.Expr { return &k.Right }); err != nil {
		return nil, err
	}
	// Without an anti join, the rows that have no partner are those in which a column of ones is null.
	marks, mark := n.Kind == plan.Anti && w.d.SemiJoins && !w.d.AntiJoins, value{}
	if marks {
		right.outputs = append(right.outputs, output{hidden("partner"), value{sql: "1", t: types.Int64, computed: true}})
		right = w.wrap(right, "")
		mark = right.outputs[len(right.outputs)-1].value
	}
	on, err := w.joinCondition(&relation{outputs: slices.Concat(left.outputs, right.outputs)}, keys, n.Residual)
	if err != nil {
		return nil, err
	}
	left.outputs, right.outputs = left.outputs[:leftCount], right.outputs[:rightCount]
	if filters && w.d.SemiJoins {
		words := map[plan.JoinKind]string{plan.Semi: " left semi join ", plan.Anti: " left anti join "}[n.Kind]
		if marks {
			words, left.where = " left join ", append(left.where, mark.sql+" is null")
		}
		left.from, left.joined, left.narrowed = left.from+words+right.from+" on "+on, true, true
		return left, nil
	} else if filters {
		test := "exists (select 1 from " + right.from + " where " + on + ")"
		if n.Kind == plan.Anti {
			test = "not " + test
		}
		left.where, left.narrowed = append(left.where, test), true
		return left, nil
	}
	r := &relation{outputs: slices.Concat(left.outputs, right.outputs), joined: true, narrowed: true}
	switch {
	case n.Kind == plan.Inner && len(keys) == 0 && n.Residual == nil:
		r.from = left.from + " cross join " + right.from
	case n.Kind == plan.Right:
		r.from = right.from + " left join " + left.from + " on " + on
	default:
		r.from = left.from + " " + n.Kind.String() + " join " + right.from + " on " + on
	}
	if ordered {
		r.order = slices.Concat(left.order, right.order)
	}
	return r, nil
}

// joinSide makes a table of one side, with its own conditions applied first, so that WHERE never turns into ON.
// Where the server needs it, computed keys are stored as columns, and keys is changed to name them.
func (w *writer) joinSide(r *relation, keys []plan.JoinKey, side func(*plan.JoinKey) *plan.Expr) (*relation, error) {
	var stored []plan.Named
	fence := false
	for i := range keys {
		key := side(&keys[i])
		if _, isColumn := (*key).(plan.Column); !isColumn && w.d.JoinsOnColumns {
			stored = append(stored, plan.Named{Column: plan.NewColumn("join_key", (*key).Type()), Expr: *key})
			*key, fence = stored[len(stored)-1].Column, true
		} else {
			fence = fence || w.d.JoinsOnColumns && r.reads([]plan.Expr{*key}, isComputed)
		}
	}
	if !fence {
		return w.plain(r), nil
	}
	r, err := w.compute(r, stored, true)
	if err != nil {
		return nil, err
	}
	return w.wrap(r, w.d.Fence), nil
}

func (w *writer) joinCondition(scope *relation, keys []plan.JoinKey, residual plan.Expr) (string, error) {
	var tests []string
	for _, key := range keys {
		equal := &plan.Call{Name: "=", Args: []plan.Expr{key.Left, key.Right}, T: types.Bool}
		if key.NullsMatch {
			equal.Name = "is_not_distinct"
		}
		test, err := w.condition(scope, equal)
		if key.NullsMatch && w.d.NullSafeKey != "" {
			test, err = w.apply(scope, w.d.NullSafeKey, types.Bool, key.Left, key.Right, zeroOf(key.Left.Type()))
		}
		if err != nil {
			return "", err
		}
		tests = append(tests, conjunct(test, equal))
	}
	for _, condition := range plan.Conjuncts(residual) {
		test, err := w.condition(scope, condition)
		if err != nil {
			return "", err
		}
		tests = append(tests, conjunct(test, condition))
	}
	if len(tests) == 0 {
		return "1 = 1", nil
	}
	return strings.Join(tests, " and "), nil
}

func zeroOf(t types.Type) *plan.Literal {
	zeros := map[types.Kind]any{
		types.KindBool: false, types.KindInt32: int32(0), types.KindDate: int32(0), types.KindInt64: int64(0),
		types.KindTime: int64(0), types.KindTimestamp: int64(0), types.KindFloat32: float32(0), types.KindFloat64: 0.0,
		types.KindDecimal: types.Int128{}, types.KindString: "", types.KindBinary: []byte{},
	}
	return &plan.Literal{Value: zeros[t.Kind], T: t}
}
