package fn

import (
	"bytes"
	"errors"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/rowmill/rowmill/dataflow/internal/regex"
	"github.com/rowmill/rowmill/dataflow/internal/simd"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

func init() {
	like := func(name, doc, example string) *function {
		return &function{
			name: name, params: "s string, pattern string, escape word?", syntax: "s [NOT] " + strings.ToUpper(name) + " pattern",
			doc: doc, example: example, result: "true", returns: types.Bool, resolve: resolveLike, bind: bindLike, cost: 10,
		}
	}
	register(Operators,
		like("like", "Matches the whole string: % is any text and _ any one character.", "'abc' like 'a_%'"),
		like("ilike", "As LIKE, ignoring case.", "'CAFÉ' ilike '%é'"),
	)
	searching := func(name, aliases, doc, sought string, test func(s, sought []byte) bool) *function {
		return &function{
			name: name, aliases: aliases, params: "s string, sought string", doc: doc, example: name + "('abc', '" + sought + "')", result: "true",
			returns: types.Bool, cost: 6, bind: func(b *binding) kernel { return bindSearch(b, test) },
		}
	}
	register(Strings,
		&function{
			name: "length", aliases: "len char_length character_length", params: "s any", doc: "The code points in a string, or the elements in a list.",
			example: "length('café')", result: "4", returns: types.Int64, resolve: resolveLength, run: length, cost: 4,
		},
		&function{
			name: "octet_length", aliases: "strlen", params: "s any", doc: "The bytes in a string or a binary.", example: "octet_length('café')", result: "5",
			returns: types.Int64, resolve: resolveLength, run: spanLengths, cost: 1,
		},
		searching("starts_with", "prefix", "Whether s begins with the text.", "ab", bytes.HasPrefix),
		searching("ends_with", "suffix", "Whether s ends with the text.", "bc", bytes.HasSuffix),
		searching("contains", "", "Whether the text lies somewhere in s.", "b", bytes.Contains),
		&function{
			name: "strpos", aliases: "instr", params: "s string, sought string", doc: "Where the text first lies, from 1; 0 if it is absent.",
			example: "strpos('café!', '!')", result: "5", returns: types.Int64, run: position, cost: 10,
		},
		&function{
			name: "ascii", params: "s string", doc: "The code point of the first character; 0 if there is none.", example: "ascii('é')", result: "233", returns: types.Int64,
			run: func(j *job, args []*vec.Vector) *vec.Vector {
				v, out := resultOf[int64](j)
				each(out, args[0].Spans(), func(s vec.Span) int64 {
					r, size := utf8.DecodeRune(args[0].At(s))
					return int64(r) * int64(min(size, 1))
				})
				return v
			},
		},
	)
}

func resolveLength(call *plan.Call) (plan.Expr, error) {
	switch kind := kindOf(call.Args[0]); {
	case kind == types.KindNull:
		return nullOf(types.Int64), nil
	case kind == types.KindList && call.Name == "length":
		call.Name = "list_length"
	case kind == types.KindBinary:
		call.Name = "octet_length"
	case kind != types.KindString:
		return nil, errTypes
	}
	return call, nil
}

func spanLengths(j *job, args []*vec.Vector) *vec.Vector {
	v, out := resultOf[int64](j)
	each(out, args[0].Spans(), func(s vec.Span) int64 { return int64(s.Len()) })
	return bounded(v, 0, vec.MaxValueLen)
}

func length(j *job, args []*vec.Vector) *vec.Vector {
	v := spanLengths(j, args)
	if !allASCII(args[0]) {
		each(v.Int64s(), args[0].Spans(), func(s vec.Span) int64 { return runeCount(args[0], s, false) })
	}
	return v
}

func position(j *job, args []*vec.Vector) *vec.Vector {
	v, out := resultOf[int64](j)
	in, ascii := args[0], allASCII(args[0])
	for i, s := range in.Spans()[:len(out)] {
		out[i] = 0
		if at := simd.Index(in.Bytes, s.Start(), s.End(), textAt(args[1], i)); at >= 0 {
			out[i] = runeCount(in, vec.NewSpan(s.Start(), at-s.Start()), ascii) + 1
		}
	}
	return bounded(v, 0, vec.MaxValueLen+1)
}

func bindSearch(b *binding, test func(s, sought []byte) bool) kernel {
	if sought, ok := literalOf[string](b.call.Args[1]); ok {
		b.keep(0)
		return searchConstant([]byte(sought), b.call.Name != "starts_with", b.call.Name != "ends_with")
	}
	return func(j *job, args []*vec.Vector) *vec.Vector {
		v, out := resultOf[bool](j)
		for i := range out {
			out[i] = test(textAt(args[0], i), textAt(args[1], i))
		}
		return v
	}
}

// searchConstant tests for sought, with other text allowed before it, after it, both or neither.
func searchConstant(sought []byte, before, after bool) kernel {
	n, where := newNeedle(sought), whole
	switch {
	case before && after:
		return testing(func(out []bool, v *vec.Vector) { markContaining(out, v, sought) })
	case before:
		where = atEnd
	case after:
		where = atStart
	}
	return testing(func(out []bool, v *vec.Vector) { n.find(out, v, where) })
}

// likePattern is the text between the % signs of a pattern.
type likePattern struct {
	pieces [][]byte
	// matcher stands in for the pieces where the pattern has a _.
	matcher *regex.Matcher
}

func compileLike(pattern, escape string) (p likePattern, err error) {
	p.pieces = [][]byte{nil}
	asRegex, escaped, hasBlank := []byte(`(?s)^`), false, false
	for _, r := range pattern {
		switch last := len(p.pieces) - 1; {
		case !escaped && string(r) == escape:
			escaped = true
		case !escaped && r == '%':
			p.pieces, asRegex = append(p.pieces, nil), append(asRegex, ".*"...)
		case !escaped && r == '_':
			hasBlank, asRegex = true, append(asRegex, '.')
		default:
			p.pieces[last], escaped = utf8.AppendRune(p.pieces[last], r), false
			asRegex = append(asRegex, regexp.QuoteMeta(string(r))...)
		}
	}
	if escaped {
		return p, errors.New("the pattern ends in its escape character")
	}
	if hasBlank {
		p.matcher, err = regex.Compile(string(asRegex) + "$")
	}
	return p, err
}

func (p likePattern) matches(v *vec.Vector, s vec.Span) bool {
	text, last := v.At(s), len(p.pieces)-1
	switch {
	case p.matcher != nil:
		return p.matcher.Search(text, 0) != nil
	case last == 0:
		return bytes.Equal(text, p.pieces[0])
	}
	at, end := s.Start()+len(p.pieces[0]), s.End()-len(p.pieces[last])
	if at > end || !bytes.HasPrefix(text, p.pieces[0]) || !bytes.HasSuffix(text, p.pieces[last]) {
		return false
	}
	for _, piece := range p.pieces[1:last] {
		if at = simd.Index(v.Bytes, at, end, piece); at < 0 {
			return false
		}
		at += len(piece)
	}
	return true
}

func escapeOf(call *plan.Call) (escape string) {
	if len(call.Args) == 3 {
		escape, _ = literalOf[string](call.Args[2])
	}
	return escape
}

func resolveLike(call *plan.Call) (plan.Expr, error) {
	pattern, constant := literalOf[string](call.Args[1])
	escape := escapeOf(call)
	if utf8.RuneCountInString(escape) > 1 || call.Name == "ilike" && strings.ToLower(escape) != strings.ToUpper(escape) {
		return nil, errors.New("the escape must be one character, and for ILIKE not a letter")
	}
	call.Fallible = !constant && escape != ""
	_, err := compileLike(pattern, escape)
	return call, err
}

func bindLike(b *binding) kernel {
	if b.keep(0, 1); b.call.Name == "ilike" {
		for i, operand := range b.Operands {
			b.Operands[i] = fold(&plan.Call{Name: "lower", Args: []plan.Expr{operand}, T: types.String})
		}
	}
	patterns := compiled[likePattern]{compile: func(text string) (likePattern, error) { return compileLike(text, escapeOf(b.call)) }}
	if text, ok := literalOf[string](b.Operands[1]); ok {
		if p, err := patterns.compile(text); err == nil {
			b.Operands = b.Operands[:1]
			return p.kernel()
		}
	}
	return func(j *job, args []*vec.Vector) *vec.Vector {
		v, out := resultOf[bool](j)
		for i, s := range args[0].Spans() {
			p, ok := patterns.at(j, args[1], i)
			out[i] = ok && p.matches(args[0], s)
		}
		return v
	}
}

func (p likePattern) kernel() kernel {
	pieces := p.pieces
	before := len(pieces) > 1 && len(pieces[0]) == 0
	if before {
		pieces = pieces[1:]
	}
	after := len(pieces) > 1 && len(pieces[len(pieces)-1]) == 0
	if p.matcher == nil && (len(pieces) == 1 || after && len(pieces) == 2) {
		return searchConstant(pieces[0], before, after)
	}
	return testing(func(out []bool, v *vec.Vector) {
		each(out, v.Spans(), func(s vec.Span) bool { return p.matches(v, s) })
	})
}
