package sqlgen

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/rowmill/rowmill/connectors/database/route"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// A pack is worth making of at least fewestPacked columns. Servers limit the arguments of a call, and so mostPacked.
const fewestPacked, mostPacked = 3, 48

// packable reports whether the text of a type's values is never empty, and never holds the separator.
func packable(t types.Type) bool {
	return t.IsNumber() || t.IsTemporal() || t.Kind == types.KindBool
}

// isSummary reports whether n is likely to have few rows, so that its SQL is better left plain.
func isSummary(n plan.Node) bool {
	switch n := n.(type) {
	case *plan.Aggregate, *plan.Limit:
		return true
	case *plan.Sort:
		return n.Top > 0 || isSummary(n.Input)
	}
	return len(n.Inputs()) == 1 && isSummary(n.Inputs()[0])
}

// pack joins the packable outputs into a few columns of text, because a driver's cost is mostly for each value.
// It returns the outputs that remain, then the packs, and the positions of the columns in each pack.
func (w *writer) pack(outputs []output) (sent []output, packs [][]int) {
	var chosen []int
	for i, o := range outputs {
		if packable(o.column.T) {
			chosen = append(chosen, i)
		} else {
			sent = append(sent, o)
		}
	}
	if w.d.Pack == "" || len(chosen) < fewestPacked {
		return outputs, nil
	}
	for fields := range slices.Chunk(chosen, mostPacked) {
		texts := make([]string, len(fields))
		for i, field := range fields {
			texts[i] = outputs[field].value.sql
		}
		column := hidden("packed")
		column.T = types.String
		sent = append(sent, output{column, value{sql: w.d.Pack + "(" + strings.Join(texts, ", '|', ") + ")", atomic: true}})
		packs = append(packs, fields)
	}
	return sent, packs
}

// Sent returns the columns that the statement gives, for a plan with this schema.
func (s *Statement) Sent(schema types.Schema) types.Schema {
	if len(schema) == 0 {
		return types.Schema{{Name: "one", Type: types.Int64}}
	}
	if s.packs == nil {
		return schema
	}
	sent := slices.DeleteFunc(slices.Clone(schema), func(f types.Field) bool { return packable(f.Type) })
	for i := range s.packs {
		sent = append(sent, types.Field{Name: "pack " + strconv.Itoa(i+1), Type: types.String})
	}
	return sent
}

// Unpack turns a batch with the columns of Sent into one with those of the schema.
func (s *Statement) Unpack(arena *vec.Arena, schema types.Schema, sent *vec.Batch) (*vec.Batch, error) {
	if s.packs == nil {
		return sent, nil
	}
	batch, rest := &vec.Batch{Len: sent.Len, Columns: make([]*vec.Vector, len(schema))}, sent.Columns
	for i, field := range schema {
		if !packable(field.Type) {
			batch.Columns[i], rest = rest[0], rest[1:]
		}
	}
	for i, fields := range s.packs {
		packed := make(types.Schema, len(fields))
		for j, field := range fields {
			packed[j] = schema[field]
		}
		cells := route.NewCells(arena, packed, sent.Len)
		if err := unpack(rest[i], cells); err != nil {
			return nil, err
		}
		for j, field := range fields {
			batch.Columns[field] = cells[j].Vector
		}
	}
	return batch, nil
}

func unpack(pack *vec.Vector, cells []route.Cells) error {
	for row, span := range pack.Spans() {
		rest := pack.At(span)
		for i := range cells {
			var text []byte
			if text, rest, _ = bytes.Cut(rest, []byte{'|'}); len(text) == 0 {
				cells[i].SetNull(row)
			} else if err := cells[i].SetText(row, text); err != nil {
				return err
			}
		}
	}
	return nil
}
