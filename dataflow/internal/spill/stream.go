package spill

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"

	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// streamMagic starts a stream, and ends in the version of the format. A checksum of the column types follows,
// then the frames, and last an empty frame header that holds the number of frames.
const streamMagic = "rowmillrows\x01"

func streamHeader(schema types.Schema) []byte {
	sum := crc32.New(castagnoli)
	for _, field := range schema {
		fmt.Fprintln(sum, field.Type)
	}
	return binary.NativeEndian.AppendUint32([]byte(streamMagic), sum.Sum32())
}

// Encoder writes batches as a checksummed stream.
type Encoder struct {
	to      io.Writer
	encoder encoder
	frames  int
}

// NewEncoder returns an encoder of batches with the schema's types.
func NewEncoder(to io.Writer, schema types.Schema) *Encoder {
	return &Encoder{to: to, encoder: encoder{out: streamHeader(schema)}}
}

// Encode writes a batch.
func (e *Encoder) Encode(batch *vec.Batch) error {
	e.encoder.frame(batch)
	e.frames++
	return e.flush()
}

// Close marks the end of the stream, without which it reads as damaged. It does not close the writer.
func (e *Encoder) Close() error {
	e.encoder.word(0)
	e.encoder.word(e.frames)
	return e.flush()
}

func (e *Encoder) flush() error {
	_, err := e.to.Write(e.encoder.out)
	e.encoder.out = e.encoder.out[:0]
	return err
}

// Decoder reads what an Encoder wrote.
type Decoder struct {
	from    io.Reader
	header  []byte // until it has been read
	columns []types.Type
	frames  uint64
	ended   bool
}

// NewDecoder returns a decoder of batches with the schema's types.
func NewDecoder(from io.Reader, schema types.Schema) *Decoder {
	d := &Decoder{from: from, header: streamHeader(schema)}
	for _, field := range schema {
		d.columns = append(d.columns, field.Type)
	}
	return d
}

// Decode returns the next batch, which is Stable, or io.EOF at the end.
// A stream that was changed or cut short gives ErrDamaged.
func (d *Decoder) Decode() (*vec.Batch, error) {
	if d.ended {
		return nil, io.EOF
	}
	if d.header != nil {
		header, err := d.read(nil, len(d.header))
		if err != nil {
			return nil, err
		}
		if !bytes.Equal(header, d.header) {
			return nil, fmt.Errorf("%w, or are of another version or other types", ErrDamaged)
		}
		d.header = nil
	}
	frame, err := d.read(nil, frameHeader)
	if err != nil {
		return nil, err
	}
	size := binary.LittleEndian.Uint64(frame)
	if d.ended = size == 0 && binary.LittleEndian.Uint64(frame[8:]) == d.frames; d.ended {
		return nil, io.EOF
	}
	if frame, err = d.read(frame, int(min(size, math.MaxInt/2))); err != nil {
		return nil, err
	}
	d.frames++
	return (&decoder{stable: true}).frame(frame, d.columns)
}

// read appends n bytes. It grows by steps, so that a damaged size cannot ask for more memory than the input has.
func (d *Decoder) read(to []byte, n int) ([]byte, error) {
	for n > 0 {
		step := min(n, max(len(to), 4<<20))
		grown := vec.Alloc[byte](nil, len(to)+step)
		_, err := io.ReadFull(d.from, grown[copy(grown, to):])
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil, fmt.Errorf("%w: they end early", ErrDamaged)
		}
		if err != nil {
			return nil, err
		}
		to, n = grown, n-step
	}
	return to, nil
}
