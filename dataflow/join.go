package dataflow

import (
	"errors"
	"strings"

	"github.com/rowmill/rowmill/dataflow/internal/bind"
	"github.com/rowmill/rowmill/dataflow/plan"
)

// KeepKeys makes a join keep the key columns of both sides, instead of merging each pair into one.
func KeepKeys() Option { return Option{name: "KeepKeys"} }

// SortMerge makes a join sort both sides and merge them, instead of hashing the right one. The rows are the same.
func SortMerge() Option { return Option{name: "SortMerge"} }

// Join pairs the rows that match, in no order. On is a list of names that both sides have ("carrier, day"),
// or a condition ("origin = faa and left.alt < right.alt"). A null key matches nothing. Each key pair becomes
// one column, and other right-hand names that clash get the suffix _right. Options: KeepKeys, SortMerge.
func (f *Frame) Join(right *Frame, on string, args ...any) *Frame {
	return f.joinOn("Join", plan.Inner, right, on, args)
}

// LeftJoin is Join, but also keeps the left rows that have no partner, with nulls on the right.
func (f *Frame) LeftJoin(right *Frame, on string, args ...any) *Frame {
	return f.joinOn("LeftJoin", plan.Left, right, on, args)
}

// RightJoin is Join, but also keeps the right rows that have no partner, with nulls on the left.
func (f *Frame) RightJoin(right *Frame, on string, args ...any) *Frame {
	return f.joinOn("RightJoin", plan.Right, right, on, args)
}

// FullJoin is Join, but also keeps the rows of both sides that have no partner.
func (f *Frame) FullJoin(right *Frame, on string, args ...any) *Frame {
	return f.joinOn("FullJoin", plan.Full, right, on, args)
}

// SemiJoin keeps the rows that have at least one partner, once each and in order, with the left columns only.
func (f *Frame) SemiJoin(right *Frame, on string, args ...any) *Frame {
	return f.joinOn("SemiJoin", plan.Semi, right, on, args)
}

// AntiJoin keeps the rows that SemiJoin drops, which include those with a null key.
func (f *Frame) AntiJoin(right *Frame, on string, args ...any) *Frame {
	return f.joinOn("AntiJoin", plan.Anti, right, on, args)
}

// FilterExisting returns both SemiJoin and AntiJoin, so that each row is in exactly one of them.
func (f *Frame) FilterExisting(right *Frame, on string, args ...any) (matched, unmatched *Frame) {
	return f.SemiJoin(right, on, args...), f.AntiJoin(right, on, args...)
}

// CrossJoin pairs each row with every row of right, in order. Option: MaxRows.
func (f *Frame) CrossJoin(right *Frame, options ...Option) *Frame {
	return composed("CrossJoin", "", []*Frame{f, right}, func(in []*Frame) (*Frame, error) {
		given, err := accept(options, "MaxRows")
		how := bind.JoinOptions{KeepOrder: true, MaxRows: valueOr(given, "MaxRows", DefaultMaxRows)}
		return in[0].join("", in[1], "", how), err
	})
}

func (f *Frame) joinOn(verb string, kind plan.JoinKind, right *Frame, on string, args []any) *Frame {
	params, options := splitArgs(args)
	given, err := accept(options, "KeepKeys", "SortMerge")
	if strings.TrimSpace(on) == "" {
		err = errors.New("name the keys to join on; CrossJoin pairs every row with every row")
	}
	if err != nil {
		return f.compose(verb, on, func(*Frame) (*Frame, error) { return nil, err })
	}
	return f.join(verb, right, on, bind.JoinOptions{
		Kind: kind, KeepKeys: given.has("KeepKeys"), Merge: given.has("SortMerge"),
		KeepOrder: kind == plan.Semi || kind == plan.Anti,
	}, params...)
}

func (f *Frame) join(verb string, right *Frame, on string, how bind.JoinOptions, params ...any) *Frame {
	return derived(plan.Step{Verb: verb, Detail: on}, []*Frame{f, right}, func(step plan.Step, in []plan.Node) (plan.Node, error) {
		return bind.Join(step, in[0], in[1], on, params, how)
	})
}

// beside puts the columns of a one-row frame on every row.
func (f *Frame) beside(summary *Frame) *Frame {
	return f.join("", summary, "", bind.JoinOptions{KeepOrder: true})
}
