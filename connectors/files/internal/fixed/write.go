package fixed

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/text/encoding"

	"github.com/rowmill/rowmill/connectors/files/internal/input"
	"github.com/rowmill/rowmill/connectors/files/internal/output"
	"github.com/rowmill/rowmill/connectors/files/internal/spec"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// Encoding returns how a table is written as fixed-width text, already in the encoding that the options name.
// The declared fields are the table's columns, in order. A value that is too wide is an error, never cut.
func Encoding(schema types.Schema, options *spec.Options) (output.Text, error) {
	if options.Widths == nil {
		return output.Text{}, errNoWidths
	}
	if declared, actual := strings.Join(options.Schema.Names(), ", "), strings.Join(schema.Names(), ", "); !strings.EqualFold(declared, actual) {
		return output.Text{}, fmt.Errorf("the fields are %s, but the frame has %s", declared, actual)
	}
	charset, err := input.Encoding(options.Encoding)
	if err != nil {
		return output.Text{}, err
	}
	if strings.HasPrefix(strings.ToLower(options.Encoding), "utf-16") {
		return output.Text{}, fmt.Errorf("fixed-width text cannot be written as %s", options.Encoding)
	}
	w := writer{schema: schema, widths: options.Widths, null: output.NullText(options)}
	if w.lineEnd = cmp.Or(options.LineEnd, "\n"); w.lineEnd == spec.None {
		w.lineEnd = ""
	}
	var head []byte
	for i, field := range schema {
		spell, _, err := output.SpellerOf(field, options)
		if err != nil {
			return output.Text{}, err
		}
		name, err := charset.NewEncoder().String(field.Name)
		if err != nil {
			return output.Text{}, fmt.Errorf("the name %q: %w", field.Name, err)
		}
		w.spellers, head = append(w.spellers, spell), appendName(head, name, w.widths[i])
	}
	w.blank = append(bytes.Repeat([]byte(" "), len(head)), w.lineEnd...)
	text := output.Text{NewEncoder: func() func([]byte, *vec.Batch) ([]byte, error) {
		own := w
		if charset != encoding.Nop {
			own.encoder = charset.NewEncoder()
		}
		return own.encode
	}}
	if spec.Or(options.Header, true) {
		text.Head = append(head, w.lineEnd...)
	}
	return text, nil
}

// appendName appends as much of a name as fits its field.
func appendName(dst []byte, name string, width int) []byte {
	if len(name) > width {
		name = strings.ToValidUTF8(name[:width], "")
	}
	return append(append(dst, name...), strings.Repeat(" ", width-len(name))...)
}

type writer struct {
	schema      types.Schema
	widths      []int
	spellers    []output.Speller
	null, blank []byte
	lineEnd     string

	encoder *encoding.Encoder
	arena   vec.Arena
	scratch []byte
}

func (w *writer) encode(dst []byte, batch *vec.Batch) ([]byte, error) {
	w.arena.Reset()
	batch = batch.Flatten(&w.arena)
	for row := range batch.Len {
		at := len(dst)
		dst = append(dst, w.blank...)
		for i, v := range batch.Columns {
			text, err := w.spell(i, v, row)
			if err != nil {
				return nil, fmt.Errorf("column %q: %.80q %w", w.schema[i].Name, w.scratch, err)
			}
			if v.Type.IsNumber() {
				copy(dst[at+w.widths[i]-len(text):], text)
			} else {
				copy(dst[at:], text)
			}
			at += w.widths[i]
		}
	}
	return dst, nil
}

func (w *writer) spell(column int, v *vec.Vector, row int) (text []byte, err error) {
	if w.scratch = append(w.scratch[:0], w.null...); !v.IsNull(row) {
		w.scratch = w.spellers[column](w.scratch[:0], v, row)
	}
	if text = w.scratch; w.encoder != nil {
		if text, err = w.encoder.Bytes(text); err != nil {
			return nil, fmt.Errorf("cannot be written in that encoding: %w", err)
		}
	}
	switch {
	case len(text) > w.widths[column]:
		return nil, fmt.Errorf("takes %d bytes, and its field has %d", len(text), w.widths[column])
	case v.Type.Kind == types.KindString && bytes.ContainsAny(text, "\r\n"):
		return nil, errLineBreak
	}
	return text, nil
}

var errLineBreak = errors.New("has a line break, which a fixed-width record cannot hold")
