package standin

import (
	"context"
	"errors"
	"io"
	"strings"
	"unicode/utf16"
	"unsafe"

	"github.com/rowmill/rowmill/connectors/database/odbc"
	"github.com/rowmill/rowmill/connectors/database/route"
	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// result is the rows of a statement, and the place in them.
type result struct {
	rows    route.Rows
	columns []route.Column
	batch   *vec.Batch
	row     int
	bound   map[uint16]binding
	// given is how many bytes of each value GetData has given out.
	given map[uint16]int
}

type binding struct {
	cType  int16
	to     unsafe.Pointer
	room   int
	length *int
}

func (r *result) close() {
	if r.rows != nil {
		r.rows.Close()
	}
	*r = result{}
}

var sqlTypes = map[types.Kind]int16{
	types.KindBool: odbc.TypeBit, types.KindInt32: odbc.TypeInteger, types.KindInt64: odbc.TypeBigint, types.KindFloat32: odbc.TypeReal,
	types.KindFloat64: odbc.TypeDouble, types.KindDecimal: odbc.TypeDecimal, types.KindBinary: odbc.TypeVarbinary, types.KindString: odbc.TypeVarchar,
	types.KindDate: odbc.TypeDate, types.KindTime: odbc.TypeTime, types.KindTimestamp: odbc.TypeTimestamp, types.KindInterval: odbc.TypeVarchar,
}

func (d *Driver) addStatements(calls *odbc.Calls) {
	calls.ExecDirectW = func(h odbc.Handle, text *uint16, length int32) odbc.Return {
		return d.execute(d.at(h), strings.TrimSpace(read(text, int(length))))
	}
	calls.TablesW = func(h odbc.Handle, _ *uint16, _ int16, _ *uint16, _ int16, _ *uint16, _ int16, _ *uint16, _ int16) odbc.Return {
		return d.execute(d.at(h), "select '', table_schema::text, table_name::text, 'TABLE' from information_schema.tables where table_schema = 'public'")
	}
	calls.PrepareW = func(odbc.Handle, *uint16, int32) odbc.Return { return odbc.Success }
	calls.BindParameter = func(h odbc.Handle, _ uint16, _, _, _ int16, _ uint, _ int16, _ unsafe.Pointer, _ int, _ *int) odbc.Return {
		return d.at(h).refuse("HYC00", "parameters are not supported")
	}
	calls.SetStmtAttrW = func(odbc.Handle, int32, uintptr, int32) odbc.Return { return odbc.SuccessWithInfo }
	calls.SetStmtPointer = func(odbc.Handle, int32, unsafe.Pointer, int32) odbc.Return { return odbc.Success }
	calls.RowCount = func(odbc.Handle, *int) odbc.Return { return odbc.Success }
	calls.Cancel = func(odbc.Handle) odbc.Return { return odbc.Success }
	calls.MoreResults = func(odbc.Handle) odbc.Return { return odbc.NoData }
	calls.NumResultCols = func(h odbc.Handle, count *int16) odbc.Return {
		*count = int16(len(d.at(h).columns))
		return odbc.Success
	}
	calls.DescribeColW = func(h odbc.Handle, number uint16, name *uint16, room int16, _, sqlType *int16, size *uint, digits, _ *int16) odbc.Return {
		column := d.at(h).columns[number-1]
		if *sqlType, *size = sqlTypes[column.Type.Kind], 255; column.Type.Kind == types.KindDecimal && !column.Loose {
			*size, *digits = uint(column.Type.Precision), int16(column.Type.Scale)
		}
		return put(name, room, column.Name)
	}
	calls.ColAttributeW = func(h odbc.Handle, number, field uint16, text unsafe.Pointer, room int16, _ *int16, _ *int) odbc.Return {
		if field != odbc.FieldTypeName {
			return odbc.Success
		}
		return put((*uint16)(text), room/2, strings.ToUpper(d.at(h).columns[number-1].Native))
	}
	calls.BindCol = func(h odbc.Handle, number uint16, cType int16, to unsafe.Pointer, room int, length *int) odbc.Return {
		d.at(h).bound[number] = binding{cType, to, room, length}
		return odbc.Success
	}
	calls.Fetch = func(h odbc.Handle) odbc.Return { return d.at(h).fetch() }
	calls.GetData = func(h odbc.Handle, number uint16, cType int16, to unsafe.Pointer, room int, length *int) odbc.Return {
		s := d.at(h)
		s.given[number] += s.deliver(number, s.given[number], binding{cType, to, room, length})
		return odbc.Success
	}
}

func (d *Driver) execute(s *handle, sql string) odbc.Return {
	d.mu.Lock()
	d.sent = append(d.sent, sql)
	d.mu.Unlock()
	if s.isHive && !s.native {
		return s.refuse("42000", "the driver cannot translate this statement")
	} else if !s.isHive {
		sql = forPostgres(sql)
	}
	rows, err := s.Query(context.Background(), sql)
	if err != nil {
		return s.outcome(err)
	}
	if s.result = (result{rows: rows, columns: rows.Columns(), bound: map[uint16]binding{}, given: map[uint16]int{}}); len(s.columns) == 0 {
		if _, err := rows.Next(context.Background(), nil, nil); err != nil && !errors.Is(err, io.EOF) {
			return s.outcome(err)
		}
	}
	return odbc.Success
}

func (h *handle) fetch() odbc.Return {
	if h.row++; h.batch == nil || h.row == h.batch.Len {
		want := make(types.Schema, len(h.columns))
		for i, column := range h.columns {
			if want[i].Type = column.Type; column.Loose {
				want[i].Type = types.String
			}
		}
		var err error
		if h.batch, err = h.rows.Next(context.Background(), want, nil); errors.Is(err, io.EOF) {
			return odbc.NoData
		} else if err != nil {
			return h.outcome(err)
		}
		h.row = 0
	}
	clear(h.given)
	for number, b := range h.bound {
		h.deliver(number, 0, b)
	}
	return odbc.Success
}

// deliver copies as much of a value as fits, after the bytes to skip, and returns how much that was.
func (r *result) deliver(number uint16, skip int, b binding) int {
	column := r.batch.Columns[number-1]
	value := column.Value(r.row)
	if value == nil {
		*b.length = odbc.NullData
		return 0
	}
	switch b.cType {
	case odbc.CBit:
		*(*bool)(b.to) = value.(bool)
	case odbc.CInt64:
		*(*int64)(b.to), _ = convert.ParseInt(convert.AppendText(nil, column, r.row))
	case odbc.CDouble:
		*(*float64)(b.to), _ = convert.ParseFloat(convert.AppendText(nil, column, r.row))
	default:
		text, terminator := convert.AppendText(nil, column, r.row), 1
		switch b.cType {
		case odbc.CBinary:
			text, terminator = value.([]byte), 0
		case odbc.CWChar:
			wide := utf16.Encode([]rune(string(text)))
			text, terminator = unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(wide))), 2*len(wide)), 2
		}
		*b.length = len(text) - skip
		return copy(unsafe.Slice((*byte)(b.to), b.room-terminator), text[skip:])
	}
	return 0
}
