package files

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

func init() {
	for name, implied := range map[string][]Option{
		driver.ReadFile: nil,
		"read_csv":      {Format("csv")},
		"read_fixed":    {Format("fixed")},
		"read_parquet":  {Format("parquet")},
		"read_arrow":    {Format("arrow")},
		"read_json":     {Format("json")},
		"read_jsonl":    {Format("jsonl")},
		"read_excel":    {Format("xlsx")},
		"read_rejects":  {onlyRejects},
	} {
		driver.RegisterTableFunction(name, func(ctx context.Context, args []any, named map[string]any) (driver.Source, error) {
			paths, options, err := fromSQL(ctx, args, named)
			if err != nil {
				return nil, err
			}
			return openAll(ctx, paths, with(options, implied...))
		})
	}
	driver.RegisterTableFunction("sniff_file", sniffFile)
}

// sniffFile gives one row, with what the reader decided as options in SQL and in Go.
func sniffFile(ctx context.Context, args []any, named map[string]any) (driver.Source, error) {
	paths, options, err := fromSQL(ctx, args, named)
	if err != nil {
		return nil, err
	}
	layout, err := Sniff(ctx, paths[0], options...)
	if err != nil {
		return nil, err
	}
	row := &vec.Batch{Len: 1, Columns: []*vec.Vector{vec.Repeat(types.String, layout.SQL(), 1), vec.Repeat(types.String, layout.String(), 1)}}
	schema := types.Schema{{Name: "sql", Type: types.String}, {Name: "go", Type: types.String}}
	return &driver.Memory{Table: &vec.Table{Schema: schema, Batches: []*vec.Batch{row}}}, nil
}

func fromSQL(ctx context.Context, args []any, named map[string]any) (paths []string, options []Option, err error) {
	if len(args) == 1 {
		switch arg := goValue(args[0]).(type) {
		case string:
			paths = []string{arg}
		case []string:
			paths = arg
		}
	}
	if len(paths) == 0 {
		return nil, nil, errors.New("give a path or a list of paths, and then options by name, as in header=false")
	}
	for _, name := range slices.Sorted(maps.Keys(named)) {
		next := option(name, goValue(named[name]))
		if name == "schema" {
			schema, err := LoadSchema(ctx, fmt.Sprint(named[name]))
			if err != nil {
				return nil, nil, err
			}
			next = Schema(schema)
		}
		options = append(options, next)
	}
	return paths, options, nil
}

// goValue returns an argument of SQL's as the option's Go function would take it.
func goValue(value any) any {
	switch value := value.(type) {
	case int64:
		return int(value)
	case []any:
		texts := make([]string, len(value))
		for i, item := range value {
			texts[i] = fmt.Sprint(item)
		}
		return texts
	}
	return value
}
