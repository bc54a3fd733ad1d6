package exec_test

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// echo passes rows on, and finishes with minus their number. It fails at the value failAt, if that is not 0.
type echo struct {
	open   atomic.Int64
	failAt int64
}

type echoInstance struct {
	*echo
	rows int64
}

func (e *echo) Start(context.Context, int, int) (plan.Instance, error) {
	e.open.Add(1)
	return &echoInstance{echo: e}, nil
}

func (e *echoInstance) Map(_ context.Context, in *vec.Batch, emit func(*vec.Batch) error) error {
	for i := range in.Len {
		if e.rows++; e.failAt != 0 && in.Columns[0].Value(i) == e.failAt {
			return errors.New("refused")
		}
	}
	if err := emit(in); err != nil {
		return fmt.Errorf("rewritten by the script: %s", err.Error())
	}
	return nil
}

func (e *echoInstance) Finish(_ context.Context, emit func(*vec.Batch) error) error {
	return emit(&vec.Batch{Len: 1, Columns: []*vec.Vector{vec.Of(types.Int64, []int64{-e.rows})}})
}

func (e *echoInstance) Close() error {
	e.open.Add(-1)
	return nil
}

func TestMap(t *testing.T) {
	scan, c := scanOf(integers(8, func(i int) int { return i + 1 }))
	for _, test := range []struct {
		split plan.Split
		want  string
	}{
		{plan.Split{}, "[1 2 3 4 5 6 7 8 -8]"},
		{plan.Split{Parts: 3}, "[1 2 3 -3 4 5 6 -3 7 8 -2]"},
		{plan.Split{PartRows: 5}, "[1 2 3 4 5 -5 6 7 8 -3]"},
		{plan.Split{Parts: 3, PartOf: call("%", c[0], literal(2))}, "[2 4 6 8 -4 1 3 5 7 -4 0]"},
		{plan.Split{Workers: true}, "[1 2 3 4 5 6 7 8]"},
	} {
		for _, s := range settings {
			mapper := &echo{}
			root := &plan.Map{Step: plan.Step{Verb: "Script"}, Input: scan, Out: c, Mapper: mapper, Split: test.split}
			got, _, err := collect(s.context(t.Context()), root)
			var numbers []any
			for _, r := range got[0] {
				if !test.split.Workers || len(numbers) < 8 {
					numbers = append(numbers, r[0])
				}
			}
			if err != nil || fmt.Sprint(numbers) != test.want {
				t.Fatalf("%+v, %+v: got %v, error %v", test.split, s, numbers, err)
			}
			if got, _, err = collect(s.context(t.Context()), &plan.Limit{Input: root, Count: 1}); err != nil || len(got[0]) != 1 {
				t.Fatalf("%+v, %+v: a limit gave %v, error %v", test.split, s, got, err)
			}
			mapper.failAt = 7
			_, _, err = collect(s.context(t.Context()), root)
			if requireError(t, err, "Script: refused"); mapper.open.Load() != 0 {
				t.Errorf("%+v, %+v: %d instances were not closed", test.split, s, mapper.open.Load())
			}
		}
	}
}
