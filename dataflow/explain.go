package dataflow

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/internal/opt"
	"github.com/rowmill/rowmill/dataflow/plan"
)

// Explanation is the plan that a frame runs and, after Profile, what each step took.
type Explanation struct {
	// Steps are in the order of the data's flow, so the last one gives the result.
	Steps []Step
	// Profiled says that the plan was run, so that the times here and in each Step are set.
	Profiled bool
	// Elapsed is the time by the clock, and CoreTime the time that all workers spent busy.
	Elapsed, CoreTime time.Duration
	// PeakMemory is the most bytes that the steps held at once.
	PeakMemory int64
	// Runs counts the times that the frame has been profiled.
	Runs int
	err  error
}

// Step is one primitive of an optimised plan. One verb may make several, and several verbs may become one.
type Step struct {
	// Verb is the verb or SQL clause that made the step, and Operation says what the step does.
	Verb, Operation string
	// Inputs are positions in Steps.
	Inputs []int
	// Database names the database that computes the step by running SQL. Both are empty for a local step.
	Database, SQL string
	// Reason says why the step runs locally, if it is the first to do so on a database's rows.
	Reason string
	// Estimate is the optimiser's guess at the number of rows, or -1 if the step rests on a source of unknown size.
	Estimate int64
	Timing
}

// Timing is the timer info of a step. Times are summed over the workers.
type Timing struct {
	RowsIn, RowsOut, BytesRead int64
	Busy, Waiting              time.Duration
	PeakMemory, BytesSpilled   int64
	// CacheHit says that the step read a result that Cache had kept.
	CacheHit bool
	// Cumulative is Busy, summed over all the times that the frame has been profiled.
	Cumulative time.Duration
}

// Explain returns the plan without running it: the steps, the SQL that each database gets, and why local work starts.
func (f *Frame) Explain() *Explanation {
	ready, err := prepare(context.Background(), f)
	if err != nil {
		return &Explanation{err: err}
	}
	return ready.explanation()
}

// Profile runs the frame, discards its rows, and returns Explain with each step's timer info.
func (f *Frame) Profile(ctx context.Context) *Explanation {
	discard := func(context.Context, plan.Node) (driver.Sink, error) { return driver.Discard, nil }
	done, err := run(ctx, []Output{{Frame: f, Open: discard}}, func() bool { return true })
	if err != nil {
		return &Explanation{err: err}
	}
	e := done.explanation()
	f.mu.Lock()
	defer f.mu.Unlock()
	if earlier := f.profile; earlier != nil && len(earlier.Steps) == len(e.Steps) {
		e.Runs += earlier.Runs
		for i, step := range earlier.Steps {
			e.Steps[i].Cumulative += step.Cumulative
		}
	}
	f.profile = e
	return e
}

func (p *prepared) explanation() *Explanation {
	e := &Explanation{}
	if p.stats != nil {
		*e = Explanation{Profiled: true, Runs: 1, Elapsed: p.stats.Elapsed, CoreTime: p.stats.CoreTime, PeakMemory: p.stats.PeakMemory}
	}
	positions := map[plan.Node]int{}
	plan.Walk(func(n plan.Node) {
		step := Step{Verb: n.Origin().Verb, Operation: plan.Describe(n), Reason: p.reasons[n], Estimate: opt.EstimateRows(n)}
		for _, input := range n.Inputs() {
			step.Inputs = append(step.Inputs, positions[input])
			if e.Steps[positions[input]].Estimate < 0 {
				step.Estimate = -1
			}
		}
		scan, reads := n.(*plan.Scan)
		if reads {
			if measured, ok := scan.Source.(driver.Measured); !ok || measured.Statistics().Rows < 0 {
				step.Estimate = -1
			}
			if query, ok := scan.Source.(driver.Query); ok {
				step.Database, step.SQL = query.Engine().String(), query.SQL()
			}
		}
		if e.Profiled {
			s := p.stats.Steps[n]
			step.Timing = Timing{s.RowsIn, s.RowsOut, s.BytesRead, s.Busy, s.Waiting, s.PeakMemory, s.BytesSpilled, reads && step.Verb == "Cache", s.Busy}
		}
		positions[n], e.Steps = len(e.Steps), append(e.Steps, step)
	}, p.roots...)
	return e
}

// Err returns the error of the frame, or of its run.
func (e *Explanation) Err() error { return e.err }

// String lists the steps, numbered from 1.
func (e *Explanation) String() string {
	if e.err != nil {
		return "error: " + e.err.Error()
	}
	var lines []string
	for i, step := range e.Steps {
		line := fmt.Sprintf("%d. %s: %s", i+1, step.Verb, step.Operation)
		if len(step.Inputs) > 1 || len(step.Inputs) == 1 && step.Inputs[0] != i-1 {
			line += " (from " + list(step.Inputs, func(input int) string { return fmt.Sprint(input + 1) }) + ")"
		}
		if e.Profiled {
			line += fmt.Sprintf(" [%d rows, %v]", step.RowsOut, step.Busy.Round(time.Microsecond))
		}
		if step.Database != "" {
			line += "\n   in " + step.Database + ":\n     " + strings.ReplaceAll(step.SQL, "\n", "\n     ")
		}
		if step.Reason != "" {
			line += "\n   local work starts here: " + step.Reason
		}
		lines = append(lines, line)
	}
	if e.Profiled {
		lines = append(lines, fmt.Sprintf("%v by the clock, %.3f core-seconds", e.Elapsed.Round(time.Microsecond), e.CoreTime.Seconds()))
	}
	return strings.Join(lines, "\n")
}

// Table gives the steps and their timer info as a frame, with times in seconds.
func (e *Explanation) Table() *Frame {
	if e.err != nil {
		return Failed(e.err)
	}
	rows := make([][]any, len(e.Steps))
	for i, s := range e.Steps {
		rows[i] = []any{
			i + 1, s.Verb, s.Operation, s.RowsIn, s.RowsOut, s.BytesRead, s.Busy.Seconds(), s.Waiting.Seconds(),
			s.PeakMemory, s.BytesSpilled, s.CacheHit, e.Runs, s.Cumulative.Seconds(),
		}
	}
	return FromRows(`step int64, verb string, operation string, rows_in int64, rows_out int64, bytes_read int64, busy float64,
		waiting float64, peak_memory int64, bytes_spilled int64, cache_hit bool, runs int64, cumulative float64`, rows...)
}
