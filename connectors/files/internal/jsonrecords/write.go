package jsonrecords

import (
	"github.com/rowmill/rowmill/connectors/files/internal/output"
	"github.com/rowmill/rowmill/connectors/files/internal/spec"
	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// LinesEncoding returns how a table is written with one object on each line.
func LinesEncoding(schema types.Schema, _ *spec.Options) (output.Text, error) {
	return output.Text{NewEncoder: encoderOf(schema, "{", "}\n")}, nil
}

// DocumentEncoding returns how a table is written as an array of objects.
func DocumentEncoding(schema types.Schema, _ *spec.Options) (output.Text, error) {
	return output.Text{Head: []byte("["), Foot: []byte("\n]\n"), Lead: len(","), NewEncoder: encoderOf(schema, ",\n{", "}")}, nil
}

func encoderOf(schema types.Schema, before, after string) func() func([]byte, *vec.Batch) ([]byte, error) {
	keys := make([][]byte, len(schema))
	for i, field := range schema {
		if i > 0 {
			keys[i] = []byte(",")
		}
		keys[i] = append(convert.AppendJSONString(keys[i], []byte(field.Name)), ':')
	}
	encode := func(dst []byte, batch *vec.Batch) ([]byte, error) {
		for row := range batch.Len {
			dst = append(dst, before...)
			for i, v := range batch.Columns {
				dst = convert.AppendJSON(append(dst, keys[i]...), v, row)
			}
			dst = append(dst, after...)
		}
		return dst, nil
	}
	return func() func([]byte, *vec.Batch) ([]byte, error) { return encode }
}
