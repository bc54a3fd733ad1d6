package fn

import (
	"bytes"
	"fmt"

	"github.com/rowmill/rowmill/dataflow/vec"
)

// maxBatchText is the most bytes that a function writes for one batch, so that it cannot exhaust the memory.
const maxBatchText = 1 << 30

var (
	tooLong  = fmt.Sprintf("the result is longer than the limit of %d bytes", vec.MaxValueLen)
	tooLarge = fmt.Sprintf("the results for a batch of rows are larger than the limit of %d bytes", maxBatchText)
)

// writeText returns the strings that write appends, one for each row that is not null.
func (j *job) writeText(write func(dst []byte, row int) []byte) *vec.Vector {
	v, spans := resultOf[vec.Span](j)
	text := vec.Alloc[byte](j.arena, min(max(j.textSize, 16)*j.rows, 16<<20)+64)[:0]
	for i := range spans {
		start := len(text)
		if !j.isNull(i) && j.failure == nil {
			text = write(text, i)
		}
		if len(text) > vec.MaxValueLen && !j.fits(i, start, len(text)-start) {
			text = text[:start]
		}
		spans[i] = vec.NewSpan(start, len(text)-start)
	}
	j.textSize = (len(text)+len(text)/8)/max(j.rows, 1) + 1
	v.Bytes = text
	return v
}

// fits reports whether a row may add length bytes to those that are written, and fails it if not.
func (j *job) fits(row, written, length int) bool {
	switch {
	case length > vec.MaxValueLen:
		j.fail(row, tooLong)
	case written+length > maxBatchText:
		j.fail(row, tooLarge)
	default:
		return true
	}
	return false
}

// textAt returns the bytes of one row of a Flat string vector.
func textAt(v *vec.Vector, row int) []byte { return v.At(v.Spans()[row]) }

// maxCompiled is the most patterns or zones that a kernel remembers.
const maxCompiled = 1024

// compiled remembers what an argument's strings compile to, be they patterns or zones.
type compiled[T any] struct {
	compile func(string) (T, error)
	known   map[string]T
	text    []byte
	last    T
}

// at returns the value for one row, and false if the row is null or fails.
func (c *compiled[T]) at(j *job, v *vec.Vector, row int) (value T, ok bool) {
	text := textAt(v, row)
	if j.isNull(row) || j.failure != nil {
		return value, false
	}
	if c.known != nil && bytes.Equal(text, c.text) {
		return c.last, true
	}
	if value, ok = c.known[string(text)]; !ok {
		var err error
		if value, err = c.compile(string(text)); err != nil {
			j.fail(row, err.Error())
			return value, false
		}
		if c.known == nil || len(c.known) == maxCompiled {
			c.known = map[string]T{}
		}
		c.known[string(text)] = value
	}
	c.text, c.last = append(c.text[:0], text...), value
	return value, true
}
