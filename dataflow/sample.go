package dataflow

import (
	"fmt"
	"math/rand/v2"
)

// Seed sets the random state, so that the same input gives the same rows. Without it, one is drawn when the step
// is built, and Explain shows it.
func Seed(state int64) Option { return Option{"Seed", state} }

// Sample keeps each row with the given probability, in order. Option: Seed.
func (f *Frame) Sample(fraction float64, options ...Option) *Frame {
	return f.drawn("Sample", fmt.Sprint(fraction, ", "), options, func(in *Frame, _, lot string) (*Frame, error) {
		if !(fraction >= 0 && fraction <= 1) {
			return nil, fmt.Errorf("the fraction must lie between 0 and 1, not %v", fraction)
		}
		return in.Filter(lot+" < ?", fraction), nil
	})
}

// SampleRows keeps exactly that many rows, or all if there are fewer, in order. Option: Seed.
func (f *Frame) SampleRows(count int64, options ...Option) *Frame {
	return f.drawn("SampleRows", fmt.Sprint(count, ", "), options, func(in *Frame, position, lot string) (*Frame, error) {
		return in.Sort(lot).Limit(count).Sort(position), nil
	})
}

// Randomize gives the same rows in random order. Option: Seed.
func (f *Frame) Randomize(options ...Option) *Frame {
	return f.drawn("Randomize", "", options, func(in *Frame, _, lot string) (*Frame, error) { return in.Sort(lot), nil })
}

// drawn gives each row a lot that depends only on the seed and its position, and so not on the number of workers.
func (f *Frame) drawn(verb, detail string, options []Option, pick func(in *Frame, position, lot string) (*Frame, error)) *Frame {
	seed := valueOr(options, "Seed", int64(rand.Int32()))
	return f.compose(verb, fmt.Sprintf("%sseed %d", detail, seed), func(in *Frame) (*Frame, error) {
		if _, err := accept(options, "Seed"); err != nil {
			return nil, err
		}
		name := scratch(in)
		position, lot := name("position"), name("lot")
		picked, err := pick(in.numbered(position).Derive("random_at(?, "+position+") as "+lot, seed), position, lot)
		return picked.Drop(commas(position, lot)), err
	})
}
