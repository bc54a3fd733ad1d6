package input

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/rowmill/rowmill/connectors/files/internal/spec"
)

// Padding is how many bytes of capacity follow a block's data, so that parsers may load whole words.
const Padding = 64

// headroom is the space before a block's own bytes that usually takes what the block before left over.
const headroom = 32 << 10

// Framing says how a text file divides into records.
type Framing struct {
	// Start and Line are the position and the line number of the first record.
	Start, Line int64
	// Newline ends a line, unless RecordBytes is set for records that have no terminator.
	Newline     byte
	RecordBytes int
	// Cut returns the length of the whole records at the start of text. If nil, every line is a record.
	Cut func(text []byte) int
	// Reserve is how many bytes at the end of the file must all reach the last block.
	Reserve int
	// BlockBytes is how much is read at once.
	BlockBytes int
}

// Blocks deals a file out in blocks of whole records. Workers read their blocks side by side, then take turns to
// receive the unfinished record of the block before, so each block starts at a true record start.
type Blocks struct {
	*Handle
	framing Framing
	offset  int64
	dealt   int
	ended   bool

	mu      sync.Mutex
	changed sync.Cond
	turn    int
	carry   []byte
	tried   int // the length at which carry last held no whole record
	line    int64
	err     error
}

// NewBlocks starts on the first record of a file. It takes over the handle.
func NewBlocks(h *Handle, framing Framing) (*Blocks, error) {
	if h.At == nil {
		if _, err := io.CopyN(io.Discard, h, framing.Start); err != nil && !errors.Is(err, io.EOF) {
			h.Close()
			return nil, err
		}
	}
	s := &Blocks{Handle: h, framing: framing, offset: framing.Start, line: framing.Line}
	s.changed.L = &s.mu
	return s, nil
}

// Block is one worker's buffer, and the records that it holds.
type Block struct {
	// Data is whole records. It may be empty.
	Data []byte
	// Line is the number of the first line, and Lines the number of line ends.
	Line  int64
	Lines int
	// Last marks the end of the file, and Unterminated says that its final line end had to be added.
	Last, Unterminated bool

	from   *Blocks
	buffer []byte
	turn   int
	offset int64
	size   int
}

// Take assigns the next block to b, or returns io.EOF. It is called by one worker at a time, and Load must follow.
func (s *Blocks) Take(b *Block) error {
	if s.ended {
		return io.EOF
	}
	*b = Block{from: s, buffer: b.buffer, turn: s.dealt, offset: s.offset, size: s.framing.BlockBytes}
	if s.At != nil {
		b.size = int(max(0, min(int64(b.size), s.Size-s.offset)))
		b.Last = s.offset+int64(b.size) >= s.Size
	}
	// The second half is for text that parsers add after the block, and stays untouched memory if they add none.
	if room := headroom + 2*b.size + 1 + Padding; len(b.buffer) < room {
		b.buffer = make([]byte, room)
	}
	if s.At == nil {
		var err error
		b.size, err = fill(s.Handle, b.buffer[headroom:][:b.size])
		if b.Last = errors.Is(err, io.EOF); err != nil && !b.Last {
			s.ended = true
			return err
		}
	}
	s.dealt, s.offset, s.ended = s.dealt+1, s.offset+int64(b.size), b.Last
	return nil
}

// Load fills in the block that was taken. Workers call it side by side.
func (b *Block) Load() error {
	s := b.from
	var err error
	if s.At != nil && b.size > 0 {
		_, err = s.At.ReadAt(b.buffer[headroom:][:b.size], b.offset)
		s.stored.Add(int64(b.size))
	}
	if err != nil {
		err = s.explain(fmt.Errorf("%v", err)) //nolint:errorlint // an early io.EOF must not pass for the end
	}
	if err != nil || b.Last {
		err = errors.Join(s.Unchanged(), err)
	}
	// Lines are counted before the turn, as other workers wait through it.
	lines := s.lineEnds(b.buffer[headroom:][:b.size])
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.turn != b.turn {
		s.changed.Wait()
	}
	if s.err == nil {
		if s.err = err; err == nil {
			s.err = s.frame(b, lines)
		}
	}
	s.turn++
	s.changed.Broadcast()
	return s.err
}

// frame joins the carried bytes to the block's own, and carries on what follows the last whole record.
func (s *Blocks) frame(b *Block, lines int) error {
	own := b.buffer[headroom:][:b.size]
	b.Line = s.line
	total := len(s.carry) + len(own)
	// A long record is searched for its end only each time that it has doubled.
	if total < 2*s.tried && total <= spec.MaxRecordBytes && !b.Last {
		s.carry = append(s.carry, own...)
		return nil
	}
	var text []byte
	if len(s.carry) <= headroom {
		text = b.buffer[headroom-len(s.carry):][:total]
		copy(text, s.carry)
	} else {
		text = append(append(make([]byte, 0, total+1+Padding), s.carry...), own...)
	}
	end, lines := total, lines+s.lineEnds(s.carry)
	if !b.Last {
		end = s.cut(text[:max(0, total-s.framing.Reserve)])
	} else if s.framing.RecordBytes == 0 && total > 0 && text[total-1] != s.framing.Newline {
		text, end, b.Unterminated = append(text, s.framing.Newline), total+1, true
		lines++
	}
	if s.tried = 0; end == 0 {
		s.tried = total
	}
	if s.tried > spec.MaxRecordBytes {
		return fmt.Errorf("%s line %d: the record is over the limit of %d MB; is a quote never closed?",
			s.Path, s.line, spec.MaxRecordBytes>>20)
	}
	s.carry = append(slices.Grow(s.carry[:0], headroom), text[end:]...)
	if b.Data = text[:end]; s.framing.RecordBytes > 0 {
		b.Lines = end / s.framing.RecordBytes
	} else {
		b.Lines = lines - s.lineEnds(s.carry)
	}
	s.line += int64(b.Lines)
	return nil
}

func (s *Blocks) lineEnds(text []byte) int {
	if s.framing.RecordBytes > 0 {
		return 0
	}
	return bytes.Count(text, []byte{s.framing.Newline})
}

func (s *Blocks) cut(text []byte) int {
	switch f := s.framing; {
	case f.RecordBytes > 0:
		return len(text) - len(text)%f.RecordBytes
	case f.Cut != nil:
		return f.Cut(text)
	default:
		return bytes.LastIndexByte(text, f.Newline) + 1
	}
}

// Path names the block's file.
func (b *Block) Path() string { return b.from.Path }

// LineAt returns the number of the line that holds a position of Data.
func (b *Block) LineAt(position int) int64 {
	if size := b.from.framing.RecordBytes; size > 0 {
		return b.Line + int64(position/size)
	}
	return b.Line + int64(bytes.Count(b.Data[:position], []byte{b.from.framing.Newline}))
}

// NotUTF8 returns the error for a byte of Data that is not UTF-8.
func (b *Block) NotUTF8(position int) error {
	return NotUTF8(b.Path(), b.LineAt(position), b.Data[position])
}

// NotUTF8 returns the error for a byte that is not UTF-8.
func NotUTF8(path string, line int64, found byte) error {
	return fmt.Errorf("%s line %d: the byte 0x%02X is not UTF-8 text; name the file's encoding with %s",
		path, line, found, spec.Spell("encoding", "windows-1252"))
}

// NoBlocks stands for a file with nothing in it.
func NoBlocks() *Blocks { return &Blocks{Handle: &Handle{}, ended: true} }
