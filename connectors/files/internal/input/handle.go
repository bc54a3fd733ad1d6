package input

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/rowmill/rowmill/connectors/files/internal/spec"
)

// Handle is an open file, as its content appears once decompressed and decoded.
type Handle struct {
	Path string
	// At and Size give access anywhere in the content. At is nil if the content can only be streamed.
	At   io.ReaderAt
	Size int64

	stream  io.Reader
	stored  atomic.Int64 // bytes taken from the file
	file    *os.File
	stamp   string
	release func()
}

// Open opens a file through its compression, which its first bytes tell.
func (f *File) Open(ctx context.Context, access Access) (*Handle, error) {
	h, err := f.openRaw(ctx, access)
	if err != nil {
		return nil, err
	}
	var plain io.Reader
	switch start := h.Start(10); {
	case bytes.HasPrefix(start, []byte{0x1f, 0x8b}):
		plain, err = gzip.NewReader(bufio.NewReaderSize(h.content(), 64<<10))
	case bytes.HasPrefix(start, []byte{0x28, 0xb5, 0x2f, 0xfd}):
		var decoder *zstd.Decoder
		if decoder, err = zstd.NewReader(h.content(), zstd.WithDecoderConcurrency(1)); err == nil {
			plain, h.release = decoder, decoder.Close
		}
	case len(start) == 10 && string(start[:3]) == "BZh" && (string(start[4:]) == "1AY&SY" || start[4] == 0x17):
		plain = bzip2.NewReader(h.content())
	default:
		return h, nil
	}
	if err != nil {
		h.Close()
		return nil, h.explain(err)
	}
	h.At, h.stream = nil, plain
	return h, nil
}

// OpenText is Open for text in the named encoding, or in that of its byte-order mark. It gives UTF-8 without a mark.
func (f *File) OpenText(ctx context.Context, access Access, encodingName string) (*Handle, error) {
	charset, err := Encoding(encodingName)
	if err != nil {
		return nil, err
	}
	h, err := f.Open(ctx, access)
	if err != nil {
		return nil, err
	}
	// Text that needs no decoding keeps its random access, which is what lets workers read it side by side.
	start := string(h.Start(3))
	switch {
	case start == "\ufeff" && h.At != nil:
		h.At, h.Size = io.NewSectionReader(h.At, 3, h.Size-3), h.Size-3
	case charset != encoding.Nop || start != "" && start[0] >= 0xef:
		h.At, h.stream = nil, transform.NewReader(h.content(), unicode.BOMOverride(charset.NewDecoder()))
	}
	return h, nil
}

// OpenAt is Open for formats that need random access. What can only be streamed is held in memory.
func (f *File) OpenAt(ctx context.Context) (*Handle, error) {
	h, err := f.Open(ctx, Whole)
	if err != nil || h.At != nil {
		return h, err
	}
	defer h.Close()
	data, err := io.ReadAll(io.LimitReader(h, spec.MaxHeldBytes))
	if err != nil {
		return nil, err
	}
	if int64(len(data)) == spec.MaxHeldBytes {
		return nil, fmt.Errorf("%s: over the limit of %d GB for this format when piped or compressed; save it as a plain file",
			f.Path, spec.MaxHeldBytes>>30)
	}
	if f.IsPipe() {
		f.held, f.size, f.rest = data, int64(len(data)), nil
	}
	return &Handle{Path: f.Path, At: bytes.NewReader(data), Size: int64(len(data))}, nil
}

// Encoding looks an encoding up by its name. It gives encoding.Nop for UTF-8.
func Encoding(name string) (encoding.Encoding, error) {
	if name == "" || strings.EqualFold(name, "utf-8-sig") {
		return encoding.Nop, nil
	}
	charset, err := htmlindex.Get(strings.Replace(name, "latin-", "latin", 1))
	switch {
	case err != nil:
		return nil, fmt.Errorf("unknown encoding %q; use a name such as utf-8, windows-1252, utf-16le or shift_jis", name)
	case charset == unicode.UTF8:
		return encoding.Nop, nil
	}
	return charset, nil
}

// content returns the reader of the content as it now stands.
func (h *Handle) content() io.Reader {
	if h.stream == nil {
		h.stream = counted{io.NewSectionReader(h.At, 0, h.Size), &h.stored}
	}
	return h.stream
}

type counted struct {
	io.Reader
	total *atomic.Int64
}

func (c counted) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.total.Add(int64(n))
	return n, err
}

// Start returns up to n bytes from the start without using them up. A failure is left for Read to report.
func (h *Handle) Start(n int) []byte {
	start := make([]byte, n)
	if h.At != nil {
		n, _ = h.At.ReadAt(start, 0)
		return start[:n]
	}
	n, err := fill(h.stream, start)
	if err != nil {
		h.stream = failing{err}
	}
	h.stream = io.MultiReader(bytes.NewReader(start[:n]), h.stream)
	return start[:n]
}

// fill is io.ReadFull, but keeps the end of the content (io.EOF) apart from a compressed stream that is cut short.
func fill(r io.Reader, p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		var more int
		more, err = r.Read(p[n:])
		n += more
	}
	return n, err
}

// Read reads the content in order.
func (h *Handle) Read(p []byte) (int, error) {
	n, err := h.content().Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = h.explain(err)
	}
	return n, err
}

// Sample reads up to n more bytes onto data, and reports whether more can follow and whether the content is all there.
func (h *Handle) Sample(data []byte, n int) (longer []byte, more, whole bool, err error) {
	if h.At != nil {
		n = int(min(int64(n), h.Size+1))
	}
	longer = append(data, make([]byte, n)...)
	n, err = fill(h, longer[len(data):])
	longer = longer[:len(data)+n]
	if errors.Is(err, io.EOF) || errors.Is(err, ErrEndOfHead) {
		return longer, false, errors.Is(err, io.EOF), nil
	}
	return longer, true, false, err
}

// Filter replaces the content by what change makes of it.
func (h *Handle) Filter(change func(io.Reader) io.Reader) { h.At, h.stream = nil, change(h.content()) }

func (h *Handle) explain(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("%s: the file is cut short: %w", h.Path, err)
	}
	return describe(h.Path, err)
}

// Stored returns how many bytes of the stored file have been read.
func (h *Handle) Stored() int64 { return h.stored.Load() }

// Unchanged fails if the file was written to since it was opened, since what was read may then be a mixture.
func (h *Handle) Unchanged() error {
	if h.file == nil {
		return nil
	}
	if info, err := h.file.Stat(); err != nil || stamp(info) != h.stamp {
		return fmt.Errorf("%s changed while it was being read; run again", h.Path)
	}
	return nil
}

// Close releases the file.
func (h *Handle) Close() error {
	if h.release != nil {
		h.release()
	}
	if h.file != nil {
		return h.file.Close()
	}
	return nil
}
