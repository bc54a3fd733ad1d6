package fn

import (
	"bytes"
	"unicode"
	"unicode/utf8"

	"github.com/rowmill/rowmill/dataflow/internal/simd"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// The functions in this file give parts of their argument, and copy no text.

func init() {
	trimming := func(name, side, result string, left, right bool) *function {
		return &function{
			name: name, params: "s string, characters string?", doc: "Strips Unicode white space, or any of the characters, from " + side + ".",
			example: name + "('xxaxx', 'x')", result: result, returns: types.String, run: trim(left, right), cost: 5,
		}
	}
	register(Strings,
		&function{
			name: "substr", aliases: "substring", params: "s string, start int, length int?", example: "substr('abc', 2, 9)", result: "bc",
			doc:     "The part of that range of characters that lies inside s. The first is 1, and a negative start counts from the end.",
			returns: types.String, run: substring, cost: 5,
			resolve: func(call *plan.Call) (plan.Expr, error) {
				length, constant := literalOf[int64](call.Args[len(call.Args)-1])
				call.Fallible = len(call.Args) == 3 && (!constant || length < 0)
				return call, nil
			},
		},
		&function{
			name: "left", params: "s string, n int", doc: "The first n characters, or all but the last -n.", example: "left('abc', 2)", result: "ab",
			returns: types.String, run: cutEnd(false), cost: 5,
		},
		&function{
			name: "right", params: "s string, n int", doc: "The last n characters, or all but the first -n.", example: "right('abc', 2)", result: "bc",
			returns: types.String, run: cutEnd(true), cost: 5,
		},
		trimming("trim", "both ends", "a", true, true),
		trimming("ltrim", "the start", "axx", true, false),
		trimming("rtrim", "the end", "xxa", false, true),
		&function{
			name: "split", aliases: "string_split str_split string_to_array", params: "s string, separator string",
			doc: "The list of the pieces between the separators. An empty separator gives the characters.", example: "split('a::c', ':')", result: "[a, '', c]",
			returns: types.List(types.String), run: split, cost: 40,
		},
		&function{
			name: "split_part", params: "s string, separator string, n int", doc: "Piece n, from 1, or from the end if negative; null if there is none.",
			example: "split_part('a::c', ':', 3)", result: "c", returns: types.String, run: splitPart,
		},
	)
}

// part returns the characters of a string from one position up to another, which count from 0 and may lie outside it.
func part(v *vec.Vector, s vec.Span, from, to int64, ascii bool) vec.Span {
	from = min(max(from, 0), int64(s.Len()))
	if to = min(max(to, from), int64(s.Len())); ascii {
		return vec.NewSpan(s.Start()+int(from), int(to-from))
	}
	start := skipRunes(v.At(s), from)
	return vec.NewSpan(s.Start()+start, skipRunes(v.At(s)[start:], to-from))
}

func runeCount(v *vec.Vector, s vec.Span, ascii bool) int64 {
	if ascii {
		return int64(s.Len())
	}
	return int64(utf8.RuneCount(v.At(s)))
}

func substring(j *job, args []*vec.Vector) *vec.Vector {
	in, ascii := args[0], allASCII(args[0])
	v, out := j.slices(in)
	starts, lengths := args[1].Int64s()[:len(out)], args[len(args)-1].Int64s()[:len(out)]
	if b, n := args[1].Bounds, args[len(args)-1].Bounds; ascii && len(args) == 3 && b.Min == b.Max && n.Min == n.Max &&
		within(args[1], 1, vec.MaxValueLen) && within(args[2], 0, vec.MaxValueLen) {
		skip, length := int(b.Min-1), int(n.Min)
		each(out, in.Spans(), func(s vec.Span) vec.Span {
			return vec.NewSpan(s.Start()+min(skip, s.Len()), min(length, max(s.Len()-skip, 0)))
		})
		return v
	}
	for i, s := range in.Spans()[:len(out)] {
		from, to := starts[i]-1, int64(vec.MaxValueLen)
		if starts[i] < 0 {
			from = starts[i] + runeCount(in, s, ascii)
		}
		if len(args) == 3 {
			if lengths[i] < 0 {
				j.fail(i, "the length is negative")
			}
			if end, ok := checkedAdd(from, lengths[i]); ok {
				to = end
			}
		}
		out[i] = part(in, s, from, to, ascii)
	}
	return v
}

func cutEnd(right bool) kernel {
	return func(j *job, args []*vec.Vector) *vec.Vector {
		in, ascii := args[0], allASCII(args[0])
		v, out := j.slices(in)
		counts := args[1].Int64s()[:len(out)]
		for i, s := range in.Spans()[:len(out)] {
			n, length := counts[i], runeCount(in, s, ascii)
			if n < 0 {
				n = max(length+n, 0)
			}
			if right {
				out[i] = part(in, s, length-n, length, ascii)
			} else {
				out[i] = part(in, s, 0, n, ascii)
			}
		}
		return v
	}
}

func trim(left, right bool) kernel {
	return func(j *job, args []*vec.Vector) *vec.Vector {
		in := args[0]
		v, out := j.slices(in)
		for i, s := range in.Spans()[:len(out)] {
			text := in.At(s)
			if out[i] = s; len(text) == 0 || len(args) == 1 && text[0]-'!' <= '~'-'!' && text[len(text)-1]-'!' <= '~'-'!' {
				continue
			}
			rest := text
			switch {
			case left && len(args) == 1:
				rest = bytes.TrimLeftFunc(rest, unicode.IsSpace)
			case left:
				rest = bytes.TrimLeft(rest, args[1].Text(args[1].Spans()[i]))
			}
			start := s.End() - len(rest)
			switch {
			case right && len(args) == 1:
				rest = bytes.TrimRightFunc(rest, unicode.IsSpace)
			case right:
				rest = bytes.TrimRight(rest, args[1].Text(args[1].Spans()[i]))
			}
			out[i] = vec.NewSpan(start, len(rest))
		}
		return v
	}
}

// nextPiece returns the piece of text[start:end] before the first separator, and where the next one starts, or -1.
func nextPiece(text []byte, start, end int, separator []byte) (piece vec.Span, next int) {
	if len(separator) == 0 {
		if _, size := utf8.DecodeRune(text[start:end]); start+size < end {
			return vec.NewSpan(start, size), start + size
		}
	} else if at := simd.Index(text, start, end, separator); at >= 0 {
		return vec.NewSpan(start, at-start), at + len(separator)
	}
	return vec.NewSpan(start, end-start), -1
}

func appendPieces(pieces []vec.Span, v *vec.Vector, s vec.Span, separator []byte) []vec.Span {
	for at := s.Start(); at >= 0; {
		var piece vec.Span
		piece, at = nextPiece(v.Bytes, at, s.End(), separator)
		pieces = append(pieces, piece)
	}
	return pieces
}

// writePieces returns lists of the parts of in that add appends, for each row that is not null.
func (j *job) writePieces(in *vec.Vector, add func(pieces []vec.Span, row int) []vec.Span) *vec.Vector {
	v, lists := resultOf[vec.Span](j)
	pieces := vec.Alloc[vec.Span](j.arena, min(max(j.textSize, 4)*j.rows, 1<<20))[:0]
	for i := range lists {
		start := len(pieces)
		if !j.isNull(i) && j.failure == nil {
			if pieces = add(pieces, i); !j.fits(i, 8*len(pieces), 0) {
				pieces = pieces[:start]
			}
		}
		lists[i] = vec.NewSpan(start, len(pieces)-start)
	}
	j.textSize = len(pieces)/max(j.rows, 1) + 2
	child := j.arena.Header(*vec.Of(types.String, pieces))
	child.Bytes, v.Children = in.Bytes, []*vec.Vector{child}
	return v
}

func split(j *job, args []*vec.Vector) *vec.Vector {
	return j.writePieces(args[0], func(pieces []vec.Span, i int) []vec.Span {
		return appendPieces(pieces, args[0], args[0].Spans()[i], textAt(args[1], i))
	})
}

func splitPart(j *job, args []*vec.Vector) *vec.Vector {
	in := args[0]
	v, out := j.slices(in)
	separators, positions := args[1].Spans()[:len(out)], args[2].Int64s()[:len(out)]
	var pieces []vec.Span
	for i, s := range in.Spans()[:len(out)] {
		separator, n := args[1].At(separators[i]), positions[i]
		if n < 0 {
			pieces = appendPieces(pieces[:0], in, s, separator)
			n += int64(len(pieces)) + 1
		}
		out[i] = 0
		found := n > 0
		for at := s.Start(); n > 0 && found; n-- {
			if found = at >= 0; found {
				out[i], at = nextPiece(in.Bytes, at, s.End(), separator)
			}
		}
		if !found {
			j.setNull(i)
		}
	}
	return v
}
