package dataset

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/rowmill/rowmill/connectors/files/internal/input"
	"github.com/rowmill/rowmill/connectors/files/internal/spec"
	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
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
func prune(files int, columns []pathColumn, request driver.Request) []int {
	hints, known := Hints{request.Hints, request.Columns}, map[string]*pathColumn{}
	for i := range columns {
		known[columns[i].Name] = &columns[i]
	}
	var wanted []int
	for i := range files {
		if len(known) == 0 || hints.Allow(func(name string) (Range, bool) {
			if known[name] == nil {
				return Range{}, false
			}
			value := known[name].values[i]
			return Range{Min: value, Max: value, AllNull: value == nil, NoNull: value != nil}, true
		}) {
			wanted = append(wanted, i)
		}
	}
	for _, hint := range request.Hints {
		if request.Select != nil && len(known) > 0 && len(wanted) > 0 && !plan.IsVolatile(hint) {
			wanted = evaluate(hint, wanted, known, request)
		}
	}
	return wanted
}

// evaluate keeps the files that meet a hint, whatever its functions, if it uses only columns that come from paths.
func evaluate(hint plan.Expr, wanted []int, known map[string]*pathColumn, request driver.Request) []int {
	var used []plan.Column
	batch, complete := &vec.Batch{Len: len(wanted)}, true
	plan.EachColumn(hint, func(column plan.Column) {
		at := plan.Position(request.Columns, column.ID)
		if complete = complete && at >= 0 && known[request.Columns[at].Name] != nil; complete && plan.Position(used, column.ID) < 0 {
			values := vec.NewBuilder(column.T)
			for _, file := range wanted {
				values.Append(known[request.Columns[at].Name].values[file])
			}
			used, batch.Columns = append(used, column), append(batch.Columns, values.Finish())
		}
	})
	if !complete {
		return wanted
	}
	rows, err := request.Select(hint, used, batch)
	if err != nil {
		return wanted // the filter itself fails if a row of that file reaches it
	}
	kept := make([]int, len(rows))
	for i, row := range rows {
		kept[i] = wanted[row]
	}
	return kept
}
