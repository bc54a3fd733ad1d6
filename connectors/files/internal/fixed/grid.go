package fixed

import (
	"encoding/binary"
	"math/bits"
	"unicode/utf8"

	"golang.org/x/text/encoding"

	"github.com/rowmill/rowmill/connectors/files/internal/cells"
	"github.com/rowmill/rowmill/connectors/files/internal/input"
	"github.com/rowmill/rowmill/connectors/files/internal/scan"
	"github.com/rowmill/rowmill/connectors/files/internal/tabular"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

const gridRows = vec.BatchRows

// grid is some records of a block.
type grid struct {
	*layout
	block *input.Block
	// text is the block, then padding, then fields that had to be decoded.
	text  []byte
	rows  []place
	flaws []tabular.Flaw
}

type place struct {
	start, end int
	line       int64
}

func (g *grid) Len() int              { return len(g.rows) }
func (g *grid) Flaws() []tabular.Flaw { return g.flaws }

func (g *grid) Record(row int) (line int64, text []byte) {
	p := g.rows[row]
	return p.line, g.text[p.start:p.end]
}

func (g *grid) Column(arena *vec.Arena, index int) (cells.Cells, error) {
	spans := vec.Alloc[vec.Span](arena, len(g.rows))
	offset, width, whole := g.offsets[index], g.options.Widths[index], g.width()
	var seen uint64
	for row, p := range g.rows {
		if p.end-p.start != whole {
			spans[row] = 0
			continue
		}
		var fieldBits uint64
		spans[row], fieldBits = trimmed(g.text, p.start+offset, width)
		seen |= fieldBits
	}
	if seen&highBits != 0 && (g.charset != encoding.Nop || g.options.Schema[index].Type.Kind == types.KindString) {
		if err := g.decode(spans); err != nil {
			return cells.Cells{}, err
		}
	}
	return cells.Cells{Bytes: g.text, Spans: spans}, nil
}

const (
	spaces   = 0x2020202020202020
	lowBits  = 0x7F7F7F7F7F7F7F7F
	highBits = 0x8080808080808080
)

// notSpaces has a bit for each byte of a word that is not a space.
func notSpaces(word uint64) uint64 {
	word ^= spaces
	return (word&lowBits + lowBits | word) & highBits * 0x0002040810204081 >> 56
}

// trimmed returns a field without the spaces around it, and all its words and some beyond it ored together.
func trimmed(text []byte, start, width int) (vec.Span, uint64) {
	if width <= 16 {
		words := (*[16]byte)(text[start:])
		low, high := binary.LittleEndian.Uint64(words[:8]), binary.LittleEndian.Uint64(words[8:])
		filled := uint32(notSpaces(low)|notSpaces(high)<<8) & (1<<(uint(width)&31) - 1)
		if filled == 0 {
			return 0, 0
		}
		first := bits.TrailingZeros32(filled)
		return vec.NewSpan(start+first, bits.Len32(filled)-first), low | high
	}
	var seen uint64
	first, end := -1, 0
	for at := 0; at < width; at += 8 {
		word := binary.LittleEndian.Uint64(text[start+at:])
		if filled := notSpaces(word) & (1<<min(8, width-at) - 1); filled != 0 {
			if seen, end = seen|word, at+bits.Len64(filled); first < 0 {
				first = at + bits.TrailingZeros64(filled)
			}
		}
	}
	first = max(first, 0)
	return vec.NewSpan(start+first, end-first), seen
}

// decode makes sure that the fields are UTF-8.
func (g *grid) decode(spans []vec.Span) error {
	decoder := g.charset.NewDecoder()
	for row, span := range spans {
		field := g.text[span.Start():span.End()]
		if g.charset == encoding.Nop {
			if !utf8.Valid(field) {
				return g.block.NotUTF8(span.Start() + scan.InvalidUTF8(field))
			}
			continue
		}
		decoded, err := decoder.Bytes(field)
		if err != nil {
			return err
		}
		start := len(g.text) - cells.Padding
		g.text = append(append(g.text[:start], decoded...), make([]byte, cells.Padding)...)
		spans[row] = vec.NewSpan(start, len(decoded))
	}
	return nil
}
