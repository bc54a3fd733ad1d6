package exec

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/rowmill/rowmill/dataflow/internal/sched"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// maxMapParts bounds the parts of a Map, each of which starts user code.
const maxMapParts = 1 << 20

func (s *step) mapRows(n *plan.Map) (stream, error) {
	parts := n.Split.Parts
	if parts < 0 {
		parts = s.run.pool.Size()
	}
	switch {
	case parts > maxMapParts:
		return nil, s.blame(fmt.Errorf("%d parts are over the limit of %d", parts, maxMapParts))
	case parts > 0 && n.Split.PartOf != nil:
		return s.mapChosenParts(n, parts)
	case parts > 0 || n.Split.PartRows > 0:
		return s.mapContiguousParts(n, parts)
	}
	return s.mapStream(n)
}

// instance is running user code. It keeps the code's own errors apart from those of the steps that follow.
type instance struct {
	step   *step
	code   plan.Instance
	picker picker
}

func (s *step) startInstance(n *plan.Map, part, count int) (*instance, error) {
	code, err := n.Mapper.Start(s.run.ctx, part, count)
	if err != nil {
		return nil, s.blame(err)
	}
	return &instance{step: s, code: code}, nil
}

func (in *instance) call(emit sched.Emit, do func(sched.Emit) error) error {
	var later error
	err := do(func(batch *vec.Batch) error {
		if later == nil {
			later = sched.EndTrace(in.picker.emitSlices(batch, 0, batch.Len, vec.BatchRows, emit), 0, "")
		}
		return later
	})
	return cmp.Or(later, in.step.blame(err))
}

func (in *instance) take(batch *vec.Batch, emit sched.Emit) error {
	return in.call(emit, func(emit sched.Emit) error { return in.code.Map(in.step.run.ctx, batch, emit) })
}

func (in *instance) finish(emit sched.Emit) error {
	return in.call(emit, func(emit sched.Emit) error { return in.code.Finish(in.step.run.ctx, emit) })
}

// closeAfter closes the instance, and makes that the outcome unless there is an error already.
func (in *instance) closeAfter(outcome *error) {
	if in == nil {
		return
	}
	if err := in.code.Close(); err != nil && (*outcome == nil || sched.IsStop(*outcome)) {
		*outcome = in.step.blame(err)
	}
}

// mapStream runs one instance for all rows, or one for each worker.
func (s *step) mapStream(n *plan.Map) (stream, error) {
	rows, err := s.input(n.Input)
	instances := make([]*instance, 1)
	if n.Split.Workers {
		instances = make([]*instance, s.run.pool.Size())
	}
	mapAll := func(sink sched.Sink) error {
		if n.Split.Workers {
			return rows(sched.Through(sink, func(w *sched.Worker) (_ sched.Operator, err error) {
				if instances[w.Index] == nil {
					instances[w.Index], err = s.startInstance(n, w.Index, len(instances))
				}
				return instances[w.Index].take, err
			}))
		}
		ordered := s.ordered(sink, func(*sched.Worker) (sched.NumberedOperator, error) {
			return func(in *vec.Batch, _ int64, emit sched.Emit) error { return instances[0].take(in, emit) }, nil
		})
		ordered.Serial = true
		return rows(ordered)
	}
	finishAll := func(sink sched.Sink) error {
		return s.emitMorsels(sink, len(instances), func(*sched.Worker) sched.ReadMorsel {
			return func(i int, emit sched.Emit) error {
				if instances[i] == nil {
					return nil
				}
				return instances[i].finish(emit)
			}
		})
	}
	return func(sink sched.Sink) (err error) {
		defer func() {
			for _, in := range instances {
				in.closeAfter(&err)
			}
		}()
		if instances[0], err = s.startInstance(n, 0, len(instances)); err != nil {
			return err
		}
		return s.inTurn(mapAll, finishAll)(sink)
	}, err
}

// mapParts runs an instance for each part, several at once, and frees the parts' rows afterwards.
func (s *step) mapParts(n *plan.Map, parts int, free func(), read func(part int, emit sched.Emit) error) stream {
	mapPart := func(part int, emit sched.Emit) (err error) {
		in, err := s.startInstance(n, part, parts)
		if err != nil {
			return err
		}
		defer in.closeAfter(&err)
		if err := read(part, func(batch *vec.Batch) error { return in.take(batch, emit) }); err != nil {
			return err
		}
		return in.finish(emit)
	}
	return func(sink sched.Sink) error {
		defer free()
		return s.emitMorsels(sink, parts, func(*sched.Worker) sched.ReadMorsel { return mapPart })
	}
}

func (s *step) mapContiguousParts(n *plan.Map, parts int) (stream, error) {
	store := s.account.NewStore(typesOf(n.Input.Columns()))
	if err := s.pour(n.Input, storing(store)); err != nil {
		return nil, err
	}
	rows, size, longer := store.Rows(), n.Split.PartRows, int64(0)
	if parts > 0 {
		size, longer = rows/int64(parts), rows%int64(parts)
	} else {
		size = min(size, max(rows, 1))
		parts = int(max(1, (rows+size-1)/size))
	}
	start := func(part int) int64 { return min(rows, int64(part)*size+min(int64(part), longer)) }
	stored := indexRows(store.Chunks())
	return s.mapParts(n, parts, store.Free, func(part int, emit sched.Emit) error {
		return stored.read(new(vec.Arena), start(part), start(part+1), emit)
	}), nil
}

func (s *step) mapChosenParts(n *plan.Map, count int) (stream, error) {
	parts := s.account.NewPartitions(typesOf(n.Input.Columns()), count)
	parts.Ordered = true
	err := s.pour(n.Input, sched.Into(func(*sched.Worker) (sched.Take, error) {
		c, err := s.newComputer([]plan.Expr{&plan.Cast{X: n.Split.PartOf, T: types.Int64}}, n.Input.Columns())
		writer := parts.NewWriter()
		return func(in *vec.Batch, position int64) error {
			computed, err := c.compute(in)
			if err != nil {
				return err
			}
			chosen, numbers := computed.Columns[0].Flatten(&c.arena), vec.Alloc[uint32](&c.arena, in.Len)
			for row, part := range chosen.Int64s() {
				if chosen.IsNull(row) || part < 0 || part >= int64(count) {
					return &sched.RowError{Row: int64(row), Err: s.blame(errors.New("the row belongs to none of the parts"))}
				}
				numbers[row] = uint32(part)
			}
			return writer.Write(in, numbers, position)
		}, err
	}))
	if err == nil {
		err = s.flushAll(parts)
	}
	return s.mapParts(n, count, parts.Free, func(part int, emit sched.Emit) error {
		return eachChunk(parts.Part(part), new(vec.Arena), emit)
	}), err
}
