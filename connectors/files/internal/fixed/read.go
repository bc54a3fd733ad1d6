// Package fixed reads and writes text whose fields each have a set number of bytes.
package fixed

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/text/encoding"

	"github.com/rowmill/rowmill/connectors/files/internal/cells"
	"github.com/rowmill/rowmill/connectors/files/internal/dataset"
	"github.com/rowmill/rowmill/connectors/files/internal/input"
	"github.com/rowmill/rowmill/connectors/files/internal/spec"
	"github.com/rowmill/rowmill/connectors/files/internal/tabular"
)

// Format reads fixed-width text.
var Format = tabular.Format(inspect)

var errNoWidths = errors.New("fixed-width text needs its fields, as in " + spec.Spell("columns", "id int 10, name string 18"))

type layout struct {
	file    *input.File
	options *spec.Options
	// offsets has the start of each field, and then the end of the last.
	offsets []int
	lineEnd string
	header  bool
	// start and line are where the data begins.
	start, line int64
	// Widths count the file's own bytes, so fields are decoded one by one, by charset. Only an encoding
	// in which even spaces and line ends differ from ASCII is decoded as a whole, by its name.
	charset     encoding.Encoding
	wholeDecode string
}

func inspect(ctx context.Context, file *input.File, options *spec.Options, _ tabular.Layout) (tabular.Layout, error) {
	if options.Widths == nil {
		return nil, errNoWidths
	}
	l := &layout{file: file, options: options, offsets: []int{0}, line: 1}
	for i, width := range options.Widths {
		l.offsets = append(l.offsets, l.offsets[i]+width)
	}
	var err error
	if l.charset, err = input.Encoding(options.Encoding); err != nil {
		return nil, err
	}
	if strings.HasPrefix(strings.ToLower(options.Encoding), "utf-16") {
		l.charset, l.wholeDecode = encoding.Nop, options.Encoding
	}
	h, err := file.OpenText(ctx, input.Peek, l.wholeDecode)
	if err != nil {
		return nil, err
	}
	defer h.Close()
	text, _, _, err := h.Sample(nil, min((spec.Or(options.Skip, 0)+2)*max(l.width()+2, 4096), spec.MaxRecordBytes))
	if err != nil || len(text) == 0 {
		return nil, err
	}
	l.findStart(text)
	return l, nil
}

func (l *layout) width() int { return l.offsets[len(l.offsets)-1] }

func (l *layout) findStart(text []byte) {
	switch at := bytes.IndexAny(text, "\r\n"); {
	case l.options.LineEnd == spec.None, at < 0 && l.options.LineEnd == "":
	case l.options.LineEnd != "":
		l.lineEnd = l.options.LineEnd
	case bytes.HasPrefix(text[at:], []byte("\r\n")):
		l.lineEnd = "\r\n"
	default:
		l.lineEnd = string(text[at])
	}
	for range spec.Or(l.options.Skip, 0) {
		_, next := l.record(text, int(l.start))
		l.start, l.line = int64(next), l.line+1
	}
	end, next := l.record(text, int(l.start))
	if l.header = spec.Or(l.options.Header, l.isHeader(text[l.start:end])); l.header {
		l.start, l.line = int64(next), l.line+1
	}
}

// record returns where the record at start ends, without its line end, and where the next one starts.
func (l *layout) record(text []byte, start int) (end, next int) {
	if l.lineEnd == "" {
		end = min(start+l.width(), len(text))
		return end, end
	}
	at := bytes.IndexByte(text[start:], l.newline())
	if at < 0 {
		return len(text), len(text)
	}
	return start + len(bytes.TrimSuffix(text[start:start+at], []byte("\r"))), start + at + 1
}

func (l *layout) newline() byte {
	if l.lineEnd == "\r" {
		return '\r'
	}
	return '\n'
}

func (l *layout) isHeader(record []byte) bool {
	values := make([][]byte, len(l.options.Schema))
	for i, field := range l.options.Schema {
		values[i] = record[min(l.offsets[i], len(record)):min(l.offsets[i+1], len(record))]
		if width := l.options.Widths[i]; len(field.Name) > width && string(values[i]) == string(appendName(nil, field.Name, width)) {
			values[i] = []byte(field.Name)
		}
	}
	return tabular.IsDeclaredHeader(values, l.options.Schema)
}

func (l *layout) Names() []string    { return l.options.Schema.Names() }
func (l *layout) RowBytes() int      { return l.width() + len(l.lineEnd) }
func (l *layout) Clues() cells.Clues { return cells.Clues{} }

func (l *layout) Settings() []spec.Setting { return []spec.Setting{{Name: "header", Value: l.header}} }

func (l *layout) Open(ctx context.Context, access input.Access, blockBytes int, _ *dataset.Remarks) (*input.Blocks, error) {
	h, err := l.file.OpenText(ctx, access, l.wholeDecode)
	if err != nil {
		return nil, err
	}
	framing := input.Framing{Start: l.start, Line: l.line, Newline: l.newline(), BlockBytes: blockBytes}
	framing.Reserve = 1 + spec.Or(l.options.SkipLast, 0)*max(l.RowBytes(), 1024)
	if l.lineEnd == "" {
		framing.RecordBytes = l.width()
	}
	return input.NewBlocks(h, framing)
}

func (l *layout) Split(block *input.Block, scratch *any, remarks *dataset.Remarks, visit func(tabular.Grid) error) error {
	g, ok := (*scratch).(*grid)
	if !ok {
		g = new(grid)
		*scratch = g
	}
	g.layout, g.block = l, block
	text := block.Data
	if block.Last {
		text = l.withoutLast(text)
	}
	size := l.RowBytes()
	regular := l.isRegular(text, block.Lines)
	line := block.Line
	for at := 0; at < len(text); {
		g.text, g.rows, g.flaws = block.Data[:len(block.Data)+cells.Padding], g.rows[:0], g.flaws[:0]
		for ; at < len(text) && len(g.rows) < gridRows; line++ {
			end, next := at+l.width(), at+size
			if !regular {
				if end, next = l.record(text, at); end-at > l.width() && len(bytes.TrimSpace(text[at+l.width():end])) == 0 {
					end = at + l.width()
				}
			}
			if end-at != l.width() && len(bytes.TrimSpace(text[at:end])) == 0 && l.lineEnd != "" {
				remarks.Count("skipped %d empty row(s)", 1)
			} else if g.rows = append(g.rows, place{at, end, line}); end-at != l.width() {
				reason := fmt.Sprintf("the record has %d bytes, and its fields take %d", end-at, l.width())
				g.flaws = append(g.flaws, tabular.Flaw{Row: len(g.rows) - 1, Reason: reason})
			}
			at = next
		}
		if err := visit(g); err != nil {
			return err
		}
	}
	return nil
}

// isRegular reports whether each of that many lines ends just where it should.
func (l *layout) isRegular(text []byte, lines int) bool {
	size := l.RowBytes()
	if len(text) != lines*size {
		return false
	}
	for at := l.width(); at < len(text) && l.lineEnd != ""; at += size {
		if text[at] != l.lineEnd[0] || text[at+len(l.lineEnd)-1] != l.newline() || text[at-1] == '\r' && len(l.lineEnd) == 1 {
			return false
		}
	}
	return true
}

// withoutLast drops the records that the user said to skip at the end.
func (l *layout) withoutLast(text []byte) []byte {
	for n := spec.Or(l.options.SkipLast, 0); n > 0 && len(text) > 0; n-- {
		if l.lineEnd == "" {
			text = text[:(len(text)-1)/l.width()*l.width()]
		} else {
			text = text[:bytes.LastIndexByte(text[:len(text)-1], l.newline())+1]
		}
	}
	return text
}
