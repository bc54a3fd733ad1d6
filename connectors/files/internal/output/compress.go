package output

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/dsnet/compress/bzip2"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/rowmill/rowmill/connectors/files/internal/spec"
)

// pieceBytes is how much is compressed at once. All three formats allow one complete stream to follow another.
const pieceBytes = 1 << 20

var compressors = map[string]func(io.Writer) (io.WriteCloser, error){
	"gzip":  func(w io.Writer) (io.WriteCloser, error) { return gzip.NewWriter(w), nil },
	"bzip2": func(w io.Writer) (io.WriteCloser, error) { return bzip2.NewWriter(w, nil) },
	"zstd": func(w io.Writer) (io.WriteCloser, error) {
		return zstd.NewWriter(w, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(pieceBytes), zstd.WithZeroFrames(true))
	},
}

// Compressed compresses on that many cores.
func Compressed(target Target, name string, workers int) (Target, error) {
	if name == "" || name == spec.None {
		return target, nil
	}
	if compressors[name] == nil {
		return target, fmt.Errorf("unknown compression %q; use gzip, zstd, bzip2 or none", name)
	}
	c := &compressed{target: target, open: compressors[name]}
	c.jobs = Ordered[[]byte]{Most: workers, Take: func(data []byte) error {
		_, err := target.Write(data)
		return err
	}}
	return c, nil
}

type compressed struct {
	target  Target
	open    func(io.Writer) (io.WriteCloser, error)
	jobs    Ordered[[]byte]
	spare   sync.Pool
	pending []byte
}

func (c *compressed) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		if len(c.pending) == pieceBytes {
			if err := c.dispatch(); err != nil {
				return 0, err
			}
			c.pending = make([]byte, 0, pieceBytes)
		}
		n := min(len(rest), pieceBytes-len(c.pending))
		c.pending, rest = append(c.pending, rest[:n]...), rest[n:]
	}
	return len(p), nil
}

func (c *compressed) dispatch() error {
	piece := c.pending
	return c.jobs.Start(func() ([]byte, error) {
		var out bytes.Buffer
		var w io.WriteCloser
		var err error
		if used, ok := c.spare.Get().(reusable); ok {
			used.Reset(&out)
			w = used
		} else if w, err = c.open(&out); err != nil {
			return nil, err
		}
		_, err = w.Write(piece)
		err = errors.Join(err, w.Close())
		c.spare.Put(w)
		return out.Bytes(), err
	})
}

type reusable interface {
	io.WriteCloser
	Reset(io.Writer)
}

func (c *compressed) Commit() error {
	if err := c.dispatch(); err != nil {
		return err
	}
	if err := c.jobs.Finish(); err != nil {
		return err
	}
	return c.target.Commit()
}

func (c *compressed) Abort() {
	c.jobs.Abandon()
	c.target.Abort()
}
