// Package agg computes aggregate functions over numbered groups. State lies in columns indexed by group, and
// calls that need the same state, such as sum(x) and avg(x), share it.
package agg

import (
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/dataflow/internal/spill"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// Call is an aggregate over some columns of the input.
type Call struct {
	Name   string
	Result types.Type
	// Args are the columns that hold values, and Type is that of the first. A row with a null in any is skipped.
	// If the function is Ranked, an int64 column follows: the row's position, or for mode the value's count.
	Args []int
	Type types.Type
	// Param is the constant argument, if there is one.
	Param any
	// Filter, unless negative, is the column that chooses rows. Without Slots it is a bool. With Slots it is an int32
	// below that number, and the call takes the rows that have its Slot; such calls cost one pass together.
	Filter      int
	Slots, Slot int
}

// Traits is what the executor must know of a function.
type Traits struct {
	// Values is the number of arguments that are not constants.
	Values int
	// Ranked functions take one more column; see Call.Args.
	Ranked bool
	// Serial functions must see their rows in order, in one Set.
	Serial bool
	// Collects says that the state grows with the rows.
	Collects bool
	// IgnoresRepeats says that DISTINCT changes nothing.
	IgnoresRepeats bool
}

// function is one entry of the table of aggregates.
type function struct {
	Traits
	// state names the accumulator, and is equal for calls that can share one. It is empty if the count is enough.
	state func(c Call) string
	start func(c Call, region *spill.Region) accumulator
	// counted says that the result needs the number of rows.
	counted bool
	result  func(r request) (*vec.Vector, error)
}

// TraitsOf returns the traits of a function.
func TraitsOf(name string) Traits { return functions[name].Traits }

// Plan is a list of calls, arranged for computing. Any number of goroutines may use it.
type Plan struct {
	calls []plannedCall
	feeds []feedPlan
	// counted says that some feed needs the number of rows in each group.
	counted bool
}

type plannedCall struct {
	Call
	function    function
	feed, state int
}

// feedPlan is the calls that see the same rows.
type feedPlan struct {
	filter, slots int
	args          []int // the values, without a rank
	counted       bool
	states        []statePlan
}

type statePlan struct {
	name string
	call plannedCall
}

// NewPlan arranges calls.
func NewPlan(calls []Call) (*Plan, error) {
	p := &Plan{}
	for _, call := range calls {
		f, known := functions[call.Name]
		if !known {
			return nil, fmt.Errorf("%s is not an aggregate", call.Name)
		}
		planned := plannedCall{Call: call, function: f, state: -1}
		values := call.Args[:min(f.Values, len(call.Args))]
		planned.feed = slices.IndexFunc(p.feeds, func(feed feedPlan) bool {
			return feed.filter == call.Filter && slices.Equal(feed.args, values)
		})
		if planned.feed < 0 {
			planned.feed, p.feeds = len(p.feeds), append(p.feeds, feedPlan{filter: call.Filter, slots: call.Slots, args: values})
		}
		feed := &p.feeds[planned.feed]
		feed.counted = feed.counted || f.counted
		p.counted = p.counted || f.counted && call.Filter < 0
		if f.state != nil {
			name := f.state(call)
			if planned.state = slices.IndexFunc(feed.states, func(s statePlan) bool { return s.name == name }); planned.state < 0 {
				planned.state, feed.states = len(feed.states), append(feed.states, statePlan{name, planned})
			}
		}
		p.calls = append(p.calls, planned)
	}
	return p, nil
}

// accumulator is some state for each group.
type accumulator interface {
	// resize sets the number of groups. New ones are empty, and with none it starts afresh.
	resize(groups int)
	// update takes rows that have no nulls.
	update(in *input)
	// merge adds other's group from[i] to the group to[i], for each i in turn. Other may be the accumulator itself.
	merge(to []uint32, other accumulator, from []uint32)
}

// input is the rows of one update.
type input struct {
	arena  *vec.Arena
	groups []uint32
	// runs, unless nil, are the ends of the runs of rows that have one group.
	runs []uint32
	// values are Flat.
	values []*vec.Vector
	ranks  []int64
}

// request asks for the results of a call in some groups. That of a group without rows is made null afterwards.
type request struct {
	arena  *vec.Arena
	call   Call
	groups []uint32
	state  accumulator
	counts []int64 // by group
}

// Error is a group's failure to have a result.
type Error struct {
	// Call and Group are positions among those that were asked for.
	Call, Group int
	Problem     string
}

func (e *Error) Error() string { return e.Problem }
