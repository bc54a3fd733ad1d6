package spill

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math"
	"slices"

	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// A frame is one batch: its size and checksum, its row count, and its columns. Every part is padded to whole
// words, so that decoded vectors can point into the frame. Values are in the machine's byte order.
const frameHeader = 16

// How a column is stored.
const (
	storedFlat = iota
	storedConstant
	storedDictionary
	storedPinned // codes of a dictionary that stayed in memory
)

// ErrDamaged says that stored rows are not as they were written.
var ErrDamaged = errors.New("the stored rows are damaged")

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

type encoder struct {
	out   []byte
	arena vec.Arena
	// pin, unless nil, may keep a dictionary in memory and return its number.
	pin func(dict *vec.Vector) (int, bool)
}

// frame appends a batch to out.
func (e *encoder) frame(batch *vec.Batch) {
	start := len(e.out)
	e.out = append(e.out, make([]byte, frameHeader)...)
	e.word(batch.Len)
	for _, v := range batch.Columns {
		e.arena.Reset()
		e.column(v)
	}
	body := e.out[start+frameHeader:]
	binary.LittleEndian.PutUint64(e.out[start:], uint64(len(body)))
	binary.LittleEndian.PutUint64(e.out[start+8:], uint64(crc32.Checksum(body, castagnoli)))
}

func (e *encoder) word(n int) { e.out = binary.LittleEndian.AppendUint64(e.out, uint64(n)) }

func (e *encoder) bytes(b []byte) {
	e.word(len(b))
	e.out = append(append(e.out, b...), make([]byte, -len(b)&7)...)
}

func (e *encoder) nulls(nulls []bool) {
	if !Any(nulls) {
		nulls = nil
	}
	e.bytes(View[byte](nulls))
}

func (e *encoder) column(v *vec.Vector) {
	number, pinned := 0, false
	if v.Form == vec.Dictionary && e.pin != nil {
		number, pinned = e.pin(v.Dict)
	}
	switch {
	case v.Form == vec.Constant:
		e.word(storedConstant)
		e.flat(v.Slice(&e.arena, 0, 1).Flatten(&e.arena))
		return
	case pinned:
		e.word(storedPinned)
		e.word(number)
	case v.Form == vec.Dictionary && v.Dict.Len <= v.Len:
		e.word(storedDictionary)
		e.word(v.Dict.Len)
		e.flat(v.Dict)
	default:
		e.word(storedFlat)
		e.flat(v.Flatten(&e.arena))
		return
	}
	e.nulls(v.Nulls)
	e.bytes(View[byte](v.Codes))
}

func (e *encoder) flat(v *vec.Vector) {
	e.nulls(v.Nulls)
	switch {
	case IsText(v.Type):
		text := textCopier{bytes: vec.Alloc[byte](&e.arena, spanTotal(v.Spans())+shortText)}
		e.bytes(View[byte](text.adopt(&e.arena, v)))
		e.bytes(text.bytes[:text.used])
	case v.Type.Kind == types.KindList:
		spans, rows := vec.Alloc[vec.Span](&e.arena, v.Len), vec.Alloc[uint32](&e.arena, spanTotal(v.Spans()))[:0]
		for i, span := range v.Spans() {
			spans[i] = vec.NewSpan(len(rows), span.Len())
			for row := span.Start(); row < span.End(); row++ {
				rows = append(rows, uint32(row))
			}
		}
		e.bytes(View[byte](spans))
		e.word(len(rows))
		e.flat(v.Children[0].Take(&e.arena, rows))
	default:
		e.bytes(v.Data)
		for _, child := range v.Children {
			e.flat(child)
		}
	}
}

type decoder struct {
	rest    []byte
	damaged bool
	stable  bool
	pinned  []*vec.Vector
}

// frame reads a whole frame, which is aligned to a word. The batch points into it.
func (d *decoder) frame(frame []byte, columns []types.Type) (*vec.Batch, error) {
	d.rest = frame
	size, sum := d.word(), d.word()
	if d.damaged || size != len(d.rest) || sum != int(crc32.Checksum(d.rest, castagnoli)) {
		return nil, ErrDamaged
	}
	batch := &vec.Batch{Len: d.count(), Columns: make([]*vec.Vector, len(columns))}
	for i, t := range columns {
		batch.Columns[i] = d.column(t, batch.Len)
	}
	if d.damaged || len(d.rest) > 0 {
		return nil, ErrDamaged
	}
	return batch, nil
}

func (d *decoder) require(ok bool) bool {
	d.damaged = d.damaged || !ok
	return !d.damaged
}

func (d *decoder) word() int {
	if !d.require(len(d.rest) >= 8) {
		return 0
	}
	n := binary.LittleEndian.Uint64(d.rest)
	d.rest = d.rest[8:]
	return int(n)
}

func (d *decoder) count() int {
	if n := d.word(); d.require(n >= 0 && n <= math.MaxInt32) {
		return n
	}
	return 0
}

func (d *decoder) bytes() []byte {
	n := d.word()
	if !d.require(n >= 0 && n <= len(d.rest)&^7) || n == 0 {
		return nil
	}
	b := d.rest[:n:n]
	d.rest = d.rest[(n+7)&^7:]
	return b
}

func (d *decoder) nulls(rows int) []bool {
	nulls := d.bytes()
	if nulls == nil || !d.require(len(nulls) == rows) {
		return nil
	}
	return View[bool](nulls)
}

func (d *decoder) column(t types.Type, rows int) *vec.Vector {
	var dict *vec.Vector
	switch d.word() {
	case storedFlat:
		return d.flat(t, rows)
	case storedConstant:
		v := d.flat(t, 1)
		v.Form, v.Len = vec.Constant, rows
		return v
	case storedPinned:
		if number := d.count(); d.require(number < len(d.pinned)) {
			dict = d.pinned[number]
		}
	case storedDictionary:
		if dict = d.flat(t, d.count()); !d.damaged {
			dict = dict.Keep()
		}
	}
	if !d.require(dict != nil) {
		return nil
	}
	v := &vec.Vector{Type: t, Form: vec.Dictionary, Stable: d.stable, Len: rows, Dict: dict, Nulls: d.nulls(rows)}
	v.Codes = View[uint32](d.bytes())
	d.require(len(v.Codes) == rows && (rows == 0 || int(slices.Max(v.Codes)) < dict.Len))
	return v
}

func (d *decoder) flat(t types.Type, rows int) *vec.Vector {
	v := &vec.Vector{Type: t, Stable: d.stable, Len: rows, Nulls: d.nulls(rows), Data: d.bytes()}
	d.require(len(v.Data) == rows*vec.Width(t.Kind))
	switch {
	case IsText(t):
		v.Bytes = d.bytes()
		d.requireWithin(v.Spans(), len(v.Bytes))
	case t.Kind == types.KindList:
		v.Children = []*vec.Vector{d.flat(t.Elem(), d.count())}
		d.requireWithin(v.Spans(), v.Children[0].Len)
	default:
		for _, field := range t.Fields {
			v.Children = append(v.Children, d.flat(field.Type, rows))
		}
	}
	return v
}

func (d *decoder) requireWithin(spans []vec.Span, length int) {
	end := 0
	for _, span := range spans {
		end = max(end, span.End())
	}
	d.require(end <= length)
}
