package sqlgen

import (
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/rowmill/rowmill/connectors/database/dialect"
	"github.com/rowmill/rowmill/connectors/database/route"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// An INSERT is ended at whichever of these it reaches first. Some servers take no more than 1,000 rows in VALUES.
const (
	insertBytes = 512 << 10
	insertRows  = 1000
)

// Inserts calls send with INSERT statements that add the rows of a batch of Flat vectors.
func Inserts(d *dialect.Dialect, target route.Target, batch *vec.Batch, send func(sql string) error) error {
	head := "insert into " + target.Table + " (" + strings.Join(target.Columns, ", ") + ") "
	if d.Insert == dialect.InsertArrays {
		sql, err := appendArrays([]byte(head), d, target.Schema, batch)
		if err != nil {
			return err
		}
		return send(string(sql))
	}
	var sql []byte
	for row, first := 0, 0; row < batch.Len; row++ {
		if row == first {
			sql = append(append(sql[:0], head...), "values ("...)
		} else {
			sql = append(sql, ", ("...)
		}
		for i, column := range batch.Columns {
			var err error
			if sql, err = AppendLiteral(sql, d, column, row); err != nil {
				return fmt.Errorf("column %q: %w", target.Schema[i].Name, err)
			}
			sql = append(sql, ',')
		}
		sql[len(sql)-1] = ')'
		if len(sql) >= insertBytes || row+1-first == insertRows || row+1 == batch.Len {
			if err := send(string(sql)); err != nil {
				return err
			}
			first = row + 1
		}
	}
	return nil
}

// appendArrays writes each column as one of PostgreSQL's array literals, which it parses far faster than a VALUES list.
func appendArrays(sql []byte, d *dialect.Dialect, schema types.Schema, batch *vec.Batch) ([]byte, error) {
	sql = append(sql, "select "...)
	var array []byte
	for i, column := range batch.Columns {
		var err error
		if array, err = appendArray(array[:0], column); err == nil {
			sql, err = d.AppendString(append(sql, "unnest(cast("...), string(array))
		}
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", schema[i].Name, err)
		}
		sql = append(sql, " as "+d.CastType(column.Type)+"[])), "...)
	}
	return sql[:len(sql)-2], nil
}

func appendArray(array []byte, v *vec.Vector) (_ []byte, err error) {
	array = append(array, '{')
	for row := 0; row < v.Len && err == nil; row++ {
		switch {
		case v.IsNull(row) || v.Type.Kind == types.KindNull:
			array = append(array, "NULL"...)
		case v.Type.Kind == types.KindString:
			array = append(array, '"')
			for _, c := range v.At(v.Spans()[row]) {
				if c == '"' || c == '\\' {
					array = append(array, '\\')
				}
				array = append(array, c)
			}
			array = append(array, '"')
		case v.Type.Kind == types.KindBinary:
			array = hex.AppendEncode(append(array, `\\x`...), v.At(v.Spans()[row]))
		default:
			array, err = route.AppendText(array, v, row)
			if v.Type.Zone != "" {
				array = append(array, "+00"...)
			}
		}
		array = append(array, ',')
	}
	if err != nil {
		return nil, err
	}
	array[len(array)-1] = '}'
	return array, nil
}
