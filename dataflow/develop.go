package dataflow

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/plan"
)

// sampling is the state of the DevelopOn switch. The zero value is off.
type sampling struct {
	rows        int64
	fraction    float64
	allowWrites bool
}

// outdated equals no state of the switch, so a plan that is marked with it is made again.
var outdated = sampling{rows: -1}

var developing atomic.Pointer[sampling]

func currentSampling() sampling {
	if s := developing.Load(); s != nil {
		return *s
	}
	return sampling{}
}

// DevelopOnRows makes every frame read only the first rows of each file and database table, until DevelopOnAll.
// Results are labelled as sampled and cached apart, and writers refuse them. Option: AllowWrites.
func DevelopOnRows(rows int64, options ...Option) error {
	if rows < 1 {
		return fmt.Errorf("DevelopOnRows: the number of rows must be positive, not %d", rows)
	}
	return developOn("DevelopOnRows", sampling{rows: rows}, options)
}

// DevelopOnFraction is DevelopOnRows for a random share of each source, which is the same in every run.
func DevelopOnFraction(fraction float64, options ...Option) error {
	if !(fraction > 0 && fraction <= 1) {
		return fmt.Errorf("DevelopOnFraction: the fraction must be above 0 and at most 1, not %v", fraction)
	}
	return developOn("DevelopOnFraction", sampling{fraction: fraction}, options)
}

// DevelopOnAll turns sampling off. Frames that exist already, cached ones too, then read everything.
func DevelopOnAll() { developing.Store(nil) }

// AllowWrites lets sampled results be written to files and databases.
func AllowWrites() Option { return Option{name: "AllowWrites"} }

func developOn(verb string, s sampling, options []Option) error {
	given, err := accept(options, "AllowWrites")
	if err != nil {
		return fmt.Errorf("%s: %w", verb, err)
	}
	s.allowWrites = given.has("AllowWrites")
	developing.Store(&s)
	return nil
}

// Unsampled exempts the frame's sources from DevelopOnRows and DevelopOnFraction, as a small lookup table should be.
func (f *Frame) Unsampled() *Frame {
	out := f.step("Unsampled", "", func(_ plan.Step, in plan.Node) (plan.Node, error) { return in, nil })
	out.unsampled = true
	return out
}

// Sampled reports whether the frame would now be computed from only a part of its sources.
func (f *Frame) Sampled() bool {
	if currentSampling() == (sampling{}) {
		return false
	}
	root, err := newRebinder().current(f)
	if err != nil {
		return false
	}
	sampled := len(scansToSample([]*Frame{f}, []plan.Node{root})) > 0
	eachFrame(func(part *Frame) { sampled = sampled || part.sampled }, f)
	return sampled
}

func (f *Frame) refuseSampledWrite() error {
	if !currentSampling().allowWrites && f.Sampled() {
		return errors.New("the frame is only a sample, so it is not written; " +
			"call dataflow.DevelopOnAll, or turn sampling on with dataflow.AllowWrites")
	}
	return nil
}

// scansToSample returns the scans of files and databases that are not exempt.
func scansToSample(frames []*Frame, roots []plan.Node) map[plan.Node]bool {
	scans := map[plan.Node]bool{}
	plan.Walk(func(n plan.Node) {
		if scan, ok := n.(*plan.Scan); ok {
			switch scan.Source.(type) {
			case driver.Versioned, driver.Remote:
				scans[n] = true
			}
		}
	}, roots...)
	eachFrame(func(f *Frame) {
		if f.unsampled {
			plan.Walk(func(n plan.Node) { delete(scans, n) }, f.Plan())
		}
	}, frames...)
	return scans
}

// apply puts the sample above each scan that it concerns.
func (s sampling) apply(frames []*Frame, roots []plan.Node) []plan.Node {
	if s == (sampling{}) {
		return roots
	}
	scans := scansToSample(frames, roots)
	return plan.Transform(func(n plan.Node) plan.Node {
		if !scans[n] {
			return n
		}
		source := &Frame{within: &plan.Step{Verb: "Develop on a sample"}, bound: binding{node: n}}
		if s.rows > 0 {
			return source.Limit(s.rows).Plan()
		}
		return source.Sample(s.fraction, Seed(1)).Plan()
	}, roots...)
}

// MadeFrom is for a step, named verb, that has already read its sources to make this frame. If they were sampled, the
// frame is too, and it fails once that sample is no longer in force, so that it can never pass for the whole.
func (f *Frame) MadeFrom(verb string, sources ...*Frame) *Frame {
	if !slices.ContainsFunc(sources, (*Frame).Sampled) {
		return f
	}
	return f.onlyWhileSampled(verb)
}

func (f *Frame) onlyWhileSampled(verb string) *Frame {
	under := currentSampling()
	out := f.step(verb, "", func(_ plan.Step, in plan.Node) (plan.Node, error) {
		if currentSampling() != under {
			return nil, errors.New("this frame was made from a sample that is no longer in force; run the step again")
		}
		return in, nil
	})
	out.sampled = true
	return out
}
