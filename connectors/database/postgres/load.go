package postgres

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/rowmill/rowmill/connectors/database/route"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// copier feeds one COPY, which runs beside it so that the server parses a batch while the next is written.
type copier struct {
	schema types.Schema
	pipe   *io.PipeWriter
	done   chan struct{}
	err    error
	text   []byte
}

func (c *conn) Load(ctx context.Context, target route.Target) (route.Inserter, error) {
	reader, writer := io.Pipe()
	in := &copier{schema: target.Schema, pipe: writer, done: make(chan struct{})}
	go func() {
		defer close(in.done)
		_, err := c.pg.CopyFrom(ctx, reader, "copy "+target.Table+" ("+strings.Join(target.Columns, ", ")+") from stdin")
		in.err = c.explain(ctx, err)
		reader.Close()
	}()
	return in, nil
}

func (in *copier) Insert(_ context.Context, batch *vec.Batch) (err error) {
	text := in.text[:0]
	for row := range batch.Len {
		for i, column := range batch.Columns {
			if text, err = appendField(text, column, row); err != nil {
				return fmt.Errorf("column %q: %w", in.schema[i].Name, err)
			}
			text = append(text, '\t')
		}
		text[len(text)-1] = '\n'
	}
	in.text = text
	if _, err := in.pipe.Write(text); err != nil {
		<-in.done
		return in.err
	}
	return nil
}

var copyEscapes = [256]byte{'\\': '\\', '\t': 't', '\n': 'n', '\r': 'r'}

// appendField writes a value in COPY's text format.
func appendField(text []byte, v *vec.Vector, row int) (_ []byte, err error) {
	switch {
	case v.IsNull(row) || v.Type.Kind == types.KindNull:
		return append(text, `\N`...), nil
	case v.Type.Kind == types.KindBinary:
		return hex.AppendEncode(append(text, `\\x`...), v.At(v.Spans()[row])), nil
	case v.Type.Kind == types.KindString:
		for _, c := range v.At(v.Spans()[row]) {
			if escape := copyEscapes[c]; escape != 0 {
				text, c = append(text, '\\'), escape
			}
			text = append(text, c)
		}
		return text, nil
	}
	if text, err = route.AppendText(text, v, row); v.Type.Zone != "" {
		text = append(text, "+00"...)
	}
	return text, err
}

func (in *copier) Finish(context.Context) error {
	in.pipe.Close()
	<-in.done
	return in.err
}

func (in *copier) Close() {
	in.pipe.CloseWithError(errors.New("the load was given up"))
	<-in.done
}
