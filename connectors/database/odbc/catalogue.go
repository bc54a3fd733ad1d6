package odbc

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/rowmill/rowmill/connectors/database/route"
)

// ask makes a catalogue call, and returns its rows as text. Null is the empty string.
func (c *conn) ask(ctx context.Context, call func(Handle) Return) ([][]string, error) {
	s, err := c.newStatement()
	if err != nil {
		return nil, err
	}
	if _, err = s.wait(ctx, func() Return { return call(s.handle) }); err != nil {
		s.free()
		return nil, err
	}
	rows, err := newRows(s)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	return route.Texts(ctx, rows)
}

// Tables asks the driver's catalogue.
func (c *conn) Tables(ctx context.Context) ([]route.Table, error) {
	kinds := toWide("TABLE,VIEW")
	found, err := c.ask(ctx, func(stmt Handle) Return {
		return c.calls.TablesW(stmt, nil, 0, nil, 0, nil, 0, &kinds[0], int16(len(kinds)-1))
	})
	tables := make([]route.Table, len(found))
	for i, row := range found {
		tables[i] = route.Table{Schema: row[1], Name: row[2], Kind: strings.ToLower(row[3])}
	}
	return tables, err
}

// wantedTypes has, for each class of ours, ODBC's types in order of preference, and the size to give one that takes any.
var wantedTypes = []struct {
	class, size string
	sqlTypes    []int16
}{
	{"bool", "", []int16{TypeBit}}, {"int32", "", []int16{TypeInteger}}, {"int64", "", []int16{TypeBigint}},
	{"float32", "", []int16{TypeReal}}, {"float64", "", []int16{TypeDouble}},
	{"string", "(4000)", []int16{TypeWVarchar, TypeVarchar}}, {"binary", "(4000)", []int16{TypeVarbinary, TypeLongVarbinary}},
	{"timestamp", "(6)", []int16{TypeTimestamp}}, {"instant", "(6)", []int16{TypeTimestamp}},
}

// TypeNames asks the driver what the server calls its types. It lists the closest match of each first.
func (c *conn) TypeNames(ctx context.Context) (map[string]string, error) {
	const name, sqlType, parameters, unsigned, counts = 0, 1, 5, 9, 11
	found, err := c.ask(ctx, func(stmt Handle) Return { return c.calls.GetTypeInfoW(stmt, 0) })
	found = slices.DeleteFunc(found, func(row []string) bool {
		lower := strings.ToLower(row[name])
		return len(row) <= counts || row[unsigned] == "1" && row[sqlType] != "-7" || row[counts] == "1" ||
			strings.HasSuffix(lower, "tz") || strings.Contains(lower, "with time zone")
	})
	names := map[string]string{}
	for _, wanted := range wantedTypes {
		for _, code := range slices.Backward(wanted.sqlTypes) {
			at := slices.IndexFunc(found, func(row []string) bool { return row[sqlType] == strconv.Itoa(int(code)) })
			if at < 0 {
				continue
			}
			if names[wanted.class] = found[at][name]; found[at][parameters] != "" {
				names[wanted.class] += wanted.size
			}
		}
	}
	return names, err
}
