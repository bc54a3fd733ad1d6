//go:build darwin || linux

package odbc

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"unsafe"

	"github.com/rowmill/rowmill/connectors/database/route"
	"github.com/rowmill/rowmill/install/testenv"
)

// A real driver is made to deny each of its abilities, and to pass for one that is not known, which gets wide text.
func TestLongTextSurvivesWhateverTheDriverCanDo(t *testing.T) {
	address := strings.TrimPrefix(testenv.PostgreSQL(t).ODBC(), "odbc:")
	var want [][]string
	for n := range 300 {
		want = append(want, []string{strconv.Itoa(n), strings.Repeat("é😀", n*n/9), ""})
	}
	for _, ability := range []uint32{0, GetDataBound, GetDataBound | GetDataInBlock} {
		calls, err := systemCalls()
		if err != nil {
			t.Skip(err)
		}
		getInfo := calls.GetInfoW
		calls.GetInfoW = func(conn Handle, kind uint16, value unsafe.Pointer, room int16, length *int16) Return {
			result := getInfo(conn, kind, value, room, length)
			if kind == InfoGetDataAbility {
				*(*uint32)(value) &= ability
			}
			return result
		}
		manager, err := NewManager(calls)
		if err != nil {
			t.Fatal(err)
		}
		conn, err := manager.Open(t.Context(), address, route.Login{})
		if err != nil {
			t.Fatal(err)
		}
		conn.(threadConn).conn.quirks = quirks{}
		rows, err := conn.Query(t.Context(), "select n, cast(repeat('é😀', n * n / 9) as varchar), cast(null as text) from generate_series(0, 299) n")
		if err != nil {
			t.Fatal(err)
		}
		if got, err := route.Texts(t.Context(), rows); err != nil || !slices.EqualFunc(got, want, slices.Equal) {
			t.Errorf("with the abilities %d, %d rows differ; the error is %v", ability, len(got), err)
		}
		rows.Close()
		conn.Close()
	}
}
