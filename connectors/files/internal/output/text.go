// Package output carries encoded rows to where they go: in row order, through an encoding and a compression.
package output

import (
	"bufio"
	"context"
	"fmt"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/rowmill/rowmill/connectors/files/internal/input"
	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// Target is where a sink's bytes go.
type Target interface {
	io.Writer
	// Commit follows the last byte, and Abort any failure, that of Commit too.
	Commit() error
	Abort()
}

// layer is a target that changes the bytes on their way to another.
type layer struct {
	io.Writer
	finish func() error
	below  Target
}

func (l layer) Abort() { l.below.Abort() }

func (l layer) Commit() error {
	if err := l.finish(); err != nil {
		return err
	}
	return l.below.Commit()
}

// Buffered gathers small writes.
func Buffered(target Target) Target {
	buffer := bufio.NewWriterSize(target, 64<<10)
	return layer{buffer, buffer.Flush, target}
}

// Encoded turns UTF-8 into the named encoding. A character that the encoding lacks is an error.
func Encoded(target Target, name string) (Target, error) {
	charset, err := input.Encoding(name)
	switch name {
	case "utf-8-sig":
		charset = unicode.UTF8BOM
	case "utf-16":
		charset = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	}
	if err != nil || charset == encoding.Nop {
		return target, err
	}
	encoder := transform.NewWriter(target, named{charset.NewEncoder(), name})
	return layer{encoder, encoder.Close, target}, nil
}

// named makes an encoder's error say what it could not write.
type named struct {
	transform.Transformer
	name string
}

func (n named) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	written, read, err = n.Transformer.Transform(dst, src, atEOF)
	if err != nil && err != transform.ErrShortDst && err != transform.ErrShortSrc { //nolint:errorlint // never wrapped
		err = fmt.Errorf("the encoding %s has no character %.1q", n.name, src[read:])
	}
	return written, read, err
}

// Text describes a format whose rows are encoded one after another.
type Text struct {
	// Head and Foot enclose the rows.
	Head, Foot []byte
	// Lead is how many bytes each row starts with that the very first row goes without.
	Lead int
	// NewEncoder returns, for one worker, the function that appends a batch's rows to dst.
	NewEncoder func() func(dst []byte, batch *vec.Batch) ([]byte, error)
}

// Sink returns a sink that writes the format to a target. Nothing is written before the first row or the commit.
func (t Text) Sink(target Target) driver.Sink { return &textSink{Text: t, target: target} }

type textSink struct {
	Text
	target Target
}

func (s *textSink) NewWriter() driver.Writer { return &textWriter{sink: s, encode: s.NewEncoder()} }
func (s *textSink) Abort()                   { s.target.Abort() }

func (s *textSink) write(data []byte) error {
	if len(s.Head) > 0 {
		if _, err := s.target.Write(s.Head); err != nil {
			return err
		}
		s.Head = nil
	}
	_, err := s.target.Write(data)
	return err
}

func (s *textSink) Commit(context.Context) error {
	if err := s.write(s.Foot); err != nil {
		return err
	}
	return s.target.Commit()
}

type textWriter struct {
	sink   *textSink
	encode func([]byte, *vec.Batch) ([]byte, error)
	buffer []byte
}

func (w *textWriter) Write(_ context.Context, batch *vec.Batch) (err error) {
	for from := 0; from < batch.Len && err == nil; from += vec.BatchRows {
		part := batch
		if batch.Len > vec.BatchRows {
			part = batch.Slice(nil, from, min(batch.Len, from+vec.BatchRows))
		}
		w.buffer, err = w.encode(w.buffer, part)
	}
	return err
}

func (w *textWriter) Flush(context.Context) error {
	if len(w.buffer) == 0 {
		return nil
	}
	data := w.buffer[w.sink.Lead:]
	w.buffer, w.sink.Lead = w.buffer[:0], 0
	return w.sink.write(data)
}
