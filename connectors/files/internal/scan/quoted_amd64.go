package scan

import "github.com/rowmill/rowmill/dataflow/vec"

// The layout of a span, and what is added to one to drop a byte at each end.
//
//nolint:unused // only the assembly reads them
const (
	startShift = 28
	lengthMask = vec.MaxValueLen
	inward     = 1<<startShift - 2
)

//go:noescape
func stripAVX2(text []byte, spans []vec.Span, quoted *bool, others *uint32, quote byte) int

// StripQuotes narrows and marks short fields that have a quote at each end and none between, and lists the
// other rows that may start with a quote. It gives false, having done nothing, if the processor cannot.
func StripQuotes(text []byte, spans []vec.Span, quoted []bool, room []uint32, quote byte) (others []uint32, ok bool) {
	if len(spans) == 0 || !hasAVX2 {
		return nil, false
	}
	return room[:stripAVX2(text, spans, &quoted[:len(spans)][0], &room[:len(spans)][0], quote)], true
}
