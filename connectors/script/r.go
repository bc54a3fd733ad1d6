package script

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	_ "embed" // the driver
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// A table crosses to R in the form that readBin takes, so that R needs no package. The file at its path has the numbers
// of rows and of columns, then each column's name, class and zone. path.1 has the first column's values, and
// path.1.nulls a byte for each row. Strings end in NUL.

//go:embed driver.R
var rDriver string

var rLanguage = &language{name: "R", driverFile: "driver.R", driver: rDriver, find: FindR, naming: &rNaming, create: createForR, read: readFromR}

// NewR returns an R interpreter, which starts with its first cell.
func NewR() Interpreter { return &session{language: rLanguage} }

var rClasses = map[types.Kind]string{
	types.KindNull: "logical", types.KindBool: "logical", types.KindInt32: "integer", types.KindString: "character",
	types.KindInt64: "double", types.KindFloat32: "double", types.KindFloat64: "double", types.KindDecimal: "double",
	types.KindDate: "Date", types.KindTime: "hms", types.KindTimestamp: "POSIXct",
}

var native = binary.NativeEndian

func createForR(path string, schema types.Schema) (driver.Sink, error) {
	var about []byte
	var opened []*os.File
	var writers []*bufio.Writer // for each column, its values and then its nulls
	finish := func(err error) error {
		for i, file := range opened {
			err = errors.Join(err, writers[i].Flush(), file.Close())
		}
		return err
	}
	for i, field := range schema {
		if rClasses[field.Type.Kind] == "" {
			return nil, finish(fmt.Errorf("the column %q is %s, which R has no vector for; drop or convert it first", field.Name, field.Type))
		}
		about = fmt.Appendf(about, "%s\x00%s\x00%s\x00", field.Name, rClasses[field.Type.Kind], cmp.Or(field.Type.Zone, "UTC"))
		for _, suffix := range []string{"", ".nulls"} {
			file, err := os.Create(fmt.Sprint(path, ".", i+1, suffix))
			if err != nil {
				return nil, finish(err)
			}
			opened, writers = append(opened, file), append(writers, bufio.NewWriter(file))
		}
	}
	var rows int
	var arena vec.Arena
	var values, nulls []byte
	end := func() error {
		size := native.AppendUint32(native.AppendUint32(nil, uint32(rows)), uint32(len(schema)))
		return finish(os.WriteFile(path, append(size, about...), 0o600))
	}
	return endingSink{end: end, Sink: driver.Each(func(batch *vec.Batch) (err error) {
		if rows+batch.Len > math.MaxInt32 {
			return errors.New("there are more rows than a data frame holds")
		}
		arena.Reset()
		for i, v := range batch.Flatten(&arena).Columns {
			values, nulls = values[:0], nulls[:0]
			for row := range batch.Len {
				if values, err = appendForR(values, v, row); err != nil {
					return fmt.Errorf("the column %q, row %d: %w", schema[i].Name, rows+row+1, err)
				}
				nulls = append(nulls, byteOf(v.IsNull(row)))
			}
			_, _ = writers[2*i].Write(values) // Flush reports a failure
			_, _ = writers[2*i+1].Write(nulls)
		}
		rows += batch.Len
		return nil
	})}, nil
}

// endingSink calls end whether the run succeeds or not.
type endingSink struct {
	driver.Sink
	end func() error
}

func (s endingSink) Commit(context.Context) error { return s.end() }
func (s endingSink) Abort()                       { _ = s.end() }

func byteOf(b bool) byte {
	if b {
		return 1
	}
	return 0
}

func appendForR(dst []byte, v *vec.Vector, row int) (_ []byte, err error) {
	null := v.IsNull(row)
	var x float64
	switch kind := v.Type.Kind; {
	case kind == types.KindNull, kind == types.KindBool:
		return native.AppendUint32(dst, uint32(byteOf(!null && v.Bools()[row]))), nil
	case kind == types.KindInt32:
		if !null && v.Int32s()[row] == math.MinInt32 {
			err = errors.New("-2147483648 means NA in R; convert the column to int64 first")
		}
		return native.AppendUint32(dst, uint32(v.Int32s()[row])), err
	case kind == types.KindString && null:
		return append(dst, 0), nil
	case kind == types.KindString:
		text := v.At(v.Spans()[row])
		if bytes.IndexByte(text, 0) >= 0 {
			err = errors.New("a string in R cannot hold the character NUL")
		}
		return append(append(dst, text...), 0), err
	case null:
	case kind == types.KindDate:
		x = float64(v.Int32s()[row])
	case v.Type.IsTemporal():
		if x = float64(v.Int64s()[row]) / 1e6; microsOf(x) != v.Int64s()[row] {
			err = fmt.Errorf("R cannot hold %s to the microsecond", convert.AppendText(nil, v, row))
		}
	default:
		x, err = exactFloat(v, row, "R")
	}
	return native.AppendUint64(dst, math.Float64bits(x)), err
}

func microsOf(seconds float64) int64 {
	whole, part := math.Modf(seconds)
	return int64(whole)*types.MicrosPerSecond + int64(math.Round(part*1e6))
}

func readFromR(path string) (*vec.Table, error) {
	head, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	batch := &vec.Batch{Len: int(native.Uint32(head))}
	table := &vec.Table{Batches: []*vec.Batch{batch}}
	for about := range slices.Chunk(strings.Split(string(head[8:]), "\x00")[:3*native.Uint32(head[4:])], 3) {
		v, err := readColumnFromR(fmt.Sprint(path, ".", len(table.Schema)+1), about[1], about[2])
		if err != nil {
			return nil, fmt.Errorf("the column %q: %w", about[0], err)
		}
		table.Schema, batch.Columns = append(table.Schema, types.Field{Name: about[0], Type: v.Type}), append(batch.Columns, v)
	}
	return table, nil
}

func readColumnFromR(path, class, zone string) (*vec.Vector, error) {
	values, err := os.ReadFile(path)
	nulls, missing := os.ReadFile(path + ".nulls")
	t := map[string]types.Type{
		"logical": types.Bool, "integer": types.Int32, "double": types.Float64, "integer64": types.Int64, "character": types.String,
		"Date": types.Date, "hms": types.Time, "difftime": types.Interval, "POSIXct": types.Zoned(cmp.Or(zone, "UTC")),
	}[class]
	_, unknown := types.Location(cmp.Or(zone, "UTC"))
	if err := errors.Join(err, missing, unknown); err != nil {
		return nil, err
	}
	builder := vec.NewBuilder(t)
	builder.Reserve(len(nulls))
	for row, null := range nulls {
		var value []byte
		switch t.Kind {
		case types.KindString:
			value, values, _ = bytes.Cut(values, []byte{0})
		case types.KindBool, types.KindInt32:
			value, values = values[:4], values[4:]
		default:
			value, values = values[:8], values[8:]
		}
		if null != 0 {
			builder.AppendNull()
		} else if err := appendFromR(builder, t.Kind, value); err != nil {
			return nil, fmt.Errorf("row %d: %w", row+1, err)
		}
	}
	return builder.Finish(), nil
}

func appendFromR(to *vec.Builder, kind types.Kind, value []byte) error {
	switch kind {
	case types.KindString:
		if to.AppendBytes(value); !utf8.Valid(value) {
			return errors.New("the text is not valid UTF-8")
		}
	case types.KindBool:
		vec.Push(to, native.Uint32(value) != 0)
	case types.KindInt32:
		vec.Push(to, native.Uint32(value))
	case types.KindInt64, types.KindFloat64:
		vec.Push(to, native.Uint64(value))
	default:
		return appendMoment(to, kind, math.Float64frombits(native.Uint64(value)))
	}
	return nil
}

// appendMoment appends R's days or seconds.
func appendMoment(to *vec.Builder, kind types.Kind, x float64) error {
	low, high := float64(convert.MinDay)*86400, float64(convert.MaxDay)*86400
	switch kind {
	case types.KindDate:
		low, high = convert.MinDay, convert.MaxDay
		vec.Push(to, int32(math.Floor(x)))
	case types.KindInterval:
		vec.Push(to, types.Duration{Micros: microsOf(x)})
	case types.KindTime:
		low, high = 0, 86400
		fallthrough
	default:
		vec.Push(to, microsOf(x))
	}
	if !(x >= low && x < high) {
		return fmt.Errorf("%v is out of range for a %s", x, kind)
	}
	return nil
}
