package driver

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/rowmill/rowmill/dataflow/types"
)

// Catalog is a connection whose tables SQL can name, as in FROM name.table.
type Catalog interface {
	// TableSource returns the table with that name, whose parts may start with a schema.
	TableSource(ctx context.Context, name ...string) (Source, error)
}

// TableFunction opens a source for a call in FROM, such as read_csv('a.csv', header=false).
// Arguments are nil, bool, int64, float64, string or []any. The options' names are in lower case.
type TableFunction func(ctx context.Context, args []any, options map[string]any) (Source, error)

// ReadFile is the table function that serves a quoted path in FROM.
const ReadFile = "read_file"

var tableFunctions = struct {
	sync.RWMutex
	byName map[string]TableFunction
}{byName: map[string]TableFunction{}}

// RegisterTableFunction makes a function known to SQL. Connectors call it when they are imported.
func RegisterTableFunction(name string, open TableFunction) {
	tableFunctions.Lock()
	defer tableFunctions.Unlock()
	tableFunctions.byName[name] = open
}

// FindTableFunction returns a registered function.
func FindTableFunction(name string) (TableFunction, error) {
	tableFunctions.RLock()
	defer tableFunctions.RUnlock()
	names := slices.Sorted(maps.Keys(tableFunctions.byName))
	i, err := types.Find("table function", name, names)
	if err != nil {
		return nil, err
	}
	return tableFunctions.byName[names[i]], nil
}
