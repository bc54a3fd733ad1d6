package display

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/dataflow/vec"
)

// table is the part of a frame that is shown.
type table struct {
	columns []column
	rows    int
	// totalRows is negative if it is not known.
	totalRows    int64
	totalColumns int
	sampled      bool
}

type column struct {
	name, kind string
	number     bool
	// gap marks the stand-in for columns that are left out.
	gap   bool
	cells []cell
}

// TextTable returns every row of a table as text for a terminal, with numbers exact. If the table is wider than width,
// long text is cut and then columns are left out. A width of 0 is no limit.
func TextTable(rows *vec.Table, width int) string {
	return newTable(rows, rows.Len(), cellStyle{}).text(width)
}

func newTable(rows *vec.Table, count int, style cellStyle) *table {
	t := &table{rows: count, totalRows: int64(rows.Len()), totalColumns: len(rows.Schema)}
	for i, field := range rows.Schema {
		t.columns = append(t.columns, column{
			name: oneLine(field.Name, maxCellWidth), kind: oneLine(field.Type.String(), 32),
			number: field.Type.IsNumber(), cells: style.cells(field, rows.Column(i), count),
		})
	}
	return t
}

func (t *table) gapColumn() column {
	return column{name: "…", gap: true, cells: slices.Repeat([]cell{{text: "…", faint: true}}, t.rows)}
}

func (t *table) hasMoreRows() bool { return t.totalRows != int64(t.rows) }

// caption gives the size of the frame, and how much of it these columns show.
func (t *table) caption(columns []column) string {
	rows := counted(t.totalRows, "row")
	switch {
	case t.totalRows < 0:
		rows = "first " + counted(int64(t.rows), "row")
	case t.hasMoreRows():
		rows = fmt.Sprintf("first %d of %s", t.rows, rows)
	}
	width := counted(int64(t.totalColumns), "column")
	if shown := len(columns) - 1; slices.ContainsFunc(columns, func(c column) bool { return c.gap }) {
		width = fmt.Sprintf("%d of %s", shown, width)
	}
	return rows + " × " + width
}

const sampledLabel = "sampled: computed from only a part of the data"

// width returns the terminal cells that a column needs, if its text, but not its numbers, is cut to a limit.
func (c column) width(textLimit int) int {
	widest := 0
	for _, value := range c.cells {
		widest = max(widest, textCells(value.text))
	}
	if !c.number {
		widest = min(widest, textLimit)
	}
	return max(widest, min(max(textCells(c.name), textCells(c.kind)), textLimit))
}

// fit returns the columns that go into a width, and the width of each.
func (t *table) fit(width int) ([]column, []int) {
	const frame, narrow = 3, 26 // the cells between two columns; the length of a timestamp
	measure := func(columns []column, textLimit int) (widths []int, total int) {
		for _, c := range columns {
			widths = append(widths, c.width(textLimit))
			total += widths[len(widths)-1] + frame
		}
		return widths, total + 1
	}
	for _, textLimit := range []int{maxCellWidth, 40, narrow} {
		if widths, total := measure(t.columns, textLimit); width <= 0 || total <= width || textLimit == narrow && len(widths) <= 2 {
			return t.columns, widths
		}
	}
	widths, _ := measure(t.columns, narrow)
	last := len(widths) - 1
	kept, room := 1, width-(widths[0]+frame)-(1+frame)-(widths[last]+frame)-1
	for ; kept < last-1 && !t.columns[kept].gap && widths[kept]+frame <= room; kept++ {
		room -= widths[kept] + frame
	}
	return append(slices.Clone(t.columns[:kept]), t.gapColumn(), t.columns[last]), append(widths[:kept:kept], 1, widths[last])
}

func (t *table) text(width int) string {
	columns, widths := t.fit(width)
	var out strings.Builder
	rule := func(left, middle, right string) {
		parts := make([]string, len(widths))
		for i, w := range widths {
			parts[i] = strings.Repeat("─", w+2)
		}
		out.WriteString(left + strings.Join(parts, middle) + right + "\n")
	}
	line := func(text func(column) string) {
		for i, c := range columns {
			out.WriteString("│ " + padded(oneLine(text(c), widths[i]), widths[i], c.number) + " ")
		}
		out.WriteString("│\n")
	}
	if len(columns) > 0 {
		rule("┌", "┬", "┐")
		line(func(c column) string { return c.name })
		line(func(c column) string { return c.kind })
		rule("├", "┼", "┤")
		for row := range t.rows {
			line(func(c column) string { return c.cells[row].text })
		}
		if t.hasMoreRows() {
			line(func(column) string { return "…" })
		}
		rule("└", "┴", "┘")
	}
	out.WriteString(t.caption(columns))
	if t.sampled {
		out.WriteString(" (" + sampledLabel + ")")
	}
	return out.String()
}
