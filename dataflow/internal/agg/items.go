package agg

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/dataflow/internal/spill"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// items collects values of any type with their positions, for list and string_agg.
type items struct {
	lists
	values  heapValues
	scratch vec.Arena
}

// item is two words of a list.
type item struct{ position, row int64 }

func newItems(c Call, region *spill.Region) accumulator {
	return &items{lists: newLists(region), values: heapValues{vec.NewBuilder(c.Type), region, 0}}
}

func (s *items) resize(groups int) {
	if s.lists.resize(groups); groups == 0 {
		s.values.Reset()
	}
}

func (s *items) update(in *input) {
	for row, group := range in.groups {
		s.push(group, in.ranks[row])
		s.push(group, int64(s.values.Len()+row))
	}
	s.values.appendRows(in.arena, in.values[0], nil)
}

func (s *items) merge(to []uint32, other accumulator, from []uint32) {
	theirs := other.(*items)
	var found []item
	rows := []uint32{}
	for i, group := range to {
		found = theirs.inOrder(found, from[i])
		for _, it := range found {
			s.push(group, it.position)
			s.push(group, int64(s.values.Len()+len(rows)))
			rows = append(rows, uint32(it.row))
		}
	}
	s.scratch.Reset()
	s.values.appendRows(&s.scratch, theirs.values.View(), rows)
}

// inOrder returns a group's items by position, in buffer's memory.
func (s *items) inOrder(buffer []item, group uint32) []item {
	buffer = buffer[:0]
	s.each(group, func(words []int64) {
		for _, it := range slices.Backward(spill.View[item](words)) {
			buffer = append(buffer, it)
		}
	})
	slices.Reverse(buffer)
	slices.SortFunc(buffer, func(a, b item) int { return cmp.Compare(a.position, b.position) })
	return buffer
}

func tooLong(group int, what string) error {
	return &Error{Group: group, Problem: fmt.Sprintf("the result is over the limit of %d %s", vec.MaxValueLen, what)}
}

func listResult(r request) (*vec.Vector, error) {
	s, out := r.state.(*items), r.arena.New(r.call.Result, len(r.groups))
	var found []item
	var rows []uint32
	for i, group := range r.groups {
		if found = s.inOrder(found, group); len(found) > vec.MaxValueLen {
			return nil, tooLong(i, "elements")
		}
		out.Spans()[i] = vec.NewSpan(len(rows), len(found))
		for _, it := range found {
			rows = append(rows, uint32(it.row))
		}
	}
	out.Children = []*vec.Vector{s.values.View().Take(r.arena, rows)}
	return out, nil
}

func joinedResult(r request) (*vec.Vector, error) {
	s, out := r.state.(*items), r.arena.New(types.String, len(r.groups))
	separator, _ := r.call.Param.(string)
	values := s.values.View()
	var found []item
	for i, group := range r.groups {
		start := len(out.Bytes)
		found = s.inOrder(found, group)
		for j, it := range found {
			if j > 0 {
				out.Bytes = append(out.Bytes, separator...)
			}
			if out.Bytes = append(out.Bytes, values.At(values.Spans()[it.row])...); len(out.Bytes)-start > vec.MaxValueLen {
				return nil, tooLong(i, "bytes")
			}
		}
		out.Spans()[i] = vec.NewSpan(start, len(out.Bytes)-start)
	}
	return out, nil
}
