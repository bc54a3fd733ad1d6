//go:build windows || (odbc && cgo)

package odbc

import (
	"unsafe"

	"github.com/alexbrainman/odbc/api"
)

// Linked says that this build calls the driver manager through github.com/alexbrainman/odbc/api.
const Linked = true

// as gives a value or an address the api package's name for its type, which differs between systems.
func as[To, From any](value From) To { return *(*To)(unsafe.Pointer(&value)) }

// useLinked puts the api package's functions into the table.
func useLinked(c *Calls) {
	type (
		small  = api.SQLSMALLINT
		number = api.SQLUSMALLINT
		wide   = *api.SQLWCHAR
	)
	handle, conn, stmt := as[api.SQLHANDLE, Handle], as[api.SQLHDBC, Handle], as[api.SQLHSTMT, Handle]
	c.AllocHandle = func(kind int16, parent Handle, out *Handle) Return {
		made := new(api.SQLHANDLE) // cgo refuses an address inside a struct that holds pointers
		result := api.SQLAllocHandle(small(kind), handle(parent), made)
		*out = as[Handle](*made)
		return Return(result)
	}
	c.FreeHandle = func(kind int16, h Handle) Return { return Return(api.SQLFreeHandle(small(kind), handle(h))) }
	c.SetEnvAttr = func(env Handle, attribute int32, value uintptr, length int32) Return {
		return Return(api.SQLSetEnvUIntPtrAttr(as[api.SQLHENV](env), api.SQLINTEGER(attribute), value, api.SQLINTEGER(length)))
	}
	c.GetDiagRecW = func(kind int16, h Handle, record int16, state *uint16, native *int32, text *uint16, room int16, length *int16) Return {
		return Return(api.SQLGetDiagRec(small(kind), handle(h), small(record), as[wide](state), as[*api.SQLINTEGER](native),
			as[wide](text), small(room), as[*small](length)))
	}
	c.DriverConnectW = func(h Handle, window uintptr, text *uint16, length int16, out *uint16, room int16, outLength *int16, completion uint16) Return {
		return Return(api.SQLDriverConnect(conn(h), api.SQLHWND(window), as[wide](text), small(length), as[wide](out), small(room),
			as[*small](outLength), number(completion)))
	}
	c.Disconnect = func(h Handle) Return { return Return(api.SQLDisconnect(conn(h))) }
	c.EndTran = func(kind int16, h Handle, completion int16) Return {
		return Return(api.SQLEndTran(small(kind), handle(h), small(completion)))
	}
	c.PrepareW = func(h Handle, text *uint16, length int32) Return {
		return Return(api.SQLPrepare(stmt(h), as[wide](text), api.SQLINTEGER(length)))
	}
	c.Execute = func(h Handle) Return { return Return(api.SQLExecute(stmt(h))) }
	c.BindParameter = func(h Handle, n uint16, direction, cType, sqlType int16, size uint, digits int16, values unsafe.Pointer, width int, lengths *int) Return {
		return Return(api.SQLBindParameter(stmt(h), number(n), small(direction), small(cType), small(sqlType), api.SQLULEN(size), small(digits),
			api.SQLPOINTER(values), api.SQLLEN(width), as[*api.SQLLEN](lengths)))
	}
	c.RowCount = func(h Handle, count *int) Return { return Return(api.SQLRowCount(stmt(h), as[*api.SQLLEN](count))) }
	c.MoreResults = func(h Handle) Return { return Return(api.SQLMoreResults(stmt(h))) }
	c.Cancel = func(h Handle) Return { return Return(api.SQLCancel(stmt(h))) }
	c.NumResultCols = func(h Handle, count *int16) Return { return Return(api.SQLNumResultCols(stmt(h), as[*small](count))) }
	c.DescribeColW = func(h Handle, column uint16, name *uint16, room int16, length, sqlType *int16, size *uint, digits, nullable *int16) Return {
		return Return(api.SQLDescribeCol(stmt(h), number(column), as[wide](name), small(room), as[*small](length), as[*small](sqlType),
			as[*api.SQLULEN](size), as[*small](digits), as[*small](nullable)))
	}
	c.BindCol = func(h Handle, column uint16, cType int16, values unsafe.Pointer, width int, lengths *int) Return {
		return Return(api.SQLBindCol(stmt(h), number(column), small(cType), api.SQLPOINTER(values), api.SQLLEN(width), as[*api.SQLLEN](lengths)))
	}
	c.Fetch = func(h Handle) Return { return Return(api.SQLFetch(stmt(h))) }
	c.GetData = func(h Handle, column uint16, cType int16, value unsafe.Pointer, room int, length *int) Return {
		return Return(api.SQLGetData(stmt(h), number(column), small(cType), api.SQLPOINTER(value), api.SQLLEN(room), as[*api.SQLLEN](length)))
	}
}
