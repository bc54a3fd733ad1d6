package delimited

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/rowmill/rowmill/connectors/files/internal/output"
	"github.com/rowmill/rowmill/connectors/files/internal/spec"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// style is how a table is written. Quotes go only where a reader would otherwise get something else.
type style struct {
	delimiter, quote byte
	end              string
	null             []byte
	// special marks the bytes that call for quotes, and firsts those that may at the start of a field.
	special  [256]byte
	firsts   [256]bool
	schema   types.Schema
	spellers []output.Speller
	// plain marks the columns whose text never needs quotes.
	plain []bool
}

// Encoding returns how a table is written as delimited text.
func Encoding(schema types.Schema, options *spec.Options) (output.Text, error) {
	delimiter := cmp.Or(options.Delimiter, ",")
	switch {
	case len(schema) == 0:
		return output.Text{}, errors.New("delimited text needs at least one column")
	case delimiter == spec.None || options.LineEnd == spec.None || options.Escape != "":
		return output.Text{}, errors.New("delimited text is written with a delimiter, line ends and doubled quotes")
	}
	s := &style{delimiter: delimiter[0], end: cmp.Or(options.LineEnd, "\n"), null: output.NullText(options), schema: schema}
	if options.Quote != spec.None {
		s.quote = cmp.Or(options.Quote, `"`)[0]
		s.special[s.quote] = 1
	}
	special := "\r\n" + delimiter
	if len(schema) == 1 && s.quote != 0 {
		special += ",;|\t" // with no delimiter in the header, a reader would take any of these for one
	}
	for _, c := range []byte(special) {
		s.special[c] = 1
	}
	for _, c := range append([]byte(" 'N\\\xEF"), s.null[:min(1, len(s.null))]...) {
		s.firsts[c] = true
	}
	for _, field := range schema {
		spell, plain, err := output.SpellerOf(field, options)
		if err != nil {
			return output.Text{}, err
		}
		plain = plain && (field.Type.IsNumber() || field.Type.IsTemporal() || field.Type.Kind == types.KindBool) &&
			strings.Contains(",;|\t", delimiter)
		s.spellers, s.plain = append(s.spellers, spell), append(s.plain, plain)
	}
	text := output.Text{NewEncoder: func() func([]byte, *vec.Batch) ([]byte, error) {
		return (&encoder{style: s, columns: make([]output.Column, len(schema)), dictionaries: make([]dictionary, len(schema))}).encode
	}}
	if spec.Or(options.Header, true) {
		for _, field := range schema {
			text.Head = append(s.appendField(text.Head, []byte(field.Name)), s.delimiter)
		}
		text.Head = append(text.Head[:len(text.Head)-1], s.end...)
	}
	return text, nil
}

func (s *style) hasSpecial(text []byte) bool {
	var found byte
	for _, c := range text {
		found |= s.special[c]
	}
	return found != 0
}

// isMisleading reports text that would be read as null, or lose its spaces or a byte-order mark, without quotes.
func (s *style) isMisleading(text []byte) bool {
	if len(text) == 0 {
		return true
	}
	return s.firsts[text[0]] && (text[0] == ' ' || text[0] == '\'' || bytes.HasPrefix(text, []byte("\ufeff")) ||
		string(text) == "NA" || string(text) == "NULL" || string(text) == `\N` || bytes.Equal(text, s.null))
}

func (s *style) appendField(dst, text []byte) []byte {
	if s.quote == 0 || !s.isMisleading(text) && !s.hasSpecial(text) {
		return append(dst, text...)
	}
	return s.appendQuoted(dst, text)
}

func (s *style) appendQuoted(dst, text []byte) []byte {
	dst = append(dst, s.quote)
	for at := bytes.IndexByte(text, s.quote); at >= 0; at = bytes.IndexByte(text, s.quote) {
		dst, text = append(append(dst, text[:at+1]...), s.quote), text[at+1:]
	}
	return append(append(dst, text...), s.quote)
}

// encoder is one worker's buffers. It spells a batch column by column, then joins the rows.
type encoder struct {
	*style
	arena        vec.Arena
	columns      []output.Column
	dictionaries []dictionary
	views        []output.Column
	scratch      []byte
	err          error
}

// dictionary is the text of a dictionary's entries, and then of null.
type dictionary struct {
	of *vec.Vector
	output.Column
	null vec.Span
}

func (e *encoder) encode(dst []byte, batch *vec.Batch) ([]byte, error) {
	e.arena.Reset()
	e.views = e.views[:0]
	for i, v := range batch.Columns {
		d := &e.dictionaries[i]
		// Spelling a dictionary pays unless it is far longer than the batch. Without quotes, an unused entry could fail.
		if v.Form == vec.Dictionary && (d.of == v.Dict || v.Dict.Len <= 4*v.Len && e.quote != 0) {
			e.views = append(e.views, e.lookUp(d, v, i))
			continue
		}
		e.spell(&e.columns[i], v.Flatten(&e.arena), i)
		e.views = append(e.views, e.columns[i])
	}
	return output.Join(dst, e.views, batch.Len, e.delimiter, e.end), e.err
}

func (e *encoder) lookUp(d *dictionary, v *vec.Vector, column int) output.Column {
	if d.of != v.Dict {
		e.spell(&d.Column, v.Dict, column)
		d.of, d.null = v.Dict, vec.NewSpan(len(d.Bytes)-len(e.null), len(e.null))
	}
	spans := vec.Alloc[vec.Span](&e.arena, v.Len)
	for row, code := range v.Codes {
		spans[row] = d.Spans[code]
	}
	output.SetNulls(spans, v.Nulls, d.null)
	return output.Column{Bytes: d.Bytes, Spans: spans}
}

func (e *encoder) spell(c *output.Column, v *vec.Vector, column int) {
	if e.plain[column] {
		c.FillPlain(v, e.null)
		return
	}
	spans := v.Spans()
	spell := func(dst []byte, v *vec.Vector, row int) []byte {
		var text []byte
		if v.Type.Kind == types.KindString {
			text = v.At(spans[row])
		} else {
			e.scratch = e.spellers[column](e.scratch[:0], v, row)
			text = e.scratch
		}
		if e.quote == 0 && e.err == nil && e.hasSpecial(text) {
			e.err = fmt.Errorf("column %q: %.80q cannot be written without quotes", e.schema[column].Name, text)
		}
		return e.appendField(dst, text)
	}
	if v.Type.Kind == types.KindString && len(e.schema) > 1 {
		c.FillStrings(v, e.null, [4]byte{e.delimiter, e.quote, '\r', '\n'}, &e.firsts, spell)
	} else {
		c.Fill(v, e.null, spell)
	}
}
