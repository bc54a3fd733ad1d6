package dataset

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/rowmill/rowmill/connectors/files/internal/input"
	"github.com/rowmill/rowmill/connectors/files/internal/spec"
	"github.com/rowmill/rowmill/dataflow/types"
)

// nullPartition is how Hive and Spark name the folder of rows whose key is null.
const nullPartition = "__HIVE_DEFAULT_PARTITION__"

// pathColumn is a column that has one value for each file.
type pathColumn struct {
	types.Field
	values []any
}

// pathColumns returns a column for each key of key=value folders that the files do not hold themselves,
// and the column of file names if one was asked for.
func pathColumns(files []*input.File, own types.Schema, options *spec.Options) ([]pathColumn, error) {
	if options.BadRows == spec.OnlyRejects {
		return nil, nil
	}
	names := own.Names()
	var columns []pathColumn
	for i, file := range files {
		for _, key := range file.Partition {
			at := slices.Index(names, key.Name)
			if at < 0 {
				at, names = len(names), append(names, key.Name)
				columns = append(columns, pathColumn{types.Field{Name: key.Name}, make([]any, len(files))})
			}
			if at >= len(own) && key.Value != nullPartition {
				columns[at-len(own)].values[i] = key.Value
			}
		}
	}
	for i := range columns {
		columns[i].infer(options.AllText)
	}
	if options.FileColumn == "" {
		return columns, nil
	}
	if slices.Contains(names, options.FileColumn) {
		return nil, fmt.Errorf("%s already has a column %q; give the file column another name", files[0].Path, options.FileColumn)
	}
	paths := pathColumn{Field: types.Field{Name: options.FileColumn, Type: types.String}}
	for _, file := range files {
		paths.values = append(paths.values, file.Path)
	}
	return append(columns, paths), nil
}

// keyTypes are the types that a key may have besides text. Each takes only the one spelling that it would write.
var keyTypes = []struct {
	t     types.Type
	parse func(string) (any, bool)
}{
	{types.Int64, func(text string) (any, bool) {
		n, err := strconv.ParseInt(text, 10, 64)
		// Months, days and hours are padded so that their folders sort.
		return n, err == nil && (strconv.FormatInt(n, 10) == text || len(text) == 2 && text[0] == '0')
	}},
	{types.Date, func(text string) (any, bool) {
		day, err := time.Parse(time.DateOnly, text)
		return int32(day.UnixMicro() / types.MicrosPerDay), err == nil
	}},
	{types.Bool, func(text string) (any, bool) { return text == "true", text == "true" || text == "false" }},
}

// infer gives the column the first type that all its values fit, and under which no two of them become one.
func (c *pathColumn) infer(allText bool) {
	c.Type = types.String
	for _, candidate := range keyTypes {
		values, spelling, fits := make([]any, len(c.values)), map[any]string{}, !allText
		for i, value := range c.values {
			if text, isText := value.(string); isText && fits {
				values[i], fits = candidate.parse(text)
				if other, seen := spelling[values[i]]; seen && other != text {
					fits = false
				}
				spelling[values[i]] = text
			}
		}
		if fits && len(spelling) > 0 {
			c.Type, c.values = candidate.t, values
			return
		}
	}
}

// prune returns the numbers of the files that may hold wanted rows.
func prune(files int, columns []pathColumn, hints Hints) []int {
	var wanted []int
	for i := range files {
		if hints.Allow(func(name string) (Range, bool) {
			at := slices.IndexFunc(columns, func(c pathColumn) bool { return c.Name == name })
			if at < 0 {
				return Range{}, false
			}
			value := columns[at].values[i]
			return Range{Min: value, Max: value, AllNull: value == nil, NoNull: value != nil}, true
		}) {
			wanted = append(wanted, i)
		}
	}
	return wanted
}
