package vec

import (
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/dataflow/types"
)

// Builder grows a Flat vector. It copies all that it is given.
type Builder struct {
	t        types.Type
	rows     int
	words    []uint64 // the values; held as words so that they are aligned
	nulls    []bool   // nil until the first null
	bytes    []byte
	children []*Builder
	scratch  Arena
}

// NewBuilder returns an empty builder for values of type t.
func NewBuilder(t types.Type) *Builder {
	b := &Builder{t: t}
	for _, field := range t.Fields {
		b.children = append(b.children, NewBuilder(field.Type))
	}
	return b
}

// Len returns the number of rows so far.
func (b *Builder) Len() int { return b.rows }

// Size returns the bytes that the builder holds on to.
func (b *Builder) Size() int {
	size := 8*cap(b.words) + cap(b.nulls) + cap(b.bytes)
	for _, child := range b.children {
		size += child.Size()
	}
	return size
}

// Reserve makes room for that many more rows.
func (b *Builder) Reserve(rows int) { b.words = roomFor(b.words, (rows*Width(b.t.Kind)+7)/8) }

// roomFor doubles, because append's gentler growth copies a large column many times over.
func roomFor[T any](s []T, more int) []T {
	if len(s)+more <= cap(s) {
		return s
	}
	return slices.Grow(s, max(more, len(s)))
}

// extend adds rows that are not null, and returns their memory.
func (b *Builder) extend(rows int) []byte {
	width := Width(b.t.Kind)
	start := b.rows * width
	b.rows += rows
	words := (b.rows*width + 7) / 8
	b.words = roomFor(b.words, words-len(b.words))[:words]
	if b.nulls != nil {
		b.nulls = append(b.nulls, make([]bool, rows)...)
	}
	return view[byte](b.words)[start : b.rows*width]
}

// lastNulls returns the null marks of the latest rows.
func (b *Builder) lastNulls(rows int) []bool {
	if b.nulls == nil {
		b.nulls = make([]bool, b.rows)
	}
	return b.nulls[b.rows-rows:]
}

// Push appends one fixed-width value. T must be how the builder's type is stored.
func Push[T any](b *Builder, value T) { view[T](b.extend(1))[0] = value }

// AppendNull appends a null.
func (b *Builder) AppendNull() {
	clear(b.extend(1))
	b.lastNulls(1)[0] = true
	if b.t.Kind == types.KindStruct {
		for _, child := range b.children {
			child.AppendNull()
		}
	}
}

// AppendInt64 appends to an int64, time or timestamp builder.
func (b *Builder) AppendInt64(value int64) {
	if kind := b.t.Kind; kind != types.KindInt64 && kind != types.KindTime && kind != types.KindTimestamp {
		b.refuse(value)
	}
	Push(b, value)
}

// AppendFloat64 appends to a float64 builder.
func (b *Builder) AppendFloat64(value float64) {
	if b.t.Kind != types.KindFloat64 {
		b.refuse(value)
	}
	Push(b, value)
}

func (b *Builder) refuse(value any) { panic(fmt.Sprintf("a %T cannot be stored as %s", value, b.t)) }

// AppendBytes appends a string or a binary of at most MaxValueLen bytes.
func (b *Builder) AppendBytes(value []byte) { pushText(b, value) }

// AppendString is AppendBytes for a Go string.
func (b *Builder) AppendString(value string) { pushText(b, value) }

func pushText[T string | []byte](b *Builder, value T) {
	if !hasBytes(b.t.Kind) {
		b.refuse(value)
	}
	if len(value) > MaxValueLen {
		panic(fmt.Sprintf("a value of %d bytes is over the limit of %d", len(value), MaxValueLen))
	}
	Push(b, NewSpan(len(b.bytes), len(value)))
	b.bytes = append(roomFor(b.bytes, len(value)), value...)
}

// Append appends a value of the Go type that the Kind names, or nil for null. Any other type is a bug, and panics.
func (b *Builder) Append(value any) {
	if value == nil {
		b.AppendNull()
		return
	}
	switch b.t.Kind {
	case types.KindBool:
		Push(b, value.(bool))
	case types.KindInt32, types.KindDate:
		Push(b, value.(int32))
	case types.KindInt64, types.KindTime, types.KindTimestamp:
		Push(b, value.(int64))
	case types.KindFloat32:
		Push(b, value.(float32))
	case types.KindFloat64:
		Push(b, value.(float64))
	case types.KindDecimal:
		Push(b, value.(types.Int128))
	case types.KindInterval:
		Push(b, value.(types.Duration))
	case types.KindString:
		b.AppendString(value.(string))
	case types.KindBinary:
		b.AppendBytes(value.([]byte))
	case types.KindList:
		items := value.([]any)
		Push(b, NewSpan(b.children[0].rows, len(items)))
		for _, item := range items {
			b.children[0].Append(item)
		}
	case types.KindStruct:
		b.extend(1)
		for i, child := range b.children {
			child.Append(value.([]any)[i])
		}
	default:
		b.refuse(value)
	}
}

// AppendVector appends every row of v, which has the builder's type and any form.
func (b *Builder) AppendVector(v *Vector) {
	b.scratch.Reset()
	v = v.Flatten(&b.scratch)
	added := b.extend(v.Len)
	copy(added, v.Data)
	if slices.Contains(v.Nulls, true) {
		copy(b.lastNulls(v.Len), v.Nulls)
	}
	switch {
	case hasBytes(b.t.Kind):
		b.adoptBytes(view[Span](added), v.Bytes)
	case b.t.Kind == types.KindList:
		b.adoptElements(view[Span](added), v.Children[0])
	default:
		for i, child := range b.children {
			child.AppendVector(v.Children[i])
		}
	}
}

// adoptBytes copies what the spans point to, and points them at the copy.
func (b *Builder) adoptBytes(spans []Span, from []byte) {
	const short = 16 // short values move as one fixed-size block, which is far cheaper than a call
	total := short
	for _, span := range spans {
		total += span.Len()
	}
	at := len(b.bytes)
	to := roomFor(b.bytes, total)[:at+total]
	for i, span := range spans {
		start, length := span.Start(), span.Len()
		if length <= short && start+short <= len(from) {
			*(*[short]byte)(to[at:]) = [short]byte(from[start:])
		} else {
			copy(to[at:], from[start:start+length])
		}
		spans[i] = NewSpan(at, length)
		at += length
	}
	b.bytes = to[:at]
}

func (b *Builder) adoptElements(spans []Span, from *Vector) {
	var rows []uint32
	for i, span := range spans {
		spans[i] = NewSpan(b.children[0].rows+len(rows), span.Len())
		for row := span.Start(); row < span.End(); row++ {
			rows = append(rows, uint32(row))
		}
	}
	b.children[0].AppendVector(from.Take(&b.scratch, rows))
}

// View returns the rows so far, sharing the builder's memory. It is valid until the next Reset.
func (b *Builder) View() *Vector { return b.vector(false) }

// Finish returns the rows as a Stable vector, and leaves the builder empty.
func (b *Builder) Finish() *Vector {
	v := b.vector(true)
	*b = *NewBuilder(b.t)
	return v
}

// Reset empties the builder, and keeps its memory for reuse.
func (b *Builder) Reset() {
	b.rows, b.words, b.nulls, b.bytes = 0, b.words[:0], nil, b.bytes[:0]
	for _, child := range b.children {
		child.Reset()
	}
}

func (b *Builder) vector(stable bool) *Vector {
	v := &Vector{Type: b.t, Stable: stable, Len: b.rows, Nulls: b.nulls, Bytes: b.bytes}
	v.Data = view[byte](b.words)[:b.rows*Width(b.t.Kind)]
	for _, child := range b.children {
		v.Children = append(v.Children, child.vector(stable))
	}
	return v
}
