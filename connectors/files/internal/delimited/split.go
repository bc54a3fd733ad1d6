package delimited

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/rowmill/rowmill/connectors/files/internal/cells"
	"github.com/rowmill/rowmill/connectors/files/internal/dataset"
	"github.com/rowmill/rowmill/connectors/files/internal/input"
	"github.com/rowmill/rowmill/connectors/files/internal/scan"
	"github.com/rowmill/rowmill/connectors/files/internal/tabular"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// A grid covers about this many bytes, so that its text and positions stay in the cache while each column is taken.
const (
	usualGridBytes = 96 << 10
	fewestGridRows = 512
	// mostGridCells bounds the memory of a grid whose rows lack most of their fields.
	mostGridCells = 1 << 20
)

// grid is some rows of a block. Regular rows are known by their separators alone; others are parsed one by one.
type grid struct {
	*layout
	block *input.Block
	// text is the block, then padding, then fields whose quotes had to be undoubled.
	text   []byte
	rows   int
	quotes bool
	// doubled says that some quoted field may need unescaping.
	doubled bool

	indexed bool
	// ends has, if indexed, the position before the first row and then that of each field's separator.
	ends []uint32
	crlf bool

	// fields has, unless indexed, each row's fields in turn, and bounds each row's whole record.
	fields []vec.Span
	bounds []field
	flaws  []tabular.Flaw
	record record

	// counted and line are a position whose line is known.
	counted int
	line    int64
}

func (l *layout) Split(block *input.Block, scratch *any, remarks *dataset.Remarks, visit func(tabular.Grid) error) error {
	if at := scan.InvalidUTF8(block.Data); at >= 0 {
		return block.NotUTF8(at)
	}
	g, ok := (*scratch).(*grid)
	if !ok {
		g = new(grid)
		*scratch = g
	}
	g.layout, g.block, g.counted, g.line = l, block, 0, block.Line
	end := ending{rows: len(block.Data), cutShort: -1}
	if block.Last {
		var err error
		if end, err = l.findEnd(block, remarks); err != nil {
			return err
		}
	}
	size := min(max(usualGridBytes, fewestGridRows*l.rowBytes), vec.BatchRows*l.rowBytes)
	for at := 0; at < end.rows; {
		g.text, g.flaws = block.Data[:len(block.Data)+cells.Padding], g.flaws[:0]
		// A remainder that is only a little longer is taken at once.
		limit := end.rows
		if limit-at > size+size/4 {
			limit = at + size
		}
		next := g.index(at, limit)
		if next == at {
			next = g.parseRows(at, limit, end.cutShort, remarks)
		}
		if at = next; g.rows > 0 {
			if err := visit(g); err != nil {
				return err
			}
		}
	}
	return nil
}

// index finds the rows that end by limit, if each has just its fields, and returns where they end.
func (g *grid) index(start, limit int) int {
	if !g.isIndexable() {
		return start
	}
	g.ends = slices.Grow(g.ends[:0], 1+limit-start+scan.Slack)
	ends := g.ends[:cap(g.ends)]
	x := g.indexer()
	ends[0] = uint32(start) - 1
	found := x.Index(g.text[start:limit], uint32(start), ends[1:])
	width, rows := len(g.names), int(x.Lines)
	if x.Stray != 0 || rows == 0 || rows*width > found {
		return start
	}
	// As many line ends as rows, each in its place, leave no room for a row with too many or too few fields.
	text, newline, crlf := g.text, g.newline, false
	for at := width; at <= rows*width; at += width {
		end := ends[at]
		length := int(end - ends[at-width])
		if text[end] != newline {
			return start
		}
		for ; length > width && text[end-1] == '\r'; length, end = length-1, end-1 {
			crlf = true
		}
		if length == width && width > 1 && g.tidy {
			return start
		}
	}
	g.ends, g.rows, g.indexed, g.crlf = ends[:rows*width+1], rows, true, crlf
	g.quotes, g.doubled = x.Quotes != 0, x.Doubled != 0
	return int(ends[rows*width]) + 1
}

// parseRows parses the records that start before limit, and returns where they end.
func (g *grid) parseRows(at, limit, cutShort int, remarks *dataset.Remarks) int {
	g.indexed, g.quotes, g.doubled = false, g.quote != 0, true
	g.fields, g.bounds = g.fields[:0], g.bounds[:0]
	text, r, width := g.block.Data, &g.record, len(g.names)
	empty, short := 0, 0
	for ; at < limit && len(g.fields) < mostGridCells; at = r.next {
		if g.parse(text, at, r); g.isEmpty(text, r) {
			empty++
			continue
		}
		fields := r.fields
		for len(fields) > width && len(bytes.TrimSpace(text[fields[len(fields)-1].start:fields[len(fields)-1].end])) == 0 {
			fields = fields[:len(fields)-1]
		}
		if reason := flawOf(r, len(fields), width, at == cutShort); reason != "" {
			g.flaws, fields = append(g.flaws, tabular.Flaw{Row: len(g.bounds), Reason: reason}), nil
		} else if len(fields) < width {
			short++
		}
		for _, f := range fields {
			g.fields = append(g.fields, vec.NewSpan(f.start, f.end-f.start))
		}
		g.fields = append(g.fields, make([]vec.Span, width-len(fields))...)
		g.bounds = append(g.bounds, field{at, r.next})
	}
	remarks.Count(emptyRows, empty)
	remarks.Count("filled the absent last fields of %d row(s) with null", short)
	g.rows = len(g.bounds)
	return at
}

const emptyRows = "skipped %d empty row(s)"

func flawOf(r *record, fields, width int, cutShort bool) string {
	switch {
	case r.unclosed:
		return "a quote is never closed"
	case r.tangled:
		return "a quote is not closed on its line, and the next one is in the middle of a field"
	case fields > width:
		return fmt.Sprintf("%d fields where the table has %d", fields, width)
	case cutShort:
		return fmt.Sprintf("the last record is cut short, with %d of %d fields", fields, width)
	}
	return ""
}

// isEmpty reports a record that is no row. In a file of one column, an empty line is a null.
func (l *layout) isEmpty(text []byte, r *record) bool {
	if len(l.names) == 1 {
		return false
	}
	if first := r.fields[0]; len(r.fields) == 1 {
		return len(bytes.TrimSpace(text[first.start:first.end])) == 0
	}
	return l.tidy && !slices.ContainsFunc(r.fields, func(f field) bool { return f.end > f.start })
}

func (g *grid) Len() int              { return g.rows }
func (g *grid) Flaws() []tabular.Flaw { return g.flaws }

func (g *grid) Record(row int) (line int64, text []byte) {
	var f field
	if width := len(g.names); g.indexed {
		f = field{int(g.ends[row*width] + 1), int(g.ends[(row+1)*width])}
	} else {
		f = g.bounds[row]
	}
	if f.start < g.counted {
		g.counted, g.line = 0, g.block.Line
	}
	g.line += int64(bytes.Count(g.text[g.counted:f.start], []byte{g.newline}))
	g.counted = f.start
	return g.line, bytes.TrimRight(g.text[f.start:f.end], "\r\n")
}

func (g *grid) Column(arena *vec.Arena, index int) (cells.Cells, error) {
	spans, width := vec.Alloc[vec.Span](arena, g.rows), len(g.names)
	if !g.indexed {
		for row := range spans {
			spans[row] = g.fields[row*width+index]
		}
	} else if gather(spans, g.ends[index:], width); g.crlf && index == width-1 {
		for row, span := range spans {
			for span.Len() > 0 && g.text[span.End()-1] == '\r' {
				span--
			}
			spans[row] = span
		}
	}
	var quoted []bool
	if g.quotes {
		quoted = g.unquote(arena, spans)
	}
	return cells.Cells{Bytes: g.text, Spans: spans, Quoted: quoted}, nil
}

// gather takes the span between two neighbouring ends out of each row.
func gather(spans []vec.Span, ends []uint32, width int) {
	_ = ends[(len(spans)-1)*width+1] // the one bounds check
	first, stride := unsafe.Pointer(&ends[0]), 4*width
	for row := range spans {
		pair := (*[2]uint32)(unsafe.Add(first, row*stride))
		start := pair[0] + 1
		spans[row] = vec.NewSpan(int(start), int(pair[1]-start))
	}
}

// unquote narrows the spans of quoted fields to their values, and says which they are.
func (g *grid) unquote(arena *vec.Arena, spans []vec.Span) []bool {
	text, quote := g.text, g.quote
	if !slices.ContainsFunc(spans, func(span vec.Span) bool { return text[span.Start()] == quote }) {
		return nil
	}
	quoted := arena.NoNulls(len(spans))[:len(spans)]
	others := g.stripUsual(spans, quoted, vec.Alloc[uint32](arena, len(spans)))
	for _, row := range others {
		f := field{spans[row].Start(), spans[row].End()}
		if f, quoted[row] = g.inner(text, f); quoted[row] && g.isEscaped(text[f.start:f.end]) {
			f = g.unescape(f)
		}
		spans[row] = vec.NewSpan(f.start, f.end-f.start)
	}
	return quoted
}

// stripUsual unquotes the usual fields, which are wholly in quotes and hold none, and lists the rows that are left.
func (g *grid) stripUsual(spans []vec.Span, quoted []bool, room []uint32) []uint32 {
	text, quote := g.text, g.quote
	if g.doubled && !g.escapes {
		if others, ok := scan.StripQuotes(text, spans, quoted, room, quote); ok {
			return others
		}
	}
	others, quotes := room[:0], uint64(quote)*0x0101010101010101
	for row, span := range spans {
		start, n := span.Start(), span.Len()
		head := (*[16]byte)(text[start:])
		if head[0] != quote {
			continue
		}
		if n < 2 || text[start+n-1] != quote || g.doubled && (n > 16 || g.escapes || nextQuote(head, quotes) < n-1) {
			others = append(others, uint32(row))
			continue
		}
		spans[row], quoted[row] = vec.NewSpan(start+1, n-2), true
	}
	return others
}

// nextQuote returns the position of the first quote after the first byte, or 16. Quotes has one in each byte.
func nextQuote(head *[16]byte, quotes uint64) int {
	const ones, highBits = 0x0101010101010101, 0x8080808080808080
	low, high := binary.LittleEndian.Uint64(head[:8])^quotes|1, binary.LittleEndian.Uint64(head[8:])^quotes
	first := bits.TrailingZeros64((low - ones) &^ low & highBits)
	return (first + bits.TrailingZeros64((high-ones)&^high&highBits)&-(first>>6)) >> 3
}

// unescape puts a field's value after the block's text, which stays as it was for messages.
func (g *grid) unescape(f field) field {
	start := len(g.text) - cells.Padding
	text, inner := g.text[:start], g.text[f.start:f.end]
	if g.escapes {
		text = g.appendUnescaped(text, inner)
	} else {
		text = scan.AppendUndoubled(text, inner, g.quote)
	}
	g.text = append(text, make([]byte, cells.Padding)...)
	return field{start, len(text)}
}
