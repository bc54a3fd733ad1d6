package sqlgen

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"math"
	"strings"

	"github.com/rowmill/rowmill/connectors/database/dialect"
	"github.com/rowmill/rowmill/connectors/database/route"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// packedBytes is the size from which the gathered rows are sent. Each statement is a job, which takes seconds to start.
const packedBytes = 4 << 20

// packer sends rows to Hive or Spark, which have no bulk call, and which compile every value of a VALUES list.
// Rows are joined by ! and their values by commas. Null is ~, and text is in base64, so nothing needs an escape.
type packer struct {
	exec       func(ctx context.Context, sql string) error
	schema     types.Schema
	head, tail string
	rows       []byte
}

// NewPacker returns the inserter for dialect.InsertPacked, which runs its statements with exec.
func NewPacker(d *dialect.Dialect, target route.Target, exec func(ctx context.Context, sql string) error) route.Inserter {
	items := make([]string, len(target.Schema))
	for i, field := range target.Schema {
		read := "cast({0} as " + d.CastType(field.Type) + ")"
		switch field.Type.Kind {
		case types.KindString:
			read = "decode(unbase64({0}), 'UTF-8')"
		case types.KindBinary:
			read = "unbase64({0})"
		case types.KindBool:
			read = "{0} = 'true'"
		}
		read = dialect.Fill(cmp.Or(d.Storable.Of(field.Type), "{0}"), read)
		items[i] = dialect.Fill("case when {0} <> '~' then "+read+" end", fmt.Sprintf("f[%d]", i))
	}
	// Each explode keeps the planner from working out, or repeating, the split within it.
	return &packer{
		exec: exec, schema: target.Schema,
		head: "insert into " + target.Table + " select " + strings.Join(items, ", ") +
			" from (select explode(array(split(line, ','))) as f from (select explode(split(packed, '!')) as line from (select explode(array('",
		tail: "')) as packed) a) b) c",
	}
}

func (p *packer) Insert(ctx context.Context, batch *vec.Batch) (err error) {
	for row := range batch.Len {
		for i, column := range batch.Columns {
			if p.rows, err = appendPacked(p.rows, column, row); err != nil {
				return fmt.Errorf("column %q: %w", p.schema[i].Name, err)
			}
			p.rows = append(p.rows, ',')
		}
		if p.rows[len(p.rows)-1] = '!'; len(p.rows) >= packedBytes {
			if err := p.Finish(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

func appendPacked(dst []byte, v *vec.Vector, row int) ([]byte, error) {
	switch {
	case v.IsNull(row) || v.Type.Kind == types.KindNull:
		return append(dst, '~'), nil
	case v.Type.Kind == types.KindString || v.Type.Kind == types.KindBinary:
		return base64.StdEncoding.AppendEncode(dst, v.At(v.Spans()[row])), nil
	case v.Type.Kind == types.KindFloat32:
		return appendJavaFloat(dst, float64(v.Float32s()[row])), nil
	case v.Type.Kind == types.KindFloat64:
		return appendJavaFloat(dst, v.Float64s()[row]), nil
	}
	return route.AppendText(dst, v, row)
}

func appendJavaFloat(dst []byte, x float64) []byte {
	if math.IsInf(x, 0) {
		return append(dst, map[bool]string{true: "Infinity", false: "-Infinity"}[x > 0]...)
	}
	return fmt.Append(dst, x)
}

func (p *packer) Finish(ctx context.Context) error {
	if len(p.rows) == 0 {
		return nil
	}
	sql := p.head + string(p.rows[:len(p.rows)-1]) + p.tail
	p.rows = p.rows[:0]
	return p.exec(ctx, sql)
}

func (*packer) Close() {}
