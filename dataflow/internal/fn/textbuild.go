package fn

import (
	endian "encoding/binary"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/rowmill/rowmill/dataflow/internal/simd"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

func init() {
	padding := func(name, side, result string) *function {
		return &function{
			name: name, params: "s string, width int, fill string?", example: name + "('7', 3, '0')", result: result,
			doc:     "Fills s " + side + " to that many characters, by default with spaces. A longer s is cut.",
			returns: types.String, fallible: true, run: pad(name == "lpad"), cost: unbounded,
		}
	}
	register(Operators, &function{
		name: "||", params: "a any, b any", syntax: "a || b", doc: "Joins strings, binaries or lists. Any other value is cast to a string.",
		example: "'a' || 1", result: "a1", resolve: resolveJoin, bind: bindJoin,
	})
	register(Strings,
		&function{
			name: "upper", aliases: "ucase", params: "s string", doc: "In capitals, character by character.", example: "upper('café')", result: "CAFÉ",
			returns: types.String, run: changeCase('a', unicode.ToUpper), cost: 8,
		},
		&function{
			name: "lower", aliases: "lcase", params: "s string", doc: "In small letters.", example: "lower('CAFÉ')", result: "café",
			returns: types.String, run: changeCase('A', unicode.ToLower), cost: 8,
		},
		&function{
			name: "concat", params: "x any...", doc: "Joins the values as text, skipping nulls.", example: "concat('a', null, 1)", result: "a1",
			resolve: resolveConcat, run: concatenate, seesNulls: true,
		},
		&function{
			name: "concat_ws", params: "separator string, x any...", doc: "As concat, with the separator between the values.",
			example: "concat_ws('-', 'a', null, 1)", result: "a-1", resolve: resolveConcat, run: concatenateWith, seesNulls: true,
		},
		&function{
			name: "replace", params: "s string, old string, new string", doc: "Replaces every occurrence.", example: "replace('a-b-c', '-', '')", result: "abc",
			returns: types.String, bind: bindReplace,
		},
		&function{
			name: "reverse", params: "s string", doc: "The code points in the opposite order.", example: "reverse('café')", result: "éfac",
			returns: types.String, run: reverse,
		},
		&function{
			name: "repeat", params: "s string, n int", doc: "s, n times over.", example: "repeat('ab', 2)", result: "abab",
			returns: types.String, fallible: true, run: repeat, cost: unbounded,
		},
		padding("lpad", "on the left", "007"),
		padding("rpad", "on the right", "700"),
		&function{
			name: "chr", params: "code int", doc: "The character with that code point.", example: "chr(233)", result: "é", returns: types.String, fallible: true,
			run: func(j *job, args []*vec.Vector) *vec.Vector {
				return j.writeText(func(dst []byte, i int) []byte {
					code := args[0].Int64s()[i]
					if code != int64(rune(code)) || !utf8.ValidRune(rune(code)) {
						j.fail(i, "there is no such character")
					}
					return utf8.AppendRune(dst, rune(code))
				})
			},
		},
	)
}

// unbounded is the cost of a function that must not be computed for rows that do not need it.
const unbounded = 1000

func resolveJoin(call *plan.Call) (plan.Expr, error) {
	a, b := kindOf(call.Args[0]), kindOf(call.Args[1])
	switch {
	case a == types.KindList || b == types.KindList:
		return resolveUnified(call)
	case a == types.KindBinary && b == types.KindBinary:
		return likeFirst(call)
	}
	return resolveConcat(call)
}

func resolveConcat(call *plan.Call) (plan.Expr, error) {
	for i, arg := range call.Args {
		if kindOf(arg) == types.KindList && call.Name == "concat" {
			return nil, errTypes
		}
		call.Args[i] = coerce(arg, types.String)
	}
	return typed(call, types.String)
}

// bindJoin writes a chain of joins in one pass.
func bindJoin(b *binding) kernel {
	if b.call.T.Kind == types.KindList {
		return boxed(func(lists []any) any { return slices.Concat(lists[0].([]any), lists[1].([]any)) })
	}
	for {
		first, ok := b.Operands[0].(*plan.Call)
		if !ok || first.Name != "||" || len(b.Operands) > 16 {
			return concatenate
		}
		b.Operands = slices.Concat(first.Args, b.Operands[1:])
	}
}

// concatenate measures every row, and then copies the strings into place.
func concatenate(j *job, args []*vec.Vector) *vec.Vector {
	type source struct {
		spans []vec.Span
		text  []byte
	}
	var few [8]source
	sources := few[:0]
	v, out := resultOf[vec.Span](j)
	lengths := vec.Alloc[int](j.arena, j.rows)
	clear(lengths)
	for _, arg := range args {
		spans := arg.Spans()[:len(lengths)]
		if arg.Nulls != nil {
			present := j.arena.New(types.String, j.rows)
			clear(present.Data)
			blend(present.Int64s(), arg.Nulls, present.Int64s(), arg.Int64s())
			spans = present.Spans()[:len(lengths)]
		}
		for i, s := range spans {
			lengths[i] += s.Len()
		}
		sources = append(sources, source{spans, arg.Bytes})
	}
	total := 0
	for i, length := range lengths {
		if total+length > vec.MaxValueLen && !j.fits(i, total, length) && j.failure != nil {
			return v
		}
		out[i], total = vec.NewSpan(total, min(length, vec.MaxValueLen)), total+length
	}
	text := vec.Alloc[byte](j.arena, total+shortText)
	at := 0
	for i := range out {
		for k := range sources {
			from, s := sources[k].text, sources[k].spans[i]
			if start := s.Start(); s.Len() <= shortText && start+shortText <= len(from) {
				*(*[shortText]byte)(text[at:]) = [shortText]byte(from[start:])
			} else {
				copy(text[at:], from[start:s.End()])
			}
			at += s.Len()
		}
	}
	v.Bytes = text
	return v
}

// shortText is the size up to which a string is copied as one block.
const shortText = 16

func concatenateWith(j *job, args []*vec.Vector) *vec.Vector {
	j.addNulls(args[0].Nulls)
	return j.writeText(func(dst []byte, i int) []byte {
		var separator vec.Span
		for _, arg := range args[1:] {
			if !arg.IsNull(i) && len(dst) <= maxBatchText {
				dst = appendSpan(appendSpan(dst, args[0].Bytes, separator), arg.Bytes, arg.Spans()[i])
				separator = args[0].Spans()[i]
			}
		}
		return dst
	})
}

// pack returns the same strings, copied to lie one after the other.
func pack(arena *vec.Arena, v *vec.Vector) *vec.Vector {
	return concatenate(&job{arena: arena, rows: v.Len, t: v.Type}, []*vec.Vector{v})
}

// changeCase flips the 26 ASCII letters from first eight at a time, and leaves other text to change.
func changeCase(first byte, change func(rune) rune) kernel {
	fromFirst, pastLast := uint64(0x80-first)*lowBytes, uint64(0x80-first-26)*lowBytes
	flip := func(dst, text []byte) {
		for at := 0; at < len(text); at += 8 {
			word := wordAt(text, at)
			endian.LittleEndian.PutUint64(dst[at:], word^(word+fromFirst)&^(word+pastLast)&highBytes>>2)
		}
	}
	return func(j *job, args []*vec.Vector) *vec.Vector {
		in := args[0]
		e := extentOf(in)
		if !e.dense && e.total <= vec.MaxValueLen {
			in = pack(j.arena, in)
			e = extentOf(in)
		}
		if e.dense && isASCII(in.Bytes[e.start:e.end]) {
			v, out := resultOf[vec.Span](j)
			v.Bytes = vec.Alloc[byte](j.arena, e.end-e.start+8)
			flip(v.Bytes, in.Bytes[e.start:e.end])
			moved := vec.NewSpan(e.start, 0)
			each(out, in.Spans(), func(s vec.Span) vec.Span { return s - moved })
			return v
		}
		return j.writeText(func(dst []byte, i int) []byte {
			text := textAt(in, i)
			if start := len(dst); isASCII(text) {
				dst = slices.Grow(dst, len(text)+8)
				flip(dst[start:cap(dst)], text)
				return dst[:start+len(text)]
			}
			for _, r := range in.Text(in.Spans()[i]) {
				dst = utf8.AppendRune(dst, change(r))
			}
			return dst
		})
	}
}

func bindReplace(b *binding) kernel {
	constant := isLiteral(b.call.Args[1])
	return func(j *job, args []*vec.Vector) *vec.Vector {
		text, spans, olds, news := args[0].Bytes, args[0].Spans(), args[1].Spans(), args[2].Spans()
		// Where the strings follow each other, one search runs on to the next match, in whichever row that lies.
		e, found := extentOf(args[0]), -1
		runsOn := constant && e.dense && e.ordered
		return j.writeText(func(dst []byte, i int) []byte {
			at, end, old := spans[i].Start(), spans[i].End(), args[1].At(olds[i])
			for limit := len(dst) + vec.MaxValueLen; len(old) > 0 && len(dst) <= limit; at = found + len(old) {
				if !runsOn {
					found = simd.Index(text, at, end, old)
				} else if found < at {
					found = simd.Index(text, at, e.end, old)
				}
				if found < 0 {
					found = e.end
				}
				if found+len(old) > end {
					break
				}
				dst = appendSpan(appendSpan(dst, text, vec.NewSpan(at, found-at)), args[2].Bytes, news[i])
			}
			return appendSpan(dst, text, vec.NewSpan(at, end-at))
		})
	}
}

func reverse(j *job, args []*vec.Vector) *vec.Vector {
	return j.writeText(func(dst []byte, i int) []byte {
		text := textAt(args[0], i)
		for len(text) > 0 {
			_, size := utf8.DecodeLastRune(text)
			dst, text = append(dst, text[len(text)-size:]...), text[:len(text)-size]
		}
		return dst
	})
}

// appendRepeats appends text count times, unless the result would be too long.
func (j *job) appendRepeats(dst []byte, row int, text []byte, count int64) []byte {
	if count = min(count, vec.MaxValueLen+1); count <= 0 || len(text) == 0 || !j.fits(row, len(dst), len(text)*int(count)) {
		return dst
	}
	start, end := len(dst), len(dst)+len(text)*int(count)
	dst = append(slices.Grow(dst, end-start), text...)
	for len(dst) < end {
		dst = append(dst, dst[start:start+min(len(dst)-start, end-len(dst))]...)
	}
	return dst
}

func repeat(j *job, args []*vec.Vector) *vec.Vector {
	return j.writeText(func(dst []byte, i int) []byte {
		return j.appendRepeats(dst, i, textAt(args[0], i), args[1].Int64s()[i])
	})
}

func pad(left bool) kernel {
	return func(j *job, args []*vec.Vector) *vec.Vector {
		return j.writeText(func(dst []byte, i int) []byte {
			text, width, fill := textAt(args[0], i), args[1].Int64s()[i], []byte{' '}
			if len(args) == 3 {
				fill = textAt(args[2], i)
			}
			missing, each := max(width, 0)-int64(utf8.RuneCount(text)), int64(utf8.RuneCount(fill))
			switch {
			case missing <= 0:
				return append(dst, text[:skipRunes(text, width)]...)
			case each == 0:
				j.fail(i, "the fill is empty")
				return dst
			case !left:
				dst, text = append(dst, text...), nil
			}
			dst = j.appendRepeats(dst, i, fill, missing/each)
			return append(append(dst, fill[:skipRunes(fill, missing%each)]...), text...)
		})
	}
}
