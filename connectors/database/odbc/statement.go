package odbc

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"regexp"
	"runtime"
	"strings"
	"time"
	"unsafe"

	"github.com/rowmill/rowmill/connectors/database/route"
	"github.com/rowmill/rowmill/dataflow/types"
)

// cancelEvery is how often a cancel is repeated, since one that comes before the server has the statement does nothing.
const cancelEvery = 250 * time.Millisecond

var writingWords = regexp.MustCompile(`(?i)\b(into|update|delete)\b`)

type statement struct {
	*conn
	handle Handle
	// pins holds the memory that the driver has been given to keep.
	pins runtime.Pinner
	// cursor is the name that cancelFetch looks for, or empty.
	cursor string
}

func (c *conn) newStatement() (*statement, error) {
	s := &statement{conn: c}
	if err := c.check(c.calls.AllocHandle(HandleStmt, c.handle, &s.handle)); err != nil {
		return nil, err
	}
	return s, nil
}

func (c *conn) run(ctx context.Context, sql string) (*statement, error) {
	s, err := c.newStatement()
	if err != nil {
		return nil, err
	}
	if c.cancelFetch != "" {
		s.cursor = "rowmill_" + strings.ToLower(rand.Text()[:16])
		c.calls.SetCursorNameW(s.handle, &toWide(s.cursor)[0], int16(len(s.cursor)))
	}
	if c.lazyWrites && writingWords.MatchString(sql) {
		const static = 3
		c.calls.SetStmtAttrW(s.handle, AttrCursorType, static, 0)
	}
	if err := s.send(ctx, sql, c.calls.ExecDirect, c.calls.ExecDirectW); err != nil {
		s.free()
		return nil, err
	}
	return s, nil
}

// send gives a statement's text to the narrow or the wide form of a call.
func (s *statement) send(ctx context.Context, sql string, narrow func(Handle, *byte, int32) Return, wide func(Handle, *uint16, int32) Return) error {
	if len(sql) >= math.MaxInt32/2 || strings.Contains(sql, "\x00") {
		return errors.New("the statement is longer than 1 GB, or holds a NUL byte")
	}
	sql += "\n" // a driver may add to the text, which must not land in a comment
	_, err := s.wait(ctx, func() Return {
		if s.narrowCalls {
			return narrow(s.handle, unsafe.StringData(sql+"\x00"), int32(len(sql)))
		}
		text := toWide(sql)
		return wide(s.handle, &text[0], int32(len(text)-1))
	})
	return err
}

// wait makes a call that may take long, and cancels it when ctx ends.
func (s *statement) wait(ctx context.Context, call func() Return) (Return, error) {
	if err := ctx.Err(); err != nil {
		return Failure, err
	}
	returned, quiet := make(chan struct{}), make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(quiet)
		for {
			s.calls.Cancel(s.handle)
			select {
			case <-returned:
				return
			case <-time.After(cancelEvery):
				s.cancelFromOutside()
			}
		}
	})
	result := call()
	close(returned)
	cancelled := !stop()
	if cancelled {
		<-quiet
	}
	err := s.check(result)
	if cancelled && errors.Is(err, route.ErrLost) {
		return result, route.Lost(ctx.Err())
	} else if cancelled { // some drivers report a cancelled statement as one that has ended
		return result, ctx.Err()
	}
	return result, err
}

// cancelFromOutside has the server stop a fetch. A failure changes nothing: the fetch is still waited for.
func (s *statement) cancelFromOutside() {
	if s.cursor == "" {
		return
	}
	ctx, stop := context.WithTimeout(context.Background(), loginSeconds*time.Second)
	defer stop()
	if other, err := s.another(ctx); err == nil {
		// A cancel of this statement would call for yet another connection.
		_, _ = other.Exec(context.WithoutCancel(ctx), fmt.Sprintf(s.cancelFetch, s.cursor))
		other.Close()
	}
}

func (s *statement) check(result Return) error {
	if result.ok() || result == NoData {
		return nil
	}
	return s.failure(HandleStmt, s.handle)
}

func (s *statement) fetch(ctx context.Context) (Return, error) {
	if s.fragileFetch && ctx.Err() == nil {
		ctx = context.WithoutCancel(ctx)
	}
	return s.wait(ctx, func() Return { return s.calls.Fetch(s.handle) })
}

func (s *statement) moreResults(ctx context.Context) (bool, error) {
	result, err := s.wait(ctx, func() Return { return s.calls.MoreResults(s.handle) })
	return result.ok(), err
}

func (s *statement) free() {
	s.calls.FreeHandle(HandleStmt, s.handle)
	s.pins.Unpin()
}

// keep returns memory for n values that the driver may hold on to.
func keep[T any](s *statement, n int) []T {
	values := make([]T, max(n, 1))
	s.pins.Pin(&values[0])
	return values[:n]
}

// described is a column as the driver sees it.
type described struct {
	route.Column
	sqlType int16
	size    uint
}

func columnsOf(all []described) []route.Column {
	columns := make([]route.Column, len(all))
	for i, d := range all {
		columns[i] = d.Column
	}
	return columns
}

func (s *statement) describe() ([]described, error) {
	var count int16
	if err := s.check(s.calls.NumResultCols(s.handle, &count)); err != nil {
		return nil, err
	}
	const room = 1024
	columns := make([]described, count)
	for i := range columns {
		d, number := &columns[i], uint16(i+1)
		var length, digits, nullable int16
		var result Return
		if s.narrowCalls {
			name := make([]byte, room)
			result = s.calls.DescribeCol(s.handle, number, &name[0], room, &length, &d.sqlType, &d.size, &digits, &nullable)
			d.Name = string(untilZero(name))
		} else {
			name := make([]uint16, room)
			result = s.calls.DescribeColW(s.handle, number, &name[0], room, &length, &d.sqlType, &d.size, &digits, &nullable)
			d.Name = fromWide(name)
		}
		if err := s.check(result); err != nil {
			return nil, err
		}
		typeName, unsigned, unused := make([]uint16, room), 0, 0
		s.calls.ColAttributeW(s.handle, number, FieldTypeName, unsafe.Pointer(&typeName[0]), 2*room, &length, &unused)
		s.calls.ColAttributeW(s.handle, number, FieldUnsigned, nil, 0, nil, &unsigned)
		d.Native = strings.ToLower(fromWide(typeName))
		d.classify(int(digits), unsigned&0xffff == 1)
		if s.column != nil {
			s.column(&d.Column, d.sqlType, d.size)
		}
	}
	return columns, nil
}

var plainTypes = map[int16]types.Type{
	TypeBit: types.Bool, TypeTinyint: types.Int32, TypeSmallint: types.Int32, TypeInteger: types.Int32, TypeBigint: types.Int64,
	TypeReal: types.Float32, TypeFloat: types.Float64, TypeDouble: types.Float64,
	TypeBinary: types.Binary, TypeVarbinary: types.Binary, TypeLongVarbinary: types.Binary,
	TypeDate: types.Date, TypeTime: types.Time, TypeTime2: types.Time,
	TypeTimestamp: types.Timestamp, TypeTimestampOffset: types.Zoned("UTC"),
}

// classify sets the column's Type. A type that is not known is read as text.
func (d *described) classify(digits int, unsigned bool) {
	t, plain := plainTypes[d.sqlType]
	switch unsigned = unsigned && t.IsInteger(); {
	case d.sqlType == TypeDecimal || d.sqlType == TypeNumeric:
		t, d.Loose = route.DecimalType(int(d.size), digits)
	case !plain:
		t = types.String
	case unsigned && d.sqlType == TypeBigint:
		t = types.Decimal(20, 0)
	case unsigned && d.sqlType == TypeInteger:
		t = types.Int64
	}
	if d.Type = t; unsigned && !strings.HasSuffix(d.Native, "unsigned") {
		d.Native += " unsigned"
	}
}
