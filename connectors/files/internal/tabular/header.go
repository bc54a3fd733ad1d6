package tabular

import (
	"bytes"
	"strings"

	"github.com/rowmill/rowmill/connectors/files/internal/cells"
	"github.com/rowmill/rowmill/dataflow/types"
)

// IsDeclaredHeader reports whether a file's first record is a header, given the columns that were declared.
// It is one if it holds mostly their names, or holds no values and has words where numbers or dates belong.
func IsDeclaredHeader(values [][]byte, schema types.Schema) bool {
	named, words, typed := 0, 0, 0
	for i, field := range schema[:min(len(schema), len(values))] {
		value := bytes.TrimSpace(values[i])
		switch look := cells.LookOf(value); {
		case strings.EqualFold(string(value), field.Name):
			named++
		case look.IsTyped():
			typed++
		case look == cells.Text && (field.Type.IsNumber() || field.Type.IsTemporal()) && (value[0] < '0' || value[0] > '9'):
			words++
		}
	}
	return 2*named > len(schema) || typed == 0 && named+words > 0
}
