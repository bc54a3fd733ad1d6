// Package standin holds test doubles of what vendors do not give away: the ODBC drivers of Hive and Aster, Aster's own
// SQL and ncluster_loader. They pass the work on to real servers, and behave as public documents and bug reports say.
// They are no evidence of what the vendors' programs do.
package standin

import (
	"context"
	"strings"
	"sync"
	"unicode/utf16"
	"unsafe"

	"github.com/rowmill/rowmill/connectors/database/hive"
	"github.com/rowmill/rowmill/connectors/database/odbc"
	"github.com/rowmill/rowmill/connectors/database/postgres"
	"github.com/rowmill/rowmill/connectors/database/route"
)

// Driver serves the data sources hive and aster. It gives one row at a time, describes all text as 255 wide and takes
// no parameters. For Hive it also has no transactions, and takes no SQL unless UseNativeQuery is set.
type Driver struct {
	// Hive and Postgres are the URLs of the servers behind the two sources.
	Hive, Postgres string

	mu      sync.Mutex
	handles []*handle
	sent    []string
}

// handle is an environment, a connection or a statement.
type handle struct {
	state, message string
	*connection
	result
}

type connection struct {
	route.Conn
	isHive, native, manual bool
}

// Sent returns the statements that came since the last call.
func (d *Driver) Sent() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	sent := d.sent
	d.sent = nil
	return sent
}

func (d *Driver) at(h odbc.Handle) *handle {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.handles[h-1]
}

func (h *handle) refuse(state, message string) odbc.Return {
	h.state, h.message = state, message
	return odbc.Failure
}

func (h *handle) outcome(err error) odbc.Return {
	if err != nil {
		return h.refuse("HY000", err.Error())
	}
	return odbc.Success
}

func (h *handle) exec(sql string) odbc.Return {
	_, err := h.Exec(context.Background(), sql)
	return h.outcome(err)
}

func read(text *uint16, length int) string { return string(utf16.Decode(unsafe.Slice(text, length))) }

func put(to *uint16, room int16, text string) odbc.Return {
	buffer := unsafe.Slice(to, room)
	buffer[copy(buffer[:room-1], utf16.Encode([]rune(text)))] = 0
	return odbc.Success
}

// Manager returns a driver manager that has only this driver.
func (d *Driver) Manager() (*odbc.Manager, error) {
	calls := &odbc.Calls{
		AllocHandle: func(_ int16, parent odbc.Handle, out *odbc.Handle) odbc.Return {
			d.mu.Lock()
			defer d.mu.Unlock()
			h := new(handle)
			if parent != 0 {
				h.connection = d.handles[parent-1].connection
			}
			d.handles = append(d.handles, h)
			*out = odbc.Handle(len(d.handles))
			return odbc.Success
		},
		FreeHandle:      func(_ int16, h odbc.Handle) odbc.Return { d.at(h).close(); return odbc.Success },
		SetEnvAttr:      func(odbc.Handle, int32, uintptr, int32) odbc.Return { return odbc.Success },
		GetConnectAttrW: func(odbc.Handle, int32, unsafe.Pointer, int32, *int32) odbc.Return { return odbc.Success },
		DataSourcesW: func(odbc.Handle, uint16, *uint16, int16, *int16, *uint16, int16, *int16) odbc.Return {
			return odbc.NoData
		},
		GetDiagRecW: func(_ int16, h odbc.Handle, record int16, state *uint16, _ *int32, text *uint16, room int16, _ *int16) odbc.Return {
			if record > 1 {
				return odbc.NoData
			}
			put(state, 6, d.at(h).state)
			return put(text, room, d.at(h).message)
		},
		DriverConnectW: func(h odbc.Handle, _ uintptr, text *uint16, length int16, _ *uint16, _ int16, _ *int16, _ uint16) odbc.Return {
			return d.connect(d.at(h), read(text, int(length)))
		},
		Disconnect: func(h odbc.Handle) odbc.Return { return d.at(h).outcome(d.at(h).Close()) },
		GetInfoW: func(h odbc.Handle, kind uint16, value unsafe.Pointer, room int16, _ *int16) odbc.Return {
			if kind == odbc.InfoGetDataAbility {
				*(*uint32)(value) = odbc.GetDataBound
				return odbc.Success
			}
			info := map[uint16]string{odbc.InfoDriverName: "libAsterDriver.so", odbc.InfoProduct: "Aster Database"}
			if c := d.at(h); c.isHive {
				info = map[uint16]string{odbc.InfoDriverName: "libhiveodbc64.so", odbc.InfoProduct: c.Server().Product}
			}
			return put((*uint16)(value), room/2, info[kind])
		},
		SetConnectAttrW: func(h odbc.Handle, attribute int32, on uintptr, _ int32) odbc.Return {
			switch c := d.at(h); {
			case attribute != odbc.AttrAutocommit || on == 1:
				return odbc.Success
			case c.isHive:
				return c.refuse("HYC00", "transactions are not supported")
			default:
				c.manual = true
				return c.exec("begin")
			}
		},
		EndTran: func(_ int16, h odbc.Handle, completion int16) odbc.Return {
			c := d.at(h)
			if !c.manual {
				return odbc.Success
			}
			c.manual = false
			return c.exec([]string{"commit", "rollback"}[completion])
		},
	}
	d.addStatements(calls)
	return odbc.NewManager(calls)
}

func (d *Driver) connect(h *handle, text string) odbc.Return {
	c := &connection{isHive: strings.EqualFold(odbc.Setting(text, "dsn"), "hive"), native: odbc.Setting(text, "usenativequery") == "1"}
	var err error
	if c.isHive {
		c.Conn, err = hive.Open(context.Background(), d.Hive, route.Login{})
	} else {
		c.Conn, err = postgres.Open(context.Background(), d.Postgres, route.Login{})
	}
	h.connection = c
	return h.outcome(err)
}
