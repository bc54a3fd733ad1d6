package keys

import (
	"sync"

	"github.com/rowmill/rowmill/dataflow/internal/spill"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// Interner numbers the distinct values of a string, binary, interval or nested column.
type Interner struct {
	t      types.Type
	region *spill.Region
	// native is the first input's dictionary, whose codes serve as ids for as long as no other input comes.
	native  *vec.Vector
	indexed sync.Once // of native, for finders

	slots slots
	spans []vec.Span
	bytes []byte
	ends  []ends // of the values that those tell apart
	// originals are the first values seen of a compound type, of which bytes has the Normal form.
	originals *vec.Builder
	own       translator
}

// NewInterner returns an empty interner whose memory is in region.
func NewInterner(t types.Type, region *spill.Region, options Options) *Interner {
	in := &Interner{t: t, region: region, slots: slots{multiplier: options.multiplier(tableMultiplier)}}
	if isCompound(t) {
		in.originals = vec.NewBuilder(t)
	}
	return in
}

// Len returns the number of ids.
func (in *Interner) Len() int {
	if in.native != nil && len(in.spans) == 0 {
		return in.native.Len
	}
	return len(in.spans)
}

// Values returns the value of each id, as a Flat vector that is valid until the interner changes.
func (in *Interner) Values() *vec.Vector {
	switch {
	case in.native != nil:
		return in.native
	case in.originals != nil:
		return in.originals.View()
	}
	return &vec.Vector{Type: in.t, Len: len(in.spans), Data: spill.View[byte](in.spans), Bytes: in.bytes}
}

func (in *Interner) reset() {
	clear(in.slots.table)
	in.ends = in.ends[:0]
	in.native, in.spans, in.bytes, in.own.dict = nil, in.spans[:0], in.bytes[:0], nil
	if in.originals != nil {
		in.originals.Reset()
	}
}

// Intern returns the id of each row's value, and adds those that are new. A null row gets any id, or 0.
func (in *Interner) Intern(arena *vec.Arena, v *vec.Vector) []uint32 {
	if in.adopt(v) {
		return v.Codes
	}
	if in.native != nil {
		if v.Form == vec.Constant && v.IsNull(0) {
			return spill.View[uint32](arena.NoNulls(4 * v.Len))
		}
		in.indexNative()
		in.native = nil
	}
	return in.own.ids(arena, v, in, true)
}

// adopt reports whether v's codes serve as ids, which they come to if it is the first input and has distinct entries.
func (in *Interner) adopt(v *vec.Vector) bool {
	if v.Form != vec.Dictionary {
		return false
	}
	if v.Dict.Distinct && in.originals == nil && in.Len() == 0 {
		in.native = v.Dict
	}
	return v.Dict == in.native
}

func (in *Interner) indexNative() {
	var arena vec.Arena
	for from := 0; from < in.native.Len; from += vec.BatchRows {
		arena.Reset()
		in.lookUp(&arena, in.native.Slice(&arena, from, min(in.native.Len, from+vec.BatchRows)), true)
	}
}

// find is Intern for any number of goroutines, each with its own translator, and gives Missing for a new value.
func (in *Interner) find(arena *vec.Arena, v *vec.Vector, own *translator) []uint32 {
	if in.native != nil {
		if v.Form == vec.Dictionary && v.Dict == in.native {
			return v.Codes
		}
		in.indexed.Do(in.indexNative)
	}
	return own.ids(arena, v, in, false)
}

// lookUp returns the ids of a Flat vector.
func (in *Interner) lookUp(arena *vec.Arena, v *vec.Vector, insert bool) []uint32 {
	original := v
	if in.originals != nil {
		v = normalized(arena, v)
	}
	ids, words, spans := vec.Alloc[uint32](arena, v.Len), vec.Alloc[uint64](arena, v.Len), v.Spans()
	exact := textWords(words, spans, v.Bytes)
	if insert {
		in.slots.reserve(in.region, len(in.spans)+v.Len)
	} else if len(in.spans) == 0 {
		fill(ids, Missing)
		return ids
	}
	if in.slots.find(arena, ids, words); !exact {
		in.verify(ids, v)
	}
	table, mask, multiplier := in.slots.table, in.slots.mask(), in.slots.multiplier
	for _, row := range missingRows(arena, ids) {
		if v.Nulls != nil && v.Nulls[row] {
			ids[row] = 0
			continue
		}
		word := words[row]
		at := mix(word, multiplier) & mask
		for ; table[at].above != 0; at = (at + 1) & mask {
			if table[at].word != word {
				continue
			}
			if span := spans[row]; span.Len() <= exactText || string(in.text(table[at].above-1)) == v.Text(span) {
				break
			}
		}
		if table[at].above == 0 && insert {
			in.add(v.At(spans[row]))
			table[at] = slot{word, uint32(len(in.spans))}
			if in.originals != nil {
				in.originals.AppendVector(original.Slice(arena, int(row), int(row)+1))
				in.region.Charge(2 * spans[row].Len())
			}
		}
		ids[row] = table[at].above - 1
	}
	return ids
}

// verify makes Missing the guesses whose text is not their row's.
func (in *Interner) verify(ids []uint32, v *vec.Vector) {
	known, spans, bytes := in.ends, v.Spans()[:len(ids)], v.Bytes
	for row, id := range ids {
		switch text := bytes[spans[row].Start():spans[row].End()]; {
		case id == Missing || len(text) <= exactText:
		case len(text) <= endsText && known[id] == endsOf(text):
		case string(in.text(id)) != string(text):
			ids[row] = Missing
		}
	}
}

func (in *Interner) text(id uint32) []byte {
	span := in.spans[id]
	return in.bytes[span.Start():span.End()]
}

func (in *Interner) add(text []byte) {
	if len(text) > exactText && len(text) <= endsText {
		in.ends = spill.Extend(in.region, in.ends, len(in.spans)+1)
		in.ends[len(in.spans)] = endsOf(text)
	}
	in.spans = append(spill.Room(in.region, in.spans, 1), vec.NewSpan(len(in.bytes), len(text)))
	in.bytes = append(spill.Room(in.region, in.bytes, len(text)), text...)
}

func fill[T any](values []T, value T) {
	for i := range values {
		values[i] = value
	}
}

// translator remembers the ids of the entries of the latest dictionary, each from its first use.
type translator struct {
	dict  *vec.Vector
	rows  int // seen with this dictionary
	known []uint32
}

const unknown = Missing - 1

func (t *translator) ids(arena *vec.Arena, v *vec.Vector, in *Interner, insert bool) []uint32 {
	if v.Form != vec.Dictionary {
		return in.lookUp(arena, v.Flatten(arena), insert)
	}
	if v.Dict != t.dict {
		t.dict, t.rows, t.known = v.Dict, 0, t.known[:0]
	}
	if t.rows += v.Len; 16*t.rows < v.Dict.Len {
		return in.lookUp(arena, v.Flatten(arena), insert)
	}
	if len(t.known) == 0 {
		t.known = spill.Extend(nil, t.known, v.Dict.Len)
		fill(t.known, unknown)
	}
	ids, known, complete := vec.Alloc[uint32](arena, v.Len), t.known, true
	for row, code := range v.Codes[:len(ids)] {
		id := known[code]
		if ids[row] = id; id == unknown {
			complete = false
		}
	}
	if !complete {
		t.learn(arena, v, in, insert)
		for row, code := range v.Codes[:len(ids)] {
			ids[row] = known[code]
		}
	}
	return ids
}

func (t *translator) learn(arena *vec.Arena, v *vec.Vector, in *Interner, insert bool) {
	fresh := vec.Alloc[uint32](arena, v.Len)[:0]
	for _, code := range v.Codes {
		if t.known[code] == unknown {
			t.known[code], fresh = Missing, append(fresh, code)
		}
	}
	for i, id := range in.lookUp(arena, v.Dict.Take(arena, fresh), insert) {
		t.known[fresh[i]] = id
	}
}
