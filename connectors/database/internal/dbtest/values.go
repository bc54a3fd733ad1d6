package dbtest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/connectors/database/dialect"
	"github.com/rowmill/rowmill/connectors/database/sqlgen"
	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// sample is values of one type, as text. A server may fail on an extreme one, but must never give another answer.
type sample struct {
	t                 types.Type
	ordinary, extreme []string
}

var samples = map[string]sample{
	"bool":  {types.Bool, []string{"true", "false"}, nil},
	"int32": {types.Int32, []string{"0", "1", "-1", "2", "-7", "12", "31"}, []string{"2147483647", "-2147483648"}},
	"int64": {types.Int64, []string{"0", "1", "-1", "2", "-7", "3", "12", "28", "2013", "-2000003"},
		[]string{"5000000000", "9007199254740993", "9223372036854775807", "-9223372036854775808"}},
	"float32": {types.Float32, []string{"0", "0.1", "-2.5", "16777216", "1.2345678"}, []string{"3.4e38", "1.2e-38", "nan", "inf"}},
	"float64": {types.Float64, []string{"0", "0.1", "0.30000000000000004", "2.5", "-2.5", "0.49999999999999994", "-7", "1.005", "1234.5678"},
		[]string{"1.7976931348623157e308", "2.2250738585072014e-308", "4503599627370497", "nan", "inf", "-inf"}},
	"decimal": {types.Decimal(12, 2), []string{"0", "0.01", "-0.5", "2.5", "1.1", "-7", "19.99"}, []string{"9999999999.99", "-9999999999.99"}},
	"string": {types.String, []string{"", "a", "A", "a ", " a", "B", "é", "e", "日本語", "😀a", "a%", "_", "it's", `a\b`, "12"},
		[]string{"\uFFFF", "a\x00b"}},
	"binary": {types.Binary, []string{"", "a", `a\x00`, `\x00\xFF`, `\x27\x5C`}, nil},
	"date": {types.Date, []string{"1970-01-01", "1969-12-31", "2021-01-03", "2024-02-29", "2010-01-31", "2012-12-31"},
		[]string{"0001-01-01", "1582-10-10", "9999-12-31"}},
	"time": {types.Time, []string{"00:00:00", "12:30:01.5", "23:59:59.999999", "05:00:00.000001"}, nil},
	"timestamp": {types.Timestamp,
		[]string{"1970-01-01 00:00:00", "1969-12-31 23:59:59.999999", "2021-03-14 02:30:00", "2021-01-03 12:00:01.5", "2010-01-31 23:00:00", "2040-11-04 01:30:59.9999"},
		[]string{"0001-01-01 00:00:00", "9999-12-31 23:59:59.999999"}},
	"instant":  {types.Zoned("UTC"), []string{"2021-11-07 05:30:00", "2021-11-07 06:30:00", "1969-12-31 23:59:59.25"}, []string{"1800-01-01 00:00:00"}},
	"interval": {types.Interval, []string{"0 days", "1 month", "-1 day", "90 minutes", "1 year -2 days 00:00:00.000001", "-1 month 3 days -02:00:00"}, nil},
	"wide":     {types.Decimal(38, 10), []string{"12345678901234567.89", "-0.0000000001"}, []string{"9999999999999999999999999999.9999999999"}},
}

// classes returns the names of the samples that the server has a type for.
func classes(d *dialect.Dialect) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(samples)), func(class string) bool { return d.Types.Of(samples[class].t) == "" })
}

// values returns null and the ordinary values of a class, and the extreme ones too if asked, that the server can hold.
func (s Suite) values(t *testing.T, d *dialect.Dialect, class string, extremes bool) []any {
	sample, all := samples[class], []any{nil}
	texts := sample.ordinary
	if extremes {
		texts = slices.Concat(sample.extreme, texts)
	}
	for _, text := range texts {
		value, ok := any(text), true
		if class != "string" {
			value, ok = convert.ParseText(sample.t, []byte(text))
		}
		if !ok {
			t.Fatalf("%q is no %s", text, sample.t)
		}
		_, err := sqlgen.AppendLiteral(nil, d, vec.Repeat(sample.t, value, 1), 0)
		special := sample.t.IsFloat() || class == "string"
		if (err == nil || !special) && (s.Unfit == nil || !s.Unfit(class, text)) {
			all = append(all, value)
		}
	}
	return all
}

// edgeRows is enough for every pair of the values of one class.
const edgeRows = 18 * 18

// edges returns a table with an id, a group g, and columns such as int64_0, int64_1 and int64_2 for each class.
func (s Suite) edges(t *testing.T, d *dialect.Dialect, extremes bool, perClass int) *dataflow.Frame {
	table := &vec.Table{Batches: []*vec.Batch{{Len: edgeRows}}}
	add := func(name string, of types.Type, value func(row int) any) {
		column := vec.NewBuilder(of)
		for row := range edgeRows {
			column.Append(value(row))
		}
		table.Schema = append(table.Schema, types.Field{Name: name, Type: of})
		table.Batches[0].Columns = append(table.Batches[0].Columns, column.Finish())
	}
	add("id", types.Int64, func(row int) any { return int64(row) })
	add("g", types.Int64, func(row int) any { return int64(row * row % 101 % 37) })
	for _, class := range classes(d) {
		values := s.values(t, d, class, extremes)
		n := len(values)
		for i, pick := range []func(int) int{
			func(row int) int { return row }, func(row int) int { return row / n }, func(row int) int { return row*5 + row/n*3 + 1 },
		}[:perClass] {
			add(fmt.Sprint(class, "_", i), samples[class].t, func(row int) any { return values[pick(row)%n] })
		}
	}
	return dataflow.FromTable(table)
}

// Types checks that every value of every type comes back as it was written, by every way of reading and writing it.
func (s Suite) Types(t *testing.T) {
	d := s.dialect(t)
	local := s.edges(t, d, true, 1).Limit(20)
	want := Rows(t, local)
	loaded := s.load(t, "check_types", local)
	if !loaded.Schema().Equal(local.Schema()) {
		t.Errorf("the columns are\n%s, want\n%s", loaded.Schema(), local.Schema())
	}
	t.Run("local", func(t *testing.T) { Expect(t, loaded.Local().Sort("id"), want...) })
	t.Run("copied", func(t *testing.T) { Expect(t, s.load(t, "check_copy", loaded.Filter("id >= 0")).Sort("id"), want...) })
	t.Run("query", func(t *testing.T) {
		queried := s.DB.SQL(t.Context(), "select * from check_types order by id")
		Expect(t, queried.Local().Convert("instant_0 timestamptz, decimal_0 decimal(12,2), wide_0 decimal(38,10)"), want...)
	})
	t.Run("empty", func(t *testing.T) {
		if empty := s.load(t, "check_copy", local.Limit(0)); !empty.Schema().Equal(local.Schema()) || len(Rows(t, empty)) > 0 {
			t.Errorf("an empty table came back as %s", empty)
		}
	})
	t.Run("long text", func(t *testing.T) {
		var ids []int64
		var texts []string
		for _, length := range []int{1, 31, 32, 63, 64, 127, 128, 129, 255, 256, 703, 5000, 70_000, 2} {
			for _, unit := range []string{"x", "日", "😀"} {
				ids, texts = append(ids, int64(len(ids))), append(texts, strings.Repeat(unit, length)+"END")
			}
		}
		long := dataflow.FromColumns("id", ids, "body", texts)
		Expect(t, s.load(t, "check_copy", long).Local().Sort("id"), Rows(t, long)...)
	})
}
