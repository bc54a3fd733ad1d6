// Package odbc is the route to any ODBC source. Results are fetched in blocks of columns, and loads bind arrays.
//
// It works over a table of the driver manager's calls. The table is filled when ODBC is first used, so a build needs no
// headers and starts without unixODBC. On Windows, and under the build tag odbc, github.com/alexbrainman/odbc/api
// provides the calls that it has.
package odbc

import "unsafe"

// Handle is an environment, a connection or a statement.
type Handle uintptr

// Return is the outcome of a call.
type Return int16

// The outcomes.
const (
	Success         Return = 0
	SuccessWithInfo Return = 1
	NoData          Return = 100
	Failure         Return = -1
)

func (r Return) ok() bool { return r == Success || r == SuccessWithInfo }

// Calls holds the functions of a driver manager. Each field has the function's name without SQL, and its arguments in
// ODBC's order: SQLLEN is int, and SQLWCHAR is uint16. A test may fill the table with functions of its own.
// Memory given to BindCol, BindParameter and SetStmtPointer stays where it is until the statement is freed.
type Calls struct {
	AllocHandle     func(kind int16, parent Handle, out *Handle) Return
	FreeHandle      func(kind int16, handle Handle) Return
	SetEnvAttr      func(env Handle, attribute int32, value uintptr, length int32) Return
	GetDiagRecW     func(kind int16, handle Handle, record int16, state *uint16, native *int32, text *uint16, room int16, length *int16) Return
	GetDiagRec      func(kind int16, handle Handle, record int16, state *byte, native *int32, text *byte, room int16, length *int16) Return
	DriversW        func(env Handle, direction uint16, name *uint16, room int16, length *int16, attributes *uint16, attributesRoom int16, attributesLength *int16) Return
	DataSourcesW    func(env Handle, direction uint16, name *uint16, room int16, length *int16, driver *uint16, driverRoom int16, driverLength *int16) Return
	DriverConnectW  func(conn Handle, window uintptr, text *uint16, length int16, out *uint16, room int16, outLength *int16, completion uint16) Return
	DriverConnect   func(conn Handle, window uintptr, text *byte, length int16, out *byte, room int16, outLength *int16, completion uint16) Return
	Disconnect      func(conn Handle) Return
	SetConnectAttrW func(conn Handle, attribute int32, value uintptr, length int32) Return
	GetConnectAttrW func(conn Handle, attribute int32, value unsafe.Pointer, room int32, length *int32) Return
	GetInfoW        func(conn Handle, kind uint16, value unsafe.Pointer, room int16, length *int16) Return
	EndTran         func(kind int16, conn Handle, completion int16) Return

	// SetStmtAttrW takes a number, and SetStmtPointer is the same function for an address.
	SetStmtAttrW   func(stmt Handle, attribute int32, value uintptr, length int32) Return
	SetStmtPointer func(stmt Handle, attribute int32, value unsafe.Pointer, length int32) Return
	ExecDirectW    func(stmt Handle, text *uint16, length int32) Return
	ExecDirect     func(stmt Handle, text *byte, length int32) Return
	PrepareW       func(stmt Handle, text *uint16, length int32) Return
	Prepare        func(stmt Handle, text *byte, length int32) Return
	Execute        func(stmt Handle) Return
	TablesW        func(stmt Handle, catalog *uint16, catalogLength int16, schema *uint16, schemaLength int16, table *uint16, tableLength int16, kinds *uint16, kindsLength int16) Return
	GetTypeInfoW   func(stmt Handle, sqlType int16) Return
	SetCursorNameW func(stmt Handle, name *uint16, length int16) Return
	BindParameter  func(stmt Handle, number uint16, direction, cType, sqlType int16, size uint, digits int16, values unsafe.Pointer, width int, lengths *int) Return
	RowCount       func(stmt Handle, count *int) Return
	MoreResults    func(stmt Handle) Return
	Cancel         func(stmt Handle) Return

	NumResultCols func(stmt Handle, count *int16) Return
	DescribeColW  func(stmt Handle, column uint16, name *uint16, room int16, length, sqlType *int16, size *uint, digits, nullable *int16) Return
	DescribeCol   func(stmt Handle, column uint16, name *byte, room int16, length, sqlType *int16, size *uint, digits, nullable *int16) Return
	ColAttributeW func(stmt Handle, column, field uint16, text unsafe.Pointer, room int16, length *int16, number *int) Return
	BindCol       func(stmt Handle, column uint16, cType int16, values unsafe.Pointer, width int, lengths *int) Return
	Fetch         func(stmt Handle) Return
	SetPos        func(stmt Handle, row uint, operation, lock uint16) Return
	GetData       func(stmt Handle, column uint16, cType int16, value unsafe.Pointer, room int, length *int) Return
}

// The kinds of handle.
const (
	HandleEnv  = 1
	HandleConn = 2
	HandleStmt = 3
)

// The types of columns (Type…) and of buffers (C…), with the values of sql.h and sqlext.h.
const (
	TypeChar          = 1
	TypeVarchar       = 12
	TypeLongVarchar   = -1
	TypeWChar         = -8
	TypeWVarchar      = -9
	TypeWLongVarchar  = -10
	TypeBinary        = -2
	TypeVarbinary     = -3
	TypeLongVarbinary = -4
	TypeBit           = -7
	TypeTinyint       = -6
	TypeSmallint      = 5
	TypeInteger       = 4
	TypeBigint        = -5
	TypeNumeric       = 2
	TypeDecimal       = 3
	TypeFloat         = 6
	TypeReal          = 7
	TypeDouble        = 8
	TypeDate          = 91
	TypeTime          = 92
	TypeTimestamp     = 93
	// These two are SQL Server's.
	TypeTime2           = -154
	TypeTimestampOffset = -155

	CChar   = 1
	CWChar  = -8
	CBinary = -2
	CBit    = -7
	CInt32  = -16
	CInt64  = -25
	CFloat  = 7
	CDouble = 8
)

// What a length holds in place of a number of bytes.
const (
	NullData = -1
	NoTotal  = -4
)

// The attributes (Attr…), kinds of information (Info…) and fields of a column (Field…) that are used.
const (
	AttrCursorType     = 6
	AttrParamStatus    = 20
	AttrParamSetSize   = 22
	AttrRowStatus      = 25
	AttrRowsFetched    = 26
	AttrRowArraySize   = 27
	AttrAutocommit     = 102
	AttrLoginTimeout   = 103
	AttrVersion        = 200
	AttrConnectionDead = 1209
	InfoDriverName     = 6
	InfoProduct        = 17
	InfoProductVersion = 18
	InfoQuote          = 29
	InfoGetDataAbility = 81
	FieldUnsigned      = 8
	FieldTypeName      = 14
)

// The bits of InfoGetDataAbility.
const (
	GetDataInBlock = 4
	GetDataBound   = 8
)
