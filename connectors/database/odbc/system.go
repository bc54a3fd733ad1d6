//go:build darwin || linux || windows

package odbc

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/ebitengine/purego"
)

// systemCalls fills the table from the system's driver manager.
func systemCalls() (*Calls, error) {
	find, err := openLibrary()
	if err != nil {
		return nil, err
	}
	calls := new(Calls)
	table := reflect.ValueOf(calls).Elem()
	for i := range table.NumField() {
		name := "SQL" + strings.Replace(table.Type().Field(i).Name, "Pointer", "AttrW", 1)
		address, err := find(name)
		if err != nil {
			return nil, fmt.Errorf("the ODBC driver manager lacks %s: %w", name, err)
		}
		purego.RegisterFunc(table.Field(i).Addr().Interface(), address)
	}
	useLinked(calls)
	return calls, nil
}
