package display

import (
	"context"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
)

const (
	// A frame of up to wholeRows is shown whole, and of a longer one the first headRows.
	wholeRows = 30
	headRows  = 10
	// maxRows is the most that Limit or Describe gets shown.
	maxRows = 200
	// Of more than maxColumns, the first are shown and the last tailColumns.
	maxColumns  = 60
	tailColumns = 5
	// textWidth is the width of the plain twin of a table.
	textWidth = 120
)

func frameBundle(ctx context.Context, f *dataflow.Frame) (map[string]any, error) {
	t, err := preview(ctx, f)
	if err != nil {
		return nil, err
	}
	return map[string]any{mimeText: t.text(textWidth), mimeHTML: t.html()}, nil
}

// preview computes only the rows and columns that are shown, and one row more to learn whether that is all.
func preview(ctx context.Context, f *dataflow.Frame) (*table, error) {
	if err := f.Err(); err != nil {
		return nil, err
	}
	root, schema := f.Plan(), f.Schema()
	described := hasStep(root, "Describe")
	whole, head := wholeRows, headRows
	if _, limited := lastRowStep(root).(*plan.Limit); limited || described {
		whole, head = maxRows, maxRows
	}
	shown, gap := f, -1
	if len(schema) > maxColumns {
		gap = maxColumns - tailColumns
		var names []string
		for _, field := range slices.Concat(schema[:gap], schema[len(schema)-tailColumns:]) {
			names = append(names, types.Quote(field.Name))
		}
		shown = f.Select(strings.Join(names, ", "))
	}
	rows, err := shown.Limit(int64(whole) + 1).Collect(ctx)
	if err != nil {
		return nil, err
	}
	count, total := rows.Len(), int64(rows.Len())
	if count > whole {
		if count, total = head, -1; !f.Sampled() {
			total = knownRows(root)
		}
	}
	t := newTable(rows, count, cellStyle{rounded: true, distributions: described})
	t.totalRows, t.totalColumns, t.sampled = total, len(schema), f.Sampled()
	if gap >= 0 {
		t.columns = slices.Insert(t.columns, gap, t.gapColumn())
	}
	return t, nil
}

// lastRowStep returns the last step that decides which rows there are.
func lastRowStep(n plan.Node) plan.Node {
	switch step := n.(type) {
	case *plan.Project, *plan.Window, *plan.Placement:
		return lastRowStep(n.Inputs()[0])
	case *plan.Sort:
		if step.Top == 0 {
			return lastRowStep(step.Input)
		}
	}
	return n
}

// knownRows returns the number of rows if it is known without reading, and otherwise -1.
func knownRows(n plan.Node) int64 {
	switch n := lastRowStep(n).(type) {
	case *plan.Scan:
		if source, ok := n.Source.(driver.Measured); ok && source.Statistics().Exact {
			return source.Statistics().Rows
		}
	case *plan.Limit:
		rows := knownRows(n.Input)
		if rows < 0 {
			return -1
		}
		if rows = max(rows-n.Offset, 0); n.Count >= 0 {
			return min(rows, n.Count)
		}
		return rows
	}
	return -1
}

// hasStep reports whether a verb made the node, or one that it reads through its first inputs.
func hasStep(n plan.Node, verb string) bool {
	return n.Origin().Verb == verb || len(n.Inputs()) > 0 && hasStep(n.Inputs()[0], verb)
}
