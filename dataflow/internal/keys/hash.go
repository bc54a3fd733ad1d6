package keys

import (
	"encoding/binary"
	"math/bits"

	"github.com/zeebo/xxh3"

	"github.com/rowmill/rowmill/dataflow/internal/spill"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// Options are what tables and hashers need from a run.
type Options struct {
	// Account pays for their memory.
	Account *spill.Account
	// ConstantHash, which is for tests, makes all keys collide.
	ConstantHash bool
}

// multiplier returns m, or the zero that makes every mix equal.
func (o Options) multiplier(m uint64) uint64 {
	if o.ConstantHash {
		return 0
	}
	return m
}

// Odd constants with well-spread bits. Tables and partitions use different ones, so that they are independent.
const (
	tableMultiplier     = 0x9e3779b97f4a7c15
	partitionMultiplier = 0xd6e8feb86659fd93
	textMultiplier      = 0xbf58476d1ce4e5b9
	nullWord            = 0x94d049bb133111eb
)

func mix(word, multiplier uint64) uint64 {
	high, low := bits.Mul64(word, multiplier)
	return high ^ low
}

const (
	// exactText is the length up to which a string's word is the string itself.
	exactText = 7
	// endsText is the length up to which a string's word holds its length, and its ends are all of it.
	endsText = 16
)

// ends is the first and the last 8 bytes of a string.
type ends struct{ head, tail uint64 }

func endsOf(text []byte) ends {
	return ends{binary.LittleEndian.Uint64(text), binary.LittleEndian.Uint64(text[len(text)-8:])}
}

// textWords fills words with one that stands for each span: short strings in full, and a hash of longer ones.
// It reports whether all are short.
func textWords(words []uint64, spans []vec.Span, bytes []byte) (exact bool) {
	done := shortWords(words, spans, bytes)
	words, spans, exact = words[done:], spans[done:], true
	const long = 0xff << 56
	for i, span := range spans[:len(words)] {
		start, length := span.Start(), span.Len()
		switch exact = exact && length <= exactText; {
		case length <= exactText && start+8 <= len(bytes):
			words[i] = binary.LittleEndian.Uint64(bytes[start:])&(1<<(8*length&63)-1) | uint64(length)<<56
		case length <= exactText:
			var padded [8]byte
			copy(padded[:], bytes[start:start+length])
			words[i] = binary.LittleEndian.Uint64(padded[:]) | uint64(length)<<56
		case length <= endsText:
			both := endsOf(bytes[start : start+length])
			words[i] = mix(mix(both.head, textMultiplier)^both.tail, textMultiplier)>>8 | uint64(length)<<56
		default:
			words[i] = xxh3.Hash(bytes[start:start+length]) | long
		}
	}
	return exact
}

// shortWords is textWords for as long as the strings are short, and returns how many were.
func shortWords(words []uint64, spans []vec.Span, bytes []byte) int {
	for i, span := range spans[:len(words)] {
		start, length := span.Start(), span.Len()
		if length > exactText || start+8 > len(bytes) {
			return i
		}
		words[i] = binary.LittleEndian.Uint64(bytes[start:start+8])&(1<<(8*length&63)-1) | uint64(length)<<56
	}
	return len(words)
}

// Hasher shares rows among partitions by their keys, whatever the form of the vectors. It belongs to one goroutine.
type Hasher struct {
	multiplier, seed uint64
	dicts            []dictWords
}

type dictWords struct {
	dict  *vec.Vector
	rows  int // seen with this dictionary
	words []uint64
}

// NewHasher returns a hasher. Those of different levels are independent, so one can split what another put together.
func NewHasher(options Options, level int) *Hasher {
	return &Hasher{multiplier: options.multiplier(partitionMultiplier), seed: mix(uint64(level+1), nullWord)}
}

// Parts returns for each row a number below count.
func (h *Hasher) Parts(arena *vec.Arena, columns []*vec.Vector, rows, count int) []uint32 {
	hashes := vec.Alloc[uint64](arena, rows)
	for i := range hashes {
		hashes[i] = h.seed
	}
	if h.dicts == nil {
		h.dicts = make([]dictWords, len(columns))
	}
	for i, v := range columns {
		words := h.dicts[i].wordsOf(arena, v)[:len(hashes)]
		if v.Nulls == nil {
			for row, word := range words {
				hashes[row] = mix(hashes[row]^word, h.multiplier)
			}
			continue
		}
		for row, word := range words {
			if v.IsNull(row) {
				word = nullWord
			}
			hashes[row] = mix(hashes[row]^word, h.multiplier)
		}
	}
	parts := vec.Alloc[uint32](arena, rows)[:len(hashes)]
	for row, hash := range hashes {
		parts[row] = uint32(hash * tableMultiplier >> 32 * uint64(count) >> 32)
	}
	return parts
}

// wordsOf hashes a dictionary's entries once, as soon as that is no more work than was done row by row.
func (d *dictWords) wordsOf(arena *vec.Arena, v *vec.Vector) []uint64 {
	if v.Form != vec.Dictionary {
		return flatWords(arena, v.Flatten(arena))
	}
	if v.Dict != d.dict {
		*d = dictWords{dict: v.Dict}
	}
	if d.rows += v.Len; d.rows < v.Dict.Len {
		return flatWords(arena, v.Flatten(arena))
	}
	if d.words == nil {
		d.words = flatWords(nil, v.Dict)
	}
	words, known := vec.Alloc[uint64](arena, v.Len), d.words
	for i, code := range v.Codes[:len(words)] {
		words[i] = known[code]
	}
	return words
}

// flatWords returns for each row a word that is the same for equal values.
func flatWords(arena *vec.Arena, v *vec.Vector) []uint64 {
	switch {
	case isCompound(v.Type):
		return flatWords(arena, normalized(arena, v))
	case v.Type.IsFloat():
		return spill.View[uint64](FloatRanks(arena, v))
	case vec.Width(v.Type.Kind) == 8 && !spill.IsText(v.Type):
		return vec.Values[uint64](v)
	}
	words := vec.Alloc[uint64](arena, v.Len)
	switch vec.Width(v.Type.Kind) {
	case 1:
		widen(words, v.Data)
	case 4:
		widen(words, v.Int32s())
	case 8:
		textWords(words, v.Spans(), v.Bytes)
	default:
		for i, x := range vec.Values[types.Int128](v) {
			words[i] = x.Lo ^ mix(uint64(x.Hi), textMultiplier)
		}
	}
	return words
}

type integer interface{ uint8 | int32 | int64 }

func widen[T integer](to []uint64, from []T) {
	for i, x := range from[:len(to)] {
		to[i] = uint64(x)
	}
}
