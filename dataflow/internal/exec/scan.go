package exec

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/internal/eval"
	"github.com/rowmill/rowmill/dataflow/internal/sched"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/vec"
)

func (s *step) scan(n *plan.Scan) (stream, error) {
	source, ok := n.Source.(driver.Source)
	if !ok {
		return nil, fmt.Errorf("%s cannot be read", n.Source)
	}
	r := s.run
	return func(sink sched.Sink) (err error) {
		current := &reading{step: s, name: source.String(), rows: -1}
		if measured, ok := source.(driver.Measured); ok {
			current.rows = measured.Statistics().Rows
		}
		r.progress.begin(current)
		defer r.progress.end()
		scanner, err := s.openScanner(r.ctx, source, n)
		if err != nil {
			return err
		}
		r.progress.gauge(scanner)
		defer func() {
			if gauged, ok := scanner.(driver.Gauged); ok {
				s.bytesRead, _ = gauged.Gauge()
			}
			r.progress.gauge(nil)
			if closeErr := scanner.Close(); err == nil {
				err = closeErr
			}
		}()
		plentiful := current.rows > int64(r.knobs.morselRows()) && n.Limit <= 0
		err = r.pool.Drive(scanSource{r.knobs.shred(scanner), plentiful}, sink, s.timer)
		if _, inMemory := source.(*driver.Memory); err != nil && !inMemory && len(n.Hints)+len(r.hints[n]) > 0 {
			return sched.NameSource(err, "those read from "+current.name) // it may have skipped some
		}
		return sched.NameSource(err, current.name)
	}, nil
}

func (s *step) openScanner(ctx context.Context, source driver.Source, n *plan.Scan) (driver.Scanner, error) {
	start := time.Now()
	defer func() { s.timer.Busy.Add(int64(time.Since(start))) }()
	return source.Open(ctx, driver.Request{
		Fields: n.Fields, Columns: n.Out, Hints: slices.Concat(n.Hints, s.run.hints[n]),
		Limit: n.Limit, Workers: s.run.pool.Size(),
		Select: func(condition plan.Expr, columns []plan.Column, batch *vec.Batch) ([]uint32, error) {
			filter, err := eval.CompileFilter(condition, columns, s.run.eval)
			if err != nil {
				return nil, err
			}
			return filter.Select(new(vec.Arena), batch)
		},
	})
}

type scanSource struct {
	scanner   driver.Scanner
	plentiful bool
}

func (s scanSource) Reader(*sched.Worker) driver.Reader { return s.scanner.NewReader() }
func (s scanSource) Plentiful() bool                    { return s.plentiful }
