package odbc

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"
	"unsafe"

	"github.com/rowmill/rowmill/connectors/database/route"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// longValue is the size from which text and binaries are declared as long, since some servers limit the others.
const longValue = 4000

// inserter runs one prepared INSERT with an array of values for each parameter.
type inserter struct {
	*statement
	schema types.Schema
	// most is how many rows the driver takes at once.
	most int
}

func (c *conn) Load(ctx context.Context, target route.Target) (*inserter, error) {
	s, err := c.newStatement()
	if err != nil {
		return nil, err
	}
	sql := "insert into " + target.Table + " (" + strings.Join(target.Columns, ", ") + ") values (?" + strings.Repeat(", ?", len(target.Columns)-1) + ")"
	if err := s.send(ctx, sql, c.calls.Prepare, c.calls.PrepareW); err != nil {
		s.free()
		return nil, err
	}
	in := &inserter{statement: s, schema: target.Schema, most: 1024}
	binary := slices.ContainsFunc(in.schema, func(f types.Field) bool { return f.Type.Kind == types.KindBinary })
	if binary && c.singleBinaries || c.calls.SetStmtAttrW(s.handle, AttrParamSetSize, uintptr(in.most), 0) != Success {
		in.most = 1
	}
	return in, nil
}

func (in *inserter) Insert(ctx context.Context, batch *vec.Batch) error {
	for from := 0; from < batch.Len; {
		rows := min(in.most, batch.Len-from)
		for rows > 1 && arrayBytes(batch, from, from+rows) > blockBytes {
			rows /= 2
		}
		if err := in.insert(ctx, batch.Slice(nil, from, from+rows)); err != nil {
			return err
		}
		from += rows
	}
	return nil
}

// arrayBytes returns the room that the text of some rows takes, when each value is as wide as its column's longest.
func arrayBytes(batch *vec.Batch, from, to int) (total int) {
	for _, v := range batch.Columns {
		if v.Type.Kind == types.KindString || v.Type.Kind == types.KindBinary {
			total += 2 * longest(v.Spans()[from:to]) * (to - from)
		}
	}
	return total
}

func longest(spans []vec.Span) (length int) {
	for _, span := range spans {
		length = max(length, span.Len())
	}
	return length
}

func (in *inserter) insert(ctx context.Context, batch *vec.Batch) error {
	in.pins.Unpin() // every parameter is bound anew
	for i, column := range batch.Columns {
		if err := in.bind(uint16(i+1), column); err != nil {
			return fmt.Errorf("column %q: %w", in.schema[i].Name, err)
		}
	}
	status := keep[uint16](in.statement, batch.Len)
	in.calls.SetStmtPointer(in.handle, AttrParamStatus, unsafe.Pointer(&status[0]), 0)
	if result := in.calls.SetStmtAttrW(in.handle, AttrParamSetSize, uintptr(batch.Len), 0); in.most > 1 && !result.ok() {
		return in.check(result)
	}
	if _, err := in.wait(ctx, func() Return { return in.calls.Execute(in.handle) }); err != nil {
		return err
	}
	if slices.Contains(status, rowFailed) { // a driver may go on after a bad row, and call that a success
		return in.failure(HandleStmt, in.handle)
	}
	more, err := true, error(nil)
	for more && err == nil {
		more, err = in.moreResults(ctx)
	}
	return err
}

// parameterTypes gives the buffer's and the server's type for each kind. What has no buffer of its own goes as text.
var parameterTypes = map[types.Kind][2]int16{
	types.KindNull: {CChar, TypeVarchar}, types.KindBool: {CBit, TypeBit},
	types.KindInt32: {CInt32, TypeInteger}, types.KindInt64: {CInt64, TypeBigint},
	types.KindFloat32: {CFloat, TypeReal}, types.KindFloat64: {CDouble, TypeDouble},
	types.KindString: {CWChar, TypeWVarchar}, types.KindBinary: {CBinary, TypeVarbinary},
	types.KindDecimal: {CChar, TypeDecimal}, types.KindInterval: {CChar, TypeVarchar},
	types.KindDate: {CChar, TypeDate}, types.KindTime: {CChar, TypeVarchar}, types.KindTimestamp: {CChar, TypeTimestamp},
}

func (in *inserter) bind(number uint16, v *vec.Vector) error {
	const input, textWidth = 1, 96
	b, sqlType := buffer{cType: parameterTypes[v.Type.Kind][0], width: vec.Width(v.Type.Kind)}, parameterTypes[v.Type.Kind][1]
	if in.onlyText && b.cType == CChar || in.narrowText && b.cType == CWChar {
		b.cType, sqlType = CChar, TypeVarchar
	}
	size, digits := 0, 0
	switch v.Type.Kind {
	case types.KindString, types.KindBinary:
		size = max(1, longest(v.Spans()))
		if b.width = size + 1; b.cType == CWChar {
			b.width *= 2
		}
		if size > longValue {
			sqlType = map[int16]int16{CChar: TypeLongVarchar, CWChar: TypeWLongVarchar, CBinary: TypeLongVarbinary}[b.cType]
		}
	case types.KindDecimal:
		b.width, size, digits = textWidth, int(v.Type.Precision), int(v.Type.Scale)
	case types.KindTimestamp:
		b.width, size, digits = textWidth, len("2000-01-01 00:00:00.000000"), 6
	case types.KindDate:
		b.width, size = textWidth, len("2000-01-01")
	case types.KindNull, types.KindTime, types.KindInterval:
		b.width, size = textWidth, textWidth
	}
	b.values, b.lengths = view[byte](keep[uint64](in.statement, (b.width*v.Len+7)/8)), keep[int](in.statement, v.Len)
	if err := b.fill(v); err != nil {
		return err
	}
	return in.check(in.calls.BindParameter(in.handle, number, input, b.cType, sqlType, uint(size), int16(digits),
		unsafe.Pointer(&b.values[0]), b.width, &b.lengths[0]))
}

func (b *buffer) fill(v *vec.Vector) error {
	if b.terminator() < 0 {
		copy(b.values, v.Data)
	}
	for row := range v.Len {
		slot := b.values[row*b.width:][:b.width:b.width]
		switch {
		case v.IsNull(row) || v.Type.Kind == types.KindNull:
			b.lengths[row] = NullData
		case b.terminator() < 0:
			b.lengths[row] = b.width
		case b.cType == CWChar:
			wide := view[uint16](slot)[:0]
			for _, r := range v.Text(v.Spans()[row]) {
				wide = utf16.AppendRune(wide, r)
			}
			b.lengths[row] = 2 * len(wide)
		case v.Type.Kind == types.KindString || v.Type.Kind == types.KindBinary:
			b.lengths[row] = copy(slot, v.At(v.Spans()[row]))
		default:
			text, err := route.AppendText(nil, v, row)
			if err != nil {
				return err
			}
			b.lengths[row] = copy(slot, text)
		}
	}
	return nil
}
