package delimited

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/connectors/files/internal/cells"
	"github.com/rowmill/rowmill/connectors/files/internal/dataset"
	"github.com/rowmill/rowmill/connectors/files/internal/input"
	"github.com/rowmill/rowmill/connectors/files/internal/scan"
	"github.com/rowmill/rowmill/connectors/files/internal/spec"
	"github.com/rowmill/rowmill/connectors/files/internal/tabular"
	"github.com/rowmill/rowmill/dataflow/types"
)

// Format reads delimited text.
var Format = tabular.Format(Inspect)

// layout is all that was worked out about one file.
type layout struct {
	dialect
	head    head
	names   []string
	file    *input.File
	options *spec.Options
	// start and line are where the data begins.
	start, line int64
	rowBytes    int
	// tidy skips empty rows, and notes below the table.
	tidy     bool
	skipLast int
	// title is the first one, if any was found without being asked for.
	title        string
	quotedHeader bool
	// firstIsTyped and usualFirst describe the first column, by which a note is told from a row.
	firstIsTyped bool
	usualFirst   int
}

// Inspect works out the layout of a delimited file from its start.
func Inspect(ctx context.Context, file *input.File, options *spec.Options, first tabular.Layout) (tabular.Layout, error) {
	s, newline, err := readSample(ctx, file, options)
	if err != nil || s.whole && len(bytes.TrimSpace(s.text)) == 0 && (len(options.Schema) != 1 || len(s.text) == 0) {
		return nil, err
	}
	l := &layout{
		dialect: s.sniff(newline), file: file, options: options,
		tidy: spec.Or(options.Tidy, options.Schema == nil), skipLast: spec.Or(options.SkipLast, 0),
	}
	known, header := options.Names, options.Header
	if options.Schema != nil {
		known = options.Schema.Names()
	}
	rows := s.rows(l.dialect)
	if leader, ok := first.(*layout); ok && known == nil {
		// The files of a table agree with its first on whether there is a header.
		if known = leader.names; header == nil && leader.head.headers < 2 {
			header = new(leader.head.headers == 1)
		}
	}
	if l.head = s.findHead(rows, known, header); l.head.titles == len(rows) {
		if !s.whole {
			return nil, fmt.Errorf("%s: no table starts within its first %d bytes", file.Path, len(s.text))
		}
		return nil, nil
	}
	if len(l.head.names) > types.MaxColumns {
		return nil, dataset.TooManyColumns(file.Path)
	}
	if top := rows[l.head.titles]; l.head.headers > 0 && (top.unclosed || top.tangled) {
		return nil, fmt.Errorf("%s: a quote in the header is never closed; if the file has no quoting, add %s",
			file.Path, spec.Spell("quote", spec.None))
	}
	if l.names, err = l.head.name(rows[l.head.titles], options); err != nil {
		return nil, fmt.Errorf("%s: %w", file.Path, err)
	}
	l.measure(s, rows)
	return l, nil
}

// readSample reads enough of a file to hold a few dozen lines.
func readSample(ctx context.Context, file *input.File, options *spec.Options) (*sample, byte, error) {
	h, err := file.OpenText(ctx, input.Peek, options.Encoding)
	if err != nil {
		return nil, 0, err
	}
	defer h.Close()
	s := &sample{options: options, skip: spec.Or(options.Skip, 0)}
	var newline byte
	for size, more := 16<<10, true; more; size *= 4 {
		if s.text, more, s.whole, err = h.Sample(s.text, min(size, spec.MaxRecordBytes+1-len(s.text))); err != nil {
			return nil, 0, err
		}
		newline = findNewline(s.text)
		lines := bytes.Count(s.text, []byte{newline}) - s.skip
		if lines == 0 && len(s.text) > spec.MaxRecordBytes {
			return nil, 0, fmt.Errorf("%s line 1: the record is over the limit of %d MB", file.Path, spec.MaxRecordBytes>>20)
		}
		if lines >= 2*lookedRows || lines >= 3 && len(s.text) > 4<<20 || len(s.text) > spec.MaxRecordBytes {
			break
		}
	}
	if end := bytes.LastIndexByte(s.text, newline) + 1; !s.whole {
		s.text = s.text[:end]
	} else if end < len(s.text) {
		s.text = append(s.text, newline)
	}
	return s, newline, checkSample(file.Path, s.text, newline)
}

func checkSample(path string, text []byte, newline byte) error {
	if at := scan.InvalidUTF8(text); at >= 0 {
		return input.NotUTF8(path, int64(bytes.Count(text[:at], []byte{newline})+1), text[at])
	}
	if first, _, _ := bytes.Cut(text, []byte{newline}); 3*bytes.Count(first, []byte{0}) > len(first) && len(first) > 2 {
		return fmt.Errorf("%s line 1 is full of zero bytes, so it is not UTF-8 text; name the file's encoding with %s",
			path, spec.Spell("encoding", "utf-16le"))
	}
	// Counting before parsing keeps the refusal of a very wide file cheap.
	for line := range bytes.SplitSeq(text, []byte{newline}) {
		if len(line) > types.MaxColumns && bytes.IndexByte(line, '"') < 0 && bytes.Count(line, []byte(",")) > 10*types.MaxColumns {
			return dataset.TooManyColumns(path)
		}
	}
	return nil
}

// measure notes where the data starts and what it is like.
func (l *layout) measure(s *sample, rows []row) {
	above, data := rows[:l.head.titles+l.head.headers], rows[l.head.titles+l.head.headers:]
	if len(above) > 0 {
		last := above[len(above)-1]
		l.start = int64(last.next)
		for i, value := range last.values {
			l.quotedHeader = l.quotedHeader || l.head.headers > 0 && last.quoted[i] && cells.NeedlessQuotes(value)
		}
	}
	l.line = 1 + int64(bytes.Count(s.text[:l.start], []byte{l.newline}))
	if titles := written(rows[:l.head.titles]); len(titles) > 0 {
		l.title = strings.Join(joinHeaders(titles[:1]), " ")
	}
	l.rowBytes = len(l.names) + 1
	if data = slices.DeleteFunc(data, func(r row) bool { return len(l.names) > 1 && r.isLone() }); len(data) > 0 {
		l.rowBytes = max(l.rowBytes, (data[len(data)-1].next-data[0].start)/len(data))
		l.firstIsTyped = columnLooks(data, 1)[0].IsTyped()
	}
	for _, r := range data {
		l.usualFirst = max(l.usualFirst, len(r.values[0]))
	}
}

func (l *layout) Names() []string { return l.names }
func (l *layout) RowBytes() int   { return l.rowBytes }

func (l *layout) Clues() cells.Clues {
	return cells.Clues{Semicolons: l.delimiter == ';', QuotedHeader: l.quotedHeader}
}

func (l *layout) Open(ctx context.Context, access input.Access, blockBytes int, remarks *dataset.Remarks) (*input.Blocks, error) {
	switch {
	case l.options.Skip != nil:
	case l.title != "":
		remarks.Count(fmt.Sprintf("skipped %%d row(s) above the table, from %.40q", strings.TrimSpace(l.title)), l.head.titles)
	default:
		remarks.Count(emptyRows, l.head.titles)
	}
	if l.head.headers > 1 {
		remarks.Count("joined %d header rows", l.head.headers)
	}
	h, err := l.file.OpenText(ctx, access, l.options.Encoding)
	if err != nil {
		return nil, err
	}
	return input.NewBlocks(h, input.Framing{
		Start: l.start, Line: l.line, Newline: l.newline, Cut: l.cut, Reserve: l.reserve() + 1, BlockBytes: blockBytes,
	})
}

func (l *layout) Settings() []spec.Setting {
	settings := []spec.Setting{{Name: "delim", Value: string(l.delimiter)}}
	add := func(applies bool, name string, value any) {
		if applies {
			settings = append(settings, spec.Setting{Name: name, Value: value})
		}
	}
	if l.delimiter == l.newline {
		settings[0].Value = spec.None
	}
	add(l.quote == 0, "quote", spec.None)
	add(l.quote != 0 && l.quote != '"', "quote", string(l.quote))
	add(l.escapes, "escape", `\`)
	add(l.trim, "trim_space", true)
	add(l.options.Encoding != "", "encoding", l.options.Encoding)
	// Of several header rows, the last stands as the header; the declared columns keep the joined names.
	add(true, "skip", l.head.titles+max(0, l.head.headers-1))
	add(l.skipLast > 0, "skip_last", l.skipLast)
	add(true, "header", l.head.headers > 0)
	add(true, "tidy", l.tidy)
	add(l.options.Nulls != nil, "nulls", l.options.Nulls)
	return settings
}
