package odbc

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"

	"github.com/rowmill/rowmill/connectors/database/route"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

const (
	// firstWidth is the room for a text value at first, whatever the driver says of its length, and widestText the most
	// that it grows to. A longer value is fetched apart.
	firstWidth, widestText = 128, 32 << 10
	// valueWidth is the room for a number or a moment as text.
	valueWidth = 48
	// blockBytes bounds the buffers of one result.
	blockBytes = 4 << 20
	// rowFailed is the status of a row that could not be fetched or inserted.
	rowFailed = 5
)

// buffer is where the driver puts a block of one column.
type buffer struct {
	cType int16
	// width is the bytes for each value, and wanted what it should be from the next block on.
	width, wanted int
	values        []byte
	lengths       []int
}

// terminator returns the bytes that the driver adds after a value, or -1 if values have a fixed size.
func (b *buffer) terminator() int {
	switch b.cType {
	case CChar:
		return 1
	case CWChar:
		return 2
	case CBinary:
		return 0
	}
	return -1
}

type rows struct {
	*statement
	described []described
	buffers   []buffer
	// block is the number of rows that a fetch asks for. Unless bound, a fetch gives one row, which is read by GetData.
	block   int
	bound   bool
	fetched []int
	status  []uint16
	ended   bool
	// long and text are scratch space for one value.
	long, text []byte
}

func newRows(s *statement) (*rows, error) {
	r := &rows{statement: s}
	var err error
	if r.described, err = s.describe(); err != nil {
		s.free()
		return nil, err
	}
	return r, nil
}

func (r *rows) Columns() []route.Column { return columnsOf(r.described) }

func (r *rows) NextResult(ctx context.Context) (more bool, err error) {
	for i := range r.buffers {
		r.calls.BindCol(r.handle, uint16(i+1), r.buffers[i].cType, nil, 0, nil)
	}
	r.buffers, r.ended = nil, false
	if more, err = r.moreResults(ctx); more && err == nil {
		r.described, err = r.describe()
	}
	return more, err
}

func (r *rows) Close() error {
	r.free()
	return nil
}

// bufferFor lets the driver convert only between like types, which it cannot get wrong. The rest comes as text.
func (r *rows) bufferFor(d described, want types.Type) buffer {
	switch from := d.Type; {
	case from.Kind == types.KindBinary && want.Kind == types.KindBinary:
		return buffer{cType: CBinary, wanted: firstWidth}
	case want.Kind == types.KindString && !r.narrowText:
		return buffer{cType: CWChar, wanted: 2 * firstWidth}
	case want.Kind == types.KindString || want.Kind == types.KindBinary:
		return buffer{cType: CChar, wanted: firstWidth}
	case r.onlyText:
	case from.Kind == types.KindBool:
		return buffer{cType: CBit, wanted: 1}
	case from.IsInteger():
		return buffer{cType: CInt64, wanted: 8}
	case from.IsFloat():
		return buffer{cType: CDouble, wanted: 8}
	}
	return buffer{cType: CChar, wanted: valueWidth}
}

// bind gives the driver buffers of the wanted widths. A block needs a driver that can give an overlong value again.
func (r *rows) bind() error {
	rowBytes, varies := 0, false
	for i := range r.buffers {
		rowBytes, varies = rowBytes+r.buffers[i].wanted+8, varies || r.buffers[i].terminator() >= 0
	}
	r.block, r.bound = max(1, min(vec.BatchRows, blockBytes/rowBytes)), !varies || r.getData&GetDataBound != 0
	if !r.bound || varies && (r.getData&GetDataInBlock == 0 || r.singleRows) {
		r.block = 1
	}
	r.fetched, r.status = keep[int](r.statement, 1), keep[uint16](r.statement, r.block)
	// A driver that answers with a remark has chosen another size.
	if r.calls.SetStmtAttrW(r.handle, AttrRowArraySize, uintptr(r.block), 0) != Success ||
		!r.calls.SetStmtPointer(r.handle, AttrRowsFetched, unsafe.Pointer(&r.fetched[0]), 0).ok() {
		r.block = 1
		r.calls.SetStmtAttrW(r.handle, AttrRowArraySize, 1, 0)
	}
	r.calls.SetStmtPointer(r.handle, AttrRowStatus, unsafe.Pointer(&r.status[0]), 0)
	for i := range r.buffers {
		b := &r.buffers[i]
		words := keep[uint64](r.statement, (b.wanted*r.block+7)/8)
		b.width, b.values, b.lengths = b.wanted, view[byte](words), keep[int](r.statement, r.block)
		if !r.bound {
			continue
		}
		if err := r.check(r.calls.BindCol(r.handle, uint16(i+1), b.cType, unsafe.Pointer(&words[0]), b.width, &b.lengths[0])); err != nil {
			return err
		}
	}
	return nil
}

func view[To, From any](from []From) []To {
	var f From
	var t To
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(from))), uintptr(len(from))*unsafe.Sizeof(f)/unsafe.Sizeof(t))
}

func (r *rows) Next(ctx context.Context, want types.Schema, arena *vec.Arena) (*vec.Batch, error) {
	if r.ended || len(r.described) == 0 {
		return nil, io.EOF
	}
	if r.buffers == nil {
		for i, d := range r.described {
			r.buffers = append(r.buffers, r.bufferFor(d, want[i].Type))
		}
	}
	if slices.ContainsFunc(r.buffers, func(b buffer) bool { return b.wanted != b.width }) {
		if err := r.bind(); err != nil {
			return nil, err
		}
	}
	cells, count := route.NewCells(arena, want, vec.BatchRows), 0
	for size := 0; count+r.block <= vec.BatchRows && size < route.BatchBytes; {
		fetched, err := r.fetchBlock(ctx)
		if err != nil {
			return nil, err
		}
		if r.ended = fetched == 0; r.ended {
			break
		}
		size = 0
		for i := range cells {
			if err := r.copyColumn(i, &cells[i], count, fetched); err != nil {
				return nil, err
			}
			size += len(cells[i].Bytes)
		}
		count += fetched
	}
	if count == 0 {
		return nil, io.EOF
	}
	return route.Batch(cells, count), nil
}

func (r *rows) fetchBlock(ctx context.Context) (int, error) {
	for i := range r.buffers { // some drivers write the length of a fixed-size value only if it is null
		clear(r.buffers[i].lengths)
	}
	result, err := r.fetch(ctx)
	if err != nil || result == NoData {
		return 0, err
	}
	fetched := 1
	if r.block > 1 {
		fetched = min(r.fetched[0], r.block)
	}
	if slices.Contains(r.status[:fetched], rowFailed) {
		return 0, r.failure(HandleStmt, r.handle)
	}
	return fetched, nil
}

// copyColumn moves a fetched block of one column to the rows from at.
func (r *rows) copyColumn(column int, cells *route.Cells, at, fetched int) (err error) {
	b := &r.buffers[column]
	if !r.bound && b.terminator() < 0 {
		err = r.check(r.calls.GetData(r.handle, uint16(column+1), b.cType, unsafe.Pointer(&b.values[0]), b.width, &b.lengths[0]))
	} else if !r.bound {
		b.lengths[0] = NoTotal
	}
	for row := 0; row < fetched && err == nil; row++ {
		switch {
		case b.lengths[row] == NullData:
			cells.SetNull(at + row)
		case b.cType == CInt64:
			err = cells.SetInt(at+row, view[int64](b.values)[row])
		case b.cType == CDouble && r.described[column].Type.Kind == types.KindFloat32: // the driver may have read it from text
			err = cells.SetFloat(at+row, float64(float32(view[float64](b.values)[row])))
		case b.cType == CDouble:
			err = cells.SetFloat(at+row, view[float64](b.values)[row])
		case b.cType == CBit:
			err = cells.SetInt(at+row, int64(b.values[row]))
		default:
			err = r.copyVarying(column, cells, at, row)
		}
	}
	return err
}

func (r *rows) copyVarying(column int, cells *route.Cells, at, row int) error {
	b := &r.buffers[column]
	var value []byte
	if length := b.lengths[row]; length >= 0 && length <= b.width-b.terminator() {
		value = b.values[row*b.width:][:length]
	} else if null, err := r.fetchApart(column, row); err != nil {
		return err
	} else if null {
		cells.SetNull(at + row)
		return nil
	} else {
		value = r.long
	}
	switch b.cType {
	case CBinary:
		return cells.SetBytes(at+row, value)
	case CWChar:
		r.text = appendUTF8(r.text[:0], view[uint16](value))
		value = r.text
	}
	return cells.SetText(at+row, value)
}

// fetchApart reads a value that did not fit its buffer into long, and has later blocks make more room.
func (r *rows) fetchApart(column, row int) (null bool, err error) {
	const position, noLock = 0, 0
	b := &r.buffers[column]
	if r.block > 1 {
		if err := r.check(r.calls.SetPos(r.handle, uint(row+1), position, noLock)); err != nil {
			return false, err
		}
	}
	r.long = r.long[:0]
	for expected := max(b.lengths[row], b.width); len(r.long) <= 2*vec.MaxValueLen; {
		r.long = slices.Grow(r.long, min(expected, 2*vec.MaxValueLen)+8)
		room, length := (cap(r.long)-len(r.long))&^7, 0
		result := r.calls.GetData(r.handle, uint16(column+1), b.cType, unsafe.Pointer(&r.long[:cap(r.long)][len(r.long)]), room, &length)
		if err := r.check(result); err != nil || length == NullData {
			return true, err
		}
		if piece := room - b.terminator(); result != NoData && (length < 0 || length > piece) {
			r.long, expected = r.long[:len(r.long)+piece], max(length-piece, len(r.long))
			continue
		}
		if result == NoData && len(r.long) == 0 && r.bound {
			break
		}
		r.long = r.long[:len(r.long)+length]
		// What was cut may end in part of a character, but must otherwise be how the value starts.
		if cut := b.values[row*b.width:][:b.width-8]; r.bound && !bytes.HasPrefix(r.long, cut) {
			break
		}
		for r.bound && b.wanted < min(len(r.long)+2, widestText) {
			b.wanted *= 2
		}
		return false, nil
	}
	return false, fmt.Errorf("column %q has a value that the driver does not give in full, or that is over %d bytes", r.described[column].Name, vec.MaxValueLen)
}

func appendUTF8(text []byte, wide []uint16) []byte {
	for i := 0; i < len(wide); i++ {
		switch unit := rune(wide[i]); {
		case unit < utf8.RuneSelf:
			text = append(text, byte(unit))
		case utf16.IsSurrogate(unit) && i+1 < len(wide) && utf16.DecodeRune(unit, rune(wide[i+1])) != utf8.RuneError:
			text = utf8.AppendRune(text, utf16.DecodeRune(unit, rune(wide[i+1])))
			i++
		default:
			text = utf8.AppendRune(text, unit)
		}
	}
	return text
}
