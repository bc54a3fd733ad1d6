package dataflow_test

import (
	"context"
	"fmt"
	"strings"

	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/dataflow/convert"
)

var ctx = context.Background()

// text returns a frame's rows as lines, with ∅ for null, or its error.
func text(frame *dataflow.Frame) string {
	table, err := frame.Collect(ctx)
	if err != nil {
		return "error: " + err.Error()
	}
	lines := []string{strings.Join(table.Schema.Names(), " | ")}
	for _, batch := range table.Batches {
		for row := range batch.Len {
			cells := make([]string, len(batch.Columns))
			for i, column := range batch.Columns {
				if cells[i] = "∅"; !column.IsNull(row) {
					cells[i] = string(convert.AppendText(nil, column, row))
				}
			}
			lines = append(lines, strings.TrimSpace(strings.Join(cells, " | ")))
		}
	}
	return strings.Join(lines, "\n")
}

func show(frame *dataflow.Frame) { fmt.Println(text(frame)) }

type row = []any

var (
	sales = dataflow.FromRows("shop string, quarter string, sold int64",
		row{"a", "Q1", 3}, row{"a", "Q1", 4}, row{"a", "Q2", 5}, row{"b", "Q2", 1})
	shops  = dataflow.FromRows("shop string, town string", row{"a", "Cork"}, row{"c", "Sligo"})
	spans  = dataflow.FromRows("up timestamp, down timestamp, kg int64", row{"2013-01-01 10:40:00", "2013-01-01 12:10:00", 90})
	scores = dataflow.FromColumns("x", []int{7, 5, 9, 7})
)
